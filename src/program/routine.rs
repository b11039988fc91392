//! What a call can do before it returns.

use std::collections::BTreeSet;

use super::{Fault, Flow};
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

    /// Walks a routine. A jump through a register counts as a return, unless the flow knows where
    /// it goes.
    pub(super) fn at(flow: &Flow<'_>, start: usize) -> Self {
        let program = flow.program;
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
                Control::JumpTo(_) => {
                    let targets = flow.targets(index);
                    if targets.is_empty() || flow.has_fault(index, Fault::UnknownTarget) {
                        routine.returns.push(index);
                    }
                    ahead.extend(targets);
                }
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
