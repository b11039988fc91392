//! Which instructions a kernel can reach, and how.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use foldhash::HashMap;

use super::{Paged, Program, Routine};
use crate::isa::{Class, Control, Registers};

/// What is wrong with the place that an instruction leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The offset `target` lies within the instruction `inside`.
    IntoInstruction {
        target: u64,
        inside: usize,
    },
    OutOfSection {
        target: i64,
    },
    /// A branch passes the start of another kernel.
    IntoKernel {
        target: usize,
    },
    /// Execution goes on past the last instruction, or into the next kernel.
    RunsOff,
    UnknownTarget,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub is_reached: bool,
    pub starts_block: bool,
    pub falls_through: bool,
    pub has_targets: bool,
}

pub struct Flow<'a> {
    pub program: &'a Program,
    pub(super) graph: Graph,
}

impl Deref for Flow<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

/// The keys of its maps are the indices of instructions.
#[derive(Clone, Default)]
pub struct Graph {
    pub entries: Vec<usize>,
    /// These scalar loads read the kernel's arguments, each from the offset beside it.
    pub argument_loads: BTreeMap<usize, i64>,
    pub(super) marks: Paged<Marks>,
    /// These runs of instructions are reached. They are in order.
    pub(super) runs: Vec<Range<usize>>,
    /// These are the targets of branches and calls.
    pub(super) targets: HashMap<usize, Vec<usize>>,
    /// A call with several targets can do what any of them can.
    pub(super) calls: HashMap<usize, Routine>,
    /// Each return can go back to these instructions.
    pub(super) return_sites: HashMap<usize, Vec<usize>>,
    pub(super) faults: BTreeMap<usize, Vec<Fault>>,
}

impl<'a> Flow<'a> {
    pub(super) fn unexplored(program: &'a Program, entries: Vec<usize>) -> Self {
        let graph = Graph {
            entries,
            ..Graph::default()
        };
        Self { program, graph }
    }

    pub fn is_reached(&self, index: usize) -> bool {
        self.marks[index].is_reached
    }

    pub fn reached(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().cloned().flatten()
    }

    pub fn starts_block(&self, index: usize) -> bool {
        self.marks[index].starts_block
    }

    pub fn ends_block(&self, index: usize) -> bool {
        !self.marks[index].falls_through || self.marks[index + 1].starts_block
    }

    pub(super) fn last_of_block(&self, start: usize) -> usize {
        let mut last = start;
        while !self.ends_block(last) {
            last += 1;
        }
        last
    }

    /// Returns each fault with the index of its instruction.
    pub fn all_faults(&self) -> Vec<(usize, Fault)> {
        let mut all = Vec::new();
        for (&index, faults) in &self.faults {
            for &fault in faults {
                all.push((index, fault));
            }
        }
        all
    }

    pub fn has_fault(&self, index: usize, wanted: Fault) -> bool {
        self.faults
            .get(&index)
            .is_some_and(|faults| faults.contains(&wanted))
    }

    /// Returns the instructions that have this fault.
    pub fn faulty(&self, wanted: Fault) -> impl Iterator<Item = usize> {
        let faulty = self
            .faults
            .iter()
            .filter(move |(_, faults)| faults.contains(&wanted));
        faulty.map(|(&index, _)| index)
    }

    /// Whether all code that can run was reached.
    pub fn is_complete(&self) -> bool {
        let loses_track = self
            .faults
            .values()
            .flatten()
            .any(|&fault| fault != Fault::RunsOff);
        let is_invalid = |index: usize| self.program[index].class == Class::Invalid;
        !loses_track && !self.reached().any(is_invalid)
    }

    /// Finds an instruction that can read what the one at `index` leaves in `register`.
    pub fn next_read(&self, index: usize, register: Registers) -> Option<usize> {
        let mut is_seen = Paged::<bool>::default();
        let mut ahead: Vec<usize> = self.successors(index).collect();
        while let Some(next) = ahead.pop() {
            let instruction = &self.program[next];
            if instruction.reads.overlaps(register) {
                return Some(next);
            }
            if !is_seen[next] && !instruction.writes.overlaps(register) {
                is_seen[next] = true;
                ahead.extend(self.successors(next));
            }
        }
        None
    }

    /// Returns the first reachable instance of each distinct encoding.
    pub fn first_of_each_kind(&self) -> Vec<usize> {
        let mut is_seen = Paged::<bool>::default();
        let mut firsts = Vec::new();
        for index in self.reached() {
            let kind = self.program.kind(index);
            if !is_seen[kind] {
                is_seen[kind] = true;
                firsts.push(index);
            }
        }
        firsts
    }

    pub fn targets(&self, index: usize) -> &[usize] {
        // The mark spares most instructions a look into the map.
        if !self.marks[index].has_targets {
            return &[];
        }
        &self.targets[&index]
    }

    /// Returns what can run straight after an instruction. A call goes into its routine, and a
    /// return goes to every caller.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let mut next = self.marks[index].falls_through.then_some(index + 1);
        let mut callers: &[usize] = &[];
        match self.program[index].control {
            Control::Call { .. } | Control::CallTo(_) => next = None,
            Control::JumpTo(_) if let Some(sites) = self.return_sites.get(&index) => {
                callers = sites;
            }
            _ => {}
        }
        let elsewhere = self.targets(index).iter().chain(callers).copied();
        next.into_iter().chain(elsewhere)
    }

    /// As [`Self::successors`], but a call leads to the instruction after it, and a return nowhere.
    pub fn successors_past_calls(&self, index: usize) -> impl Iterator<Item = usize> {
        let (next, targets): (_, &[usize]) = match self.program[index].control {
            Control::Call { .. } | Control::CallTo(_) => (self.is_reached(index + 1), &[]),
            _ => (self.marks[index].falls_through, self.targets(index)),
        };
        next.then_some(index + 1)
            .into_iter()
            .chain(targets.iter().copied())
    }
}
