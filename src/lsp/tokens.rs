//! Semantic tokens, under the protocol's standard names so that every theme colours them.

use lsp_types::Position;
use serde_json::{Value, json};

use super::positions::range_of;
use crate::highlight::Token;
use crate::text::Buffer;

/// Each type comes with the starts of the scopes that it stands for. The first that fits counts.
const TYPES: [(&str, &[&str]); 13] = [
    ("comment", &["comment"]),
    ("number", &["constant.numeric"]),
    ("string", &["string"]),
    ("operator", &["keyword.operator"]),
    ("macro", &["keyword.control.directive"]),
    ("keyword", &["keyword", "constant.language"]),
    ("type", &["support.function.instruction.matrix"]),
    ("method", &["support.function.instruction.memory"]),
    ("function", &["support.function", "entity.name.function"]),
    ("parameter", &["variable.parameter"]),
    ("variable", &["variable"]),
    ("enumMember", &["entity.name.constant"]),
    ("property", &["entity"]),
];

pub fn legend() -> Value {
    json!({"tokenTypes": TYPES.map(|(name, _)| name), "tokenModifiers": []})
}

/// Each token is five numbers, whose position counts from the token before it.
pub fn encoded(text: &Buffer, tokens: &[Token]) -> Vec<u32> {
    let mut data = Vec::new();
    let mut last_start = Position::default();
    let mut last_end = 0;
    for token in tokens {
        let fits = |(_, scopes): &(&str, &[&str])| {
            scopes.iter().any(|scope| token.scope.starts_with(scope))
        };
        let Some(kind) = TYPES.iter().position(fits) else {
            continue;
        };
        if token.span.start < last_end {
            continue;
        }
        let range = range_of(text, token.span);
        let lines = range.start.line - last_start.line;
        let mut column = range.start.character;
        if lines == 0 {
            column -= last_start.character;
        }
        let length = range.end.character - range.start.character;
        data.extend([lines, column, length, kind as u32, 0]);
        last_start = range.start;
        last_end = token.span.end;
    }
    data
}
