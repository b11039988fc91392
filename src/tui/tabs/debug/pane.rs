//! How the debugger takes motions, the mouse and searches.

use ratatui::layout::{Position, Rect};

use super::layout::{DebugAreas, below_title};
use super::{Awaiting, DebugTab, TAB, drawing, keys};
use crate::debug::{self, Order, Spot, View};
use crate::tui::actions::{Action, Editing, Motion};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::scroll::{Direction, rows_round_from};
use crate::tui::tabs::{Searchable, Tab};

impl Tab for DebugTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if matches!(self.awaiting, Awaiting::Run | Awaiting::Start) {
            return hints.add(Action::Cancel, "interrupt");
        }
        let Some(frame) = self.frame.as_ref().filter(|_| cx.has_focus(Focus::Tabs)) else {
            return hints.add(Action::Edit(Editing::Insert), "edit");
        };
        let is_in_code = frame.pane == debug::Pane::Code;
        let view = (frame.pane == debug::Pane::Detail).then_some(frame.view);
        match view {
            _ if is_in_code => {}
            Some(View::Stops | View::Pending) => hints.add(keys::ORIGIN, "go there"),
            _ => hints.add(keys::ORIGIN, "where from"),
        }
        if view == Some(View::Origin) && frame.follows_wrong_element {
            hints.add(keys::WRONG_FACTOR, "wrong factor");
        }
        if frame.can_go_back {
            hints.add(keys::RETURN, "return");
        }
        hints.add(keys::STEP, "step");
        hints.add(keys::STEP_BACK, "back");
        hints.add(keys::NEXT_PART, "part");
        hints.add(keys::NEXT_VIEW, "view");
        hints.add(keys::CONTINUE, "continue");
        match view {
            _ if is_in_code => hints.add(keys::BREAK, "break"),
            Some(View::Stops) => hints.add(keys::DELETE, "delete"),
            _ => hints.add(keys::NEXT_TYPE, "type"),
        }
        hints.add(keys::TO_CURSOR, "to cursor");
        hints.add(keys::STEP_OVER, "over");
        hints.add(keys::NEXT_WAVE, "wave");
        hints.add(keys::NEXT_BUFFER, "memory");
        hints.add(keys::WATCH, "watch");
        hints.add(Action::Edit(Editing::Insert), "edit");
        hints.add(Action::Palette, "commands");
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(self)
    }
}

impl Searchable for DebugTab {
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool {
        let Some(frame) = &self.frame else {
            return false;
        };
        let listing = &frame.listing;
        let mut rows = rows_round_from(
            frame.cursor_line - 1,
            listing.source.line_count(),
            direction,
        );
        let found = rows.find(|row| {
            listing
                .text(row + 1)
                .to_lowercase()
                .contains(lowercase_query)
        });
        self.orders
            .extend(found.map(|row| Order::GoToLine(row + 1)));
        found.is_some()
    }
}

impl Pane for DebugTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        let order = match action {
            Action::Cancel => return self.interrupt(),
            Action::Back if self.awaiting == Awaiting::Run => return self.interrupt(),
            Action::Move(motion @ (Motion::PageUp | Motion::PageDown)) => {
                let pane = self
                    .frame
                    .as_ref()
                    .map_or(debug::Pane::Code, |frame| frame.pane);
                let page = self.areas.of_pane(pane).height.saturating_sub(3).max(1);
                motion
                    .rows(page as isize)
                    .map(|rows| Order::MoveCursor { rows, columns: 0 })
            }
            Action::Edit(Editing::Append | Editing::LineBelow | Editing::LineAbove) => {
                cx.focus_cursor();
                None
            }
            Action::Move(motion) => keys::order_of_motion(motion),
            _ => None,
        };
        let Some(order) = order else {
            return Handled::No;
        };
        self.orders.push(order);
        Handled::Yes
    }

    fn move_by(&mut self, rows: isize, _cx: &mut Context) {
        self.orders.push(Order::MoveCursor { rows, columns: 0 });
    }

    fn on_click(&mut self, at: Position, _cx: &mut Context) {
        let Some(frame) = &self.frame else { return };
        let Some(pane) = self.areas.pane_at(at, frame.prefers_detail) else {
            return;
        };
        let area = below_title(self.areas.of_pane(pane));
        let x = usize::from(at.x - area.x).saturating_sub(1);
        let Some(y) = at.y.checked_sub(area.y).map(usize::from) else {
            let view = drawing::view_at(frame, self.areas.detail, at);
            self.orders
                .extend(view.map(|view| Order::Show(vec![view.name().to_owned()])));
            return;
        };
        let spot = match pane {
            debug::Pane::Code => Some(Spot {
                row: self.code.top + y + 1,
                column: 0,
            }),
            debug::Pane::Registers => frame.registers.spot_at(x, y),
            debug::Pane::Detail => frame.detail.spot_at(x, y),
        };
        self.orders
            .extend(spot.map(|spot| Order::Select(pane, spot)));
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        if !cx.is_on(&TAB) || area.is_empty() {
            return;
        }
        self.areas = DebugAreas::of(area);
        if let Some(frame) = &self.frame {
            self.code.fit(
                frame.listing.source.line_count(),
                below_title(self.areas.code).height,
            );
        }
        self.send_orders(cx);
    }

    fn corner(&self, _cx: &Context) -> String {
        match &self.frame {
            Some(_) if self.awaiting == Awaiting::Run => "running…".to_owned(),
            Some(frame) => format!("on the CPU, with {}", frame.flags),
            None => String::new(),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        if area.is_empty() {
            return;
        }
        match (&self.frame, &self.trouble) {
            (Some(frame), _) => drawing::draw(
                canvas,
                frame,
                &self.areas,
                self.code.top,
                cx.has_focus(Focus::Tabs),
            ),
            (None, Some(trouble)) => canvas.placeholder(area, trouble),
            (None, None) if self.subject.is_absent(cx) => {
                canvas.placeholder(area, "There is no kernel to debug.")
            }
            (None, None) => canvas.placeholder(area, "Running the launch…"),
        }
    }
}
