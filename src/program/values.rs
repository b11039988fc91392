//! What scalar registers are known to hold: enough to follow computed branches and loads of
//! arguments.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Program;
use crate::isa::{Comparison, Element, Instruction, Operand, Operation, RegisterSet, Registers};

/// A pointer that takes more values than this is being stepped by a loop.
const MAX_ADDRESSES: usize = 256;

/// Of a 64-bit address, only the low register is followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(u32),
    /// It is one of these offsets in the section, which are sorted.
    Code(Rc<[u32]>),
    /// It points this many bytes past the start of the kernel's arguments.
    Arguments(u32),
}

impl Value {
    fn constant(&self) -> Option<u32> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => None,
        }
    }

    fn plus(&self, amount: u32) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.wrapping_add(amount)),
            Self::Arguments(offset) => Self::Arguments(offset.wrapping_add(amount)),
            Self::Code(offsets) => Self::Code(
                offsets
                    .iter()
                    .map(|offset| offset.wrapping_add(amount))
                    .collect(),
            ),
        }
    }

    /// Returns what is known of a register that holds either value.
    fn or(&self, other: &Self) -> Option<Self> {
        if self == other {
            return Some(self.clone());
        }
        let (Self::Code(these), Self::Code(those)) = (self, other) else {
            return None;
        };
        let all: BTreeSet<u32> = these.iter().chain(those.iter()).copied().collect();
        if all.len() > MAX_ADDRESSES {
            return None;
        }
        Some(Self::Code(all.into_iter().collect()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Known {
    register: Registers,
    value: Value,
}

/// Few registers are known at once, so a list is quicker than a map.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(Vec<Known>);

impl Values {
    pub fn get(&self, registers: Registers) -> Option<&Value> {
        let known = self
            .0
            .iter()
            .find(|known| known.register == registers.nth(0))?;
        Some(&known.value)
    }

    /// The register must not have a value yet.
    pub fn set(&mut self, registers: Registers, value: Value) {
        self.0.push(Known {
            register: registers.nth(0),
            value,
        });
    }

    pub fn forget(&mut self, registers: &RegisterSet) {
        self.0.retain(|known| !registers.overlaps(known.register));
    }

    /// Keeps what holds on both paths, and returns whether that is a change.
    pub fn merge(&mut self, other: &Self) -> bool {
        let known_before = self.0.len();
        let mut has_grown = false;
        self.0.retain_mut(|known| {
            let Some(theirs) = other.get(known.register) else {
                return false;
            };
            if *theirs == known.value {
                return true;
            }
            let Some(either) = known.value.or(theirs) else {
                return false;
            };
            has_grown |= either != known.value;
            known.value = either;
            true
        });
        has_grown || self.0.len() != known_before
    }

    pub fn of(&self, operand: &Operand) -> Option<Value> {
        match operand {
            Operand::Integer(number) | Operand::Literal(number) => {
                Some(Value::Constant(*number as u32))
            }
            Operand::Absent => Some(Value::Constant(0)),
            other => self.get(other.registers()?).cloned(),
        }
    }

    /// Says whether a branch on SCC is taken, if SCC is known.
    pub fn takes_branch(&self, branch: &Instruction) -> Option<bool> {
        let taken_if = branch.branches_if_scc_is()?;
        let is_set = *self.get(Registers::SCC)? != Value::Constant(0);
        Some(is_set == taken_if)
    }

    pub fn step(&mut self, program: &Program, index: usize) {
        let instruction = &program[index];
        if !instruction.writes.has_scalars() {
            return;
        }
        let result = self.result(program, index);
        self.forget(&instruction.writes);
        let destination = match instruction.destinations {
            0 => Some(Registers::SCC),
            _ => instruction.register_operand(0),
        };
        if let Some(destination) = destination
            && let Some(result) = result
        {
            self.set(destination, result);
        }
    }

    fn result(&self, program: &Program, index: usize) -> Option<Value> {
        let instruction = &program[index];
        // The literal of an unresolved instruction is not yet the real one.
        if !instruction.is_scalar_integer() || program.is_unresolved(index) {
            return None;
        }
        let sources = instruction.operands.get(instruction.destinations..)?;
        let source = |index: usize| self.of(sources.get(index)?);
        let constant = |index: usize| source(index)?.constant();
        match instruction.operation() {
            Operation::GetPc => Some(Value::Code([program.offset(index + 1) as u32].into())),
            Operation::Move => source(0),
            Operation::MoveShort => Some(Value::Constant(constant(0)? as i16 as u32)),
            Operation::Absolute => Some(Value::Constant((constant(0)? as i32).unsigned_abs())),
            Operation::Add => match constant(1) {
                Some(amount) => Some(source(0)?.plus(amount)),
                None => Some(source(1)?.plus(constant(0)?)),
            },
            Operation::Subtract => Some(source(0)?.plus(constant(1)?.wrapping_neg())),
            Operation::Select => source(0)?.or(&source(1)?),
            Operation::Compare => {
                let holds = compare(instruction, constant(0)?, constant(1)?)?;
                Some(Value::Constant(holds.into()))
            }
            _ => None,
        }
    }
}

fn compare(instruction: &Instruction, left: u32, right: u32) -> Option<bool> {
    let order = match instruction.opcode.element? {
        Element::Unsigned(32) => left.cmp(&right),
        Element::Signed(32) => (left as i32).cmp(&(right as i32)),
        _ => return None,
    };
    match instruction.opcode.comparison? {
        Comparison::Equal => Some(order.is_eq()),
        Comparison::LessOrGreater => Some(order.is_ne()),
        Comparison::Less => Some(order.is_lt()),
        Comparison::LessOrEqual => Some(order.is_le()),
        Comparison::Greater => Some(order.is_gt()),
        Comparison::GreaterOrEqual => Some(order.is_ge()),
        _ => None,
    }
}
