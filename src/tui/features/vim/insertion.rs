//! A stretch of typing, whose text a count, a block or `.` puts in again.

use super::change::MAX_ADDED_BYTES;
use crate::text::{Edit, Span};
use crate::tui::context::Context;
use crate::tui::editor::{Block, Editor, column_at};
use crate::workspace::DocumentId;

/// Where the typing starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Here,
    After,
    Indent,
    LineEnd,
    Below,
    Above,
}

pub struct Insertion {
    document: DocumentId,
    start: usize,
    /// The text had this length when the typing started.
    length: usize,
    times: usize,
    /// This stands before each repeat of what was typed.
    separator: String,
    /// What is typed in the first line of this goes into the others too, at its first column.
    block: Option<Block>,
    /// Lines that end before that column get it as well.
    fills_short_lines: bool,
}

impl Insertion {
    pub fn at_cursor(block: Option<Block>, editor: &Editor<'_>) -> Self {
        Self {
            document: editor.document.id(),
            start: editor.cursor(),
            length: editor.text().len(),
            times: 1,
            separator: String::new(),
            block,
            fills_short_lines: false,
        }
    }

    pub fn start(entry: Entry, times: usize, editor: &mut Editor<'_>) -> Self {
        editor.document.end_step();
        if let Some(block) = editor.view.active().block(editor.text()) {
            return Self::in_block(entry, block, editor);
        }
        let line = editor.text().line_span(editor.line());
        if entry != Entry::Here {
            editor.view.active_mut().anchor = None;
        }
        match entry {
            Entry::Here => {}
            Entry::After => editor.go_to(editor.text().after(editor.cursor()).min(line.end)),
            Entry::Indent => editor.go_to(editor.first_non_blank(editor.line())),
            Entry::LineEnd => editor.go_to(line.end),
            Entry::Below => editor.open_line_below(),
            Entry::Above => editor.open_line_above(),
        }
        let mut insertion = Self::at_cursor(None, editor);
        insertion.times = times;
        if matches!(entry, Entry::Below | Entry::Above) {
            insertion.separator = format!("\n{}", editor.text().line(editor.line()));
        }
        insertion
    }

    fn in_block(entry: Entry, mut block: Block, editor: &mut Editor<'_>) -> Self {
        if entry == Entry::LineEnd {
            block.columns.start = block.columns.end;
        }
        editor.view.active_mut().anchor = None;
        let padding = editor.insertion_at(block.lines[0], block.columns.start, "");
        editor.go_to(padding.span.start);
        editor.type_text(&padding.text);
        Self {
            fills_short_lines: entry == Entry::LineEnd,
            ..Self::at_cursor(Some(block), editor)
        }
    }

    /// Returns what was typed, unless the user has moved about meanwhile.
    pub fn finish(self, cx: &mut Context) -> Option<String> {
        let mut editor = cx
            .editor()
            .filter(|editor| editor.document.id() == self.document)?;
        let end = editor.cursor();
        let is_one_piece =
            end >= self.start && editor.text().len() == self.length + (end - self.start);
        let typed = is_one_piece.then(|| editor.text().slice(Span::new(self.start, end)));
        if let Some(typed) = typed.as_ref().filter(|typed| !typed.is_empty()) {
            editor.document.reopen_step();
            self.repeat(typed, &mut editor);
        }
        editor.document.end_step();
        let line_start = editor.text().line_start(editor.line());
        let last_typed = editor.text().before(editor.cursor()).max(line_start);
        editor.view.active_mut().set_cursor(last_typed);
        typed
    }

    fn repeat(&self, typed: &str, editor: &mut Editor<'_>) {
        let once = format!("{}{typed}", self.separator);
        if once.len().saturating_mul(self.times) <= MAX_ADDED_BYTES {
            editor.type_text(&once.repeat(self.times - 1));
        }
        let Some(block) = &self.block else { return };
        if typed.contains('\n') {
            return;
        }
        let column = block.columns.start;
        let mut edits: Vec<Edit> = Vec::new();
        for &line in block.lines[1..].iter().rev() {
            let is_short = column_at(editor.text(), editor.text().line_span(line).end) < column;
            if self.fills_short_lines || !is_short {
                edits.push(editor.insertion_at(line, column, typed));
            }
        }
        editor.apply_in_step(&edits);
    }
}
