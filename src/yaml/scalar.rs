//! YAML 1.1's typing of scalars, in which `yes` is true, `010` is 8 and `1e3` is text.

use std::sync::LazyLock;

use granit_parser::Tag;
use regex::Regex;

use super::Value;

const DIGITS: &str = "0123456789_";

/// Why PyYAML would raise an exception for a scalar. Each holds the text at fault.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("PyYAML cannot read a bare `{0}` as a value; quote it")]
    Bare(String),
    #[error("`{0}` is a number without digits")]
    NoDigits(String),
    #[error("PyYAML reads `{0}` as a date, and there is no such day; quote it")]
    NoSuchDay(String),
    #[error("PyYAML cannot read this value with the tag {0}")]
    Tag(String),
}

/// Types a scalar that has neither quotes nor a tag.
pub fn resolve(text: &str) -> Result<Value, Unreadable> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Ok(Value::Bool(true))
        }
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Ok(Value::Bool(false))
        }
        ".nan" | ".NaN" | ".NAN" => Ok(Value::Float(f64::NAN)),
        "=" | "<<" => Err(Unreadable::Bare(text.to_owned())),
        _ => resolve_by_form(text),
    }
}

fn resolve_by_form(text: &str) -> Result<Value, Unreadable> {
    if let Some(value) = integer(text)? {
        return Ok(value);
    }
    if let Some(number) = float(text) {
        return Ok(Value::Float(number));
    }
    if let Some(date) = Date::parse(text) {
        if !date.exists() {
            return Err(Unreadable::NoSuchDay(text.to_owned()));
        }
        return Ok(other("date", text));
    }
    Ok(Value::Str(text.to_owned()))
}

/// The name of one of YAML's own tags, such as `int` for `!!int`.
pub fn standard_name(tag: &Tag) -> Option<&str> {
    (tag.handle() == "tag:yaml.org,2002:").then(|| tag.suffix())
}

pub fn resolve_tagged(text: &str, tag: &Tag) -> Result<Value, Unreadable> {
    if tag.original() == "!" {
        return resolve(text);
    }
    standard_name(tag)
        .and_then(|name| read_as(name, text))
        .ok_or_else(|| Unreadable::Tag(tag.original().to_string()))
}

fn read_as(tag_name: &str, text: &str) -> Option<Value> {
    match (tag_name, resolve(text)) {
        ("str", _) => Some(Value::Str(text.to_owned())),
        ("null", _) => Some(Value::Null),
        ("binary", _) => Some(other("bytes", text)),
        ("bool", Ok(value @ Value::Bool(_)))
        | ("int", Ok(value @ Value::Int(_)))
        | ("float", Ok(value @ Value::Float(_)))
        | ("timestamp", Ok(value @ Value::Other { .. })) => Some(value),
        ("float", Ok(Value::Int(number))) => Some(Value::Float(number as f64)),
        ("float", _) => text.parse().ok().map(Value::Float),
        _ => None,
    }
}

fn other(python_type: &'static str, text: &str) -> Value {
    Value::Other {
        python_type,
        text: text.to_owned(),
    }
}

fn has_only(text: &str, allowed: &str) -> bool {
    text.chars().all(|c| allowed.contains(c))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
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
    let first = places.next()?;
    if !starts_with_digit(first) || !has_only(first, DIGITS) {
        return None;
    }
    let mut sum: f64 = first.replace('_', "").parse().ok()?;
    for place in places {
        let value: u8 = place.parse().ok()?;
        if place.len() > 2 || !has_only(place, DIGITS) || value >= 60 {
            return None;
        }
        sum = sum * 60.0 + f64::from(value);
    }
    Some(sum)
}

/// Returns `None` if `text` does not have the form of an integer.
fn integer(text: &str) -> Result<Option<Value>, Unreadable> {
    let (sign, body) = split_sign(text);
    let signed = |magnitude: i64| Value::Int(i64::from(sign) * magnitude);
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'b', _, ..] if has_only(&body[2..], "01_") => (&body[2..], 2),
        [b'0', b'x', _, ..] if has_only(&body[2..], "0123456789abcdefABCDEF_") => (&body[2..], 16),
        [b'0', ..] if has_only(body, "01234567_") => (body, 8),
        [b'1'..=b'9', ..] if has_only(body, DIGITS) => (body, 10),
        [b'1'..=b'9', ..] => return Ok(base_60(body).map(|value| signed(value as i64))),
        _ => return Ok(None),
    };
    let digits = digits.replace('_', "");
    if digits.is_empty() {
        return Err(Unreadable::NoDigits(text.to_owned()));
    }
    match i64::from_str_radix(&digits, radix) {
        Ok(magnitude) => Ok(Some(signed(magnitude))),
        // Python's integers have no limit.
        Err(_) => Ok(Some(other("int", text))),
    }
}

fn float(text: &str) -> Option<f64> {
    let (sign, body) = split_sign(text);
    // A number that starts with its point may have no sign.
    let has_sign = body.len() < text.len();
    let magnitude = match body {
        ".inf" | ".Inf" | ".INF" => f64::INFINITY,
        _ if has_sign && body.starts_with('.') => return None,
        _ => unsigned_float(body)?,
    };
    Some(f64::from(sign) * magnitude)
}

fn unsigned_float(text: &str) -> Option<f64> {
    let (whole, rest) = text.split_once('.')?;
    let (fraction, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    if !has_only(fraction, DIGITS) {
        return None;
    }
    if !exponent.is_empty() {
        let has_sign = exponent[1..].starts_with(['+', '-']);
        if !has_sign || exponent.contains('_') || whole.contains(':') {
            return None;
        }
    }
    if whole.contains(':') {
        let fraction: f64 = format!("0.{}", fraction.replace('_', "")).parse().ok()?;
        return Some(base_60(whole)? + fraction);
    }
    let first_digits = if whole.is_empty() { fraction } else { whole };
    if !starts_with_digit(first_digits) || !has_only(whole, DIGITS) {
        return None;
    }
    text.replace('_', "").parse().ok()
}

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?";
    let pattern = format!(r"(?-u)^\d{{4}}-(?:\d\d-\d\d|\d\d?-\d\d?{time})$");
    Regex::new(&pattern).expect("the pattern is valid")
});

struct Date {
    year: u32,
    month: u32,
    day: u32,
}

impl Date {
    fn parse(text: &str) -> Option<Self> {
        // The first test spares most files the cost of compiling the pattern.
        if text.as_bytes().get(4) != Some(&b'-') || !TIMESTAMP.is_match(text) {
            return None;
        }
        let mut numbers = text.split(|c: char| !c.is_ascii_digit());
        Some(Self {
            year: numbers.next()?.parse().ok()?,
            month: numbers.next()?.parse().ok()?,
            day: numbers.next()?.parse().ok()?,
        })
    }

    fn exists(&self) -> bool {
        let Self { year, month, day } = *self;
        let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 if is_leap_year => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        year > 0 && (1..=12).contains(&month) && (1..=days).contains(&day)
    }
}
