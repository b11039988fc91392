//! Tensile's reading: the lines between `---` and `...`, wherever they stand.

use memchr::memmem;

use crate::text::Span;
use crate::yaml::{self, Document};

/// Where Python's `splitlines` splits.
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
    /// All blocks, read as one document.
    pub document: Document,
}

impl TensileBlock {
    pub fn new(text: &str, first_block_only: bool) -> Self {
        let mut blocks = find_blocks(text);
        if first_block_only {
            blocks.truncate(1);
        }
        let mut joined = String::new();
        // Where each line starts in `joined` and in the file.
        let mut starts: Vec<(usize, usize)> = Vec::new();
        for block in &blocks {
            let mut at = block.body.start;
            while at < block.body.end {
                let end = text[at..]
                    .find(is_line_break)
                    .map_or(text.len(), |length| at + length);
                if &text[at..end] != "---" {
                    starts.push((joined.len(), at));
                    joined.extend([&text[at..end], "\n"]);
                }
                at = after_break(text, end);
            }
        }
        let place = |offset: usize| match starts
            .partition_point(|&(start, _)| start <= offset)
            .checked_sub(1)
        {
            Some(line) => text.floor_char_boundary(starts[line].1 + offset - starts[line].0),
            None => blocks.first().map_or(0, |block| block.opener.start),
        };
        Self {
            document: yaml::parse(&joined, &place),
            blocks,
        }
    }
}

fn after_break(text: &str, line_end: usize) -> usize {
    let rest = &text[line_end..];
    line_end
        + if rest.starts_with("\r\n") {
            2
        } else {
            rest.chars().next().map_or(0, char::len_utf8)
        }
}

/// The first line at or after `from` that is exactly `marker`.
fn find_marker(text: &str, from: usize, marker: &str) -> Option<Span> {
    memmem::find_iter(&text.as_bytes()[from..], marker)
        .map(|at| Span::at(from + at, marker.len()))
        .find(|span| {
            text[..span.start]
                .chars()
                .next_back()
                .is_none_or(is_line_break)
                && text[span.end..].chars().next().is_none_or(is_line_break)
        })
}

fn find_blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    while let Some(opener) =
        find_marker(text, blocks.last().map_or(0, |block| block.body.end), "---")
    {
        let start = after_break(text, opener.end);
        let closer = find_marker(text, start, "...");
        let body = Span::new(start, closer.map_or(text.len(), |closer| closer.start));
        blocks.push(Block {
            opener,
            body,
            is_closed: closer.is_some(),
        });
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
