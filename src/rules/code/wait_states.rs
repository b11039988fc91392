use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::added_code::{leave_to_author, offer};
use super::reports::{Cause, MAX_ALIKE};
use super::{Code, Reports, Suppressions};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::hazards::{Basis, Kind, Remedy};
use crate::program::Origin;
use crate::schedule::{Cover, Insertion, OrderDoubts, Shortfall, Shortfalls};
use crate::text::{Source, count};

pub static RULE: Rule = Rule {
    name: "wait-states",
    severity: Severity::Error,
    summary: "An instruction follows another too closely for a dependency that the hardware does \
        not wait for.",
    explanation: "The ISA guides list these: a matrix instruction's result and its inputs, an SGPR \
        from the VALU as a memory address or a lane select, DPP, transcendental results, the data \
        of a wide store, `m0` and `s_setreg`. Each instruction in between is one wait state, and \
        `s_nop N` is N+1. The numbers differ by target, so code that is right on gfx942 can be one \
        short on gfx950. From gfx11 on only VALU instructions count, and some dependencies need an \
        `s_wait_alu`, above all in gfx12's expert mode.\n\nIt is an error where a guide asks for \
        the wait. It is a warning where the code's own timing is likely to cover it, or where LLVM \
        works around a fault of the hardware. It is a note where LLVM pads for no known fault.\n\n\
        The fix adds all that LLVM would. It needs `--change-meaning` where the producer replaces \
        a value that nothing has read, which the reader may have meant. A note has no fix.",
};

/// Shipped kernels have thousands of notes, so a file gets one finding for all. Only those that
/// it shows are made, and the others are counted.
pub struct Notes<'a> {
    suppressions: &'a Suppressions,
    /// A macro's body has its note once, however often it is expanded.
    lines: HashSet<Option<(*const Source, usize)>>,
}

impl<'a> Notes<'a> {
    pub fn new(suppressions: &'a Suppressions) -> Self {
        Self {
            suppressions,
            lines: HashSet::default(),
        }
    }

    fn is_suppressed(&self, code: &Code<'_>, origin: &Origin<'_>) -> bool {
        let is_allowed = |line: usize| self.suppressions.allow(RULE.name, line);
        is_allowed(origin.outer_line)
            || (is_allowed(origin.line) && origin.source.path() == code.kernel.source.path())
    }

    fn add(&mut self, code: &Code<'_>, shortfall: &Shortfall, reports: &mut Reports) {
        let origin = code.origin(shortfall.consumer);
        if origin
            .as_ref()
            .is_some_and(|origin| self.is_suppressed(code, origin))
        {
            return;
        }
        let line = origin.map(|origin| (Arc::as_ptr(origin.source), origin.line));
        if !self.lines.insert(line) {
            return;
        }
        let cause = Cause::Same(String::new());
        if self.lines.len() <= MAX_ALIKE {
            reports.add_with(cause, finding(code, shortfall));
        } else {
            reports.count_note(&RULE, cause);
        }
    }
}

pub fn check(code: &Code<'_>, notes: &mut Notes<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let all = Shortfalls::all(&code.flow, code.target);
    let mut producers = BTreeSet::new();
    for Shortfalls { worst, .. } in &all {
        if worst.severity() == Severity::Note {
            notes.add(code, worst, reports);
        } else {
            producers.insert(worst.producer);
        }
    }
    if producers.is_empty() {
        return;
    }
    let doubts = OrderDoubts::new(code, &producers);
    let insertion = Insertion::new(code);
    for shortfalls in &all {
        let worst = &shortfalls.worst;
        if worst.severity() == Severity::Note {
            continue;
        }
        let mut finding = finding(code, worst);
        offer_padding(code, &insertion, shortfalls, &mut finding);

        // Findings of one pattern share a fix, so a safe one must not join one that is not.
        let other_reading = other_reading(code, &doubts, worst);
        let pattern = format!("{} {}", pattern(code, worst), other_reading.is_some());
        if let Some(explanation) = other_reading {
            leave_to_author(&mut finding, explanation);
        }
        reports.add_with(Cause::Alike(pattern), finding);
    }
}

fn finding(code: &Code<'_>, shortfall: &Shortfall) -> Diagnostic {
    let mut finding = code.finding(&RULE, shortfall.consumer, message(code, shortfall));
    finding
        .severity(shortfall.severity())
        .related(code.written_at(shortfall.producer), "the producer");
    finding
}

/// Names the habit that a shortfall is one case of.
fn pattern(code: &Code<'_>, shortfall: &Shortfall) -> String {
    let hazard = shortfall.hazard;
    if hazard.remedy.wait_text(code.family).is_some() {
        return format!("{:?}", hazard.remedy);
    }
    let producer = &code.program[shortfall.producer].mnemonic;
    let consumer = &code.program[shortfall.consumer].mnemonic;
    format!("{producer} {consumer} {}", hazard.needed)
}

fn message(code: &Code<'_>, shortfall: &Shortfall) -> String {
    let hazard = shortfall.hazard;
    let present = shortfall.present.into();
    let mut needed = hazard.needed.to_string();
    let between = if let Some(wait) = hazard.remedy.wait_text(code.family) {
        needed = "one".to_owned();
        format!("with no {wait} between")
    } else if hazard.remedy == Remedy::Nops {
        format!("after {}", count(present, "wait state"))
    } else if hazard.remedy == Remedy::VectorMove {
        format!(
            "after {} other than v_nop",
            count(present, "VALU instruction")
        )
    } else {
        format!("after {}", count(present, "VALU instruction"))
    };

    let processor = code.target.processor();
    let wanted = match hazard.basis {
        Basis::Guide => format!("{processor} needs {needed}{}", cover_text(shortfall.cover)),
        Basis::Disputed => {
            format!("by its guide {processor} needs {needed}, though shipped kernels do without")
        }
        Basis::Fault => {
            format!("LLVM leaves {needed} on {processor}, to work around a hardware fault")
        }
        Basis::Caution => format!("LLVM leaves {needed} on {processor}, for no known fault"),
    };
    format!(
        "{} {} the {} at {} {between}; {wanted}",
        code.program[shortfall.consumer].mnemonic,
        dependency(shortfall),
        code.program[shortfall.producer].mnemonic,
        code.place(shortfall.producer),
    )
}

fn cover_text(cover: Option<Cover>) -> &'static str {
    match cover {
        None => "",
        Some(Cover::Cycles) => ", though the time between them is likely to cover it",
        Some(Cover::TakenBranch) => ", though the taken branch between them is likely to cover it",
        Some(Cover::BlockedValu) => {
            ", though a packed f32 instruction waits for the MFMA and is likely to cover it"
        }
        Some(Cover::Barrier) => ", though the barrier between them is likely to cover it",
        Some(Cover::LateWrite) => ", though the time that a load takes is likely to cover it",
    }
}

/// Says what the consumer does to the producer.
fn dependency(shortfall: &Shortfall) -> String {
    match (shortfall.hazard.kind, shortfall.hazard.registers) {
        (Kind::Reads, Some(registers)) => format!("reads {registers} from"),
        (Kind::Overwrites, Some(registers)) => format!("overwrites {registers}, a result of"),
        (Kind::OverwritesSource, Some(registers)) => format!("overwrites {registers}, a source of"),
        (Kind::Mode, _) => "uses the same hardware register as".to_owned(),
        _ => "follows".to_owned(),
    }
}

fn offer_padding(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    shortfalls: &Shortfalls,
    finding: &mut Diagnostic,
) {
    let title = match shortfalls.remedies.get(&Remedy::Nops) {
        Some(&missing) => format!("Add {}", count(missing.into(), "wait state")),
        None => format!("Insert {}", shortfalls.padding(code.program).join(", ")),
    };
    offer(finding, title, insertion.padding(shortfalls));
}

/// Explains both readings, if there are two.
fn other_reading(
    code: &Code<'_>,
    doubts: &OrderDoubts<'_>,
    shortfall: &Shortfall,
) -> Option<String> {
    let producer = shortfall.producer;
    let registers = shortfall.hazard.registers?;
    if !code.program[producer].writes.overlaps(registers)
        || !doubts.replaces_unread(producer, shortfall.consumer, registers)
    {
        return None;
    }
    Some(format!(
        "if this is to read the new value, add wait states; if it is to read the value that \
         {registers} held before, which nothing has read, move it above {}",
        code.place(producer)
    ))
}
