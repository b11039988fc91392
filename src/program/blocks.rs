//! The reachable code as basic blocks, and the loops among them.

use std::ops::Range;

use super::Flow;

/// Loops that lie deeper than this count as a part of the one around them.
const MAX_DEPTH: usize = 16;

/// A block is known by its index in `ranges`.
pub struct Blocks {
    /// These are the instructions of each block, in the order of the code.
    pub ranges: Vec<Range<usize>>,
    /// Calls are not entered: a call leads to the block after it, and a return leads nowhere.
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

pub struct Cycle {
    /// The blocks are sorted.
    pub blocks: Vec<usize>,
    /// This is the first block that is entered from outside.
    pub header: usize,
    /// This is the index of the loop around it.
    pub parent: Option<usize>,
}

/// The longest way from a block back to its loop's header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct WayBack {
    instructions: usize,
    next_block: usize,
}

impl Blocks {
    pub fn of(flow: &Flow<'_>) -> Self {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for index in flow.reached() {
            match ranges.last_mut() {
                Some(last) if last.end == index && !flow.ends_block(index - 1) => last.end += 1,
                _ => ranges.push(index..index + 1),
            }
        }
        let mut blocks = Self {
            successors: vec![Vec::new(); ranges.len()],
            predecessors: vec![Vec::new(); ranges.len()],
            ranges,
        };
        for block in 0..blocks.ranges.len() {
            let last = blocks.ranges[block].end - 1;
            for index in flow.successors_past_calls(last) {
                if let Some(next) = blocks.holding(index) {
                    blocks.successors[block].push(next);
                    blocks.predecessors[next].push(block);
                }
            }
        }
        blocks
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    /// Finds the block of an instruction.
    pub fn holding(&self, index: usize) -> Option<usize> {
        let block = self.ranges.partition_point(|range| range.end <= index);
        self.ranges.get(block)?.contains(&index).then_some(block)
    }

    /// Returns the blocks that lead to each. Unlike the loops' edges, these go into calls and out
    /// of them.
    pub(super) fn predecessors_through_calls(&self, flow: &Flow<'_>) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.ranges.len()];
        for (block, range) in self.ranges.iter().enumerate() {
            for successor in flow.successors(range.end - 1) {
                if let Some(next) = self.holding(successor) {
                    predecessors[next].push(block);
                }
            }
        }
        predecessors
    }

    /// Finds the loops. Each comes before those inside it.
    pub fn cycles(&self) -> Vec<Cycle> {
        let all: Vec<usize> = (0..self.ranges.len()).collect();
        let mut cycles = Vec::new();
        self.add_cycles(&all, None, 0, &mut cycles);
        cycles
    }

    fn add_cycles(
        &self,
        within: &[usize],
        parent: Option<usize>,
        depth: usize,
        cycles: &mut Vec<Cycle>,
    ) {
        if depth == MAX_DEPTH {
            return;
        }
        for blocks in self.strongly_connected(within) {
            let header = self.header_of(&blocks);
            // What still forms a cycle without the header is an inner loop.
            let mut body = blocks.clone();
            body.retain(|&block| block != header);
            cycles.push(Cycle {
                blocks,
                header,
                parent,
            });
            self.add_cycles(&body, Some(cycles.len() - 1), depth + 1, cycles);
        }
    }

    fn header_of(&self, blocks: &[usize]) -> usize {
        let is_outside = |block: &usize| blocks.binary_search(block).is_err();
        for &block in blocks {
            if self.predecessors[block].iter().any(is_outside) {
                return block;
            }
        }
        blocks[0]
    }

    /// Finds the sets among the sorted `within` whose blocks all lead to each other. This is
    /// Kosaraju's algorithm.
    fn strongly_connected(&self, within: &[usize]) -> Vec<Vec<usize>> {
        let mut forward = Search::new(&self.successors, within);
        let mut order = Vec::new();
        for &start in within {
            order.extend(forward.postorder(start));
        }
        let mut backward = Search::new(&self.predecessors, within);
        let mut sets = Vec::new();
        for &start in order.iter().rev() {
            let mut set = backward.postorder(start);
            let loops_alone = set.len() == 1 && self.successors[start].contains(&start);
            if set.len() > 1 || loops_alone {
                set.sort_unstable();
                sets.push(set);
            }
        }
        sets.sort();
        sets
    }

    /// Returns all instructions of a loop, in the order of the code.
    pub fn instructions(&self, cycle: &Cycle) -> impl Iterator<Item = usize> {
        let blocks = cycle.blocks.iter();
        blocks.flat_map(|&block| self.ranges[block].clone())
    }

    /// Returns the instructions of the longest way from the header back to it.
    pub fn longest_trip(&self, cycle: &Cycle) -> Vec<usize> {
        let position = |block: usize| cycle.blocks.binary_search(&block).ok();
        let mut ways_back: Vec<Option<WayBack>> = vec![None; cycle.blocks.len()];
        for block in Search::new(&self.successors, &cycle.blocks).postorder(cycle.header) {
            let mut longest = None;
            for &next_block in &self.successors[block] {
                let rest = if next_block == cycle.header {
                    0
                } else if let Some(way) = position(next_block).and_then(|at| ways_back[at]) {
                    way.instructions
                } else {
                    continue;
                };
                let instructions = self.ranges[block].len() + rest;
                longest = longest.max(Some(WayBack {
                    instructions,
                    next_block,
                }));
            }
            if let Some(at) = position(block) {
                ways_back[at] = longest;
            }
        }

        let mut trip = Vec::new();
        let mut block = cycle.header;
        loop {
            trip.extend(self.ranges[block].clone());
            match position(block).and_then(|at| ways_back[at]) {
                Some(way) if way.next_block != cycle.header => block = way.next_block,
                _ => return trip,
            }
        }
    }
}

/// A depth-first search that stays among some blocks, and visits each once.
struct Search<'a> {
    edges: &'a [Vec<usize>],
    /// These blocks are sorted.
    within: &'a [usize],
    is_seen: Vec<bool>,
}

impl<'a> Search<'a> {
    fn new(edges: &'a [Vec<usize>], within: &'a [usize]) -> Self {
        Self {
            edges,
            within,
            is_seen: vec![false; within.len()],
        }
    }

    /// Returns whether the block is one to visit, and marks it as seen.
    fn enter(&mut self, block: usize) -> bool {
        let Ok(position) = self.within.binary_search(&block) else {
            return false;
        };
        !std::mem::replace(&mut self.is_seen[position], true)
    }

    /// Returns the new blocks that `start` leads to, each after those that it leads to.
    fn postorder(&mut self, start: usize) -> Vec<usize> {
        let mut order = Vec::new();
        if !self.enter(start) {
            return order;
        }
        let edges = self.edges;
        let mut path = vec![(start, edges[start].iter())];
        while let Some((block, untried)) = path.last_mut() {
            let Some(&next) = untried.next() else {
                order.push(*block);
                path.pop();
                continue;
            };
            if self.enter(next) {
                path.push((next, edges[next].iter()));
            }
        }
        order
    }
}
