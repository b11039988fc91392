//! Where PyYAML's scanner and the YAML 1.2 parser that we use disagree about characters.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Parser};

use super::Problem;
use crate::text::{Budget, Span};

/// The text is parsed again for each tight comment. This is enough for one on each of a real
/// block's 300 lines.
pub const MAX_REREAD_BYTES: usize = 4 << 20;
const TIGHT_COMMENT_STARTS: [&str; 7] = ["]#", "}#", "\"#", "'#", ",#", "[#", "{#"];

/// Blanks the tight comments. These follow a bracket, a comma or a quote without a space, which
/// only PyYAML accepts.
pub fn without_tight_comments<'a>(
    text: &'a str,
    rereading: &mut Budget,
) -> Result<Cow<'a, str>, Problem> {
    let mut text = Cow::Borrowed(text);
    while let Some(at) = first_tight_comment(&text) {
        if rereading.take(at).is_err() {
            let message = "too many comments have no space before their `#`; put one there";
            return Err(Problem::new(Span::at(at, 1), message));
        }
        let length = text[at..].find('\n').unwrap_or(text.len() - at);
        text.to_mut()
            .replace_range(at..at + length, &" ".repeat(length));
    }
    Ok(text)
}

/// The offset of the `#` at which the parser stops, if that is why it stops.
fn first_tight_comment(text: &str) -> Option<usize> {
    if !TIGHT_COMMENT_STARTS
        .iter()
        .any(|start| text.contains(start))
    {
        return None;
    }
    let error = Parser::new_from_str(text).find_map(Result::err)?;
    let at = error.marker().byte_offset()?;
    let may_be_comment = matches!(
        error.kind(),
        ErrorKind::CommentNotSeparated
            | ErrorKind::InvalidTrailingSingleQuotedScalar
            | ErrorKind::InvalidTrailingDoubleQuotedScalar
    );
    (may_be_comment && text.get(at..)?.starts_with('#')).then_some(at)
}

/// The characters outside comments and outside `verbatim` scalars, which must be in order.
fn structural<'a>(text: &'a str, verbatim: &'a [Span]) -> impl Iterator<Item = (usize, char)> + 'a {
    let mut in_comment = false;
    let mut previous = '\n';
    text.char_indices().filter(move |&(at, c)| {
        let next_scalar = verbatim.get(verbatim.partition_point(|span| span.end <= at));
        let in_scalar = next_scalar.is_some_and(|span| span.contains(at));
        if c == '\n' {
            in_comment = false;
        } else if c == '#' && !in_scalar && previous.is_ascii_whitespace() {
            in_comment = true;
        }
        previous = c;
        !in_comment && !in_scalar
    })
}

fn is_refused_control(c: char) -> bool {
    match c {
        '\t' | '\n' | '\r' | '\u{85}' => false,
        '\u{fffe}' | '\u{ffff}' => true,
        _ => c.is_control(),
    }
}

/// Finds the first control character, and the first tab that PyYAML would take for the start of a
/// token.
pub fn characters(text: &str, verbatim: &[Span]) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some((at, c)) = text.char_indices().find(|&(_, c)| is_refused_control(c)) {
        let message = format!(
            "PyYAML refuses the control character U+{:04X}",
            u32::from(c)
        );
        problems.push(Problem::new(Span::at(at, c.len_utf8()), message));
    }
    if text.contains('\t')
        && let Some((at, _)) = structural(text, verbatim).find(|&(_, c)| c == '\t')
    {
        let message = "PyYAML refuses a tab outside quotes and comments; use spaces";
        problems.push(Problem::new(Span::at(at, 1), message));
    }
    problems
}

/// PyYAML wants a key and its colon on one line, unless `?` announces the key.
pub fn key_flaw(text: &str, key: Range<usize>) -> Option<&'static str> {
    let before = text.get(..key.start)?;
    let after = text.get(key.end..)?;
    let written = text.get(key)?;
    if before.trim_end().ends_with('?') || written.starts_with('?') {
        return None;
    }
    if matches!(written, "" | ":") && !ends_with_anchor_or_tag(before) {
        return Some("a key is missing before this `:`");
    }
    let next_token = after.trim_start();
    let gap = &after[..after.len() - next_token.len()];
    if next_token.starts_with(':') && (written.contains('\n') || gap.contains('\n')) {
        return Some("a key and its `:` must be on one line");
    }
    None
}

fn ends_with_anchor_or_tag(text: &str) -> bool {
    let last_word = text.split_whitespace().next_back();
    last_word.is_some_and(|word| word.starts_with(['&', '!']))
}

/// An opening `[` or `{`.
#[derive(Clone, Copy)]
pub struct Bracket {
    pub offset: usize,
    pub is_list: bool,
}

/// Finds the first bracket that starts a value and is never closed. Parsers stop only lines later.
pub fn unclosed_bracket(text: &str, verbatim: &[Span]) -> Option<Bracket> {
    let mut open: Vec<Bracket> = Vec::new();
    let mut previous = ':';
    for (offset, c) in structural(text, verbatim) {
        let is_list = matches!(c, '[' | ']');
        match c {
            '[' | '{' if !open.is_empty() || matches!(previous, ':' | '-') => {
                open.push(Bracket { offset, is_list });
            }
            ']' | '}' => {
                if let Some(bracket) = open.pop()
                    && bracket.is_list != is_list
                {
                    return Some(bracket);
                }
            }
            _ => {}
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    open.first().copied()
}
