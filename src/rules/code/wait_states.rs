use super::added_code::{leave_to_author, offer};
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::hazards::Kind;
use crate::isa::{Class, Feature};
use crate::schedule::{HazardSearch, Insertion, OrderDoubts, Shortfall};
use crate::text::{Edit, count};

pub static RULE: Rule = Rule {
    name: "wait-states",
    severity: Severity::Error,
    summary: "An instruction follows another too closely for a dependency that the hardware does \
        not wait for.",
    explanation: "The ISA guides list these: a matrix instruction's result and its inputs, an SGPR \
        from the VALU as a memory address or a lane select, DPP, transcendental results, the data \
        of a wide store, `m0` and `s_setreg`. Each instruction in between is one wait state, and \
        `s_nop N` is N+1. The numbers differ by target, so code that is right on gfx942 can be one \
        short on gfx950. From gfx11 on only VALU instructions count. It is a warning where LLVM \
        pads and the guide asks for nothing, and where enough time passes anyway, because matrix \
        instructions have to wait for each other.\n\nThe fix adds wait states. It needs \
        `--change-meaning` where the producer replaces a value that nothing has read, which the \
        reader may have meant.",
};

/// Before gfx90a, LLVM never writes a nop of more wait states.
const LONGEST_NOP: u8 = 8;

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let shortfalls = HazardSearch::new(&code.flow).shortfalls();
    if shortfalls.is_empty() {
        return;
    }
    let producers = shortfalls
        .iter()
        .map(|shortfall| shortfall.producer)
        .collect();
    let doubts = OrderDoubts::new(code, &producers);
    let insertion = Insertion::new(code);
    for shortfall in &shortfalls {
        let mut finding = code.finding(&RULE, shortfall.consumer, message(code, shortfall));
        finding.related(code.locate(shortfall.producer), "the producer");
        if shortfall.hazard.kind == Kind::Doubtful {
            finding.severity(Severity::Warning);
        }
        offer_padding(code, &insertion, shortfall, &mut finding);

        // Findings of one pattern share a fix, so a safe one must not join one that is not.
        let other_reading = other_reading(code, &doubts, shortfall);
        let pattern = format!(
            "{} {} {} {}",
            code.program[shortfall.producer].mnemonic,
            code.program[shortfall.consumer].mnemonic,
            shortfall.hazard.needed,
            other_reading.is_some()
        );
        if let Some(explanation) = other_reading {
            leave_to_author(&mut finding, explanation);
        }
        reports.add_with(Cause::Alike(pattern), finding);
    }
}

fn message(code: &Code<'_>, shortfall: &Shortfall) -> String {
    let processor = code.target.processor();
    let needed = shortfall.hazard.needed;
    let wanted = match shortfall.hazard.kind {
        Kind::Doubtful => format!("LLVM leaves {needed} on {processor}"),
        _ => format!("{processor} needs {needed}"),
    };
    let unit = if code.family.has(Feature::Interlocks) {
        "VALU instruction"
    } else {
        "wait state"
    };
    format!(
        "{} {} the {} at {} after {}; {wanted}",
        code.program[shortfall.consumer].mnemonic,
        dependency(code, shortfall),
        code.program[shortfall.producer].mnemonic,
        code.place(shortfall.producer),
        count(shortfall.present.into(), unit)
    )
}

/// Says what the consumer does to the producer.
fn dependency(code: &Code<'_>, shortfall: &Shortfall) -> String {
    let Some(registers) = shortfall.hazard.registers else {
        return "uses the same hardware register as".to_owned();
    };
    let kind = shortfall.hazard.kind;
    let is_read = code.program[shortfall.consumer].reads.overlaps(registers);
    let is_result = code.program[shortfall.producer].writes.overlaps(registers);
    if is_read && !matches!(kind, Kind::Overwrites | Kind::OverwritesSource) {
        format!("reads {registers} from")
    } else if is_result && kind != Kind::OverwritesSource {
        format!("overwrites {registers}, a result of")
    } else {
        format!("overwrites {registers}, a source of")
    }
}

fn offer_padding(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    shortfall: &Shortfall,
    finding: &mut Diagnostic,
) {
    let missing = shortfall.missing();
    if !code.family.has(Feature::Interlocks) {
        let title = format!("Add {}", count(missing.into(), "wait state"));
        return offer(
            finding,
            title,
            added_nops(insertion, shortfall.consumer, missing),
        );
    }
    let padding = if code.program[shortfall.producer].class == Class::Transcendental {
        vec!["s_waitcnt_depctr 0xfff".to_owned()]
    } else {
        vec!["v_nop".to_owned(); missing.into()]
    };
    let title = format!("Insert {}", padding.join(", "));
    offer(
        finding,
        title,
        insertion.before(shortfall.consumer, &padding),
    );
}

/// Lengthens the nop that stands before an instruction, or else adds nops there.
fn added_nops(insertion: &Insertion<'_>, index: usize, mut missing: u8) -> Option<Edit> {
    if let Some(written) = insertion.count_before(index, "s_nop ")
        && written.value.saturating_add(missing) < LONGEST_NOP
    {
        return Some(written.changed_to(written.value + missing));
    }
    let mut nops = Vec::new();
    while missing > 0 {
        let wait_states = missing.min(LONGEST_NOP);
        nops.push(format!("s_nop {}", wait_states - 1));
        missing -= wait_states;
    }
    insertion.before(index, &nops)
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
