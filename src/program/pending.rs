//! The loads that may not have returned yet, at each instruction.

use super::{Flow, Program};
use crate::isa::{Class, Counter, Family, Instruction, Operand, RegisterSet, Registers, Returns};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub index: usize,
    pub counter: Counter,
    pub registers: Registers,
    returns: Returns,
    /// The highest count that shows it to be done: the fewest in-order operations that any path has issued since.
    pub count: u8,
    /// The first instruction since the last wait that used a load of this counter too early, and `count` there.
    /// One wait before that instruction mends the uses after it too.
    blame: Option<(usize, u8)>,
}

/// A use of a register that is still loading.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub load: usize,
    pub user: usize,
    pub registers: Registers,
    pub is_read: bool,
    /// Where a wait for `counter` to fall to `count` would mend it.
    pub first_use: usize,
    pub counter: Counter,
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
        let after_call = |pending: &mut Self, routine: &super::Routine| pending.loads.retain(|_| !routine.may_wait);
        flow.analyse(
            &Self::default(),
            |pending, index| pending.step(flow.program, index),
            after_call,
            Self::merge,
            visit,
        );
    }

    pub fn conflicts(&self, program: &Program, index: usize) -> Vec<Conflict> {
        let user = &program[index];
        if !self.registers.intersects(&user.reads) && !self.registers.intersects(&user.writes) {
            return Vec::new();
        }
        let conflict = |load: &Load| {
            let is_read = user.reads.overlaps(load.registers);
            let is_overwritten = || user.writes.overlaps(load.registers) && !overwrites_in_order(load, user, program);
            let (first_use, count) = load.blame.unwrap_or((index, load.count));
            let conflict = Conflict {
                load: load.index,
                user: index,
                registers: load.registers,
                is_read,
                first_use,
                counter: load.counter,
                count,
            };
            ((is_read || is_overwritten()) && !load.is_ended_by(user) && !uses_other_half(&program[load.index], user))
                .then_some(conflict)
        };
        self.loads.iter().filter_map(conflict).collect()
    }

    fn step(&mut self, program: &Program, index: usize) {
        let instruction = &program[index];
        if !instruction.waits.is_empty() {
            self.loads.retain(|load| !load.is_ended_by(instruction));
            self.loads
                .iter_mut()
                .filter(|load| instruction.waits.iter().any(|wait| wait.0 == load.counter))
                .for_each(|load| load.blame = None);
            self.registers = self.loads.iter().map(|load| load.registers).collect();
        }
        for conflict in self.conflicts(program, index) {
            // From here on, it is as if the missing wait were there.
            let is_done = |load: &Load| {
                load.index == conflict.load || (conflict.first_use == index && load.count >= conflict.count)
            };
            self.loads.retain(|load| load.counter != conflict.counter || !is_done(load));
            self.loads
                .iter_mut()
                .filter(|load| load.counter == conflict.counter)
                .for_each(|load| _ = load.blame.get_or_insert((index, load.count)));
        }
        for &(counter, returns) in &instruction.counts {
            if returns == Returns::InOrder {
                let limit = counter.limit(program.family);
                self.loads.retain_mut(|load| {
                    load.count += u8::from(load.counter == counter && load.returns == Returns::InOrder);
                    load.counter != counter || load.count < limit
                });
            }
            if let Some(registers) = instruction.written_operands().next() {
                let load = Load { index, counter, registers, returns, count: 0, blame: None };
                match self.position(&load) {
                    Ok(known) => self.loads[known] = load,
                    Err(place) => self.loads.insert(place, load),
                }
                self.registers.insert(registers);
            }
        }
    }

    fn position(&self, load: &Load) -> Result<usize, usize> {
        self.loads.binary_search_by_key(&(load.index, load.counter), |known| (known.index, known.counter))
    }

    /// Keeps the worse of both paths, and returns whether that is a change.
    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        for load in &other.loads {
            match self.position(load) {
                Ok(known) => {
                    let known = &mut self.loads[known];
                    let worse =
                        Load { count: known.count.min(load.count), blame: known.blame.min(load.blame), ..*known };
                    has_changed |= std::mem::replace(known, worse) != worse;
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
