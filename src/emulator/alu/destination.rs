//! Writes a result, with its modifiers.

use super::{Field, Values, flushed, update_each};
use crate::emulator::numbers::{Number, Rounding, low_bits, power_of_two, sign_extend};
use crate::emulator::registers::{LANES, Mode, RegisterFile, blend};
use crate::emulator::simd::vectorized;
use crate::isa::Registers;

/// What becomes of the register's bits beside the field that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    Cleared,
    /// The bits above take the field's sign, and those below are cleared.
    SignExtended,
}

#[derive(Clone, Copy, Debug)]
pub enum Destination {
    /// It is written `null`.
    Nowhere,
    /// Each lane sets its own bit of this register, unless its value is zero.
    LaneMask(usize),
    /// SCC says whether any of this many low bits of the value is set.
    Scc {
        bits: u32,
    },
    Value(Slot),
}

/// Where a number goes, and how it gets its bits.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub field: Field,
    pub rest: Rest,
    pub number: Number,
    pub rounds_toward_zero: bool,
    /// A float is multiplied by two to this power.
    pub omod: i8,
    /// A float is kept between 0 and 1, and an integer within its range.
    pub clamps: bool,
}

impl Slot {
    /// The number goes into the lowest bits, and the rest of its register is cleared.
    pub fn new(register: Registers, number: Number) -> Self {
        Self {
            field: Field::at(register.number(), 0, number.bits()),
            rest: Rest::Cleared,
            number,
            rounds_toward_zero: false,
            omod: 0,
            clamps: false,
        }
    }

    #[inline(always)]
    pub fn has_modifiers(&self) -> bool {
        self.omod != 0 || self.clamps
    }

    #[inline(always)]
    fn modified(&self, value: u64, mode: Mode) -> u64 {
        if !self.number.is_float() {
            let (least, most) = self.number.range();
            return if self.clamps {
                (value as i64).clamp(least, most) as u64
            } else {
                value
            };
        }
        let mut scaled = f64::from_bits(value);
        if mode.applies_omod(self.number) {
            scaled *= power_of_two(self.omod.into());
        }
        if !self.clamps {
            return scaled.to_bits();
        }
        // NaN and negative zero become zero too.
        let clamped = if scaled > 0.0 { scaled.min(1.0) } else { 0.0 };
        clamped.to_bits()
    }

    fn rounding(&self, mode: Mode) -> Rounding {
        if self.rounds_toward_zero {
            Rounding::TowardZero
        } else if mode.saturates_narrow_floats() && self.number != Number::BRAIN {
            Rounding::NearestSaturating
        } else {
            Rounding::Nearest
        }
    }

    #[inline(always)]
    fn encode_each(&self, values: &mut Values, mode: Mode) {
        if self.has_modifiers() {
            update_each(
                values,
                #[inline(always)]
                |value| self.modified(value, mode),
            );
        }
        if mode.flushes_results(self.number) {
            let smallest_normal = self.number.smallest_normal();
            update_each(
                values,
                #[inline(always)]
                |value| flushed(value, smallest_normal),
            );
        }
        let rounding = self.rounding(mode);
        match self.number {
            Number::Narrow(format) => update_each(
                values,
                #[inline(always)]
                |value| format.encode(f64::from_bits(value), rounding).into(),
            ),
            Number::Single => update_each(
                values,
                #[inline(always)]
                |value| Number::Single.encode(f64::from_bits(value), rounding),
            ),
            Number::Unsigned(_) | Number::Signed(_) | Number::Double => {}
        }
    }

    fn encode_one(&self, mut value: u64, mode: Mode) -> u64 {
        if self.has_modifiers() {
            value = self.modified(value, mode);
        }
        if !self.number.is_float() {
            return value;
        }
        if mode.flushes_results(self.number) {
            value = flushed(value, self.number.smallest_normal());
        }
        self.number
            .encode(f64::from_bits(value), self.rounding(mode))
    }

    /// The bits of the register and of the next one that stay as they are.
    #[inline(always)]
    fn kept_bits(&self) -> u64 {
        match self.rest {
            Rest::Kept => !(low_bits(self.field.bits) << self.field.low_bit),
            Rest::Cleared | Rest::SignExtended => 0,
        }
    }

    #[inline(always)]
    fn placed(&self, bits: u64) -> u64 {
        (bits & low_bits(self.field.bits)) << self.field.low_bit
    }

    #[inline(always)]
    fn write_lanes(&self, file: &mut RegisterFile, values: &mut Values, lanes: u64) {
        self.encode_each(values, file.mode);
        let field = self.field;
        if self.rest == Rest::SignExtended {
            update_each(
                values,
                #[inline(always)]
                |bits| (sign_extend(bits, field.bits) as u64) << field.low_bit,
            );
        } else if field.bits < 32 {
            update_each(
                values,
                #[inline(always)]
                |bits| self.placed(bits),
            );
        }
        for word in 0..=usize::from(field.spans_two_registers()) {
            let register = file.vector_mut(field.register + word);
            let kept = (self.kept_bits() >> (32 * word)) as u32;
            let mut words = [0; LANES];
            for lane in 0..LANES {
                words[lane] = register[lane] & kept | (values[lane] >> (32 * word)) as u32;
            }
            blend(register, &words, lanes);
        }
    }

    fn write_scalar(&self, file: &mut RegisterFile, value: u64) {
        let register = self.field.register;
        let bits =
            self.placed(self.encode_one(value, file.mode)) | file.pair(register) & self.kept_bits();
        if self.field.spans_two_registers() {
            file.set_pair(register, bits);
        } else {
            file.scalars[register] = bits as u32;
        }
    }
}

impl Destination {
    pub fn is_scalar_value(&self) -> bool {
        matches!(self, Self::Value(slot) if slot.field.register < Registers::FIRST_PER_LANE)
    }

    pub fn write_scalar(&self, file: &mut RegisterFile, value: u64) {
        match self {
            Self::Scc { bits } => {
                file.scalars[Registers::SCC.number()] = u32::from(value & low_bits(*bits) != 0)
            }
            Self::Value(slot) if self.is_scalar_value() => slot.write_scalar(file, value),
            Self::Value(_) | Self::LaneMask(_) | Self::Nowhere => {}
        }
    }

    /// `values` are used up. In a mask, the lanes that are not among `lanes` get zero.
    pub fn write_lanes(&self, file: &mut RegisterFile, values: &mut Values, lanes: u64) {
        vectorized(
            #[inline(always)]
            || match self {
                Self::Value(slot) => slot.write_lanes(file, values, lanes),
                Self::LaneMask(register) => {
                    let mut mask = 0;
                    for (lane, &value) in values.iter().enumerate() {
                        mask |= u64::from(value != 0) << lane;
                    }
                    file.set_mask(*register, mask & lanes);
                }
                Self::Scc { .. } | Self::Nowhere => {}
            },
        );
    }
}
