//! The reachable code as straight runs, and the loops among them.

use std::ops::Range;

use super::Flow;
use crate::isa::Control;

pub struct Blocks {
    /// In the order of the code.
    pub ranges: Vec<Range<usize>>,
    /// Where each can go. A call goes on after itself, and a return nowhere.
    next: Vec<Vec<usize>>,
    previous: Vec<Vec<usize>>,
}

pub struct Cycle {
    /// Sorted.
    pub blocks: Vec<usize>,
    /// The first block that is entered from outside.
    pub header: usize,
    pub parent: Option<usize>,
}

/// Deeper loops count as a part of the one around them.
const MAX_DEPTH: usize = 16;

impl Blocks {
    pub fn of(flow: &Flow<'_>) -> Self {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for index in flow.reached() {
            match ranges
                .last_mut()
                .filter(|last| last.end == index && !flow.ends_block(index - 1))
            {
                Some(last) => last.end += 1,
                None => ranges.push(index..index + 1),
            }
        }
        let mut blocks = Self {
            next: Vec::new(),
            previous: vec![Vec::new(); ranges.len()],
            ranges,
        };
        for block in 0..blocks.ranges.len() {
            let last = blocks.ranges[block].end - 1;
            let next: Vec<usize> = match flow.program[last].control {
                Control::Call { .. } | Control::CallTo(_) => {
                    blocks.holding(last + 1).into_iter().collect()
                }
                Control::JumpTo(_) => flow
                    .targets(last)
                    .iter()
                    .filter_map(|&index| blocks.holding(index))
                    .collect(),
                _ => flow
                    .successors(last)
                    .filter_map(|index| blocks.holding(index))
                    .collect(),
            };
            next.iter()
                .for_each(|&next| blocks.previous[next].push(block));
            blocks.next.push(next);
        }
        blocks
    }

    pub fn holding(&self, index: usize) -> Option<usize> {
        let block = self.ranges.partition_point(|range| range.end <= index);
        self.ranges
            .get(block)
            .filter(|range| range.contains(&index))
            .map(|_| block)
    }

    /// The blocks that `start` leads to, each after those that it leads to. `enters` says yes once at most for each.
    fn postorder(
        edges: &[Vec<usize>],
        start: usize,
        mut enters: impl FnMut(usize) -> bool,
    ) -> Vec<usize> {
        let (mut order, mut path) = (
            Vec::new(),
            Vec::from_iter(enters(start).then_some((start, 0))),
        );
        while let Some((block, tried)) = path.pop() {
            match edges[block].get(tried) {
                Some(&next) => path.extend(
                    [(block, tried + 1)]
                        .into_iter()
                        .chain(enters(next).then_some((next, 0))),
                ),
                None => order.push(block),
            }
        }
        order
    }

    /// The sets among the sorted `within` whose blocks all lead to each other.
    fn components(&self, within: &[usize]) -> Vec<Vec<usize>> {
        let first_visit = |seen: &mut [bool], block: usize| {
            within
                .binary_search(&block)
                .is_ok_and(|at| !std::mem::replace(&mut seen[at], true))
        };
        let mut seen = vec![false; within.len()];
        let order: Vec<usize> = within
            .iter()
            .flat_map(|&start| {
                Self::postorder(&self.next, start, |block| first_visit(&mut seen, block))
            })
            .collect();
        seen.fill(false);
        let sets = order.iter().rev().map(|&start| {
            Self::postorder(&self.previous, start, |block| first_visit(&mut seen, block))
        });
        let mut sets: Vec<Vec<usize>> = sets
            .filter(|set| {
                set.len() > 1 || set.iter().any(|block| self.next[*block].contains(block))
            })
            .collect();
        sets.iter_mut().for_each(|set| set.sort_unstable());
        sets.sort();
        sets
    }

    /// Each loop comes before those inside it.
    pub fn cycles(&self) -> Vec<Cycle> {
        let mut cycles = Vec::new();
        self.add_cycles(
            &(0..self.ranges.len()).collect::<Vec<_>>(),
            None,
            0,
            &mut cycles,
        );
        cycles
    }

    fn add_cycles(
        &self,
        within: &[usize],
        parent: Option<usize>,
        depth: usize,
        cycles: &mut Vec<Cycle>,
    ) {
        for blocks in self
            .components(within)
            .into_iter()
            .filter(|_| depth < MAX_DEPTH)
        {
            let is_entered = |block: &usize| {
                self.previous[*block]
                    .iter()
                    .any(|from| blocks.binary_search(from).is_err())
            };
            let header = blocks.iter().copied().find(is_entered).unwrap_or(blocks[0]);
            let rest: Vec<usize> = blocks
                .iter()
                .copied()
                .filter(|&block| block != header)
                .collect();
            cycles.push(Cycle {
                blocks,
                header,
                parent,
            });
            self.add_cycles(&rest, Some(cycles.len() - 1), depth + 1, cycles);
        }
    }

    /// The instructions of the longest way from the header back to it.
    pub fn longest_trip(&self, cycle: &Cycle) -> Vec<usize> {
        let (place, size) = (
            |block: usize| cycle.blocks.binary_search(&block).ok(),
            cycle.blocks.len(),
        );
        let mut seen = vec![false; size];
        // For each block the length of the rest of the trip, and the next block.
        let mut best: Vec<Option<(usize, usize)>> = vec![None; size];
        for block in Self::postorder(&self.next, cycle.header, |block| {
            place(block).is_some_and(|at| !std::mem::replace(&mut seen[at], true))
        }) {
            let rest = |&next: &usize| {
                Some((
                    if next == cycle.header {
                        0
                    } else {
                        best[place(next)?]?.0
                    },
                    next,
                ))
            };
            let longest = self.next[block].iter().filter_map(rest).max();
            place(block).into_iter().for_each(|at| {
                best[at] = longest.map(|(length, next)| (length + self.ranges[block].len(), next))
            });
        }
        let step =
            |&block: &usize| Some(best[place(block)?]?.1).filter(|&next| next != cycle.header);
        std::iter::successors(Some(cycle.header), step)
            .flat_map(|block| self.ranges[block].clone())
            .collect()
    }
}
