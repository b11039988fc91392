//! The state of each pane. None knows of another.

mod code;
mod libraries;
mod list;
mod log;
mod object;
mod problems;
mod reader;
mod search;

pub use code::{Code, Selecting};
pub use libraries::{Libraries, LibraryState};
pub use list::{Entry, KernelList, Order};
pub use log::{Kind as LogKind, Log};
pub use object::{Detail, HEX_ROW, ObjectTab};
pub use problems::Problems;
pub use reader::Reader;
pub use search::Search;

/// A cursor on rows, of which a window shows some.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    pub cursor: usize,
    pub top: usize,
    height: usize,
}

impl Scroll {
    /// Rows that stay visible beyond the cursor.
    const MARGIN: usize = 2;

    fn margin(&self) -> usize {
        Self::MARGIN.min(self.height.saturating_sub(1) / 2)
    }

    /// Keeps the cursor on a row and in the window. A hidden pane keeps its window.
    pub fn fit(&mut self, rows: usize, height: u16) {
        self.cursor = self.cursor.min(rows.saturating_sub(1));
        if height > 0 {
            self.height = height.into();
            let lowest = (self.cursor + self.margin() + 1).saturating_sub(self.height);
            self.top = self
                .top
                .max(lowest)
                .min(self.cursor.saturating_sub(self.margin()))
                .min(rows.saturating_sub(self.height));
        }
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor = self.cursor.saturating_add_signed(rows);
    }

    /// To the next of `rows` that matches, going round at the ends.
    pub fn find(&mut self, rows: usize, forwards: bool, matches: impl Fn(usize) -> bool) -> bool {
        let found = (1..=rows)
            .map(|step| (self.cursor + if forwards { step } else { rows - step }) % rows)
            .find(|&row| matches(row));
        found.map(|row| self.jump_to(row)).is_some()
    }

    /// Centres a row that is out of sight.
    pub fn jump_to(&mut self, row: usize) {
        if !(self.top..self.top + self.height).contains(&row) {
            self.top = row.saturating_sub(self.height / 2);
        }
        self.cursor = row;
    }
}
