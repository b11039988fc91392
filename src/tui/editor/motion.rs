//! Moves the cursor.

use super::{Editor, Part};
use crate::tui::actions::Motion;

/// The length of the blanks and then the word, or run of punctuation, that `chars` start with.
fn word_length(chars: impl Iterator<Item = char>) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut length = 0;
    let mut first = None;
    for c in chars {
        match first {
            None if c.is_whitespace() => {}
            None => first = Some(c),
            Some(first) if c.is_whitespace() || is_word(c) != is_word(first) => break,
            Some(_) => {}
        }
        length += c.len_utf8();
    }
    length
}

impl Editor<'_> {
    pub fn go_to(&mut self, offset: usize) {
        let line = self.text().line_of(offset);
        let offset = self.text().snapped(offset);
        self.document.end_step();
        self.view.part = if self.view.config.holds(line) {
            Part::Config
        } else {
            Part::Assembly
        };
        let window = self.view.active_mut();
        window.set_cursor(offset);
        window.end_held_selection();
        // A line that the schedule folds away, or leaves out, gets a row now.
        self.divide();
        let window = self.view.active_mut();
        window.scroll.jump_to(window.row_of(line));
    }

    /// `column` counts characters from 1.
    pub fn go_to_line(&mut self, line: usize, column: usize) {
        let text = self.text();
        let line = line.clamp(1, text.line_count());
        let content = text.line(line);
        let before = content.chars().take(column.saturating_sub(1));
        self.go_to(text.line_start(line) + before.map(char::len_utf8).sum::<usize>());
    }

    /// Notes where the cursor is, for [`Self::jump_back`].
    pub fn remember_cursor(&mut self) {
        self.view.jumps.push(self.cursor());
        self.view.marks.insert('\'', self.cursor());
    }

    /// Returns whether there was a jump to go back from.
    pub fn jump_back(&mut self) -> bool {
        let Some(offset) = self.view.jumps.pop() else {
            return false;
        };
        self.go_to(offset);
        true
    }

    pub fn move_cursor(&mut self, motion: Motion) {
        self.view.active_mut().end_held_selection();
        self.apply_motion(motion);
    }

    pub fn select_to(&mut self, motion: Motion) {
        self.view.active_mut().hold_selection();
        self.apply_motion(motion);
    }

    fn apply_motion(&mut self, motion: Motion) {
        self.document.end_step();
        let Some(rows) = motion.rows(self.view.active().scroll.page()) else {
            let target = self.sideways(motion);
            if self.view.active().holds(self.text().line_of(target)) {
                self.view.active_mut().set_cursor(target);
            }
            return;
        };
        let window = self.view.active_mut();
        // A page key moves the window as far as the cursor.
        if rows.unsigned_abs() > 1 {
            window.scroll.top = window
                .scroll
                .top
                .saturating_add_signed(rows)
                .min(window.rows());
        }
        let row = window.scroll.cursor.saturating_add_signed(rows);
        window.go_to_row(row, self.document.text());
    }

    /// Where a move within the line, or just over its end, would go.
    pub(super) fn sideways(&self, motion: Motion) -> usize {
        let text = self.text();
        let cursor = self.cursor();
        let span = text.line_span(self.line());
        let line = text.slice(span);
        let (before, after) = line.split_at(line.floor_char_boundary(cursor - span.start));
        let after_indent = span.end - line.trim_start().len();
        match motion {
            Motion::WordLeft if !before.is_empty() => cursor - word_length(before.chars().rev()),
            Motion::WordRight if !after.is_empty() => {
                let is_on_blank = after.starts_with(char::is_whitespace);
                let word = if is_on_blank {
                    0
                } else {
                    word_length(after.chars())
                };
                span.end - after[word..].trim_start().len()
            }
            Motion::Left | Motion::WordLeft => text.before(cursor),
            Motion::LineStart if cursor == after_indent => span.start,
            Motion::LineStart => after_indent,
            Motion::LineEnd => span.end,
            _ => text.after(cursor),
        }
    }
}
