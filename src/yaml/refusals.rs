//! Where PyYAML's scanner and the YAML 1.2 parser that we use disagree about characters.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Parser};

use super::Problem;
use crate::text::{Budget, Span};

/// The text is parsed again for each tight comment. This is enough for one on each of a real block's 300 lines.
pub const MAX_REREAD_BYTES: usize = 4 << 20;

/// Blanks comments that follow a bracket or quote without a space, which only PyYAML accepts.
pub fn without_tight_comments<'a>(
    text: &'a str,
    rereading: &mut Budget,
) -> Result<Cow<'a, str>, Problem> {
    let mut text = Cow::Borrowed(text);
    while ["]#", "}#", "\"#", "'#", ",#", "[#", "{#"]
        .iter()
        .any(|tight| text.contains(tight))
    {
        let error = Parser::new_from_str(&text).find_map(Result::err);
        let in_the_way = error.filter(|error| {
            use ErrorKind::{
                CommentNotSeparated, InvalidTrailingDoubleQuotedScalar,
                InvalidTrailingSingleQuotedScalar,
            };
            matches!(
                error.kind(),
                CommentNotSeparated
                    | InvalidTrailingSingleQuotedScalar
                    | InvalidTrailingDoubleQuotedScalar
            )
        });
        let Some(at) = in_the_way.and_then(|error| error.marker().byte_offset()) else {
            break;
        };
        let Some(comment) = text.get(at..).filter(|rest| rest.starts_with('#')) else {
            break;
        };
        if rereading.take(at).is_err() {
            let message = "too many comments have no space before their `#`; put one there".into();
            return Err(Problem {
                span: Span::at(at, 1),
                message,
            });
        }
        let length = comment.find('\n').unwrap_or(comment.len());
        text.to_mut()
            .replace_range(at..at + length, &" ".repeat(length));
    }
    Ok(text)
}

/// The characters outside comments and outside `verbatim` scalars, which must be in order.
fn structural<'a>(text: &'a str, verbatim: &'a [Span]) -> impl Iterator<Item = (usize, char)> + 'a {
    let (mut in_comment, mut previous) = (false, '\n');
    text.char_indices().filter(move |&(at, c)| {
        let in_scalar = verbatim
            .get(verbatim.partition_point(|span| span.end <= at))
            .is_some_and(|s| s.contains(at));
        in_comment =
            c != '\n' && (in_comment || (c == '#' && !in_scalar && previous.is_ascii_whitespace()));
        previous = c;
        !in_comment && !in_scalar
    })
}

/// The first control character, and the first tab that PyYAML would take for the start of a token.
pub fn characters(text: &str, verbatim: &[Span]) -> Vec<Problem> {
    let is_control = |c: char| {
        (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
            || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    let control = text
        .char_indices()
        .find(|&(_, c)| is_control(c))
        .map(|(at, c)| Problem {
            span: Span::at(at, c.len_utf8()),
            message: format!(
                "PyYAML refuses the control character U+{:04X}",
                u32::from(c)
            ),
        });
    let tab = text
        .contains('\t')
        .then(|| structural(text, verbatim).find(|&(_, c)| c == '\t'))
        .flatten();
    let tab = tab.map(|(at, _)| Problem {
        span: Span::at(at, 1),
        message: "PyYAML refuses a tab outside quotes and comments; use spaces".into(),
    });
    control.into_iter().chain(tab).collect()
}

/// PyYAML wants a key and its colon on one line, unless `?` announces the key.
pub fn key_flaw(text: &str, key: std::ops::Range<usize>) -> Option<&'static str> {
    let (before, written, after) = (
        text.get(..key.start)?,
        text.get(key.clone())?,
        text.get(key.end..)?,
    );
    let is_announced = before.trim_end().ends_with('?') || written.starts_with('?');
    let gap = &after[..after.len() - after.trim_start().len()];
    let has_properties = || {
        before
            .split_whitespace()
            .next_back()
            .is_some_and(|word| word.starts_with(['&', '!']))
    };
    match after.trim_start().starts_with(':') {
        _ if is_announced => None,
        _ if matches!(written, "" | ":") && !has_properties() => {
            Some("a key is missing before this `:`")
        }
        true if written.contains('\n') || gap.contains('\n') => {
            Some("a key and its `:` must be on one line")
        }
        _ => None,
    }
}

/// The first `[` or `{` that starts a value and is never closed. Parsers stop only lines later.
pub fn unclosed_bracket(text: &str, verbatim: &[Span]) -> Option<(usize, char)> {
    let mut open: Vec<(usize, char)> = Vec::new();
    let mut previous = ':';
    for (at, c) in structural(text, verbatim) {
        match c {
            '[' | '{' if !open.is_empty() || matches!(previous, ':' | '-') => open.push((at, c)),
            ']' | '}' => match open.pop() {
                Some(bracket @ (_, opener)) if (opener == '[') != (c == ']') => {
                    return Some(bracket);
                }
                _ => {}
            },
            _ => {}
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    open.first().copied()
}
