//! What atomics do to a value in memory.

use crate::emulator::alu::{maximum, minimum};
use crate::emulator::numbers::{Number, Rounding, low_bits, sign_extend};
use crate::isa::{Family, Instruction, Operation, Trait, Update};

pub struct Atomic {
    update: Update,
    number: Number,
    /// A packed atomic updates two numbers.
    count: u32,
    is_reversed: bool,
}

impl Atomic {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        let Operation::Atomic(update) = instruction.operation() else {
            return None;
        };
        if matches!(
            update,
            Update::SwapIfFlagged
                | Update::AddInOrder
                | Update::Wrap
                | Update::ArriveAtBarrier
                | Update::FromLds
        ) {
            return None;
        }
        Some(Self {
            update,
            number: Number::of(instruction.opcode.element?, family)?,
            count: if instruction.has(Trait::Packed) { 2 } else { 1 },
            is_reversed: instruction.has(Trait::Reversed),
        })
    }

    /// Returns the new value's bytes.
    pub fn apply(&self, old: &[u8; 16], first: &[u8; 16], second: &[u8; 16]) -> [u8; 16] {
        let bits = self.number.bits();
        let mut result = 0;
        for shift in (0..self.count).map(|index| index * bits) {
            let [old, first, second] = [old, first, second]
                .map(|bytes| (u128::from_le_bytes(*bytes) >> shift) as u64 & low_bits(bits));
            result |= (self.updated(old, first, second) & low_bits(bits)) << shift;
        }
        u128::from(result).to_le_bytes()
    }

    fn updated(&self, old: u64, first: u64, second: u64) -> u64 {
        let number = self.number;
        let of_floats = |function: fn(f64, f64) -> f64| {
            number.encode(
                function(number.decode(old), number.decode(first)),
                Rounding::Nearest,
            )
        };
        let is_less = if number.is_signed() {
            sign_extend(first, number.bits()) < sign_extend(old, number.bits())
        } else {
            first < old
        };
        match self.update {
            Update::CompareAndSwap => {
                let (new, expected) = if self.is_reversed {
                    (second, first)
                } else {
                    (first, second)
                };
                let is_equal = if number.is_float() {
                    number.decode(old) == number.decode(expected)
                } else {
                    old == expected
                };
                if is_equal { new } else { old }
            }
            Update::Add if number.is_float() => of_floats(|a, b| a + b),
            Update::Min if number.is_float() => of_floats(minimum),
            Update::Max if number.is_float() => of_floats(maximum),
            Update::Add => old.wrapping_add(first),
            Update::Subtract if self.is_reversed => first.wrapping_sub(old),
            Update::Subtract => old.wrapping_sub(first),
            Update::SubtractOrKeep => old.checked_sub(first).unwrap_or(old),
            Update::SubtractOrZero => old.saturating_sub(first),
            Update::Increment if old >= first => 0,
            Update::Increment => old + 1,
            Update::Decrement if old == 0 || old > first => first,
            Update::Decrement => old - 1,
            Update::Min if is_less => first,
            Update::Max if !is_less => first,
            Update::And => old & first,
            Update::Or => old | first,
            Update::Xor => old ^ first,
            Update::MaskedOr => old & !first | second,
            Update::Swap => first,
            _ => old,
        }
    }
}
