//! The instructions that convert between formats, and pack or unpack several values.

use super::Assignment;
use super::destination::{Destination, Rest};
use super::floats::{exponent_of, scale_by_power_of_two};
use super::function::{Function, binary, identity, ternary, unary};
use super::operands::{Operands, bit_of};
use super::source::Source;
use crate::emulator::numbers::{NarrowFloat, Number};
use crate::isa::{Operation, Part};

/// A float becomes an integer by `round`, and is kept within the integer's range. NaN becomes zero.
fn to_integer(result: Number, round: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Function {
    let (least, most) = result.range();
    unary(move |value: f64| (round(value) as i64).clamp(least, most))
}

/// Converts as C does, but for keeping integers within their range.
pub fn plain(source: Number, result: Number) -> Function {
    match (source.is_float(), result.is_float()) {
        (true, true) => identity(),
        (true, false) => to_integer(result, f64::trunc),
        (false, true) => unary(|value: i64| value as f64),
        (false, false) => {
            let (least, most) = result.range();
            unary(move |value: i64| value.clamp(least, most))
        }
    }
}

/// Maps -1 to 1, or 0 to 1, onto the integer's whole range.
fn normalizing(result: Number) -> Function {
    let (least, most) = result.range();
    let lowest = if least < 0 { -1.0 } else { 0.0 };
    to_integer(result, move |value| {
        (value.clamp(lowest, 1.0) * most as f64).round_ties_even()
    })
}

/// Returns nothing for an instruction that is no conversion, or one that is not implemented.
pub fn assignments(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let source = operands.source_number()?;
    let result = operands.result_number()?;
    let single = |function: Function, source: Source| {
        Some(vec![Assignment {
            destination: operands.result()?,
            function,
            sources: vec![source],
        }])
    };
    match operands.instruction.operation() {
        Operation::Convert if source.is_float() && source.bits() == 8 => single(
            identity(),
            element_of_source(operands, source, selected_byte(operands))?,
        ),
        Operation::Convert => single(plain(source, result), operands.source(0)?),
        Operation::ConvertByte(index) => single(
            plain(source, result),
            element_of_source(operands, source, index.into())?,
        ),
        Operation::ConvertDown => single(to_integer(result, f64::floor), operands.source(0)?),
        Operation::ConvertToNearest => single(
            to_integer(result, |value| (value + 0.5).floor()),
            operands.source(0)?,
        ),
        Operation::ConvertNormalized => single(normalizing(result), operands.source(0)?),
        Operation::ConvertOffset => {
            single(unary(|value: i64| value as f64 / 16.0), operands.source(0)?)
        }
        Operation::ConvertPair if source.bits() == 8 => unpack(operands, 2, None),
        Operation::ConvertPair | Operation::PackTowardZero => {
            pack_two(operands, result, plain(source, result))
        }
        Operation::PackNormalized => pack_two(operands, result, normalizing(result)),
        Operation::PackLowLow => pack_two(operands, source, identity()).map(as_bits),
        Operation::PackIntoByte if operands.source_count() == 3 => pack_into_byte(operands),
        Operation::ConvertScaled(count) if source.bits() < result.bits() => unpack(
            operands,
            count.into(),
            Some(operands.source_as(1, Number::Single)?),
        ),
        Operation::ConvertScaled(count) => scale_and_pack(operands, count.into()),
        Operation::ConvertRandomly => round_randomly(operands),
        _ => None,
    }
}

/// Makes the assignments move the bits of their floats as they are.
fn as_bits(mut assignments: Vec<Assignment>) -> Vec<Assignment> {
    for assignment in &mut assignments {
        assignment.sources[0].number = assignment.sources[0].number.as_bits();
        if let Destination::Value(slot) = &mut assignment.destination {
            slot.number = slot.number.as_bits();
        }
    }
    assignments
}

/// SDWA, `byte_sel` or the first two bits of `op_sel` pick the source's byte.
fn selected_byte(operands: Operands<'_>) -> u32 {
    let modifiers = &operands.instruction.modifiers;
    match modifiers.sdwa.src0_sel {
        Part::Byte(index) => index.into(),
        Part::Word(index) => 2 * u32::from(index),
        Part::Dword => u32::from(modifiers.byte_sel) | two_bits_of_op_sel(operands, 0),
    }
}

fn two_bits_of_op_sel(operands: Operands<'_>, first: usize) -> u32 {
    let op_sel = operands.instruction.modifiers.op_sel;
    u32::from(bit_of(op_sel, first)) | u32::from(bit_of(op_sel, first + 1)) << 1
}

fn element_of_source(operands: Operands<'_>, number: Number, index: u32) -> Option<Source> {
    operands.part(0, number, index * number.bits(), number.bits())
}

/// Only the exponent of a scale counts.
fn scale_exponent(scale: f64) -> i64 {
    if scale == 0.0 {
        -127
    } else {
        (exponent_of(scale) - 1).max(-127)
    }
}

/// Makes `count` wider floats of as many narrow ones, and multiplies them by `scale`.
fn unpack(operands: Operands<'_>, count: u32, scale: Option<Source>) -> Option<Vec<Assignment>> {
    let source = operands.source_number()?;
    let result = operands.result_number()?;
    let modifiers = &operands.instruction.modifiers;
    // Where a register has room for several groups of elements, a modifier picks one.
    let group = match count * source.bits() {
        8 => selected_byte(operands),
        16 => u32::from(bit_of(modifiers.op_sel, 0) || modifiers.sdwa.src0_sel == Part::Word(1)),
        _ => 0,
    };
    let function = match scale {
        Some(_) => {
            binary(|value: f64, scale: f64| scale_by_power_of_two(value, scale_exponent(scale)))
        }
        None => identity(),
    };
    // One f16 goes into the half that the last bit of `op_sel` picks.
    let first_slot = u32::from(count == 1 && result.bits() == 16 && bit_of(modifiers.op_sel, 2));
    let mut assignments = Vec::new();
    for index in 0..count {
        let mut sources = vec![element_of_source(operands, source, group * count + index)?];
        sources.extend(scale.clone());
        assignments.push(Assignment {
            destination: Destination::Value(operands.element_slot(
                result,
                first_slot + index,
                Rest::Kept,
            )?),
            function: function.clone(),
            sources,
        });
    }
    Some(assignments)
}

/// Converts two sources into neighbouring elements of the destination.
fn pack_two(operands: Operands<'_>, result: Number, function: Function) -> Option<Vec<Assignment>> {
    let instruction = operands.instruction;
    // Two bytes go into the half that the destination's name or the last bit of `op_sel` picks.
    let first_slot = if result.bits() == 8 && operands.writes_high_half(result) {
        2
    } else {
        0
    };
    let mut assignments = Vec::new();
    for index in 0..2 {
        let mut slot = operands.element_slot(result, first_slot + index as u32, Rest::Kept)?;
        slot.rounds_toward_zero = instruction.operation() == Operation::PackTowardZero;
        assignments.push(Assignment {
            destination: Destination::Value(slot),
            function: function.clone(),
            sources: vec![operands.source(index)?],
        });
    }
    Some(assignments)
}

/// Divides `count` floats by the last source, and packs them into a narrow format.
fn scale_and_pack(operands: Operands<'_>, count: u32) -> Option<Vec<Assignment>> {
    let source = operands.source_number()?;
    let result = operands.result_number()?;
    let value_operands = operands.source_count().checked_sub(1)? as u32;
    let scale = operands.source_as(value_operands as usize, Number::Single)?;
    let group = match count * result.bits() {
        8 => two_bits_of_op_sel(operands, 2),
        16 => operands.writes_high_half(result).into(),
        _ => 0,
    };
    let function =
        binary(|value: f64, scale: f64| scale_by_power_of_two(value, -scale_exponent(scale)));
    let mut assignments = Vec::new();
    for index in 0..count {
        // With two operands for the values, the elements come from each in turn.
        let operand = index.checked_rem(value_operands)? as usize;
        let offset = index / value_operands * source.bits();
        assignments.push(Assignment {
            destination: Destination::Value(operands.element_slot(
                result,
                group * count + index,
                Rest::Kept,
            )?),
            function: function.clone(),
            sources: vec![
                operands.part(operand, source, offset, source.bits())?,
                scale.clone(),
            ],
        });
    }
    Some(assignments)
}

/// The second source picks the byte of the third that the converted first one replaces.
fn pack_into_byte(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let function = ternary(|value: f64, byte: u64, word: u64| {
        let shift = 8 * (byte & 3);
        word & !(0xff << shift) | u64::from(value as u8) << shift
    });
    Some(vec![Assignment {
        destination: operands.result_as(Number::WORD)?,
        function,
        sources: operands.sources(3)?,
    }])
}

/// The high bits of the second source are added below the last bit that is kept.
fn round_randomly(operands: Operands<'_>) -> Option<Vec<Assignment>> {
    let result = operands.result_number()?;
    let dropped_bits = match result {
        Number::Narrow(NarrowFloat::FP8 | NarrowFloat::FP8_FNUZ) => 20,
        Number::Narrow(NarrowFloat::BF8 | NarrowFloat::BF8_FNUZ) => 21,
        _ => return None,
    };
    let function = binary(move |value: f64, random: u64| {
        if !value.is_finite() {
            return value;
        }
        let raised = (value as f32).to_bits() + (random >> (32 - dropped_bits)) as u32;
        f64::from(f32::from_bits(raised >> dropped_bits << dropped_bits))
    });
    let byte = u32::from(operands.instruction.modifiers.byte_sel) | two_bits_of_op_sel(operands, 2);
    Some(vec![Assignment {
        destination: Destination::Value(operands.element_slot(result, byte, Rest::Kept)?),
        function,
        sources: operands.sources(2)?,
    }])
}
