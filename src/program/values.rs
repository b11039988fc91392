//! What scalar registers are known to hold: enough to follow computed branches and loads of arguments.

use std::rc::Rc;

use crate::isa::{Class, Instruction, Operand, RegisterSet, Registers};

/// A pointer that takes more values than this is being stepped by a loop.
const MAX_ADDRESSES: usize = 256;

/// Of a 64-bit address only the low register is followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(u32),
    /// One of these offsets in the section, which are sorted.
    Code(Rc<[u32]>),
    /// This many bytes past the start of the kernel's arguments.
    Arguments(u32),
}

impl Value {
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

    fn or(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Self::Code(these), Self::Code(those)) => {
                let all: std::collections::BTreeSet<u32> =
                    these.iter().chain(those.iter()).copied().collect();
                (all.len() <= MAX_ADDRESSES).then(|| Self::Code(all.into_iter().collect()))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(Vec<(Registers, Value)>);

impl Values {
    pub fn get(&self, registers: Registers) -> Option<&Value> {
        self.0
            .iter()
            .find(|(known, _)| *known == registers.nth(0))
            .map(|(_, value)| value)
    }

    pub fn set(&mut self, register: Registers, value: Option<Value>) {
        self.0.extend(value.map(|value| (register.nth(0), value)));
    }

    pub fn forget(&mut self, registers: &RegisterSet) {
        self.0
            .retain(|&(register, _)| !registers.overlaps(register));
    }

    /// Keeps what holds on both paths, and returns whether that is a change.
    pub fn merge(&mut self, other: &Self) -> bool {
        let merged = Self(
            self.0
                .iter()
                .filter_map(|(register, value)| Some((*register, value.or(other.get(*register)?)?)))
                .collect(),
        );
        std::mem::replace(self, merged) != *self
    }

    pub fn of(&self, operand: &Operand) -> Option<Value> {
        match operand {
            Operand::Integer(number) => Some(Value::Constant(*number as u32)),
            Operand::Absent => Some(Value::Constant(0)),
            other => self.get(other.registers()?).cloned(),
        }
    }

    pub fn scc(&self) -> Option<bool> {
        self.get(Registers::SCC)
            .map(|value| *value != Value::Constant(0))
    }

    /// `end` is the offset of the next instruction. `is_unresolved` says that its literal is not yet the real one.
    pub fn step(&mut self, instruction: &Instruction, end: u32, is_unresolved: bool) {
        if !instruction.writes.has_scalars() {
            return;
        }
        let result = (instruction.class == Class::Salu && !is_unresolved)
            .then(|| self.result(instruction, end))
            .flatten();
        self.forget(&instruction.writes);
        let destination = if instruction.destinations == 0 {
            Some(Registers::SCC)
        } else {
            instruction.register_operand(0)
        };
        destination
            .into_iter()
            .for_each(|register| self.set(register, result.clone()));
    }

    fn result(&self, instruction: &Instruction, end: u32) -> Option<Value> {
        use Value::Constant;
        let source =
            |index: usize| self.of(instruction.operands.get(instruction.destinations + index)?);
        let constant = |index: usize| {
            if let Constant(value) = source(index)? {
                Some(value)
            } else {
                None
            }
        };
        let name = instruction.mnemonic.as_str();
        match name {
            "s_getpc_b64" => Some(Value::Code([end].into())),
            "s_mov_b32" | "s_mov_b64" => source(0),
            "s_movk_i32" => Some(Constant(constant(0)? as i16 as u32)),
            "s_abs_i32" => Some(Constant((constant(0)? as i32).unsigned_abs())),
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" | "s_add_nc_u64" => {
                match constant(1) {
                    Some(amount) => Some(source(0)?.plus(amount)),
                    None => Some(source(1)?.plus(constant(0)?)),
                }
            }
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" | "s_sub_nc_u64" => {
                Some(source(0)?.plus(constant(1)?.wrapping_neg()))
            }
            "s_cselect_b32" | "s_cselect_b64" => source(0)?.or(&source(1)?),
            _ => {
                let (test, kind) = name.strip_prefix("s_cmp_")?.split_once('_')?;
                let order = match kind {
                    "u32" => constant(0)?.cmp(&constant(1)?),
                    "i32" => (constant(0)? as i32).cmp(&(constant(1)? as i32)),
                    _ => return None,
                };
                let tests = [
                    ("eq", order.is_eq()),
                    ("lg", order.is_ne()),
                    ("lt", order.is_lt()),
                    ("le", order.is_le()),
                    ("gt", order.is_gt()),
                    ("ge", order.is_ge()),
                ];
                tests
                    .into_iter()
                    .find(|&(known, _)| known == test)
                    .map(|(_, holds)| Constant(holds.into()))
            }
        }
    }
}
