//! The writes to LDS that may still be pending when a wave comes to a barrier.

use super::access::{announces_arrival, find_after_barrier};
use super::load::Load;
use crate::isa::{Class, Counter, Operation, Registers};
use crate::program::{Flow, FlowState, Routine, Solution};

/// A write that no wait has shown to be done, with a read of LDS behind the barrier.
pub struct UnfinishedWrite {
    pub write: Load,
    pub barrier: usize,
    pub reader: usize,
}

impl UnfinishedWrite {
    pub fn all(flow: &Flow<'_>) -> Vec<Self> {
        let mut found = Vec::new();
        Solution::of(flow, &LastWrites::default()).visit(|writes, barrier| {
            if !announces_arrival(&flow.program[barrier]) {
                return;
            }
            for write in [writes.stored, writes.forgotten_load()]
                .into_iter()
                .flatten()
            {
                if let Some(reader) = reader_after(flow, barrier) {
                    found.push(Self {
                        write,
                        barrier,
                        reader,
                    });
                }
            }
        });
        found
    }
}

/// Finds a read of LDS before the next barrier.
fn reader_after(flow: &Flow<'_>, barrier: usize) -> Option<usize> {
    find_after_barrier(flow, barrier, |index| {
        let instruction = &flow.program[index];
        instruction.class == Class::Lds && instruction.operation() == Operation::Load
    })
}

/// Each kind returns in order, so only its last one is followed.
#[derive(Clone, Default, PartialEq, Eq)]
struct LastWrites {
    /// This one takes its data from registers.
    stored: Option<Load>,
    /// This one takes its data from memory.
    loaded: Option<Load>,
    /// On some path since the last barrier, the wave has used LDS or has waited for a load.
    has_other_reason: bool,
    /// This is the first load into LDS since the last wait on its counter.
    first_unawaited: Option<usize>,
    /// That load has been issued again, so a loop has no such wait.
    is_never_awaited: bool,
}

impl LastWrites {
    /// A pipelined kernel leaves the loads of its next tile in flight at a barrier. So a load
    /// counts only if the barrier can have no other reason, or if its loop never waits.
    fn forgotten_load(&self) -> Option<Load> {
        if self.has_other_reason && !self.is_never_awaited {
            return None;
        }
        self.loaded
    }
}

impl FlowState for LastWrites {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        let family = flow.program.family;
        for write in [&mut self.stored, &mut self.loaded] {
            write.take_if(|write| {
                write.is_ended_by(instruction) || !write.outlasts(instruction, family)
            });
        }
        if instruction.awaited_count(Counter::Load).is_some() {
            self.has_other_reason = true;
            self.first_unawaited = None;
            self.is_never_awaited = false;
        }
        self.has_other_reason |= instruction.class == Class::Lds;
        if announces_arrival(instruction) {
            self.stored = None;
            self.has_other_reason = false;
        }

        let start = || Load::all_of(index, instruction, Registers::NONE).next();
        let writes = instruction.operation() == Operation::Store || instruction.is_atomic();
        if instruction.class == Class::Lds && writes && !instruction.modifiers.gds {
            self.stored = start();
        } else if instruction.is_lds_dma() && !writes && instruction.is_counted() {
            self.loaded = start();
            self.is_never_awaited |= self.first_unawaited == Some(index);
            self.first_unawaited.get_or_insert(index);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        if routine.may_wait {
            *self = Self::default();
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let before = self.clone();
        let later =
            |own: Option<Load>, theirs| own.into_iter().chain(theirs).min_by_key(Load::progress);
        self.stored = later(self.stored, other.stored);
        self.loaded = later(self.loaded, other.loaded);
        self.has_other_reason |= other.has_other_reason;
        self.first_unawaited = self.first_unawaited.max(other.first_unawaited);
        self.is_never_awaited |= other.is_never_awaited;
        *self != before
    }
}
