//! A wait that the code lacks.

use super::{EarlyUse, Overlap, UnfinishedWrite};
use crate::isa::Counter;

#[derive(Clone, Copy, Debug)]
pub struct WaitNeed {
    /// This access must be done when the instruction `before` issues.
    pub access: usize,
    pub before: usize,
    pub counter: Counter,
    /// A wait for this count, straight before that instruction, sees to it.
    pub count: u8,
    /// At least this many cycles pass from the one to the other.
    pub cycles: u32,
}

impl From<&EarlyUse> for WaitNeed {
    fn from(early: &EarlyUse) -> Self {
        Self {
            access: early.load,
            before: early.user,
            counter: early.counter,
            count: early.count,
            cycles: early.margin.clock.now(),
        }
    }
}

impl From<&UnfinishedWrite> for WaitNeed {
    fn from(unfinished: &UnfinishedWrite) -> Self {
        Self {
            access: unfinished.write.index,
            before: unfinished.barrier,
            counter: unfinished.write.counter,
            count: unfinished.write.count,
            cycles: 0,
        }
    }
}

impl From<&Overlap> for WaitNeed {
    fn from(overlap: &Overlap) -> Self {
        Self {
            access: overlap.access.index,
            before: overlap.later,
            counter: overlap.access.counter,
            count: overlap.access.count,
            // A load into LDS that has passed a barrier was issued a tile ahead.
            cycles: if overlap.laps > 0 { u32::MAX } else { 0 },
        }
    }
}
