//! The names and registers on one line.

use std::sync::LazyLock;

use regex::Regex;

use super::{Symbols, is_symbol_char};
use crate::isa::Registers;
use crate::text::Span;

static REGISTERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:(v|s|a|acc|ttmp)\[([^\]:]+)(?::([^\]]+))?\]|(?:v|s|a|acc|ttmp)[0-9]+(?-u:\b)|(?:vcc|exec)(?:_lo|_hi)?(?-u:\b)|m0(?-u:\b))")
        .expect("it is valid")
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
    /// Within the line.
    pub span: Span,
    /// Absent if the value of a symbol in it is not known.
    pub registers: Option<Registers>,
    /// It is not written with plain numbers.
    pub is_computed: bool,
}

/// `code` has no comment, and stands at `offset` of the file.
pub fn register_operands(code: &str, symbols: &Symbols, offset: usize) -> Vec<RegisterOperand> {
    let operand = |found: regex::Captures<'_>| {
        let whole = found.get_match();
        let plain = Registers::parse(whole.as_str());
        let computed = || {
            let first = symbols.evaluate(found.get(2)?.as_str(), offset)?;
            let last = found
                .get(3)
                .map_or(Some(first), |last| symbols.evaluate(last.as_str(), offset))?;
            Registers::parse(&format!("{}[{first}:{last}]", &found[1]))
        };
        // `v[010]` is octal.
        let registers = if found.get(1).is_some() {
            computed()
        } else {
            plain
        };
        RegisterOperand {
            span: Span::new(whole.start(), whole.end()),
            registers,
            is_computed: plain != registers || plain.is_none(),
        }
    };
    REGISTERS.captures_iter(code).map(operand).collect()
}
