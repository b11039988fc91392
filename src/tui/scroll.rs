//! A cursor on rows, of which a window shows some.

use std::ops::Range;

/// This many rows stay visible beyond the cursor.
const MARGIN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// Moves an index among `count` rows, and stops at the ends.
pub fn moved_within(index: usize, by: isize, count: usize) -> usize {
    index.saturating_add_signed(by).min(count.saturating_sub(1))
}

/// All of `count` rows from the one next to `start`, going round at the end. `start` comes last.
pub fn rows_round_from(
    start: usize,
    count: usize,
    direction: Direction,
) -> impl Iterator<Item = usize> {
    (1..=count).map(move |step| match direction {
        Direction::Forwards => (start + step) % count,
        Direction::Backwards => (start + count - step) % count,
    })
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    pub cursor: usize,
    pub top: usize,
    height: usize,
}

impl Scroll {
    fn margin(&self) -> usize {
        MARGIN.min(self.height.saturating_sub(1) / 2)
    }

    pub fn visible(&self) -> Range<usize> {
        self.top..self.top + self.height
    }

    /// How many rows a page key moves.
    pub fn page(&self) -> isize {
        self.height.saturating_sub(1).max(1) as isize
    }

    /// Keeps the cursor on a row and in the window. A hidden pane keeps the window that it had.
    pub fn fit(&mut self, rows: usize, height: u16) {
        self.cursor = self.cursor.min(rows.saturating_sub(1));
        if height == 0 {
            return;
        }
        self.height = height.into();
        let least_top = (self.cursor + self.margin() + 1).saturating_sub(self.height);
        let greatest_top = self.cursor.saturating_sub(self.margin());
        let last_page = rows.saturating_sub(self.height);
        self.top = self.top.max(least_top).min(greatest_top).min(last_page);
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor = self.cursor.saturating_add_signed(rows);
    }

    /// Moves the window over `rows`, and returns the nearest row to the cursor that stays in view.
    pub fn move_window(&mut self, by: isize, rows: usize) -> usize {
        self.top = self
            .top
            .saturating_add_signed(by)
            .min(rows.saturating_sub(self.height));
        let last = (self.top + self.height).saturating_sub(self.margin() + 1);
        self.cursor.max(self.top + self.margin()).min(last)
    }

    /// A row that is out of sight is put in the middle.
    pub fn jump_to(&mut self, row: usize) {
        if !self.visible().contains(&row) {
            self.top = row.saturating_sub(self.height / 2);
        }
        self.cursor = row;
    }
}
