//! The three instructions with which compilers get a correctly rounded quotient. The first scales
//! the operands away from denormals, the second undoes that, and the third handles special values.

use super::floats::{exponent_of, fused_single, scale_by_power_of_two};
use super::function::{Function, quaternary, ternary};
use crate::emulator::numbers::Number;

/// The figures that differ between f32 and f64.
#[derive(Clone, Copy)]
struct Limits {
    smallest_normal: f64,
    /// An operand is scaled by two to this power.
    scale: i64,
    /// A quotient is near overflow if the exponents differ by this much.
    largest_difference: i64,
    mantissa_bits: i64,
}

impl Limits {
    fn of(number: Number) -> Self {
        let is_double = number == Number::Double;
        Self {
            smallest_normal: number.smallest_normal(),
            scale: if is_double { 128 } else { 64 },
            largest_difference: if is_double { 768 } else { 96 },
            mantissa_bits: if is_double { 52 } else { 23 },
        }
    }

    fn is_denormal(self, value: f64) -> bool {
        value.abs() < self.smallest_normal
    }
}

struct Scaling {
    denominator: i64,
    numerator: i64,
}

impl Scaling {
    fn of(denominator: f64, numerator: f64, limits: Limits) -> Self {
        let up = limits.scale;
        let by = |denominator, numerator| Self {
            denominator,
            numerator,
        };
        let has_tiny_reciprocal = limits.is_denormal(denominator.recip());
        let has_tiny_quotient = limits.is_denormal(numerator / denominator);
        let tiny_exponent = exponent_of(limits.smallest_normal) + limits.mantissa_bits;
        if !denominator.is_finite() || !numerator.is_finite() {
            by(0, 0)
        } else if exponent_of(numerator) - exponent_of(denominator) >= limits.largest_difference {
            by(up, 0)
        } else if limits.is_denormal(denominator) {
            by(up, up)
        } else if has_tiny_reciprocal && has_tiny_quotient {
            by(-up, 0)
        } else if has_tiny_reciprocal {
            by(-up, -up)
        } else if has_tiny_quotient {
            by(0, up)
        } else if exponent_of(numerator) <= tiny_exponent {
            by(up, up)
        } else {
            by(0, 0)
        }
    }
}

/// The first source is one of the other two, which are the denominator and the numerator.
pub fn scaled_operand(number: Number) -> Function {
    let limits = Limits::of(number);
    ternary(move |value: f64, denominator: f64, numerator: f64| {
        if denominator == 0.0 || numerator == 0.0 {
            return f64::NAN;
        }
        let scaling = Scaling::of(denominator, numerator, limits);
        let exponent = if value == denominator {
            scaling.denominator
        } else {
            scaling.numerator
        };
        scale_by_power_of_two(value, exponent)
    })
}

/// Whether the scaling changes the quotient. With a zero operand it gives NaN, which does too.
pub fn scales_quotient(number: Number) -> Function {
    let limits = Limits::of(number);
    ternary(move |_: f64, denominator: f64, numerator: f64| {
        let scaling = Scaling::of(denominator, numerator, limits);
        denominator == 0.0 || numerator == 0.0 || scaling.denominator != scaling.numerator
    })
}

/// The fourth source says whether the quotient was scaled. Its size tells in which direction.
pub fn multiply_add_and_unscale(number: Number) -> Function {
    let scale = Limits::of(number).scale;
    quaternary(move |a: f64, b: f64, c: f64, was_scaled: bool| {
        if was_scaled {
            let exponent = if c.abs() >= 2.0 { scale } else { -scale };
            scale_by_power_of_two(a.mul_add(b, c), exponent)
        } else if number == Number::Single {
            fused_single(a, b, c)
        } else {
            a.mul_add(b, c)
        }
    })
}

pub fn fix_up() -> Function {
    ternary(|quotient: f64, denominator: f64, numerator: f64| {
        let is_special = |value: f64| value == 0.0 || !value.is_finite();
        let exact = numerator / denominator;
        if is_special(numerator) || is_special(denominator) {
            return exact;
        }
        // The steps before give NaN only where the quotient overflows or underflows.
        if !quotient.is_nan() {
            quotient.copysign(exact)
        } else if exact.abs() < 1.0 {
            exact
        } else {
            f64::INFINITY.copysign(exact)
        }
    })
}
