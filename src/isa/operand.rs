//! The operands of an instruction, read from the disassembler's text.

use std::ops::Range;

use super::Registers;
use super::modifiers::Modifiers;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Registers {
        registers: Registers,
        negated: bool,
        absolute: bool,
        sign_extended: bool,
        /// For `v1.l` and `v1.h`, this says whether it is the high half.
        high_half: Option<bool>,
    },
    /// An inline constant, or a field of the encoding.
    Integer(i64),
    /// An inline constant.
    Float(f64),
    /// These bits follow the instruction, in a word of their own.
    Literal(i64),
    /// A constant whose bits are changed, as in `neg(1)` or `|0x42|`.
    Modified {
        constant: Box<Operand>,
        negated: bool,
        absolute: bool,
    },
    /// It is written `off` or `null`.
    Absent,
    /// It is a word such as `hwreg(HW_REG_MODE)`, `vmcnt(0)` or `src_shared_base`.
    Named(String),
}

/// Some bits of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareField<'a> {
    /// The name has no prefix, as in `MODE`.
    pub name: &'a str,
    pub low: u8,
    pub width: u8,
}

impl HardwareField<'_> {
    pub fn overlaps(self, bits: Range<u8>) -> bool {
        self.low < bits.end && bits.start < self.low + self.width
    }
}

pub fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some((magnitude as i64).wrapping_mul(sign))
}

/// Returns the `x` of `name(x)`.
fn argument_of<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(name)?
        .strip_prefix('(')?
        .strip_suffix(')')
}

/// Takes `name(` and `)` off the text, and returns whether they were there.
fn unwrap_call(text: &mut &str, name: &str) -> bool {
    let Some(argument) = argument_of(name, text) else {
        return false;
    };
    *text = argument;
    true
}

impl Operand {
    pub fn parse(written: &str) -> Self {
        let literal = argument_of("lit", written).or_else(|| argument_of("lit64", written));
        let mut text = literal.unwrap_or(written);
        if let Some(number) = integer(text) {
            // The disassembler prints inline integers in decimal.
            let is_literal = literal.is_some() || text.starts_with("0x");
            return if is_literal {
                Self::Literal(number)
            } else {
                Self::Integer(number)
            };
        }
        let mut negated = unwrap_call(&mut text, "neg");
        if !negated && let Some(rest) = text.strip_prefix('-') {
            negated = true;
            text = rest;
        }
        let absolute = unwrap_call(&mut text, "abs") || text.starts_with('|');
        text = text.trim_matches('|');
        let sign_extended = unwrap_call(&mut text, "sext");

        let (name, high_half) = match text.as_bytes() {
            [.., b'.', half @ (b'l' | b'h')] => (&text[..text.len() - 2], Some(*half == b'h')),
            _ => (text, None),
        };
        if let Some(registers) = Registers::parse(name.strip_prefix("src_").unwrap_or(name)) {
            return Self::Registers {
                registers,
                negated,
                absolute,
                sign_extended,
                high_half,
            };
        }
        if integer(text).is_some() {
            return Self::Modified {
                constant: Box::new(Self::parse(text)),
                negated,
                absolute,
            };
        }
        if let Ok(number) = text.parse::<f64>() {
            let number = if absolute { number.abs() } else { number };
            return Self::Float(if negated { -number } else { number });
        }
        if matches!(text, "off" | "null") {
            return Self::Absent;
        }
        Self::Named(written.to_owned())
    }

    pub fn registers(&self) -> Option<Registers> {
        match self {
            Self::Registers { registers, .. } => Some(*registers),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) | Self::Literal(number) => Some(*number),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it is written `v1.l` or `v1.h`.
    pub(super) fn is_half(&self) -> bool {
        matches!(
            self,
            Self::Registers {
                high_half: Some(_),
                ..
            }
        )
    }

    /// Reads `hwreg(HW_REG_MODE, 0, 4)`.
    pub(super) fn hardware_field(&self) -> Option<HardwareField<'_>> {
        let mut parts = argument_of("hwreg", self.name()?)?.split(", ");
        let name = parts.next()?.trim_start_matches("HW_REG_");
        let mut number = |default| parts.next().map_or(Some(default), |part| part.parse().ok());
        Some(HardwareField {
            name: name.trim_start_matches("WAVE_"),
            low: number(0)?,
            width: number(32)?,
        })
    }
}

/// Splits what follows a mnemonic. Commas part the operands, and spaces the modifiers after them.
pub fn split(text: &str) -> (Vec<Operand>, Modifiers) {
    let mut operands = Vec::new();
    let mut modifiers = Modifiers::default();
    let mut expects_operand = true;
    for word in words(text) {
        let has_comma = word.ends_with(',');
        let word = word.trim_end_matches(',');
        if let Some(list) = word.strip_prefix('[') {
            // An image instruction lists its addresses in brackets.
            operands.extend(list.trim_end_matches(']').split(", ").map(Operand::parse));
        } else if let Some((name, value)) = name_and_value(word) {
            modifiers.add(name, value);
        } else if expects_operand || has_comma || word.contains('(') {
            operands.push(Operand::parse(word));
        } else {
            modifiers.add(word, "");
        }
        expects_operand = has_comma;
    }
    (operands, modifiers)
}

/// Splits at the spaces that are outside brackets.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends_word = move |c: char| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        depth == 0 && c == ' '
    };
    text.split(ends_word).filter(|word| !word.is_empty())
}

/// Splits `offset:16`, but not `v[0:1]`.
fn name_and_value(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once(':')?;
    if name.contains(['[', '(']) {
        return None;
    }
    Some((name, value))
}
