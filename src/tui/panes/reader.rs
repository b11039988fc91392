//! A page with a cursor, for the tabs that show one.

use ratatui::layout::{Position, Rect};

use crate::text::{Page, Tone};
use crate::tui::canvas::{Canvas, RowCursor};
use crate::tui::context::Context;
use crate::tui::scroll::{Direction, Scroll, rows_round_from};
use crate::tui::tabs::Searchable;
use crate::workspace::Version;

/// Prose is wrapped to this, which fits a screen of 80 columns.
const PROSE_WIDTH: usize = 76;

#[derive(Default)]
pub struct Reader {
    page: Page,
    /// Each row has the index of its line here, from before the page was wrapped.
    lines_of_rows: Vec<usize>,
    pub scroll: Scroll,
    area: Rect,
}

impl Reader {
    /// The cursor keeps its row, so that a page can follow the edits.
    pub fn set(&mut self, page: Page) {
        (self.page, self.lines_of_rows) = page.wrapped(PROSE_WIDTH);
    }

    /// The index of the line that the cursor is on, in the page as it was set.
    pub fn selected_line(&self) -> Option<usize> {
        self.lines_of_rows.get(self.scroll.cursor).copied()
    }

    /// Shows a message in place of a page.
    pub fn show_message(&mut self, text: &str) {
        let mut page = Page::default();
        page.add_all(Tone::Prose, text);
        self.set(page);
    }

    /// Goes to the source line that the cursor's row is about. The page was made for `version`.
    pub fn follow_link(&self, version: Version, cx: &mut Context) {
        if let Some(&line) = self.page.links.get(&self.scroll.cursor)
            && let Some(document) = cx.document()
        {
            cx.jump_to(document.line_now(version, line), 1);
        }
    }

    /// `at` must be inside the reader's area.
    pub fn click(&mut self, at: Position) {
        self.scroll.cursor = self.scroll.top + usize::from(at.y - self.area.y);
    }

    /// The first column is the cursor's.
    pub fn text_width(area: Rect) -> usize {
        usize::from(area.width).saturating_sub(1)
    }

    pub fn fit(&mut self, area: Rect) {
        self.area = area;
        self.scroll.fit(self.page.lines.len(), area.height);
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, has_focus: bool) {
        let width = Self::text_width(area);
        let visible = self
            .page
            .lines
            .iter()
            .skip(self.scroll.top)
            .take(area.height.into());
        for (index, (tone, text)) in visible.enumerate() {
            let has_cursor = has_focus && self.scroll.top + index == self.scroll.cursor;
            let cursor = RowCursor::of(has_cursor, has_focus);
            canvas.row_with_cursor(area, index, canvas.toned(*tone, text, width), cursor);
        }
    }
}

impl Searchable for Reader {
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool {
        for row in rows_round_from(self.scroll.cursor, self.page.lines.len(), direction) {
            let (_, text) = &self.page.lines[row];
            if text.to_lowercase().contains(lowercase_query) {
                self.scroll.jump_to(row);
                return true;
            }
        }
        false
    }
}
