//! A kernel's loops, and what each does in one trip.

use std::cmp::Reverse;

use serde::Serialize;

use super::Spot;
use super::estimate::{Estimate, Machine};
use crate::isa::occupancy::Demand;
use crate::isa::{Class, Control};
use crate::program::{Blocks, Code, Cycle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Matrix,
    Valu,
    Salu,
    Lds,
    Global,
    Waits,
    Other,
}

impl Unit {
    pub fn of(class: Class) -> Self {
        match class {
            Class::Matrix => Self::Matrix,
            Class::Valu | Class::Transcendental => Self::Valu,
            Class::Salu => Self::Salu,
            Class::Lds => Self::Lds,
            Class::VectorMemory | Class::Flat | Class::ScalarMemory => Self::Global,
            Class::Wait | Class::Nop => Self::Waits,
            Class::Branch | Class::Export | Class::Other | Class::Invalid => Self::Other,
        }
    }
}

/// The number of instructions for each unit.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Mix {
    pub matrix: usize,
    pub valu: usize,
    pub salu: usize,
    pub lds: usize,
    pub global: usize,
    pub waits: usize,
    pub other: usize,
}

impl Mix {
    fn add(&mut self, unit: Unit) {
        let count = match unit {
            Unit::Matrix => &mut self.matrix,
            Unit::Valu => &mut self.valu,
            Unit::Salu => &mut self.salu,
            Unit::Lds => &mut self.lds,
            Unit::Global => &mut self.global,
            Unit::Waits => &mut self.waits,
            Unit::Other => &mut self.other,
        };
        *count += 1;
    }
}

#[derive(Debug, Serialize)]
pub struct Loop {
    /// This is its index among the kernel's loops.
    #[serde(skip)]
    pub number: usize,
    pub first: Spot,
    pub last: Spot,
    pub depth: usize,
    pub is_main: bool,
    /// This counts all its paths, and the loops inside it.
    pub instructions: usize,
    pub mix: Mix,
    /// These three are for one wave and its longest trip, with one trip of each loop inside.
    pub global_bytes: u64,
    pub lds_bytes: u64,
    pub flops: u64,
    /// There is none if it holds a loop or a call, or the processor is not modelled.
    pub estimate: Option<Estimate>,
}

/// Finds the loops. Each comes before those inside it.
pub fn find(code: &Code<'_>, blocks: &Blocks, demand: &Demand) -> Vec<Loop> {
    let cycles = blocks.cycles();
    let machine = Machine::of(code.target, demand);
    let mut loops: Vec<Loop> = Vec::new();
    for (index, cycle) in cycles.iter().enumerate() {
        let trip = blocks.longest_trip(cycle);
        let mut found = describe(code, blocks, cycle, &trip);
        found.number = index;
        if let Some(parent) = cycle.parent {
            found.depth = loops[parent].depth + 1;
        }
        if let Some(machine) = machine
            && is_innermost(&cycles, index)
            && !has_call(code, &trip)
        {
            found.estimate = Some(machine.estimate(code, &trip));
        }
        loops.push(found);
    }
    if let Some(main) = main_loop(&cycles, &loops) {
        loops[main].is_main = true;
    }
    loops
}

fn is_innermost(cycles: &[Cycle], index: usize) -> bool {
    cycles
        .get(index + 1)
        .is_none_or(|next| next.parent != Some(index))
}

fn has_call(code: &Code<'_>, trip: &[usize]) -> bool {
    let mut controls = trip.iter().map(|&index| code.program[index].control);
    controls.any(|control| matches!(control, Control::Call { .. } | Control::CallTo(_)))
}

fn describe(code: &Code<'_>, blocks: &Blocks, cycle: &Cycle, trip: &[usize]) -> Loop {
    let instructions: Vec<usize> = blocks.instructions(cycle).collect();
    let first = instructions[0];
    let last = instructions[instructions.len() - 1];
    let mut found = Loop {
        number: 0,
        first: Spot::of(code, first),
        last: Spot::of(code, last),
        depth: 0,
        is_main: false,
        instructions: instructions.len(),
        mix: Mix::default(),
        global_bytes: 0,
        lds_bytes: 0,
        flops: 0,
        estimate: None,
    };
    if let Some(line) = label_line(code, first, last) {
        found.first.line = Some(line);
    }
    for index in instructions {
        found.mix.add(Unit::of(code.program[index].class));
    }
    let wave_size = code.descriptor.wave_size();
    for &index in trip {
        let instruction = &code.program[index];
        let bytes = instruction.bytes_per_lane() * u64::from(wave_size);
        if instruction.class == Class::Lds {
            found.lds_bytes += bytes;
        } else {
            found.global_bytes += bytes;
        }
        found.flops += instruction.flops(wave_size);
    }
    found
}

/// Finds the label that a loop's closing branch names, where its author takes it to begin.
fn label_line(code: &Code<'_>, first: usize, last: usize) -> Option<usize> {
    if code.program.direct_target(last) != Some(first) {
        return None;
    }
    let branch = code.text_of(last)?;
    let label = format!("{}:", branch.split_whitespace().last()?);
    let first_line = Spot::of(code, first).line?;
    let previous_line = first
        .checked_sub(1)
        .and_then(|previous| Spot::of(code, previous).line);
    let source = &code.kernel.source;
    (previous_line.unwrap_or(1)..=first_line)
        .rfind(|&line| source.line(line).trim_start().starts_with(&label))
}

/// How likely a loop is to be where the time goes. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A persistent kernel's outer loop has more of everything, and is not the main one.
    is_innermost_matrix_loop: bool,
    has_matrix_or_is_innermost: bool,
    flops: u64,
    reads_memory: bool,
    earliness: Reverse<usize>,
}

fn main_loop(cycles: &[Cycle], loops: &[Loop]) -> Option<usize> {
    let mut holds_matrix_loop = vec![false; loops.len()];
    for (cycle, inner) in cycles.iter().zip(loops) {
        if let Some(parent) = cycle.parent {
            holds_matrix_loop[parent] |= inner.mix.matrix > 0;
        }
    }
    (0..loops.len()).max_by_key(|&index| {
        let candidate = &loops[index];
        let has_matrix = candidate.mix.matrix > 0;
        Rank {
            is_innermost_matrix_loop: has_matrix && !holds_matrix_loop[index],
            has_matrix_or_is_innermost: has_matrix || is_innermost(cycles, index),
            flops: candidate.flops,
            reads_memory: candidate.mix.global > 0,
            earliness: Reverse(index),
        }
    })
}
