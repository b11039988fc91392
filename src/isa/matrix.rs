//! The shape of a matrix instruction, and how long the matrix core takes over it.

use super::{Family, Feature, Instruction, Trait};

/// Which part of the matrix core runs an instruction. Their results come at different times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// It takes inputs that are narrower than f32.
    Xdl,
    Single,
    Double,
    Wmma,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// These are M, N, K and the number of blocks.
    pub shape: [i64; 4],
    /// This is the mnemonic's name for the input type, such as `f16` or `fp8_bf8`.
    pub input: String,
    pub unit: Unit,
    /// A pass takes four cycles.
    pub passes: u8,
}

impl Matrix {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        let product = instruction.opcode.product.as_ref()?;
        let unit = match product.input.as_str() {
            _ if family.has(Feature::Wmma) => Unit::Wmma,
            "f64" => Unit::Double,
            "f32" => Unit::Single,
            _ => Unit::Xdl,
        };
        let result_words = i64::from(instruction.register_operand(0)?.count) * 64;
        let blocks = match unit {
            Unit::Wmma => 1,
            Unit::Double => result_words / 2 / (product.m * product.n),
            Unit::Single | Unit::Xdl => result_words / (product.m * product.n),
        };
        let blocks = blocks.max(1);
        let is_fast = blocks == 1 && family.has(Feature::FastMfma) && !chooses_8_bits(instruction);
        let passes = match unit {
            Unit::Wmma if family.has(Feature::CoExecution) => {
                let is_slow = product.input == "iu8" || chooses_8_bits(instruction);
                if is_slow { 4 } else { 2 }
            }
            Unit::Double if product.m == 4 => 4,
            Unit::Double if family.has(Feature::SlowDoubleMfma) => 16,
            Unit::Double => 8,
            Unit::Xdl if is_fast => product.m / 4,
            _ => product.m / 2,
        };
        Some(Self {
            shape: [product.m, product.n, product.k, blocks],
            input: product.input.clone(),
            unit,
            passes: passes as u8,
        })
    }

    /// Whether it is the 4x4x4 product of f64, which has waits of its own.
    pub(super) fn is_small_double(&self) -> bool {
        self.unit == Unit::Double && self.shape[0] == 4
    }
}

/// `cbsz` and `blgp` give the formats of A and B, of which 0 and 1 have eight bits.
fn chooses_8_bits(instruction: &Instruction) -> bool {
    let modifiers = &instruction.modifiers;
    instruction.has(Trait::ChoosesFormats) && (modifiers.cbsz < 2 || modifiers.blgp < 2)
}
