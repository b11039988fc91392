//! The values that some bits of scalar registers can have.

use super::value_set::ValueSet;
use crate::isa::{RegisterSet, Registers};

/// A set that has grown this often at one place is being stepped by a loop.
const MAX_GROWTH: u8 = 20;
/// A chain of tests that cuts a set into more ranges tells nothing more. Real kernels test for a
/// few values.
const MAX_RANGES: usize = 64;

/// Some bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub register: Registers,
    pub mask: u32,
}

impl Term {
    pub fn whole(register: Registers) -> Self {
        Self {
            register,
            mask: u32::MAX,
        }
    }
}

#[derive(Clone, Debug)]
struct Possible {
    term: Term,
    values: ValueSet,
    times_grown: u8,
}

/// The list is sorted by term. It is copied at each branch, which would be slow with a map.
#[derive(Clone, Debug, Default)]
pub(super) struct Terms(Vec<Possible>);

impl Terms {
    fn position(&self, term: Term) -> Result<usize, usize> {
        self.0.binary_search_by_key(&term, |possible| possible.term)
    }

    pub fn values_of(&self, term: Term) -> Option<&ValueSet> {
        let position = self.position(term).ok()?;
        Some(&self.0[position].values)
    }

    pub fn set(&mut self, term: Term, values: ValueSet) {
        let possible = Possible {
            term,
            values,
            times_grown: 0,
        };
        match self.position(term) {
            Ok(known) => self.0[known] = possible,
            Err(place) => self.0.insert(place, possible),
        }
    }

    pub fn forget(&mut self, registers: &RegisterSet) {
        self.0
            .retain(|possible| !registers.overlaps(possible.term.register));
    }

    /// Keeps only those values of a term that are in `allowed`, and returns whether any are left.
    pub fn narrow(&mut self, term: Term, allowed: &ValueSet) -> bool {
        let Ok(position) = self.position(term) else {
            self.set(term, allowed.clone());
            return !allowed.is_empty();
        };
        let possible = &mut self.0[position];
        let left = possible.values.intersection(allowed);
        if left.is_empty() {
            return false;
        }
        if left.range_count() <= MAX_RANGES {
            possible.values = left;
        }
        true
    }

    /// Keeps what holds on both paths, and returns whether that is a change.
    pub fn merge(&mut self, other: &Self) -> bool {
        let known_before = self.0.len();
        let mut has_grown = false;
        self.0.retain_mut(|possible| {
            let Some(theirs) = other.values_of(possible.term) else {
                return false;
            };
            if *theirs == possible.values {
                return true;
            }
            let either = possible.values.union(theirs);
            if either != possible.values {
                possible.values = either;
                possible.times_grown += 1;
                has_grown = true;
            }
            possible.times_grown < MAX_GROWTH
        });
        has_grown || self.0.len() != known_before
    }
}
