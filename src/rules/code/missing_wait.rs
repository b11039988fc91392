use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::insertion::Insertion;
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Counter, Family};
use crate::program::{Conflict, early_uses};
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "missing-wait",
    severity: Severity::Error,
    summary: "A register is read or overwritten while a load into it may be pending.",
    explanation: "The hardware does not wait for a load; the code must, with `s_waitcnt` or gfx12's `s_wait_*`. Vector memory \
and LDS loads each return in order, so a count of N leaves the N newest pending. Scalar loads, and flat ones before \
gfx10, return in any order and need a count of 0. A counter saturates, so a load with 63 newer ones behind it (15 for \
`lgkmcnt` on gfx9) is done. Every path is followed, round loops and into calls, unless its own comparisons of a scalar \
register with constants contradict each other.\n\nIt is a warning where the kernel can work by luck: the use \
        comes 128 cycles or more after a read of LDS, or 1024 after a read of memory that a wait missed by at most 4; or \
        whether the path can run may depend on what a scalar atomic returned.",
};

/// Twice what a read of LDS takes when nothing competes with it.
const LDS_CYCLES: u32 = 128;

/// About what a read of memory takes that misses every cache.
const MEMORY_CYCLES: u32 = 1024;
const NEAR_MISS: u8 = 4;

/// Why a kernel with this fault can still give right results.
fn excuse(code: &Code<'_>, conflict: &Conflict) -> Option<&'static str> {
    let margin = conflict.margin;
    match code.program[conflict.load].class {
        Class::Lds if margin.cycles() >= LDS_CYCLES => Some(", and works only while LDS answers in its usual time"),
        Class::VectorMemory if margin.cycles() >= MEMORY_CYCLES && margin.shortfall <= NEAR_MISS => {
            Some(", and works only while memory answers in its usual time")
        }
        _ => margin.may_be_ruled_out.then_some(", unless the atomic before it rules this path out"),
    }
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.family == Family::Later {
        return;
    }
    let mut by_use: BTreeMap<usize, Vec<Conflict>> = BTreeMap::new();
    early_uses(&code.flow)
        .into_iter()
        .for_each(|conflict| by_use.entry(conflict.first_use).or_default().push(conflict));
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
        let excuse = conflicts.iter().map(|conflict| excuse(code, conflict)).reduce(Option::and).flatten();
        let pattern = format!("{} {} {use_}", load.mnemonic, code.program[index].mnemonic);
        let finding =
            reports.add_with(Cause::Alike(pattern), code.finding(&RULE, index, message + excuse.unwrap_or_default()));
        finding.severity(if excuse.is_some() { Severity::Warning } else { Severity::Error });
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
        let edits = tightened.or_else(|| insertion.before(index, &waits));
        insertion.offer(finding, format!("Wait with {}", waits.join(", ")), edits);
    }
}

fn least_counts<'a>(conflicts: impl Iterator<Item = &'a Conflict>) -> Vec<(Counter, u8)> {
    let mut counts: Vec<(Counter, u8)> = conflicts.map(|conflict| (conflict.counter, conflict.count)).collect();
    counts.sort_unstable();
    counts.dedup_by_key(|&mut (counter, _)| counter);
    counts
}
