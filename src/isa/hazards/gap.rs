//! What lies between the two instructions of a hazard.

use super::{interlocked, separate_accumulators};
use crate::isa::matrix::Unit;
use crate::isa::{Class, Family, Feature, Instruction, RegisterSet};

#[derive(Clone, Copy)]
pub struct Gap {
    /// This counts what [`Hazard::needed`](super::Hazard::needed) does.
    pub count: u8,
    /// The first instruction wrote these registers, and nothing has since.
    pub(super) fresh: RegisterSet,
    pub(super) holds: Holds,
}

/// A few hazards depend on what kind of instruction lies between.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Holds {
    pub transcendentals: u8,
    pub double_mfma: bool,
    pub accumulator_move: bool,
    /// An MFMA has replaced some of the first instruction's result.
    pub replacing_mfma: bool,
}

impl Gap {
    pub fn after(first: &Instruction) -> Self {
        Self {
            count: 0,
            fresh: first.writes,
            holds: Holds::default(),
        }
    }

    /// Takes in an instruction that gives these wait states. Returns false if it ends every hazard
    /// after `first`, whatever the count.
    pub fn add(
        &mut self,
        first: &Instruction,
        between: &Instruction,
        wait_states: u8,
        family: Family,
    ) -> bool {
        self.fresh.subtract(&between.writes);
        if family.has(Feature::Interlocks) {
            self.holds.transcendentals += u8::from(between.class == Class::Transcendental);
            self.count += interlocked::progress(first, between, wait_states);
            return !interlocked::ends_wait(first, between, self, family);
        }
        self.count += wait_states;
        if first.class == Class::Matrix && between.class == Class::Matrix {
            self.holds.replacing_mfma |= between.writes.intersects(&first.writes);
        }
        if family.has(Feature::DoubleMfmaAccessHazard) {
            let matrix = between.matrix.as_ref();
            self.holds.double_mfma |= matrix.is_some_and(|matrix| matrix.unit == Unit::Double);
        }
        if family.has(Feature::SeparateAccumulators) {
            self.holds.accumulator_move |= separate_accumulators::move_of(between).is_some();
        }
        true
    }

    /// Whether every hazard that `other` leaves open is at least as open here.
    pub fn is_as_bad_as(&self, other: &Self) -> bool {
        self.count <= other.count && self.holds == other.holds && other.fresh.is_subset(&self.fresh)
    }
}
