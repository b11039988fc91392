//! Text that is being edited. A copy costs nothing, so workers get snapshots.

use ropey::Rope;

use super::{Edit, Span};

/// Positions are byte offsets, and lines count as in [`super::Source`].
#[derive(Clone, Debug, Default)]
pub struct Buffer(Rope);

impl Buffer {
    pub fn new(text: &str) -> Self {
        Self(Rope::from_str(text))
    }

    pub fn len(&self) -> usize {
        self.0.len_bytes()
    }

    pub fn text(&self) -> String {
        String::from(&self.0)
    }

    fn char_index(&self, offset: usize) -> usize {
        self.0.byte_to_char(offset.min(self.len()))
    }

    pub fn slice(&self, span: Span) -> String {
        let start = self.char_index(span.start);
        let end = self.char_index(span.end).max(start);
        self.0.slice(start..end).into()
    }

    /// A final newline starts no line.
    pub fn line_count(&self) -> usize {
        self.line_of(self.len().saturating_sub(1))
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.0.byte_to_line(offset.min(self.len())) + 1
    }

    /// A line past the last one starts at the end of the text.
    pub fn line_start(&self, line: usize) -> usize {
        self.0
            .line_to_byte(line.saturating_sub(1).min(self.0.len_lines()))
    }

    /// The line without its ending.
    pub fn line_span(&self, line: usize) -> Span {
        let start = self.line_start(line);
        let next = self.line_start(line + 1);
        let has_ending = next > start && self.0.byte(next - 1) == b'\n';
        let end = if has_ending { self.before(next) } else { next };
        Span::new(start, end)
    }

    pub fn line(&self, line: usize) -> String {
        self.slice(self.line_span(line))
    }

    /// The ending that inserted lines get.
    pub fn line_ending(&self) -> &'static str {
        if self.line_start(2) - self.line_span(1).end == 2 {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// The nearest place at or before `offset` where a cursor can be: not inside a character or a
    /// CRLF.
    pub fn snapped(&self, offset: usize) -> usize {
        let offset = self.0.char_to_byte(self.char_index(offset));
        let splits_ending = offset > 0
            && self.0.get_byte(offset) == Some(b'\n')
            && self.0.byte(offset - 1) == b'\r';
        offset - usize::from(splits_ending)
    }

    pub fn char_at(&self, offset: usize) -> Option<char> {
        self.0.get_char(self.char_index(offset))
    }

    pub fn before(&self, offset: usize) -> usize {
        self.snapped(offset.saturating_sub(1))
    }

    pub fn after(&self, offset: usize) -> usize {
        (offset + 1..self.len())
            .find(|&next| self.snapped(next) == next)
            .unwrap_or(self.len())
    }

    /// Makes the edit, and returns the edit that takes it back.
    pub fn apply(&mut self, edit: &Edit) -> Edit {
        let start = self.char_index(edit.span.start);
        let end = self.char_index(edit.span.end);
        let inserted = Span::at(self.0.char_to_byte(start), edit.text.len());
        let inverse = Edit::replace(inserted, self.slice(edit.span));
        self.0.remove(start..end);
        self.0.insert(start, &edit.text);
        inverse
    }
}
