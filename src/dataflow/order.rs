//! Judges the accesses and barriers that have changed places.

use super::matching::{Matching, Place};
use super::verdict::named;
use super::{Dataflow, NEW, OLD, Side, Verdict};
use crate::schedule::Constraint;

/// No more pairs are looked at. That is enough to reverse 2,000 accesses.
const MAX_SWAPS: usize = 2_000_000;

pub fn judge(sides: &[Side<'_>; 2], matching: &Matching) -> Dataflow {
    let mut pairs = [matching.equal.as_slice(), &matching.unequal].concat();
    pairs.retain(|pair| matching.step(NEW, pair[NEW]).has_effect);
    pairs.sort_unstable_by_key(|pair| pair[NEW]);

    // Sorting them back into the old order, by insertion, meets each swapped pair once.
    let mut dataflow = Dataflow::SAME;
    let mut swaps = 0;
    for sorted in 1..pairs.len() {
        let mut position = sorted;
        while position > 0 && pairs[position - 1][OLD] > pairs[position][OLD] {
            let swapped = [pairs[position - 1][NEW], pairs[position][NEW]];
            if let Some(found) = judge_swap(&sides[NEW], matching, swapped, dataflow.verdict) {
                dataflow = found;
            }
            swaps += 1;
            if dataflow.verdict == Verdict::Differs || swaps == MAX_SWAPS {
                return dataflow.graver(Dataflow::unknown("too many accesses have changed places"));
            }
            pairs.swap(position - 1, position);
            position -= 1;
        }
    }
    dataflow
}

/// Returns a result only if it is graver than `known`.
fn judge_swap(
    side: &Side<'_>,
    matching: &Matching,
    swapped: [Place; 2],
    known: Verdict,
) -> Option<Dataflow> {
    let code = side.code;
    let [first, second] = swapped.map(|place| matching.step(NEW, place));
    let indices = [first.index, second.index];
    let constraint = Constraint::between(&code.flow, indices, first.address == second.address)?;
    let verdict = if constraint.is_certain() {
        Verdict::Differs
    } else {
        Verdict::Unknown
    };
    if verdict <= known {
        return None;
    }
    let reason = format!(
        "{} now comes before {}; {}",
        named(code, first.index),
        named(code, second.index),
        constraint.reason()
    );
    Some(Dataflow::about(verdict, code, &indices, reason))
}
