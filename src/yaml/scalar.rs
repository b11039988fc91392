//! YAML 1.1's typing of unquoted scalars, in which `yes` is true, `010` is 8 and `1e3` is text.

use super::Value;

const DIGITS: &str = "0123456789_";

pub fn resolve(text: &str) -> Result<Value, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        "=" | "<<" => {
            return Err(format!(
                "PyYAML cannot read a bare `{text}` as a value; quote it"
            ));
        }
        _ => match integer(text)
            .or_else(|| float(text).map(Ok))
            .or_else(|| date(text))
        {
            Some(typed) => return typed,
            None => Value::Str(text.to_owned()),
        },
    })
}

fn only(text: &str, allowed: &str) -> bool {
    text.chars().all(|c| allowed.contains(c))
}

fn split_sign(text: &str) -> (i8, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// The value of `190:20:30`, or of plain digits.
fn base_60(text: &str) -> Option<f64> {
    let mut places = text.split(':');
    let first = places
        .next()
        .filter(|first| !first.starts_with('_') && only(first, DIGITS))?;
    places.try_fold(first.replace('_', "").parse().ok()?, |sum: f64, place| {
        let value: u8 = place
            .parse()
            .ok()
            .filter(|_| place.len() <= 2 && only(place, DIGITS))?;
        (value < 60).then_some(sum * 60.0 + f64::from(value))
    })
}

fn integer(text: &str) -> Option<Result<Value, String>> {
    let (sign, body) = split_sign(text);
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'b', _, ..] if only(&body[2..], "01_") => (&body[2..], 2),
        [b'0', b'x', _, ..] if only(&body[2..], "0123456789abcdefABCDEF_") => (&body[2..], 16),
        [b'0', ..] if only(body, "01234567_") => (body, 8),
        [b'1'..=b'9', ..] if only(body, DIGITS) => (body, 10),
        [b'1'..=b'9', ..] => return Some(Ok(Value::Int(i64::from(sign) * base_60(body)? as i64))),
        _ => return None,
    };
    let digits = digits.replace('_', "");
    Some(match i64::from_str_radix(&digits, radix) {
        Ok(number) => Ok(Value::Int(i64::from(sign) * number)),
        Err(_) if digits.is_empty() => Err(format!("`{text}` is a number without digits")),
        Err(_) => Ok(Value::Other {
            python_type: "int",
            text: text.to_owned(),
        }),
    })
}

fn float(text: &str) -> Option<Value> {
    let (sign, body) = split_sign(text);
    let signed = |magnitude: f64| Some(Value::Float(f64::from(sign) * magnitude));
    if matches!(body, ".inf" | ".Inf" | ".INF") {
        return signed(f64::INFINITY);
    }
    let (whole, rest) = body.split_once('.')?;
    let (fraction, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let exponent_is_signed = exponent.len() > 2 && exponent[1..].starts_with(['+', '-']);
    if !only(fraction, DIGITS)
        || !(exponent.is_empty() || exponent_is_signed)
        || exponent.contains('_')
    {
        return None;
    }
    if whole.contains(':') {
        let fraction: f64 = format!("0.{}", fraction.replace('_', "")).parse().ok()?;
        return signed(base_60(whole).filter(|_| exponent.is_empty())? + fraction);
    }
    let starts_with_digit = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
    let well_formed = match whole {
        "" => body.len() == text.len() && starts_with_digit(fraction),
        _ => starts_with_digit(whole) && only(whole, DIGITS),
    };
    signed(body.replace('_', "").parse().ok().filter(|_| well_formed)?)
}

fn date(text: &str) -> Option<Result<Value, String>> {
    use std::sync::LazyLock;
    static TIMESTAMP: LazyLock<regex::Regex> = LazyLock::new(|| {
        let time = r"(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?";
        let pattern = format!(r"(?-u)^\d{{4}}-(?:\d\d-\d\d|\d\d?-\d\d?{time})$");
        regex::Regex::new(&pattern).expect("the pattern is valid")
    });
    if text.as_bytes().get(4) != Some(&b'-') || !TIMESTAMP.is_match(text) {
        return None;
    }
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .map(str::parse::<u32>);
    let [year, month, day] = [
        numbers.next()?.ok()?,
        numbers.next()?.ok()?,
        numbers.next()?.ok()?,
    ];
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    Some(
        if year > 0 && (1..=12).contains(&month) && (1..=days).contains(&day) {
            Ok(Value::Other {
                python_type: "date",
                text: text.to_owned(),
            })
        } else {
            Err(format!(
                "PyYAML reads `{text}` as a date, and there is no such day; quote it"
            ))
        },
    )
}
