use serde::Serialize;

use super::Spot;
use super::estimate::{Estimate, Machine};
use crate::isa::Class;
use crate::isa::occupancy::Demand;
use crate::program::Code;
use crate::program::{Blocks, Cycle};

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

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Mix {
    pub matrix: usize,
    pub valu: usize,
    pub salu: usize,
    pub lds: usize,
    pub global: usize,
    pub waits: usize,
    pub other: usize,
}

#[derive(Debug, Serialize)]
pub struct Loop {
    pub first: Spot,
    pub last: Spot,
    pub depth: usize,
    pub is_main: bool,
    /// On all its paths, with those of the loops inside it.
    pub instructions: usize,
    pub mix: Mix,
    /// These three are for one wave and its longest trip, with one trip of each loop inside.
    pub global_bytes: u64,
    pub lds_bytes: u64,
    pub flops: u64,
    /// Absent if it holds a loop or a call, or the processor is not modelled.
    pub estimate: Option<Estimate>,
}

/// The line of the label that a loop's closing branch names, where its author takes it to begin.
fn label_line(code: &Code<'_>, first: usize, last: usize) -> Option<usize> {
    let text = code
        .text_of(last)
        .filter(|_| code.program.direct_target(last) == Some(first))?;
    let (source, end) = (&code.kernel.source, Spot::of(code, first).line?);
    let label = format!("{}:", text.split_whitespace().last()?);
    let start = first
        .checked_sub(1)
        .and_then(|before| Spot::of(code, before).line)
        .unwrap_or(1);
    (start..=end)
        .rev()
        .find(|&line| source.line(line).trim_start().starts_with(&label))
}

fn describe(
    code: &Code<'_>,
    blocks: &Blocks,
    cycle: &Cycle,
    depth: usize,
    machine: Option<&Machine>,
) -> Loop {
    let (program, lanes) = (code.program, code.descriptor.wave_size());
    let all: Vec<usize> = cycle
        .blocks
        .iter()
        .flat_map(|&block| blocks.ranges[block].clone())
        .collect();
    let mut counts = [0; 7];
    all.iter()
        .for_each(|&index| counts[Unit::of(program[index].class) as usize] += 1);
    let ([matrix, valu, salu, lds, global, waits, other], trip) =
        (counts, blocks.longest_trip(cycle));
    let bytes = |unit: Unit| {
        let accesses = trip
            .iter()
            .map(|&index| &program[index])
            .filter(|instruction| Unit::of(instruction.class) == unit);
        accesses
            .map(|access| access.bytes_per_lane() * u64::from(lanes))
            .sum()
    };
    let first = Spot::of(code, all[0]);
    let calls = trip
        .iter()
        .any(|&index| program[index].is(&["s_swappc", "s_call"]));
    Loop {
        first: Spot {
            line: label_line(code, all[0], all[all.len() - 1]).or(first.line),
            ..first
        },
        last: Spot::of(code, all[all.len() - 1]),
        depth,
        is_main: false,
        instructions: all.len(),
        mix: Mix {
            matrix,
            valu,
            salu,
            lds,
            global,
            waits,
            other,
        },
        global_bytes: bytes(Unit::Global),
        lds_bytes: bytes(Unit::Lds),
        flops: trip.iter().map(|&index| program[index].flops(lanes)).sum(),
        estimate: machine
            .filter(|_| !calls)
            .map(|machine| machine.estimate(code, &trip)),
    }
}

pub fn find(code: &Code<'_>, blocks: &Blocks, demand: &Demand) -> Vec<Loop> {
    let (cycles, machine) = (blocks.cycles(), Machine::of(code.target, demand));
    let (mut loops, mut holds_matrix_loop) = (Vec::<Loop>::new(), vec![false; cycles.len()]);
    for (index, cycle) in cycles.iter().enumerate() {
        let is_innermost = cycles
            .get(index + 1)
            .is_none_or(|next| next.parent != Some(index));
        let depth = cycle.parent.map_or(0, |parent| loops[parent].depth + 1);
        let found = loops.push_mut(describe(
            code,
            blocks,
            cycle,
            depth,
            machine.as_ref().filter(|_| is_innermost),
        ));
        cycle
            .parent
            .into_iter()
            .for_each(|parent| holds_matrix_loop[parent] |= found.mix.matrix > 0);
    }
    // A persistent kernel's outer loop has more of everything, and is not where the time goes.
    let rank = |&index: &usize| {
        let (one, is_innermost) = (
            &loops[index],
            cycles
                .get(index + 1)
                .is_none_or(|next| next.parent != Some(index)),
        );
        (
            one.mix.matrix > 0 && !holds_matrix_loop[index],
            one.mix.matrix > 0 || is_innermost,
            one.flops,
            one.mix.global > 0,
            std::cmp::Reverse(index),
        )
    };
    if let Some(main) = (0..loops.len()).max_by_key(rank) {
        loops[main].is_main = true;
    }
    loops
}
