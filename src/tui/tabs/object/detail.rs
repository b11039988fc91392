//! One row of the tree as a page, as instructions or as bytes. One selected byte links the views.

use std::ops::Range;

use ratatui::layout::Rect;

use super::tree::Tree;
use crate::inspect::Disassembly;
use crate::tui::panes::Reader;
use crate::tui::requests::Awaited;
use crate::tui::scroll::{Direction, Scroll, moved_within, rows_round_from};
use crate::tui::tabs::Searchable;
use crate::workspace::live::Answer;

pub const HEX_ROW: usize = 16;
/// A source line without code stands for the next one with code, if that is within this many lines.
const LINES_LOOKED_AHEAD: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DetailView {
    Page,
    Code,
    Hex,
}

#[derive(Default)]
pub struct Detail {
    /// The path of the row that it is about.
    path: Option<Vec<usize>>,
    pub reader: Reader,
    pub awaited_code: Awaited,
    pub code: Option<Disassembly>,
    /// Only a row that is a part of the file has bytes.
    byte_count: Option<usize>,
    pub byte: usize,
    /// The code and the bytes share this, and its cursor follows `byte`.
    pub scroll: Scroll,
}

impl Detail {
    pub fn with_message(text: &str) -> Self {
        let mut detail = Self::default();
        detail.reader.show_message(text);
        detail
    }

    pub fn of_selected(tree: &Tree) -> Self {
        let mut detail = Self {
            path: Some(tree.selected_path().to_vec()),
            byte_count: tree.selected_part().map(|part| part.bytes.len()),
            ..Self::default()
        };
        detail.reader.set(tree.selected_page());
        detail
    }

    pub fn is_about(&self, path: &[usize]) -> bool {
        self.path.as_deref() == Some(path)
    }

    pub fn take_code(&mut self) {
        match self.awaited_code.take() {
            Some(Ok(Answer::Disassembly(code))) => self.code = Some(*code),
            Some(Err(error)) => self
                .reader
                .show_message(&format!("There is no disassembly: {error}")),
            _ => {}
        }
    }

    pub fn view(&self, wants_hex: bool) -> DetailView {
        if wants_hex && self.byte_count.is_some() {
            DetailView::Hex
        } else if self.code.is_some() {
            DetailView::Code
        } else {
            DetailView::Page
        }
    }

    pub fn scroll_of(&self, view: DetailView) -> Scroll {
        match view {
            DetailView::Page => self.reader.scroll,
            DetailView::Code | DetailView::Hex => self.scroll,
        }
    }

    /// The index of the instruction that holds the selected byte.
    pub fn instruction(&self) -> Option<usize> {
        self.code
            .as_ref()?
            .code
            .program()
            .index_holding(self.byte as u64)
    }

    /// The bytes of the selected instruction, or else the one selected byte.
    pub fn selected_bytes(&self) -> Range<usize> {
        let (Some(disassembly), Some(index)) = (&self.code, self.instruction()) else {
            return self.byte..self.byte + 1;
        };
        let program = disassembly.code.program();
        program.offset(index) as usize..program.offset(index + 1) as usize
    }

    pub fn branch_target(&self) -> Option<usize> {
        let labels = &self.code.as_ref()?.code.labels;
        labels.targets(self.instruction()?).first().copied()
    }

    pub fn select_offset(&mut self, offset: u64) {
        let program = self
            .code
            .as_ref()
            .map(|disassembly| disassembly.code.program());
        if let Some(index) = program.and_then(|program| program.index_holding(offset)) {
            self.select_instruction(index);
        }
    }

    pub fn select_instruction(&mut self, index: usize) {
        if let Some(disassembly) = &self.code {
            let program = disassembly.code.program();
            self.byte = program.offset(index.min(program.len().saturating_sub(1))) as usize;
        }
    }

    pub fn select_line(&mut self, line: usize) {
        let Some(disassembly) = &self.code else {
            return;
        };
        let mut lines = line..line + LINES_LOOKED_AHEAD;
        let nearest = lines.find_map(|line| disassembly.code.at_line(line).next());
        self.select_instruction(nearest.unwrap_or(0));
    }

    pub fn move_by_bytes(&mut self, bytes: isize) {
        self.byte = moved_within(self.byte, bytes, self.byte_count.unwrap_or(0));
    }

    pub fn move_by(&mut self, rows: isize, view: DetailView) {
        match view {
            DetailView::Page => self.reader.scroll.move_by(rows),
            DetailView::Hex => self.move_by_bytes(rows.saturating_mul(HEX_ROW as isize)),
            DetailView::Code => {
                let index = self.instruction().unwrap_or(0);
                self.select_instruction(index.saturating_add_signed(rows));
            }
        }
    }

    pub fn fit(&mut self, area: Rect, view: DetailView) {
        self.reader.fit(area);
        let mut cursor = self.byte / HEX_ROW;
        let mut rows = self.byte_count.unwrap_or(0).div_ceil(HEX_ROW);
        if view == DetailView::Code
            && let Some(disassembly) = &self.code
            && let Some(index) = self.instruction()
        {
            cursor = index;
            rows = disassembly.code.program().len();
        }
        // A step scrolls the window, and a jump puts the row in the middle.
        if cursor.abs_diff(self.scroll.cursor) > 1 {
            self.scroll.jump_to(cursor);
        }
        self.scroll.cursor = cursor;
        self.scroll.fit(rows, area.height);
    }
}

impl Searchable for Detail {
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool {
        let (Some(disassembly), Some(start)) = (&self.code, self.instruction()) else {
            return self.reader.find(lowercase_query, direction);
        };
        let program = disassembly.code.program();
        let kind_matches: Vec<bool> = program
            .distinct()
            .iter()
            .map(|instruction| instruction.text.contains(lowercase_query))
            .collect();
        for index in rows_round_from(start, program.len(), direction) {
            let label = disassembly.code.labels.names.get(&index);
            if kind_matches[program.kind(index)]
                || label.is_some_and(|name| name.to_lowercase().contains(lowercase_query))
            {
                self.select_instruction(index);
                return true;
            }
        }
        false
    }
}
