//! Divides a kernel into prologue, main loop, tail and epilogue.

use serde::Serialize;

use crate::analysis::loops;
use crate::isa::occupancy::Demand;
use crate::isa::{Class, Operation};
use crate::program::{Blocks, Code, Cycle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The main loop can follow it.
    Prologue,
    MainLoop,
    /// It comes after the main loop, and more products can follow it.
    Tail,
    Epilogue,
}

impl Stage {
    pub const ALL: [Self; 4] = [Self::Prologue, Self::MainLoop, Self::Tail, Self::Epilogue];

    pub fn name(self) -> &'static str {
        match self {
            Self::Prologue => "prologue",
            Self::MainLoop => "main loop",
            Self::Tail => "tail",
            Self::Epilogue => "epilogue",
        }
    }
}

pub struct Stages {
    /// This has an item for each instruction.
    pub of_instruction: Vec<Stage>,
    /// Each trip of the main loop starts at one of these instructions.
    pub trip_starts: Vec<usize>,
}

struct Divider<'a> {
    blocks: &'a Blocks,
    of_instruction: Vec<Option<Stage>>,
    /// The loops around the main loop start at these blocks. Going back to one starts a new tile,
    /// so what comes before that is no prologue.
    outer_headers: Vec<usize>,
}

impl Divider<'_> {
    fn claim(&mut self, instructions: std::ops::Range<usize>, stage: Stage) {
        for slot in &mut self.of_instruction[instructions] {
            slot.get_or_insert(stage);
        }
    }

    /// Gives a stage to all that leads to these blocks, and has none yet.
    fn claim_before(&mut self, mut waiting: Vec<usize>, stage: Stage) {
        let mut is_seen = vec![false; self.blocks.ranges.len()];
        while let Some(block) = waiting.pop() {
            for &earlier in self.blocks.predecessors(block) {
                let starts_new_tile = earlier >= block && self.outer_headers.contains(&block);
                if !starts_new_tile && !is_seen[earlier] {
                    is_seen[earlier] = true;
                    self.claim(self.blocks.ranges[earlier].clone(), stage);
                    waiting.push(earlier);
                }
            }
        }
    }
}

/// Finds the last matrix instruction of a block. A kernel without any multiplies in its loops, so
/// there it is the end of a loop that computes.
fn products_ends(code: &Code<'_>, blocks: &Blocks, computing_loops: &[&Cycle]) -> Vec<usize> {
    let mut ends = Vec::new();
    for range in &blocks.ranges {
        let is_matrix = |&index: &usize| code.program[index].class == Class::Matrix;
        ends.extend(range.clone().rfind(is_matrix));
    }
    if ends.is_empty() {
        for &block in computing_loops.iter().flat_map(|cycle| &cycle.blocks) {
            ends.push(blocks.ranges[block].end - 1);
        }
    }
    ends
}

/// A loop around the main loop that stores nothing still works on the same tile.
fn whole_summation<'a>(
    code: &Code<'_>,
    blocks: &Blocks,
    cycles: &'a [Cycle],
    mut cycle: &'a Cycle,
) -> &'a Cycle {
    let stores = |index: usize| {
        let instruction = &code.program[index];
        let writes = instruction.operation() == Operation::Store || instruction.is_atomic();
        instruction.is_vector_memory() && writes
    };
    while let Some(parent) = cycle.parent {
        let outer = &cycles[parent];
        if blocks.instructions(outer).any(stores) {
            break;
        }
        cycle = outer;
    }
    cycle
}

impl Stages {
    /// Returns nothing for a kernel without a loop.
    pub fn of(code: &Code<'_>, demand: &Demand) -> Option<Self> {
        let blocks = Blocks::of(&code.flow);
        let cycles = blocks.cycles();
        let loops = loops::find(code, &blocks, demand);
        let main = loops.iter().find(|one| one.is_main)?;
        let mut divider = Divider {
            blocks: &blocks,
            of_instruction: vec![None; code.program.len()],
            outer_headers: Vec::new(),
        };
        let mut headers = Vec::new();
        let mut computing_loops = Vec::new();
        for (cycle, one) in cycles.iter().zip(&loops) {
            if one.flops > 0 && one.depth >= main.depth {
                computing_loops.push(cycle);
            }
            // Some kernels have a main loop for each SIMD, or for each choice of the caller.
            let is_twin = main.flops > 0 && one.flops == main.flops && one.depth == main.depth;
            if !one.is_main && !is_twin {
                continue;
            }
            let cycle = whole_summation(code, &blocks, &cycles, cycle);
            headers.push(cycle.header);
            for &block in &cycle.blocks {
                divider.claim(blocks.ranges[block].clone(), Stage::MainLoop);
            }
            let mut parent = cycle.parent;
            while let Some(outer) = parent {
                divider.outer_headers.push(cycles[outer].header);
                parent = cycles[outer].parent;
            }
        }
        divider.claim_before(headers.clone(), Stage::Prologue);

        let mut product_blocks = Vec::new();
        for end in products_ends(code, &blocks, &computing_loops) {
            let block = blocks.holding(end)?;
            divider.claim(blocks.ranges[block].start..end + 1, Stage::Tail);
            product_blocks.push(block);
        }
        divider.claim_before(product_blocks, Stage::Tail);
        let or_epilogue = |stage: Option<Stage>| stage.unwrap_or(Stage::Epilogue);
        let start_of = |header: usize| blocks.ranges[header].start;
        Some(Self {
            of_instruction: divider
                .of_instruction
                .into_iter()
                .map(or_epilogue)
                .collect(),
            trip_starts: headers.into_iter().map(start_of).collect(),
        })
    }
}
