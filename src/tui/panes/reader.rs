use ratatui::layout::Rect;

use super::Scroll;
use crate::text::{Page, Tone};

/// A page in a pane, with a cursor.
#[derive(Default)]
pub struct Reader {
    pub page: Page,
    pub scroll: Scroll,
}

impl Reader {
    /// Prose is wrapped to this, which fits the narrowest screen that is laid out for.
    const PROSE_WIDTH: usize = 76;

    /// The cursor keeps its row, so that a page can follow the edits.
    pub fn set(&mut self, page: Page) {
        self.page = page.wrapped(Self::PROSE_WIDTH);
    }

    pub fn say(&mut self, text: &str) {
        let lines = text
            .lines()
            .map(|line| (Tone::Prose, line.to_owned()))
            .collect();
        self.set(Page {
            lines,
            ..Page::default()
        });
    }

    pub fn fit(&mut self, area: Rect) {
        self.scroll.fit(self.page.lines.len(), area.height);
    }

    pub fn link(&self) -> Option<usize> {
        self.page.links.get(&self.scroll.cursor).copied()
    }

    pub fn find(&mut self, query: &str, forwards: bool) -> bool {
        self.scroll.find(self.page.lines.len(), forwards, |row| {
            self.page.lines[row].1.to_lowercase().contains(query)
        })
    }
}
