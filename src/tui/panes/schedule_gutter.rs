//! What the schedule view has beside each line: its cycle, its stall, the counters' depth, and the
//! tie between a load and its wait.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::analysis::{Estimate, Slot};
use crate::diagnostic::Severity;
use crate::tui::canvas::{Canvas, Spans};
use crate::tui::editor::Shown;
use crate::workspace::{Document, Version};

const CYCLE_WIDTH: usize = 6;
const STALL_WIDTH: usize = 6;
const DEPTH_WIDTH: usize = 5;
/// A blank, the bracket of the cursor's tie, and an arrow stand before the tied line's number.
const TIE_MARKS_WIDTH: usize = 4;

pub struct ScheduleGutter<'a> {
    document: &'a Document,
    /// The estimate is about this text.
    version: Version,
    estimate: &'a Estimate,
    /// These lines are tied to the cursor's, which is among them. They are sorted.
    tied: Vec<usize>,
}

impl<'a> ScheduleGutter<'a> {
    pub fn of(shown: Shown<'a>) -> Option<Self> {
        let document = shown.document;
        let mut gutter = Self {
            document,
            version: document.analysis()?.version,
            estimate: shown
                .view
                .schedule
                .as_ref()?
                .shown_loop(document)?
                .estimate
                .as_ref()?,
            tied: Vec::new(),
        };
        let line = shown.assembly_line();
        gutter.tied = gutter.partners(line);
        if !gutter.tied.is_empty() {
            gutter.tied.push(line);
            gutter.tied.sort_unstable();
        }
        Some(gutter)
    }

    fn digits(&self) -> usize {
        self.document.text().line_count().to_string().len()
    }

    pub fn width(&self) -> usize {
        CYCLE_WIDTH
            + STALL_WIDTH
            + DEPTH_WIDTH * self.estimate.counters.len()
            + TIE_MARKS_WIDTH
            + self.digits()
            + 1
    }

    pub fn heading(&self) -> String {
        let mut heading = format!("{:>CYCLE_WIDTH$}{:>STALL_WIDTH$}", "cycle", "stall");
        for counter in &self.estimate.counters {
            heading += &format!("{:>DEPTH_WIDTH$}", counter.trim_end_matches("cnt"));
        }
        heading + "   tied to"
    }

    /// A line that was edited since the estimate has none.
    fn slots(&self, line: usize) -> &'a [Slot] {
        if self.document.is_edited_since(self.version, line) {
            return &[];
        }
        self.estimate
            .slots_on(self.document.line_then(self.version, line))
    }

    /// Returns the lines of the waits for a line's accesses, and of the accesses that it waits for.
    fn partners(&self, line: usize) -> Vec<usize> {
        let mut lines = Vec::new();
        for slot in self.slots(line) {
            for &partner in slot.awaited_by.iter().chain(&slot.awaits) {
                let then = self.estimate.timeline[partner].spot.line;
                lines.extend(then.map(|then| self.document.line_now(self.version, then)));
            }
        }
        lines
    }

    /// The instruction as the disassembler writes it, with numbers in the place of sums.
    pub fn short_text(&self, line: usize) -> Option<&'a str> {
        match self.slots(line) {
            [only] if !only.is_branch => Some(&only.text),
            _ => None,
        }
    }

    pub fn spans(&self, canvas: &Canvas<'_>, line: usize) -> Spans {
        let slots = self.slots(line);
        let cycle = slots
            .first()
            .map(|slot| slot.cycle.to_string())
            .unwrap_or_default();
        let stalls = slots.iter().filter(|slot| slot.stalls_for().is_some());
        let stall = match stalls.map(|slot| slot.stall).sum::<u32>() {
            0 => String::new(),
            cycles => format!("+{cycles}"),
        };
        let mut spans = vec![
            canvas.faint(format!("{cycle:>CYCLE_WIDTH$}")),
            Span::styled(
                format!("{stall:>STALL_WIDTH$}"),
                canvas.styles.severity(Severity::Warning).style,
            ),
        ];
        spans.extend(self.depths(canvas, line));
        spans.push(canvas.accent(format!(" {} ", self.bracket(line))));

        let arrow = if slots.iter().any(|slot| slot.awaited_by.is_some()) {
            '→'
        } else {
            '←'
        };
        let tie = self
            .partners(line)
            .last()
            .map(|partner| format!("{arrow}{partner}"))
            .unwrap_or_default();
        let style = if self.tied.contains(&line) {
            canvas.styles.accent
        } else {
            canvas.styles.faint
        };
        spans.push(Span::styled(
            format!("{tie:width$} ", width = self.digits() + 1),
            style,
        ));
        spans
    }

    /// A depth stands out where it changes.
    fn depths(&self, canvas: &Canvas<'_>, line: usize) -> Spans {
        let slots = self.slots(line);
        let (Some(first), Some(last)) = (slots.first(), slots.last()) else {
            return vec![
                " ".repeat(DEPTH_WIDTH * self.estimate.counters.len())
                    .into(),
            ];
        };
        let before = self.estimate.slot_before(first);
        let mut spans = Spans::new();
        for (depth, depth_before) in last.depths.iter().zip(&before.depths) {
            let style = if depth == depth_before {
                canvas.styles.border
            } else {
                Style::new().bold()
            };
            spans.push(Span::styled(format!("{depth:>DEPTH_WIDTH$}"), style));
        }
        spans
    }

    fn bracket(&self, line: usize) -> char {
        let (Some(&first), Some(&last)) = (self.tied.first(), self.tied.last()) else {
            return ' ';
        };
        match line {
            _ if line < first || line > last => ' ',
            _ if line == first => '╭',
            _ if line == last => '╰',
            _ if self.tied.contains(&line) => '├',
            _ => '│',
        }
    }
}
