use std::collections::VecDeque;

use ratatui::layout::Rect;

use crate::driver::{LibraryReport, Outcome};
use crate::jobs::{Exit, Run};
use crate::text::{Page, Tone, printable};

/// Older lines are dropped beyond this.
const MAX_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Command,
    Output,
    Aside,
    Success,
    Trouble,
}

/// The commands that were run, and what they printed. Long lines are wrapped, since all of a command matters.
#[derive(Default)]
pub struct Log {
    lines: VecDeque<(Kind, String)>,
    bytes: usize,
    width: usize,
    height: usize,
    /// Rows below the window. At 0 it follows what is added.
    below: usize,
}

impl Log {
    fn add(&mut self, kind: Kind, text: &str) {
        for line in text.lines() {
            let line = printable(line).replace('\t', " ");
            self.bytes += line.len();
            if self.below > 0 {
                self.below += self.rows_of(&line);
            }
            self.lines.push_back((kind, line));
        }
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.lines.pop_front()
        {
            self.bytes -= oldest.len();
        }
    }

    pub fn add_run(&mut self, run: &Run) {
        self.add(Kind::Command, &format!("$ {}", run.command));
        self.add(Kind::Output, &run.output);
        let took = run.took.as_millis();
        match &run.exit {
            Exit::Success => self.add(Kind::Aside, &format!("  done in {took} ms")),
            Exit::Refused => self.add(Kind::Trouble, &format!("✗ failed after {took} ms")),
            Exit::Broken(cause) => self.add_trouble(&cause.to_string()),
        }
    }

    pub fn add_library(&mut self, library: &LibraryReport) {
        let path = library.path.display();
        match &library.outcome {
            Outcome::Built { sizes, was_cached } => {
                self.add(
                    Kind::Success,
                    &format!(
                        "✓ {path}: {sizes}{}",
                        if *was_cached { " (cached)" } else { "" }
                    ),
                );
            }
            Outcome::Failed(reason) => {
                self.add_trouble(&format!("{path} was not written: {reason}"))
            }
        }
    }

    pub fn add_line(&mut self, line: &str) {
        self.add(
            if line.starts_with("$ ") {
                Kind::Command
            } else {
                Kind::Output
            },
            line,
        );
    }

    pub fn add_page(&mut self, page: &Page) {
        page.lines.iter().for_each(|(tone, text)| {
            self.add(
                if *tone == Tone::Removed {
                    Kind::Trouble
                } else {
                    Kind::Output
                },
                text,
            )
        });
    }

    pub fn add_trouble(&mut self, text: &str) {
        self.add(Kind::Trouble, &format!("✗ {text}"));
    }

    fn rows_of(&self, line: &str) -> usize {
        line.chars().count().div_ceil(self.width.max(1)).max(1)
    }

    pub fn fit(&mut self, area: Rect) {
        (self.width, self.height) = (area.width.into(), area.height.into());
    }

    pub fn scroll_by(&mut self, rows: isize) {
        let total: usize = self.lines.iter().map(|(_, line)| self.rows_of(line)).sum();
        self.below = self
            .below
            .saturating_add_signed(rows.saturating_neg())
            .min(total.saturating_sub(self.height));
    }

    /// The rows in the window, from the top.
    pub fn window(&self) -> Vec<(Kind, String)> {
        let mut to_skip = self.below;
        let mut rows = Vec::new();
        for (kind, line) in self.lines.iter().rev() {
            if rows.len() >= self.height {
                break;
            }
            let own = self.rows_of(line);
            if to_skip < own {
                let characters: Vec<char> = line.chars().collect();
                rows.extend(
                    characters
                        .chunks(self.width.max(1))
                        .rev()
                        .skip(to_skip)
                        .map(|row| (*kind, String::from_iter(row))),
                );
            }
            to_skip = to_skip.saturating_sub(own);
        }
        rows.truncate(self.height);
        rows.reverse();
        rows
    }
}
