//! A fault of gfx11 in waves of 64 lanes. A VALU instruction can get a wrong value if it reads two
//! fresh results, of which one was written before a change of EXEC and the other after it.

use foldhash::HashSet;

use super::shortfall::{Lack, Shortfall};
use crate::isa::hazards::{Basis, Kind, Remedy};
use crate::isa::{AluCounter, Class, Feature, Instruction, Registers};
use crate::program::{Flow, Program};

// These count VALU instructions, and are LLVM's.
const MAX_BETWEEN_WRITERS: usize = 2;
const MAX_BEFORE_READER: usize = 4;

/// One way on from the earlier writer.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Path {
    index: usize,
    /// These VALU instructions have run since that writer.
    valus: Vec<usize>,
    /// This many of them came before the change of EXEC.
    before_change: Option<usize>,
}

pub(super) fn shortfalls(flow: &Flow<'_>) -> Vec<Shortfall> {
    let program = flow.program;
    let mut found = Vec::new();
    if !program.family.has(Feature::PartialForwardingHazard) || program.wave_size != 64 {
        return found;
    }
    for writer in flow.reached() {
        if program[writer].is_valu() {
            follow(flow, writer, &mut found);
        }
    }
    found
}

fn follow(flow: &Flow<'_>, writer: usize, found: &mut Vec<Shortfall>) {
    let mut seen = HashSet::default();
    let mut ahead = vec![Path {
        index: writer,
        valus: Vec::new(),
        before_change: None,
    }];
    while let Some(earlier) = ahead.pop() {
        for index in flow.successors(earlier.index) {
            let mut path = Path {
                index,
                ..earlier.clone()
            };
            // Paths that differ only in which instructions they have passed count as one, or else
            // a run of short branches would multiply them.
            if !seen.insert((index, path.valus.len(), path.before_change)) {
                continue;
            }
            if let Some(shortfall) = shortfall_at(flow.program, writer, &path) {
                found.push(shortfall);
            } else if path.pass(&flow.program[index]) {
                ahead.push(path);
            }
        }
    }
}

impl Path {
    /// Returns whether a later instruction can still meet the fault.
    fn pass(&mut self, instruction: &Instruction) -> bool {
        if instruction.is_valu() {
            self.valus.push(self.index);
        }
        let changes_exec =
            instruction.class == Class::Salu && instruction.writes.overlaps(Registers::EXEC);
        if changes_exec && self.before_change.is_none() {
            self.before_change = Some(self.valus.len());
        }
        let most = match self.before_change {
            Some(_) => MAX_BETWEEN_WRITERS + 1 + MAX_BEFORE_READER,
            None => MAX_BETWEEN_WRITERS,
        };
        self.valus.len() <= most && !instruction.waits_for_valu_results()
    }
}

fn shortfall_at(program: &Program, writer: usize, path: &Path) -> Option<Shortfall> {
    let reader = &program[path.index];
    let before_change = path.before_change?;
    if !reader.is_valu() {
        return None;
    }
    let mut early_source = None;
    let mut latest_writer = None;
    for source in reader.named_registers() {
        if !source.is_per_lane() || !reader.reads.overlaps(source) {
            continue;
        }
        let mut valus = path.valus.iter();
        match valus.rposition(|&valu| program[valu].writes.overlaps(source)) {
            Some(position) => latest_writer = latest_writer.max(Some(position)),
            None if program[writer].writes.overlaps(source) => early_source = Some(source),
            None => {}
        }
    }
    let position = latest_writer?;
    let is_close = (before_change..=MAX_BETWEEN_WRITERS).contains(&position)
        && path.valus.len() - position - 1 <= MAX_BEFORE_READER;
    let lack = Lack {
        registers: early_source?,
        kind: Kind::Reads,
        basis: Basis::Fault,
        remedy: Remedy::Wait(AluCounter::VectorResults),
    };
    is_close.then(|| Shortfall::of_wait(writer, path.index, lack))
}
