//! The parts of a file as rows that fold.

use std::collections::HashMap;
use std::sync::Arc;

use crate::inspect::{BuiltKernel, Content, Inspection, Node, Part};
use crate::text::{Page, Tone};
use crate::tui::component::Handled;
use crate::tui::scroll::{Direction, Scroll, moved_within, rows_round_from};
use crate::tui::tabs::Searchable;
use crate::workspace::ShortName;

/// The room that a row of a page has left for a kernel's name.
const NAME_WIDTH_IN_PAGE: usize = 46;

pub struct Tree {
    pub inspection: Arc<Inspection>,
    pub short_names: HashMap<String, ShortName>,
    /// Each row is the path of indices that leads to it. The first is the root's, which is empty.
    pub rows: Vec<Vec<usize>>,
    pub scroll: Scroll,
}

fn child_path(path: &[usize], index: usize) -> Vec<usize> {
    [path, &[index]].concat()
}

fn add_rows(part: &Part, path: &[usize], rows: &mut Vec<Vec<usize>>) {
    rows.push(path.to_vec());
    for (index, child) in part.children.iter().enumerate() {
        add_rows(child, &child_path(path, index), rows);
    }
}

impl Tree {
    /// It is unfolded down to the kernels. If there is only one, the cursor starts on it.
    pub fn new(inspection: Arc<Inspection>, short_names: HashMap<String, ShortName>) -> Self {
        let mut rows = Vec::new();
        add_rows(&inspection.root, &[], &mut rows);
        let mut tree = Self {
            inspection,
            short_names,
            rows,
            scroll: Scroll::default(),
        };
        if tree.short_names.len() == 1 {
            let is_kernel = |&row: &usize| tree.part_at(row).and_then(Part::kernel).is_some();
            tree.scroll.cursor = (0..tree.rows.len()).find(is_kernel).unwrap_or(0);
        }
        tree.unfold();
        tree
    }

    pub fn node(&self, path: &[usize]) -> Option<Node<'_>> {
        let mut node = Node::Part(&self.inspection.root);
        for &index in path {
            node = node.child(index)?;
        }
        Some(node)
    }

    fn node_at(&self, row: usize) -> Option<Node<'_>> {
        self.node(self.rows.get(row)?)
    }

    fn part_at(&self, row: usize) -> Option<&Part> {
        match self.node_at(row)? {
            Node::Part(part) => Some(part),
            _ => None,
        }
    }

    pub fn selected_path(&self) -> &[usize] {
        &self.rows[self.scroll.cursor]
    }

    pub fn selected_part(&self) -> Option<&Part> {
        self.part_at(self.scroll.cursor)
    }

    /// Finds the kernel that the selected row belongs to, or else the next one.
    fn row_of_nearest_kernel(&self) -> Option<usize> {
        let selected = self.selected_path();
        let around = (0..=self.scroll.cursor).filter(|&row| selected.starts_with(&self.rows[row]));
        let later = rows_round_from(self.scroll.cursor, self.rows.len(), Direction::Forwards);
        around
            .chain(later)
            .find(|&row| self.part_at(row).and_then(Part::kernel).is_some())
    }

    pub fn nearest_kernel(&self) -> Option<&BuiltKernel> {
        self.part_at(self.row_of_nearest_kernel()?)?.kernel()
    }

    pub fn select_nearest_kernel(&mut self) -> Option<&BuiltKernel> {
        self.scroll.jump_to(self.row_of_nearest_kernel()?);
        self.selected_part()?.kernel()
    }

    /// The root's page starts with what is wrong with the file.
    pub fn selected_page(&self) -> Page {
        let Some(node) = self.node_at(self.scroll.cursor) else {
            return Page::default();
        };
        let mut page = node.page();
        if self.scroll.cursor == 0 {
            let findings = self.inspection.findings.iter();
            let lines = findings.map(|found| {
                (
                    Tone::Prose,
                    format!("{}  {}", found.severity, found.message),
                )
            });
            page.lines.splice(..0, lines);
        }
        if let Node::Part(part) = node
            && !matches!(part.content, Content::Kernel(_))
        {
            self.shorten_kernel_names(&mut page);
        }
        page
    }

    /// A kernel's name ends its row, and is too long for it.
    fn shorten_kernel_names(&self, page: &mut Page) {
        for (_, text) in &mut page.lines {
            if let Some((start, name)) = text.rsplit_once("  ")
                && let Some(short_name) = self.short_names.get(name)
            {
                *text = format!("{start}  {}", short_name.fitted(NAME_WIDTH_IN_PAGE));
            }
        }
    }

    pub fn is_unfolded(&self, row: usize) -> bool {
        self.rows
            .get(row + 1)
            .is_some_and(|next| next.len() > self.rows[row].len())
    }

    /// Returns whether the selected row had anything to unfold.
    pub fn unfold(&mut self) -> bool {
        let row = self.scroll.cursor;
        let children = self.node_at(row).map_or(0, Node::child_count);
        if children == 0 || self.is_unfolded(row) {
            return false;
        }
        let path = self.rows[row].clone();
        let new_rows = (0..children).map(|index| child_path(&path, index));
        self.rows.splice(row + 1..row + 1, new_rows);
        true
    }

    /// The root neither folds nor has a parent.
    pub fn fold_or_go_up(&mut self) -> Handled {
        let row = self.scroll.cursor;
        let depth = self.rows[row].len();
        let Some(parent) = self.rows[..row].iter().rposition(|path| path.len() < depth) else {
            return Handled::No;
        };
        if self.is_unfolded(row) {
            let descendants = self.rows[row + 1..]
                .iter()
                .take_while(|path| path.len() > depth)
                .count();
            self.rows.drain(row + 1..=row + descendants);
        } else {
            self.scroll.cursor = parent;
        }
        Handled::Yes
    }

    pub fn move_by(&mut self, rows: isize) {
        self.scroll.cursor = moved_within(self.scroll.cursor, rows, self.rows.len());
    }

    pub fn fit(&mut self, height: u16) {
        self.scroll.fit(self.rows.len(), height);
    }
}

impl Searchable for Tree {
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool {
        for row in rows_round_from(self.scroll.cursor, self.rows.len(), direction) {
            if let Some(node) = self.node_at(row)
                && node.label().to_lowercase().contains(lowercase_query)
            {
                self.scroll.jump_to(row);
                return true;
            }
        }
        false
    }
}
