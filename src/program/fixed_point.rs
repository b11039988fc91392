//! Forward dataflow analysis: what holds before each instruction, on all paths or on some.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;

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
    fn along(&self, _flow: &Flow<'_>, _from: usize, _to: usize) -> Option<Cow<'_, Self>> {
        Some(Cow::Borrowed(self))
    }

    /// A state that can grow with the code says here what a copy of it costs.
    fn heap_bytes(&self) -> usize {
        0
    }
}

/// A block that can run, and the state before it.
struct Block<State> {
    first: usize,
    last: usize,
    state: State,
}

/// The fixed point of an analysis.
pub struct Solution<'a, State> {
    flow: &'a Flow<'a>,
    /// States are large, so they stay in the order in which they were reached.
    blocks: Vec<Block<State>>,
    /// This maps the first instruction of a block to its index in `blocks`.
    positions: HashMap<usize, usize>,
    /// The blocks that start here have yet to be walked with their latest state.
    changed: BTreeSet<usize>,
    budget: Budget,
    /// The analysis copied too much, so some paths were not followed.
    pub is_cut_short: bool,
}

impl<'a, State: FlowState> Solution<'a, State> {
    pub fn of(flow: &'a Flow<'a>, initial: &State) -> Self {
        let mut solution = Self {
            flow,
            blocks: Vec::new(),
            positions: HashMap::default(),
            changed: BTreeSet::new(),
            budget: Budget::new(MAX_COPIED_BYTES),
            is_cut_short: false,
        };
        for &entry in &flow.entries {
            solution.reach(entry, Cow::Borrowed(initial));
        }
        while let Some(first) = solution.changed.pop_first() {
            solution.walk(first);
        }
        solution
    }

    fn walk(&mut self, first: usize) {
        let flow = self.flow;
        let block = &self.blocks[self.positions[&first]];
        let last = block.last;
        let mut state = block.state.clone();
        for index in first..last + 1 {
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
        if let Some(state) = state.along(self.flow, from, to) {
            self.reach(to, state);
        }
    }

    fn reach(&mut self, first: usize, state: Cow<'_, State>) {
        if let Some(&position) = self.positions.get(&first) {
            if self.blocks[position].state.merge(&state) {
                self.changed.insert(first);
            }
            return;
        }
        self.positions.insert(first, self.blocks.len());
        self.blocks.push(Block {
            first,
            last: self.flow.last_of_block(first),
            state: state.into_owned(),
        });
        self.changed.insert(first);
    }

    /// Shows `visit` the state before each instruction that can run, in the order of the code.
    pub fn visit(mut self, mut visit: impl FnMut(&State, usize)) {
        let mut blocks: Vec<&mut Block<State>> = self.blocks.iter_mut().collect();
        blocks.sort_unstable_by_key(|block| block.first);
        for block in blocks {
            for index in block.first..block.last + 1 {
                visit(&block.state, index);
                block.state.step(self.flow, index);
            }
        }
    }

    /// As [`Self::visit`], but only for the `wanted` instructions, and in any order.
    pub fn visit_some(self, wanted: &BTreeSet<usize>, mut visit: impl FnMut(&State, usize)) {
        for mut block in self.blocks {
            let mut next = block.first;
            for &index in wanted.range(block.first..=block.last) {
                for earlier in next..index {
                    block.state.step(self.flow, earlier);
                }
                next = index;
                visit(&block.state, index);
            }
        }
    }
}
