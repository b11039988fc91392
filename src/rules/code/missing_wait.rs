use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::insertion::Insertion;
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Counter, Family};
use crate::program::{Conflict, Pending};
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "missing-wait",
    severity: Severity::Error,
    summary: "A register is read or overwritten while a load into it may be pending.",
    explanation: "The hardware does not wait for a load; the code must, with `s_waitcnt` or gfx12's `s_wait_*`. Vector memory \
and LDS loads each return in order, so a count of N leaves the N newest pending. Scalar loads, and flat ones before \
gfx10, return in any order and need a count of 0. A counter saturates, so a load with 63 newer ones behind it (15 for \
`lgkmcnt` on gfx9) is done. Every path is followed, round loops and into calls.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.family == Family::Later {
        return;
    }
    let mut by_use: BTreeMap<usize, Vec<Conflict>> = BTreeMap::new();
    Pending::follow(&code.flow, |pending, index| {
        for conflict in pending.conflicts(code.program, index) {
            by_use.entry(conflict.first_use).or_default().push(conflict);
        }
    });
    let insertion = LazyCell::new(|| Insertion::new(code));
    for (index, conflicts) in by_use {
        let (own, later): (Vec<&Conflict>, Vec<&Conflict>) =
            conflicts.iter().partition(|conflict| conflict.user == index);
        let Some(worst) = own.iter().min_by_key(|conflict| (!conflict.is_read, conflict.count)) else { continue };
        let (needed, enough) = (least_counts(own.iter().copied()), least_counts(conflicts.iter()));
        let load = &code.program[worst.load];
        let use_ = if worst.is_read { "read" } else { "overwritten" };
        let trip = if worst.load >= index { ", on the loop's previous trip" } else { "" };
        let message = format!(
            "{} is {use_} while it is still loading, by the {} at {}{trip}; it needs {}",
            worst.registers,
            load.mnemonic,
            code.place(worst.load),
            Counter::waits_text(&needed, code.family).join(", ")
        );
        let pattern = format!("{} {} {use_}", load.mnemonic, code.program[index].mnemonic);
        let finding = reports.add_with(Cause::Alike(pattern), code.finding(&RULE, index, message));
        finding.related(code.locate(worst.load), "the load");
        let waits = Counter::waits_text(&enough, code.family);
        if enough != needed {
            finding.help(format!(
                "{} need a wait too; {} here covers all",
                count(later.len(), "later use"),
                waits.join(", ")
            ));
        }
        let tightened = match enough.as_slice() {
            &[(counter, count)] => insertion
                .amend_previous(index, &counter.text_before_count(code.family), |old| (count < old).then_some(count)),
            _ => None,
        };
        if let Some(edits) = tightened.or_else(|| insertion.before(index, &waits)) {
            finding.fix(format!("Wait with {}", waits.join(", ")), edits);
        }
    }
}

fn least_counts<'a>(conflicts: impl Iterator<Item = &'a Conflict>) -> Vec<(Counter, u8)> {
    let mut counts: Vec<(Counter, u8)> = conflicts.map(|conflict| (conflict.counter, conflict.count)).collect();
    counts.sort_unstable();
    counts.dedup_by_key(|&mut (counter, _)| counter);
    counts
}
