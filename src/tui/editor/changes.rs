//! The ways in which keys change the text.

use super::{Editor, Part, Selecting};
use crate::text::{Edit, Span};
use crate::tui::actions::Motion;

const INDENT: &str = "  ";

/// What was copied.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    pub text: String,
    pub is_lines: bool,
}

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
fn deletions(spans: &[Span]) -> Vec<Edit> {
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

    /// Copies the selection, or else the line.
    pub fn copy(&mut self) -> Clip {
        let (clip, _) = self.take_selection();
        clip
    }

    /// Cuts the selection, or else the line.
    pub fn cut(&mut self) -> Clip {
        let (clip, spans) = self.take_selection();
        let part = self.view.part;
        let start = spans.first().map_or(self.cursor(), |span| span.start);
        let line = self.text().line_of(start);
        self.apply(&deletions(&spans));
        // After a window's last line the cursor goes up, and not into the other window.
        if self.view.part != part || line > self.text().line_count() {
            self.go_to_line(line.saturating_sub(1), 1);
        }
        clip
    }

    /// Ends the selection, and returns its text and where that is.
    fn take_selection(&mut self) -> (Clip, Vec<Span>) {
        if !self.shown().has_selection() {
            self.view.active_mut().start_selection(Selecting::Lines);
        }
        let spans = self.shown().selected_spans();
        let anchor = self.view.active_mut().anchor.take();
        let is_lines = anchor.is_some_and(|anchor| anchor.kind == Selecting::Lines);
        let mut text: String = spans.iter().map(|&span| self.text().slice(span)).collect();
        if is_lines && !text.ends_with('\n') {
            text += self.text().line_ending();
        }
        (Clip { text, is_lines }, spans)
    }

    /// Whole lines go below the cursor's line.
    pub fn paste(&mut self, clip: &Clip) {
        self.document.end_step();
        if clip.is_lines && !self.shown().has_selection() {
            let line = self.line();
            self.view.active_mut().cursor = self.text().line_span(line).end;
            let lines = clip.text.strip_suffix('\n').unwrap_or(&clip.text);
            let lines = lines.strip_suffix('\r').unwrap_or(lines);
            self.type_text(&format!("\n{lines}"));
            self.go_to_line(line + 1, 1);
        } else {
            self.type_text(&clip.text);
        }
        self.document.end_step();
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
        let mut anchor = self.view.active().anchor;
        self.apply(edits);
        if let Some(anchor) = &mut anchor {
            for edit in edits {
                anchor.offset = edit.moved(anchor.offset);
            }
        }
        self.view.active_mut().anchor = anchor;
    }
}
