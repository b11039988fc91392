//! The assignments of the scalar ALU's instructions.

use super::destination::{Destination, Rest, Slot};
use super::function::{Function, binary, identity, ternary};
use super::operands::{Operands, scalar_source};
use super::source::{Place, Source};
use super::{Assignment, conversions, floats, integers};
use crate::emulator::numbers::{Number, sign_extend};
use crate::isa::{Comparison, Family, Instruction, Logic, Operation, Registers, Trait};

fn scc() -> Source {
    Source::register(Registers::SCC, Number::WORD)
}

/// The last operand's 16 bits, which are extended by the sign of `number`.
fn short_immediate(operands: Operands<'_>, number: Number) -> Option<Source> {
    let bits = operands.instruction.operands.last()?.integer()? as u64 & 0xffff;
    let extended = if number.is_signed() {
        sign_extend(bits, 16) as u64
    } else {
        bits
    };
    Some(Source::new(Place::Constant(extended), number))
}

pub fn assignments(
    instruction: &Instruction,
    family: Family,
    wave_size: u32,
) -> Option<Vec<Assignment>> {
    let operands = Operands {
        instruction,
        family,
    };
    let number = operands.source_number()?;
    match instruction.operation() {
        Operation::SaveExec(logic) | Operation::WriteExec(logic) => {
            return with_exec(operands, logic, wave_size);
        }
        Operation::PackTowardZero => return conversions::assignments(operands),
        Operation::PackLowLow => return pack(operands, [0, 0]),
        Operation::PackLowHigh => return pack(operands, [0, 16]),
        Operation::PackHighLow => return pack(operands, [16, 0]),
        Operation::PackHighHigh => return pack(operands, [16, 16]),
        _ => {}
    }
    let sources = sources(operands, number)?;
    let function = function(operands, number)?;
    let mut assignments = Vec::new();
    if instruction.has(Trait::WritesScc) {
        let result_bits = if instruction.destinations > 0 {
            operands.result_number()?.bits()
        } else {
            1
        };
        assignments.push(Assignment {
            destination: Destination::Scc { bits: result_bits },
            function: special_scc(instruction.operation(), number).unwrap_or(function.clone()),
            sources: sources.clone(),
        });
    }
    if instruction.destinations > 0 {
        assignments.push(Assignment {
            destination: operands.result()?,
            function,
            sources,
        });
    }
    Some(assignments)
}

fn sources(operands: Operands<'_>, number: Number) -> Option<Vec<Source>> {
    let instruction = operands.instruction;
    Some(match instruction.operation() {
        Operation::MoveShort => vec![short_immediate(operands, number)?],
        Operation::AddShort | Operation::MultiplyShort => vec![
            operands.old_result(number)?,
            short_immediate(operands, number)?,
        ],
        Operation::CompareShort => vec![operands.source(0)?, short_immediate(operands, number)?],
        Operation::MoveIfScc => vec![operands.source(0)?, operands.old_result(number)?, scc()],
        Operation::MoveShortIfScc => vec![
            short_immediate(operands, number)?,
            operands.old_result(number)?,
            scc(),
        ],
        Operation::ConvertHighHalf => vec![operands.part(0, number, 16, 16)?],
        Operation::CountOnes => vec![operands.source(0)?, Source::new(Place::Constant(0), number)],
        _ => {
            let mut sources = operands.sources(operands.source_count())?;
            if instruction.has(Trait::Accumulates) {
                sources.push(operands.old_result(number)?);
            }
            if instruction.has(Trait::ReadsScc) {
                sources.push(scc());
            }
            sources
        }
    })
}

fn function(operands: Operands<'_>, number: Number) -> Option<Function> {
    let opcode = operands.instruction.opcode;
    let offset_mask = u64::from(number.bits() - 1);
    match opcode.operation {
        Operation::Select | Operation::MoveIfScc | Operation::MoveShortIfScc => {
            Some(ternary(|a: u64, b, scc: bool| if scc { a } else { b }))
        }
        Operation::Compare | Operation::CompareShort => {
            Some(integers::comparison(opcode.comparison?, number))
        }
        Operation::Convert | Operation::ConvertHighHalf => {
            Some(conversions::plain(number, operands.result_number()?))
        }
        // One operand holds both the offset and the count.
        Operation::ExtractBits => Some(binary(move |value, field: u64| {
            integers::extract_bits(value, field & offset_mask, field >> 16 & 0x7f, number)
        })),
        _ if number.is_float() => floats::function(opcode, number),
        operation => integers::function(operation, number),
    }
}

/// The function for SCC, unless it just says whether the result is other than zero.
fn special_scc(operation: Operation, number: Number) -> Option<Function> {
    match operation {
        Operation::Min => Some(integers::comparison(Comparison::Less, number)),
        Operation::Max => Some(integers::comparison(Comparison::GreaterOrEqual, number)),
        _ => integers::overflow(operation, number),
    }
}

fn with_exec(operands: Operands<'_>, logic: Logic, wave_size: u32) -> Option<Vec<Assignment>> {
    let number = operands.source_number()?;
    if number.bits() < wave_size {
        return None;
    }
    let old_exec = Source::register(Registers::EXEC, number);
    let new_exec = |destination| {
        Some(Assignment {
            destination,
            function: integers::logic(logic),
            sources: vec![
                scalar_source(operands.operand(0)?, number)?,
                old_exec.clone(),
            ],
        })
    };
    let mut result = new_exec(operands.result()?)?;
    if let Operation::SaveExec(_) = operands.instruction.operation() {
        result.function = identity();
        result.sources = vec![old_exec.clone()];
    }
    Some(vec![
        result,
        new_exec(Destination::Value(Slot::new(Registers::EXEC, number)))?,
        new_exec(Destination::Scc {
            bits: number.bits(),
        })?,
    ])
}

/// `offsets` are those of the half that is taken from each source.
fn pack(operands: Operands<'_>, offsets: [u32; 2]) -> Option<Vec<Assignment>> {
    let half = Number::Unsigned(16);
    let mut assignments = Vec::new();
    for (index, offset) in offsets.into_iter().enumerate() {
        assignments.push(Assignment {
            destination: Destination::Value(operands.element_slot(
                half,
                index as u32,
                Rest::Kept,
            )?),
            function: identity(),
            sources: vec![operands.part(index, half, offset, 16)?],
        });
    }
    Some(assignments)
}
