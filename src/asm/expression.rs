//! The assembler's constant expressions.

use super::first_word;

const MAX_NESTING: usize = 64;

/// Returns `None` unless all of the expression is understood and every symbol has a value.
pub fn evaluate(expression: &str, value_of: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let mut parser = Parser {
        rest: expression,
        value_of,
    };
    let value = parser.binary(0, 0)?;
    parser.rest.trim().is_empty().then_some(value)
}

struct Parser<'a> {
    rest: &'a str,
    value_of: &'a dyn Fn(&str) -> Option<i64>,
}

/// The levels go from the loosest to the tightest. In GNU syntax the bitwise operators bind
/// tighter than `+`.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<>", "<", "<=", ">", ">="],
    &["+", "-"],
    &["|", "^", "&"],
    &["*", "/", "%", "<<", ">>"],
];

/// A comparison that holds is -1, as in GNU syntax.
fn comparison(holds: bool) -> i64 {
    -i64::from(holds)
}

impl Parser<'_> {
    /// Skips `token` if it comes next, and says whether it did.
    fn take(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Skips the operator that comes next if it is one of `wanted`. `||` is no `|`.
    fn take_operator(&mut self, wanted: &[&str]) -> Option<&'static str> {
        let rest = self.rest.trim_start();
        if rest.is_empty() {
            return None;
        }
        let all = OPERATORS.into_iter().flatten().copied();
        let matching = all.filter(|operator| rest.starts_with(operator));
        let operator = matching.max_by_key(|operator| operator.len())?;
        (wanted.contains(&operator) && self.take(operator)).then_some(operator)
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.unary(depth);
        };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(operator) = self.take_operator(operators) {
            let right = self.binary(level + 1, depth)?;
            left = match operator {
                "||" => i64::from(left != 0 || right != 0),
                "&&" => i64::from(left != 0 && right != 0),
                "==" => comparison(left == right),
                "!=" | "<>" => comparison(left != right),
                "<" => comparison(left < right),
                "<=" => comparison(left <= right),
                ">" => comparison(left > right),
                ">=" => comparison(left >= right),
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
            return None;
        }
        if self.take("(") {
            let value = self.binary(0, depth + 1)?;
            return self.take(")").then_some(value);
        }
        if self.take("-") {
            return Some(self.unary(depth + 1)?.wrapping_neg());
        }
        if self.take("~") {
            return Some(!self.unary(depth + 1)?);
        }
        if self.take("!") {
            return Some(i64::from(self.unary(depth + 1)? == 0));
        }
        self.number_or_symbol()
    }

    fn number_or_symbol(&mut self) -> Option<i64> {
        let word = first_word(self.rest);
        self.rest = &self.rest.trim_start()[word.len()..];
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            [b'1'..=b'9', ..] => (word, 10),
            _ => return (self.value_of)(word),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        Some(value as i64)
    }
}
