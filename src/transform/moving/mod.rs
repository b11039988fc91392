//! Moves lines of code past other instructions, as far as their dependencies allow.

mod mending;
mod obstacles;
mod survey;

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use mending::Slack;

use crate::text::{Edit, Source, Span};

/// A place that the lines can move to.
#[derive(Debug)]
pub struct Stop {
    /// They come to stand before this line, as it is numbered before the move.
    before_line: usize,
    /// These lines go along, since they hold the waits of the moved code.
    carried_lines: Vec<usize>,
    /// This says why the way here may not be safe.
    pub doubt: Option<String>,
}

/// The places in one direction, the nearest first.
#[derive(Debug)]
pub struct Way {
    pub stops: Vec<Stop>,
    /// This line ends the way, for the reason beside it. That names no line, since lines move.
    pub obstacle_line: usize,
    pub obstacle: String,
}

/// How far some lines can move.
#[derive(Debug)]
pub struct Reach {
    source: Arc<Source>,
    /// The lines belong to the kernel with this index, among those of the file that have code.
    pub kernel: usize,
    pub lines: RangeInclusive<usize>,
    pub up: Way,
    pub down: Way,
}

/// The lines at one of their stops.
#[derive(Default)]
pub struct Moved {
    /// The last in the text comes first, so that each can be made after the one before.
    pub edits: Vec<Edit>,
    /// These spans of the old text have moved, and now start at the offset beside them.
    pieces: Vec<(Span, usize)>,
}

impl Reach {
    /// Negative `steps` go up.
    pub fn stop(&self, steps: isize) -> Option<&Stop> {
        let way = if steps < 0 { &self.up } else { &self.down };
        way.stops.get(steps.unsigned_abs().checked_sub(1)?)
    }

    /// Returns the offset of a line before the move.
    pub fn start_of(&self, line: usize) -> usize {
        self.source.line_span(line).start
    }

    pub fn moved(&self, steps: isize) -> Moved {
        let Some(stop) = self.stop(steps) else {
            return Moved::default();
        };
        let start_of = |line: usize| self.start_of(line);
        let mut spans = Vec::new();
        for &line in &stop.carried_lines {
            spans.push(Span::new(start_of(line), start_of(line + 1)));
        }
        spans.push(Span::new(
            start_of(*self.lines.start()),
            start_of(self.lines.end() + 1),
        ));

        let destination = start_of(stop.before_line);
        let mut new_start = destination;
        if steps > 0 {
            new_start -= spans.iter().map(|span| span.len()).sum::<usize>();
        }
        let mut moved = Moved::default();
        let mut text = String::new();
        for span in spans {
            moved.pieces.push((span, new_start + text.len()));
            moved.edits.push(Edit::delete(span));
            text += self.source.slice(span);
        }
        moved.edits.push(Edit::insert(destination, text));
        moved.edits.sort_by_key(|edit| Reverse(edit.span));
        moved
    }
}

impl Moved {
    /// Returns where a byte of the old text is now.
    pub fn offset_after(&self, offset: usize) -> usize {
        for &(span, new_start) in &self.pieces {
            if span.contains(offset) {
                return new_start + (offset - span.start);
            }
        }
        self.edits
            .iter()
            .fold(offset, |offset, edit| edit.moved(offset))
    }
}
