//! What the registers held just before an instruction wrote them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Flow, FlowState, Routine, Solution};
use crate::isa::{Instruction, RegisterSet};

/// A register is in a set if that is true of it on some path.
#[derive(Clone, Copy, Default)]
pub struct EarlierValues {
    /// These registers have been given a value.
    pub written: RegisterSet,
    /// These have been given a value that nothing has read.
    pub unread: RegisterSet,
    /// These have been given a value by a load, and nothing has read it.
    pub unread_loads: RegisterSet,
}

impl EarlierValues {
    /// Returns the state at each of `writers`, once it has read its own sources. `inputs` have a
    /// value from the start.
    pub fn at(
        flow: &Flow<'_>,
        inputs: RegisterSet,
        writers: &BTreeSet<usize>,
    ) -> HashMap<usize, Self> {
        let initial = Self {
            written: inputs,
            unread: inputs,
            unread_loads: RegisterSet::default(),
        };
        let mut found = HashMap::default();
        Solution::of(flow, &initial).visit_some(writers, |state, index| {
            let mut state = *state;
            state.read(&flow.program[index]);
            found.insert(index, state);
        });
        found
    }

    fn read(&mut self, instruction: &Instruction) {
        if !instruction.merges {
            return self.use_up(&instruction.reads);
        }
        // A write of one half keeps the other.
        let mut kept = instruction.writes;
        let mut used = instruction.reads;
        if instruction.is_counted() {
            // A load of one half uses the other half only if another load filled that.
            kept.intersect(&self.unread_loads);
            used.subtract(&instruction.writes);
        }
        used.add(&kept);
        self.use_up(&used);
    }

    fn use_up(&mut self, registers: &RegisterSet) {
        self.unread.subtract(registers);
        self.unread_loads.subtract(registers);
    }

    fn write(&mut self, registers: &RegisterSet) {
        self.written.add(registers);
        self.unread.add(registers);
        self.unread_loads.subtract(registers);
    }
}

impl FlowState for EarlierValues {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        self.read(instruction);
        self.write(&instruction.writes);
        if instruction.is_counted() {
            self.unread_loads.add(&instruction.writes);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        self.write(&routine.writes);
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut has_grown = self.written.add(&other.written);
        has_grown |= self.unread.add(&other.unread);
        has_grown |= self.unread_loads.add(&other.unread_loads);
        has_grown
    }
}
