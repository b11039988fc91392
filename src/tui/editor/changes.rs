//! The ways in which keys change the text.

use super::{Editor, Part};
use crate::text::{Edit, Span};
use crate::tui::actions::Motion;
use crate::tui::scroll::Direction;

const INDENT: &str = "  ";

/// A line that is not blank.
struct FilledLine {
    start: usize,
    text: String,
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl FilledLine {
    fn indent(&self) -> usize {
        indent_of(&self.text).len()
    }

    /// The edit that takes away the first of `marks` that the line starts with.
    fn uncomment(&self, marks: &[&str]) -> Option<Edit> {
        let code = &self.text[self.indent()..];
        let mark = marks.iter().find(|mark| code.starts_with(**mark))?;
        Some(Edit::delete(Span::at(
            self.start + self.indent(),
            mark.len(),
        )))
    }
}

/// The edits go from the last span to the first, so that none moves the next.
pub(super) fn deletions(spans: &[Span]) -> Vec<Edit> {
    spans.iter().rev().copied().map(Edit::delete).collect()
}

impl Editor<'_> {
    /// Types over the selection. Line endings become the file's.
    pub fn type_text(&mut self, typed: &str) {
        let with_line_feeds = typed.replace("\r\n", "\n").replace('\r', "\n");
        let typed = with_line_feeds.replace('\n', self.text().line_ending());
        let mut edits = deletions(&self.shown().selected_spans());
        if let Some(first_in_file) = edits.last_mut() {
            first_in_file.text = typed;
            // From there, the edit moves the cursor to the end of what was typed.
            self.view.active_mut().cursor = first_in_file.span.end;
        } else if !typed.is_empty() {
            edits.push(Edit::insert(self.cursor(), typed));
        }
        self.apply_in_step(&edits);
    }

    /// Replaces the last `length` bytes before the cursor.
    pub fn retype(&mut self, length: usize, text: &str) {
        let typed = Span::new(self.cursor() - length, self.cursor());
        self.apply_in_step(&[Edit::replace(typed, text)]);
    }

    pub fn break_line(&mut self) {
        let line_start = self.text().line_start(self.line());
        let before = self.text().slice(Span::new(line_start, self.cursor()));
        let opens_mapping = self.view.part == Part::Config && before.ends_with(':');
        let deeper = if opens_mapping { INDENT } else { "" };
        self.document.end_step();
        self.type_text(&format!("\n{}{deeper}", indent_of(&before)));
    }

    pub fn open_line_below(&mut self) {
        let line_end = self.text().line_span(self.line()).end;
        let window = self.view.active_mut();
        window.anchor = None;
        window.cursor = line_end;
        self.break_line();
    }

    pub fn open_line_above(&mut self) {
        let start = self.text().line_start(self.line());
        let line = self.text().line(self.line());
        let indent = indent_of(&line);
        let new_line = format!("{indent}{}", self.text().line_ending());
        self.document.end_step();
        self.apply_in_step(&[Edit::insert(start, new_line)]);
        self.view.active_mut().cursor = start + indent.len();
    }

    /// Types a tab where the lines around the cursor start with one, and spaces elsewhere.
    pub fn type_indent(&mut self) {
        let mut nearby = self.line().saturating_sub(1)..=self.line() + 1;
        let uses_tabs = self.view.part == Part::Assembly
            && nearby.any(|line| self.text().line(line).starts_with('\t'));
        self.type_text(if uses_tabs { "\t" } else { INDENT });
    }

    /// Deletes the selection, or else as far as `motion` goes.
    pub fn delete(&mut self, motion: Motion) {
        if self.shown().has_selection() {
            self.type_text("");
            return;
        }
        let cursor = self.cursor();
        let target = self.sideways(motion);
        // A line of the other window is never joined to this one.
        let is_own =
            self.view.active().holds(self.text().line_of(target)) || target == self.text().len();
        if target != cursor && is_own {
            let span = Span::new(cursor.min(target), cursor.max(target));
            self.apply_in_step(&[Edit::delete(span)]);
        }
    }

    /// Puts a character in the place of each selected one.
    pub fn replace_each(&mut self, replacement: impl Fn(char) -> String) {
        let spans = self.shown().selected_spans();
        let mut edits = Vec::new();
        for &span in spans.iter().rev() {
            let mut text = String::new();
            for character in self.text().slice(span).chars() {
                match character {
                    '\r' | '\n' => text.push(character),
                    _ => text += &replacement(character),
                }
            }
            edits.push(Edit::replace(span, text));
        }
        self.apply(&edits);
        if let Some(first) = spans.first() {
            self.go_to(first.start);
        }
    }

    /// Lets the selected lines change places with the one next to them.
    pub fn move_lines(&mut self, direction: Direction) {
        let lines = self
            .shown()
            .selected_lines()
            .unwrap_or(self.line()..=self.line());
        let (passed, destination) = match direction {
            Direction::Forwards => (lines.end() + 1, *lines.start()),
            Direction::Backwards => (lines.start() - 1, lines.end() + 1),
        };
        let text = self.text();
        let last = passed.max(*lines.end());
        let has_line_break = text.line_start(last + 1) > text.line_span(last).end;
        if !self.view.active().holds(passed) || !has_line_break {
            return;
        }
        let span = Span::new(text.line_start(passed), text.line_start(passed + 1));
        let mut edits = [
            Edit::insert(text.line_start(destination), text.slice(span)),
            Edit::delete(span),
        ];
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.span));
        self.apply_keeping_selection(&edits);
    }

    /// Joins this many lines after the cursor's to it, with a blank between each two.
    pub fn join_lines(&mut self, count: usize) {
        let first = self.line();
        let mut edits = Vec::new();
        for line in (first + 1..=self.text().line_count()).take(count) {
            if !self.view.active().holds(line) {
                break;
            }
            let indent = indent_of(&self.text().line(line)).len();
            let span = Span::new(
                self.text().line_span(line - 1).end,
                self.text().line_start(line) + indent,
            );
            edits.push(Edit::replace(span, " "));
        }
        let Some(seam) = edits.first().map(|edit| edit.span.start) else {
            return;
        };
        edits.reverse();
        self.apply(&edits);
        self.go_to(seam);
    }

    /// The selected lines that are not blank. The last is first, so that no edit moves the next.
    fn filled_lines(&self) -> Vec<FilledLine> {
        let mut filled = Vec::new();
        for &line in self.view.active().touched_lines(self.text()).iter().rev() {
            let text = self.text().line(line);
            if !text.trim().is_empty() {
                filled.push(FilledLine {
                    start: self.text().line_start(line),
                    text,
                });
            }
        }
        filled
    }

    /// Comments the selected lines out or, if all are comments, in.
    pub fn toggle_comment(&mut self) {
        let marks: &[&str] = match self.view.part {
            Part::Config => &["# ", "#"],
            Part::Assembly => &["// ", "//", "; ", ";"],
        };
        let lines = self.filled_lines();
        let mut edits: Vec<Edit> = lines
            .iter()
            .filter_map(|line| line.uncomment(marks))
            .collect();
        if edits.len() < lines.len() {
            let depth = lines.iter().map(FilledLine::indent).min().unwrap_or(0);
            edits = lines
                .iter()
                .map(|line| Edit::insert(line.start + depth, marks[0]))
                .collect();
        }
        self.apply(&edits);
    }

    pub fn indent(&mut self) {
        let mut edits = Vec::new();
        for line in self.filled_lines() {
            let indent = if line.text.starts_with('\t') {
                "\t"
            } else {
                INDENT
            };
            edits.push(Edit::insert(line.start, indent));
        }
        self.apply_keeping_selection(&edits);
    }

    pub fn outdent(&mut self) {
        let mut edits = Vec::new();
        for line in self.filled_lines() {
            let length = if line.text.starts_with('\t') {
                1
            } else {
                line.indent().min(INDENT.len())
            };
            if length > 0 {
                edits.push(Edit::delete(Span::at(line.start, length)));
            }
        }
        self.apply_keeping_selection(&edits);
    }

    fn apply_keeping_selection(&mut self, edits: &[Edit]) {
        self.document.end_step();
        self.apply_in_step_keeping_selection(edits);
        self.document.end_step();
    }

    pub fn apply_in_step_keeping_selection(&mut self, edits: &[Edit]) {
        let mut anchor = self.view.active().anchor;
        self.apply_in_step(edits);
        if let Some(anchor) = &mut anchor {
            for edit in edits {
                anchor.offset = edit.moved(anchor.offset);
            }
        }
        self.view.active_mut().anchor = anchor;
    }
}
