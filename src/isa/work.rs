//! How much an instruction moves and computes.

use std::ops::Range;

use super::{Class, Element, Instruction, Operation, Trait};

impl Instruction {
    /// Returns the bytes that each lane moves, if it accesses memory or LDS.
    pub fn bytes_per_lane(&self) -> u64 {
        if self.class != Class::Lds && !self.is_vector_memory() {
            return 0;
        }
        let uses_lds_path = matches!(
            self.operation(),
            Operation::PushToLanes
                | Operation::PullFromLanes
                | Operation::Swizzle
                | Operation::LoadParameter
        );
        if !self.has_address() && !uses_lds_path {
            return 0;
        }
        let addresses = if self.has(Trait::TwoAddresses) { 2 } else { 1 };
        addresses * self.bytes_per_address()
    }

    /// Returns the furthest bytes of LDS that it accesses when its address register is 0.
    pub fn lds_extent(&self) -> Option<Range<u64>> {
        if self.class != Class::Lds || !self.has_address() || self.modifiers.gds {
            return None;
        }
        let size = self.bytes_per_address();
        let step = if self.has(Trait::Stride64) {
            64 * size
        } else {
            size
        };
        let steps = self.modifiers.offset0.max(self.modifiers.offset1);
        let start = self.modifiers.offset as u64 + u64::from(steps) * step;
        Some(start..start + size)
    }

    fn has_address(&self) -> bool {
        matches!(
            self.operation(),
            Operation::Load | Operation::Store | Operation::Atomic(_)
        )
    }

    pub fn bytes_per_address(&self) -> u64 {
        let bits = self.opcode.element.map_or(0, Element::bits);
        self.elements_per_operand() * u64::from(bits) / 8
    }

    fn elements_per_operand(&self) -> u64 {
        if self.has(Trait::Packed) { 2 } else { 1 }
    }

    /// Returns the float operations of the whole wave. A multiply and add counts as two, and so
    /// does an integer one in a matrix instruction.
    pub fn flops(&self, wave_size: u32) -> u64 {
        if let Some(matrix) = &self.matrix {
            return 2 * matrix.shape.iter().product::<i64>().unsigned_abs();
        }
        if let Some(halves) = &self.halves {
            return halves.iter().map(|half| half.flops(wave_size)).sum();
        }
        if !self.is_valu() || !self.opcode.element.is_some_and(Element::is_float) {
            return 0;
        }
        let per_element = match self.operation() {
            Operation::Add | Operation::Subtract | Operation::Multiply => 1,
            Operation::MultiplyAdd | Operation::FusedMultiplyAdd | Operation::MixedMultiplyAdd => 2,
            Operation::Dot(products) => 2 * u64::from(products),
            _ => 0,
        };
        per_element * self.elements_per_operand() * u64::from(wave_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Family;

    #[test]
    fn an_access_moves_as_much_as_its_data_operand_holds() {
        let cases = [
            ("buffer_load_format_x v0, off, s[0:3], 0", 4),
            ("buffer_load_format_xyzw v[0:3], off, s[0:3], 0", 16),
            ("buffer_store_format_d16_xyzw v[0:1], off, s[0:3], 0", 8),
            ("ds_read2_b64 v[0:3], v4", 16),
            ("ds_or_b32 v0, v1", 4),
            ("global_atomic_pk_add_f16 v0, v1, s[0:1]", 4),
            ("global_atomic_umax_x2 v0, v[2:3], s[0:1]", 8),
        ];
        for (text, bytes) in cases {
            let access = Instruction::new(text, &[], Family::Gfx942, 64);
            assert_eq!(access.bytes_per_lane(), bytes, "{text}");
        }
    }
}
