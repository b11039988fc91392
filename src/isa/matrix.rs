use super::{Class, Family, Instruction};

/// Which part of the matrix core runs an instruction. Their results come at different times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Inputs narrower than f32.
    Xdl,
    Single,
    Double,
    Wmma,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// M, N, K and the number of blocks.
    pub shape: [i64; 4],
    /// The mnemonic's name for the input type, such as `f16` or `fp8_bf8`.
    pub input: String,
    pub unit: Unit,
    /// Of four cycles each.
    pub passes: u8,
}

impl Matrix {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        if instruction.class != Class::Matrix {
            return None;
        }
        let name = instruction.mnemonic.as_str();
        let start = name
            .match_indices('_')
            .map(|(at, _)| at + 1)
            .find(|&at| name[at..].starts_with(|c: char| c.is_ascii_digit()))?;
        let mut sides = name[start..].splitn(3, 'x');
        let (m, n, rest): (i64, i64, &str) = (
            sides.next()?.parse().ok()?,
            sides.next()?.parse().ok()?,
            sides.next()?,
        );
        let (k, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let is_block_count = |part: &str| {
            part.strip_suffix('b')
                .is_some_and(|count| count.parse::<u8>().is_ok())
        };
        let input = rest
            .split('_')
            .filter(|part| !part.is_empty() && *part != "1k" && !is_block_count(part))
            .collect::<Vec<_>>()
            .join("_");
        let unit = match input.as_str() {
            _ if family >= Family::Gfx10 => Unit::Wmma,
            "f64" => Unit::Double,
            "f32" => Unit::Single,
            _ => Unit::Xdl,
        };
        let results = i64::from(instruction.register_operand(0)?.count) * 64
            / if unit == Unit::Double { 2 } else { 1 };
        let blocks = if unit == Unit::Wmma {
            1
        } else {
            results.checked_div(m * n)?.max(1)
        };
        // cbsz and blgp give the formats of A and B, of which 0 and 1 have eight bits.
        let has_wide_format =
            input == "f8f6f4" && (instruction.number("cbsz") < 2 || instruction.number("blgp") < 2);
        let passes = match unit {
            Unit::Double if m == 4 => 4,
            Unit::Double => {
                if family == Family::Gfx950 {
                    16
                } else {
                    8
                }
            }
            Unit::Xdl if blocks == 1 && family >= Family::Gfx942 && !has_wide_format => m / 4,
            _ => m / 2,
        };
        Some(Self {
            shape: [m, n, k.parse().ok()?, blocks],
            input,
            unit,
            passes: passes as u8,
        })
    }
}
