//! Copying, cutting and pasting.

use super::changes::deletions;
use super::columns::{byte_at, column_of};
use super::{Editor, Selecting, column_at};
use crate::text::{Edit, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Characters,
    Lines,
    /// Each of its lines goes into a line of the text, at the same column.
    Block,
}

/// What was copied.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    pub text: String,
    pub shape: Shape,
}

impl Clip {
    pub fn repeated(&self, times: usize) -> Self {
        let text = match self.shape {
            Shape::Block => {
                let rows: Vec<String> =
                    self.text.split('\n').map(|row| row.repeat(times)).collect();
                rows.join("\n")
            }
            Shape::Characters | Shape::Lines => self.text.repeat(times),
        };
        Self { text, ..*self }
    }
}

impl Editor<'_> {
    /// Copies the selection, or else the line.
    pub fn copy(&mut self) -> Clip {
        let (clip, _) = self.take_selection();
        clip
    }

    /// Cuts the selection, or else the line.
    pub fn cut(&mut self) -> Clip {
        let (clip, spans) = self.take_selection();
        let part = self.view.part;
        let start = spans.first().map_or(self.cursor(), |span| span.start);
        let line = self.text().line_of(start);
        self.view.active_mut().set_cursor(start);
        self.apply(&deletions(&spans));
        // After a window's last line the cursor goes up, and not into the other window.
        if self.view.part != part || line > self.text().line_count() {
            self.go_to_line(line.saturating_sub(1), 1);
        }
        clip
    }

    /// Ends the selection, and returns its text and where that is.
    fn take_selection(&mut self) -> (Clip, Vec<Span>) {
        if !self.shown().has_selection() {
            self.view.active_mut().start_selection(Selecting::Lines);
        }
        let spans = self.shown().selected_spans();
        let shape = match self
            .view
            .active_mut()
            .anchor
            .take()
            .map(|anchor| anchor.kind)
        {
            Some(Selecting::Lines) => Shape::Lines,
            Some(Selecting::Block) => Shape::Block,
            _ => Shape::Characters,
        };
        let pieces: Vec<String> = spans.iter().map(|&span| self.text().slice(span)).collect();
        let mut text = pieces.join(if shape == Shape::Block { "\n" } else { "" });
        if shape == Shape::Lines && !text.ends_with('\n') {
            text += self.text().line_ending();
        }
        (Clip { text, shape }, spans)
    }

    /// Whole lines go below the cursor's line, and all else before the cursor.
    pub fn paste(&mut self, clip: &Clip) {
        self.document.end_step();
        let selecting = self.view.active().anchor.map(|anchor| anchor.kind);
        match clip.shape {
            Shape::Characters | Shape::Block if selecting == Some(Selecting::Lines) => {
                self.type_text(&format!("{}\n", clip.text));
            }
            _ if self.shown().has_selection() => self.type_text(&clip.text),
            Shape::Characters => self.type_text(&clip.text),
            Shape::Lines => {
                let line = self.line();
                self.view.active_mut().cursor = self.text().line_span(line).end;
                let lines = clip.text.strip_suffix('\n').unwrap_or(&clip.text);
                let lines = lines.strip_suffix('\r').unwrap_or(lines);
                self.type_text(&format!("\n{lines}"));
                self.go_to_line(line + 1, 1);
            }
            Shape::Block => self.paste_block(&clip.text),
        }
        self.document.end_step();
    }

    /// Pastes as vim does, before the cursor or its line, or else after.
    pub fn put(&mut self, clip: &Clip, is_before: bool) {
        let line = self.text().line_span(self.line());
        if self.shown().has_selection() {
            return self.paste(clip);
        }
        if clip.shape == Shape::Lines && is_before {
            self.go_to(line.start);
            self.type_text(&clip.text);
            return self.go_to(line.start);
        }
        if !is_before {
            let after = self.text().after(self.cursor()).min(line.end);
            self.view.active_mut().set_cursor(after);
        }
        self.paste(clip);
        if clip.shape == Shape::Characters {
            self.go_to(self.text().before(self.cursor()));
        }
    }

    fn paste_block(&mut self, rows: &str) {
        let cursor = self.cursor();
        let column = column_at(self.text(), cursor);
        let window = self.view.active();
        let mut lines = (window.scroll.cursor..).map(|row| window.line_at(row));
        let mut edits = Vec::new();
        let mut end = cursor;
        for row in rows.split('\n') {
            if let Some(line) = lines.next().flatten() {
                edits.push(self.insertion_at(line, column, row));
                end = self.text().line_span(line).end;
            } else {
                // The window has no more lines, so it gets some.
                let ending = self.text().line_ending();
                edits.push(Edit::insert(end, format!("{ending}{:column$}{row}", "")));
            }
        }
        edits.reverse();
        self.apply_in_step(&edits);
        self.go_to(cursor);
    }

    /// A line that is too short is filled with blanks, unless the column is the maximum.
    pub fn insertion_at(&self, line: usize, column: usize, inserted: &str) -> Edit {
        let content = self.text().line(line);
        let offset = self.text().line_start(line) + byte_at(&content, &[], column);
        let padding = match column {
            usize::MAX => 0,
            _ => column.saturating_sub(column_of(&content, &[], content.len())),
        };
        Edit::insert(offset, " ".repeat(padding) + inserted)
    }
}
