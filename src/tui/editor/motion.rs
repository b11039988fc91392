//! Moving the cursor and the selection.

use super::Editor;
use super::columns::{byte_at, column_of};
use crate::asm::word_at;
use crate::tui::keymap::Motion;
use crate::tui::panes::Selecting;

/// The length of the blanks and then the word, or run of punctuation, that `chars` start with.
fn word_length(chars: impl Iterator<Item = char>) -> usize {
    let (is_word, mut kind) = (|c: char| c.is_alphanumeric() || c == '_', None);
    let belongs = |&c: &char| {
        if c.is_whitespace() {
            kind.is_none()
        } else {
            *kind.get_or_insert(is_word(c)) == is_word(c)
        }
    };
    chars.take_while(belongs).map(char::len_utf8).sum()
}

impl Editor {
    /// Where a move within the line, or just over its end, would go.
    pub(super) fn sideways(&self, motion: Motion) -> usize {
        let (text, cursor, span) = (
            self.text(),
            self.cursor(),
            self.text().line_span(self.line()),
        );
        let line = text.slice(span);
        let (before, after) = line.split_at(line.floor_char_boundary(cursor - span.start));
        let indent = span.end - line.trim_start().len();
        match motion {
            Motion::WordLeft if !before.is_empty() => cursor - word_length(before.chars().rev()),
            Motion::WordRight if !after.is_empty() => {
                let word = if after.starts_with(char::is_whitespace) {
                    0
                } else {
                    word_length(after.chars())
                };
                span.end - after[word..].trim_start().len()
            }
            Motion::Left | Motion::WordLeft => text.before(cursor),
            Motion::LineStart => {
                if cursor == indent {
                    span.start
                } else {
                    indent
                }
            }
            Motion::LineEnd => span.end,
            _ => text.after(cursor),
        }
    }

    fn start_move(&mut self, selects: bool) {
        self.end_step();
        let code = self.code_mut();
        match selects {
            true => _ = code.anchor.get_or_insert((code.cursor, Selecting::Held)),
            false => _ = code.anchor.take_if(|(_, kind)| *kind == Selecting::Held),
        }
    }

    pub fn go_to_row(&mut self, row: usize) {
        let Some(line) = self
            .code()
            .line_at(row.min(self.code().rows().saturating_sub(1)))
        else {
            return;
        };
        let text = self.text();
        let own_column = || {
            column_of(
                &text.line(self.line()),
                &[],
                self.cursor() - text.line_start(self.line()),
            )
        };
        let goal = self.code().goal.unwrap_or_else(own_column);
        let cursor = text.line_start(line) + byte_at(&text.line(line), &[], goal);
        let code = self.code_mut();
        (code.cursor, code.goal, code.scroll.cursor) = (cursor, Some(goal), code.row_of(line));
    }

    pub fn move_by(&mut self, motion: Motion, page: isize, selects: bool) {
        self.start_move(selects);
        let Some(rows) = motion.rows(page) else {
            let target = self.sideways(motion);
            if self.code().holds(self.text().line_of(target)) {
                (self.code_mut().cursor, self.code_mut().goal) = (target, None);
            }
            return;
        };
        let code = self.code_mut();
        if rows.unsigned_abs() > 1 {
            code.scroll.top = code.scroll.top.saturating_add_signed(rows).min(code.rows());
        }
        let row = code.scroll.cursor.saturating_add_signed(rows);
        self.go_to_row(row);
    }

    /// `row` and `column` count from the pane's first. A second click selects the word.
    pub fn click(
        &mut self,
        row: isize,
        column: usize,
        selects: bool,
        is_second: bool,
        shows_values: bool,
    ) {
        let code = self.code();
        let row = code
            .scroll
            .top
            .saturating_add_signed(row)
            .min(code.rows().saturating_sub(1));
        let Some(line) = code.line_at(row) else {
            return;
        };
        let (text, start) = (self.text().line(line), self.text().line_start(line));
        let byte = byte_at(
            &text,
            &self.asides(line, &text, shows_values),
            code.left + column.saturating_sub(self.gutter(self.in_config)),
        );
        self.code_mut().anchor.take_if(|_| !selects);
        self.start_move(selects);
        let (code, word) = (self.code_mut(), word_at(&text, byte));
        (code.cursor, code.goal) = (start + byte, None);
        if is_second {
            (code.anchor, code.cursor) = (
                Some((start + word.start, Selecting::Held)),
                start + word.end,
            );
        }
    }

    pub fn toggle_selecting(&mut self, kind: Selecting) {
        let code = self.code_mut();
        code.anchor = match code.anchor {
            Some((_, old)) if old == kind => None,
            anchor => Some((anchor.map_or(code.cursor, |(offset, _)| offset), kind)),
        };
    }

    pub fn select_all(&mut self) {
        self.go_to_row(usize::MAX);
        let first = self.text().line_start(self.code().line_at(0).unwrap_or(1));
        self.code_mut().anchor = Some((first, Selecting::Lines));
    }
}

impl Motion {
    /// How far down it goes, if it is no move sideways.
    pub fn rows(self, page: isize) -> Option<isize> {
        match self {
            Self::Up => Some(-1),
            Self::Down => Some(1),
            Self::PageUp => Some(-page),
            Self::PageDown => Some(page),
            Self::Top => Some(isize::MIN),
            Self::Bottom => Some(isize::MAX),
            _ => None,
        }
    }
}
