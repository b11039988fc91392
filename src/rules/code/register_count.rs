use std::cmp::Reverse;

use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::occupancy::vgpr_block;
use crate::isa::{Element, Feature, File, Operation, RegisterSet, Registers};
use crate::text::Edit;

pub static RULE: Rule = Rule {
    name: "register-count",
    severity: Severity::Error,
    summary: "The code uses registers that the descriptor does not give it.",
    explanation: "A wave gets the VGPRs and SGPRs that `.amdhsa_next_free_vgpr` and \
        `.amdhsa_next_free_sgpr` declare, rounded up to whole blocks. Beyond those, writes are \
        dropped and reads give register 0, which is an error. Between the declared count and the \
        rounded one the kernel works by luck, which is a warning. On gfx9 the last two SGPRs are \
        VCC, so using both names is an error. On gfx90a, gfx942 and gfx950 the accumulators start \
        at `.amdhsa_accum_offset` in the same file, so in a kernel that has any, a VGPR from there \
        on is an accumulator. The SGPR count must also cover what the hardware fills in, preloaded \
        arguments included. The metadata's counts are not compared: Tensile leaves the \
        accumulators out of them.",
};

const VGPRS: &str = ".amdhsa_next_free_vgpr";
const SGPRS: &str = ".amdhsa_next_free_sgpr";
const ACCUM_OFFSET: &str = ".amdhsa_accum_offset";

/// No family whose descriptor leaves the count of SGPRs out has more than these.
const ALL_SGPRS: u16 = 106;

/// What a directive declares, and what the hardware makes of it.
struct Budget {
    directive: &'static str,
    noun: &'static str,
    declared: u16,
    allocated: u16,
    /// The code uses VCC, which is the last two of the allocated registers.
    has_vcc_on_top: bool,
}

/// How the registers that are needed exceed a budget.
struct Overrun {
    severity: Severity,
    /// This ends a message, after a "but".
    reason: String,
}

impl Budget {
    fn new(code: &Code<'_>, directive: &'static str, noun: &'static str, allocated: u16) -> Self {
        Self {
            directive,
            noun,
            allocated,
            has_vcc_on_top: false,
            declared: code.declared(directive).unwrap_or(allocated).min(allocated),
        }
    }

    fn overrun(&self, needed: u16) -> Option<Overrun> {
        if self.has_vcc_on_top && (self.allocated - 1..=self.allocated).contains(&needed) {
            return Some(Overrun {
                severity: Severity::Error,
                reason: format!(
                    "the last two of the {} SGPRs that the hardware gives are VCC",
                    self.allocated
                ),
            });
        }
        if needed <= self.declared {
            return None;
        }
        let mut severity = Severity::Error;
        let mut reason = format!("{} {} are declared", self.declared, self.noun);
        if needed <= self.allocated {
            severity = Severity::Warning;
            reason += &format!(
                "; it works only because the hardware gives {}",
                self.allocated
            );
        }
        Some(Overrun { severity, reason })
    }
}

/// An operand, and the instruction that names it.
#[derive(Clone, Copy)]
struct Use {
    index: usize,
    registers: Registers,
}

impl Use {
    fn end(self) -> u16 {
        self.registers.end()
    }
}

fn uses_of(code: &Code<'_>, file: File) -> Vec<Use> {
    let mut uses = Vec::new();
    for &index in &code.kinds {
        for registers in code.program[index].named_registers() {
            if registers.file() == file {
                uses.push(Use { index, registers });
            }
        }
    }
    uses
}

/// The first use of the highest register.
fn highest(uses: &[Use]) -> Option<Use> {
    uses.iter().copied().min_by_key(|used| Reverse(used.end()))
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    check_vectors(code, reports);
    check_sgprs(code, reports);
}

fn check_vectors(code: &Code<'_>, reports: &mut Reports) {
    let counted = code.descriptor.vgprs(code.family);
    let block = vgpr_block(code.target, code.descriptor.wave_size()).unwrap_or(1);
    let mut budget = Budget::new(code, VGPRS, "VGPRs", counted);
    budget.allocated = counted.next_multiple_of(block as u16);
    check_shift_counts(code, budget.allocated, reports);
    let accum_offset = code.descriptor.accum_offset(code.family);
    let vgprs = uses_of(code, File::Vector);
    let accumulators = uses_of(code, File::Accumulator);
    if let Some(last) = highest(&accumulators) {
        let needed = accum_offset.unwrap_or(0) + last.end();
        report_overrun(code, last, &budget, needed, reports);
    }

    let Some(last) = highest(&vgprs) else { return };
    let in_use: RegisterSet = accumulators.iter().map(|used| used.registers).collect();
    let clash = vgprs.iter().find(|used| {
        aliased_accumulators(code, used.registers).is_some_and(|aliased| in_use.overlaps(aliased))
    });
    if let Some(&clash) = clash {
        if last.end() > budget.allocated {
            report_overrun(code, last, &budget, last.end(), reports);
        }
        report_overlap(code, clash, Severity::Error, reports);
    } else if last.end() > budget.declared {
        report_overrun(code, last, &budget, last.end(), reports);
    } else if !accumulators.is_empty() {
        report_overlap(code, last, Severity::Warning, reports);
    }
}

fn check_shift_counts(code: &Code<'_>, allocated: u16, reports: &mut Reports) {
    if !code.family.has(Feature::LastVgprShiftFault) {
        return;
    }
    let last = Registers::vector(allocated - 1, 1);
    for &index in &code.kinds {
        let shift = &code.program[index];
        let is_shift = matches!(
            shift.operation(),
            Operation::ShiftLeft | Operation::ShiftRight
        );
        let is_wide = shift.opcode.element.map(Element::bits) == Some(64);
        if is_shift && is_wide && shift.register_operand(1) == Some(last) {
            let message = format!(
                "{last} is the wave's last VGPR; LLVM keeps the count of a 64-bit shift out of it \
                 on {}, to work around a hardware fault",
                code.target.processor()
            );
            let cause = Cause::Same(message.clone());
            reports
                .add_with(cause, code.finding(&RULE, index, message))
                .severity(Severity::Warning);
        }
    }
}

fn uses_vcc(code: &Code<'_>) -> bool {
    code.kinds.iter().any(|&index| {
        let instruction = &code.program[index];
        instruction.reads.overlaps(Registers::VCC) || instruction.writes.overlaps(Registers::VCC)
    })
}

fn check_sgprs(code: &Code<'_>, reports: &mut Reports) {
    let descriptor = code.descriptor;
    let allocated = descriptor
        .sgprs(code.family)
        .map_or(ALL_SGPRS, |count| count.next_multiple_of(16));
    let mut budget = Budget::new(code, SGPRS, "SGPRs", allocated);
    budget.has_vcc_on_top = !code.family.has(Feature::FixedSgprs) && uses_vcc(code);
    let inputs = descriptor.initial_sgprs(code.family);
    let input_ends = inputs.iter().map(|initial| initial.registers.end());
    let inputs_end = input_ends.max().unwrap_or(0);
    let last = highest(&uses_of(code, File::Scalar));
    if let Some(last) = last
        && last.end() >= inputs_end
    {
        report_overrun(code, last, &budget, last.end(), reports);
        return;
    }

    // Without preloads a compiler too declares only what it reads, and the least allocation holds
    // the rest.
    let preloaded = descriptor.preload().words;
    if let Some(Overrun { severity, reason }) = budget.overrun(inputs_end)
        && (severity == Severity::Error || preloaded > 0)
    {
        let message = format!(
            "the hardware fills s[0:{}], with {preloaded} preloaded arguments, but {reason}",
            inputs_end - 1
        );
        reports
            .add(&RULE, code.directive(SGPRS), message)
            .severity(severity);
    } else if let Some(last) = last
        && let Some(Overrun { severity, reason }) = budget.overrun(last.end())
    {
        let message = format!("{} is used, but {reason}", last.registers);
        reports
            .add(&RULE, code.locate(last.index), message)
            .severity(severity);
    }
}

/// Reports `used` if the registers that it needs exceed the budget.
fn report_overrun(code: &Code<'_>, used: Use, budget: &Budget, needed: u16, reports: &mut Reports) {
    let Some(overrun) = budget.overrun(needed) else {
        return;
    };
    let file = used.registers.file();
    let accum_offset = code.descriptor.accum_offset(code.family);
    let mut message = format!("{} is used", used.registers);
    if file == File::Accumulator
        && let Some(offset) = accum_offset
    {
        message += &format!(" and ends at register {needed} after accum_offset {offset}");
    }
    message += &format!(", but {}", overrun.reason);

    let cause = Cause::Same(message.clone());
    let finding = reports.add_with(cause, code.finding(&RULE, used.index, message));
    finding.severity(overrun.severity).related(
        code.directive(budget.directive),
        format!("{needed} are needed"),
    );
    if accum_offset.is_some() && file != File::Scalar {
        offer_room(code, finding);
    } else if let Some(edit) = set_number(code, budget.directive, needed) {
        finding.fix_changing_meaning(format!("Declare {needed}"), vec![edit]);
    }
}

/// Reports `used` if it reaches into the accumulators' part of the register file.
fn report_overlap(code: &Code<'_>, used: Use, severity: Severity, reports: &mut Reports) {
    let Some(offset) = code.descriptor.accum_offset(code.family) else {
        return;
    };
    let Some(aliased) = aliased_accumulators(code, used.registers) else {
        return;
    };
    let message = format!(
        "{} lies at or past accum_offset {offset} and overlaps {aliased}",
        used.registers
    );
    let cause = Cause::Same(message.clone());
    let finding = reports.add_with(cause, code.finding(&RULE, used.index, message));
    finding
        .severity(severity)
        .related(code.directive(ACCUM_OFFSET), "the accumulators start here");
    offer_room(code, finding);
}

/// The accumulators that are the same registers as these VGPRs.
fn aliased_accumulators(code: &Code<'_>, vgprs: Registers) -> Option<Registers> {
    let offset = code.descriptor.accum_offset(code.family)?;
    if vgprs.end() <= offset {
        return None;
    }
    let first = vgprs.index().max(offset);
    Some(Registers::accumulator(first - offset, vgprs.end() - first))
}

/// Where VGPRs and accumulators share a file, room for one may take new values for two directives.
fn offer_room(code: &Code<'_>, finding: &mut Diagnostic) {
    let Some(old_offset) = code.descriptor.accum_offset(code.family) else {
        return;
    };
    let Some(old_total) = code.declared(VGPRS) else {
        return;
    };
    let vgpr_end = highest(&uses_of(code, File::Vector)).map_or(0, Use::end);
    let offset = old_offset.max(vgpr_end.next_multiple_of(4));
    let total = match highest(&uses_of(code, File::Accumulator)) {
        Some(last) => old_total.max(offset + last.end()),
        None => old_total.max(vgpr_end),
    };

    let mut changes = Vec::new();
    let mut edits = Vec::new();
    for (directive, old, new) in [
        (ACCUM_OFFSET, old_offset, offset),
        (VGPRS, old_total, total),
    ] {
        if old == new {
            continue;
        }
        changes.push(format!("{directive} {new}"));
        if let Some(edit) = set_number(code, directive, new) {
            edits.push(edit);
        }
    }
    finding.help(format!("{} would make room", changes.join(" and ")));
    if edits.len() == changes.len() {
        finding.fix_changing_meaning(format!("Declare {total}"), edits);
    }
}

/// Only a plain number is replaced. An expression is left to its author.
fn set_number(code: &Code<'_>, directive: &str, value: u16) -> Option<Edit> {
    let span = code.directive(directive).span;
    let is_number = code.kernel.source.slice(span).parse::<u16>().is_ok();
    is_number.then(|| Edit::replace(span, value.to_string()))
}
