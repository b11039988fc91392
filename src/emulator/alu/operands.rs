//! Turns an instruction's operands into sources and destinations.

use std::sync::Arc;

use super::Field;
use super::destination::{Destination, Rest, Slot};
use super::dpp::LaneMap;
use super::source::{Place, Source};
use crate::emulator::memory::{APERTURE_SIZE, LDS_APERTURE, SCRATCH_APERTURE};
use crate::emulator::numbers::{Number, Rounding, low_bits};
use crate::isa::{BitList, Family, Feature, Instruction, Operand, Part, Registers, Trait, Unused};

/// The bits of a constant, as wide as the operand is.
fn constant_bits(operand: &Operand, number: Number) -> Option<u64> {
    let is_wide = number.bits() == 64;
    Some(match *operand {
        Operand::Absent => 0,
        Operand::Integer(integer) => integer as u64,
        Operand::Float(float) => {
            let format = match number {
                Number::HALF | Number::BRAIN => number,
                _ if is_wide => Number::Double,
                _ => Number::Single,
            };
            format.encode(float, Rounding::Nearest)
        }
        // A literal has 32 bits. They are the high ones of an f64.
        Operand::Literal(literal) => match number {
            Number::Double => (literal as u64) << 32,
            Number::Signed(64) => i64::from(literal as i32) as u64,
            _ => u64::from(literal as u32),
        },
        _ => return None,
    })
}

fn named_place(name: &str, number: Number) -> Option<Place> {
    let address = match name {
        "src_vccz" => return Some(Place::IsEmpty(Registers::VCC.number())),
        "src_execz" => return Some(Place::IsEmpty(Registers::EXEC.number())),
        "src_shared_base" => LDS_APERTURE,
        "src_shared_limit" => LDS_APERTURE + APERTURE_SIZE - 1,
        "src_private_base" => SCRATCH_APERTURE,
        "src_private_limit" => SCRATCH_APERTURE + APERTURE_SIZE - 1,
        _ => return None,
    };
    Some(Place::Constant(address & low_bits(number.bits())))
}

/// The source that takes `bits` bits of an operand, from the bit `offset` on.
pub(super) fn part_of(operand: &Operand, number: Number, offset: u32, bits: u32) -> Option<Source> {
    let mut source = Source::new(Place::Constant(0), number);
    match operand {
        &Operand::Registers {
            registers,
            negated,
            absolute,
            sign_extended,
            high_half,
        } => {
            let offset = if high_half == Some(true) {
                offset % 16 + 16
            } else {
                offset
            };
            if offset + bits > 32 * u32::from(registers.count) {
                return None;
            }
            source.place = Place::Field(Field::at(registers.number(), offset, bits));
            source.negated = negated;
            source.absolute = absolute;
            source.sign_extends_from = sign_extended.then_some(bits);
        }
        Operand::Modified {
            constant,
            negated,
            absolute,
        } => {
            source = part_of(constant, number, offset, bits)?;
            source.negated = *negated;
            source.absolute = *absolute;
        }
        Operand::Named(name) => source.place = named_place(name, number)?,
        // Where an operand has several words, each gets the constant.
        constant => {
            source.place =
                Place::Constant(constant_bits(constant, number)? >> (offset % 32) & low_bits(bits))
        }
    }
    Some(source)
}

/// The whole of an operand that all lanes share.
pub fn scalar_source(operand: &Operand, number: Number) -> Option<Source> {
    part_of(operand, number, 0, number.bits())
}

pub fn bit_of(list: Option<BitList>, index: usize) -> bool {
    list.is_some_and(|list| list.get(index))
}

/// The offset and the number of the bits that SDWA selects.
fn bits_of_part(part: Part) -> Option<(u32, u32)> {
    match part {
        Part::Byte(index) => Some((8 * u32::from(index), 8)),
        Part::Word(index) => Some((16 * u32::from(index), 16)),
        Part::Dword => None,
    }
}

/// An instruction's operands. Sources are counted from 0, without the destinations.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub instruction: &'a Instruction,
    pub family: Family,
}

impl Operands<'_> {
    pub fn source_count(self) -> usize {
        self.instruction.operands.len() - self.instruction.destinations
    }

    pub fn operand(&self, index: usize) -> Option<&Operand> {
        self.instruction
            .operands
            .get(self.instruction.destinations + index)
    }

    /// A source whose type the table does not give is a word.
    pub fn number(self, index: usize) -> Option<Number> {
        let types = &self.instruction.types;
        match types.get(self.instruction.destinations + index)?.element {
            Some(element) => Number::of(element, self.family),
            None => Some(Number::WORD),
        }
    }

    pub fn result_number(self) -> Option<Number> {
        Number::of(self.instruction.opcode.element?, self.family)
    }

    pub fn source_number(self) -> Option<Number> {
        Number::of(self.instruction.opcode.source_element?, self.family)
    }

    /// The source with the given part of its bits, whatever its modifiers select.
    pub fn part(self, index: usize, number: Number, offset: u32, bits: u32) -> Option<Source> {
        let mut source = part_of(self.operand(index)?, number, offset, bits)?;
        if index == 0 && self.instruction.is_dpp {
            source.lane_map = Some(Arc::new(LaneMap::of(&self.instruction.modifiers)?));
        }
        Some(source)
    }

    /// The source as a number of this type, from the bits that SDWA or `op_sel` select.
    pub fn source_as(self, index: usize, number: Number) -> Option<Source> {
        let modifiers = &self.instruction.modifiers;
        let selected = match index {
            0 => modifiers.sdwa.src0_sel,
            1 => modifiers.sdwa.src1_sel,
            _ => Part::Dword,
        };
        if let Some((offset, bits)) = bits_of_part(selected) {
            return self.part(index, number, offset, bits);
        }
        let is_high = number.bits() == 16 && bit_of(modifiers.op_sel, index);
        self.part(index, number, if is_high { 16 } else { 0 }, number.bits())
    }

    pub fn source(self, index: usize) -> Option<Source> {
        self.source_as(index, self.number(index)?)
    }

    /// The first `count` sources, each with its own type.
    pub fn sources(self, count: usize) -> Option<Vec<Source>> {
        (0..count).map(|index| self.source(index)).collect()
    }

    /// The destination's old value, for an instruction that accumulates.
    pub fn old_result(self, number: Number) -> Option<Source> {
        let offset = if self.writes_high_half(number) { 16 } else { 0 };
        part_of(
            self.instruction.operands.first()?,
            number,
            offset,
            number.bits(),
        )
    }

    pub fn writes_high_half(self, number: Number) -> bool {
        let instruction = self.instruction;
        let is_named_high = matches!(
            instruction.operands.first(),
            Some(Operand::Registers {
                high_half: Some(true),
                ..
            })
        );
        // A list with no more bits than there are sources has none for the destination.
        let op_sel = instruction.modifiers.op_sel;
        let is_selected = op_sel
            .is_some_and(|list| usize::from(list.length) > self.source_count() && list.last());
        number.bits() <= 16 && (is_named_high || is_selected || instruction.has(Trait::HighHalf))
    }

    /// On gfx9, it is the instructions with three sources that keep the other half.
    fn keeps_other_half(self) -> bool {
        let instruction = self.instruction;
        self.family.has(Feature::KeepsOtherHalf)
            || instruction.has(Trait::KeepsOtherHalf)
            || (self.source_count() == 3 && !instruction.has(Trait::ClearsHighHalf))
    }

    /// The lowest bits of the first destination, with the instruction's `omod` and `clamp`.
    pub fn slot(self, number: Number) -> Option<Slot> {
        let registers = self.instruction.register_operand(0)?;
        if number.bits() > 32 * u32::from(registers.count) {
            return None;
        }
        let modifiers = &self.instruction.modifiers;
        Some(Slot {
            omod: modifiers.omod,
            clamps: modifiers.clamp,
            ..Slot::new(registers, number)
        })
    }

    /// The element with this index among those that the first destination holds.
    pub fn element_slot(self, number: Number, index: u32, rest: Rest) -> Option<Slot> {
        let mut slot = self.slot(number)?;
        let registers = self.instruction.register_operand(0)?;
        if (index + 1) * number.bits() > 32 * u32::from(registers.count) {
            return None;
        }
        slot.field = Field::at(registers.number(), index * number.bits(), number.bits());
        slot.rest = rest;
        Some(slot)
    }

    /// The first destination of a vector instruction, in the bits that its modifiers select.
    pub fn result_as(self, number: Number) -> Option<Destination> {
        if self.instruction.operands.first() == Some(&Operand::Absent) {
            return Some(Destination::Nowhere);
        }
        let mut slot = self.slot(number)?;
        let sdwa = self.instruction.modifiers.sdwa;
        if let Some((offset, bits)) = bits_of_part(sdwa.dst_sel) {
            slot.field = Field::at(slot.field.register, offset, bits);
            slot.rest = match sdwa.dst_unused {
                Unused::Pad => Rest::Cleared,
                Unused::SignExtend => Rest::SignExtended,
                Unused::Preserve => Rest::Kept,
            };
        } else if self.writes_high_half(number) {
            slot.field.low_bit = 16;
            slot.rest = Rest::Kept;
        } else if number.bits() == 16
            && self.keeps_other_half()
            && slot.field.register >= Registers::FIRST_PER_LANE
        {
            slot.rest = Rest::Kept;
        }
        Some(Destination::Value(slot))
    }

    pub fn result(self) -> Option<Destination> {
        self.result_as(self.result_number()?)
    }

    /// The destination with this index, which gets one bit for each lane.
    pub fn mask_result(self, index: usize) -> Option<Destination> {
        match self.instruction.operands.get(index)? {
            Operand::Absent => Some(Destination::Nowhere),
            operand => Some(Destination::LaneMask(scalar_register(operand)?.number())),
        }
    }

    /// The condition or the carry of each lane, which is the last operand or else VCC.
    pub fn lane_condition(self) -> Option<Source> {
        if !self.instruction.has(Trait::TakesLaneMask) {
            return Some(Source::lane_bit(Registers::VCC));
        }
        match self.instruction.operands.last()? {
            Operand::Absent => Some(Source::new(Place::Constant(0), Number::WORD)),
            operand => Some(Source::lane_bit(scalar_register(operand)?)),
        }
    }
}

fn scalar_register(operand: &Operand) -> Option<Registers> {
    operand
        .registers()
        .filter(|registers| !registers.is_per_lane())
}
