//! Forward dataflow analysis: what holds before each instruction, on all paths or on some.

use std::collections::{BTreeMap, BTreeSet};

use super::{Flow, Routine};
use crate::text::Budget;

/// One analysis may copy this much along the edges between blocks, which bounds both its time and
/// its memory.
const MAX_COPIED_BYTES: usize = 512 << 20;

/// What an analysis knows at one place in the code.
pub trait FlowState: Clone {
    /// Takes in the effect of one instruction.
    fn step(&mut self, flow: &Flow<'_>, index: usize);

    /// Takes in what a call can do. The state that went into the routine does not come back out,
    /// so that one caller's state never reaches another caller.
    fn after_call(&mut self, routine: &Routine);

    /// Takes in the state of another path to the same place, and returns whether that is a change.
    fn merge(&mut self, other: &Self) -> bool;

    /// Returns the state after going from one block to another, or `None` if that cannot happen.
    fn along(&self, _flow: &Flow<'_>, _from: usize, _to: usize) -> Option<Self> {
        Some(self.clone())
    }

    /// A state that can grow with the code says here what a copy of it costs.
    fn heap_bytes(&self) -> usize {
        0
    }
}

/// The fixed point of an analysis.
pub struct Solution<'a, State> {
    flow: &'a Flow<'a>,
    /// The key is the first instruction of a block.
    states: BTreeMap<usize, State>,
    /// These blocks have yet to be walked with their latest state.
    changed: BTreeSet<usize>,
    budget: Budget,
    /// The analysis copied too much, so some paths were not followed.
    pub is_cut_short: bool,
}

impl<'a, State: FlowState> Solution<'a, State> {
    pub fn of(flow: &'a Flow<'a>, initial: &State) -> Self {
        let mut solution = Self {
            flow,
            states: BTreeMap::new(),
            changed: BTreeSet::new(),
            budget: Budget::new(MAX_COPIED_BYTES),
            is_cut_short: false,
        };
        for &entry in &flow.entries {
            solution.states.insert(entry, initial.clone());
            solution.changed.insert(entry);
        }
        while let Some(start) = solution.changed.pop_first() {
            solution.walk(start);
        }
        solution
    }

    fn walk(&mut self, start: usize) {
        let flow = self.flow;
        let last = flow.last_of_block(start);
        let mut state = self.states[&start].clone();
        for index in start..=last {
            state.step(flow, index);
        }
        for &target in flow.targets(last) {
            self.pass_on(&state, last, target);
        }
        if let Some(routine) = flow.calls.get(&last) {
            state.after_call(routine);
        }
        if flow.marks[last].falls_through {
            self.pass_on(&state, last, last + 1);
        }
    }

    fn pass_on(&mut self, state: &State, from: usize, to: usize) {
        if self.budget.take(state.heap_bytes()).is_err() {
            self.is_cut_short = true;
            return;
        }
        let Some(state) = state.along(self.flow, from, to) else {
            return;
        };
        if let Some(known) = self.states.get_mut(&to) {
            if known.merge(&state) {
                self.changed.insert(to);
            }
            return;
        }
        self.states.insert(to, state);
        self.changed.insert(to);
    }

    /// Shows `visit` the state before each instruction that can run, in the order of the code.
    pub fn visit(self, mut visit: impl FnMut(&State, usize)) {
        for (start, mut state) in self.states {
            for index in start..=self.flow.last_of_block(start) {
                visit(&state, index);
                state.step(self.flow, index);
            }
        }
    }
}
