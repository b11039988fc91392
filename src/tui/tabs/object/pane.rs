//! What keys and the mouse do in the Object tab, and how its parts are put on the screen.

use ratatui::layout::{Position, Rect};
use ratatui::widgets::Borders;

use super::detail::{DetailView, HEX_ROW};
use super::detail_rows::DetailRows;
use super::layout::ObjectAreas;
use super::tree_rows::draw_tree;
use super::{HEX, LIBRARY, ObjectTab};
use crate::tui::actions::{Action, Motion};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::scroll::Direction;
use crate::tui::tabs::{Searchable, Tab};

const WORD_BYTES: isize = 4;

impl ObjectTab {
    fn view(&self) -> DetailView {
        self.detail.view(self.shows_hex)
    }

    /// Unfolds the selected row or, with nothing to unfold, goes into its detail.
    fn go_in(&mut self) {
        if !self.is_in_detail {
            self.is_in_detail = !self.tree.as_mut().is_some_and(|tree| tree.unfold());
        }
    }

    fn go_out(&mut self) -> Handled {
        if self.is_in_detail {
            self.is_in_detail = false;
            return Handled::Yes;
        }
        match &mut self.tree {
            Some(tree) => tree.fold_or_go_up(),
            None => Handled::No,
        }
    }

    fn move_sideways(&mut self, motion: Motion) -> Handled {
        let is_in_hex = self.is_in_detail && self.view() == DetailView::Hex;
        let starts_row = self.detail.byte.is_multiple_of(HEX_ROW);
        match motion {
            Motion::Left if is_in_hex && !starts_row => self.detail.move_by_bytes(-1),
            Motion::Right if is_in_hex => self.detail.move_by_bytes(1),
            Motion::WordLeft if is_in_hex => self.detail.move_by_bytes(-WORD_BYTES),
            Motion::WordRight if is_in_hex => self.detail.move_by_bytes(WORD_BYTES),
            Motion::Left => return self.go_out(),
            Motion::Right => self.go_in(),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn go_to_source(&self, cx: &mut Context) {
        let Some(code) = &self.detail.code else {
            return;
        };
        let line = self
            .detail
            .instruction()
            .and_then(|index| code.line_of(index));
        let (Some(source), Some(line)) = (&code.source, line) else {
            cx.inform("no kernel of this folder gives this code");
            return;
        };
        cx.open_kernel_at(source.path(), line);
    }

    fn follow_branch(&mut self, cx: &mut Context) {
        match self.detail.branch_target() {
            Some(target) => self.detail.select_instruction(target),
            None => cx.inform("there is no branch here"),
        }
    }

    fn detail_rows(&self) -> DetailRows<'_> {
        DetailRows {
            detail: &self.detail,
            view: self.view(),
            tree: self.tree.as_ref(),
        }
    }
}

impl Tab for ObjectTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            hints.add(
                Action::Open,
                if self.is_in_detail {
                    "to the source"
                } else {
                    "open"
                },
            );
        }
        hints.add(HEX, if self.shows_hex { "no hex" } else { "hex" });
        if cx.document().is_some() {
            hints.add(LIBRARY, "library");
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(self)
    }
}

impl Searchable for ObjectTab {
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool {
        if self.is_in_detail {
            return self.detail.find(lowercase_query, direction);
        }
        self.tree
            .as_mut()
            .is_some_and(|tree| tree.find(lowercase_query, direction))
    }
}

impl Pane for ObjectTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        match action {
            Action::Move(motion) => return self.move_sideways(motion),
            Action::Open if self.is_in_detail => self.go_to_source(cx),
            Action::Open => self.go_in(),
            Action::Back if self.is_in_detail => self.is_in_detail = false,
            Action::Definition => self.follow_branch(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn move_by(&mut self, rows: isize, _cx: &mut Context) {
        if self.is_in_detail {
            self.detail.move_by(rows, self.view());
        } else if let Some(tree) = &mut self.tree {
            tree.move_by(rows);
        }
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        let (area, scroll) = match &self.tree {
            Some(tree) if self.areas.tree.contains(at) => (self.areas.tree, tree.scroll),
            _ if self.areas.detail.contains(at) => {
                (self.areas.detail, self.detail.scroll_of(self.view()))
            }
            _ => return,
        };
        self.is_in_detail = area == self.areas.detail;
        let row = scroll.top + usize::from(at.y - area.y);
        self.move_by(row as isize - scroll.cursor as isize, cx);
    }

    fn fit(&mut self, area: Rect, _cx: &mut Context) {
        let linked_rows = self.detail_rows().linked_row_count();
        self.areas = ObjectAreas::of(area, self.tree.is_some(), self.is_in_detail, linked_rows);
        if let Some(tree) = &mut self.tree {
            tree.fit(self.areas.tree.height);
        }
        self.detail.fit(self.areas.detail, self.view());
    }

    fn corner(&self, _cx: &Context) -> String {
        let Some(part) = self.tree.as_ref().and_then(|tree| tree.selected_part()) else {
            return String::new();
        };
        let remark = part.remark();
        if remark.is_empty() {
            return part.kind().to_owned();
        }
        format!("{}: {remark}", part.kind())
    }

    fn draw(&self, canvas: &mut Canvas<'_>, _area: Rect, cx: &Context) {
        let areas = &self.areas;
        let has_focus = cx.has_focus(Focus::Tabs);
        if let Some(tree) = &self.tree {
            draw_tree(canvas, areas.tree, tree, has_focus && !self.is_in_detail);
        }
        let side = if areas.rule.width == 1 {
            Borders::LEFT
        } else {
            Borders::TOP
        };
        canvas.rule(areas.rule, side);
        let rows = self.detail_rows();
        rows.draw(canvas, areas.detail, has_focus && self.is_in_detail);
        rows.draw_linked(canvas, areas.linked);
    }
}
