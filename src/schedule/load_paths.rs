//! Follows one load at a time to its early uses, along only the paths that can run.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::Facts;
use super::load::{Load, LoadKey};
use super::timing::Clock;
use crate::program::{Fault, Flow, FlowState};

/// All loads together may be followed through this many instructions for each one of the kernel.
/// In real kernels a load is used or done within one trip of its loop.
const STEPS_PER_INSTRUCTION: usize = 20;
/// A shorter kernel is allowed as many steps as one of this length.
const MIN_LENGTH: usize = 50_000;

/// What speaks for a load being done although nothing waited for it. Each field is that of the
/// worst path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Margin {
    /// It started after the load.
    pub clock: Clock,
    /// A wait on the load's counter lies between, with too high a count.
    pub has_lax_wait: bool,
    pub has_barrier: bool,
    /// The load follows a test of what an atomic returned, and the path branches after it.
    pub may_be_ruled_out: bool,
}

impl Margin {
    fn worse(self, other: Self) -> Self {
        Self {
            clock: self.clock.earlier(other.clock),
            has_lax_wait: self.has_lax_wait && other.has_lax_wait,
            has_barrier: self.has_barrier && other.has_barrier,
            may_be_ruled_out: self.may_be_ruled_out && other.may_be_ruled_out,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    pub load: LoadKey,
    pub user: usize,
}

/// What shows that a use is too early.
#[derive(Clone, Copy)]
pub(super) struct Proof {
    /// A wait for this count would do on every path.
    pub count: u8,
    pub margin: Margin,
}

/// Where a path enters a block. Paths that have issued different numbers of loads are kept apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    index: usize,
    count: u8,
}

/// What is known on the paths from the load to one place.
#[derive(Clone)]
struct PathState {
    facts: Facts,
    margin: Margin,
}

impl PathState {
    /// Returns whether that is a change.
    fn merge(&mut self, other: &Self) -> bool {
        let margin = self.margin.worse(other.margin);
        let is_worse = margin != self.margin;
        self.margin = margin;
        let knows_less = self.facts.merge(&other.facts);
        is_worse || knows_less
    }
}

pub(super) struct LoadPaths<'a> {
    flow: &'a Flow<'a>,
    pub proven: BTreeMap<Use, Proof>,
    steps_left: usize,
    /// The steps ran out, so some loads were not followed to their end.
    pub is_cut_short: bool,
}

impl<'a> LoadPaths<'a> {
    pub fn new(flow: &'a Flow<'a>) -> Self {
        Self {
            flow,
            proven: BTreeMap::new(),
            steps_left: STEPS_PER_INSTRUCTION * flow.reached().count().max(MIN_LENGTH),
            is_cut_short: false,
        }
    }

    /// `facts` hold before the load.
    pub fn follow(&mut self, load: Load, facts: &Facts) {
        let flow = self.flow;
        let margin = Margin {
            clock: Clock::default(),
            has_lax_wait: false,
            has_barrier: false,
            may_be_ruled_out: false,
        };
        let mut start = PathState {
            facts: facts.clone(),
            margin,
        };
        start.facts.step(flow, load.index);
        let mut states = BTreeMap::new();
        for index in flow.successors(load.index) {
            states.insert(Entry { index, count: 0 }, start.clone());
        }

        let mut changed: BTreeSet<Entry> = states.keys().copied().collect();
        while let Some(entry) = changed.pop_first() {
            let mut state = states[&entry].clone();
            let mut load = Load {
                count: entry.count,
                ..load
            };
            let Some(last) = self.walk_block(entry.index, &mut load, &mut state) else {
                continue;
            };
            // Such a jump may have some known targets, but not which of them this path goes to.
            if flow.has_fault(last, Fault::UnknownTarget) {
                continue;
            }
            if facts.depends_on_other_waves && flow.successors(last).count() > 1 {
                state.margin.may_be_ruled_out = true;
            }
            for index in flow.successors(last) {
                let Some(facts) = state.facts.along(flow, last, index) else {
                    continue;
                };
                let next = Entry {
                    index,
                    count: load.count,
                };
                let arriving = PathState {
                    facts: facts.into_owned(),
                    margin: state.margin,
                };
                let has_changed = match states.get_mut(&next) {
                    Some(known) => known.merge(&arriving),
                    None => {
                        states.insert(next, arriving);
                        true
                    }
                };
                if has_changed {
                    changed.insert(next);
                }
            }
        }
    }

    /// Returns the block's last instruction, if the load is still pending and unused after it.
    fn walk_block(
        &mut self,
        start: usize,
        load: &mut Load,
        state: &mut PathState,
    ) -> Option<usize> {
        let program = self.flow.program;
        let mut index = start;
        loop {
            if self.steps_left == 0 {
                self.is_cut_short = true;
                return None;
            }
            self.steps_left -= 1;
            if load.is_used_by(program, index) {
                self.prove(load, index, state.margin);
                return None;
            }
            let instruction = &program[index];
            let is_done =
                load.is_ended_by(instruction) || !load.outlasts(instruction, program.family);
            if is_done || index == load.index {
                return None;
            }
            state.facts.step(self.flow, index);
            state.margin.clock.issue(instruction, program.family);
            state.margin.has_lax_wait |= instruction.awaited_count(load.counter).is_some();
            state.margin.has_barrier |= instruction.is_barrier();
            if self.flow.ends_block(index) {
                return Some(index);
            }
            index += 1;
        }
    }

    fn prove(&mut self, load: &Load, user: usize, margin: Margin) {
        let early_use = Use {
            load: load.key(),
            user,
        };
        let proof = self.proven.entry(early_use).or_insert(Proof {
            count: load.count,
            margin,
        });
        proof.count = proof.count.min(load.count);
        proof.margin = proof.margin.worse(margin);
    }
}
