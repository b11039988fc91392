//! Where each pane goes.

mod sizes;

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Margin, Position, Rect};

pub use sizes::{Border, Resizing, Sizes, hide};

use super::context::{Context, Focus};

/// From this width on, two things stand side by side. Below it they are stacked, or one gives way.
pub const ROOM_FOR_TWO: u16 = 120;
/// A screen with less room than this shows only the pane that has the focus.
const MIN_WIDTH: u16 = 50;
const MIN_HEIGHT: u16 = 10;
/// From this width on, a narrow sidebar stays beside code that has the focus. The code then still
/// has room for a matrix instruction with all its operands written as sums.
const ROOM_FOR_SIDEBAR: u16 = 160;
/// A lower screen shows the Problems pane only while there are any.
const ROOM_FOR_NO_PROBLEMS: u16 = 28;
const RESOURCES_WIDTH: u16 = 36;
const RESOURCES_HEIGHT: u16 = 11;
/// The rows, or the columns, that a frame takes.
pub const BORDERS: u16 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub header: Rect,
    sidebar: Rect,
    list: Rect,
    pub libraries: Rect,
    config: Rect,
    pub resources: Rect,
    tabs: Rect,
    problems: Rect,
    pub footer: Rect,
}

/// The part of `area` inside its frame.
pub fn inner(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}

/// The height of a frame around `rows`, but no more than `most`.
pub fn framed_height(rows: usize, most: u16) -> u16 {
    (rows + usize::from(BORDERS)).min(most.into()) as u16
}

pub fn is_side_by_side(cx: &Context) -> bool {
    cx.screen
        .side_by_side
        .unwrap_or(cx.screen.area.width >= ROOM_FOR_TWO)
}

/// The rows that the panes of the sidebar would like.
#[derive(Clone, Copy)]
struct Rows {
    list: usize,
    libraries: usize,
}

fn is_shown(pane: Focus, cx: &Context) -> bool {
    let has_content = pane != Focus::Config || (cx.has_config() && cx.screen.tab.keeps_config);
    cx.has_focus(pane) || (has_content && !cx.screen.sizes.hides(pane))
}

fn has_resources(cx: &Context) -> bool {
    cx.document().is_some() && cx.screen.tab.keeps_config && !cx.screen.sizes.hides_resources
}

fn sidebar_width(cx: &Context, body: Rect, holds_config: bool) -> u16 {
    let usual = match cx.screen.focus {
        Focus::List if body.width >= ROOM_FOR_TWO => (body.width * 3 / 10).clamp(46, 72),
        Focus::List => (body.width * 3 / 5).min(50),
        Focus::Config if holds_config => (body.width * 2 / 5).min(80),
        _ if cx.screen.side_by_side == Some(true) || body.width >= ROOM_FOR_SIDEBAR => {
            RESOURCES_WIDTH
        }
        _ => 0,
    };
    let has_focus = cx.has_focus(Focus::List) || (holds_config && cx.has_focus(Focus::Config));
    let has_panes = is_shown(Focus::List, cx)
        || (holds_config && (is_shown(Focus::Config, cx) || has_resources(cx)));
    match cx.screen.sizes.sidebar {
        _ if !has_panes => 0,
        Some(chosen) if chosen > 0 || !has_focus => chosen.min(body.width - MIN_WIDTH / 2),
        _ => usual,
    }
}

fn problems_height(cx: &Context, room: Rect) -> u16 {
    let has_focus = cx.has_focus(Focus::Problems);
    let rows = cx.problems.rows(inner(room).width).len();
    let is_needed = has_focus || rows > 0 || room.height >= ROOM_FOR_NO_PROBLEMS;
    match cx.screen.sizes.problems {
        _ if !is_shown(Focus::Problems, cx) => 0,
        Some(chosen) => chosen.min(room.height - MIN_HEIGHT / 2).max(1 + BORDERS),
        None if !is_needed => 0,
        None => framed_height(rows, room.height / if has_focus { 2 } else { 5 }).max(1 + BORDERS),
    }
}

impl Areas {
    pub fn of(cx: &Context, list_rows: usize, library_rows: usize) -> Self {
        let focus = cx.screen.focus;
        let [header, body, footer] =
            Layout::vertical([Length(1), Fill(1), Length(1)]).areas(cx.screen.area);
        let mut areas = Self {
            header,
            footer,
            ..Self::default()
        };
        let is_alone = cx.screen.is_zoomed || cx.own_keys().is_some();
        if is_alone || body.width < MIN_WIDTH || body.height < MIN_HEIGHT {
            *areas.pane_mut(focus) = body;
            return areas;
        }
        // While the user browses a long list, that has the whole height of the sidebar.
        let is_browsing = focus == Focus::List && list_rows > usize::from(body.height / 3);
        let holds_config = is_side_by_side(cx) && !is_browsing;
        let width = sidebar_width(cx, body, holds_config);
        let [sidebar, main] = Layout::horizontal([Length(width), Fill(1)]).areas(body);
        [areas.tabs, areas.problems] =
            Layout::vertical([Fill(1), Length(problems_height(cx, main))]).areas(main);
        areas.sidebar = sidebar;
        areas.list = sidebar;
        if holds_config {
            areas.share_sidebar(
                cx,
                Rows {
                    list: list_rows,
                    libraries: library_rows,
                },
            );
        } else {
            areas.put_config_above_code(cx);
        }
        if library_rows > 0 {
            let height = framed_height(library_rows, areas.list.height / 2);
            [areas.list, areas.libraries] =
                Layout::vertical([Fill(1), Length(height)]).areas(areas.list);
        }
        areas
    }

    /// From the top, the sidebar has the list, the config and the resources.
    fn share_sidebar(&mut self, cx: &Context, rows: Rows) {
        let height = self.sidebar.height;
        let mut list = framed_height(rows.list.max(2), height / 3);
        if rows.libraries > 0 {
            // The libraries take up to half of the list's room.
            let libraries = framed_height(rows.libraries, height / 4);
            list = libraries + list.max(libraries);
        }
        let [list, config] = match (is_shown(Focus::List, cx), is_shown(Focus::Config, cx)) {
            (true, true) => match cx.screen.sizes.config {
                Some(chosen) => [Fill(1), Length(chosen)],
                None => [Length(list), Fill(1)],
            },
            (true, false) => [Fill(1), Length(0)],
            (false, true) => [Length(0), Fill(1)],
            (false, false) => [Length(0), Length(0)],
        };
        let has_room = height >= 3 * RESOURCES_HEIGHT;
        let resources = if has_resources(cx) && has_room {
            RESOURCES_HEIGHT
        } else {
            0
        };
        [self.list, self.config, self.resources] =
            Layout::vertical([list, config, Length(resources)]).areas(self.sidebar);
    }

    /// Unless the user has asked for this, the config gives way to code that has the focus.
    fn put_config_above_code(&mut self, cx: &Context) {
        let is_asked_for = cx.screen.side_by_side == Some(false);
        let share = match cx.screen.focus {
            _ if !is_shown(Focus::Config, cx) => return,
            Focus::Config => 65,
            Focus::List => 45,
            Focus::Tabs | Focus::Problems if is_asked_for => 25,
            Focus::Tabs | Focus::Problems => return,
        };
        let config = match cx.screen.sizes.config {
            Some(chosen) => Length(chosen.min(self.tabs.height.saturating_sub(1 + BORDERS))),
            None => Percentage(share),
        };
        [self.config, self.tabs] = Layout::vertical([config, Fill(1)]).areas(self.tabs);
        let config_needs = if cx.has_focus(Focus::Config) { 60 } else { 40 };
        if has_resources(cx) && self.config.width >= RESOURCES_WIDTH + config_needs {
            [self.config, self.resources] =
                Layout::horizontal([Fill(1), Length(RESOURCES_WIDTH)]).areas(self.config);
        }
    }

    fn pane_mut(&mut self, pane: Focus) -> &mut Rect {
        match pane {
            Focus::List => &mut self.list,
            Focus::Config => &mut self.config,
            Focus::Tabs => &mut self.tabs,
            Focus::Problems => &mut self.problems,
        }
    }

    pub fn pane(mut self, pane: Focus) -> Rect {
        *self.pane_mut(pane)
    }

    pub fn pane_at(&self, at: Position) -> Option<Focus> {
        Focus::ALL
            .into_iter()
            .find(|&pane| self.pane(pane).contains(at))
    }
}
