//! The instructions that read and set a wave's modes.

use super::alu::{Source, scalar_source};
use super::numbers::{Number, low_bits};
use super::registers::RegisterFile;
use crate::isa::{Family, Feature, Instruction, Operation};

/// These are numbers of hardware registers.
const MODE: u16 = 1;
const GFX12_SCHEDULING_MODE: u16 = 26;

/// Some consecutive bits of the MODE register.
#[derive(Clone, Copy)]
pub struct ModeField {
    offset: u32,
    bits: u32,
}

pub enum ModeAccess {
    Get { field: ModeField, result: usize },
    Set { field: ModeField, value: Source },
}

impl ModeAccess {
    /// `immediate` is the low half of the instruction's first word.
    pub fn of(instruction: &Instruction, immediate: u16, family: Family) -> Option<Self> {
        let register = immediate & 0x3f;
        let named_field = ModeField {
            offset: u32::from(immediate >> 6 & 0x1f),
            bits: u32::from(immediate >> 11) + 1,
        };
        let field = match instruction.operation() {
            Operation::GetHardwareRegister if register == MODE => {
                let result = instruction.register_operand(0)?.number();
                return Some(Self::Get {
                    field: named_field,
                    result,
                });
            }
            Operation::SetHardwareRegister if register == MODE => named_field,
            // Timing is not modelled, so this sets no bits.
            Operation::SetHardwareRegister
                if register == GFX12_SCHEDULING_MODE && family.has(Feature::SplitCounters) =>
            {
                ModeField { offset: 0, bits: 0 }
            }
            Operation::SetRoundMode => ModeField { offset: 0, bits: 4 },
            Operation::SetDenormMode => ModeField { offset: 4, bits: 4 },
            _ => return None,
        };
        let value = scalar_source(instruction.operands.last()?, Number::WORD)?;
        Some(Self::Set { field, value })
    }

    pub fn run(&self, file: &mut RegisterFile) {
        match self {
            Self::Get { field, result } => {
                file.scalars[*result] = file.mode.0 >> field.offset & low_bits(field.bits) as u32
            }
            Self::Set { field, value } => {
                let mask = (low_bits(field.bits) << field.offset) as u32;
                let bits = (value.read_scalar(file) << field.offset) as u32;
                file.mode.0 = file.mode.0 & !mask | bits & mask;
            }
        }
    }
}
