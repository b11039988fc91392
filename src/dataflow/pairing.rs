//! Walks both kernels in step, from branch to branch.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::verdict::{named, named_as_old};
use super::{Dataflow, NEW, OLD, Side, Verdict};
use crate::isa::Control;
use crate::program::Flow;

/// Each stretch keeps the values of all registers, some 12 KB. So this many take 240 MB.
const MAX_STRETCHES: usize = 20_000;
/// Code after a label belongs to each stretch that runs into it. All stretches together may have
/// this many times the instructions of the kernel.
const MAX_REPEATS: usize = 16;
/// A shorter kernel is allowed as much as one of this length.
const MIN_LENGTH: usize = 10_000;

/// Code of both kernels that runs from the same place up to the next branch. Labels do not end it,
/// so an instruction that has moved over one is judged on each way there.
pub struct Stretch {
    pub instructions: [RangeInclusive<usize>; 2],
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    pub is_entry: bool,
    /// The two kernels differ here, or somewhere that this leads to.
    pub leads_to_change: bool,
}

pub struct Pairing {
    /// They are in the order of the new code.
    pub stretches: Vec<Stretch>,
}

/// The first instruction of a stretch in each kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    new: usize,
    old: usize,
}

struct Found {
    instructions: [RangeInclusive<usize>; 2],
    successors: Vec<Start>,
}

impl Pairing {
    pub fn of(sides: &[Side<'_>; 2]) -> Result<Self, Dataflow> {
        let [old, new] = sides.each_ref().map(|side| &side.code.flow);
        if old.entries.len() != new.entries.len() {
            return Err(Dataflow::unknown(
                "only one of the two preloads its arguments",
            ));
        }
        let entries = zipped(old.entries.clone(), new.entries.clone());
        let mut instructions_left = MAX_REPEATS * new.reached().count().max(MIN_LENGTH);
        let mut all: BTreeMap<Start, Found> = BTreeMap::new();
        let mut ahead = entries.clone();
        while let Some(start) = ahead.pop() {
            if all.contains_key(&start) {
                continue;
            }
            let found = follow(sides, start)?;
            let length = found
                .instructions
                .iter()
                .map(|range| range.clone().count())
                .max();
            instructions_left = instructions_left.saturating_sub(length.unwrap_or(0));
            if instructions_left == 0 || all.len() == MAX_STRETCHES {
                return Err(Dataflow::unknown("the code has too many paths to compare"));
            }
            ahead.extend(&found.successors);
            all.insert(start, found);
        }
        let mut pairing = Self::numbered(all, &entries);
        pairing.mark_changes(sides);
        Ok(pairing)
    }

    fn mark_changes(&mut self, sides: &[Side<'_>; 2]) {
        let mut ahead: Vec<usize> = (0..self.stretches.len()).collect();
        ahead.retain(|&number| {
            let [old, new] = self.stretches[number].instructions.clone();
            old.clone().count() != new.clone().count()
                || !old
                    .zip(new)
                    .all(|(old, new)| sides[OLD].is_twin(old, &sides[NEW], new))
        });
        while let Some(number) = ahead.pop() {
            let stretch = &mut self.stretches[number];
            if !std::mem::replace(&mut stretch.leads_to_change, true) {
                ahead.extend(&stretch.predecessors);
            }
        }
    }

    fn numbered(all: BTreeMap<Start, Found>, entries: &[Start]) -> Self {
        let starts: Vec<Start> = all.keys().copied().collect();
        let number_of = |start: &Start| starts.partition_point(|other| other < start);
        let mut stretches = Vec::new();
        for (start, found) in all {
            stretches.push(Stretch {
                instructions: found.instructions,
                successors: found.successors.iter().map(number_of).collect(),
                predecessors: Vec::new(),
                is_entry: entries.contains(&start),
                leads_to_change: false,
            });
        }
        for number in 0..stretches.len() {
            for next in stretches[number].successors.clone() {
                stretches[next].predecessors.push(number);
            }
        }
        Self { stretches }
    }
}

fn follow(sides: &[Side<'_>; 2], start: Start) -> Result<Found, Dataflow> {
    let [old, new] = [sides[OLD].code, sides[NEW].code];
    let old_last = last_before_branching(&old.flow, start.old);
    let new_last = last_before_branching(&new.flow, start.new);
    let old_successors = ordered_successors(&old.flow, old_last);
    let new_successors = ordered_successors(&new.flow, new_last);
    let is_alike = old.program[old_last].operation() == new.program[new_last].operation()
        && old_successors.len() == new_successors.len();
    if !is_alike {
        let reason = format!(
            "the branches have changed: {} stands for {}",
            named(new, new_last),
            named_as_old(old, old_last)
        );
        return Err(Dataflow::about(Verdict::Unknown, new, &[new_last], reason));
    }
    Ok(Found {
        instructions: [start.old..=old_last, start.new..=new_last],
        successors: zipped(old_successors, new_successors),
    })
}

fn zipped(old: Vec<usize>, new: Vec<usize>) -> Vec<Start> {
    let pairs = old.into_iter().zip(new);
    pairs.map(|(old, new)| Start { new, old }).collect()
}

fn last_before_branching(flow: &Flow<'_>, start: usize) -> usize {
    let mut last = start;
    while flow.program[last].control == Control::Next && flow.successors(last).next().is_some() {
        last += 1;
    }
    last
}

/// The addresses in a register are compared by their rank, so their targets are paired by it too.
fn ordered_successors(flow: &Flow<'_>, last: usize) -> Vec<usize> {
    let mut successors: Vec<usize> = flow.successors(last).collect();
    if matches!(
        flow.program[last].control,
        Control::JumpTo(_) | Control::CallTo(_)
    ) {
        successors.sort_unstable();
    }
    successors
}
