//! What the registers held just before an instruction wrote them.

use std::collections::{BTreeSet, HashMap};

use super::Flow;
use crate::isa::{Instruction, RegisterSet};

/// Each set holds what is so on some path.
#[derive(Clone, Copy, Default)]
pub struct EarlierValues {
    /// The registers that have been given a value.
    pub written: RegisterSet,
    /// Those of them that nothing has read since.
    pub unread: RegisterSet,
    /// Those of `unread` whose value was loaded.
    pub unread_loads: RegisterSet,
}

impl EarlierValues {
    /// The state at each of `writers`, once it has read its own sources. `inputs` have a value from the start.
    pub fn at(
        flow: &Flow<'_>,
        inputs: RegisterSet,
        writers: &BTreeSet<usize>,
    ) -> HashMap<usize, Self> {
        let program = flow.program;
        let mut found = HashMap::new();
        flow.analyse(
            &Self {
                written: inputs,
                unread: inputs,
                unread_loads: RegisterSet::default(),
            },
            |state, index| {
                let instruction = &program[index];
                state.read(instruction);
                state.write(&instruction.writes);
                if !instruction.counts.is_empty() {
                    state.unread_loads.add(&instruction.writes);
                }
            },
            |state, routine| state.write(&routine.writes),
            |state, _, _| Some(*state),
            Self::merge,
            |state, index| {
                if writers.contains(&index) {
                    let mut state = *state;
                    state.read(&program[index]);
                    found.insert(index, state);
                }
            },
        );
        found
    }

    fn read(&mut self, instruction: &Instruction) {
        let mut reads = instruction.reads;
        if instruction.merges && !instruction.counts.is_empty() {
            reads.subtract(&instruction.writes);
        }
        self.unread.subtract(&reads);
        if instruction.merges {
            // A write of one half keeps the other. A load is taken to complete only what another load began.
            let mut kept = instruction.writes;
            if !instruction.counts.is_empty() {
                kept.intersect(&self.unread_loads);
            }
            self.unread.subtract(&kept);
        }
        self.unread_loads.intersect(&self.unread);
    }

    fn write(&mut self, registers: &RegisterSet) {
        self.written.add(registers);
        self.unread.add(registers);
        self.unread_loads.subtract(registers);
    }

    /// Returns whether anything was added.
    fn merge(&mut self, other: &Self) -> bool {
        self.written.add(&other.written)
            | self.unread.add(&other.unread)
            | self.unread_loads.add(&other.unread_loads)
    }
}
