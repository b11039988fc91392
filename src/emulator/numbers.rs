//! The formats of numbers, from their bits to values and back.

use crate::isa::{Element, Family, Feature};

/// A float of 16 bits or fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NarrowFloat {
    exponent_bits: u32,
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

/// Which codes of a format are no finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// The code of negative zero is NaN, as in the FNUZ formats.
    NegativeZeroIsNan,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// A value that is too large becomes infinite, or NaN in a format without infinities.
    #[default]
    Nearest,
    /// A finite value that is too large becomes the largest one.
    NearestSaturating,
    TowardZero,
}

/// Two to a power between -1022 and 1023.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A mask of the lowest `count` bits.
#[inline(always)]
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64_u32.saturating_sub(count))
}

/// Extends the sign of the lowest `count` bits, of which there is at least one.
#[inline(always)]
pub fn sign_extend(bits: u64, count: u32) -> i64 {
    ((bits << (64 - count)) as i64) >> (64 - count)
}

impl NarrowFloat {
    pub const HALF: Self = Self::new(5, 10, 15, Specials::Ieee);
    pub const BRAIN: Self = Self::new(8, 7, 127, Specials::Ieee);
    pub const FP8: Self = Self::new(4, 3, 7, Specials::HighestIsNan);
    pub const BF8: Self = Self::new(5, 2, 15, Specials::Ieee);
    pub const FP8_FNUZ: Self = Self::new(4, 3, 8, Specials::NegativeZeroIsNan);
    pub const BF8_FNUZ: Self = Self::new(5, 2, 16, Specials::NegativeZeroIsNan);
    pub const FP6: Self = Self::new(2, 3, 1, Specials::None);
    pub const BF6: Self = Self::new(3, 2, 3, Specials::None);
    pub const FP4: Self = Self::new(2, 1, 1, Specials::None);

    const fn new(exponent_bits: u32, mantissa_bits: u32, bias: i32, specials: Specials) -> Self {
        Self {
            exponent_bits,
            mantissa_bits,
            bias,
            specials,
        }
    }

    #[inline(always)]
    fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// The code of the largest finite value.
    #[inline(always)]
    fn largest(self) -> u32 {
        let all_ones = self.sign_bit() - 1;
        match self.specials {
            Specials::Ieee => all_ones - (1 << self.mantissa_bits),
            Specials::HighestIsNan => all_ones - 1,
            Specials::NegativeZeroIsNan | Specials::None => all_ones,
        }
    }

    #[inline(always)]
    fn nan(self) -> u32 {
        match self.specials {
            Specials::Ieee => (self.largest() + 1) | 1 << (self.mantissa_bits - 1),
            Specials::HighestIsNan | Specials::NegativeZeroIsNan => self.largest() + 1,
            Specials::None => self.largest(),
        }
    }

    /// Bits above the format's own are ignored.
    #[inline(always)]
    pub fn decode(self, bits: u32) -> f32 {
        let sign = bits & self.sign_bit();
        let magnitude = bits & (self.sign_bit() - 1);
        // In an f32 the same fields mean the value times a power of two, for denormals too.
        let misplaced = f32::from_bits(magnitude << (23 - self.mantissa_bits));
        let finite = misplaced * power_of_two(127 - self.bias) as f32;
        let is_infinite = self.specials == Specials::Ieee && magnitude == self.largest() + 1;
        let is_fnuz_nan =
            self.specials == Specials::NegativeZeroIsNan && sign != 0 && magnitude == 0;
        let value = if is_infinite {
            f32::INFINITY
        } else if magnitude > self.largest() || is_fnuz_nan {
            f32::NAN
        } else {
            finite
        };
        f32::from_bits(value.to_bits() | sign << (31 - self.exponent_bits - self.mantissa_bits))
    }

    #[inline(always)]
    pub fn encode(self, value: f64, rounding: Rounding) -> u32 {
        let sign = if value.is_sign_negative() {
            self.sign_bit()
        } else {
            0
        };
        if value.is_nan() {
            return sign | self.nan();
        }
        let own_exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        // Denormals have the lowest exponent. Beyond the highest, all that matters is the overflow.
        let exponent = own_exponent.clamp(1 - self.bias, 200);
        let steps = (value.abs() * power_of_two(self.mantissa_bits as i32 - exponent)).min(4096.0);
        let steps = if rounding == Rounding::TowardZero {
            steps.trunc()
        } else {
            steps
        };
        // This sum is rounded to a whole number, ties to even, which then stands in its low bits.
        let steps = (steps + power_of_two(52)).to_bits() as u32;
        // The steps include the leading bit, which adds one to the exponent's field.
        let magnitude = (((exponent + self.bias - 1) as u32) << self.mantissa_bits) + steps;
        if magnitude > self.largest() {
            let saturates = rounding != Rounding::Nearest && value.is_finite();
            if saturates || self.specials == Specials::None {
                return sign | self.largest();
            }
            return sign | (self.largest() + 1);
        }
        if magnitude == 0 && self.specials == Specials::NegativeZeroIsNan {
            return 0;
        }
        sign | magnitude
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// An integer with this many bits.
    Unsigned(u32),
    Signed(u32),
    Narrow(NarrowFloat),
    Single,
    Double,
}

impl Number {
    pub const WORD: Self = Self::Unsigned(32);
    pub const HALF: Self = Self::Narrow(NarrowFloat::HALF);
    pub const BRAIN: Self = Self::Narrow(NarrowFloat::BRAIN);

    /// What the table's type means on a family.
    pub fn of(element: Element, family: Family) -> Option<Self> {
        let is_fnuz = family.has(Feature::FnuzFloats);
        let narrow = match element {
            Element::Bits(bits) | Element::Unsigned(bits) | Element::EitherSign(bits) => {
                return Some(Self::Unsigned(bits.into()));
            }
            Element::Signed(bits) => return Some(Self::Signed(bits.into())),
            Element::Float(64) => return Some(Self::Double),
            Element::Float(32) => return Some(Self::Single),
            Element::Float(16) => NarrowFloat::HALF,
            Element::BrainFloat(16) => NarrowFloat::BRAIN,
            Element::Float(8) if is_fnuz => NarrowFloat::FP8_FNUZ,
            Element::Float(8) => NarrowFloat::FP8,
            Element::BrainFloat(8) if is_fnuz => NarrowFloat::BF8_FNUZ,
            Element::BrainFloat(8) => NarrowFloat::BF8,
            Element::Float(6) => NarrowFloat::FP6,
            Element::BrainFloat(6) => NarrowFloat::BF6,
            Element::Float(4) => NarrowFloat::FP4,
            Element::Float(_) | Element::BrainFloat(_) => return None,
        };
        Some(Self::Narrow(narrow))
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Narrow(format) => 1 + format.exponent_bits + format.mantissa_bits,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Unsigned(_) | Self::Signed(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// The same bits, taken as an integer without a sign.
    pub fn as_bits(self) -> Self {
        Self::Unsigned(self.bits())
    }

    /// The least and the greatest value of an integer with fewer than 64 bits.
    #[inline(always)]
    pub fn range(self) -> (i64, i64) {
        let most = low_bits(self.bits().min(63)) as i64;
        if matches!(self, Self::Signed(_)) {
            (-(most >> 1) - 1, most >> 1)
        } else {
            (0, most)
        }
    }

    /// The smallest positive float that is no denormal.
    pub fn smallest_normal(self) -> f64 {
        match self {
            Self::Narrow(format) => power_of_two(1 - format.bias),
            Self::Single => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        }
    }

    /// Bits above the number's own are ignored.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Unsigned(count) => (bits & low_bits(count)) as f64,
            Self::Signed(count) => sign_extend(bits, count) as f64,
            Self::Narrow(format) => format.decode(bits as u32).into(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The value that this type would hold.
    #[inline(always)]
    pub fn rounded(self, value: f64, rounding: Rounding) -> f64 {
        self.decode(self.encode(value, rounding))
    }

    /// An integer is rounded to the nearest even one, and kept within its range.
    #[inline(always)]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match self {
            Self::Unsigned(count) | Self::Signed(count) => {
                let (least, most) = self.range();
                (value.round_ties_even() as i64).clamp(least, most) as u64 & low_bits(count)
            }
            Self::Narrow(format) => format.encode(value, rounding).into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};
    use proptest::prelude::*;

    use super::*;

    fn is_same(a: f32, b: f32) -> bool {
        a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
    }

    #[test]
    fn every_code_of_16_bits_has_the_value_that_the_half_crate_gives() {
        for code in 0..=u16::MAX {
            assert!(is_same(
                NarrowFloat::HALF.decode(code.into()),
                f16::from_bits(code).to_f32()
            ));
            assert!(is_same(
                NarrowFloat::BRAIN.decode(code.into()),
                bf16::from_bits(code).to_f32()
            ));
        }
    }

    /// The figures are from the OCP's specifications of 8-bit and microscaling formats, and from
    /// the table of 8-bit formats in the CDNA 3 guide.
    #[test]
    fn the_small_formats_have_their_published_ranges() {
        let cases = [
            (NarrowFloat::FP8, 448.0, -9),
            (NarrowFloat::BF8, 57344.0, -16),
            (NarrowFloat::FP8_FNUZ, 240.0, -10),
            (NarrowFloat::BF8_FNUZ, 57344.0, -17),
            (NarrowFloat::FP6, 7.5, -3),
            (NarrowFloat::BF6, 28.0, -4),
            (NarrowFloat::FP4, 6.0, -1),
        ];
        for (format, largest, least_exponent) in cases {
            let saturated = format.encode(1e300, Rounding::NearestSaturating);
            assert_eq!(format.decode(saturated), largest);
            assert_eq!(f64::from(format.decode(1)), power_of_two(least_exponent));
            for code in 0..2 * format.sign_bit() {
                let value = format.decode(code);
                let again = format.decode(format.encode(value.into(), Rounding::Nearest));
                assert!(is_same(again, value), "{format:?} {code}");
            }
        }
        assert!(NarrowFloat::FP8_FNUZ.decode(0x80).is_nan());
        assert!(NarrowFloat::FP8.decode(0x7f).is_nan());
        assert_eq!(NarrowFloat::FP8_FNUZ.encode(-1e-9, Rounding::Nearest), 0);
        assert_eq!(
            NarrowFloat::FP8_FNUZ.encode(-300.0, Rounding::Nearest),
            0x80
        );
    }

    proptest! {
        #![proptest_config(crate::text::seeded(20_000))]

        #[test]
        fn rounding_is_that_of_the_half_crate(bits in any::<u32>(), cleared in 0..20_u32) {
            // Clearing low bits makes ties common.
            let value = f32::from_bits(bits >> cleared << cleared);
            prop_assume!(!value.is_nan());
            let half = NarrowFloat::HALF.encode(value.into(), Rounding::Nearest);
            prop_assert_eq!(half, u32::from(f16::from_f32(value).to_bits()));
            let brain = NarrowFloat::BRAIN.encode(value.into(), Rounding::Nearest);
            prop_assert_eq!(brain, u32::from(bf16::from_f32(value).to_bits()));
        }
    }
}
