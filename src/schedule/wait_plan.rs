//! The loosest counts that the waits of a kernel can have together.
//!
//! A count is raised one step at a time. Each step lets some accesses past the wait, and these are
//! followed along every path. The step is safe if a later wait ends them before anything needs them.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::access::{Access, Touch, announces_arrival, find_after_barrier};
use super::load::Load;
use super::queues::{LAST_POSITION, Positions, Queued, Queues};
use crate::isa::{Class, Control, Counter, Returns};
use crate::program::{Flow, Solution};

/// All accesses together may be followed through this many instructions for each one of the kernel.
/// That lets a full queue pass every instruction once.
const STEPS_PER_INSTRUCTION: usize = 64;
/// A shorter kernel is allowed as many steps as one of this length.
const MIN_LENGTH: usize = 10_000;

/// One counter's part of a wait instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wait {
    pub index: usize,
    pub counter: Counter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// No access is ever outstanding that it would wait for.
    Idle,
    /// This is the highest count that will do, which may be the one that it has.
    Count(u8),
    /// Nothing that it waits for is needed before a later wait.
    Remove,
}

struct Planned {
    advice: Advice,
    /// This is the count that it has so far.
    count: u8,
    arriving: Queues,
}

pub struct WaitPlan<'a> {
    flow: &'a Flow<'a>,
    /// A wait that is not listed stays as it is.
    waits: BTreeMap<Wait, Planned>,
    steps_left: usize,
}

/// A place that released accesses come to, with the position that they have there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arrival {
    index: usize,
    position: u8,
}

impl<'a> WaitPlan<'a> {
    /// Plans the wait instructions that `may_change`.
    pub fn of(flow: &'a Flow<'a>, may_change: impl Fn(usize) -> bool) -> Self {
        let mut plan = Self::unchanged(flow, may_change);
        // An idle wait gets work when one before it is loosened, and may then be loosened too.
        loop {
            let mut ready = Vec::new();
            for (&wait, planned) in &plan.waits {
                if planned.advice == Advice::Idle && planned.holds_anything(wait.counter) {
                    ready.push(wait);
                }
            }
            if ready.is_empty() {
                return plan;
            }
            for wait in ready {
                plan.loosen(wait);
            }
        }
    }

    /// Finds what arrives at each wait, and loosens none.
    pub fn unchanged(flow: &'a Flow<'a>, may_change: impl Fn(usize) -> bool) -> Self {
        let mut plan = Self {
            flow,
            waits: BTreeMap::new(),
            steps_left: STEPS_PER_INSTRUCTION * flow.reached().count().max(MIN_LENGTH),
        };
        if !flow.is_complete() {
            return plan;
        }
        let solution = Solution::of(flow, &Queues::default());
        if solution.is_cut_short {
            return plan;
        }
        solution.visit(|queues, index| {
            let instruction = &flow.program[index];
            if instruction.class != Class::Wait || !may_change(index) {
                return;
            }
            for &(counter, count) in &instruction.waits {
                // The export counter also guards the sources of stores, which is not modelled.
                if counter != Counter::Export && queues.is_known(counter) {
                    let planned = Planned {
                        advice: Advice::Idle,
                        count,
                        arriving: queues.clone(),
                    };
                    plan.waits.insert(Wait { index, counter }, planned);
                }
            }
        });
        plan
    }

    pub fn advice(&self, wait: Wait) -> Option<Advice> {
        Some(self.waits.get(&wait)?.advice)
    }

    pub fn all_advice(&self) -> impl Iterator<Item = (Wait, Advice)> {
        self.waits
            .iter()
            .map(|(&wait, planned)| (wait, planned.advice))
    }

    /// Whether the instruction at `user` needs an access that the one at `index` waits for.
    pub fn is_wait_for(&self, index: usize, user: usize) -> bool {
        for &(counter, count) in &self.flow.program[index].waits {
            let Some(planned) = self.waits.get(&Wait { index, counter }) else {
                continue;
            };
            for queued in planned.arriving.on(counter) {
                if queued.positions.highest() >= Some(count) && self.is_needed_by(&queued, user) {
                    return true;
                }
            }
        }
        false
    }

    fn loosen(&mut self, wait: Wait) {
        let limit = wait.counter.limit(self.flow.program.family);
        let is_kept = self.guards_reads_at_barrier(wait);
        let advice = loop {
            let planned = &self.waits[&wait];
            let count = planned.count;
            if !planned.holds_anything(wait.counter) {
                break Advice::Remove;
            }
            // A count at the limit waits for nothing.
            let looser = if count + 1 < limit {
                count + 1
            } else {
                u8::MAX
            };
            if is_kept || !self.try_count(wait, looser) {
                break Advice::Count(count);
            }
        };
        let planned = self.planned(wait);
        planned.advice = advice;
        if advice == Advice::Remove {
            planned.count = u8::MAX;
        }
    }

    fn planned(&mut self, wait: Wait) -> &mut Planned {
        self.waits.get_mut(&wait).expect("only listed waits change")
    }

    /// Loads from memory may stay in flight at a barrier, as they do in every pipelined loop. But a
    /// wait straight before one may be there so that other waves can overwrite what was read.
    fn guards_reads_at_barrier(&self, wait: Wait) -> bool {
        let flow = self.flow;
        let reads_memory = |queued: Queued| queued.access.memory == Touch::Reads;
        if !self.waits[&wait]
            .arriving
            .on(wait.counter)
            .any(reads_memory)
        {
            return false;
        }
        let mut next = wait.index;
        while matches!(flow.program[next].class, Class::Wait | Class::Nop) {
            let Some(successor) = flow.successors(next).next() else {
                return false;
            };
            next = successor;
        }
        let writes_memory = |index: usize| Access::of(flow, index).memory == Touch::Writes;
        announces_arrival(&flow.program[next])
            && find_after_barrier(flow, next, writes_memory).is_some()
    }

    /// Gives a wait a higher count, if that is safe.
    fn try_count(&mut self, wait: Wait, looser: u8) -> bool {
        let count = std::mem::replace(&mut self.planned(wait).count, looser);
        let mut ended = Vec::new();
        for position in count..looser.min(LAST_POSITION + 1) {
            for returns in [Returns::InOrder, Returns::OutOfOrder] {
                let mut released: Vec<Queued> =
                    self.waits[&wait].arriving.on(wait.counter).collect();
                released
                    .retain(|one| one.positions.contains(position) && one.load.returns == returns);
                if released.is_empty() {
                    continue;
                }
                let Some(ends) = self.follow(wait, position, &released) else {
                    self.planned(wait).count = count;
                    return false;
                };
                ended.push((released, ends));
            }
        }
        for (released, ends) in ended {
            for end in ends {
                self.arrive(wait.counter, end, &released);
            }
        }
        true
    }

    fn arrive(&mut self, counter: Counter, arrival: Arrival, released: &[Queued]) {
        let wait = Wait {
            index: arrival.index,
            counter,
        };
        let Some(planned) = self.waits.get_mut(&wait) else {
            return;
        };
        for &(mut queued) in released {
            queued.positions = Positions::only(arrival.position);
            planned.arriving.add(queued);
        }
    }

    /// Returns the waits that end the `released` accesses, or `None` if one may be needed before.
    fn follow(&mut self, from: Wait, position: u8, released: &[Queued]) -> Option<Vec<Arrival>> {
        let flow = self.flow;
        let is_in_order = released[0].load.returns == Returns::InOrder;
        let mut ends = Vec::new();
        let mut seen = HashSet::default();
        let mut ahead = Vec::new();
        for index in flow.successors(from.index) {
            ahead.push(Arrival { index, position });
        }
        while let Some(mut arrival) = ahead.pop() {
            let index = arrival.index;
            if flow.starts_block(index) && !seen.insert(arrival) {
                continue;
            }
            self.steps_left = self.steps_left.checked_sub(1)?;
            let count = self.count_at(index, from.counter);
            if count.is_some_and(|count| count <= arrival.position) {
                ends.push(arrival);
                continue;
            }
            if leaves_routine(flow, index)
                || released.iter().any(|one| self.is_needed_by(one, index))
            {
                return None;
            }
            if is_in_order
                && flow.program[index]
                    .counts
                    .contains(&(from.counter, Returns::InOrder))
            {
                arrival.position = LAST_POSITION.min(arrival.position + 1);
            }
            for index in flow.successors(index) {
                ahead.push(Arrival { index, ..arrival });
            }
        }
        Some(ends)
    }

    fn count_at(&self, index: usize, counter: Counter) -> Option<u8> {
        let written = self.flow.program[index].awaited_count(counter)?;
        let planned = self.waits.get(&Wait { index, counter });
        Some(planned.map_or(written, |planned| planned.count))
    }

    fn is_needed_by(&self, queued: &Queued, index: usize) -> bool {
        let load = Load {
            count: 0,
            ..queued.load
        };
        load.is_used_by(self.flow.program, index)
            || queued.access.must_be_done_before(self.flow, index)
    }
}

impl Planned {
    fn holds_anything(&self, counter: Counter) -> bool {
        let mut arriving = self.arriving.on(counter);
        arriving.any(|queued| queued.positions.highest() >= Some(self.count))
    }
}

/// The code on the other side of a call or a return may take it that nothing is outstanding.
fn leaves_routine(flow: &Flow<'_>, index: usize) -> bool {
    match flow.program[index].control {
        Control::Call { .. } | Control::CallTo(_) | Control::Unknown => true,
        Control::JumpTo(_) => flow.targets(index).is_empty(),
        Control::Next | Control::Branch { .. } | Control::End => false,
    }
}
