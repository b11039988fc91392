//! Which instructions bear on what a kernel does. Unlike liveness, this looks through a chain of
//! instructions whose last result nothing uses.

use std::collections::BTreeSet;

use super::{Blocks, Flow, Paged};
use crate::isa::{Class, Instruction, RegisterSet};

/// Returns for each instruction whether it is an access or a branch, or computes something that can
/// reach one. A write under a part of EXEC counts as a whole one, so this errs toward "no".
pub fn needed_instructions(flow: &Flow<'_>) -> Paged<bool> {
    let blocks = Blocks::of(flow);
    let predecessors = blocks.predecessors_through_calls(flow);
    let mut is_needed = Paged::default();
    let mut needed_after = vec![RegisterSet::default(); blocks.ranges.len()];
    let mut changed: BTreeSet<usize> = (0..blocks.ranges.len()).collect();
    while let Some(block) = changed.pop_last() {
        let mut needed = needed_after[block];
        for index in blocks.ranges[block].clone().rev() {
            let instruction = &flow.program[index];
            if !has_effect(instruction) && !needed.intersects(&instruction.writes) {
                continue;
            }
            is_needed[index] = true;
            if !instruction.merges {
                needed.subtract(&instruction.writes);
            }
            needed.add(&instruction.reads);
        }
        for &earlier in &predecessors[block] {
            if needed_after[earlier].add(&needed) {
                changed.insert(earlier);
            }
        }
    }
    is_needed
}

fn has_effect(instruction: &Instruction) -> bool {
    instruction.is_lane_access() || matches!(instruction.class, Class::ScalarMemory | Class::Branch)
}
