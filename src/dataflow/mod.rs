//! Whether two versions of a kernel have the same dataflow: each instruction gets its inputs from
//! the same producers, and each access keeps its order. docs/scheduling.md states what is compared.

mod descriptor;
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
use values::{Extent, Values};
pub use verdict::{Dataflow, Verdict};

use crate::program::{Code, Paged};

const OLD: usize = 0;
const NEW: usize = 1;

/// For each instruction of the new code that has one, its counterpart in the old.
type Partners = foldhash::HashMap<usize, usize>;

/// How the instructions of two kernels go together.
pub struct Correspondence {
    pub dataflow: Dataflow,
    partners: Partners,
    /// For each instruction of the old kernel and of the new, whether a change can follow it.
    precedes_change: [Paged<bool>; 2],
}

pub fn compare(old: &Code<'_>, new: &Code<'_>) -> Dataflow {
    match Correspondence::of(old, new) {
        Ok(found) if found.dataflow.verdict == Verdict::Differs => found.dataflow,
        Ok(found) => {
            let of_timing = timing::judge(old, new, &found);
            let of_descriptor = descriptor::judge(old, new);
            found.dataflow.graver(of_timing).graver(of_descriptor)
        }
        Err(unknown) => unknown,
    }
}

impl Correspondence {
    /// This takes it that every load has returned, and every hazard passed, by the time that it
    /// matters. The error says why the two cannot be compared.
    pub fn of(old: &Code<'_>, new: &Code<'_>) -> Result<Self, Dataflow> {
        let sides = [Side::new(old)?, Side::new(new)?];
        let pairing = Pairing::of(&sides)?;
        // A broken dependency spoils every value after it, and following those takes the longest.
        let values = Values::of(&sides, &pairing, Extent::UpToLastChange)?;
        let is_partial = values.is_partial;
        let found = Self::from_values(&sides, &pairing, values);
        if !is_partial || found.dataflow.verdict == Verdict::Differs {
            return Ok(found);
        }
        let values = Values::of(&sides, &pairing, Extent::ToTheEnd)?;
        Ok(Self::from_values(&sides, &pairing, values))
    }

    fn from_values(sides: &[Side<'_>; 2], pairing: &Pairing, values: Values<'_>) -> Self {
        let matching = Matching::of(sides, pairing, values.into_steps());
        let dataflow = matching
            .judge_leftovers(sides, pairing)
            .graver(order::judge(sides, &matching))
            .graver(producers::judge(sides, pairing, &matching));
        let mut precedes_change = [Paged::default(), Paged::default()];
        for stretch in pairing
            .stretches
            .iter()
            .filter(|stretch| stretch.leads_to_change)
        {
            for side in [OLD, NEW] {
                for index in stretch.instructions[side].clone() {
                    precedes_change[side][index] = true;
                }
            }
        }
        Self {
            dataflow,
            partners: matching.partners,
            precedes_change,
        }
    }

    pub fn precedes_change(&self, new_index: usize) -> bool {
        self.precedes_change[NEW][new_index]
    }
}
