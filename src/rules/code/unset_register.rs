use std::cell::LazyCell;

use super::reports::Cause;
use super::{Code, Reports, unset_input};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Instruction, Logic, Operation, RegisterSet, Registers, Role, Trait};
use crate::program::{Flow, FlowState, Routine, Solution, needed_instructions};

pub static RULE: Rule = Rule {
    name: "unset-register",
    severity: Severity::Warning,
    summary: "A register is read, and no path to that place has written it.",
    explanation: "A register starts with whatever an earlier wave left in it, so such a kernel \
        often passes a test on an idle GPU. SGPRs, VGPRs, accumulators, VCC, SCC and `m0` are \
        followed. Adding to a register does not set it, so an accumulator that is never cleared is \
        found too. A read counts only if its result can reach an address, a branch or memory. \
        `wavebench test` also finds a value that is unset on some paths or in some lanes.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let program = code.program;
    let indexes_registers = |&index: &usize| program[index].has(Trait::IndexesRegisters);
    if !program.is_modelled() || code.kinds.iter().any(indexes_registers) {
        return;
    }
    // Code that could not be followed may set registers and come back.
    if !code.flow.is_complete() {
        return;
    }
    let mut unset = RegisterSet::general();
    for special in [Registers::VCC, Registers::SCC, Registers::M0] {
        unset.insert(special);
    }
    unset.subtract(&code.inputs());

    let is_needed = LazyCell::new(|| needed_instructions(&code.flow));
    let mut reported = RegisterSet::default();
    Solution::of(&code.flow, &Unset(unset)).visit(|Unset(unset), index| {
        if !unset.intersects(&program[index].reads) {
            return;
        }
        // `unset-input` says that the pointer to the arguments is not enabled.
        if program[index].is_scalar_pointer_load() && code.descriptor.kernarg_pointer().is_none() {
            return;
        }
        let mut read = unset_reads(&program[index], unset);
        read.subtract(&reported);
        if let Some(registers) = read.runs().first()
            && is_needed[index]
        {
            reported.add(&read);
            let message = format!("{registers} is read before anything writes it");
            let cause = Cause::Alike(program[index].mnemonic.clone());
            reports.add_with(cause, code.finding(&RULE, index, message));
        }
    });
}

/// The registers to which no path has given a value.
#[derive(Clone)]
struct Unset(RegisterSet);

impl FlowState for Unset {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        if !self.0.intersects(&instruction.writes) {
            return;
        }
        // A register that is computed from itself stays unset, even round a loop.
        let mut set = instruction.writes;
        if !may_discard_a_source(instruction) {
            set.subtract(&instruction.reads);
        }
        self.0.subtract(&set);
    }

    fn after_call(&mut self, routine: &Routine) {
        self.0.subtract(&routine.writes);
    }

    fn merge(&mut self, other: &Self) -> bool {
        self.0.intersect(&other.0)
    }
}

/// Returns the unset registers whose value an instruction uses.
fn unset_reads(instruction: &Instruction, unset: &RegisterSet) -> RegisterSet {
    let mut used = RegisterSet::default();
    for (operand, operand_type) in instruction.operands.iter().zip(&instruction.types) {
        let Some(registers) = operand.registers() else {
            continue;
        };
        let is_wholly_unset = unset.contains(registers);
        let is_used = match operand_type.role {
            // `unset-input` says more about these.
            _ if is_wholly_unset && unset_input::possible_inputs().contains(registers) => false,
            Role::Address | Role::Base | Role::Descriptor | Role::Offset | Role::LaneMask => true,
            // Compilers spill registers that hold nothing.
            Role::Data => is_wholly_unset && !may_spill(instruction),
            // Compilers leave the unused half of a pair unset.
            _ => is_wholly_unset && !may_discard_a_source(instruction),
        };
        if is_used {
            used.insert(registers);
        }
    }
    if instruction.has(Trait::ReadsScc) {
        used.insert(Registers::SCC);
    }
    if instruction.has(Trait::ReadsVcc) {
        used.insert(Registers::VCC);
    }
    if instruction.is_lds_dma() && instruction.is_counted() {
        used.insert(Registers::M0);
    }
    used.intersect(&instruction.reads);
    used.intersect(unset);
    used
}

/// Without scratch instructions, a spill is a buffer store with no address for each lane.
fn may_spill(store: &Instruction) -> bool {
    store.has(Trait::Scratch)
        || (store.has(Trait::Buffer) && store.registers_for(Role::Address).is_none())
}

/// Whether its result may not depend on one of its sources, as when a value is put together from
/// parts or a register is cleared.
fn may_discard_a_source(instruction: &Instruction) -> bool {
    if let Some(halves) = &instruction.halves {
        return halves.iter().any(may_discard_a_source);
    }
    match instruction.operation() {
        Operation::Select
        | Operation::InsertBits
        | Operation::PermuteBytes
        | Operation::AlignBits
        | Operation::AlignBytes
        | Operation::AndThenOr
        | Operation::TruthTable
        | Operation::PackLowLow
        | Operation::PackLowHigh
        | Operation::PackHighLow
        | Operation::PackHighHigh
        | Operation::PackIntoByte
        | Operation::ConvertPair
        | Operation::PackTowardZero
        | Operation::Swap
        | Operation::SwapLanes(_)
        | Operation::WriteLane
        | Operation::Bitwise(Logic::And | Logic::AndNotSecond) => true,
        _ => instruction.merges || unset_input::ignores_its_sources(instruction),
    }
}
