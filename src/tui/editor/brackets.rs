//! Finds the other end of a bracket, or of a block of directives.

use super::Editor;
use crate::asm::{REPEATS, keyword};

pub(super) const BRACKETS: [[char; 2]; 3] = [['(', ')'], ['[', ']'], ['{', '}']];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Opens,
    Divides,
    Closes,
}

fn edge_in(line: &str) -> Option<Edge> {
    match keyword(line) {
        ".else" | ".elseif" => Some(Edge::Divides),
        ".endif" | ".endm" | ".endmacro" | ".endr" => Some(Edge::Closes),
        word if word.starts_with(".if") || word == ".macro" || REPEATS.contains(&word) => {
            Some(Edge::Opens)
        }
        _ => None,
    }
}

/// Finds the first of `characters` that closes a bracket which none of them has opened.
pub(super) fn unmatched(
    characters: impl Iterator<Item = (usize, char)>,
    [opening, closing]: [char; 2],
) -> Option<usize> {
    let mut depth = 0;
    for (at, character) in characters {
        if character == closing && depth == 0 {
            return Some(at);
        }
        depth += i32::from(character == opening) - i32::from(character == closing);
    }
    None
}

impl Editor<'_> {
    /// Goes by the directive that the cursor is on, or else by the next bracket of its line.
    pub(super) fn matching_bracket(&self) -> Option<usize> {
        let start = self.text().line_start(self.line());
        let content = self.text().line(self.line());
        let column = (self.cursor() - start).min(content.len());
        let is_past_first_word = content[..column].trim_start().contains(char::is_whitespace);
        let edge = edge_in(&content);
        if (edge.is_none() || is_past_first_word)
            && let Some(at) = other_bracket(&content, column)
        {
            return Some(start + at);
        }
        Some(self.first_non_blank(self.other_edge(edge?)?))
    }

    fn other_edge(&self, edge: Edge) -> Option<usize> {
        let mut depth = 0;
        let mut line = self.line();
        let (nesting, step) = if edge == Edge::Closes {
            (Edge::Closes, -1)
        } else {
            (Edge::Opens, 1)
        };
        loop {
            line = line
                .checked_add_signed(step)
                .filter(|line| (1..=self.text().line_count()).contains(line))?;
            match edge_in(&self.text().line(line)) {
                None => {}
                Some(found) if found == nesting => depth += 1,
                Some(Edge::Divides) if depth > 0 || edge == Edge::Closes => {}
                Some(_) if depth == 0 => return Some(line),
                Some(_) => depth -= 1,
            }
        }
    }
}

fn other_bracket(line: &str, from: usize) -> Option<usize> {
    let at = from + line[from..].find(BRACKETS.as_flattened())?;
    let [opening, closing] = BRACKETS
        .into_iter()
        .find(|pair| line[at..].starts_with(*pair))?;
    if line[at..].starts_with(opening) {
        Some(at + 1 + unmatched(line[at + 1..].char_indices(), [opening, closing])?)
    } else {
        unmatched(line[..at].char_indices().rev(), [closing, opening])
    }
}
