//! The ways in which keys change the text.

use super::Editor;
use crate::text::{Edit, Span};
use crate::tui::keymap::Motion;
use crate::tui::panes::Selecting;

const INDENT: &str = "  ";

/// What was copied.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    pub text: String,
    pub is_lines: bool,
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Editor {
    pub fn selected(&self) -> Vec<Span> {
        self.code()
            .selection(self.text())
            .map(|span| self.code().parts_of(span, self.text()))
            .unwrap_or_default()
    }

    /// Types over the selection. Line endings become the file's.
    pub fn type_text(&mut self, typed: &str) {
        let typed = typed
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\n', self.text().line_ending());
        let selected = self.selected();
        let start = selected.first().map_or(self.cursor(), |span| span.start);
        let mut edits: Vec<Edit> = selected.into_iter().rev().map(Edit::delete).collect();
        match edits.last_mut() {
            Some(first) => first.text = typed,
            None => edits.extend((!typed.is_empty()).then(|| Edit::insert(start, typed))),
        }
        self.code_mut().cursor = edits.last().map_or(start, |first| first.span.end);
        self.apply_joined(&edits);
    }

    /// For completion: replaces the last `length` bytes before the cursor.
    pub fn retype(&mut self, length: usize, text: &str) {
        self.apply_joined(&[Edit::replace(
            Span::new(self.cursor() - length, self.cursor()),
            text,
        )]);
    }

    pub fn break_line(&mut self) {
        let before = self.text().slice(Span::new(
            self.text().line_start(self.line()),
            self.cursor(),
        ));
        let deeper = if self.in_config && before.ends_with(':') {
            INDENT
        } else {
            ""
        };
        self.end_step();
        self.type_text(&format!("\n{}{deeper}", indent_of(&before)));
    }

    pub fn open_line(&mut self, below: bool) {
        let (span, line) = (
            self.text().line_span(self.line()),
            self.text().line(self.line()),
        );
        self.code_mut().anchor = None;
        if below {
            self.code_mut().cursor = span.end;
            return self.break_line();
        }
        self.end_step();
        self.apply_joined(&[Edit::insert(
            span.start,
            [indent_of(&line), self.text().line_ending()].concat(),
        )]);
        self.code_mut().cursor = span.start + indent_of(&line).len();
    }

    pub fn type_indent(&mut self) {
        let uses_tabs = !self.in_config
            && (self.line().saturating_sub(1)..=self.line() + 1)
                .any(|line| self.text().line(line).starts_with('\t'));
        self.type_text(if uses_tabs { "\t" } else { INDENT });
    }

    /// Deletes the selection, or else as far as `motion` goes. It never joins a line of the other pane.
    pub fn delete(&mut self, motion: Motion) {
        let (cursor, target) = (self.cursor(), self.sideways(motion));
        if !self.selected().is_empty() {
            self.type_text("");
        } else if target != cursor
            && (self.code().holds(self.text().line_of(target)) || target == self.text().len())
        {
            self.apply_joined(&[Edit::delete(Span::new(
                cursor.min(target),
                cursor.max(target),
            ))]);
        }
    }

    /// Of the selection, or else of the line.
    pub fn copy(&mut self, cuts: bool) -> Clip {
        if self.selected().is_empty() {
            self.code_mut().anchor = Some((self.cursor(), Selecting::Lines));
        }
        let (parts, is_lines) = (
            self.selected(),
            matches!(self.code().anchor, Some((_, Selecting::Lines))),
        );
        let mut text: String = parts.iter().map(|&span| self.text().slice(span)).collect();
        if is_lines && !text.ends_with('\n') {
            text += self.text().line_ending();
        }
        if cuts {
            let (was_in_config, line) = (
                self.in_config,
                self.text()
                    .line_of(parts.first().map_or(self.cursor(), |span| span.start)),
            );
            self.apply(
                &parts
                    .into_iter()
                    .rev()
                    .map(Edit::delete)
                    .collect::<Vec<_>>(),
            );
            // After a pane's last line the cursor goes up, and not into the other pane.
            if self.in_config != was_in_config || line > self.text().line_count() {
                self.go_to_line(line.saturating_sub(1), 1);
            }
        }
        self.code_mut().anchor = None;
        Clip { text, is_lines }
    }

    /// Whole lines go below the cursor's line.
    pub fn paste(&mut self, clip: &Clip) {
        self.end_step();
        if clip.is_lines && self.selected().is_empty() {
            let line = self.line();
            self.code_mut().cursor = self.text().line_span(line).end;
            let lines = clip.text.strip_suffix('\n').unwrap_or(&clip.text);
            self.type_text(&format!("\n{}", lines.strip_suffix('\r').unwrap_or(lines)));
            self.go_to_line(line + 1, 1);
        } else {
            self.type_text(&clip.text);
        }
        self.end_step();
    }

    /// The selected lines that are not blank, the last first, each with its start.
    fn filled_lines(&self) -> Vec<(usize, String)> {
        let lines = self.code().touched_lines(self.text()).into_iter().rev();
        lines
            .map(|line| (self.text().line_start(line), self.text().line(line)))
            .filter(|(_, text)| !text.trim().is_empty())
            .collect()
    }

    pub fn toggle_comment(&mut self) {
        let (lines, marks): (_, &[&str]) = (
            self.filled_lines(),
            if self.in_config {
                &["# ", "#"]
            } else {
                &["// ", "//", "; ", ";"]
            },
        );
        let uncommented = |(start, line): &(usize, String)| {
            let mark = marks
                .iter()
                .find(|mark| line[indent_of(line).len()..].starts_with(**mark))?;
            Some(Edit::delete(Span::at(
                start + indent_of(line).len(),
                mark.len(),
            )))
        };
        let depth = lines
            .iter()
            .map(|(_, line)| indent_of(line).len())
            .min()
            .unwrap_or(0);
        let commented = || {
            lines
                .iter()
                .map(|(start, _)| Edit::insert(start + depth, marks[0]))
                .collect()
        };
        self.apply(
            &lines
                .iter()
                .map(uncommented)
                .collect::<Option<Vec<Edit>>>()
                .unwrap_or_else(commented),
        );
    }

    pub fn shift(&mut self, deeper: bool) {
        let shifted = |(start, line): (usize, String)| match (deeper, line.starts_with('\t')) {
            (true, uses_tabs) => Some(Edit::insert(start, if uses_tabs { "\t" } else { INDENT })),
            (false, true) => Some(Edit::delete(Span::at(start, 1))),
            (false, false) => Some(indent_of(&line).len().min(INDENT.len()))
                .filter(|&blanks| blanks > 0)
                .map(|blanks| Edit::delete(Span::at(start, blanks))),
        };
        let (edits, anchor): (Vec<Edit>, _) = (
            self.filled_lines()
                .into_iter()
                .filter_map(shifted)
                .collect(),
            self.code().anchor,
        );
        self.apply(&edits);
        self.code_mut().anchor = anchor.map(|(offset, kind)| {
            (
                edits.iter().fold(offset, |offset, edit| edit.moved(offset)),
                kind,
            )
        });
    }
}
