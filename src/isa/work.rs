//! How much an instruction moves and computes.

use super::{Class, Instruction};

impl Instruction {
    /// For each lane, if it accesses memory or LDS.
    pub fn bytes_per_lane(&self) -> u64 {
        let is_access = [
            "_load", "_store", "_read", "_write", "_atomic", "ds_add", "ds_max", "ds_min",
            "permute", "swizzle",
        ];
        if !(self.class == Class::Lds || self.is_vector_memory())
            || !is_access.iter().any(|part| self.mnemonic.contains(part))
        {
            return 0;
        }
        let of_part = |part: &str| match part {
            "byte" | "ubyte" | "sbyte" => Some(1),
            "short" | "ushort" | "sshort" => Some(2),
            "dword" => Some(4),
            _ if let Some(words) = part.strip_prefix("dwordx").or(part.strip_prefix('x')) => {
                Some(4 * words.parse::<u64>().ok()?)
            }
            _ => Some(
                part.strip_prefix(['b', 'u', 'i', 'f'])?
                    .parse::<u64>()
                    .ok()?
                    / 8,
            ),
        };
        let places = if self.modifier("offset1").is_some()
            || self.is(&["ds_read2", "ds_write2", "ds_load_2addr", "ds_store_2addr"])
        {
            2
        } else {
            1
        };
        let size = if self.mnemonic.contains("_pk_") {
            None
        } else {
            self.mnemonic.split('_').find_map(of_part)
        };
        places * size.unwrap_or(4)
    }

    /// For the whole wave. A multiply and add counts as two, and so does an integer one in a matrix instruction.
    pub fn flops(&self, wave_size: u32) -> u64 {
        if let Some(matrix) = &self.matrix {
            return 2 * matrix.shape.iter().product::<i64>().unsigned_abs();
        }
        let of_name = |name: &str| {
            let name = name.strip_prefix("v_")?.trim_start_matches("dual_");
            let (name, halves) = name.strip_prefix("pk_").map_or((name, 1), |name| (name, 2));
            let operations = match name.split('_').next()? {
                _ if !(name.contains("_f") || name.contains("_bf16")) => return None,
                "fma" | "fmac" | "fmaak" | "fmamk" | "mac" | "mad" | "madak" | "madmk" => 2,
                "add" | "sub" | "subrev" | "mul" => 1,
                "dot2" | "dot2c" | "dot2acc" => 4,
                _ => return None,
            };
            Some(operations * halves)
        };
        let names = self
            .text
            .split(" :: ")
            .filter_map(|half| half.split(' ').next());
        names.filter_map(of_name).sum::<u64>() * u64::from(wave_size)
    }
}
