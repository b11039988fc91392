//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{App, Pane, Tab};
use super::panes::ObjectTab;

/// Below this the list gives way to the code when the focus leaves it.
const WIDE: u16 = 120;
const ROOM_FOR_TWO: u16 = 120;
const RESOURCES_WIDTH: u16 = 34;
const RESOURCES_HEIGHT: u16 = 11;

#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub header: Rect,
    pub list: Rect,
    pub libraries: Rect,
    pub config: Rect,
    pub resources: Rect,
    /// The tabs.
    pub main: Rect,
    pub problems: Rect,
    pub footer: Rect,
}

/// Inside the border.
pub fn inner(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}

impl Areas {
    pub fn of(app: &App) -> Self {
        let [header, body, footer] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(app.screen);
        let mut areas = Self {
            header,
            footer,
            ..Self::default()
        };
        if app.zoomed || body.width < 50 || body.height < 10 {
            *areas.pane_mut(app.focus) = body;
            return areas;
        }

        let list_width = match app.focus {
            _ if body.width >= WIDE => (body.width * 3 / 10).clamp(46, 72),
            Pane::List => (body.width * 3 / 5).min(50),
            _ => 0,
        };
        let [left, right] =
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(body);
        let libraries = match app.libraries.rows.len() {
            0 => 0,
            rows => (rows + 2).min(usize::from(body.height / 3)) as u16,
        };
        [areas.list, areas.libraries] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(libraries)]).areas(left);

        let most = body.height / if app.focus == Pane::Problems { 2 } else { 4 };
        let problems = (app.problems.rows(inner(right).width).len() + 2)
            .min(usize::from(most))
            .max(3) as u16;
        let code;
        [code, areas.problems] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(problems)]).areas(right);

        let side_by_side = app.side_by_side.unwrap_or(code.width >= ROOM_FOR_TWO);
        let config_share = match app.focus {
            _ if app
                .editor
                .as_ref()
                .is_none_or(|editor| editor.config.is_empty()) =>
            {
                0
            }
            focus if focus != Pane::Config && !matches!(app.tab, Tab::Assembly | Tab::Log) => 0,
            _ if side_by_side => 34,
            Pane::Config => 65,
            Pane::Main => 25,
            _ => 45,
        };
        let shares = [Constraint::Percentage(config_share), Constraint::Fill(1)];
        [areas.config, areas.main] = if side_by_side {
            Layout::horizontal(shares)
        } else {
            Layout::vertical(shares)
        }
        .areas(code);
        if app.editor.is_some() && (config_share > 0 || app.tab == Tab::Assembly) {
            areas.make_room_for_resources(side_by_side, app.focus);
        }
        areas
    }

    /// Beside or under the config. It gives way where that is being worked in and is short of room.
    fn make_room_for_resources(&mut self, side_by_side: bool, focus: Pane) {
        let beside = Layout::horizontal([Constraint::Fill(1), Constraint::Length(RESOURCES_WIDTH)]);
        let least_width = RESOURCES_WIDTH + if focus == Pane::Config { 60 } else { 40 };
        if self.config.is_empty() && self.main.width >= ROOM_FOR_TWO {
            [self.main, self.resources] = beside.areas(self.main);
        } else if side_by_side && self.config.height >= 2 * RESOURCES_HEIGHT {
            [self.config, self.resources] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length(RESOURCES_HEIGHT)])
                    .areas(self.config);
        } else if !side_by_side && self.config.width >= least_width {
            [self.config, self.resources] = beside.areas(self.config);
        }
    }

    fn pane_mut(&mut self, pane: Pane) -> &mut Rect {
        match pane {
            Pane::List => &mut self.list,
            Pane::Config => &mut self.config,
            Pane::Main => &mut self.main,
            Pane::Problems => &mut self.problems,
        }
    }

    pub fn pane(mut self, pane: Pane) -> Rect {
        *self.pane_mut(pane)
    }

    pub fn is_side_by_side(&self) -> bool {
        self.config.y == self.main.y
    }
}

/// Within the Object tab.
pub struct ObjectAreas {
    pub tree: Rect,
    /// The line between the two.
    pub rule: Rect,
    pub detail: Rect,
    /// The selection in the other views, under a line.
    pub links: Rect,
}

impl ObjectAreas {
    pub fn of(object: &ObjectTab, area: Rect) -> Self {
        let (is_wide, disassembly) = (area.width >= ROOM_FOR_TWO, object.code.as_ref());
        let others = [
            disassembly.is_some(),
            disassembly.is_some_and(|one| one.source.is_some()),
            object.part().is_some_and(|part| part.item.is_some()),
        ];
        let rows = others
            .into_iter()
            .filter(|&is_there| is_there && (is_wide || object.in_detail))
            .count() as u16;
        let [top, links] = Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(rows + u16::from(rows > 0)),
        ])
        .areas(area);
        let tree = match () {
            _ if object.rows.is_empty() => Constraint::Length(0),
            _ if is_wide => Constraint::Percentage(40),
            _ if object.in_detail => Constraint::Length(1),
            _ => Constraint::Percentage(55),
        };
        let shares = [
            tree,
            Constraint::Length((!object.rows.is_empty()).into()),
            Constraint::Fill(1),
        ];
        let [tree, rule, detail] = if is_wide {
            Layout::horizontal(shares)
        } else {
            Layout::vertical(shares)
        }
        .areas(top);
        Self {
            tree,
            rule,
            detail,
            links,
        }
    }
}
