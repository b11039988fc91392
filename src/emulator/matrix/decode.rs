//! Works out a matrix instruction's formats and layouts from its operands and modifiers.

use super::factor::{Bits, Factor, MAX_ELEMENTS};
use super::layout::Shape;
use super::{Addend, MAX_TILES, MatrixProduct};
use crate::emulator::alu::{bit_of, scalar_source};
use crate::emulator::numbers::{NarrowFloat, Number};
use crate::isa::{Element, Family, Feature, Instruction, Operation, Trait};

/// `cbsz` and `blgp` choose among these for A and B.
const CHOSEN_FORMATS: [NarrowFloat; 5] = [
    NarrowFloat::FP8,
    NarrowFloat::BF8,
    NarrowFloat::FP6,
    NarrowFloat::BF6,
    NarrowFloat::FP4,
];

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;

impl MatrixProduct {
    pub fn of(instruction: &Instruction, family: Family, wave_size: u32) -> Option<Self> {
        let modifiers = &instruction.modifiers;
        let result = Number::of(instruction.opcode.element?, family)?;
        let [side, _, depth, blocks] = instruction
            .matrix
            .as_ref()?
            .shape
            .map(|length| length as usize);
        let shape = Shape {
            side,
            depth,
            blocks,
            family,
            wave_size: wave_size as usize,
            is_double: result == Number::Double,
        };
        let is_sparse = instruction.operation() == Operation::SparseMatrixMultiply;
        let broadcasts = !is_sparse && !shape.is_double && !instruction.has(Trait::ChoosesFormats);
        // Each group of this many blocks shares the block of A that `abid` picks.
        let sharing = if broadcasts {
            blocks.min(1 << modifiers.cbsz)
        } else {
            1
        };
        let tiles =
            shape.tiles(|block| block - block % sharing + usize::from(modifiers.abid) % sharing);

        let destination = instruction
            .register_operand(0)
            .filter(|one| one.is_per_lane())?;
        let addend = match instruction.register_operand(3) {
            _ if is_sparse => Addend::Registers(destination.number()),
            Some(registers) if registers.is_per_lane() && registers.count == destination.count => {
                Addend::Registers(registers.number())
            }
            _ => Addend::Constant(scalar_source(instruction.operands.get(3)?, result)?),
        };
        // gfx11 gives each result of 16 bits a register, and `op_sel` picks the half.
        let is_unpacked = family.has(Feature::DuplicatedWmmaInputs);
        let element_stride = if is_unpacked {
            32
        } else {
            result.bits() as usize
        };
        let elements = side * side * blocks / shape.wave_size;
        if tiles.len() > MAX_TILES
            || elements * element_stride > 32 * usize::from(destination.count)
        {
            return None;
        }
        Some(Self {
            a: factor(instruction, &shape, A)?,
            b: factor(instruction, &shape, B)?,
            side,
            tiles,
            row_step: shape.row_step(),
            addend,
            negates_addend: result.is_float() && bit_of(modifiers.neg_lo, C),
            takes_absolute_addend: result.is_float() && bit_of(modifiers.neg_hi, C),
            first_result_register: destination.number(),
            result,
            first_bit: if is_unpacked && result.bits() == 16 && bit_of(modifiers.op_sel, C) {
                16
            } else {
                0
            },
            element_stride,
            clamps: modifiers.clamp,
        })
    }
}

fn format_of(instruction: &Instruction, family: Family, which: usize) -> Option<Number> {
    let modifiers = &instruction.modifiers;
    if instruction.has(Trait::ChoosesFormats) {
        let choice = [modifiers.cbsz, modifiers.blgp][which];
        return CHOSEN_FORMATS
            .get(usize::from(choice))
            .copied()
            .map(Number::Narrow);
    }
    match instruction.opcode.factor_elements()?[which] {
        Element::EitherSign(bits) if bit_of(modifiers.neg_lo, which) => {
            Some(Number::Signed(bits.into()))
        }
        element => Number::of(element, family),
    }
}

fn factor(instruction: &Instruction, shape: &Shape, which: usize) -> Option<Factor> {
    let modifiers = &instruction.modifiers;
    let registers = instruction
        .register_operand(1 + which)
        .filter(|one| one.is_per_lane())?;
    let number = format_of(instruction, shape.family, which)?;
    let elements = 32 * usize::from(registers.count) / number.bits() as usize;
    let is_sparse = instruction.operation() == Operation::SparseMatrixMultiply;
    let is_compressed = is_sparse && which == A;
    let filled_elements = if is_compressed {
        2 * elements
    } else {
        elements
    };
    if filled_elements > MAX_ELEMENTS {
        return None;
    }
    let is_mfma = shape.family.has(Feature::Mfma);
    let halves = if is_mfma && registers.count == 8 {
        2
    } else {
        1
    };
    let is_negated = match number.bits() {
        _ if !number.is_float() => [false; 2],
        16 => [modifiers.neg_lo, modifiers.neg_hi].map(|list| bit_of(list, which)),
        _ => [bit_of(modifiers.neg_lo, which); 2],
    };
    let has_lane_pattern =
        which == B && !is_sparse && !shape.is_double && !instruction.has(Trait::ChoosesFormats);
    let mut sparse_indices = None;
    if is_compressed {
        sparse_indices = Some(indices_of(instruction, is_mfma, elements)?);
    } else if is_sparse && 2 * instruction.register_operand(1)?.count != registers.count {
        // A then lies in fewer lanes than B, and their orders of K differ.
        return None;
    }
    let mut scale = None;
    if let Some(operand) = instruction.operands.get(4 + which) {
        let byte = u32::from(bit_of(modifiers.op_sel, which))
            + 2 * u32::from(bit_of(modifiers.op_sel_hi, which));
        scale = Some(Bits {
            register: operand.registers()?.number(),
            shift: 8 * byte,
        });
    }
    Some(Factor {
        first_register: registers.number(),
        number,
        elements,
        is_truncated: instruction.matrix.as_ref()?.input == "xf32",
        is_negated,
        lane_pattern: if has_lane_pattern { modifiers.blgp } else { 0 },
        sparse_indices,
        scale,
        depth_offsets: shape.depth_offsets(filled_elements, halves)?,
    })
}

/// Where a register has room for several sets of indices, a modifier picks one.
fn indices_of(instruction: &Instruction, is_mfma: bool, elements: usize) -> Option<Bits> {
    let modifiers = &instruction.modifiers;
    let set = match modifiers.cbsz {
        _ if !is_mfma => modifiers.index_key,
        0 => modifiers.abid,
        _ => 0,
    };
    Some(Bits {
        register: instruction.register_operand(3)?.number(),
        shift: u32::from(set) * 2 * elements as u32 % 32,
    })
}
