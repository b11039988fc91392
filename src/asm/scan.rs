//! Finds comments, directives and symbols by searching, without reading every line: kernels are
//! megabytes.

use std::borrow::Cow;

use memchr::memmem;

use super::letter_case::IN_ANY_CASE;
use crate::text::Span;

/// This much text is put into lower case at a time. It fits the processor's first cache.
const CHUNK: usize = 16 << 10;

pub fn is_symbol_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// Where the comment that runs to the end of this line starts: `//`, `;`, or `#` as the first
/// token.
fn line_comment_start(line: &str) -> Option<usize> {
    let indent = line.len() - line.trim_start().len();
    if line[indent..].starts_with('#') {
        return Some(indent);
    }
    let bytes = line.as_bytes();
    let mut at = indent;
    let mut in_string = false;
    while at < bytes.len() {
        if !in_string {
            at += memchr::memchr3(b'"', b';', b'/', &bytes[at..])?;
        }
        match &bytes[at..] {
            [b'\\', ..] if in_string => at += 1,
            [b'"', ..] => in_string = !in_string,
            _ if in_string => {}
            [b';', ..] | [b'/', b'/', ..] => return Some(at),
            [b'/', b'*', rest @ ..] => at += memmem::find(rest, b"*/")? + 3,
            _ => {}
        }
        at += 1;
    }
    None
}

fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

fn line_end(text: &str, offset: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at)
}

/// The offsets at which `needle` stands in `text`. To ignore case, give it in lower case.
fn occurrences<'a>(
    text: &'a [u8],
    needle: &'a str,
    ignores_case: bool,
) -> impl Iterator<Item = usize> + 'a {
    let finder = memmem::Finder::new(needle);
    (0..text.len()).step_by(CHUNK).flat_map(move |start| {
        // It reaches into the next chunk just far enough for a match that starts in this one.
        let end = start + CHUNK + needle.len().saturating_sub(1);
        let chunk = &text[start..end.min(text.len())];
        let chunk = if ignores_case {
            Cow::Owned(chunk.to_ascii_lowercase())
        } else {
            Cow::Borrowed(chunk)
        };
        finder
            .find_iter(&chunk)
            .map(|at| start + at)
            .collect::<Vec<_>>()
    })
}

fn block_comments(text: &str) -> Vec<Span> {
    let opener = memmem::Finder::new("/*");
    let closer = memmem::Finder::new("*/");
    let mut comments: Vec<Span> = Vec::new();
    let mut from = 0;
    while let Some(distance) = opener.find(&text.as_bytes()[from..]) {
        let open = from + distance;
        let last_end = comments.last().map_or(0, |last| last.end);
        let code_start = last_end + line_start(&text[last_end..], open - last_end);
        // This includes the slash, so that `//*` is seen as a line comment.
        let before = &text[code_start..=open];
        if line_comment_start(before).is_some() || ends_in_string(before) {
            from = line_end(text, open);
            continue;
        }
        let body = open + "/*".len();
        from = match closer.find(&text.as_bytes()[body..]) {
            Some(length) => body + length + "*/".len(),
            None => text.len(),
        };
        comments.push(Span::new(open, from));
    }
    comments
}

fn ends_in_string(code: &str) -> bool {
    code.matches('"').count() % 2 == 1
}

/// Turns everything but line endings into spaces.
fn blank(bytes: &mut [u8]) {
    // Every byte is written, so that the loop has no branch and takes many bytes at once.
    for byte in bytes {
        let is_ending = matches!(*byte, b'\n' | b'\r');
        *byte = if is_ending { *byte } else { b' ' };
    }
}

/// Replaces the bytes of comments with spaces, so that offsets and lines stay as they are.
pub fn blank_comments(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let scan = Scan::new(text);
    for comment in &scan.block_comments {
        blank(&mut bytes[comment.range()]);
    }
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1);
    let mut start = 0;
    for end in line_ends.chain([text.len()]) {
        let code_start = match scan.block_comment_at(start) {
            Some(comment) if comment.start < start => comment.end,
            _ => start,
        };
        if let Some(at) = text.get(code_start..end).and_then(line_comment_start) {
            blank(&mut bytes[code_start + at..end]);
        }
        start = end;
    }
    String::from_utf8(bytes).expect("comments start and end at ASCII characters")
}

/// One use of a directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive {
    pub name: Span,
    /// What follows the name, without comment and blanks.
    pub operands: Span,
}

impl Directive {
    fn at(text: &str, name: Span) -> Self {
        let rest = blank_comments(&text[name.end..line_end(text, name.end)]);
        let indent = rest.len() - rest.trim_start().len();
        let operands = Span::at(name.end + indent, rest.trim().len());
        Self { name, operands }
    }
}

/// The block comments of a text, which is all that a search needs to tell code from comment.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    block_comments: Vec<Span>,
}

impl Scan {
    pub fn new(text: &str) -> Self {
        Self {
            block_comments: block_comments(text),
        }
    }

    pub fn block_comment_at(&self, offset: usize) -> Option<Span> {
        let index = self
            .block_comments
            .partition_point(|comment| comment.end <= offset);
        self.block_comments
            .get(index)
            .copied()
            .filter(|comment| comment.contains(offset))
    }

    /// The code on the line of `offset` that precedes it, or nothing if `offset` is in a comment.
    fn code_before(&self, text: &str, offset: usize) -> Option<String> {
        if self.block_comment_at(offset).is_some() {
            return None;
        }
        let start = line_start(text, offset);
        let start = self
            .block_comment_at(start)
            .map_or(start, |comment| comment.end);
        let before = &text[start..offset];
        if line_comment_start(before).is_some() {
            return None;
        }
        Some(blank_comments(before))
    }

    pub fn is_in_code(&self, text: &str, offset: usize) -> bool {
        self.code_before(text, offset).is_some()
    }

    /// Every place where `symbol` stands as a whole word in code.
    pub fn words<'a>(&'a self, text: &'a str, symbol: &'a str) -> impl Iterator<Item = Span> + 'a {
        let found = memmem::find_iter(text.as_bytes(), symbol).map(|at| Span::at(at, symbol.len()));
        found.filter(move |&span| self.is_word(text, span))
    }

    fn is_word(&self, text: &str, span: Span) -> bool {
        span.len() > 0
            && !text[..span.start].ends_with(is_symbol_char)
            && !text[span.end..].starts_with(is_symbol_char)
            && self.is_in_code(text, span.start)
    }

    /// Every statement that starts with `name`, in any letter case that LLVM takes.
    /// Conditions and macros are not evaluated.
    pub fn directives<'a>(
        &'a self,
        text: &'a str,
        name: &'a str,
    ) -> impl Iterator<Item = Directive> + 'a {
        self.directives_within(text, Span::new(0, text.len()), name)
    }

    pub fn directives_within<'a>(
        &'a self,
        text: &'a str,
        part: Span,
        name: &'a str,
    ) -> impl Iterator<Item = Directive> + 'a {
        let ignores_case = IN_ANY_CASE.contains(&name);
        occurrences(&text.as_bytes()[part.range()], name, ignores_case)
            .map(move |at| Span::at(part.start + at, name.len()))
            .filter(|&span| self.is_word(text, span) && self.starts_statement(text, span.start))
            .map(|span| Directive::at(text, span))
    }

    /// Whether only blanks, comments and labels stand before `offset` on its line.
    fn starts_statement(&self, text: &str, offset: usize) -> bool {
        let Some(before) = self.code_before(text, offset) else {
            return false;
        };
        let before = before.trim();
        before.is_empty() || before.ends_with(':')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_in_comments_are_not_found() {
        let text = "// .set a\n/* x\n.set b\n*/ .set c // é\n ; .set d\n.set e /* y */\n//* z\n\
            L: .set f\r\n.setx g\n s_nop .set";
        let scan = Scan::new(text);
        let found: Vec<_> = scan
            .directives(text, ".set")
            .map(|d| &text[d.operands.range()])
            .collect();
        assert_eq!(found, ["c", "e", "f"]);
    }

    #[test]
    fn a_directive_is_found_once_wherever_a_chunk_ends() {
        for indent in CHUNK - 10..CHUNK + 2 {
            let text = format!("{}.InClude x\n.TEXT\n", " ".repeat(indent));
            let scan = Scan::new(&text);
            let found: Vec<_> = scan
                .directives(&text, ".include")
                .map(|found| found.name.start)
                .collect();
            assert_eq!(found, [indent]);
            assert_eq!(scan.directives(&text, ".text").count(), 0);
        }
    }

    #[test]
    fn blanking_keeps_offsets_and_strings() {
        let text = "a /* é\n; */ b ; c\n.ascii \"x//y/*\" // d\n# e";
        assert_eq!(
            blank_comments(text),
            "a      \n     b    \n.ascii \"x//y/*\"     \n   "
        );
    }
}
