//! The assembler's constant expressions.

use super::is_symbol_char;

const MAX_NESTING: usize = 64;

/// Absent unless all of it is understood and every symbol has a value.
pub fn evaluate(expression: &str, value_of: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let mut parser = Parser {
        rest: expression,
        value_of,
    };
    parser
        .binary(0, 0)
        .filter(|_| parser.rest.trim().is_empty())
}

struct Parser<'a> {
    rest: &'a str,
    value_of: &'a dyn Fn(&str) -> Option<i64>,
}

/// From the loosest to the tightest. In GNU syntax the bitwise operators bind tighter than `+`.
const OPERATORS: [&[&str]; 3] = [&["+", "-"], &["|", "^", "&"], &["*", "/", "%", "<<", ">>"]];

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest
            .trim_start()
            .strip_prefix(token)
            .inspect(|rest| self.rest = rest)
            .is_some()
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.unary(depth);
        };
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
            (word, self.rest) =
                text.split_at(text.find(|c| !is_symbol_char(c)).unwrap_or(text.len()));
            let (digits, radix) = match word.as_bytes() {
                [b'0', b'x' | b'X', ..] => (&word[2..], 16),
                [b'0', b'b' | b'B', ..] => (&word[2..], 2),
                [b'0', ..] => (word, 8),
                [b'1'..=b'9', ..] => (word, 10),
                _ => return (self.value_of)(word),
            };
            u64::from_str_radix(digits, radix)
                .ok()
                .map(|value| value as i64)
        }
    }
}
