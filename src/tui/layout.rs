//! Where each pane goes.

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Margin, Position, Rect};

use super::context::{Context, Focus};
use super::tabs;

/// From this width on, two things stand side by side. Below it they are stacked, or one gives way.
pub const ROOM_FOR_TWO: u16 = 120;
/// A screen with less room than this shows only the pane that has the focus.
const MIN_WIDTH: u16 = 50;
const MIN_HEIGHT: u16 = 10;
const RESOURCES_WIDTH: u16 = 34;
const RESOURCES_HEIGHT: u16 = 11;
/// The rows, or the columns, that a frame takes.
pub const BORDERS: u16 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub header: Rect,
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

fn list_width(body: Rect, focus: Focus) -> u16 {
    if body.width >= ROOM_FOR_TWO {
        (body.width * 3 / 10).clamp(46, 72)
    } else if focus == Focus::List {
        (body.width * 3 / 5).min(50)
    } else {
        0
    }
}

/// How many percent of the room for code the config gets.
fn config_share(cx: &Context, side_by_side: bool) -> u16 {
    let is_wanted = cx.has_focus(Focus::Config) || cx.screen.tab.keeps_config;
    if !cx.has_config() || !is_wanted {
        return 0;
    }
    match cx.screen.focus {
        _ if side_by_side => 34,
        Focus::Config => 65,
        Focus::Tabs => 25,
        Focus::List | Focus::Problems => 45,
    }
}

impl Areas {
    pub fn of(cx: &Context, library_rows: usize) -> Self {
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

        let [left, right] =
            Layout::horizontal([Length(list_width(body, focus)), Fill(1)]).areas(body);
        let libraries_height = match library_rows {
            0 => 0,
            rows => framed_height(rows, body.height / 3),
        };
        [areas.list, areas.libraries] =
            Layout::vertical([Fill(1), Length(libraries_height)]).areas(left);

        let most = if focus == Focus::Problems {
            body.height / 2
        } else {
            body.height / 4
        };
        let problem_rows = cx.problems.rows(inner(right).width).len();
        let problems_height = framed_height(problem_rows, most).max(1 + BORDERS);
        let [code, problems] = Layout::vertical([Fill(1), Length(problems_height)]).areas(right);
        areas.problems = problems;

        let side_by_side = cx.screen.side_by_side.unwrap_or(code.width >= ROOM_FOR_TWO);
        let config_share = config_share(cx, side_by_side);
        let shares = [Percentage(config_share), Fill(1)];
        let layout = if side_by_side {
            Layout::horizontal(shares)
        } else {
            Layout::vertical(shares)
        };
        [areas.config, areas.tabs] = layout.areas(code);
        if cx.document().is_some() && (config_share > 0 || cx.is_on(&tabs::assembly::TAB)) {
            areas.make_room_for_resources(side_by_side, focus);
        }
        areas
    }

    /// The resources stand beside or under the config. They give way where that is short of room.
    fn make_room_for_resources(&mut self, side_by_side: bool, focus: Focus) {
        let beside = Layout::horizontal([Fill(1), Length(RESOURCES_WIDTH)]);
        let under = Layout::vertical([Fill(1), Length(RESOURCES_HEIGHT)]);
        let config_needs = if focus == Focus::Config { 60 } else { 40 };
        if self.config.is_empty() && self.tabs.width >= ROOM_FOR_TWO {
            [self.tabs, self.resources] = beside.areas(self.tabs);
        } else if side_by_side && self.config.height >= 2 * RESOURCES_HEIGHT {
            [self.config, self.resources] = under.areas(self.config);
        } else if !side_by_side && self.config.width >= RESOURCES_WIDTH + config_needs {
            [self.config, self.resources] = beside.areas(self.config);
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

    pub fn is_side_by_side(&self) -> bool {
        self.config.y == self.tabs.y
    }
}
