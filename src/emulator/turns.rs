//! The order in which work-groups run. Each goes on until it ends or waits for another, and those
//! that wait get further turns.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::finding::Stop;
use super::group::{Group, Progress};
use super::machine::Machine;

/// Work-groups that wait for others may hold this much memory. That is room for more of them than
/// any GPU runs at once.
const MAX_RESIDENT_BYTES: usize = 1 << 30;

#[derive(Clone, Default)]
pub struct Turns {
    /// These work-groups have not started.
    numbers: Range<u64>,
    /// Copies share these, which keeps a debugger's checkpoints small.
    pub waiting: VecDeque<Arc<Group>>,
    /// This many of them get a turn before another work-group starts.
    left_in_pass: usize,
    /// The work-groups that wait share the limit of instructions, or each would have to reach it.
    spent_waiting: u64,
    /// These two are from the start of the present turn.
    stores_before: u64,
    instructions_before: u64,
}

impl Turns {
    pub fn new(numbers: Range<u64>) -> Self {
        Self {
            numbers,
            ..Self::default()
        }
    }

    /// Starts the next turn. Its work-group must come back to [`Self::end`].
    pub fn next(&mut self, machine: &Machine<'_>) -> Option<Group> {
        if self.left_in_pass == 0 {
            let first = self.waiting.front();
            let has_room = first
                .is_none_or(|group| self.waiting.len() * group.heap_bytes() < MAX_RESIDENT_BYTES);
            if has_room && let Some(number) = self.numbers.next() {
                self.waiting
                    .push_front(Group::new(machine.dispatch, number).into());
            }
            self.left_in_pass = self.waiting.len();
        }
        let group = Arc::unwrap_or_clone(self.waiting.pop_front()?);
        self.left_in_pass -= 1;
        self.stores_before = machine.stores;
        self.instructions_before = group.instructions;
        Some(group)
    }

    pub fn end(
        &mut self,
        group: &Arc<Group>,
        progress: Progress,
        machine: &Machine<'_>,
    ) -> Result<(), Stop> {
        if progress == Progress::Ended || machine.stores != self.stores_before {
            self.spent_waiting = 0;
        } else {
            self.spent_waiting += group.instructions - self.instructions_before;
        }
        let limit = machine.dispatch.launch.instruction_limit;
        if self.spent_waiting > limit {
            return Err(group.endless(limit));
        }
        if progress == Progress::Polling {
            self.waiting.push_back(group.clone());
        }
        Ok(())
    }
}
