//! What components draw with: frames, rows and menus.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Clear, Widget};
use regex::Regex;

use super::layout::inner;
use super::styles::{Mark, Styles};
use crate::text::{elide, printable, wrap};

pub type Spans = Vec<Span<'static>>;

pub fn width_of(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// Text from a file or a tool, made safe for the terminal and cut to `width`.
pub fn clipped(text: &str, width: usize, style: Style) -> Span<'static> {
    let safe = printable(&elide(text, width)).replace(['\t', '\n'], " ");
    Span::styled(safe, style)
}

/// Text from a file or a tool, made safe for the terminal.
pub fn escaped(text: &str, style: Style) -> Span<'static> {
    clipped(text, usize::MAX, style)
}

/// What stands at the two ends of a row.
pub struct Row {
    pub left: Spans,
    pub right: Spans,
}

impl From<Spans> for Row {
    fn from(left: Spans) -> Self {
        Self {
            left,
            right: Spans::new(),
        }
    }
}

/// How a row shows that it has the cursor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowCursor {
    Absent,
    Unfocused,
    Focused,
}

impl RowCursor {
    pub fn of(is_here: bool, is_focused: bool) -> Self {
        match (is_here, is_focused) {
            (false, _) => Self::Absent,
            (true, false) => Self::Unfocused,
            (true, true) => Self::Focused,
        }
    }
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub styles: &'a Styles,
    spinner_step: usize,
    /// What the user is searching for, which is marked in all code.
    pub(super) search: Option<&'a Regex>,
}

impl<'a> Canvas<'a> {
    pub fn new(
        buffer: &'a mut Buffer,
        styles: &'a Styles,
        spinner_step: usize,
        search: Option<&'a Regex>,
    ) -> Self {
        buffer.set_style(buffer.area, styles.text);
        Self {
            buffer,
            styles,
            spinner_step,
            search,
        }
    }

    pub fn spinner(&self) -> Mark {
        self.styles.spinner(self.spinner_step)
    }

    pub fn faint(&self, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), self.styles.faint)
    }

    pub fn accent(&self, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), self.styles.accent)
    }

    /// The first column of a row in a list.
    pub fn pointer(&self, is_selected: bool) -> Span<'static> {
        self.accent(if is_selected { "▶" } else { " " })
    }

    pub fn title(&self, text: &str, is_focused: bool) -> Span<'static> {
        let style = if is_focused {
            self.styles.accent.bold()
        } else {
            Style::new().bold().patch(self.styles.text)
        };
        Span::styled(format!(" {} ", printable(text)), style)
    }

    /// Draws a frame, which is thick if it has the focus, and returns the room inside.
    pub fn frame(&mut self, area: Rect, is_focused: bool, title: Spans, corner: &str) -> Rect {
        let mut block = Block::bordered().title(title);
        block = if is_focused {
            block
                .border_type(BorderType::Thick)
                .border_style(self.styles.accent)
        } else {
            block
                .border_type(BorderType::Rounded)
                .border_style(self.styles.border)
        };
        if !corner.is_empty() {
            let width = area.width.saturating_sub(4).into();
            let text = clipped(&format!(" {corner} "), width, self.styles.faint);
            block = block.title_bottom(Line::from(text).right_aligned());
        }
        block.render(area, self.buffer);
        inner(area)
    }

    /// Draws a frame over what is there, and returns the room inside.
    pub fn popup(&mut self, area: Rect, title: &str, corner: &str) -> Rect {
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.styles.text);
        let mut spans = Spans::new();
        if !title.is_empty() {
            spans.push(self.title(title, true));
        }
        self.frame(area, true, spans, corner)
    }

    /// Draws a line along one side of `area`.
    pub fn rule(&mut self, area: Rect, side: Borders) {
        let block = Block::new().borders(side).border_style(self.styles.border);
        block.render(area, self.buffer);
    }

    /// Draws the cursor as it looks while the user is not typing.
    pub fn block_cursor(&mut self, position: Position) {
        let cell = Rect::new(position.x, position.y, 1, 1);
        self.buffer.set_style(cell, self.styles.cursor);
    }

    /// A row beyond the end of `area` is not drawn.
    pub fn row(&mut self, area: Rect, index: usize, content: impl Into<Row>) {
        let Some(row) = area.rows().nth(index) else {
            return;
        };
        let content = content.into();
        let right = Line::from(content.right).right_aligned();
        let left_area = Rect {
            width: row.width.saturating_sub(right.width() as u16),
            ..row
        };
        Line::from(content.left).render(left_area, self.buffer);
        right.render(row, self.buffer);
    }

    /// Draws a row that starts one column from the frame.
    pub fn padded_row(&mut self, area: Rect, index: usize, mut spans: Spans) {
        spans.insert(0, " ".into());
        self.row(area, index, spans);
    }

    pub fn shade_row(&mut self, area: Rect, index: usize, style: Style) {
        if let Some(row) = area.rows().nth(index) {
            self.buffer.set_style(row, style);
        }
    }

    /// Draws a row whose first column is for the cursor.
    pub fn row_with_cursor(
        &mut self,
        area: Rect,
        index: usize,
        content: impl Into<Row>,
        cursor: RowCursor,
    ) {
        let mark = match cursor {
            RowCursor::Absent => " ",
            RowCursor::Unfocused => "▷",
            RowCursor::Focused => "▶",
        };
        if cursor == RowCursor::Focused {
            self.shade_row(area, index, self.styles.current_line);
        }
        let mut content = content.into();
        content.left.insert(0, self.accent(mark));
        self.row(area, index, content);
    }

    /// Draws the row `chosen` of `count`, and as many around it as fit.
    pub fn menu(
        &mut self,
        area: Rect,
        chosen: usize,
        count: usize,
        row_at: impl Fn(&Self, usize) -> Row,
    ) {
        let height = usize::from(area.height);
        let top = chosen
            .saturating_sub(height / 2)
            .min(count.saturating_sub(height));
        for index in top..count.min(top + height) {
            let mut content = row_at(self, index);
            content.left.insert(0, self.pointer(index == chosen));
            self.row(area, index - top, content);
            if index == chosen {
                self.shade_row(area, index - top, self.styles.selected);
            }
        }
    }

    /// Says why a pane is empty.
    pub fn placeholder(&mut self, area: Rect, text: &str) {
        let width = area.width.saturating_sub(2).into();
        for (index, line) in wrap(text, width).iter().enumerate() {
            self.padded_row(area, index, vec![escaped(line, self.styles.faint)]);
        }
    }
}
