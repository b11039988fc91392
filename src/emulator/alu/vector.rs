//! The assignments of the vector ALU's instructions.

use super::destination::{Destination, Rest};
use super::function::{Function, identity, ternary};
use super::operands::{Operands, bit_of, part_of};
use super::source::{Place, Source};
use super::{Assignment, conversions, division, floats, integers};
use crate::emulator::numbers::Number;
use crate::isa::{Element, Family, Instruction, Operation, Registers, Trait};

pub fn assignments(instruction: &Instruction, family: Family) -> Option<Vec<Assignment>> {
    let operands = Operands {
        instruction,
        family,
    };
    match instruction.operation() {
        _ if instruction.has(Trait::Packed) => packed(operands),
        Operation::Compare | Operation::Classify => compare(operands),
        Operation::Swap => swap(operands),
        Operation::Dot(_) => dot(operands),
        Operation::MixedMultiplyAdd => mixed_multiply_add(operands),
        _ => conversions::assignments(operands).or_else(|| regular(operands)),
    }
}

fn function(operands: Operands<'_>) -> Option<Function> {
    let instruction = operands.instruction;
    let number = operands.source_number()?;
    match instruction.operation() {
        Operation::Select => Some(ternary(
            |a: u64, b, takes_second: bool| if takes_second { b } else { a },
        )),
        Operation::TruthTable => Some(integers::truth_table(instruction.modifiers.bitop3)),
        Operation::DivideScale => Some(division::scaled_operand(number)),
        Operation::DivideMultiplyAdd => Some(division::multiply_add_and_unscale(number)),
        Operation::DivideFixup => Some(division::fix_up()),
        _ if number.is_float() => floats::function(instruction.opcode, number),
        operation => integers::function(operation, number),
    }
}

/// Most instructions give one function of their sources to one register, and a few also a mask.
fn regular(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    let operation = instruction.operation();
    let takes_mask = instruction.has(Trait::TakesLaneMask);
    let mut sources = operands.sources(operands.source_count().checked_sub(takes_mask.into())?)?;
    if instruction.has(Trait::Reversed) && sources.len() >= 2 {
        sources.swap(0, 1);
    }
    if instruction.has(Trait::Accumulates) {
        sources.push(operands.old_result(operands.result_number()?)?);
    }
    if takes_mask || instruction.has(Trait::ReadsVcc) {
        sources.push(operands.lane_condition()?);
    }
    if matches!(
        operation,
        Operation::CountLowLanesBelow | Operation::CountHighLanesBelow
    ) {
        sources.push(Source::new(Place::LaneNumber, Number::WORD));
    }
    let mut assignments = vec![Assignment {
        destination: operands.result()?,
        function: function(operands)?,
        sources: sources.clone(),
    }];
    if instruction.destinations == 2 {
        let number = operands.source_number()?;
        let function = match operation {
            Operation::DivideScale => division::scales_quotient(number),
            _ => integers::overflow(operation, number)?,
        };
        assignments.push(Assignment {
            destination: operands.mask_result(1)?,
            function,
            sources,
        });
    }
    Some(assignments)
}

/// `op_sel` picks the sources of the low result, and `op_sel_hi` those of the high one.
fn packed(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    let modifiers = &instruction.modifiers;
    let number = operands.result_number()?;
    let bits = number.bits();
    let mut assignments = Vec::new();
    for half in 0..2 {
        let mut sources = Vec::new();
        for index in 0..operands.source_count() {
            let is_high = match modifiers.op_sel_hi {
                _ if half == 0 || instruction.operation() == Operation::Move => {
                    bit_of(modifiers.op_sel, index)
                }
                Some(list) => list.get(index),
                None => true,
            };
            let offset = if is_high { bits } else { 0 };
            let mut source = operands.part(index, operands.number(index)?, offset, bits)?;
            source.negated ^= bit_of([modifiers.neg_lo, modifiers.neg_hi][half], index);
            sources.push(source);
        }
        if instruction.has(Trait::Reversed) && sources.len() >= 2 {
            sources.swap(0, 1);
        }
        if instruction.has(Trait::Accumulates) {
            sources.push(part_of(
                instruction.operands.first()?,
                number,
                half as u32 * bits,
                bits,
            )?);
        }
        // A packed move takes its low result from the first source, and its high from the second.
        if instruction.operation() == Operation::Move {
            sources = vec![sources.get(half)?.clone()];
        }
        assignments.push(Assignment {
            destination: Destination::Value(operands.element_slot(
                number,
                half as u32,
                Rest::Kept,
            )?),
            function: function(operands)?,
            sources,
        });
    }
    Some(assignments)
}

fn compare(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    let number = operands.source_number()?;
    let mut sources = operands.sources(2)?;
    let function = match instruction.opcode.comparison {
        Some(comparison) => integers::comparison(comparison, number),
        None => {
            sources[0].number = number.as_bits();
            floats::classify(number)
        }
    };
    let mut destinations = Vec::new();
    if instruction.destinations > 0 {
        destinations.push(operands.mask_result(0)?);
    }
    if instruction.has(Trait::WritesExec) {
        destinations.push(Destination::LaneMask(Registers::EXEC.number()));
    }
    let assign = |destination| Assignment {
        destination,
        function: function.clone(),
        sources: sources.clone(),
    };
    Some(destinations.into_iter().map(assign).collect())
}

fn swap(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let number = operands.result_number()?;
    let mut sides = Vec::new();
    for operand in &operands.instruction.operands {
        sides.push(part_of(operand, number, 0, number.bits())?);
    }
    let mut assignments = Vec::new();
    for (target, source) in sides.iter().zip(sides.iter().rev()) {
        let Place::Field(field) = target.place else {
            return None;
        };
        let mut slot = operands.slot(number)?;
        slot.field = field;
        slot.rest = Rest::Kept;
        assignments.push(Assignment {
            destination: Destination::Value(slot),
            function: identity(),
            sources: vec![source.clone()],
        });
    }
    Some(assignments)
}

fn dot(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    let modifiers = &instruction.modifiers;
    let result = operands.result_number()?;
    let mut factors = Vec::new();
    let mut sources = Vec::new();
    for (index, element) in instruction
        .opcode
        .factor_elements()?
        .into_iter()
        .enumerate()
    {
        let mut factor = Number::of(element, operands.family)?;
        let is_negated = [modifiers.neg_lo, modifiers.neg_hi].map(|list| bit_of(list, index));
        let mut source = operands.part(index, factor, 0, 32)?;
        // The bits that negate floats say of these integers that they have a sign.
        match element {
            Element::EitherSign(bits) if is_negated[0] => factor = Number::Signed(bits.into()),
            Element::EitherSign(_) => {}
            _ if is_negated != [false; 2] || source.negated || source.absolute => return None,
            _ => {}
        }
        source.number = Number::WORD;
        factors.push(factor);
        sources.push(source);
    }
    let selects_halves =
        modifiers.op_sel_hi.is_some() || bit_of(modifiers.op_sel, 0) || bit_of(modifiers.op_sel, 1);
    if selects_halves {
        return None;
    }
    let mut addend = if instruction.has(Trait::Accumulates) {
        operands.old_result(result)?
    } else {
        operands.source_as(2, result)?
    };
    addend.negated ^= result.is_float() && bit_of(modifiers.neg_lo, 2);
    sources.push(addend);
    Some(vec![Assignment {
        destination: operands.result()?,
        function: floats::dot([factors[0], factors[1]], result),
        sources,
    }])
}

/// `op_sel_hi` says which sources are f16, and `op_sel` in which half of their register.
fn mixed_multiply_add(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    let modifiers = &instruction.modifiers;
    let mut sources = Vec::new();
    for index in 0..3 {
        sources.push(match bit_of(modifiers.op_sel_hi, index) {
            true if bit_of(modifiers.op_sel, index) => {
                operands.part(index, Number::HALF, 16, 16)?
            }
            true => operands.part(index, Number::HALF, 0, 16)?,
            false => operands.part(index, Number::Single, 0, 32)?,
        });
    }
    let result = operands.result_number()?;
    let slot =
        operands.element_slot(result, instruction.has(Trait::HighHalf).into(), Rest::Kept)?;
    let function = if result == Number::Single {
        ternary(floats::fused_single)
    } else {
        ternary(f64::mul_add)
    };
    Some(vec![Assignment {
        destination: Destination::Value(slot),
        function,
        sources,
    }])
}
