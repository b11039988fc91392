//! The rows of an embedded source, by syntect's own grammar for C++.

use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use super::Token;
use crate::text::Span;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);
const SCOPES: [&str; 5] = [
    "comment",
    "string",
    "constant.numeric",
    "keyword",
    "entity.name",
];

/// The first call compiles the grammar, which takes too long for a frame.
pub fn cpp_tokens(line: &str) -> Vec<Token> {
    let parsed = SYNTAXES
        .find_syntax_by_extension("cpp")
        .and_then(|syntax| ParseState::new(syntax).parse_line(line, &SYNTAXES).ok());
    let (changes, mut stack) = (parsed.unwrap_or_default(), ScopeStack::new());
    let token = |(range, change): (std::ops::Range<usize>, _)| {
        stack.apply(change).ok()?;
        let names: Vec<String> = stack
            .scopes
            .iter()
            .map(|scope| scope.build_string())
            .collect();
        let scope = SCOPES
            .into_iter()
            .find(|scope| names.iter().any(|name| name.starts_with(scope)))?;
        Some(Token {
            span: Span::new(range.start, range.end),
            scope,
        })
    };
    ScopeRangeIterator::new(&changes, line)
        .filter_map(token)
        .collect()
}
