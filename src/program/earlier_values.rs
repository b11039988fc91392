//! What the registers held just before an instruction wrote them.

use std::collections::{HashMap, HashSet};

use super::Flow;
use crate::isa::{Instruction, RegisterSet};

/// Each set holds what is so on some path.
#[derive(Clone, Copy, Default)]
pub struct EarlierValues {
    /// The registers that have been given a value.
    pub written: RegisterSet,
    /// Those of them that nothing has read since.
    pub unread: RegisterSet,
}

impl EarlierValues {
    /// The state at each of `writers`, once it has read its own sources. `inputs` have a value from the start.
    pub fn at(flow: &Flow<'_>, inputs: RegisterSet, writers: &HashSet<usize>) -> HashMap<usize, Self> {
        let program = flow.program;
        let mut found = HashMap::new();
        flow.analyse(
            &Self { written: inputs, unread: inputs },
            |state, index| {
                state.read(&program[index]);
                state.write(&program[index].writes);
            },
            |state, routine| state.write(&routine.writes),
            |state, _, _| Some(*state),
            |state, other| state.written.add(&other.written) | state.unread.add(&other.unread),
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
        self.unread.subtract(&instruction.reads);
        // A write of one half keeps the other half, so that value is not lost.
        if instruction.merges {
            self.unread.subtract(&instruction.writes);
        }
    }

    fn write(&mut self, registers: &RegisterSet) {
        self.written.add(registers);
        self.unread.add(registers);
    }
}
