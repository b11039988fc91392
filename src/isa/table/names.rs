//! Expands the names of a row, and reads what their words say.

use crate::isa::opcode::Product;
use crate::isa::{Comparison, Element};

/// Returns every name that the patterns stand for, each after `prefix`.
pub fn expand(prefix: &str, patterns: &str) -> Vec<String> {
    let mut names = Vec::new();
    for pattern in patterns.split_ascii_whitespace() {
        expand_into(&mut names, &mut prefix.to_owned(), pattern);
    }
    names
}

fn expand_into(names: &mut Vec<String>, start: &mut String, pattern: &str) {
    let Some((fixed, rest)) = pattern.split_once('{') else {
        names.push([start, pattern].concat());
        return;
    };
    let (choices, rest) = rest.split_once('}').expect("a row closes its braces");
    let length = start.len();
    for choice in choices.split(',') {
        start.push_str(fixed);
        start.push_str(choice);
        expand_into(names, start, rest);
        start.truncate(length);
    }
}

/// The types that a name spells.
pub struct Types {
    pub first: Option<Element>,
    pub second: Option<Element>,
    pub last: Option<Element>,
}

pub fn types(spelling: &str) -> Types {
    let words = match spelling.split_once('=') {
        Some((_, stated)) => stated,
        None => spelling,
    };
    let mut elements = words.split('_').filter_map(element);
    let first = elements.next();
    let second = elements.next();
    Types {
        first,
        second,
        last: elements.next_back().or(second).or(first),
    }
}

fn element(word: &str) -> Option<Element> {
    match word {
        "byte" => return Some(Element::Bits(8)),
        "ubyte" => return Some(Element::Unsigned(8)),
        "sbyte" => return Some(Element::Signed(8)),
        "short" => return Some(Element::Bits(16)),
        "ushort" => return Some(Element::Unsigned(16)),
        "sshort" => return Some(Element::Signed(16)),
        "dword" => return Some(Element::Bits(32)),
        _ => {}
    }
    let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
    let number: u16 = digits.parse().ok()?;
    match letters {
        "b" => Some(Element::Bits(number)),
        "u" => Some(Element::Unsigned(number)),
        "i" => Some(Element::Signed(number)),
        "iu" => Some(Element::EitherSign(number)),
        "f" | "fp" => Some(Element::Float(number)),
        "bf" => Some(Element::BrainFloat(number)),
        "dwordx" => Some(Element::Bits(32 * number)),
        _ => None,
    }
}

/// Reads the third word of a name such as `v_cmp_lt_f32`.
pub fn comparison(name: &str) -> Option<Comparison> {
    Some(match name.split('_').nth(2)? {
        "f" => Comparison::Never,
        "t" | "tru" => Comparison::Always,
        "eq" => Comparison::Equal,
        "lg" | "ne" => Comparison::LessOrGreater,
        "lt" => Comparison::Less,
        "le" => Comparison::LessOrEqual,
        "gt" => Comparison::Greater,
        "ge" => Comparison::GreaterOrEqual,
        "o" => Comparison::Ordered,
        "u" => Comparison::Unordered,
        "neq" => Comparison::NotEqual,
        "nlg" => Comparison::NotLessOrGreater,
        "nlt" => Comparison::NotLess,
        "nle" => Comparison::NotLessOrEqual,
        "ngt" => Comparison::NotGreater,
        "nge" => Comparison::NotGreaterOrEqual,
        _ => return None,
    })
}

/// Reads the shape and the input type of a name such as `v_mfma_f32_32x32x4_2b_f16`.
pub fn product(name: &str) -> Option<Product> {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let mut shape = name;
    while !starts_with_digit(shape) {
        shape = shape.split_once('_')?.1;
    }
    let (m, rest) = shape.split_once('x')?;
    let (n, rest) = rest.split_once('x')?;
    let (k, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    // The words that start with a digit are `1k` and the number of blocks.
    let input: Vec<&str> = rest
        .split('_')
        .filter(|word| !word.is_empty() && !starts_with_digit(word))
        .collect();
    Some(Product {
        m: m.parse().ok()?,
        n: n.parse().ok()?,
        k: k.parse().ok()?,
        input: input.join("_"),
    })
}
