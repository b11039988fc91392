//! Which registers hold a value that may still be read.

use std::collections::BTreeSet;

use super::{Blocks, Flow, Paged};
use crate::isa::{Instruction, Operand, RegisterSet, Registers};

/// What is known on every path, or for `written` on some.
#[derive(Clone)]
struct Lanes {
    /// exec, if it has all the lanes that the wave started with, and the copies of such an exec.
    whole_masks: RegisterSet,
    written: RegisterSet,
}

impl Lanes {
    fn are_all_on(&self) -> bool {
        self.whole_masks.overlaps(Registers::EXEC.nth(0))
    }

    fn step(&mut self, instruction: &Instruction) {
        self.written.add(&instruction.writes);
        if !instruction.writes.has_scalars() {
            return;
        }
        let is_whole = |operand: &Operand| {
            *operand == Operand::Integer(-1)
                || operand
                    .registers()
                    .is_some_and(|mask| mask.each().all(|one| self.whole_masks.overlaps(one)))
        };
        let has_whole_source = instruction.operands.iter().skip(1).any(is_whole);
        let saves = instruction.mnemonic.contains("_saveexec_");
        let result_is_whole = if saves {
            self.are_all_on()
        } else {
            instruction.is(&["s_mov_b", "s_or_b"]) && has_whole_source
        };
        self.whole_masks.subtract(&instruction.writes);
        instruction
            .register_operand(0)
            .filter(|_| result_is_whole)
            .into_iter()
            .for_each(|mask| self.whole_masks.insert(mask));
        if saves && instruction.is(&["s_or_"]) && (has_whole_source || result_is_whole) {
            self.whole_masks.insert(Registers::EXEC);
        }
    }
}

/// By the index of the instruction.
pub struct Liveness {
    pub before: Paged<RegisterSet>,
    /// Nothing reads what it writes.
    pub is_dead: Paged<bool>,
}

impl Liveness {
    /// Absent if the code jumps to places, or picks registers, by values that are not known.
    pub fn of(flow: &Flow<'_>, blocks: &Blocks, inputs: &RegisterSet) -> Option<Self> {
        let program = flow.program;
        let is_indirect = |&index: &usize| {
            program[index].is(&[
                "s_movrel",
                "v_movrel",
                "v_swaprel",
                "s_set_gpr_idx",
                "s_set_vgpr_msb",
            ])
        };
        if !flow.is_complete() || flow.first_of_each_kind().iter().any(is_indirect) {
            return None;
        }
        // A write while some lanes are off keeps their old values.
        let mut replaces = Paged::<bool>::default();
        let mut before = Paged::<RegisterSet>::default();
        flow.analyse(
            &Lanes {
                whole_masks: [Registers::EXEC].into_iter().collect(),
                written: *inputs,
            },
            |lanes, index| lanes.step(&program[index]),
            |lanes, routine| {
                lanes.whole_masks.subtract(&routine.writes);
                lanes.written.add(&routine.writes);
            },
            |lanes, _, _| Some(lanes.clone()),
            |lanes, other| {
                lanes.whole_masks.intersect(&other.whole_masks) | lanes.written.add(&other.written)
            },
            |lanes, index| (before[index], replaces[index]) = (lanes.written, lanes.are_all_on()),
        );
        let step_back = |live: &mut RegisterSet, index: usize| {
            let instruction = &program[index];
            if !instruction.merges {
                live.subtract(&if replaces[index] {
                    instruction.writes
                } else {
                    instruction.writes.scalars()
                });
            }
            live.add(&instruction.reads);
        };
        let mut leading_to = vec![Vec::new(); blocks.ranges.len()];
        for (block, range) in blocks.ranges.iter().enumerate() {
            flow.successors(range.end - 1)
                .filter_map(|next| blocks.holding(next))
                .for_each(|next| leading_to[next].push(block));
        }
        let (mut at_end, mut pending) = (
            vec![RegisterSet::default(); blocks.ranges.len()],
            BTreeSet::from_iter(0..blocks.ranges.len()),
        );
        while let Some(block) = pending.pop_last() {
            let mut live = at_end[block];
            blocks.ranges[block]
                .clone()
                .rev()
                .for_each(|index| step_back(&mut live, index));
            pending.extend(
                leading_to[block]
                    .iter()
                    .filter(|&&earlier| at_end[earlier].add(&live)),
            );
        }
        let mut is_dead = Paged::default();
        for (range, mut live) in blocks.ranges.iter().zip(at_end) {
            for index in range.clone().rev() {
                is_dead[index] = !live.intersects(&program[index].writes);
                step_back(&mut live, index);
                // What nothing has written holds no value.
                before[index].intersect(&live);
            }
        }
        Some(Self { before, is_dead })
    }
}
