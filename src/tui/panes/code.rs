use std::ops::Range;

use super::Scroll;
use crate::workspace::Document;

const MAX_LEFT: usize = 4096;

/// A view of some of a file's lines, which keep their numbers.
#[derive(Clone, Debug, Default)]
pub struct Code {
    lines: Vec<Range<usize>>,
    pub scroll: Scroll,
    /// Columns scrolled away.
    pub left: usize,
}

impl Code {
    /// The config and the assembly, each at its most interesting line.
    pub fn split(document: &Document) -> (Self, Self) {
        let edges = document.config_lines.iter().flat_map(|lines| [lines.start, lines.end]);
        let edges: Vec<usize> = std::iter::once(1).chain(edges).chain([document.summary.lines + 1]).collect();
        let starting_at = |lines: Vec<Range<usize>>, line: Option<usize>| {
            let mut code = Self { lines, ..Self::default() };
            code.scroll.cursor = line.map_or(0, |line| code.row_of(line));
            code.scroll.top = code.scroll.cursor;
            code
        };
        let assembly = edges.chunks(2).map(|pair| pair[0]..pair[1]).collect();
        (starting_at(document.config_lines.clone(), document.config_line), starting_at(assembly, document.entry_line))
    }

    pub fn keep_place_of(&mut self, earlier: &Self) {
        if !earlier.is_empty() {
            (self.scroll, self.left) = (earlier.scroll, earlier.left);
        }
    }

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

    fn row_of(&self, line: usize) -> usize {
        self.lines.iter().map(|lines| line.min(lines.end).saturating_sub(lines.start)).sum()
    }

    /// The cursor's.
    pub fn line(&self) -> usize {
        self.line_at(self.scroll.cursor).unwrap_or(1)
    }

    pub fn go_to(&mut self, line: usize) {
        self.scroll.jump_to(self.row_of(line).min(self.rows().saturating_sub(1)));
        self.left = 0;
    }

    pub fn move_by(&mut self, rows: isize) {
        if rows.unsigned_abs() > 1 {
            self.scroll.top = self.scroll.top.saturating_add_signed(rows).min(self.rows());
        }
        self.scroll.cursor = self.scroll.cursor.saturating_add_signed(rows).min(self.rows().saturating_sub(1));
    }

    /// Moves the window, and the cursor only as far as it must.
    pub fn scroll_by(&mut self, rows: isize) {
        let (total, scroll) = (self.rows(), &mut self.scroll);
        scroll.top = scroll.top.saturating_add_signed(rows).min(total.saturating_sub(scroll.height));
        let last = (scroll.top + scroll.height).saturating_sub(scroll.margin() + 1);
        scroll.cursor = scroll.cursor.max(scroll.top + scroll.margin()).min(last);
    }

    pub fn pan(&mut self, columns: isize) {
        self.left = self.left.saturating_add_signed(columns).min(MAX_LEFT);
    }

    pub fn click(&mut self, row_in_window: usize) {
        self.scroll.cursor = self.scroll.top + row_in_window;
    }

    pub fn fit(&mut self, height: u16) {
        self.scroll.fit(self.rows(), height);
    }
}
