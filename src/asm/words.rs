//! The names and registers on one line.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Symbols, is_symbol_char};
use crate::isa::Registers;
use crate::text::Span;

static REGISTERS: LazyLock<Regex> = LazyLock::new(|| {
    // The groups are the register file, the first index and the last index.
    let range = r"(v|s|a|acc|ttmp)\[([^\]:]+)(?::([^\]]+))?\]";
    let numbered = r"(?:v|s|a|acc|ttmp)[0-9]+(?-u:\b)";
    let special = r"(?:vcc|exec)(?:_lo|_hi)?(?-u:\b)|m0(?-u:\b)";
    Regex::new(&format!(r"(?-u:\b)(?:{range}|{numbered}|{special})")).expect("it is valid")
});

pub fn first_word(text: &str) -> &str {
    text.trim_start()
        .split(|c| !is_symbol_char(c))
        .next()
        .unwrap_or_default()
}

/// The word that touches `at`, which may be empty.
pub fn word_at(line: &str, at: usize) -> Span {
    let (before, after) = line.split_at(line.floor_char_boundary(at));
    Span::new(
        before.trim_end_matches(is_symbol_char).len(),
        line.len() - after.trim_start_matches(is_symbol_char).len(),
    )
}

pub struct RegisterOperand {
    /// The span counts from the start of the line.
    pub span: Span,
    /// This is `None` if the value of a symbol in it is not known.
    pub registers: Option<Registers>,
    /// Whether it is written with more than plain decimal numbers.
    pub is_computed: bool,
}

/// Finds the registers in `code`, which has no comment and stands at `offset` of the file.
pub fn register_operands(code: &str, symbols: &Symbols, offset: usize) -> Vec<RegisterOperand> {
    let mut operands = Vec::new();
    for found in REGISTERS.captures_iter(code) {
        let whole = found.get_match();
        let plain = Registers::parse(whole.as_str());
        // Even a plain number in brackets is evaluated, because `v[010]` is octal.
        let has_brackets = found.get(1).is_some();
        let registers = if has_brackets {
            evaluate_range(&found, symbols, offset)
        } else {
            plain
        };
        operands.push(RegisterOperand {
            span: Span::new(whole.start(), whole.end()),
            registers,
            is_computed: plain != registers || plain.is_none(),
        });
    }
    operands
}

fn evaluate_range(found: &Captures<'_>, symbols: &Symbols, offset: usize) -> Option<Registers> {
    let file = &found[1];
    let first = symbols.evaluate(&found[2], offset)?;
    let last = match found.get(3) {
        Some(last) => symbols.evaluate(last.as_str(), offset)?,
        None => first,
    };
    Registers::parse(&format!("{file}[{first}:{last}]"))
}
