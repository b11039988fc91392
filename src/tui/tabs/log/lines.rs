//! The lines of the log. Long ones are wrapped, since all of a command matters.

use std::collections::VecDeque;

use ratatui::layout::Rect;

use crate::text::printable;

/// Older lines are dropped beyond this.
const MAX_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
pub enum Kind {
    Command,
    Output,
    Aside,
    Success,
    Trouble,
}

pub struct Line {
    pub kind: Kind,
    pub text: String,
}

#[derive(Default)]
pub struct Lines {
    lines: VecDeque<Line>,
    bytes: usize,
    area: Rect,
    /// While no row is below the window, the window follows what is added.
    rows_below: usize,
}

impl Lines {
    pub fn add(&mut self, kind: Kind, text: &str) {
        for line in text.lines() {
            let line = Line {
                kind,
                text: printable(line).replace('\t', " "),
            };
            self.bytes += line.text.len();
            if self.rows_below > 0 {
                self.rows_below += self.rows_of(&line);
            }
            self.lines.push_back(line);
        }
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.text.len();
        }
    }

    fn width(&self) -> usize {
        self.area.width.max(1).into()
    }

    fn rows_of(&self, line: &Line) -> usize {
        line.text.chars().count().div_ceil(self.width()).max(1)
    }

    pub fn fit(&mut self, area: Rect) {
        self.area = area;
    }

    pub fn scroll_by(&mut self, rows: isize) {
        let all_rows: usize = self.lines.iter().map(|line| self.rows_of(line)).sum();
        let overflow = all_rows.saturating_sub(self.area.height.into());
        self.rows_below = self
            .rows_below
            .saturating_add_signed(rows.saturating_neg())
            .min(overflow);
    }

    pub fn visible_rows(&self) -> Vec<Line> {
        let height = usize::from(self.area.height);
        let mut to_skip = self.rows_below;
        let mut rows = Vec::new();
        for line in self.lines.iter().rev() {
            if rows.len() >= height {
                break;
            }
            let own_rows = self.rows_of(line);
            if to_skip < own_rows {
                let characters: Vec<char> = line.text.chars().collect();
                for row in characters.chunks(self.width()).rev().skip(to_skip) {
                    rows.push(Line {
                        kind: line.kind,
                        text: String::from_iter(row),
                    });
                }
            }
            to_skip = to_skip.saturating_sub(own_rows);
        }
        rows.truncate(height);
        rows.reverse();
        rows
    }
}
