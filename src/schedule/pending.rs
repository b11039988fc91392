//! The loads that may not have returned yet, at each instruction.

use std::cmp::Reverse;

use crate::isa::{Class, Counter, Family, Instruction, Operand, RegisterSet, Registers, Returns};
use crate::program::{Flow, Program, Routine};
use crate::text::Budget;

/// More loads than this are a crowd. One path keeps fewer than 200 in order, since that fills every counter.
const MAX_LISTED: usize = 256;
/// What one pass may copy along the edges between blocks, which bounds both its time and its memory.
pub(super) const MAX_COPIED_BYTES: usize = 512 << 20;

/// The part of its registers that a load fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fills {
    All,
    LowHalf,
    HighHalf,
}

impl Fills {
    fn of(load: &Instruction) -> Self {
        if !load.merges {
            Self::All
        } else if load.mnemonic.contains("_hi") {
            Self::HighHalf
        } else {
            Self::LowHalf
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub index: usize,
    pub counter: Counter,
    pub registers: Registers,
    pub returns: Returns,
    pub fills: Fills,
    /// The highest count that shows it to be done: the fewest in-order operations that any path has issued since.
    pub count: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Pending {
    /// In the order of index and counter or, in a crowd, of their effect.
    pub loads: Vec<Load>,
    /// Holds at least the registers of `loads`.
    registers: RegisterSet,
    /// Of the loads with one effect, only the one that is the last to be done is listed. Whatever uses another of
    /// them too early also uses that one too early, and the list no longer grows with the length of the code.
    pub is_crowd: bool,
}

/// A copy of `state` for the next block, unless the pass has copied too much.
pub(super) fn copy_within<State: Clone>(
    state: &State,
    bytes: usize,
    budget: &mut Budget,
    flow: &Flow<'_>,
) -> Option<State> {
    if budget.take(bytes).is_err() {
        flow.loads_are_cut_short.set(true);
        return None;
    }
    Some(state.clone())
}

impl Pending {
    /// Shows `visit` what is pending before each reachable instruction.
    pub fn follow(flow: &Flow<'_>, visit: impl FnMut(&Self, usize)) {
        let step = |pending: &mut Self, index: usize| pending.step(flow.program, index);
        let mut budget = Budget::new(MAX_COPIED_BYTES);
        let along = |pending: &Self, _, _| copy_within(pending, pending.bytes(), &mut budget, flow);
        flow.analyse(
            &Self::default(),
            step,
            Self::after_call,
            along,
            Self::merge,
            visit,
        );
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.loads.as_slice())
    }

    /// The keys of the loads, in order.
    pub(super) fn keys(&self) -> Vec<(usize, Counter)> {
        let mut keys: Vec<_> = self.loads.iter().map(Load::key).collect();
        keys.sort_unstable();
        keys
    }

    pub(super) fn after_call(&mut self, routine: &Routine) {
        self.loads.retain(|_| !routine.may_wait);
    }

    /// The loads whose registers an instruction uses too early.
    pub(super) fn used_by(&self, program: &Program, index: usize) -> impl Iterator<Item = &Load> {
        let may_use = self.registers.intersects(&program[index].reads)
            || self.registers.intersects(&program[index].writes);
        self.loads[..if may_use { self.loads.len() } else { 0 }]
            .iter()
            .filter(move |load| load.is_used_by(program, index))
    }

    pub(super) fn step(&mut self, program: &Program, index: usize) {
        let instruction = &program[index];
        if !instruction.waits.is_empty() {
            self.loads.retain(|load| !load.is_ended_by(instruction));
            self.registers = self.loads.iter().map(|load| load.registers).collect();
        }
        if !instruction.counts.is_empty() {
            self.loads
                .retain_mut(|load| load.outlasts(instruction, program.family));
        }
        self.is_crowd &= !self.loads.is_empty();
        for &(counter, returns) in &instruction.counts {
            let Some(registers) = instruction.written_operands().next() else {
                break;
            };
            self.add(Load {
                index,
                counter,
                registers,
                returns,
                fills: Fills::of(instruction),
                count: 0,
            });
            self.registers.insert(registers);
        }
    }

    /// Returns whether that is a change.
    fn add(&mut self, load: Load) -> bool {
        let position = if self.is_crowd {
            self.loads
                .binary_search_by_key(&load.effect(), Load::effect)
        } else {
            self.loads.binary_search_by_key(&load.key(), Load::key)
        };
        match position {
            Ok(known) if load.progress() < self.loads[known].progress() => self.loads[known] = load,
            Ok(_) => return false,
            Err(place) => self.loads.insert(place, load),
        }
        if !self.is_crowd && self.loads.len() > MAX_LISTED {
            self.become_crowd();
        }
        true
    }

    fn become_crowd(&mut self) {
        self.is_crowd = true;
        self.loads
            .sort_unstable_by_key(|load| (load.effect(), load.progress()));
        self.loads.dedup_by_key(|load| load.effect());
        self.loads.shrink_to_fit();
    }

    /// Keeps the worse of both paths, and returns whether that is a change.
    pub(super) fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = other.is_crowd && !self.is_crowd;
        if has_changed {
            self.become_crowd();
        }
        for &load in &other.loads {
            has_changed |= self.add(load);
        }
        self.registers.add(&other.registers);
        has_changed
    }
}

impl Load {
    pub(super) fn key(&self) -> (usize, Counter) {
        (self.index, self.counter)
    }

    /// Loads that agree in this and in their count conflict with the same instructions, and end at the same waits.
    fn effect(&self) -> (Registers, Counter, bool, Fills) {
        (
            self.registers,
            self.counter,
            self.returns == Returns::InOrder,
            self.fills,
        )
    }

    /// Of two loads with one effect, the one with less of this is the last to be done.
    fn progress(&self) -> (u8, Reverse<usize>) {
        (self.count, Reverse(self.index))
    }

    pub fn is_used_by(&self, program: &Program, index: usize) -> bool {
        let user = &program[index];
        let is_overwritten =
            || user.writes.overlaps(self.registers) && !overwrites_in_order(self, user, program);
        (user.reads.overlaps(self.registers) || is_overwritten())
            && !self.is_ended_by(user)
            && !uses_other_half(self, user)
    }

    /// Counts a later instruction, and returns whether the counter can still hold both.
    pub fn outlasts(&mut self, later: &Instruction, family: Family) -> bool {
        self.count += u8::from(
            self.returns == Returns::InOrder
                && later.counts.contains(&(self.counter, Returns::InOrder)),
        );
        self.count < self.counter.limit(family)
    }

    pub fn is_ended_by(&self, wait: &Instruction) -> bool {
        wait.waits
            .iter()
            .any(|&(counter, count)| counter == self.counter && count <= self.count)
    }
}

/// A later load through the same queue writes later, except from gfx12 on, where only the counter keeps the order.
fn overwrites_in_order(load: &Load, later: &Instruction, program: &Program) -> bool {
    let keeps_order = later.class == Class::Lds || program.family < Family::Gfx12;
    load.returns == Returns::InOrder
        && keeps_order
        && later.counts.contains(&(load.counter, Returns::InOrder))
}

/// Whether a 16-bit load fills one half of a register and the other instruction names only the other half.
fn uses_other_half(load: &Load, user: &Instruction) -> bool {
    if load.fills == Fills::All {
        return false;
    }
    let other = Some(load.fills == Fills::LowHalf);
    let half = |operand: &Operand| match *operand {
        Operand::Registers {
            registers,
            high_half,
            ..
        } if registers.overlaps(load.registers) => Some(high_half),
        _ => None,
    };
    user.counts.is_empty()
        && user
            .operands
            .iter()
            .filter_map(half)
            .all(|half| half == other)
}
