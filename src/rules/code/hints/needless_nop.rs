use std::collections::HashMap;

use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Control, hazards};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "needless-nop",
    severity: Severity::Note,
    summary: "An `s_nop` is longer than any known dependency around it needs.",
    explanation: "This is worked out on gfx90a, gfx942 and gfx950, where no label or branch is near. All such hints can be \
        followed together. A nop may still be there on purpose, to align a loop or to part memory accesses.",
};

/// No dependency needs more wait states than this.
const WINDOW: u8 = 20;

/// The earlier nops that got a hint, which is taken to be followed.
#[derive(Default)]
struct Hinted {
    /// The wait states that each still gives.
    shortened: HashMap<usize, u8>,
    /// For each that goes altogether, the first of the run of such nops that it stands in.
    removed_since: HashMap<usize, usize>,
}

impl Hinted {
    fn add(&mut self, code: &Code<'_>, nop: usize, needed: u8) {
        self.shortened.insert(nop, needed);
        if needed == 0 {
            let first = if code.flow.starts_block(nop) {
                nop
            } else {
                self.start_of_removed_run(nop - 1).unwrap_or(nop)
            };
            self.removed_since.insert(nop, first);
        }
    }

    fn start_of_removed_run(&self, index: usize) -> Option<usize> {
        self.removed_since.get(&index).copied()
    }
}

/// The wait states that the nop has to give.
fn needed(code: &Code<'_>, nop: usize, hinted: &Hinted) -> Option<u8> {
    let (program, family) = (code.program, code.family);
    let covers = |index: usize| {
        hinted
            .shortened
            .get(&index)
            .copied()
            .unwrap_or(hazards::covers(&program[index], family))
    };
    let (mut needed, mut first, mut since) = (0, nop, 0);
    while since < WINDOW && !(code.flow.starts_block(first) && code.flow.entries.contains(&first)) {
        if code.flow.starts_block(first) {
            return None;
        }
        // A run of removed nops gives no wait state however long it is, so it is passed in one step.
        first = hinted.start_of_removed_run(first - 1).unwrap_or(first - 1);
        let (mut second, mut present) = (nop + 1, since);
        while present < hazards::reach(&program[first], family) {
            let instruction = (second < program.len()).then(|| &program[second])?;
            let hazard =
                hazards::between(&program[first], instruction, &program[first].writes, family);
            needed = needed.max(hazard.map_or(0, |hazard| hazard.needed.saturating_sub(present)));
            match instruction.control {
                Control::Next => (second, present) = (second + 1, present + covers(second)),
                Control::End => break,
                _ => return None,
            }
        }
        since += covers(first);
    }
    Some(needed)
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let program = code.program;
    let mut hinted = Hinted::default();
    for index in code
        .flow
        .reached()
        .filter(|&index| program[index].class == Class::Nop && code.family.has_unified_registers())
    {
        let given = hazards::covers(&program[index], code.family);
        // With XNACK, LLVM parts memory accesses that overwrite each other's addresses.
        let parts_accesses = index > 0
            && index + 1 < program.len()
            && [index - 1, index + 1]
                .iter()
                .all(|&beside| !program[beside].counts.is_empty());
        if let Some(needed) =
            needed(code, index, &hinted).filter(|&needed| needed < given && !parts_accesses)
        {
            hinted.add(code, index, needed);
            let message = match needed {
                0 => format!("no known dependency needs this {}", program[index].text),
                _ => format!(
                    "this gives {}, and {needed} would do: s_nop {}",
                    count(given.into(), "wait state"),
                    needed - 1
                ),
            };
            reports.add_with(
                Cause::Alike(message.clone()),
                code.finding(&RULE, index, message),
            );
        }
    }
}
