//! Draws the tree of the Object tab.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::tree::Tree;
use crate::inspect::{Node, Part};
use crate::text::{Tone, bar, byte_size};
use crate::tui::canvas::{Canvas, Row, RowCursor, Spans, clipped};

const BAR_WIDTH: usize = 6;
const SIZE_WIDTH: usize = 10;
/// Sections and kernels are sorted by size, and other parts are few, so the largest is among these.
const SIBLINGS_MEASURED: usize = 64;

/// The size, with a bar that compares it with the largest of the part's siblings.
fn size_of(part: &Part, path: &[usize], tree: &Tree) -> String {
    let mut largest = part.size();
    if let Some(Node::Part(parent)) = tree.node(&path[..path.len().saturating_sub(1)]) {
        for sibling in parent.children.iter().take(SIBLINGS_MEASURED) {
            largest = largest.max(sibling.size());
        }
    }
    let bar = bar(part.size(), largest, BAR_WIDTH);
    format!("{:>SIZE_WIDTH$} {bar} ", byte_size(part.size()))
}

fn name_of(part: &Part, tree: &Tree, room: usize) -> String {
    match tree.short_names.get(part.name.trim_end_matches(".co")) {
        Some(short_name) if tree.short_names.len() > 1 => short_name.fitted(room),
        _ => part.name.clone(),
    }
}

pub fn draw_tree(canvas: &mut Canvas<'_>, area: Rect, tree: &Tree, has_focus: bool) {
    for index in 0..usize::from(area.height) {
        let row = tree.scroll.top + index;
        let Some(path) = tree.rows.get(row) else {
            break;
        };
        let Some(node) = tree.node(path) else { break };
        let fold_mark = if node.child_count() == 0 {
            ' '
        } else if tree.is_unfolded(row) {
            '▾'
        } else {
            '▸'
        };
        let indent = " ".repeat(path.len());
        // The cursor, the fold mark and a blank take three columns.
        let mut room = usize::from(area.width).saturating_sub(indent.len() + 3);
        let mut name = node.label();
        let mut right = Spans::new();
        if let Node::Part(part) = node {
            room = room.saturating_sub(BAR_WIDTH + SIZE_WIDTH + 2);
            name = name_of(part, tree, room);
            right = canvas.toned(Tone::Plain, &size_of(part, path, tree), usize::MAX);
        }
        let is_selected = row == tree.scroll.cursor;
        let style = if is_selected {
            Style::new().bold()
        } else {
            Style::new()
        };
        let left = vec![
            canvas.faint(format!("{indent}{fold_mark} ")),
            clipped(&name, room, style),
        ];
        canvas.row_with_cursor(
            area,
            index,
            Row { left, right },
            RowCursor::of(is_selected, has_focus),
        );
    }
}
