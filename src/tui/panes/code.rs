use std::ops::Range;

use super::Scroll;
use crate::text::{Buffer, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selecting {
    /// Up to the cursor, while Shift or the mouse button is held.
    Held,
    /// With the character under the cursor.
    Characters,
    Lines,
}

/// A view of some of a file's lines, which keep their numbers.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub lines: Vec<Range<usize>>,
    pub scroll: Scroll,
    /// Columns scrolled away.
    pub left: usize,
    /// An offset in the file.
    pub cursor: usize,
    /// The selection's other end.
    pub anchor: Option<(usize, Selecting)>,
    /// The column that moves up and down keep to.
    pub goal: Option<usize>,
}

impl Code {
    pub fn rows(&self) -> usize {
        self.lines.iter().map(Range::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.rows() == 0
    }

    pub fn holds(&self, line: usize) -> bool {
        self.lines.iter().any(|lines| lines.contains(&line))
    }

    pub fn line_at(&self, row: usize) -> Option<usize> {
        self.lines.iter().cloned().flatten().nth(row)
    }

    /// For a line that it does not hold, the nearest.
    pub fn row_of(&self, line: usize) -> usize {
        let above: usize = self
            .lines
            .iter()
            .map(|lines| line.min(lines.end).saturating_sub(lines.start))
            .sum();
        above.min(self.rows().saturating_sub(1))
    }

    /// The parts of `span` that it shows. What lies between them is the other pane's, and is left alone.
    pub fn parts_of(&self, span: Span, text: &Buffer) -> Vec<Span> {
        let part = |lines: &Range<usize>| {
            (
                text.line_start(lines.start).max(span.start),
                text.line_start(lines.end).min(span.end),
            )
        };
        self.lines
            .iter()
            .map(part)
            .filter(|(start, end)| start < end)
            .map(|(start, end)| Span::new(start, end))
            .collect()
    }

    pub fn selection(&self, text: &Buffer) -> Option<Span> {
        let (anchor, kind) = self.anchor?;
        let (start, end) = (anchor.min(self.cursor), anchor.max(self.cursor));
        let span = match kind {
            Selecting::Held => Span::new(start, end),
            Selecting::Characters => Span::new(start, text.after(end)),
            Selecting::Lines => Span::new(
                text.line_start(text.line_of(start)),
                text.line_start(text.line_of(end) + 1),
            ),
        };
        (span.len() > 0).then_some(span)
    }

    /// The lines that the selection touches, or the cursor's.
    pub fn touched_lines(&self, text: &Buffer) -> Vec<usize> {
        let span = self.selection(text).unwrap_or(Span::at(self.cursor, 1));
        (text.line_of(span.start)..=text.line_of(span.end - 1))
            .filter(|&line| self.holds(line))
            .collect()
    }

    /// Moves the window, and returns the row that the cursor has to go to.
    pub fn scroll_by(&mut self, rows: isize) -> usize {
        let (total, scroll) = (self.rows(), &mut self.scroll);
        scroll.top = scroll
            .top
            .saturating_add_signed(rows)
            .min(total.saturating_sub(scroll.height));
        let last = (scroll.top + scroll.height).saturating_sub(scroll.margin() + 1);
        scroll.cursor.max(scroll.top + scroll.margin()).min(last)
    }
}
