//! A window on some of a file's lines, with its cursor and selection. The lines keep their numbers.

use std::ops::Range;

use super::columns::{byte_at, column_of};
use crate::text::{Buffer, Span};
use crate::tui::scroll::Scroll;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selecting {
    /// The selection ends before the cursor, and lasts while Shift or the mouse button is held.
    Held,
    /// The selection includes the character under the cursor.
    Characters,
    Lines,
    /// It has the same columns of each line.
    Block,
}

/// A rectangle of the text.
pub struct Block {
    pub lines: Vec<usize>,
    /// They end at the maximum if the block reaches to the end of each line.
    pub columns: Range<usize>,
}

/// The end of a selection that is not the cursor.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub offset: usize,
    pub kind: Selecting,
}

#[derive(Clone, Debug, Default)]
pub struct Window {
    lines: Vec<Range<usize>>,
    pub scroll: Scroll,
    /// How many columns are scrolled away.
    pub left: usize,
    /// The cursor is an offset in the file.
    pub cursor: usize,
    pub anchor: Option<Anchor>,
    /// The column that moves up and down keep to.
    goal_column: Option<usize>,
}

pub fn column_at(text: &Buffer, offset: usize) -> usize {
    let line = text.line_of(offset);
    column_of(&text.line(line), &[], offset - text.line_start(line))
}

fn span_of_columns(text: &Buffer, line: usize, columns: &Range<usize>) -> Span {
    let start = text.line_start(line);
    let content = text.line(line);
    Span::new(
        start + byte_at(&content, &[], columns.start),
        start + byte_at(&content, &[], columns.end),
    )
}

impl Window {
    pub fn rows(&self) -> usize {
        self.lines.iter().map(Range::len).sum()
    }

    pub fn holds(&self, line: usize) -> bool {
        self.lines.iter().any(|lines| lines.contains(&line))
    }

    pub fn line_at(&self, row: usize) -> Option<usize> {
        self.lines.iter().cloned().flatten().nth(row)
    }

    /// For a line that it does not hold, this is the nearest row.
    pub fn row_of(&self, line: usize) -> usize {
        let mut rows_above = 0;
        for lines in &self.lines {
            rows_above += line.min(lines.end).saturating_sub(lines.start);
        }
        rows_above.min(self.rows().saturating_sub(1))
    }

    /// Gives the window other lines, and keeps its cursor on one of them.
    pub fn set_lines(&mut self, lines: Vec<Range<usize>>, text: &Buffer) {
        self.lines = lines;
        let line = text.line_of(self.cursor);
        self.scroll.cursor = self.row_of(line);
        self.cursor = match self.line_at(self.scroll.cursor) {
            Some(nearest) if nearest != line => text.line_start(nearest),
            _ => text.snapped(self.cursor),
        };
    }

    pub fn set_cursor(&mut self, offset: usize) {
        self.cursor = offset;
        self.goal_column = None;
    }

    /// Makes moves up and down go to the end of each line.
    pub fn keep_to_line_ends(&mut self) {
        self.goal_column = Some(usize::MAX);
    }

    /// Outside typing, the cursor stands on a character and not after the last.
    pub fn step_off_line_end(&mut self, text: &Buffer) {
        let line = text.line_span(text.line_of(self.cursor));
        if self.cursor == line.end && line.len() > 0 && self.anchor.is_none() {
            self.cursor = text.before(self.cursor);
        }
    }

    /// The cursor keeps its column, as far as the line allows.
    pub fn go_to_row(&mut self, row: usize, text: &Buffer) {
        let Some(line) = self.line_at(row.min(self.rows().saturating_sub(1))) else {
            return;
        };
        let goal = self
            .goal_column
            .unwrap_or_else(|| column_at(text, self.cursor));
        self.cursor = text.line_start(line) + byte_at(&text.line(line), &[], goal);
        self.goal_column = Some(goal);
        self.scroll.cursor = self.row_of(line);
    }

    pub fn start_selection(&mut self, kind: Selecting) {
        self.anchor = Some(Anchor {
            offset: self.cursor,
            kind,
        });
    }

    /// Starts a selection of this kind, turns another kind into it, or ends it.
    pub fn toggle_selection(&mut self, kind: Selecting) {
        match &mut self.anchor {
            None => self.start_selection(kind),
            Some(anchor) if anchor.kind == kind => self.anchor = None,
            Some(anchor) => anchor.kind = kind,
        }
    }

    /// Makes the next move select, as it does while Shift or the mouse button is held.
    pub fn hold_selection(&mut self) {
        if self.anchor.is_none() {
            self.start_selection(Selecting::Held);
        }
    }

    pub fn end_held_selection(&mut self) {
        self.anchor.take_if(|anchor| anchor.kind == Selecting::Held);
    }

    pub fn select_all(&mut self, text: &Buffer) {
        self.go_to_row(usize::MAX, text);
        self.anchor = Some(Anchor {
            offset: text.line_start(self.line_at(0).unwrap_or(1)),
            kind: Selecting::Lines,
        });
    }

    /// The span from the anchor to the cursor, which may run over the other window's lines.
    pub fn selection(&self, text: &Buffer) -> Option<Span> {
        let anchor = self.anchor?;
        let start = anchor.offset.min(self.cursor);
        let end = anchor.offset.max(self.cursor);
        let span = match anchor.kind {
            Selecting::Held => Span::new(start, end),
            Selecting::Characters => Span::new(start, text.after(end)),
            Selecting::Lines | Selecting::Block => Span::new(
                text.line_start(text.line_of(start)),
                text.line_start(text.line_of(end) + 1),
            ),
        };
        (span.len() > 0).then_some(span)
    }

    fn block_columns(&self, text: &Buffer) -> Option<Range<usize>> {
        let anchor = self
            .anchor
            .filter(|anchor| anchor.kind == Selecting::Block)?;
        let first = column_at(text, anchor.offset);
        let second = self
            .goal_column
            .unwrap_or_else(|| column_at(text, self.cursor));
        Some(first.min(second)..first.max(second).saturating_add(1))
    }

    pub fn block(&self, text: &Buffer) -> Option<Block> {
        Some(Block {
            columns: self.block_columns(text)?,
            lines: self.touched_lines(text),
        })
    }

    /// The selection, as far as it bears on one line.
    pub fn selection_on(&self, line: usize, text: &Buffer) -> Option<Span> {
        let selection = self.selection(text)?;
        match self.block_columns(text) {
            Some(_) if !selection.contains(text.line_start(line)) => None,
            Some(columns) => Some(span_of_columns(text, line, &columns)),
            None => Some(selection),
        }
    }

    /// The parts of the selection that this window shows. What lies between them is left alone.
    pub fn selected_spans(&self, text: &Buffer) -> Vec<Span> {
        if let Some(Block { lines, columns }) = self.block(text) {
            return lines
                .into_iter()
                .map(|line| span_of_columns(text, line, &columns))
                .collect();
        }
        let Some(selection) = self.selection(text) else {
            return Vec::new();
        };
        let mut spans = Vec::new();
        for lines in &self.lines {
            let start = text.line_start(lines.start).max(selection.start);
            let end = text.line_start(lines.end).min(selection.end);
            if start < end {
                spans.push(Span::new(start, end));
            }
        }
        spans
    }

    /// The lines that the selection touches, or else the cursor's.
    pub fn touched_lines(&self, text: &Buffer) -> Vec<usize> {
        let span = self.selection(text).unwrap_or(Span::at(self.cursor, 1));
        let lines = text.line_of(span.start)..=text.line_of(span.end - 1);
        lines.filter(|&line| self.holds(line)).collect()
    }
}
