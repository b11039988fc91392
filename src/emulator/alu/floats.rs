//! What the operations do to floats. They compute in f64, and the result is rounded to its own
//! format as it is written. For sums, products, quotients and roots that gives the same bits as
//! computing in the narrower format.

use std::f64::consts::TAU;

use super::function::{Function, binary, ternary, unary};
use crate::emulator::numbers::{Number, Rounding, low_bits, power_of_two};
use crate::isa::{Opcode, Operation, Trait};

/// A NaN gives way to the other value, and negative zero is less than zero.
#[inline(always)]
pub fn minimum(a: f64, b: f64) -> f64 {
    if a == b {
        f64::from_bits(a.to_bits() | b.to_bits())
    } else {
        a.min(b)
    }
}

#[inline(always)]
pub fn maximum(a: f64, b: f64) -> f64 {
    if a == b {
        f64::from_bits(a.to_bits() & b.to_bits())
    } else {
        a.max(b)
    }
}

/// Multiplies by two to any power, rounding only once.
pub fn scale_by_power_of_two(value: f64, exponent: i64) -> f64 {
    if value == 0.0 || !value.is_finite() {
        return value;
    }
    let total = (exponent_of(value) + exponent).clamp(-2000, 2000) as i32;
    mantissa_of(value) * power_of_two(total / 2) * power_of_two(total - total / 2)
}

/// The exponent that goes with a mantissa of at least a half and less than one.
pub fn exponent_of(value: f64) -> i64 {
    if value == 0.0 || !value.is_finite() {
        return 0;
    }
    if value.is_subnormal() {
        return exponent_of(value * power_of_two(64)) - 64;
    }
    (value.to_bits() >> 52 & 0x7ff) as i64 - 1022
}

fn mantissa_of(value: f64) -> f64 {
    if value == 0.0 || !value.is_finite() {
        return value;
    }
    let normal = if value.is_subnormal() {
        value * power_of_two(64)
    } else {
        value
    };
    f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52)
}

/// An f64 is not wide enough to spare the exact sum of f32s a second rounding.
#[inline(always)]
pub fn fused_single(a: f64, b: f64, c: f64) -> f64 {
    (a as f32).mul_add(b as f32, c as f32).into()
}

/// `number` is the type of the sources.
pub fn function(opcode: &Opcode, number: Number) -> Option<Function> {
    let operation = opcode.operation;
    if opcode.has(Trait::ZeroWins) {
        return with_zero_winning(operation);
    }
    if opcode.has(Trait::PropagatesNan) {
        let pick = |choose: fn(f64, f64) -> f64| {
            move |a: f64, b: f64| {
                if a.is_nan() || b.is_nan() {
                    f64::NAN
                } else {
                    choose(a, b)
                }
            }
        };
        return ordering(operation, pick(minimum), pick(maximum));
    }
    arithmetic(operation, number)
        .or_else(|| ordering(operation, minimum, maximum))
        .or_else(|| transcendental(operation))
}

fn with_zero_winning(operation: Operation) -> Option<Function> {
    let has_zero = |a: f64, b: f64| a == 0.0 || b == 0.0;
    let product = move |a: f64, b: f64| if has_zero(a, b) { 0.0 } else { a * b };
    Some(match operation {
        Operation::Multiply => binary(product),
        Operation::MultiplyAdd => ternary(move |a, b, c: f64| {
            Number::Single.rounded(product(a, b), Rounding::Nearest) + c
        }),
        Operation::FusedMultiplyAdd => ternary(move |a, b, c| {
            if has_zero(a, b) {
                c
            } else {
                fused_single(a, b, c)
            }
        }),
        _ => return None,
    })
}

fn arithmetic(operation: Operation, number: Number) -> Option<Function> {
    Some(match operation {
        Operation::Add => binary(|a: f64, b: f64| a + b),
        Operation::Subtract => binary(|a: f64, b: f64| a - b),
        Operation::Multiply => binary(|a: f64, b: f64| a * b),
        Operation::MultiplyAdd => {
            ternary(move |a: f64, b: f64, c: f64| number.rounded(a * b, Rounding::Nearest) + c)
        }
        Operation::FusedMultiplyAdd if number == Number::Single => ternary(fused_single),
        Operation::FusedMultiplyAdd => ternary(f64::mul_add),
        Operation::Ceiling => unary(f64::ceil),
        Operation::Floor => unary(f64::floor),
        Operation::Truncate => unary(f64::trunc),
        Operation::RoundToEven => unary(f64::round_ties_even),
        Operation::Fraction => {
            // A tiny negative value must not be rounded up to one.
            let below_one = number.decode(number.encode(1.0, Rounding::Nearest) - 1);
            unary(move |a: f64| (a - a.floor()).clamp(0.0, below_one))
        }
        Operation::Mantissa => unary(mantissa_of),
        Operation::Exponent => unary(exponent_of),
        Operation::ScaleByPowerOfTwo => binary(scale_by_power_of_two),
        _ => return None,
    })
}

fn ordering<Pick: Fn(f64, f64) -> f64 + Send + Sync + 'static>(
    operation: Operation,
    min: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
    max: Pick,
) -> Option<Function> {
    Some(match operation {
        Operation::Min => binary(min),
        Operation::Max => binary(max),
        Operation::Min3 => ternary(move |a, b, c| min(min(a, b), c)),
        Operation::Max3 => ternary(move |a, b, c| max(max(a, b), c)),
        Operation::MinThenMax => ternary(move |a, b, c| max(min(a, b), c)),
        Operation::MaxThenMin => ternary(move |a, b, c| min(max(a, b), c)),
        Operation::Median3 => ternary(move |a: f64, b: f64, c: f64| {
            if a.is_nan() || b.is_nan() || c.is_nan() {
                return min(min(a, b), c);
            }
            max(min(a, b), min(max(a, b), c))
        }),
        _ => return None,
    })
}

/// The hardware's results may differ from these in the last bit.
fn transcendental(operation: Operation) -> Option<Function> {
    Some(match operation {
        Operation::Exp2 => unary(f64::exp2),
        Operation::Log2 => unary(f64::log2),
        Operation::Reciprocal => unary(f64::recip),
        Operation::SquareRoot => unary(f64::sqrt),
        Operation::ReciprocalSquareRoot => unary(|a: f64| a.sqrt().recip()),
        Operation::Sine => unary(sine_of_turns),
        Operation::Cosine => unary(|turns: f64| sine_of_turns(0.25 - turns.fract().abs())),
        _ => return None,
    })
}

fn sine_of_turns(turns: f64) -> f64 {
    // A whole number of half turns gives exactly zero.
    if turns != 0.0 && (2.0 * turns).fract() == 0.0 {
        return 0.0;
    }
    (turns % 1.0 * TAU).sin()
}

/// Takes the bits of a float, and a mask with one bit for each class: the two kinds of NaN, and
/// then all from negative to positive infinity.
pub fn classify(number: Number) -> Function {
    let mantissa_bits = match number {
        Number::Double => 52,
        Number::Single => 23,
        _ => 10,
    };
    binary(move |bits: u64, classes: u64| {
        let value = number.decode(bits);
        if value.is_nan() {
            let is_quiet = (bits & low_bits(mantissa_bits)) >> (mantissa_bits - 1);
            return classes >> is_quiet & 1 == 1;
        }
        let size = if value.is_infinite() {
            3
        } else if value.abs() >= number.smallest_normal() {
            2
        } else {
            u64::from(value != 0.0)
        };
        let class = if value.is_sign_negative() {
            5 - size
        } else {
            6 + size
        };
        classes >> class & 1 == 1
    })
}

/// The sum of the products of two words' elements, and of a third source.
pub fn dot(factors: [Number; 2], addend: Number) -> Function {
    let width = factors[0].bits();
    let products = move |a: u64, b: u64| {
        let mut sum = 0.0;
        for offset in (0..32).step_by(width as usize) {
            sum += factors[0].decode(a >> offset) * factors[1].decode(b >> offset);
        }
        sum
    };
    if addend.is_float() {
        return ternary(move |a, b, c: f64| products(a, b) + c);
    }
    ternary(move |a, b, c: i64| c.wrapping_add(products(a, b) as i64))
}
