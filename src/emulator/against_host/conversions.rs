//! The references for conversions. A narrow format is the list of its values, and rounding is a
//! search in that list.

use half::{bf16, f16};

use super::integers::integer;
use super::{Expected, Inputs, field, is_float, width};

/// Follows the OCP's specifications of the 8-bit and the MX formats, and ONNX's of the FNUZ ones.
fn decode_narrow(code: u64, kind: &str, is_fnuz: bool) -> f64 {
    let bits = width(kind);
    let (mantissa_bits, bias) = match kind {
        "fp8" => (3, 7 + i32::from(is_fnuz)),
        "bf8" => (2, 15 + i32::from(is_fnuz)),
        "fp6" => (3, 1),
        "bf6" => (2, 3),
        _ => (1, 1),
    };
    let code = code % (1 << bits);
    let magnitude = code % (1 << (bits - 1));
    let exponent = (magnitude >> mantissa_bits) as i32;
    let fraction = (magnitude % (1 << mantissa_bits)) as f64 / f64::from(1 << mantissa_bits);
    let value = match (kind, is_fnuz, magnitude) {
        (_, true, 0) if code != 0 => f64::NAN,
        ("fp8", false, 0x7f) | ("bf8", false, 0x7d..) => f64::NAN,
        ("bf8", false, 0x7c) => f64::INFINITY,
        _ if exponent == 0 => fraction * 2_f64.powi(1 - bias),
        _ => (1.0 + fraction) * 2_f64.powi(exponent - bias),
    };
    if code == magnitude { value } else { -value }
}

pub fn decode(bits: u64, kind: &str, is_fnuz: bool) -> f64 {
    match kind {
        "f64" => f64::from_bits(bits),
        "f32" => f32::from_bits(bits as u32).into(),
        "f16" => f16::from_bits(bits as u16).into(),
        "bf16" => bf16::from_bits(bits as u16).into(),
        _ if is_float(kind) => decode_narrow(bits, kind, is_fnuz),
        _ => integer(bits, kind) as f64,
    }
}

fn encode_narrow(value: f64, kind: &str, is_fnuz: bool) -> u64 {
    let sign = 1 << (width(kind) - 1);
    let mut values: Vec<f64> = (0..sign)
        .map(|code| decode_narrow(code, kind, is_fnuz))
        .take_while(|value| value.is_finite())
        .collect();
    let largest = values.len() - 1;
    // With 8 bits, the code after the largest value is for infinity or NaN, and takes what is too
    // large.
    if width(kind) == 8 {
        values.push(2.0 * values[largest] - values[largest - 1]);
    }
    let magnitude = value.abs().min(values[values.len() - 1]);
    let distance = |code: usize| (values[code] - magnitude).abs();
    let mut code = (0..values.len())
        .min_by(|&a, &b| {
            distance(a)
                .total_cmp(&distance(b))
                .then((a % 2).cmp(&(b % 2)))
        })
        .unwrap() as u64;
    if value.is_nan() && kind == "bf8" && !is_fnuz {
        code += 1;
    }
    if value.is_sign_negative() && !(is_fnuz && code == 0) {
        code | sign
    } else {
        code
    }
}

/// A float is rounded to the nearest, and an integer toward zero.
pub fn encode(value: f64, kind: &str, is_fnuz: bool) -> u64 {
    match kind {
        "f64" => value.to_bits(),
        "f32" => (value as f32).to_bits().into(),
        // The conversion from f64 may round twice, so the neighbours are tried too.
        "f16" => nearest_of_three(f16::from_f64(value).to_bits().into(), value, kind),
        "bf16" => nearest_of_three(bf16::from_f64(value).to_bits().into(), value, kind),
        "i32" => value as i32 as u64,
        "u32" => (value as u32).into(),
        "i16" => value as i16 as u64,
        "u16" => (value as u16).into(),
        "u8" => (value as u8).into(),
        _ => encode_narrow(value, kind, is_fnuz),
    }
}

fn nearest_of_three(code: u64, value: f64, kind: &str) -> u64 {
    let distance = |code: u64| (decode(code, kind, false) - value).abs();
    let is_nearer = |other: &u64| distance(code).is_finite() && distance(*other) < distance(code);
    [code.wrapping_sub(1), code + 1]
        .into_iter()
        .find(is_nearer)
        .unwrap_or(code)
}

fn toward_zero(value: f64) -> u64 {
    let nearest = encode(value, "f16", false);
    if decode(nearest, "f16", false).abs() > value.abs() {
        nearest - 1
    } else {
        nearest
    }
}

/// The values that a scaled conversion takes, each multiplied or divided by its scale.
fn scaled_values(count: usize, from: &str, to: &str, inputs: &Inputs) -> Vec<f64> {
    let sources = inputs.words.len() - 1;
    let exponent = (inputs.source(sources) >> 23 & 0xff) as i32;
    // The scale of an infinity or a NaN has no meaning that the guide gives.
    let scale = if exponent == 0xff {
        0.5
    } else {
        2_f64.powi(exponent - 127)
    };
    let factor = if width(from) < width(to) {
        scale
    } else {
        1.0 / scale
    };
    (0..count)
        .map(|index| {
            factor
                * decode(
                    field(&inputs.words[index % sources], index / sources, width(from)),
                    from,
                    false,
                )
        })
        .collect()
}

pub fn reference(stem: &str, types: &[&str], inputs: &Inputs) -> Option<Expected> {
    if stem == "pack" {
        return Some(Expected::bits(
            inputs.source(0) & 0xffff | inputs.source(1) << 16,
            32,
        ));
    }
    let stem = stem.strip_prefix("cvt")?.replace('_', "");
    let (to, from) = (types[0], *types.last()?);
    let is_fnuz = inputs.is_fnuz;
    let [a, b] = [0, 1].map(|index| decode(inputs.source(index), from, is_fnuz));
    let largest = if to == "i16" { 32767.0 } else { 65535.0 };
    let normalized = |value: f64| (value.clamp(-1.0, 1.0) * largest).round_ties_even();
    let values = match stem.as_str() {
        "" => vec![a],
        "hi" => vec![decode(inputs.source(0) >> 16, from, false)],
        "flr" | "floor" => vec![a.floor()],
        "rpi" | "nearest" => vec![(a + 0.5).floor()],
        "off" => vec![a / 16.0],
        "norm" => vec![normalized(a)],
        "pknorm" => vec![normalized(a), normalized(b)],
        "pkrtz" => {
            return Some(Expected {
                elements: vec![toward_zero(a), toward_zero(b)],
                bits: 16,
                float: Some(to.to_owned()),
                ..Expected::default()
            });
        }
        "pk" if to == "u8" => {
            let mut bytes = (inputs.source(2) as u32).to_le_bytes();
            bytes[inputs.source(1) as usize % 4] = a as u8;
            return Some(Expected::bits(u32::from_le_bytes(bytes).into(), 32));
        }
        "pk" if width(from) == 8 => vec![a, decode(inputs.source(0) >> 8, from, is_fnuz)],
        "pk" => vec![a, b],
        "sr" if a.is_finite() => {
            let dropped = if to == "fp8" { 20 } else { 21 };
            let raised = inputs.source(0) as u32 + (inputs.source(1) as u32 >> (32 - dropped));
            vec![f32::from_bits(raised & u32::MAX << dropped).into()]
        }
        "sr" => vec![a],
        "scalef32" => scaled_values(1, from, to, inputs),
        "scalef32pk" => scaled_values(2, from, to, inputs),
        "scalef32pk32" | "scalef322xpk16" => scaled_values(32, from, to, inputs),
        _ => vec![f64::from(
            inputs.words[0][0].to_le_bytes()[stem.strip_prefix("ubyte")?.parse::<usize>().ok()?],
        )],
    };
    Some(Expected {
        elements: values
            .into_iter()
            .map(|value| encode(value, to, is_fnuz))
            .collect(),
        bits: width(to),
        float: is_float(to).then(|| to.to_owned()),
        ..Expected::default()
    })
}
