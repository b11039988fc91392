//! Which registers hold a value that may still be read.

use std::collections::BTreeSet;

use super::{Blocks, Flow, FlowState, Paged, Routine, Solution};
use crate::isa::{Class, Instruction, Logic, Operand, Operation, RegisterSet, Registers, Trait};

/// Both fields are indexed by the instruction.
pub struct Liveness {
    /// These registers are live before the instruction.
    pub before: Paged<RegisterSet>,
    /// Nothing reads what the instruction writes.
    pub is_dead: Paged<bool>,
}

impl Liveness {
    /// Returns `None` if the code jumps to places, or picks registers, by values that are not
    /// known.
    pub fn of(flow: &Flow<'_>, blocks: &Blocks, inputs: &RegisterSet) -> Option<Self> {
        let program = flow.program;
        let indexes_registers = |index: usize| program[index].has(Trait::IndexesRegisters);
        if !flow.is_complete() || flow.reached().any(indexes_registers) {
            return None;
        }

        let initial = Lanes::at_start(*inputs);
        let mut before = Paged::<RegisterSet>::default();
        let mut backward = Backward {
            flow,
            has_all_lanes: Paged::default(),
        };
        Solution::of(flow, &initial).visit(|lanes, index| {
            before[index] = lanes.written;
            backward.has_all_lanes[index] = lanes.are_all_on();
        });

        let mut is_dead = Paged::default();
        for (range, mut live) in blocks.ranges.iter().zip(backward.live_after_each(blocks)) {
            for index in range.clone().rev() {
                is_dead[index] = !live.intersects(&program[index].writes);
                backward.step(&mut live, index);
                // A register that nothing has written holds no value, even if it is read.
                before[index].intersect(&live);
            }
        }
        Some(Self { before, is_dead })
    }
}

/// Returns for each instruction whether it runs with all lanes on.
pub fn with_all_lanes(flow: &Flow<'_>) -> Paged<bool> {
    let mut has_all_lanes = Paged::default();
    Solution::of(flow, &Lanes::at_start(RegisterSet::default()))
        .visit(|lanes, index| has_all_lanes[index] = lanes.are_all_on());
    has_all_lanes
}

/// The pass from the readers of each register back to its writers.
struct Backward<'a> {
    flow: &'a Flow<'a>,
    /// The instruction runs with all lanes on.
    has_all_lanes: Paged<bool>,
}

impl Backward<'_> {
    /// Turns what is live after an instruction into what is live before it.
    fn step(&self, live: &mut RegisterSet, index: usize) {
        let instruction = &self.flow.program[index];
        if !instruction.merges {
            if self.has_all_lanes[index] {
                live.subtract(&instruction.writes);
            } else {
                // The lanes that are off keep their old values.
                live.subtract(&instruction.writes.scalars());
            }
        }
        live.add(&instruction.reads);
    }

    /// Returns what is live at the end of each block.
    fn live_after_each(&self, blocks: &Blocks) -> Vec<RegisterSet> {
        let count = blocks.ranges.len();
        let predecessors = blocks.predecessors_through_calls(self.flow);
        let mut live_after = vec![RegisterSet::default(); count];
        let mut changed: BTreeSet<usize> = (0..count).collect();
        while let Some(block) = changed.pop_last() {
            let mut live = live_after[block];
            for index in blocks.ranges[block].clone().rev() {
                self.step(&mut live, index);
            }
            for &earlier in &predecessors[block] {
                if live_after[earlier].add(&live) {
                    changed.insert(earlier);
                }
            }
        }
        live_after
    }
}

/// Which lanes are on, and which registers have a value.
#[derive(Clone)]
struct Lanes {
    /// On every path, these masks have all the lanes that the wave started with. EXEC may be one.
    whole_masks: RegisterSet,
    /// On some path, these registers have been written.
    written: RegisterSet,
}

impl Lanes {
    fn at_start(inputs: RegisterSet) -> Self {
        Self {
            whole_masks: RegisterSet::from_iter([Registers::EXEC]),
            written: inputs,
        }
    }

    fn are_all_on(&self) -> bool {
        self.whole_masks.overlaps(Registers::EXEC.nth(0))
    }

    fn is_whole(&self, mask: &Operand) -> bool {
        match mask.registers() {
            Some(registers) => self.whole_masks.contains(registers),
            None => mask.integer() == Some(-1),
        }
    }

    fn follow_masks(&mut self, instruction: &Instruction) {
        let has_whole_source = instruction
            .operands
            .iter()
            .skip(1)
            .any(|mask| self.is_whole(mask));
        let is_result_whole = match instruction.operation() {
            Operation::SaveExec(_) => self.are_all_on(),
            Operation::Move | Operation::Bitwise(Logic::Or) => {
                instruction.class == Class::Salu && has_whole_source
            }
            _ => false,
        };
        let is_exec_whole = instruction.operation() == Operation::SaveExec(Logic::Or)
            && (has_whole_source || self.are_all_on());

        self.whole_masks.subtract(&instruction.writes);
        if is_result_whole && let Some(result) = instruction.register_operand(0) {
            self.whole_masks.insert(result);
        }
        if is_exec_whole {
            self.whole_masks.insert(Registers::EXEC);
        }
    }
}

impl FlowState for Lanes {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        self.written.add(&instruction.writes);
        if instruction.writes.has_scalars() {
            self.follow_masks(instruction);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        self.whole_masks.subtract(&routine.writes);
        self.written.add(&routine.writes);
    }

    fn merge(&mut self, other: &Self) -> bool {
        let has_fewer_masks = self.whole_masks.intersect(&other.whole_masks);
        let has_more_written = self.written.add(&other.written);
        has_fewer_masks || has_more_written
    }
}
