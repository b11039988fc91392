//! The cursors of an open document. One file is one buffer, and the config and the assembly are
//! two windows on it.

mod brackets;
mod changes;
mod clips;
pub mod columns;
mod motion;
mod objects;
mod schedule;
mod targets;
mod window;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use clips::{Clip, Shape};
pub use objects::Object;
pub use schedule::Schedule;
pub use targets::{Find, Reach, TextMotion};
pub use window::{Anchor, Block, Selecting, Window, column_at};

use crate::text::{Buffer, Edit, Span};
use crate::workspace::{Document, Parsed, Reread};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    Config,
    Assembly,
}

/// How the user is looking at one document.
pub struct View {
    pub config: Window,
    pub assembly: Window,
    /// The window whose cursor the keys act on.
    pub part: Part,
    /// The offsets to go back to.
    jumps: Vec<usize>,
    pub marks: BTreeMap<char, usize>,
    /// While there is one, the assembly window holds only the code of that loop.
    pub schedule: Option<Schedule>,
}

impl View {
    /// Each window starts at its most interesting line.
    pub fn new(document: &Document) -> Self {
        let mut view = Self {
            config: Window::default(),
            assembly: Window::default(),
            part: Part::Assembly,
            jumps: Vec::new(),
            marks: BTreeMap::new(),
            schedule: None,
        };
        let parsed = document.parsed();
        view.config.cursor = parsed.text.line_start(parsed.config_line.unwrap_or(1));
        view.assembly.cursor = parsed.text.line_start(parsed.entry_line.unwrap_or(1));
        view.divide(document);
        for window in view.windows_mut() {
            window.scroll.top = window.scroll.cursor;
        }
        view
    }

    pub fn window(&self, part: Part) -> &Window {
        match part {
            Part::Config => &self.config,
            Part::Assembly => &self.assembly,
        }
    }

    pub fn window_mut(&mut self, part: Part) -> &mut Window {
        match part {
            Part::Config => &mut self.config,
            Part::Assembly => &mut self.assembly,
        }
    }

    pub fn active(&self) -> &Window {
        self.window(self.part)
    }

    pub fn active_mut(&mut self) -> &mut Window {
        self.window_mut(self.part)
    }

    fn windows_mut(&mut self) -> [&mut Window; 2] {
        [&mut self.config, &mut self.assembly]
    }

    /// Gives the config window the YAML blocks, and the assembly window the lines around them.
    fn divide(&mut self, document: &Document) {
        let text = document.text();
        // A cursor may stand after the last line break, on a line that the text does not count.
        let last_cursor = self.assembly.cursor.max(self.config.cursor);
        let end = text.line_count().max(text.line_of(last_cursor)) + 1;
        let mut config = Vec::new();
        let mut assembly = Vec::new();
        let mut next_line = 1;
        for block in document.config_lines() {
            let block = block.start.min(end)..block.end.min(end);
            assembly.push(next_line..block.start);
            next_line = block.end;
            config.push(block);
        }
        assembly.push(next_line..end);
        let line = text.line_of(self.assembly.cursor);
        match self
            .schedule
            .as_mut()
            .and_then(|schedule| schedule.lines(document, line))
        {
            Some(lines) => assembly = lines,
            None => self.schedule = None,
        }
        self.config.set_lines(config, text);
        self.assembly.set_lines(assembly, text);
    }

    /// Keeps the cursors and the jumps on their text while `edits` are applied.
    fn follow_edits(&mut self, edits: &[Edit]) {
        for edit in edits {
            for offset in self.jumps.iter_mut().chain(self.marks.values_mut()) {
                *offset = edit.moved(*offset);
            }
            for window in self.windows_mut() {
                window.set_cursor(edit.moved(window.cursor));
                window.anchor = None;
            }
        }
    }
}

/// A document and its view, for reading.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub document: &'a Document,
    pub view: &'a View,
}

impl<'a> Shown<'a> {
    pub fn text(&self) -> &'a Buffer {
        self.document.text()
    }

    pub fn cursor(&self) -> usize {
        self.view.active().cursor
    }

    pub fn line(&self) -> usize {
        self.text().line_of(self.cursor())
    }

    /// The line of the assembly's cursor, even while the config has the focus.
    pub fn assembly_line(&self) -> usize {
        self.text().line_of(self.view.assembly.cursor)
    }

    pub fn selected_spans(&self) -> Vec<Span> {
        self.view.active().selected_spans(self.text())
    }

    pub fn selected_lines(&self) -> Option<RangeInclusive<usize>> {
        let text = self.text();
        let span = self.view.active().selection(text)?;
        Some(text.line_of(span.start)..=text.line_of(span.end - 1))
    }

    pub fn has_selection(&self) -> bool {
        self.view.active().selection(self.text()).is_some()
    }
}

/// A document and its view, for changing them together.
pub struct Editor<'a> {
    pub document: &'a mut Document,
    pub view: &'a mut View,
}

impl Editor<'_> {
    pub fn shown(&self) -> Shown<'_> {
        Shown {
            document: self.document,
            view: self.view,
        }
    }

    pub fn text(&self) -> &Buffer {
        self.document.text()
    }

    pub fn cursor(&self) -> usize {
        self.view.active().cursor
    }

    pub fn line(&self) -> usize {
        self.text().line_of(self.cursor())
    }

    pub fn divide(&mut self) {
        self.view.divide(self.document);
    }

    /// Divides the lines anew after a change. The cursor stays on its text, in whichever window.
    pub fn follow_cursor(&mut self) {
        let cursor = self.cursor();
        self.divide();
        if self.cursor() != self.text().snapped(cursor) {
            self.go_to(cursor);
        }
    }

    /// Applies edits one after another, as one step to undo.
    pub fn apply(&mut self, edits: &[Edit]) {
        self.document.end_step();
        self.apply_in_step(edits);
        self.document.end_step();
    }

    /// Applies edits that are undone together with those before and after them.
    pub fn apply_in_step(&mut self, edits: &[Edit]) {
        if edits.is_empty() {
            return;
        }
        self.document.apply(edits);
        self.view.follow_edits(edits);
        self.follow_cursor();
    }

    /// Takes the last step back, so that it cannot be redone.
    pub fn forget_step(&mut self) {
        let edits = self.document.forget_step();
        self.view.follow_edits(&edits);
    }

    /// Returns whether there was a step to undo.
    pub fn undo(&mut self) -> bool {
        let Some(edits) = self.document.undo() else {
            return false;
        };
        self.show_step(&edits);
        true
    }

    /// Returns whether there was a step to redo.
    pub fn redo(&mut self) -> bool {
        let Some(edits) = self.document.redo() else {
            return false;
        };
        self.show_step(&edits);
        true
    }

    /// Goes to where a step has changed the text, unless it has changed all of it.
    fn show_step(&mut self, edits: &[Edit]) {
        let mut target = self.cursor();
        if let Some(first) = edits.iter().min_by_key(|edit| edit.span.start) {
            let is_whole_text = first.span.start == 0 && first.text.len() == self.text().len();
            if !is_whole_text {
                target = first.span.start;
            }
        }
        self.view.follow_edits(edits);
        self.divide();
        self.go_to(target);
    }

    /// Runs a change that replaces the whole text. The cursors keep their lines.
    pub fn replace_text(&mut self, replace: impl FnOnce(&mut Document)) {
        let lines = self.cursor_lines();
        replace(self.document);
        self.return_to_lines(lines);
    }

    pub fn read_again(&mut self, file: Arc<Parsed>) -> Reread {
        let lines = self.cursor_lines();
        let reread = self.document.read_again(file);
        if reread == Reread::Reloaded {
            self.return_to_lines(lines);
        }
        reread
    }

    fn cursor_lines(&self) -> [usize; 2] {
        [&self.view.config, &self.view.assembly].map(|window| self.text().line_of(window.cursor))
    }

    fn return_to_lines(&mut self, lines: [usize; 2]) {
        let text = self.document.text();
        for (window, line) in self.view.windows_mut().into_iter().zip(lines) {
            window.cursor = text.line_start(line.min(text.line_count()));
            window.anchor = None;
        }
        self.view.jumps.clear();
        self.view.schedule = None;
        self.divide();
    }
}
