//! With XNACK, a run of accesses is issued again after a page fault. So none of them may overwrite
//! what one of the run reads.

use super::shortfall::{Lack, Shortfall};
use crate::isa::hazards::{Basis, Kind, Remedy};
use crate::isa::{Class, Feature, Instruction, Operation, RegisterSet, Registers, Target};
use crate::program::{Flow, Program};

/// A counter holds no more accesses than this, so those of a longer run are not all in flight.
const LONGEST_RUN: usize = 64;

pub(super) fn shortfalls(flow: &Flow<'_>, target: &Target) -> Vec<Shortfall> {
    let program = flow.program;
    let has_xnack = target.features().iter().any(|feature| feature == "xnack+");
    if !has_xnack || program.family.has(Feature::Interlocks) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut start = 0;
    for index in flow.reached() {
        if flow.starts_block(index) || !are_of_one_run(&program[index - 1], &program[index]) {
            start = index;
            continue;
        }
        start = start.max(index.saturating_sub(LONGEST_RUN));
        if let Some(shortfall) = overwritten_source(program, start, index) {
            found.push(shortfall);
            start = index;
        }
    }
    found
}

fn are_of_one_run(first: &Instruction, second: &Instruction) -> bool {
    let are_scalar = first.class == Class::ScalarMemory && second.class == Class::ScalarMemory;
    are_scalar || (first.is_vector_memory() && second.is_vector_memory())
}

/// Finds what goes wrong once the access at `last` joins the run. LLVM looks only at runs that have
/// a load before that, and so does this.
fn overwritten_source(program: &Program, start: usize, last: usize) -> Option<Shortfall> {
    let first_load = (start..last).find(|&index| program[index].destinations > 0)?;
    let mut results = RegisterSet::default();
    for index in start..=last {
        results.add(&program[index].writes);
    }
    let mut lack = Lack {
        registers: Registers::NONE,
        kind: Kind::Follows,
        basis: Basis::Fault,
        remedy: Remedy::Nops,
    };
    for reader in start..=last {
        let access = &program[reader];
        let mut sources = access.source_operands();
        let overwritten = sources.find(|&source| results.overlaps(source));
        if let Some(registers) = overwritten
            && reader != last
            && program[last].writes.overlaps(registers)
        {
            lack.registers = registers;
            lack.kind = Kind::OverwritesSource;
            return Some(Shortfall::of_wait(reader, last, lack));
        }
        // One access alone may overwrite its own address, or keep a half of its result.
        if overwritten.is_some() || access.merges {
            return Some(Shortfall::of_wait(first_load, last, lack));
        }
    }
    // LLVM fears that a store may change what a load of the run reads again.
    lack.basis = Basis::Caution;
    let access = &program[last];
    let writes_memory =
        access.operation() == Operation::Store || access.is_atomic() || access.is_lds_dma();
    writes_memory.then(|| Shortfall::of_wait(first_load, last, lack))
}
