//! One load that may not have returned yet.

use std::cmp::Reverse;

use crate::isa::{
    Class, Counter, Family, Feature, Instruction, Operand, Registers, Returns, Trait,
};
use crate::program::Program;

/// The part of its registers that a load fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fills {
    All,
    LowHalf,
    HighHalf,
}

impl Fills {
    pub fn of(load: &Instruction) -> Self {
        if !load.merges {
            Self::All
        } else if load.has(Trait::HighHalf) {
            Self::HighHalf
        } else {
            Self::LowHalf
        }
    }

    /// Whether it is one half of a register, of which `user` takes only the other half.
    pub fn spares(self, register: Registers, user: &Instruction) -> bool {
        let other = match self {
            Self::All => return false,
            Self::LowHalf => Self::HighHalf,
            Self::HighHalf => Self::LowHalf,
        };
        if user.is_counted() {
            return !user.reads.overlaps(register) && Self::of(user) == other;
        }
        for operand in &user.operands {
            if let Operand::Registers {
                registers,
                high_half,
                ..
            } = *operand
                && registers.overlaps(register)
                && high_half != Some(other == Self::HighHalf)
            {
                return false;
            }
        }
        true
    }
}

/// A flat load raises two counters, and is followed once for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LoadKey {
    pub index: usize,
    pub counter: Counter,
}

/// Loads that agree in this and in their count conflict with the same instructions, and end at the
/// same waits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Effect {
    registers: Registers,
    counter: Counter,
    is_in_order: bool,
    fills: Fills,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub index: usize,
    pub counter: Counter,
    pub registers: Registers,
    pub returns: Returns,
    pub fills: Fills,
    /// A wait for this count, or a lower one, shows that it is done. It is the fewest in-order
    /// operations that any path has issued since.
    pub count: u8,
}

impl Load {
    /// Returns what the instruction at `index` starts on each of its counters.
    pub fn all_of(
        index: usize,
        instruction: &Instruction,
        registers: Registers,
    ) -> impl Iterator<Item = Self> {
        let fills = Fills::of(instruction);
        instruction
            .counts
            .iter()
            .map(move |&(counter, returns)| Self {
                index,
                counter,
                registers,
                returns,
                fills,
                count: 0,
            })
    }

    pub(super) fn key(&self) -> LoadKey {
        LoadKey {
            index: self.index,
            counter: self.counter,
        }
    }

    pub(super) fn effect(&self) -> Effect {
        Effect {
            registers: self.registers,
            counter: self.counter,
            is_in_order: self.returns == Returns::InOrder,
            fills: self.fills,
        }
    }

    /// Of two loads with one effect, the one with less progress is the last to be done.
    pub(super) fn progress(&self) -> impl Ord + use<> {
        (self.count, Reverse(self.index))
    }

    /// Whether an instruction reads or overwrites the load's registers while it is pending.
    pub fn is_used_by(&self, program: &Program, index: usize) -> bool {
        let user = &program[index];
        let is_read = user.reads.overlaps(self.registers);
        let is_overwritten =
            user.writes.overlaps(self.registers) && !self.returns_before(user, program);
        if (!is_read && !is_overwritten) || self.is_ended_by(user) {
            return false;
        }
        let may_disturb = program.family.has(Feature::HalfLoadHazard) || user.is_counted();
        may_disturb || !self.fills.spares(self.registers, user)
    }

    /// Counts a later instruction, and returns whether the counter can still hold both.
    pub fn outlasts(&mut self, later: &Instruction, family: Family) -> bool {
        if self.shares_queue_with(later) {
            self.count += 1;
        }
        self.count < self.counter.limit(family)
    }

    pub fn is_ended_by(&self, wait: &Instruction) -> bool {
        wait.awaited_count(self.counter)
            .is_some_and(|count| count <= self.count)
    }

    fn shares_queue_with(&self, later: &Instruction) -> bool {
        self.returns == Returns::InOrder && later.counts.contains(&(self.counter, Returns::InOrder))
    }

    /// A later load through the same queue writes later. From gfx12 on, loads from memory are only
    /// counted in order. A flat load may go either way, and samplers have a way of their own.
    fn returns_before(&self, later: &Instruction, program: &Program) -> bool {
        let load = &program[self.index];
        if later.class == Class::Lds {
            return load.class == Class::Lds && self.shares_queue_with(later);
        }
        later.class == Class::VectorMemory
            && self.counter == Counter::Load
            && program.family.has(Feature::OrderedLoadWrites)
            && load.has(Trait::CountsAsSample) == later.has(Trait::CountsAsSample)
            && load.has(Trait::CountsAsBvh) == later.has(Trait::CountsAsBvh)
    }
}
