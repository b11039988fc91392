//! Addresses that code works out from `s_getpc_b64` and a distance. They are branches in all but
//! name.

use super::Program;
use super::values::{Value, Values};
use crate::isa::{Class, Control, Operation};

/// The distance is looked for in this many instructions after the `s_getpc_b64`.
const REACH: usize = 24;
/// The number may differ from the distance by this many bytes, which another instruction adds.
const SLACK: i64 = 32;
/// `s_getpc_b64` gives the address of the next instruction, which is this far from its own label.
const GET_PC_BYTES: i64 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// This is the index of the `s_getpc_b64`.
    pub origin: usize,
    /// This is the index of the instruction that holds the distance.
    pub holder: usize,
    /// This is an offset, which may lie outside the section.
    pub target: i64,
    /// The distance is this operand of the holder.
    operand: usize,
    /// The number is subtracted, so it counts from the target back to the origin.
    is_negated: bool,
    /// The number is greater than the distance by this much.
    excess: i64,
}

/// An `s_getpc_b64` whose use is not understood.
#[derive(Clone, Copy, Debug)]
pub struct UnknownAddress {
    pub origin: usize,
}

/// A literal of a scalar instruction, which may be the distance.
struct Literal {
    holder: usize,
    operand: usize,
    value: i64,
}

impl Address {
    /// Returns one result for each `s_getpc_b64` of the section.
    pub fn all(program: &Program) -> Vec<Result<Self, UnknownAddress>> {
        let mut all = Vec::new();
        for origin in 0..program.len() {
            if program[origin].operation() == Operation::GetPc {
                all.push(Self::from_origin(program, origin).ok_or(UnknownAddress { origin }));
            }
        }
        all
    }

    /// Runs the code after the `s_getpc_b64` until it changes the address.
    fn from_origin(program: &Program, origin: usize) -> Option<Self> {
        let pair = program[origin].register_operand(0)?;
        let mut values = Values::default();
        values.step(program, origin);
        let mut literals = Vec::new();
        let mut index = origin;
        for _ in 0..REACH {
            index = only_successor(program, index, &values)?;
            let instruction = program.get(index)?;
            literals.extend(Literal::of(program, index));
            values.step(program, index);
            let Value::Code(offsets) = values.get(pair)? else {
                return None;
            };
            if instruction.writes.overlaps(pair.nth(0)) {
                let target = i64::from(*offsets.first()? as i32);
                return Self::with_nearest(program, origin, target, &literals);
            }
        }
        None
    }

    /// Takes the literal that is nearest to the distance, with either sign, as its holder.
    fn with_nearest(
        program: &Program,
        origin: usize,
        target: i64,
        literals: &[Literal],
    ) -> Option<Self> {
        let forward = target - program.offset(origin + 1) as i64;
        let mut candidates = Vec::new();
        for literal in literals {
            for (is_negated, distance) in [(false, forward), (true, -forward)] {
                candidates.push(Self {
                    origin,
                    holder: literal.holder,
                    target,
                    operand: literal.operand,
                    is_negated,
                    excess: literal.value - distance,
                });
            }
        }
        let nearest = candidates
            .into_iter()
            .min_by_key(|address| address.excess.abs())?;
        (nearest.excess.abs() <= SLACK).then_some(nearest)
    }

    pub fn target_index(&self, program: &Program) -> Option<usize> {
        program.index_at(self.target.try_into().ok()?)
    }

    /// Returns the holder's text with `distance` in place of the number.
    pub fn text_with(&self, program: &Program, distance: &str) -> String {
        let (mnemonic, operands) = program[self.holder]
            .text
            .split_once(' ')
            .unwrap_or_default();
        let mut operands: Vec<&str> = operands.split(", ").collect();
        if let Some(number) = operands.get_mut(self.operand) {
            *number = distance;
        }
        format!("{mnemonic} {}", operands.join(", "))
    }

    /// Writes the number in terms of a label on the `s_getpc_b64` and one on the target, so that it
    /// stays right wherever code is added.
    pub fn expression(&self, origin: &str, target: &str) -> String {
        let (difference, constant) = if self.is_negated {
            (format!("{origin}-{target}"), self.excess + GET_PC_BYTES)
        } else {
            (format!("{target}-{origin}"), self.excess - GET_PC_BYTES)
        };
        if constant == 0 {
            return difference;
        }
        format!("{difference}{constant:+}")
    }
}

impl Literal {
    fn of(program: &Program, holder: usize) -> Option<Self> {
        let instruction = &program[holder];
        if instruction.class != Class::Salu {
            return None;
        }
        let second_word = program.encoding(holder).get(4..8)?;
        let value = i32::from_le_bytes(second_word.try_into().ok()?);
        let operand = instruction.operands.iter().position(|operand| {
            operand
                .integer()
                .is_some_and(|number| number as i32 == value)
        });
        Some(Self {
            holder,
            operand: operand?,
            value: value.into(),
        })
    }
}

/// Returns the instruction that runs next, if `values` leave no doubt about it.
fn only_successor(program: &Program, index: usize, values: &Values) -> Option<usize> {
    if program[index].control == Control::Next {
        return Some(index + 1);
    }
    if values.takes_branch(&program[index])? {
        program.direct_target(index)
    } else {
        Some(index + 1)
    }
}
