//! The loads that may not have returned yet, at each instruction.

use super::{Flow, Program, Routine};
use crate::isa::{Class, Counter, Family, Instruction, Operand, RegisterSet, Registers, Returns};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub index: usize,
    pub counter: Counter,
    pub registers: Registers,
    pub returns: Returns,
    /// The highest count that shows it to be done: the fewest in-order operations that any path has issued since.
    pub count: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Pending {
    /// In the order of index and counter.
    pub loads: Vec<Load>,
    /// Holds at least the registers of `loads`.
    registers: RegisterSet,
}

impl Pending {
    /// Shows `visit` what is pending before each reachable instruction.
    pub fn follow(flow: &Flow<'_>, visit: impl FnMut(&Self, usize)) {
        let step = |pending: &mut Self, index: usize| pending.step(flow.program, index);
        flow.analyse(
            &Self::default(),
            step,
            Self::after_call,
            |pending, _, _| Some(pending.clone()),
            Self::merge,
            visit,
        );
    }

    pub(super) fn after_call(&mut self, routine: &Routine) {
        self.loads.retain(|_| !routine.may_wait);
    }

    /// The loads whose registers an instruction uses too early.
    pub(super) fn used_by(&self, program: &Program, index: usize) -> impl Iterator<Item = &Load> {
        let may_use =
            self.registers.intersects(&program[index].reads) || self.registers.intersects(&program[index].writes);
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
            self.loads.retain_mut(|load| load.outlasts(instruction, program.family));
        }
        for (&(counter, returns), registers) in
            instruction.counts.iter().filter_map(|count| Some((count, instruction.written_operands().next()?)))
        {
            let load = Load { index, counter, registers, returns, count: 0 };
            match self.position(&load) {
                Ok(known) => self.loads[known] = load,
                Err(place) => self.loads.insert(place, load),
            }
            self.registers.insert(registers);
        }
    }

    fn position(&self, load: &Load) -> Result<usize, usize> {
        self.loads.binary_search_by_key(&load.key(), Load::key)
    }

    /// Keeps the worse of both paths, and returns whether that is a change.
    pub(super) fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        for load in &other.loads {
            match self.position(load) {
                Ok(known) => {
                    has_changed |= load.count < self.loads[known].count;
                    self.loads[known].count = self.loads[known].count.min(load.count);
                }
                Err(place) => {
                    self.loads.insert(place, *load);
                    has_changed = true;
                }
            }
        }
        self.registers.add(&other.registers);
        has_changed
    }
}

impl Load {
    pub(super) fn key(&self) -> (usize, Counter) {
        (self.index, self.counter)
    }

    pub fn is_used_by(&self, program: &Program, index: usize) -> bool {
        let user = &program[index];
        let is_overwritten = || user.writes.overlaps(self.registers) && !overwrites_in_order(self, user, program);
        (user.reads.overlaps(self.registers) || is_overwritten())
            && !self.is_ended_by(user)
            && !uses_other_half(&program[self.index], user)
    }

    /// Counts a later instruction, and returns whether the counter can still hold both.
    pub fn outlasts(&mut self, later: &Instruction, family: Family) -> bool {
        self.count +=
            u8::from(self.returns == Returns::InOrder && later.counts.contains(&(self.counter, Returns::InOrder)));
        self.count < self.counter.limit(family)
    }

    pub fn is_ended_by(&self, wait: &Instruction) -> bool {
        wait.waits.iter().any(|&(counter, count)| counter == self.counter && count <= self.count)
    }
}

/// A later load through the same queue writes later, except from gfx12 on, where only the counter keeps the order.
fn overwrites_in_order(load: &Load, later: &Instruction, program: &Program) -> bool {
    let keeps_order = later.class == Class::Lds || program.family < Family::Gfx12;
    load.returns == Returns::InOrder && keeps_order && later.counts.contains(&(load.counter, Returns::InOrder))
}

/// Whether a 16-bit load fills one half of a register and the other instruction names only the other half.
fn uses_other_half(load: &Instruction, user: &Instruction) -> bool {
    let Some(register) = load.register_operand(0).filter(|_| load.merges) else { return false };
    let other = Some(!load.mnemonic.contains("_hi"));
    let half = |operand: &Operand| match *operand {
        Operand::Registers { registers, high_half, .. } if registers.overlaps(register) => Some(high_half),
        _ => None,
    };
    user.counts.is_empty() && user.operands.iter().filter_map(half).all(|half| half == other)
}
