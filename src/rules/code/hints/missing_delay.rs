use std::cell::LazyCell;

use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Family, Instruction};
use crate::program::{Blocks, Program};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::Insertion;

pub static RULE: Rule = Rule {
    name: "missing-delay",
    severity: Severity::Note,
    summary: "On gfx11 and gfx12, a VALU instruction uses a fresh result with no `s_delay_alu` before it.",
    explanation: "The result is right either way. Without the hint the instruction waits inside the VALU, where it holds up \
        the other waves of the SIMD. A result is fresh for 4 VALU instructions, 3 transcendental ones, or 1 SALU instruction.",
};

/// An instruction of each kind is in flight for about so many instructions.
const LATENCY: [(Class, usize); 3] = [
    (Class::Valu, 4),
    (Class::Transcendental, 8),
    (Class::Salu, 1),
];
const MAX_SKIP: usize = 6;

/// Whether an `s_delay_alu` speaks of this instruction, by its first or its second half.
fn is_delayed(program: &Program, start: usize, index: usize) -> bool {
    (start.max(index.saturating_sub(MAX_SKIP + 1))..index).any(|at| {
        let skip = program
            .encoding(at)
            .first()
            .map_or(0, |low| usize::from(low >> 4 & 7));
        program[at].is(&["s_delay_alu"]) && (at + 1 == index || at + 1 + skip == index)
    })
}

/// `recent` holds the instructions before `user`, the latest first.
fn dependency(recent: &[&Instruction], user: &Instruction) -> Option<String> {
    let (age, producer) = recent.iter().enumerate().find(|(_, earlier)| {
        user.source_operands()
            .any(|source| earlier.writes.overlaps(source))
    })?;
    let alike = recent[..=age]
        .iter()
        .filter(|earlier| earlier.class == producer.class)
        .count();
    match LATENCY
        .iter()
        .find(|&&(class, latency)| class == producer.class && age < latency)?
        .0
    {
        Class::Valu => Some(format!("VALU_DEP_{alike}")),
        Class::Transcendental => (alike <= 3).then(|| format!("TRANS32_DEP_{alike}")),
        _ => Some("SALU_CYCLE_1".to_owned()),
    }
}

pub fn check(code: &Code<'_>, blocks: &Blocks, reports: &mut Reports) {
    let (program, insertion) = (code.program, LazyCell::new(|| Insertion::new(code)));
    for range in blocks
        .ranges
        .iter()
        .filter(|_| code.family >= Family::Gfx11)
    {
        let mut recent: Vec<&Instruction> = Vec::new();
        for index in range.clone() {
            let instruction = &program[index];
            let is_user = matches!(instruction.class, Class::Valu | Class::Transcendental);
            let (is_delayed, dependency) = (
                is_user && is_delayed(program, range.start, index),
                dependency(&recent, instruction).filter(|_| is_user),
            );
            // After a wait of any kind, the earlier results are there.
            if is_delayed
                || dependency.is_some()
                || !instruction.counts.is_empty()
                || instruction.class == Class::Wait
            {
                recent.clear();
            }
            if let Some(dependency) = dependency.filter(|_| !is_delayed) {
                let delay = format!("s_delay_alu instid0({dependency})");
                let message = format!(
                    "{} uses a fresh result; `{delay}` before it frees the VALU for other waves",
                    instruction.mnemonic
                );
                let finding = reports.add_with(
                    Cause::Alike(String::new()),
                    code.finding(&RULE, index, message),
                );
                // A new line would shift what an earlier s_delay_alu skips to.
                let is_skipped_over = (range.start.max(index.saturating_sub(MAX_SKIP))..index)
                    .any(|at| program[at].text.contains("instid1"));
                let edits = insertion
                    .before(index, &[delay])
                    .filter(|_| !is_skipped_over);
                insertion.offer(finding, "Insert s_delay_alu".into(), edits);
            }
            if !instruction.is(&["s_delay_alu"]) {
                recent.insert(0, instruction);
                recent.truncate(8);
            }
        }
    }
}
