//! One open kernel: its draft, and the two panes that are views of it.

mod changes;
pub mod columns;
mod motion;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

pub use changes::Clip;

use super::app::Pane;
use super::panes::Code;
use crate::text::{Buffer, Edit, Span};
use crate::workspace::{Document, Draft, Version};
use columns::{Asides, column_of};

/// Columns that stay visible beyond the cursor.
const SIDE_MARGIN: usize = 4;
pub const PRESSURE_WIDTH: usize = 12;

pub struct Editor {
    pub draft: Draft,
    pub config: Code,
    pub assembly: Code,
    /// Which of the two has the cursor that keys act on.
    pub in_config: bool,
    pub shows_pressure: bool,
    /// Offsets to go back to.
    pub jumps: Vec<usize>,
    /// The next edit is undone together with the last.
    joins: bool,
    /// The file as it was last read or written, for showing what has changed.
    pub on_disk: Arc<Document>,
    /// The file has changed under unsaved edits, and the user has yet to choose.
    pub has_conflict: bool,
    pub wants_save: bool,
    /// The name that the file is being given, under which it is then saved.
    pub saves_as: Option<PathBuf>,
    /// The steps that also renamed the file, by their depth, with its old and new path.
    pub renames: Vec<(usize, [PathBuf; 2])>,
    /// What is being written, if it has been read.
    pub saving: Option<Option<Arc<Document>>>,
    /// The last version that the background was given, and whether it was modified.
    pub followed: Option<Version>,
    pub kept: Option<(Version, bool)>,
}

impl Editor {
    /// Each pane starts at its most interesting line.
    pub fn new(document: Arc<Document>) -> Self {
        let at = |line: Option<usize>| Code {
            cursor: document.text.line_start(line.unwrap_or(1)),
            ..Code::default()
        };
        let mut editor = Self {
            config: at(document.config_line),
            assembly: at(document.entry_line),
            draft: Draft::new(document.clone()),
            in_config: false,
            shows_pressure: false,
            jumps: Vec::new(),
            joins: false,
            on_disk: document,
            has_conflict: false,
            wants_save: false,
            saves_as: None,
            renames: Vec::new(),
            saving: None,
            followed: None,
            kept: None,
        };
        editor.divide();
        for code in [&mut editor.config, &mut editor.assembly] {
            code.scroll.top = code.scroll.cursor;
        }
        editor
    }

    pub fn text(&self) -> &Buffer {
        self.draft.text()
    }

    pub fn code(&self) -> &Code {
        if self.in_config {
            &self.config
        } else {
            &self.assembly
        }
    }

    pub fn code_mut(&mut self) -> &mut Code {
        if self.in_config {
            &mut self.config
        } else {
            &mut self.assembly
        }
    }

    pub fn pane(&self) -> Pane {
        if self.in_config {
            Pane::Config
        } else {
            Pane::Main
        }
    }

    pub fn cursor(&self) -> usize {
        self.code().cursor
    }

    pub fn line(&self) -> usize {
        self.text().line_of(self.cursor())
    }

    /// Gives each pane its lines, and keeps its cursor on one of them.
    fn divide(&mut self) {
        let text = self.draft.text();
        let end = text
            .line_count()
            .max(text.line_of(self.assembly.cursor.max(self.config.cursor)))
            + 1;
        self.config.lines = self
            .draft
            .config_lines()
            .into_iter()
            .map(|lines| lines.start.min(end)..lines.end.min(end))
            .collect();
        let edges = self
            .config
            .lines
            .iter()
            .flat_map(|lines| [lines.start, lines.end]);
        let edges: Vec<usize> = std::iter::once(1).chain(edges).chain([end]).collect();
        self.assembly.lines = edges.chunks(2).map(|pair| pair[0]..pair[1]).collect();
        for code in [&mut self.config, &mut self.assembly] {
            let line = text.line_of(code.cursor);
            code.scroll.cursor = code.row_of(line);
            code.cursor = match code.line_at(code.scroll.cursor) {
                Some(nearest) if nearest != line => text.line_start(nearest),
                _ => text.snapped(code.cursor),
            };
        }
    }

    /// After the text or the bounds of the config have changed. The cursor stays where it is, in whichever pane.
    pub fn follow_cursor(&mut self) {
        let cursor = self.cursor();
        self.divide();
        if self.cursor() != self.text().snapped(cursor) {
            self.go_to(cursor);
        }
    }

    pub fn go_to(&mut self, offset: usize) {
        let (offset, line) = (self.text().snapped(offset), self.text().line_of(offset));
        (self.in_config, self.joins) = (self.config.holds(line), false);
        let code = self.code_mut();
        (code.cursor, code.goal) = (offset, None);
        code.anchor
            .take_if(|(_, kind)| *kind == super::panes::Selecting::Held);
        code.scroll.jump_to(code.row_of(line));
    }

    /// `column` counts characters from 1.
    pub fn go_to_line(&mut self, line: usize, column: usize) {
        let line = line.clamp(1, self.text().line_count());
        let within: usize = self
            .text()
            .line(line)
            .chars()
            .take(column.saturating_sub(1))
            .map(char::len_utf8)
            .sum();
        self.go_to(self.text().line_start(line) + within);
    }

    fn move_places(&mut self, edits: &[Edit]) {
        for place in [&mut self.config.cursor, &mut self.assembly.cursor]
            .into_iter()
            .chain(&mut self.jumps)
        {
            *place = edits.iter().fold(*place, |place, edit| edit.moved(place));
        }
        for code in [&mut self.config, &mut self.assembly] {
            (code.anchor, code.goal) = (None, None);
        }
    }

    /// Applies edits one after another, as one step to undo.
    pub fn apply(&mut self, edits: &[Edit]) {
        self.joins = false;
        self.apply_joined(edits);
        self.joins = false;
    }

    fn apply_joined(&mut self, edits: &[Edit]) {
        if !edits.is_empty() {
            self.forget_undone_renames();
            self.draft
                .apply(edits, std::mem::replace(&mut self.joins, true));
            self.move_places(edits);
            self.follow_cursor();
        }
    }

    fn forget_undone_renames(&mut self) {
        self.renames
            .retain(|(depth, _)| *depth <= self.draft.depth());
    }

    /// The path that the file had on this side of the step that was just undone or redone, if that renamed it.
    pub fn path_after_travel(&self, backwards: bool) -> Option<PathBuf> {
        let (_, paths) = self
            .renames
            .iter()
            .find(|(depth, _)| *depth == self.draft.depth() + usize::from(backwards))?;
        Some(paths[usize::from(!backwards)].clone())
    }

    pub fn end_step(&mut self) {
        self.joins = false;
    }

    /// Returns whether there was a step to undo or redo.
    pub fn travel(&mut self, backwards: bool) -> bool {
        let (Some(edits), cursor) = (self.draft.travel(backwards), self.cursor()) else {
            return false;
        };
        self.move_places(&edits);
        self.divide();
        let is_whole = |edit: &&Edit| edit.span.start == 0 && edit.text.len() == self.text().len();
        self.go_to(
            edits
                .last()
                .filter(|edit| !is_whole(edit))
                .map_or(cursor, |edit| edit.span.start),
        );
        true
    }

    /// Puts other text in place of all, as a step that can be undone. The cursors keep their lines.
    pub fn replace_all(&mut self, text: String) {
        let lines = [&self.config, &self.assembly].map(|code| self.text().line_of(code.cursor));
        self.forget_undone_renames();
        self.draft.apply(
            &[Edit::replace(Span::new(0, self.text().len()), text)],
            false,
        );
        self.jumps.clear();
        self.keep_lines(lines);
    }

    fn keep_lines(&mut self, lines: [usize; 2]) {
        let text = self.draft.text();
        for (code, line) in [&mut self.config, &mut self.assembly]
            .into_iter()
            .zip(lines)
        {
            (code.cursor, code.anchor) = (text.line_start(line.min(text.line_count())), None);
        }
        self.joins = false;
        self.divide();
    }

    /// Takes what the file holds now. If anything was ever edited, this too can be undone.
    pub fn reload(&mut self, document: Arc<Document>) {
        let lines = [&self.config, &self.assembly].map(|code| self.text().line_of(code.cursor));
        self.forget_undone_renames();
        self.draft.reload(document.clone());
        (self.on_disk, self.has_conflict) = (document, false);
        self.jumps.clear();
        self.keep_lines(lines);
    }

    /// The registers behind a line's symbols, if they are wanted.
    pub fn asides(&self, line: usize, text: &str, shows_values: bool) -> Asides {
        let registers = if shows_values && !self.config.holds(line) {
            self.draft.computed_registers(line, text)
        } else {
            Vec::new()
        };
        registers
            .into_iter()
            .map(|(end, registers)| (end, format!("={registers}")))
            .collect()
    }

    /// The columns of line numbers, marks and register pressure.
    pub fn gutter(&self, in_config: bool) -> usize {
        self.digits()
            + 2
            + if self.shows_pressure && !in_config {
                PRESSURE_WIDTH
            } else {
                0
            }
    }

    pub fn digits(&self) -> usize {
        self.text().line_count().to_string().len()
    }

    /// Of a pane's cursor, before any is scrolled away.
    pub fn cursor_column(&self, code: &Code, shows_values: bool) -> usize {
        let line = self.text().line_of(code.cursor);
        let text = self.text().line(line);
        column_of(
            &text,
            &self.asides(line, &text, shows_values),
            code.cursor - self.text().line_start(line),
        )
    }

    /// Brings each cursor into its window.
    pub fn fit(&mut self, areas: [Rect; 2], shows_values: bool) {
        self.divide();
        let columns = [(&self.config, true), (&self.assembly, false)].map(|(code, in_config)| {
            (
                self.cursor_column(code, shows_values),
                self.gutter(in_config),
            )
        });
        for ((code, area), (column, gutter)) in [&mut self.config, &mut self.assembly]
            .into_iter()
            .zip(areas)
            .zip(columns)
        {
            code.scroll.fit(code.rows(), area.height);
            let width = usize::from(area.width).saturating_sub(gutter).max(1);
            let lowest = (column + SIDE_MARGIN.min(width / 4) + 1).saturating_sub(width);
            code.left = if lowest == 0 {
                0
            } else {
                code.left
                    .min(column.saturating_sub(SIDE_MARGIN))
                    .max(lowest)
            };
        }
    }
}
