//! Whether two versions of a kernel have the same dataflow: each instruction gets its inputs from
//! the same producers, and each access keeps its order. docs/scheduling.md states what is compared.

mod matching;
mod order;
mod pairing;
mod producers;
mod recipe;
mod side;
mod timing;
mod values;
mod verdict;

use matching::Matching;
use pairing::Pairing;
use side::Side;
pub use timing::{Regression, regressions};
use values::Values;
pub use verdict::{Dataflow, Verdict};

use crate::program::Code;

const OLD: usize = 0;
const NEW: usize = 1;

/// For each instruction of the new code that has one, its counterpart in the old.
pub type Partners = foldhash::HashMap<usize, usize>;

pub fn compare(old: &Code<'_>, new: &Code<'_>) -> Dataflow {
    let (dataflow, partners) = compare_without_timing(old, new);
    if dataflow.verdict == Verdict::Differs || partners.is_empty() {
        return dataflow;
    }
    dataflow.graver(timing::judge(old, new, &partners))
}

/// Takes it that every load has returned, and every hazard passed, by the time that it matters.
pub fn compare_without_timing(old: &Code<'_>, new: &Code<'_>) -> (Dataflow, Partners) {
    match compare_sides(old, new) {
        Ok(result) => result,
        Err(unknown) => (unknown, Partners::default()),
    }
}

fn compare_sides(old: &Code<'_>, new: &Code<'_>) -> Result<(Dataflow, Partners), Dataflow> {
    let sides = [Side::new(old)?, Side::new(new)?];
    let pairing = Pairing::of(&sides)?;
    let values = Values::of(&sides, &pairing)?;
    let matching = Matching::of(&sides, values.into_steps());
    let dataflow = matching
        .judge_leftovers(&sides, &pairing)
        .graver(order::judge(&sides, &matching))
        .graver(producers::judge(&sides, &pairing, &matching));
    Ok((dataflow, matching.partners))
}
