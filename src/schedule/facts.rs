//! What the branches taken so far say of scalar registers. Kernels test one counter many times, and
//! a path that takes it for 0 here and for 1 there cannot run. Nor can one that returns to another
//! place than it came from.

use std::collections::{BTreeMap, BTreeSet};

use super::value_set::ValueSet;
use crate::isa::{Class, Control, Element, Instruction, Logic, Operation, RegisterSet, Registers};
use crate::program::{Flow, FlowState, Routine, Solution};

/// A set that has grown this often at one place is being stepped by a loop.
const MAX_GROWTH: u8 = 20;
/// A chain of tests that cuts a set into more ranges tells nothing more. Real kernels test for a
/// few values.
const MAX_RANGES: usize = 64;

/// Some bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    register: Registers,
    mask: u32,
}

impl Term {
    fn whole(register: Registers) -> Self {
        Self {
            register,
            mask: u32::MAX,
        }
    }
}

/// The values that a term can have.
#[derive(Clone, Debug)]
struct Possible {
    values: ValueSet,
    times_grown: u8,
}

impl Possible {
    fn new(values: ValueSet) -> Self {
        Self {
            values,
            times_grown: 0,
        }
    }
}

/// SCC is set exactly if `register` holds one of `values`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Condition {
    register: Registers,
    values: ValueSet,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    terms: BTreeMap<Term, Possible>,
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
        Solution::of(flow, &Self::default()).visit(|facts, index| {
            if wanted.contains(&index) {
                found.insert(index, facts.clone());
            }
        });
        found
    }

    fn forget(&mut self, registers: &RegisterSet) {
        self.terms
            .retain(|term, _| !registers.overlaps(term.register));
        self.copies
            .retain(|&copy, term| !registers.overlaps(copy) && !registers.overlaps(term.register));
        self.ticket.take_if(|ticket| registers.overlaps(*ticket));
        self.condition.take_if(|condition| {
            registers.overlaps(condition.register) || registers.overlaps(Registers::SCC)
        });
    }

    fn values_of(&self, term: Term) -> Option<&ValueSet> {
        Some(&self.terms.get(&term)?.values)
    }

    /// Returns the values that an instruction's result can have.
    fn result_of(&self, instruction: &Instruction) -> Option<ValueSet> {
        if let Some(term) = copied_term(instruction) {
            return self.values_of(term).cloned();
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
        Some(self.values_of(source)?.plus(amount))
    }

    /// Keeps only those values of a term that are in `allowed`, and returns whether any are left.
    fn narrow(&mut self, term: Term, allowed: &ValueSet) -> bool {
        let possible = self
            .terms
            .entry(term)
            .or_insert(Possible::new(allowed.clone()));
        let left = possible.values.intersection(allowed);
        if left.is_empty() {
            return false;
        }
        if left.range_count() <= MAX_RANGES {
            possible.values = left;
        }
        true
    }

    /// Returns whether that is a change.
    fn merge_terms(&mut self, other: &Self) -> bool {
        let known_before = self.terms.len();
        let mut has_grown = false;
        self.terms.retain(|&term, possible| {
            let Some(theirs) = other.values_of(term) else {
                return false;
            };
            if *theirs == possible.values {
                return true;
            }
            let either = possible.values.union(theirs);
            if either != possible.values {
                possible.values = either;
                possible.times_grown += 1;
                has_grown = true;
            }
            possible.times_grown < MAX_GROWTH
        });
        has_grown || self.terms.len() != known_before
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
            self.terms
                .insert(Term::whole(pair.nth(0)), Possible::new(offset));
        }
        let Some(result) = single_register(instruction, 0) else {
            return;
        };
        if instruction.class == Class::ScalarMemory && instruction.is_atomic() {
            self.ticket = Some(result);
        }
        if let Some(values) = values {
            self.terms
                .insert(Term::whole(result), Possible::new(values));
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

    fn along(&self, flow: &Flow<'_>, from: usize, to: usize) -> Option<Self> {
        let mut facts = self.clone();
        // Code that several places share goes back only to the one whose address it was given.
        if let Control::JumpTo(pair) = flow.program[from].control {
            let offset = ValueSet::only(flow.program.offset(to) as i64);
            return facts
                .narrow(Term::whole(pair.nth(0)), &offset)
                .then_some(facts);
        }
        let Some(taken_if) = flow.program[from].branches_if_scc_is() else {
            return Some(facts);
        };
        let Some(Condition { register, values }) = &self.condition else {
            return Some(facts);
        };
        // A branch to the next instruction tells nothing.
        if flow.targets(from) == [from + 1] {
            return Some(facts);
        }
        if self.ticket == Some(*register) {
            facts.depends_on_other_waves = true;
        }
        let is_taken = to != from + 1;
        let allowed = if is_taken == taken_if {
            values.clone()
        } else {
            values.complement()
        };
        if !facts.narrow(Term::whole(*register), &allowed) {
            return None;
        }
        if let Some(&original) = self.copies.get(register)
            && !facts.narrow(original, &allowed)
        {
            return None;
        }
        Some(facts)
    }

    /// Keeps what holds on both paths.
    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = self.merge_terms(other);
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
