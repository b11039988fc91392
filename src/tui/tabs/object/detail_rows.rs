//! Draws the detail of the Object tab, and under it the selected byte in the other views.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Borders;

use super::detail::{Detail, DetailView, HEX_ROW};
use super::tree::Tree;
use crate::highlight::cpp_tokens;
use crate::inspect::Part;
use crate::text;
use crate::tui::canvas::{Canvas, RowCursor, Spans};
use crate::tui::styled_text::Highlight;

/// A blank stands between the two halves of a row of bytes.
const HALF_ROW: usize = HEX_ROW / 2;
const LABEL_WIDTH: usize = 15;
/// A line of C++ may hold a whole file, so only this much of it is looked at.
const MAX_CPP_BYTES: usize = 200;
/// The columns of one byte in C++, as in `0x00, `.
const CPP_BYTE_WIDTH: usize = 6;

pub struct DetailRows<'a> {
    pub detail: &'a Detail,
    pub view: DetailView,
    pub tree: Option<&'a Tree>,
}

fn labelled(canvas: &Canvas<'_>, label: &str, spans: Spans) -> Spans {
    let mut row = vec![canvas.faint(format!("{label:<LABEL_WIDTH$}"))];
    row.extend(spans);
    row
}

impl DetailRows<'_> {
    fn part(&self) -> Option<&Part> {
        self.tree?.selected_part()
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, has_focus: bool) {
        if self.view == DetailView::Page {
            self.detail.reader.draw(canvas, area, has_focus);
            return;
        }
        let scroll = self.detail.scroll;
        for index in 0..usize::from(area.height) {
            let row = scroll.top + index;
            let spans = match self.view {
                DetailView::Code => self.instruction_row(canvas, row, area.width),
                _ => self.hex_row(canvas, row),
            };
            let cursor = RowCursor::of(row == scroll.cursor, has_focus);
            canvas.row_with_cursor(area, index, spans.unwrap_or_default(), cursor);
        }
    }

    /// How many rows [`Self::draw_linked`] may need.
    pub fn linked_row_count(&self) -> u16 {
        let code = self.detail.code.as_ref();
        let has_source = code.is_some_and(|code| code.source.is_some());
        let is_embedded = self.part().is_some_and(|part| part.item.is_some());
        u16::from(code.is_some()) + u16::from(has_source) + u16::from(is_embedded)
    }

    pub fn draw_linked(&self, canvas: &mut Canvas<'_>, area: Rect) {
        canvas.rule(area, Borders::TOP);
        let room = usize::from(area.width).saturating_sub(LABEL_WIDTH + 1);
        let mut rows = Vec::new();
        if let Some(index) = self.detail.instruction() {
            rows.extend(match self.view {
                DetailView::Hex => self.instruction_row(canvas, index, area.width),
                _ => self.hex_row(canvas, self.detail.byte / HEX_ROW),
            });
            rows.extend(self.source_row(canvas, index, room));
        }
        rows.extend(self.cpp_row(canvas, room));
        for (index, spans) in rows.into_iter().enumerate() {
            canvas.padded_row(area, index + 1, spans);
        }
    }

    fn instruction_row(&self, canvas: &Canvas<'_>, index: usize, width: u16) -> Option<Spans> {
        let disassembly = self.detail.code.as_ref()?;
        if index >= disassembly.code.program().len() {
            return None;
        }
        let encoding = format!("{}  ", disassembly.encoding(index));
        let room = usize::from(width).saturating_sub(encoding.len() + 1);
        let mut spans = vec![canvas.faint(encoding)];
        spans.extend(canvas.assembly(&disassembly.code.text(index), room));
        Some(spans)
    }

    fn hex_row(&self, canvas: &Canvas<'_>, row: usize) -> Option<Spans> {
        let bytes = self.part()?.bytes.chunks(HEX_ROW).nth(row)?;
        let start = row * HEX_ROW;
        let selected = self.detail.selected_bytes();
        let mut spans = vec![canvas.faint(format!("{start:06x} "))];
        let mut characters = String::new();
        for column in 0..HEX_ROW {
            spans.push(if column == HALF_ROW { "  " } else { " " }.into());
            let Some(&byte) = bytes.get(column) else {
                spans.push("  ".into());
                continue;
            };
            let offset = start + column;
            let style = if offset == self.detail.byte {
                canvas.styles.cursor
            } else if selected.contains(&offset) {
                canvas.styles.selected.underlined()
            } else if byte == 0 {
                canvas.styles.faint
            } else {
                Style::new()
            };
            spans.push(Span::styled(format!("{byte:02x}"), style));
            characters.push(if byte.is_ascii_graphic() {
                char::from(byte)
            } else {
                '·'
            });
        }
        spans.push(canvas.faint(format!("  {characters}")));
        Some(spans)
    }

    fn source_row(&self, canvas: &Canvas<'_>, index: usize, room: usize) -> Option<Spans> {
        let disassembly = self.detail.code.as_ref()?;
        let line = disassembly.line_of(index)?;
        let text = disassembly.source.as_ref()?.line(line).trim_start();
        Some(labelled(
            canvas,
            &format!("line {line}"),
            canvas.assembly(text, room),
        ))
    }

    /// The line of a C++ file that embeds the selected byte.
    fn cpp_row(&self, canvas: &Canvas<'_>, room: usize) -> Option<Spans> {
        let (line, whole, byte_span) = self
            .tree?
            .inspection
            .row_of(self.part()?, self.detail.byte)?;
        // The row starts late enough for the byte and its comma to be in view.
        let needed = byte_span.map_or(0, |span| span.end + ", ".len());
        let excess = needed.saturating_sub(room.min(MAX_CPP_BYTES));
        let start = whole.floor_char_boundary(excess.next_multiple_of(CPP_BYTE_WIDTH));
        let shown = &whole[start..whole.floor_char_boundary(start + MAX_CPP_BYTES)];
        let mut highlights = canvas.token_highlights(&cpp_tokens(shown));
        if let Some(span) = byte_span {
            highlights.push(Highlight {
                bytes: text::Span::at(span.start.saturating_sub(start), span.len()),
                style: canvas.styles.cursor,
            });
        }
        Some(labelled(
            canvas,
            &format!("C++ {line}"),
            canvas.highlighted(shown, highlights, room),
        ))
    }
}
