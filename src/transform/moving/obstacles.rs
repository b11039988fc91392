//! What keeps two neighbouring instructions in their order.

use std::ops::Range;

use crate::isa::{Control, Operation, RegisterSet, Registers, Role};
use crate::program::{Code, Liveness};
use crate::schedule::Constraint;

pub enum Obstacle {
    Certain(String),
    Doubtful(String),
}

pub struct Obstacles<'a> {
    pub code: &'a Code<'a>,
    pub liveness: Option<Liveness>,
}

impl Obstacles<'_> {
    /// Says what keeps any of the `moving` instructions from passing `other`.
    pub fn between(&self, moving: Range<usize>, other: usize) -> Option<Obstacle> {
        let code = self.code;
        let instruction = &code.program[other];
        let name = &instruction.mnemonic;
        if instruction.control != Control::Next {
            return Some(Obstacle::Certain(format!("{name} ends the block")));
        }
        if code.is_pinned(other) || instruction.operation() == Operation::GetPc {
            return Some(Obstacle::Certain(format!(
                "{name} lies at a fixed distance from other code"
            )));
        }
        let mut doubt = None;
        for own in moving {
            if let Some(dependency) = self.dependency(own, other) {
                return Some(Obstacle::Certain(format!("{name} {dependency}")));
            }
            let sets_mode = code.program[own].sets_mode() || instruction.sets_mode();
            if sets_mode {
                doubt = Some(format!(
                    "it has passed {name}, and the mode of the wave changes there"
                ));
            }
            let pair = [own, other];
            let Some(constraint) =
                Constraint::between(&code.flow, pair, self.have_same_address(pair))
            else {
                continue;
            };
            if constraint.is_certain() {
                return Some(Obstacle::Certain(format!(
                    "{name}: {}",
                    constraint.reason()
                )));
            }
            doubt = Some(format!("it has passed {name}; {}", constraint.reason()));
        }
        doubt.map(Obstacle::Doubtful)
    }

    /// Says what `other` does to a register of `own`.
    fn dependency(&self, own: usize, other: usize) -> Option<String> {
        let program = self.code.program;
        let [mover, passed] = [&program[own], &program[other]];
        if let Some(registers) = first_common(mover.reads, &passed.writes) {
            return Some(format!("writes {registers}, which the moved code reads"));
        }
        if let Some(registers) = first_common(mover.writes, &passed.reads) {
            return Some(format!("reads {registers}, which the moved code writes"));
        }
        // Two writers may change places if nothing reads the result, as is often so with SCC.
        let mut written = mover.writes;
        if let Some(liveness) = &self.liveness {
            written.intersect(&liveness.before[own.max(other) + 1]);
        }
        let registers = first_common(written, &passed.writes)?;
        Some(format!("also writes {registers}, which is read later"))
    }

    /// A write of such a register between the two would have been an obstacle.
    fn have_same_address(&self, pair: [usize; 2]) -> bool {
        let [first, second] = pair.map(|index| &self.code.program[index]);
        let roles = [Role::Address, Role::Base, Role::Descriptor, Role::Offset];
        first.class == second.class
            && roles
                .into_iter()
                .all(|role| first.operand_for(role) == second.operand_for(role))
    }
}

fn first_common(mut set: RegisterSet, other: &RegisterSet) -> Option<Registers> {
    set.intersect(other);
    set.runs().first().copied()
}
