use std::collections::BTreeMap;

use super::readings::{Doubt, Readings, leave_to_author};
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Counter, Family};
use crate::schedule::{Conflict, Insertion, early_uses};
use crate::text::{Edit, count};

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
        whether the path can run may depend on what a scalar atomic returned.\n\nThe fix adds or tightens a wait, which \
settles that the instruction comes after the load. It is safe unless the other order makes sense too: the load \
replaces a value that nothing has read; or the register held a value and the loaded one is also read after a later \
wait; or the instruction overwrites a register that is read after a later wait. Then the two may have been swapped. \
So may one of the loads before it, if that replaces a loaded value that nothing has read, and a wait would hide the \
only sign of it. In these cases the fix needs `--change-meaning`.",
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
        Class::Lds if margin.cycles() >= LDS_CYCLES => {
            Some(", and works only while LDS answers in its usual time")
        }
        Class::VectorMemory
            if margin.cycles() >= MEMORY_CYCLES && margin.shortfall <= NEAR_MISS =>
        {
            Some(", and works only while memory answers in its usual time")
        }
        _ => margin
            .may_be_ruled_out
            .then_some(", unless the atomic before it rules this path out"),
    }
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.family == Family::Later {
        return;
    }
    let all = early_uses(&code.flow);
    if all.is_empty() {
        return;
    }
    let readings = Readings::of_loads(code);
    let insertion = Insertion::new(code);
    let mut by_use: BTreeMap<usize, Vec<Conflict>> = BTreeMap::new();
    for conflict in all {
        by_use.entry(conflict.first_use).or_default().push(conflict);
    }
    for (index, conflicts) in by_use {
        let own: Vec<&Conflict> = conflicts
            .iter()
            .filter(|conflict| conflict.user == index)
            .collect();
        let Some(worst) = own
            .iter()
            .min_by_key(|conflict| (!conflict.is_read, conflict.count))
        else {
            continue;
        };
        let needed = least_counts(own.iter().copied());
        let enough = least_counts(conflicts.iter());
        let waits = Counter::waits_text(&enough, code.family);
        let excuse = conflicts
            .iter()
            .map(|conflict| excuse(code, conflict))
            .reduce(Option::and)
            .flatten();
        let other_reading = conflicts
            .iter()
            .find_map(|conflict| other_reading(code, &readings, conflict));
        let edits =
            tightened(code, &insertion, index, &enough).or_else(|| insertion.before(index, &waits));

        // Findings of one pattern share a fix, so a safe one must not be joined with one that is not.
        let load = &code.program[worst.load].mnemonic;
        let user = &code.program[index].mnemonic;
        let has_unsafe_fix = edits.is_some() && other_reading.is_some();
        let pattern = format!("{load} {user} {} {has_unsafe_fix}", worst.is_read);
        let message = message(code, worst, &needed) + excuse.unwrap_or_default();
        let finding = reports.add_with(Cause::Alike(pattern), code.finding(&RULE, index, message));
        finding.severity(if excuse.is_some() {
            Severity::Warning
        } else {
            Severity::Error
        });
        finding.related(code.locate(worst.load), "the load");
        if enough != needed {
            let later = count(conflicts.len() - own.len(), "later use");
            finding.help(format!(
                "{later} need a wait too; {} here covers all",
                waits.join(", ")
            ));
        }
        insertion.offer(finding, format!("Wait with {}", waits.join(", ")), edits);
        if let Some(explanation) = other_reading {
            leave_to_author(finding, explanation);
        }
    }
}

fn message(code: &Code<'_>, conflict: &Conflict, needed: &[(Counter, u8)]) -> String {
    let how = if conflict.is_read {
        "read"
    } else {
        "overwritten"
    };
    let trip = if conflict.load >= conflict.user {
        ", on the loop's previous trip"
    } else {
        ""
    };
    format!(
        "{} is {how} while it is still loading, by the {} at {}{trip}; it needs {}",
        conflict.registers,
        code.program[conflict.load].mnemonic,
        code.place(conflict.load),
        Counter::waits_text(needed, code.family).join(", ")
    )
}

/// Explains both readings, if there are two.
fn other_reading(code: &Code<'_>, readings: &Readings<'_>, conflict: &Conflict) -> Option<String> {
    let doubt = readings.doubt_about(conflict)?;
    let registers = conflict.registers;
    let load = code.place(conflict.load);
    let user = code.place(conflict.user);
    let or_earlier = |reason: &str| {
        format!(
            "if {user} is to read the loaded value, wait; \
             if it is to read the value that {registers} held before, {reason}, move it above the load at {load}"
        )
    };
    Some(match doubt {
        Doubt::UnreadValue => or_earlier("which nothing has read"),
        Doubt::LaterReader => or_earlier("and the loaded one is for the code after the next wait"),
        Doubt::LostLoad => format!(
            "if later code is to read what {user} writes to {registers}, wait; \
             if it is to read what is loaded, move {user} above the load at {load}"
        ),
        Doubt::StrayLoad(stray) => format!(
            "the load at {} replaces a value that nothing has read; if that is meant, wait; \
             if it has slipped above that value's reader, move it back, which may mend this too",
            code.place(stray)
        ),
    })
}

/// A lower count for the wait that stands just before the instruction.
fn tightened(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    index: usize,
    counts: &[(Counter, u8)],
) -> Option<Vec<Edit>> {
    let &[(counter, count)] = counts else {
        return None;
    };
    insertion.amend_previous(index, &counter.text_before_count(code.family), |old| {
        (count < old).then_some(count)
    })
}

fn least_counts<'a>(conflicts: impl Iterator<Item = &'a Conflict>) -> Vec<(Counter, u8)> {
    let mut counts: Vec<(Counter, u8)> = conflicts
        .map(|conflict| (conflict.counter, conflict.count))
        .collect();
    counts.sort_unstable();
    counts.dedup_by_key(|&mut (counter, _)| counter);
    counts
}
