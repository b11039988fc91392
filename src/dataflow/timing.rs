//! A value reaches its consumer only if the waits and nops between them allow for it. This finds
//! where they did in the old kernel and do not in the new.

use foldhash::{HashMap, HashSet};

use super::verdict::named;
use super::{Correspondence, Dataflow, NEW, OLD, Partners, Verdict};
use crate::diagnostic::Severity;
use crate::program::Code;
use crate::schedule::{
    Access, EarlyUse, EarlyUses, Overlap, Shortfalls, Touch, WaitNeed, is_part_of_barrier, timing,
};

pub enum Regression {
    EarlyUse(EarlyUse),
    /// The load was used too early before too, but had more time.
    EarlierUse(EarlyUse),
    Overlap(Overlap),
    Hazard(Shortfalls),
}

/// Returns `None` if the loads of either kernel are too many to follow.
pub fn regressions(
    old: &Code<'_>,
    new: &Code<'_>,
    pairs: &Correspondence,
) -> Option<Vec<Regression>> {
    let mut found = new_early_uses(old, new, &pairs.partners)?;
    found.extend(new_overlaps(old, new, pairs)?);
    found.extend(new_hazards(old, new, pairs));
    Some(found)
}

pub(super) fn judge(old: &Code<'_>, new: &Code<'_>, pairs: &Correspondence) -> Dataflow {
    let Some(mut all) = regressions(old, new, pairs) else {
        return Dataflow::unknown("the accesses have too many paths to follow");
    };
    // The first is named, and an unfinished store tells more than a load that is still under way.
    all.sort_by_key(|regression| match regression {
        Regression::Overlap(overlap) => new.program[overlap.access.index].destinations > 0,
        _ => false,
    });
    let mut dataflow = Dataflow::SAME;
    for regression in all {
        dataflow = dataflow.graver(regression.judge(new));
    }
    dataflow
}

fn new_early_uses(old: &Code<'_>, new: &Code<'_>, partners: &Partners) -> Option<Vec<Regression>> {
    let now = EarlyUses::of(&new.flow);
    if now.is_cut_short {
        return None;
    }
    if now.each.is_empty() {
        return Some(Vec::new());
    }
    let mut before: HashMap<usize, Vec<EarlyUse>> = HashMap::default();
    for early in EarlyUses::of(&old.flow).each {
        before.entry(early.load).or_default().push(early);
    }
    let mut found = Vec::new();
    for early in now.each {
        let of_same_load = partners.get(&early.load).and_then(|load| before.get(load));
        let Some(of_same_load) = of_same_load else {
            found.push(Regression::EarlyUse(early));
            continue;
        };
        let is_no_worse = |known: &EarlyUse| {
            partners.get(&early.user) == Some(&known.user) && !has_less_time(new, &early, known)
        };
        if !of_same_load.iter().any(is_no_worse) {
            found.push(Regression::EarlierUse(early));
        }
    }
    Some(found)
}

/// Time beyond what such a load usually takes does not count.
fn has_less_time(new: &Code<'_>, early: &EarlyUse, known: &EarlyUse) -> bool {
    let usual = timing::access_latency(new.program[early.load].class);
    let [now, before] = [early.margin, known.margin];
    now.clock.now() < before.clock.now().min(usual)
        || (before.has_barrier && !now.has_barrier)
        || (before.has_lax_wait && !now.has_lax_wait)
}

fn new_overlaps(old: &Code<'_>, new: &Code<'_>, pairs: &Correspondence) -> Option<Vec<Regression>> {
    let partners = &pairs.partners;
    let mut before = HashSet::default();
    for overlap in Overlap::all(&old.flow, |access| pairs.precedes_change[OLD][access])? {
        before.insert((overlap.access.index, overlap.later, overlap.laps));
    }
    let mut found = Vec::new();
    for overlap in Overlap::all(&new.flow, |access| pairs.precedes_change[NEW][access])? {
        let (Some(&access), Some(&later)) = (
            partners.get(&overlap.access.index),
            partners.get(&overlap.later),
        ) else {
            continue;
        };
        // Whether two accesses may change places is judged with their order.
        let has_changed_places = overlap.laps == 0 && later < access;
        if !has_changed_places && !before.contains(&(access, later, overlap.laps)) {
            found.push(Regression::Overlap(overlap));
        }
    }
    Some(found)
}

fn new_hazards(old: &Code<'_>, new: &Code<'_>, pairs: &Correspondence) -> Vec<Regression> {
    let partners = &pairs.partners;
    let mut now = Shortfalls::after(&new.flow, new.target, |producer| {
        pairs.precedes_change[NEW][producer]
    });
    now.retain(|shortfalls| shortfalls.worst.severity() > Severity::Note);
    if now.is_empty() {
        return Vec::new();
    }
    let mut before = HashMap::default();
    for Shortfalls { worst, .. } in Shortfalls::after(&old.flow, old.target, |producer| {
        pairs.precedes_change[OLD][producer]
    }) {
        before.insert(worst.consumer, (worst.severity(), worst.missing()));
    }
    now.retain(|Shortfalls { worst, .. }| {
        let known = partners
            .get(&worst.consumer)
            .and_then(|consumer| before.get(consumer));
        known.is_none_or(|&known| known < (worst.severity(), worst.missing()))
    });
    now.into_iter().map(Regression::Hazard).collect()
}

impl Regression {
    /// Returns the wait that would mend it, unless it takes wait states.
    pub fn wait_need(&self) -> Option<WaitNeed> {
        match self {
            Self::EarlyUse(early) | Self::EarlierUse(early) => Some(early.into()),
            Self::Overlap(overlap) => Some(overlap.into()),
            Self::Hazard(_) => None,
        }
    }

    pub fn judge(&self, code: &Code<'_>) -> Dataflow {
        let (verdict, [later, earlier], relation) = match self {
            Self::EarlyUse(early) => (
                Verdict::Differs,
                [early.user, early.load],
                "no longer waits for",
            ),
            Self::EarlierUse(early) => (
                Verdict::Unknown,
                [early.user, early.load],
                "still lacks a wait, and now has less time, after",
            ),
            Self::Overlap(overlap) => (
                verdict_on(code, overlap),
                [overlap.later, overlap.access.index],
                "no longer waits for",
            ),
            Self::Hazard(Shortfalls { worst, .. }) => {
                let is_error = worst.severity() == Severity::Error;
                let verdict = if is_error {
                    Verdict::Differs
                } else {
                    Verdict::Unknown
                };
                (
                    verdict,
                    [worst.consumer, worst.producer],
                    "now has too few wait states after",
                )
            }
        };
        let reason = format!("{} {relation} {}", named(code, later), named(code, earlier));
        Dataflow::about(verdict, code, &[later, earlier], reason)
    }
}

/// A barrier is there so that other waves find a write to LDS done.
fn verdict_on(code: &Code<'_>, overlap: &Overlap) -> Verdict {
    let writes_lds = Access::of(&code.flow, overlap.access.index).lds == Touch::Writes;
    if writes_lds && is_part_of_barrier(&code.program[overlap.later]) {
        Verdict::Differs
    } else {
        Verdict::Unknown
    }
}
