//! The Object tab: a tree of parts, and the selected one in detail. One selected byte links the views.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::{Reader, Scroll};
use crate::inspect::{Content, Disassembly, Inspection, Node, Part};
use crate::text::Tone;
use crate::workspace::ShortName;

pub const HEX_ROW: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Page,
    Code,
    Hex,
}

#[derive(Default)]
pub struct ObjectTab {
    pub inspection: Option<Arc<Inspection>>,
    pub short_names: HashMap<String, ShortName>,
    /// Each as the indices that lead to it from the root.
    pub rows: Vec<Vec<usize>>,
    pub tree: Scroll,
    pub in_detail: bool,
    pub shows_hex: bool,
    /// The selected row's page, or why there is nothing to show.
    pub reader: Reader,
    pub code: Option<Disassembly>,
    /// Of the code or the hex.
    pub detail: Scroll,
    pub byte: usize,
    /// The row that all of the detail is about.
    described: Option<Vec<usize>>,
    /// A source line whose instruction is to be selected once the code is there.
    pub wanted_line: Option<usize>,
}

impl ObjectTab {
    pub fn say(&mut self, text: &str) {
        *self = Self {
            wanted_line: self.wanted_line,
            shows_hex: self.shows_hex,
            in_detail: self.in_detail,
            ..Self::default()
        };
        self.reader.say(text);
    }

    /// Open down to the kernels. The cursor starts on a lone one.
    pub fn set(&mut self, inspection: Arc<Inspection>, short_names: HashMap<String, ShortName>) {
        fn add(part: &Part, path: Vec<usize>, rows: &mut Vec<Vec<usize>>) {
            rows.push(path.clone());
            part.children
                .iter()
                .enumerate()
                .for_each(|(index, child)| add(child, [&path[..], &[index]].concat(), rows));
        }
        self.say("");
        add(&inspection.root, Vec::new(), &mut self.rows);
        let is_lone = short_names.len() == 1;
        (self.inspection, self.short_names) = (Some(inspection), short_names);
        let is_kernel = |&row: &usize| matches!(self.node_at(row), Some(Node::Part(part)) if part.kernel().is_some());
        self.tree.cursor = (0..self.rows.len())
            .find(is_kernel)
            .filter(|_| is_lone)
            .unwrap_or(0);
        self.unfold();
    }

    pub fn node_at(&self, row: usize) -> Option<Node<'_>> {
        self.rows.get(row)?.iter().try_fold(
            Node::Part(&self.inspection.as_ref()?.root),
            |node, &index| node.child(index),
        )
    }

    pub fn part(&self) -> Option<&Part> {
        if let Node::Part(part) = self.node_at(self.tree.cursor)? {
            Some(part)
        } else {
            None
        }
    }

    pub fn is_unfolded(&self, row: usize) -> bool {
        self.rows
            .get(row + 1)
            .is_some_and(|next| next.len() > self.rows[row].len())
    }

    /// Returns whether there was anything to open.
    fn unfold(&mut self) -> bool {
        let (row, children) = (
            self.tree.cursor,
            self.node_at(self.tree.cursor).map_or(0, Node::child_count),
        );
        let is_folded = children > 0 && !self.is_unfolded(row);
        if is_folded {
            let path = self.rows[row].clone();
            self.rows.splice(
                row + 1..row + 1,
                (0..children).map(|index| [&path[..], &[index]].concat()),
            );
        }
        is_folded
    }

    pub fn go_in(&mut self) {
        self.in_detail = self.in_detail || !self.unfold();
    }

    /// Returns whether there was a way out.
    pub fn go_out(&mut self) -> bool {
        let (row, depth) = (
            self.tree.cursor,
            self.rows.get(self.tree.cursor).map_or(0, Vec::len),
        );
        if self.in_detail {
            self.in_detail = false;
        } else if self.is_unfolded(row) && depth > 0 {
            let below = self.rows[row + 1..]
                .iter()
                .take_while(|path| path.len() > depth)
                .count();
            self.rows.drain(row + 1..=row + below);
        } else {
            return self.rows[..row]
                .iter()
                .rposition(|path| path.len() < depth)
                .map(|parent| self.tree.cursor = parent)
                .is_some();
        }
        true
    }

    pub fn view(&self) -> Detail {
        match self.part() {
            Some(_) if self.shows_hex => Detail::Hex,
            _ if self.code.is_some() => Detail::Code,
            _ => Detail::Page,
        }
    }

    /// The one that holds the selected byte.
    pub fn instruction(&self) -> Option<(&Disassembly, usize)> {
        let disassembly = self.code.as_ref()?;
        let index = disassembly.code.program().index_holding(self.byte as u64)?;
        Some((disassembly, index))
    }

    pub fn select_instruction(&mut self, index: usize) {
        if let Some(program) = self
            .code
            .as_ref()
            .map(|disassembly| disassembly.code.program())
        {
            self.byte = program.offset(index.min(program.len() - 1)) as usize;
        }
    }

    pub fn move_bytes(&mut self, bytes: isize) {
        self.byte = self.byte.saturating_add_signed(bytes).min(
            self.part()
                .map_or(0, |part| part.bytes.len().saturating_sub(1)),
        );
    }

    pub fn move_by(&mut self, rows: isize) {
        match self.view() {
            _ if !self.in_detail => {
                self.tree.cursor = self
                    .tree
                    .cursor
                    .saturating_add_signed(rows)
                    .min(self.rows.len().saturating_sub(1))
            }
            Detail::Page => self.reader.scroll.move_by(rows),
            Detail::Hex => self.move_bytes(rows.saturating_mul(HEX_ROW as isize)),
            Detail::Code => self.select_instruction(
                self.instruction()
                    .map_or(0, |(_, index)| index)
                    .saturating_add_signed(rows),
            ),
        }
    }

    pub fn find(&mut self, query: &str, forwards: bool) -> bool {
        let mut scroll = self.tree;
        match self.instruction() {
            _ if !self.in_detail => {
                let is_found = scroll.find(self.rows.len(), forwards, |row| {
                    self.node_at(row)
                        .is_some_and(|node| node.label().to_lowercase().contains(query))
                });
                self.tree = scroll;
                is_found
            }
            Some((disassembly, index)) => {
                let (program, names) = (disassembly.code.program(), &disassembly.code.labels.names);
                let matching: Vec<bool> = program
                    .distinct()
                    .iter()
                    .map(|one| one.text.contains(query))
                    .collect();
                let matches = |index: usize| {
                    matching[program.kind(index)]
                        || names
                            .get(&index)
                            .is_some_and(|name| name.to_lowercase().contains(query))
                };
                scroll.cursor = index;
                scroll
                    .find(program.len(), forwards, matches)
                    .then(|| self.select_instruction(scroll.cursor))
                    .is_some()
            }
            None => self.reader.find(query, forwards),
        }
    }

    /// Makes the detail that of the selected row. Returns whether it was another's.
    pub fn describe(&mut self) -> bool {
        let Some(node) = self
            .node_at(self.tree.cursor)
            .filter(|_| self.described.as_ref() != self.rows.get(self.tree.cursor))
        else {
            return false;
        };
        let mut page = node.page();
        let findings = self
            .inspection
            .iter()
            .flat_map(|inspection| &inspection.findings)
            .filter(|_| self.tree.cursor == 0);
        page.lines.splice(
            ..0,
            findings.map(|found| {
                (
                    Tone::Prose,
                    format!("{}  {}", found.severity, found.message),
                )
            }),
        );
        if let Node::Part(part) = node
            && !matches!(part.content, Content::Kernel(_))
        {
            // A kernel's name ends its row, and is too long for it.
            for (_, text) in &mut page.lines {
                if let Some((start, short)) = text
                    .rsplit_once("  ")
                    .and_then(|(start, name)| Some((start, self.short_names.get(name)?)))
                {
                    *text = format!("{start}  {}", short.fitted(46));
                }
            }
        }
        self.reader = Reader::default();
        self.reader.set(page);
        (self.described, self.code, self.byte, self.detail) = (
            self.rows.get(self.tree.cursor).cloned(),
            None,
            0,
            Scroll::default(),
        );
        true
    }

    pub fn fit(&mut self, tree: Rect, detail: Rect) {
        self.tree.fit(self.rows.len(), tree.height);
        self.reader.fit(detail);
        let (cursor, rows) = match (self.view(), self.instruction()) {
            (Detail::Code, Some((disassembly, index))) => (index, disassembly.code.program().len()),
            _ => (
                self.byte / HEX_ROW,
                self.part()
                    .map_or(0, |part| part.bytes.len().div_ceil(HEX_ROW)),
            ),
        };
        if cursor.abs_diff(self.detail.cursor) > 1 {
            self.detail.jump_to(cursor);
        }
        self.detail.cursor = cursor;
        self.detail.fit(rows, detail.height);
    }
}
