//! Addresses that code works out from `s_getpc_b64` and a distance. They are branches in all but name.

use super::Program;
use super::values::{Value, Values};
use crate::isa::{Class, Control};

/// How many instructions after the `s_getpc_b64` the distance is added at the latest.
const REACH: usize = 24;
/// How far the number may be from the distance, the rest being a constant of its own.
const SLACK: i64 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub origin: usize,
    /// The instruction that holds the distance, and which of its operands that is.
    pub holder: usize,
    operand: usize,
    /// An offset, which may lie outside the section.
    pub target: i64,
    is_negated: bool,
    excess: i64,
}

impl Address {
    /// One for each `s_getpc_b64`, or its index as the error where its use is not understood.
    pub fn all(program: &Program) -> Vec<Result<Self, usize>> {
        let is_origin: Vec<bool> = program
            .distinct()
            .iter()
            .map(|one| one.is(&["s_getpc_b64", "s_get_pc_i64"]))
            .collect();
        let origins = (0..program.len()).filter(|&index| is_origin[program.kind(index)]);
        origins
            .map(|origin| Self::from(program, origin).ok_or(origin))
            .collect()
    }

    fn from(program: &Program, origin: usize) -> Option<Self> {
        let (pair, base) = (
            program[origin].register_operand(0)?,
            program.offset(origin + 1) as i64,
        );
        let (mut values, mut numbers, mut index) = (Values::default(), Vec::new(), origin);
        values.set(pair, Some(Value::Code([base as u32].into())));
        for _ in 0..REACH {
            index = match (
                program[index].control,
                program[index].mnemonic.strip_prefix("s_cbranch_scc"),
            ) {
                (Control::Next, _) => index + 1,
                (_, Some(taken_if)) if values.scc()? != (taken_if == "1") => index + 1,
                (_, Some(_)) => program.direct_target(index)?,
                _ => return None,
            };
            let instruction = (index < program.len()).then(|| &program[index])?;
            let literal = program
                .encoding(index)
                .get(4..8)
                .and_then(|word| word.try_into().ok())
                .map(i32::from_le_bytes);
            if let Some(literal) = literal.filter(|_| instruction.class == Class::Salu) {
                let operand = instruction
                    .operands
                    .iter()
                    .position(|one| one.integer().is_some_and(|number| number as i32 == literal));
                numbers.extend(operand.map(|operand| (index, operand, i64::from(literal))));
            }
            values.step(
                instruction,
                program.offset(index + 1) as u32,
                program.is_unresolved(index),
            );
            let Value::Code(offsets) = values.get(pair)? else {
                return None;
            };
            let target = i64::from(*offsets.first()? as i32);
            if instruction.writes.overlaps(pair.nth(0)) {
                let reading = |&(holder, operand, number): &(usize, usize, i64),
                               is_negated: bool| {
                    let excess = number
                        - if is_negated {
                            base - target
                        } else {
                            target - base
                        };
                    Self {
                        origin,
                        holder,
                        operand,
                        target,
                        is_negated,
                        excess,
                    }
                };
                let readings = numbers
                    .iter()
                    .flat_map(|number| [reading(number, false), reading(number, true)]);
                return readings
                    .min_by_key(|one| one.excess.abs())
                    .filter(|one| one.excess.abs() <= SLACK);
            }
        }
        None
    }

    pub fn target_index(&self, program: &Program) -> Option<usize> {
        program.at(self.target.try_into().ok()?)?.ok()
    }

    /// The holder's text with `distance` in place of the number.
    pub fn text_with(&self, program: &Program, distance: &str) -> String {
        let (mnemonic, operands) = program[self.holder]
            .text
            .split_once(' ')
            .unwrap_or_default();
        let operands = operands.split(", ").enumerate().map(|(index, text)| {
            if index == self.operand {
                distance
            } else {
                text
            }
        });
        format!("{mnemonic} {}", operands.collect::<Vec<_>>().join(", "))
    }

    /// The number in terms of a label on the `s_getpc_b64` and one on the target. It stays right wherever code is added.
    pub fn expression(&self, origin: &str, target: &str) -> String {
        let (difference, constant) = match self.is_negated {
            true => (format!("{origin}-{target}"), self.excess + 4),
            false => (format!("{target}-{origin}"), self.excess - 4),
        };
        if constant == 0 {
            difference
        } else {
            format!("{difference}{constant:+}")
        }
    }
}
