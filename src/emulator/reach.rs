//! The bytes that an instruction is about to read or write, worked out without running it.

use std::ops::Range;

use super::access::Limits;
use super::executable::Executable;
use super::finding::AccessKind;
use super::registers::{LANES, RegisterFile, lanes_of};
use super::step::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Memory,
    Lds,
    Scratch,
}

/// What an instruction does in one space, at one of its addresses.
#[derive(Clone)]
pub struct Reach {
    pub space: Space,
    pub kind: AccessKind,
    /// This is 1 for the second address of an LDS access that has two.
    pub part: usize,
    /// A scalar access has only lane 0.
    pub lanes: u64,
    pub addresses: [u64; LANES],
    /// This many bytes of each lane are within range. The rest read zero and write nothing.
    pub sizes: [u8; LANES],
    /// The size of an access that is wholly within range.
    pub size: u8,
}

impl Reach {
    pub fn bytes(&self, lane: usize) -> Range<u64> {
        let start = self.addresses[lane];
        start..start.saturating_add(self.sizes[lane].into())
    }

    /// Its lanes that are not wholly out of range.
    pub fn reaching_lanes(&self) -> impl Iterator<Item = usize> {
        lanes_of(self.lanes).filter(|&lane| self.sizes[lane] > 0)
    }

    /// Of several lanes that write one byte, the highest does so last.
    pub fn last_lane_at(&self, address: u64) -> Option<usize> {
        lanes_of(self.lanes)
            .filter(|&lane| self.bytes(lane).contains(&address))
            .last()
    }
}

impl Executable<'_> {
    /// It is empty for an instruction that makes no access, or none that the emulator can run.
    pub fn reaches(&self, index: usize, file: &RegisterFile, lds_size: usize) -> Vec<Reach> {
        let limits = Limits {
            lds: lds_size as u64,
            scratch: self.scratch_size as u64,
        };
        match self.prepared(index).map(|prepared| &prepared.step) {
            Some(Step::Access(access)) => access.reaches(file, limits),
            Some(Step::ScalarAccess(access)) => vec![access.reach(file)],
            _ => Vec::new(),
        }
    }
}
