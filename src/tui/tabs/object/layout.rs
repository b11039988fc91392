//! Where the parts of the Object tab go.

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Rect};

use crate::tui::layout::ROOM_FOR_TWO;

#[derive(Default)]
pub struct ObjectAreas {
    pub tree: Rect,
    /// The line between the tree and the detail.
    pub rule: Rect,
    pub detail: Rect,
    /// The selected byte as the other views show it, under a line.
    pub linked: Rect,
}

impl ObjectAreas {
    pub fn of(area: Rect, has_tree: bool, is_in_detail: bool, linked_rows: u16) -> Self {
        let is_wide = area.width >= ROOM_FOR_TWO;
        let shows_linked = linked_rows > 0 && (is_wide || is_in_detail);
        let linked_height = if shows_linked { linked_rows + 1 } else { 0 };
        let [top, linked] = Layout::vertical([Fill(1), Length(linked_height)]).areas(area);
        if !has_tree {
            return Self {
                detail: top,
                linked,
                ..Self::default()
            };
        }
        let layout = if is_wide {
            Layout::horizontal([Percentage(40), Length(1), Fill(1)])
        } else if is_in_detail {
            Layout::vertical([Length(1), Length(1), Fill(1)])
        } else {
            Layout::vertical([Percentage(55), Length(1), Fill(1)])
        };
        let [tree, rule, detail] = layout.areas(top);
        Self {
            tree,
            rule,
            detail,
            linked,
        }
    }
}
