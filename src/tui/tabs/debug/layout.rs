//! Where the parts of the debugger go.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use crate::debug::{Pane, Room, Rooms};

/// From this width on, the registers stand beside the code. Below it they take turns with the view.
const ROOM_FOR_BOTH: u16 = 110;
const INFO_ROWS: u16 = 3;

/// Each pane's first row is its title.
#[derive(Clone, Copy, Default)]
pub struct DebugAreas {
    pub status: Rect,
    pub code: Rect,
    pub registers: Rect,
    pub detail: Rect,
    pub info: Rect,
}

pub fn below_title(area: Rect) -> Rect {
    let [_, rest] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    rest
}

/// The room for a grid, which starts one column from the edge.
fn room_of(area: Rect) -> Room {
    Room {
        width: area.width.saturating_sub(1).into(),
        height: below_title(area).height.into(),
    }
}

impl DebugAreas {
    pub fn of(area: Rect) -> Self {
        let [status, panes, info] =
            Layout::vertical([Length(1), Fill(1), Length(INFO_ROWS)]).areas(area);
        let [top, detail] = Layout::vertical([Fill(9), Fill(11)]).areas(panes);
        let mut areas = Self {
            status,
            code: top,
            registers: detail,
            detail,
            info,
        };
        if area.width >= ROOM_FOR_BOTH {
            [areas.code, areas.registers] = Layout::horizontal([Fill(3), Fill(2)]).areas(top);
        }
        areas
    }

    pub fn has_both(&self) -> bool {
        self.registers != self.detail
    }

    pub fn rooms(&self) -> Rooms {
        Rooms {
            registers: room_of(self.registers),
            detail: room_of(self.detail),
        }
    }

    pub fn of_pane(&self, pane: Pane) -> Rect {
        match pane {
            Pane::Code => self.code,
            Pane::Registers => self.registers,
            Pane::Detail => self.detail,
        }
    }

    pub fn shown_panes(&self, prefers_detail: bool) -> &'static [Pane] {
        match (self.has_both(), prefers_detail) {
            (true, _) => &[Pane::Code, Pane::Registers, Pane::Detail],
            (false, true) => &[Pane::Code, Pane::Detail],
            (false, false) => &[Pane::Code, Pane::Registers],
        }
    }

    pub fn pane_at(&self, at: Position, prefers_detail: bool) -> Option<Pane> {
        let mut panes = self.shown_panes(prefers_detail).iter().copied();
        panes.find(|&pane| self.of_pane(pane).contains(at))
    }
}
