//! Which wait ends each access of a loop, and how many are outstanding on the way.

use std::collections::{BTreeMap, VecDeque};

use crate::isa::{Counter, Returns};
use crate::program::Program;

/// An access is followed for this many trips. Pipelined loops fetch up to three tiles ahead.
const TRIPS: usize = 5;

/// Both lists have an item for each instruction of the trip.
pub struct Ties {
    /// The loop raises these.
    pub counters: Vec<Counter>,
    /// After the instruction, this many accesses on each counter have not been waited for.
    pub depths: Vec<Vec<u8>>,
    /// The wait at this position of the trip, or of a later one, is the first to end the access.
    pub waits: Vec<Option<usize>>,
}

struct Outstanding {
    position: usize,
    returns: Returns,
}

impl Ties {
    pub fn of(program: &Program, trip: &[usize]) -> Self {
        let mut queues: BTreeMap<Counter, VecDeque<Outstanding>> = BTreeMap::new();
        for &index in trip {
            for &(counter, _) in &program[index].counts {
                queues.entry(counter).or_default();
            }
        }
        let mut ties = Self {
            counters: queues.keys().copied().collect(),
            depths: vec![Vec::new(); trip.len()],
            waits: vec![None; trip.len()],
        };
        for step in 0..TRIPS * trip.len() {
            let position = step % trip.len();
            let instruction = &program[trip[position]];
            ties.depths[position].clear();
            for (&counter, queue) in &mut queues {
                if let Some(count) = instruction.awaited_count(counter) {
                    ties.wait(queue, count, position);
                }
                for &(_, returns) in instruction.counts.iter().filter(|(own, _)| *own == counter) {
                    queue.push_back(Outstanding { position, returns });
                }
                // A full counter holds the wave until the oldest is done.
                if queue.len() > counter.limit(program.family).into() {
                    queue.pop_front();
                }
                ties.depths[position].push(queue.len() as u8);
            }
        }
        ties
    }

    fn wait(&mut self, queue: &mut VecDeque<Outstanding>, count: u8, position: usize) {
        let is_in_order = |access: &Outstanding| access.returns == Returns::InOrder;
        let in_order = queue.iter().filter(|access| is_in_order(access)).count();
        let mut to_end = in_order.saturating_sub(count.into());
        queue.retain(|access| {
            let is_ended = if is_in_order(access) {
                to_end > 0
            } else {
                count == 0
            };
            if is_ended {
                to_end -= usize::from(is_in_order(access));
                self.waits[access.position] = Some(position);
            }
            !is_ended
        });
    }
}
