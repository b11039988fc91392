//! Lines of the open kernel, with their tokens, matches and problems.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span as Piece;
use unicode_width::UnicodeWidthChar;

use super::{View, foreign};
use crate::text::{Span, printable};
use crate::tui::panes::Code;
use crate::workspace::Document;

const TAB_STOP: usize = 8;
/// A message is shown beside its line only if this many columns are free.
const ROOM_FOR_MESSAGE: usize = 16;

impl View<'_> {
    pub(super) fn code(&mut self, area: Rect, code: &Code, is_focused: bool) {
        let Some(document) = &self.app.document else { return };
        let digits = document.summary.lines.to_string().len();
        for row in 0..usize::from(area.height) {
            let Some(line) = code.line_at(code.scroll.top + row) else { break };
            let is_current = code.scroll.top + row == code.scroll.cursor;
            let gravest = self.app.problems.on_line(line).next();
            let (mark, mark_style) = gravest.map_or((" ", Style::new()), |found| self.look.severity(found.severity));
            let number_style = match (is_current, is_focused) {
                (true, true) => self.look.accent.bold().reversed(),
                (true, false) => Style::new().bold(),
                _ => self.look.faint,
            };
            let mut pieces = vec![
                Piece::styled(mark, mark_style.bold()),
                Piece::styled(format!("{line:>digits$}"), number_style),
                " ".into(),
            ];
            let width = usize::from(area.width).saturating_sub(digits + 2);
            let text = self.text(document, line, code.left, width);
            let free = width.saturating_sub(text.iter().map(Piece::width).sum::<usize>() + 2);
            pieces.extend(text);
            if let Some(found) = gravest.filter(|_| free >= ROOM_FOR_MESSAGE) {
                pieces.extend(["  ".into(), foreign(&format!("{mark} {}", found.message), free, mark_style)]);
            }
            let drawn = self.row(area, row, pieces, Vec::new());
            if is_current && is_focused {
                self.buffer.set_style(drawn, self.look.current_line);
            }
        }
    }

    /// The columns `left..left + width` of a line.
    fn text(&self, document: &Document, line: usize, left: usize, width: usize) -> Vec<Piece<'static>> {
        let source = document.source();
        let whole = source.line_span(line);
        // A character has at most four bytes, so this covers the window however long the line is.
        let visible =
            Span::new(whole.start, source.text().floor_char_boundary(whole.end.min(whole.start + 4 * (left + width))));
        let text = source.slice(visible);

        let mut layers: Vec<(Span, Style)> =
            document.tokens(visible).iter().map(|token| (token.span, self.look.scope(token.scope))).collect();
        let worst_last = self.app.problems.on_line(line).collect::<Vec<_>>().into_iter().rev();
        layers.extend(worst_last.map(|found| (found.location.span, self.look.severity(found.severity).1.underlined())));
        let matches = self.app.search.pattern.iter().flat_map(|pattern| pattern.find_iter(text));
        layers.extend(matches.map(|found| (Span::at(visible.start + found.start(), found.len()), self.look.matched)));

        let mut pieces: Vec<Piece<'static>> = Vec::new();
        let mut column = 0;
        for (at, c) in text.char_indices() {
            let columns = if c == '\t' { TAB_STOP - column % TAB_STOP } else { c.width().unwrap_or(1) };
            let shown = (column + columns).min(left + width).saturating_sub(column.max(left));
            column += columns;
            if column <= left {
                continue;
            }
            let covering = layers.iter().filter(|(span, _)| span.contains(visible.start + at));
            let style = covering.fold(Style::new(), |style, (_, layer)| style.patch(*layer));
            let glyph =
                if c == '\t' || shown < columns { " ".repeat(shown) } else { printable(&c.to_string()).into_owned() };
            match pieces.last_mut().filter(|last| last.style == style) {
                Some(last) => last.content.to_mut().push_str(&glyph),
                None => pieces.push(Piece::styled(glyph, style)),
            }
            if column >= left + width {
                break;
            }
        }
        pieces
    }
}
