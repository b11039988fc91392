use ratatui::layout::Rect;

use crate::diagnostic::Diagnostic;
use crate::text::{printable, wrap};

#[derive(Default)]
pub struct Problems {
    /// The gravest first, then in file order.
    pub list: Vec<Diagnostic>,
    pub cursor: usize,
    /// The first row shown.
    pub top: usize,
}

pub struct Row {
    /// Index of the problem.
    pub problem: usize,
    pub is_first: bool,
    /// Says more about the problem, and is not its message.
    pub is_aside: bool,
    pub text: String,
}

impl Problems {
    /// Columns before a message: the cursor, the severity, and `line:column`.
    pub const INDENT: usize = 13;

    /// Unless the user is in this pane, a graver problem takes the selection.
    pub fn set(&mut self, mut list: Vec<Diagnostic>, is_focused: bool) {
        list.sort_by_key(|found| (std::cmp::Reverse(found.severity), found.location.span.start));
        let is_new_worst = !is_focused
            && list.first().map(|found| found.severity)
                > self.list.first().map(|found| found.severity);
        self.cursor = self
            .selected()
            .filter(|_| !is_new_worst)
            .and_then(|selected| list.iter().position(|found| found == selected))
            .unwrap_or(0);
        self.list = list;
    }

    pub fn selected(&self) -> Option<&Diagnostic> {
        self.list.get(self.cursor)
    }

    pub fn on_line(&self, line: usize) -> impl Iterator<Item = &Diagnostic> {
        self.list
            .iter()
            .filter(move |found| found.location.line == line)
    }

    /// One row for each problem, and as many as it takes for the selected one.
    pub fn rows(&self, width: u16) -> Vec<Row> {
        let width = usize::from(width).saturating_sub(Self::INDENT).max(10);
        let mut rows = Vec::new();
        for (problem, found) in self.list.iter().enumerate() {
            let mut texts = vec![(false, printable(&found.message).into_owned())];
            if problem == self.cursor {
                texts = wrap(&texts[0].1, width)
                    .into_iter()
                    .map(|line| (false, line))
                    .collect();
                let related = found.related.iter().map(|related| {
                    let at = &related.location;
                    let file = if at.file == found.location.file {
                        "line ".into()
                    } else {
                        format!("{}:", at.file.display())
                    };
                    format!("{file}{}: {}", at.line, related.message)
                });
                let asides = related
                    .chain(found.help.clone())
                    .flat_map(|aside| wrap(&printable(&aside), width));
                texts.extend(asides.map(|line| (true, line)));
            }
            rows.extend(
                texts
                    .into_iter()
                    .enumerate()
                    .map(|(index, (is_aside, text))| Row {
                        problem,
                        is_first: index == 0,
                        is_aside,
                        text,
                    }),
            );
        }
        rows
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor = self
            .cursor
            .saturating_add_signed(rows)
            .min(self.list.len().saturating_sub(1));
    }

    pub fn click(&mut self, row_in_window: usize, width: u16) {
        self.cursor = self
            .rows(width)
            .get(self.top + row_in_window)
            .map_or(self.cursor, |row| row.problem);
    }

    /// Selects the problem after or before a line, going round at the ends. Without a line the selected one stays.
    pub fn step(&mut self, from: Option<usize>, forwards: bool) -> bool {
        if let Some(from) = from {
            let distance = |line: usize| {
                if forwards {
                    line.wrapping_sub(from + 1)
                } else {
                    from.wrapping_sub(line + 1)
                }
            };
            self.cursor = (0..self.list.len())
                .min_by_key(|&index| distance(self.list[index].location.line))
                .unwrap_or(0);
        }
        !self.list.is_empty()
    }

    pub fn fit(&mut self, area: Rect) {
        let (rows, height) = (self.rows(area.width), usize::from(area.height));
        let end = rows
            .iter()
            .rposition(|row| row.problem == self.cursor)
            .map_or(0, |last| last + 1);
        // Every problem before the selected one has one row.
        self.top = self
            .top
            .max(end.saturating_sub(height))
            .min(self.cursor)
            .min(rows.len().saturating_sub(height));
    }
}
