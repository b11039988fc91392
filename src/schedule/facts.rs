//! What the branches taken so far say of scalar registers. Kernels test one counter many times, and
//! a path that takes it for 0 here and for 1 there cannot run. Nor can one that returns to another
//! place than it came from.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::terms::{Term, Terms};
use super::value_set::ValueSet;
use crate::isa::{Class, Control, Element, Instruction, Logic, Operation, RegisterSet, Registers};
use crate::program::{Flow, FlowState, Routine, Solution};

/// SCC is set exactly if `register` holds one of `values`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Condition {
    register: Registers,
    values: ValueSet,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    terms: Terms,
    /// Each of these registers holds a copy of a term.
    copies: BTreeMap<Registers, Term>,
    condition: Option<Condition>,
    /// This register holds what a scalar atomic returned.
    ticket: Option<Registers>,
    /// A branch has tested a ticket, which may rule out more than can be seen here.
    pub depends_on_other_waves: bool,
}

impl Facts {
    /// Returns what holds on every path to each of the `wanted` instructions. One that no path can
    /// reach is left out.
    pub fn before_each(flow: &Flow<'_>, wanted: &BTreeSet<usize>) -> BTreeMap<usize, Self> {
        let mut found = BTreeMap::new();
        Solution::of(flow, &Self::default()).visit_some(wanted, |facts, index| {
            found.insert(index, facts.clone());
        });
        found
    }

    fn forget(&mut self, registers: &RegisterSet) {
        self.terms.forget(registers);
        self.copies
            .retain(|&copy, term| !registers.overlaps(copy) && !registers.overlaps(term.register));
        self.ticket.take_if(|ticket| registers.overlaps(*ticket));
        self.condition.take_if(|condition| {
            registers.overlaps(condition.register) || registers.overlaps(Registers::SCC)
        });
    }

    /// Returns the values that an instruction's result can have.
    fn result_of(&self, instruction: &Instruction) -> Option<ValueSet> {
        if let Some(term) = copied_term(instruction) {
            return self.terms.values_of(term).cloned();
        }
        if !instruction.is_scalar_integer() {
            return None;
        }
        let amount = match instruction.operation() {
            Operation::Move => return Some(ValueSet::only(number(instruction, 1)? as u32 as i64)),
            Operation::Add => number(instruction, 2)?,
            Operation::Subtract => number(instruction, 2)?.wrapping_neg(),
            _ => return None,
        };
        let source = Term::whole(single_register(instruction, 1)?);
        Some(self.terms.values_of(source)?.plus(amount))
    }
}

impl FlowState for Facts {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        if !instruction.writes.has_scalars() {
            return;
        }
        let values = self.result_of(instruction);
        self.forget(&instruction.writes);
        if let Some(condition) = condition_of(instruction) {
            self.condition = Some(condition);
        }
        if instruction.destinations == 0 {
            return;
        }
        if let Some(pair) = next_address_register(instruction) {
            let offset = ValueSet::only(flow.program.offset(index + 1) as i64);
            self.terms.set(Term::whole(pair.nth(0)), offset);
        }
        let Some(result) = single_register(instruction, 0) else {
            return;
        };
        if instruction.class == Class::ScalarMemory && instruction.is_atomic() {
            self.ticket = Some(result);
        }
        if let Some(values) = values {
            self.terms.set(Term::whole(result), values);
        }
        if let Some(term) = copied_term(instruction)
            && term.register != result
        {
            self.copies.insert(result, term);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        self.forget(&routine.writes);
    }

    fn along(&self, flow: &Flow<'_>, from: usize, to: usize) -> Option<Cow<'_, Self>> {
        // Code that several places share goes back only to the one whose address it was given.
        if let Control::JumpTo(pair) = flow.program[from].control {
            let offset = ValueSet::only(flow.program.offset(to) as i64);
            let mut facts = self.clone();
            let can_return = facts.terms.narrow(Term::whole(pair.nth(0)), &offset);
            return can_return.then_some(Cow::Owned(facts));
        }
        let Some(taken_if) = flow.program[from].branches_if_scc_is() else {
            return Some(Cow::Borrowed(self));
        };
        let Some(Condition { register, values }) = &self.condition else {
            return Some(Cow::Borrowed(self));
        };
        // A branch to the next instruction tells nothing.
        if flow.targets(from) == [from + 1] {
            return Some(Cow::Borrowed(self));
        }
        let mut facts = self.clone();
        if self.ticket == Some(*register) {
            facts.depends_on_other_waves = true;
        }
        let is_taken = to != from + 1;
        let allowed = if is_taken == taken_if {
            values.clone()
        } else {
            values.complement()
        };
        if !facts.terms.narrow(Term::whole(*register), &allowed) {
            return None;
        }
        if let Some(&original) = self.copies.get(register)
            && !facts.terms.narrow(original, &allowed)
        {
            return None;
        }
        Some(Cow::Owned(facts))
    }

    /// Keeps what holds on both paths.
    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = self.terms.merge(&other.terms);
        let copies_before = self.copies.len();
        self.copies
            .retain(|copy, term| other.copies.get(copy) == Some(term));
        has_changed |= self.copies.len() != copies_before;
        if self.condition.is_some() && self.condition != other.condition {
            self.condition = None;
            has_changed = true;
        }
        if self.ticket.is_some() && self.ticket != other.ticket {
            self.ticket = None;
            has_changed = true;
        }
        if self.depends_on_other_waves && !other.depends_on_other_waves {
            self.depends_on_other_waves = false;
            has_changed = true;
        }
        has_changed
    }
}

fn single_register(instruction: &Instruction, operand: usize) -> Option<Registers> {
    instruction
        .register_operand(operand)
        .filter(|registers| registers.count == 1)
}

/// Returns the pair into which it puts the address of the next instruction.
fn next_address_register(instruction: &Instruction) -> Option<Registers> {
    match instruction.operation() {
        Operation::GetPc | Operation::Call | Operation::SwapPc => instruction.register_operand(0),
        _ => None,
    }
}

fn number(instruction: &Instruction, operand: usize) -> Option<i64> {
    instruction.operands.get(operand)?.integer()
}

/// Returns the bits that a scalar move, or an AND with a constant, copies.
fn copied_term(instruction: &Instruction) -> Option<Term> {
    if !instruction.is_scalar_integer() {
        return None;
    }
    match instruction.operation() {
        Operation::Move => Some(Term::whole(single_register(instruction, 1)?)),
        Operation::Bitwise(Logic::And) => Some(Term {
            register: single_register(instruction, 1).or(single_register(instruction, 2))?,
            mask: number(instruction, 1).or(number(instruction, 2))? as u32,
        }),
        _ => None,
    }
}

/// Reads a scalar comparison of a register with a constant.
fn condition_of(instruction: &Instruction) -> Option<Condition> {
    let comparison = instruction.opcode.comparison?;
    let is_signed = match (instruction.class, instruction.opcode.element?) {
        (Class::Salu, Element::Signed(32)) => true,
        (Class::Salu, Element::Unsigned(32)) => false,
        _ => return None,
    };
    let mut constant = number(instruction, 1)?;
    if is_signed && instruction.operation() == Operation::CompareShort {
        constant = i64::from(constant as i16);
    }
    Some(Condition {
        register: single_register(instruction, 0)?,
        values: ValueSet::passing(comparison, is_signed, constant)?,
    })
}
