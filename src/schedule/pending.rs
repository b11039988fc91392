//! The loads that may not have returned yet, at each instruction.

use super::load::{Load, LoadKey};
use crate::isa::RegisterSet;
use crate::program::{Flow, FlowState, Program, Routine};

/// More loads than this are a crowd. One path keeps fewer than 200 in order, since that fills every
/// counter.
const MAX_LISTED: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Pending {
    /// The loads are sorted by their key or, in a crowd, by their effect.
    pub loads: Vec<Load>,
    /// In a crowd, of the loads with one effect only the last to be done is listed. Whatever uses
    /// another of them too early also uses that one too early, and the list stops growing with the
    /// length of the code.
    pub is_crowd: bool,
    /// This holds at least the registers of `loads`.
    registers: RegisterSet,
}

impl Pending {
    /// Returns the keys of the loads, sorted.
    pub(super) fn keys(&self) -> Vec<LoadKey> {
        let mut keys: Vec<LoadKey> = self.loads.iter().map(Load::key).collect();
        keys.sort_unstable();
        keys
    }

    /// Returns the loads whose registers an instruction uses too early.
    pub(super) fn used_by(&self, program: &Program, index: usize) -> Vec<Load> {
        let user = &program[index];
        // Most instructions touch none of the registers, and need no look at each load.
        if !self.registers.intersects(&user.reads) && !self.registers.intersects(&user.writes) {
            return Vec::new();
        }
        let used = self
            .loads
            .iter()
            .filter(|load| load.is_used_by(program, index));
        used.copied().collect()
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
}

impl FlowState for Pending {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        if !instruction.waits.is_empty() {
            self.loads.retain(|load| !load.is_ended_by(instruction));
            self.registers = self.loads.iter().map(|load| load.registers).collect();
        }
        if instruction.is_counted() {
            self.loads
                .retain_mut(|load| load.outlasts(instruction, flow.program.family));
        }
        if self.loads.is_empty() {
            self.is_crowd = false;
        }
        if instruction.is_counted()
            && let Some(registers) = instruction.written_operands().next()
        {
            for load in Load::all_of(index, instruction, registers) {
                self.add(load);
            }
            self.registers.insert(registers);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        if routine.may_wait {
            self.loads.clear();
        }
    }

    /// Keeps the worse of both paths.
    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        if other.is_crowd && !self.is_crowd {
            self.become_crowd();
            has_changed = true;
        }
        for &load in &other.loads {
            has_changed |= self.add(load);
        }
        self.registers.add(&other.registers);
        has_changed
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(self.loads.as_slice())
    }
}
