//! The banks through which gfx1250 reaches VGPRs past v255. `s_set_vgpr_msb` chooses a bank for
//! each of four kinds of operand, so one encoding can name different registers.

use super::{Class, File, Instruction, Operand, Operation, Role, Trait};

/// MODE keeps the banks in these bits.
const MODE_BITS: std::ops::Range<u8> = 12..20;

/// The two bits of each kind of operand lie in this order.
#[derive(Clone, Copy)]
enum Field {
    First,
    Second,
    Third,
    Destination,
}

/// What is known of the chosen banks. A wave starts with the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Banks {
    bits: u8,
    /// These of the bits are not known, and are 0 in `bits`.
    unknown: u8,
}

impl Banks {
    pub const UNKNOWN: Self = Self {
        bits: 0,
        unknown: u8::MAX,
    };

    /// Returns the banks that hold once the instruction has run.
    pub fn after(self, instruction: &Instruction) -> Self {
        if instruction.operation() == Operation::SetVgprBanks {
            let bits = instruction.operands.first().and_then(Operand::integer);
            return bits.map_or(Self::UNKNOWN, |bits| Self {
                bits: bits as u8,
                unknown: 0,
            });
        }
        match instruction.written_hardware_field() {
            Some(field) if field.name == "MODE" && field.overlaps(MODE_BITS) => Self::UNKNOWN,
            _ => self,
        }
    }

    /// Returns what is known where either may hold.
    pub fn or(self, other: Self) -> Self {
        let unknown = self.unknown | other.unknown | (self.bits ^ other.bits);
        Self {
            bits: self.bits & !unknown,
            unknown,
        }
    }

    fn bank(self, field: Field) -> Option<u8> {
        let shift = 2 * field as u8;
        (self.unknown >> shift & 3 == 0).then_some(self.bits >> shift & 3)
    }

    /// Returns the operands with their VGPRs moved into the banks, if those are known.
    pub(super) fn operands_of(self, instruction: &Instruction) -> Option<Vec<Operand>> {
        let mut operands = instruction.operands.clone();
        for (index, operand) in operands.iter_mut().enumerate() {
            if let Operand::Registers { registers, .. } = operand
                && registers.file() == File::Vector
                && let Some(field) = field_of(instruction, index)
            {
                *registers = registers.in_bank(self.bank(field)?);
            }
        }
        Some(operands)
    }
}

/// The scales of a WMMA and the last addresses of an image access have no field.
fn field_of(instruction: &Instruction, index: usize) -> Option<Field> {
    if instruction.operation() == Operation::LoadMatrixScale {
        return None;
    }
    let role = instruction.types[index].role;
    let has_data_in_place = instruction.has(Trait::Buffer) || instruction.has(Trait::Image);
    if index < instruction.destinations {
        // The second result of a swap is also its source.
        return Some(if index == 0 {
            Field::Destination
        } else {
            Field::First
        });
    }
    if has_data_in_place && index == 0 && role != Role::Address {
        return Some(Field::Destination);
    }
    let source = index - instruction.destinations;
    if instruction.has(Trait::Buffer) {
        return Some(Field::First);
    }
    if instruction.is_lds_dma() {
        // The address in LDS takes the place of a load's result, or of a store's data.
        return match (instruction.operation(), source) {
            (Operation::Load, 0) => Some(Field::Destination),
            (Operation::Store, 1) => Some(Field::Second),
            _ => Some(Field::First),
        };
    }
    let is_access = instruction.is_vector_memory() || instruction.class == Class::Lds;
    if is_access && instruction.has(Trait::AddsLaneId) && role == Role::Data {
        return Some(Field::Second);
    }
    [Field::First, Field::Second, Field::Third]
        .get(source)
        .copied()
}
