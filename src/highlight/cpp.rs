//! The rows of an embedded source, by syntect's own grammar for C++.

use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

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
    let Some(syntax) = SYNTAXES.find_syntax_by_extension("cpp") else {
        return Vec::new();
    };
    let changes = ParseState::new(syntax)
        .parse_line(line, &SYNTAXES)
        .unwrap_or_default();
    let mut stack = ScopeStack::new();
    let mut tokens = Vec::new();
    for (range, change) in ScopeRangeIterator::new(&changes, line) {
        if stack.apply(change).is_ok()
            && let Some(scope) = painted_scope(&stack.scopes)
        {
            let span = Span::new(range.start, range.end);
            tokens.push(Token { span, scope });
        }
    }
    tokens
}

/// The first of `SCOPES` that one of the open scopes belongs to.
fn painted_scope(open: &[Scope]) -> Option<&'static str> {
    let names: Vec<String> = open.iter().map(|scope| scope.build_string()).collect();
    SCOPES
        .into_iter()
        .find(|scope| names.iter().any(|name| name.starts_with(scope)))
}
