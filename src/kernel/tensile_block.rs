//! Tensile's reading: the lines between `---` and `...`, wherever they stand.

use memchr::memmem;

use crate::text::Span;
use crate::yaml::{self, Document};

/// Whether Python's `splitlines` splits at this character.
fn is_line_break(c: char) -> bool {
    matches!(
        c,
        '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}'
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub opener: Span,
    pub body: Span,
    /// An unclosed block runs to the end of the file.
    pub is_closed: bool,
}

#[derive(Debug)]
pub struct TensileBlock {
    pub blocks: Vec<Block>,
    /// All the blocks are read as one document.
    pub document: Document,
}

impl TensileBlock {
    pub fn new(text: &str, first_block_only: bool) -> Self {
        let mut blocks = find_blocks(text);
        if first_block_only {
            blocks.truncate(1);
        }
        let joined = Joined::new(text, &blocks);
        let first_opener = blocks.first().map_or(0, |block| block.opener.start);
        let to_file_offset = |offset: usize| match joined.file_offset(offset) {
            Some(offset) => text.floor_char_boundary(offset),
            None => first_opener,
        };
        let document = yaml::parse(&joined.text, &to_file_offset);
        Self { blocks, document }
    }
}

/// The lines of all blocks as Tensile hands them to PyYAML, each ending in `\n`.
#[derive(Default)]
struct Joined {
    text: String,
    line_starts: Vec<LineStart>,
}

struct LineStart {
    in_joined: usize,
    in_file: usize,
}

impl Joined {
    fn new(text: &str, blocks: &[Block]) -> Self {
        let mut joined = Self::default();
        for block in blocks {
            let mut start = block.body.start;
            while start < block.body.end {
                let line = text[start..]
                    .split(is_line_break)
                    .next()
                    .unwrap_or_default();
                if line != "---" {
                    joined.line_starts.push(LineStart {
                        in_joined: joined.text.len(),
                        in_file: start,
                    });
                    joined.text.extend([line, "\n"]);
                }
                start = after_break(text, start + line.len());
            }
        }
        joined
    }

    /// Returns `None` if there is no line.
    fn file_offset(&self, offset: usize) -> Option<usize> {
        let started = self
            .line_starts
            .partition_point(|line| line.in_joined <= offset);
        let line = self.line_starts[..started].last()?;
        Some(line.in_file + offset - line.in_joined)
    }
}

fn after_break(text: &str, line_end: usize) -> usize {
    let rest = &text[line_end..];
    if rest.starts_with("\r\n") {
        return line_end + 2;
    }
    line_end + rest.chars().next().map_or(0, char::len_utf8)
}

fn is_whole_line(text: &str, span: Span) -> bool {
    let before = text[..span.start].chars().next_back();
    let after = text[span.end..].chars().next();
    before.is_none_or(is_line_break) && after.is_none_or(is_line_break)
}

/// The first line at or after `from` that is exactly `marker`.
fn find_marker(text: &str, from: usize, marker: &str) -> Option<Span> {
    memmem::find_iter(&text.as_bytes()[from..], marker)
        .map(|at| Span::at(from + at, marker.len()))
        .find(|&span| is_whole_line(text, span))
}

fn find_blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut from = 0;
    while let Some(opener) = find_marker(text, from, "---") {
        let start = after_break(text, opener.end);
        let closer = find_marker(text, start, "...");
        let end = closer.map_or(text.len(), |closer| closer.start);
        blocks.push(Block {
            opener,
            body: Span::new(start, end),
            is_closed: closer.is_some(),
        });
        from = end;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_joined_and_keep_their_places() {
        let text =
            "s_nop 0\r\n---\r\na: 1\r\n...\r\n/* ------ */\x0c---\x0cb: [2]\u{2028}c: é\n---\n...";
        let root = TensileBlock::new(text, false).document.root.unwrap();
        let found: Vec<_> = root
            .entries()
            .iter()
            .map(|entry| &text[entry.span().range()])
            .collect();
        assert_eq!(found, ["a: 1", "b: [2]", "c: é"]);
        assert_eq!(
            TensileBlock::new(text, true)
                .document
                .root
                .unwrap()
                .entries()
                .len(),
            1
        );
    }

    #[test]
    fn only_an_exact_line_is_a_marker() {
        assert_eq!(find_blocks("--- \na: 1\n...\n ---\n----\n"), []);
        assert!(!find_blocks("---\na: 1\n... \n")[0].is_closed);
    }
}
