//! What a call can do before it returns.

use std::collections::BTreeSet;

use super::Program;
use crate::isa::{Control, RegisterSet};

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub writes: RegisterSet,
    /// It waits on a counter, or raises one.
    pub may_wait: bool,
    /// These instructions return from it.
    pub(super) returns: Vec<usize>,
}

impl Routine {
    /// A routine that cannot be followed may do anything.
    pub(super) fn unknown() -> Self {
        Self {
            writes: RegisterSet::ALL,
            may_wait: true,
            returns: Vec::new(),
        }
    }

    /// Walks a routine by its direct branches. Each jump through a register counts as a return.
    pub(super) fn at(program: &Program, start: usize) -> Self {
        let mut routine = Self::default();
        let mut seen = BTreeSet::new();
        let mut ahead = vec![start];
        while let Some(index) = ahead.pop() {
            if index == program.len() || !seen.insert(index) {
                continue;
            }
            let instruction = &program[index];
            routine.writes.add(&instruction.writes);
            routine.may_wait |= !instruction.waits.is_empty() || instruction.is_counted();
            match instruction.control {
                Control::Next => ahead.push(index + 1),
                Control::Branch { is_conditional, .. } => {
                    if is_conditional {
                        ahead.push(index + 1);
                    }
                    ahead.extend(program.direct_target(index));
                }
                Control::JumpTo(_) => routine.returns.push(index),
                Control::End => {}
                Control::Call { .. } | Control::CallTo(_) | Control::Unknown => {
                    routine.add(&Self::unknown());
                    ahead.push(index + 1);
                }
            }
        }
        routine
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.writes.add(&other.writes);
        self.may_wait |= other.may_wait;
        self.returns.extend(&other.returns);
    }
}
