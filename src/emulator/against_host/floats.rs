//! The references for float instructions, computed by the host in each one's own format.

use half::{bf16, f16};

use super::conversions::{decode, encode};
use super::integers::{holds, integer};
use super::{Expected, Inputs, width};

pub fn are_alike(got: u64, wanted: u64, kind: &str, is_fnuz: bool, is_approximate: bool) -> bool {
    let [got_value, wanted_value] = [got, wanted].map(|bits| decode(bits, kind, is_fnuz));
    let is_near = got.abs_diff(wanted) <= 1 || (got_value - wanted_value).abs() < 1e-6;
    (got_value.is_nan() && wanted_value.is_nan()) || (is_approximate && is_near)
}

macro_rules! arithmetic {
    ($name:ident, $float:ident) => {
        fn $name(stem: &str, [a, b, c]: [$float; 3], old: $float) -> Option<$float> {
            // The hardware takes negative zero to be the lesser, where Rust may take either.
            let min = |a: $float, b: $float| {
                if a == b {
                    std::cmp::min_by(a, b, $float::total_cmp)
                } else {
                    a.min(b)
                }
            };
            let max = |a: $float, b: $float| {
                if a == b {
                    std::cmp::max_by(a, b, $float::total_cmp)
                } else {
                    a.max(b)
                }
            };
            let minimum = |a: $float, b: $float| {
                if a.is_nan() || b.is_nan() {
                    $float::NAN
                } else {
                    min(a, b)
                }
            };
            let maximum = |a: $float, b: $float| {
                if a.is_nan() || b.is_nan() {
                    $float::NAN
                } else {
                    max(a, b)
                }
            };
            let mut sorted = [a, b, c];
            sorted.sort_by($float::total_cmp);
            Some(match stem {
                "add" => a + b,
                "sub" => a - b,
                "subrev" => b - a,
                "mul" => a * b,
                "mad" | "madak" | "madmk" => a * b + c,
                "mac" => a * b + old,
                "fma" | "fmaak" | "fmamk" => a.mul_add(b, c),
                "fmac" => a.mul_add(b, old),
                "min" => min(a, b),
                "max" => max(a, b),
                "min3" => min(min(a, b), c),
                "max3" => max(max(a, b), c),
                "minmax" => max(min(a, b), c),
                "maxmin" => min(max(a, b), c),
                "minimum" => minimum(a, b),
                "maximum" => maximum(a, b),
                "minimum3" => minimum(minimum(a, b), c),
                "maximum3" => maximum(maximum(a, b), c),
                "minimummaximum" => maximum(minimum(a, b), c),
                "maximumminimum" => minimum(maximum(a, b), c),
                "med3" if sorted.iter().any(|one| one.is_nan()) => min(min(a, b), c),
                "med3" => sorted[1],
                "ceil" => a.ceil(),
                "floor" => a.floor(),
                "trunc" => a.trunc(),
                "rndne" => a.round_ties_even(),
                "rcp" | "rcp_iflag" => 1.0 / a,
                "sqrt" => a.sqrt(),
                _ => return None,
            })
        }
    };
}

arithmetic!(in_singles, f32);
arithmetic!(in_doubles, f64);

/// Splits a value as C's `frexp` does.
fn split(value: f64) -> (f64, i64) {
    let (mut mantissa, mut exponent) = (value, 0);
    while mantissa.is_finite() && mantissa.abs() >= 1.0 {
        (mantissa, exponent) = (mantissa / 2.0, exponent + 1);
    }
    while mantissa != 0.0 && mantissa.abs() < 0.5 {
        (mantissa, exponent) = (mantissa * 2.0, exponent - 1);
    }
    (mantissa, exponent)
}

fn class_of(bits: u64, kind: &str) -> u64 {
    use std::num::FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
    let (category, quiet_bit) = match kind {
        "f16" => (f16::from_bits(bits as u16).classify(), 9),
        "f32" => (f32::from_bits(bits as u32).classify(), 22),
        _ => (f64::from_bits(bits).classify(), 51),
    };
    if category == Nan {
        return bits >> quiet_bit & 1;
    }
    let size = [Zero, Subnormal, Normal, Infinite]
        .iter()
        .position(|&one| one == category)
        .unwrap() as u64;
    if bits >> (width(kind) - 1) & 1 == 1 {
        5 - size
    } else {
        6 + size
    }
}

pub fn reference(stem: &str, types: &[&str], inputs: &Inputs) -> Option<Expected> {
    let (result, kind) = (types[0], *types.last()?);
    let stem = stem.trim_start_matches("s_").replace("_num", "");
    // Where `op_sel_hi` is clear, the mixed multiply-adds take f32s.
    let kind = if stem.contains("_mix") { "f32" } else { kind };
    let [a, b, c] = [0, 1, 2].map(|index| decode(inputs.source(index), kind, inputs.is_fnuz));
    if let Some(test) = ["cmp_", "cmpx_"]
        .iter()
        .find_map(|prefix| stem.strip_prefix(prefix))
    {
        let is_in_class = || inputs.source(1) >> class_of(inputs.source(0), kind) & 1 == 1;
        return Some(Expected::flag(if test == "class" {
            is_in_class()
        } else {
            holds(test, a, b)?
        }));
    }
    if stem == "frexp_exp" {
        return Some(Expected::bits(split(a).1 as u64, width(result)));
    }
    let old = decode(inputs.old, result, false);
    let plain_stem = stem.replace("_legacy", "").replace("_dx9_zero", "");
    let zero_wins = plain_stem != stem && kind == "f32" && (a == 0.0 || b == 0.0);
    let turns = a % 1.0 * std::f64::consts::TAU;
    let value = match plain_stem.as_str() {
        "mul" if zero_wins => 0.0,
        "mad" if zero_wins => 0.0 + c,
        "fma" if zero_wins => c,
        "fmac" if zero_wins => old,
        "mad" | "madak" | "madmk" if kind == "f16" => f16::from_f64(a * b).to_f64() + c,
        "mac" if kind == "f16" => f16::from_f64(a * b).to_f64() + old,
        "fma_mix" => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma_mixlo" | "fma_mixhi" => a.mul_add(b, c),
        "exp" => a.exp2(),
        "log" => a.log2(),
        "rsq" => 1.0 / a.sqrt(),
        "sin" => turns.sin(),
        "cos" => turns.cos(),
        "fract" if a.is_finite() => {
            (a - a.floor()).min(decode(encode(1.0, kind, false) - 1, kind, false))
        }
        "fract" => f64::NAN,
        "frexp_mant" => split(a).0,
        "ldexp" if a == 0.0 || !a.is_finite() => a,
        "ldexp" => {
            let (mantissa, own) = split(a);
            let exponent = (integer(inputs.source(1), if kind == "f16" { "i16" } else { "i32" })
                + i128::from(own))
            .clamp(-2000, 2000) as i32;
            mantissa * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2)
        }
        dot if dot.starts_with("dot") => {
            let factor = |source: usize, shift| {
                decode(
                    inputs.source(source) >> shift,
                    types[(1 + source).min(types.len() - 1)],
                    false,
                )
            };
            let products: f64 = (0..32)
                .step_by(width(kind) as usize)
                .map(|shift| factor(0, shift) * factor(1, shift))
                .sum();
            products
                + if dot.ends_with('c') {
                    old
                } else {
                    decode(inputs.source(2), result, false)
                }
        }
        plain if kind == "f32" => {
            in_singles(plain, [a, b, c].map(|one| one as f32), old as f32)?.into()
        }
        plain => in_doubles(plain, [a, b, c], old)?,
    };
    let mut elements = vec![if result == "bf16" {
        bf16::from_f64(value).to_bits().into()
    } else {
        encode(value, result, false)
    }];
    if stem == "fma_mixhi" {
        elements.insert(0, inputs.old);
    }
    let is_approximate = ["exp", "log", "rsq", "sin", "cos"].contains(&plain_stem.as_str())
        || stem.starts_with("dot");
    Some(Expected {
        elements,
        bits: width(result),
        float: Some(result.to_owned()),
        is_approximate,
        ..Expected::default()
    })
}
