//! The value of a symbol at a place in the file. `.set` may give a name a new value at any line.

use std::collections::{HashMap, HashSet};

use super::statements::statements;
use super::{blank_comments, is_symbol_char};
use crate::text::Span;

const MAX_NESTING: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    /// Of the expression.
    pub span: Span,
    /// Absent where it would take the assembler to tell.
    pub value: Option<i64>,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// In file order.
    definitions: HashMap<String, Vec<Definition>>,
    /// Names that a macro sets, which can change at any call.
    unsteady: HashSet<String>,
}

impl Symbols {
    pub fn new(text: &str) -> Self {
        let mut symbols = Self::default();
        let blanked = blank_comments(text);
        for statement in statements(&blanked) {
            let rest = statement.code[statement.word.len()..].trim_start();
            let assignment = match statement.word {
                ".set" | ".equ" | ".equiv" => rest.split_once(','),
                name => rest.strip_prefix('=').filter(|value| !value.starts_with('=')).map(|value| (name, value)),
            };
            let Some((name, expression)) = assignment.map(|(name, expression)| (name.trim(), expression.trim())) else {
                continue;
            };
            if statement.macro_depth > 0 {
                symbols.unsteady.insert(name.to_owned());
                continue;
            }
            let end = statement.offset + statement.whole.trim_end().len();
            let is_certain = statement.repeat_depth + statement.condition_depth == 0;
            let value = symbols.evaluate(expression, statement.offset).filter(|_| is_certain);
            symbols
                .definitions
                .entry(name.to_owned())
                .or_default()
                .push(Definition { span: Span::new(end - expression.len(), end), value });
        }
        symbols
    }

    /// The last definition before `offset`.
    pub fn definition(&self, name: &str, offset: usize) -> Option<Definition> {
        let all = self.definitions.get(name).filter(|_| !self.unsteady.contains(name))?;
        all[..all.partition_point(|definition| definition.span.end <= offset)].last().copied()
    }

    pub fn first_definition(&self, name: &str) -> Option<Definition> {
        self.definitions.get(name).filter(|_| !self.unsteady.contains(name))?.first().copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().chain(&self.unsteady).map(String::as_str)
    }

    pub fn evaluate(&self, expression: &str, offset: usize) -> Option<i64> {
        let mut parser = Parser { rest: expression, symbols: self, offset };
        parser.binary(0, 0).filter(|_| parser.rest.trim().is_empty())
    }
}

struct Parser<'a> {
    rest: &'a str,
    symbols: &'a Symbols,
    offset: usize,
}

/// From the loosest to the tightest. In GNU syntax the bitwise operators bind tighter than `+`.
const OPERATORS: [&[&str]; 3] = [&["+", "-"], &["|", "^", "&"], &["*", "/", "%", "<<", ">>"]];

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.binary(level + 1, depth)?;
            left = match operator {
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                "%" => left.checked_rem(right)?,
                "<<" => left.checked_shl(right.try_into().ok()?)?,
                _ => (left as u64).checked_shr(right.try_into().ok()?)? as i64,
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<i64> {
        if depth > MAX_NESTING {
            None
        } else if self.take("(") {
            self.binary(0, depth + 1).filter(|_| self.take(")"))
        } else if self.take("-") {
            self.unary(depth + 1).map(i64::wrapping_neg)
        } else if self.take("~") {
            self.unary(depth + 1).map(|value| !value)
        } else {
            let text = self.rest.trim_start();
            let word;
            (word, self.rest) = text.split_at(text.find(|c| !is_symbol_char(c)).unwrap_or(text.len()));
            let (digits, radix) = match word.as_bytes() {
                [b'0', b'x' | b'X', ..] => (&word[2..], 16),
                [b'0', b'b' | b'B', ..] => (&word[2..], 2),
                [b'0', ..] => (word, 8),
                [b'1'..=b'9', ..] => (word, 10),
                _ => return self.symbols.definition(word, self.offset)?.value,
            };
            u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_the_one_in_force_or_absent() {
        let text = ".set a, 2 // c\nb = a*4+1\n.set a, 010\nHERE\n.set a, UNDEF\n.if x\n.set b, 0\n.endif\n.macro m\n.set c, 1\n.endm\n.set c, 2\n";
        let symbols = Symbols::new(text);
        assert_eq!(symbols.evaluate("a + b", text.find("HERE").unwrap()), Some(17));
        assert_eq!(symbols.evaluate("1 + 2 & 2 << 1", 0), Some(1));
        assert_eq!(["a", "b", "c"].map(|name| symbols.evaluate(name, text.len())), [None; 3]);
    }
}
