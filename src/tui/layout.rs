//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{App, Pane};

/// Below this the list gives way to the code when the focus leaves it.
const WIDE: u16 = 120;
const ROOM_FOR_TWO: u16 = 120;

#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub header: Rect,
    pub list: Rect,
    pub libraries: Rect,
    pub config: Rect,
    /// The assembly or the log.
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
        let [header, body, footer] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(app.screen);
        let mut areas = Self { header, footer, ..Self::default() };
        if app.zoomed || body.width < 50 || body.height < 10 {
            *areas.pane_mut(app.focus) = body;
            return areas;
        }

        let list_width = match app.focus {
            _ if body.width >= WIDE => (body.width * 3 / 10).clamp(46, 72),
            Pane::List => (body.width * 3 / 5).min(50),
            _ => 0,
        };
        let [left, right] = Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(body);
        let libraries = match app.libraries.rows.len() {
            0 => 0,
            rows => (rows + 2).min(usize::from(body.height / 3)) as u16,
        };
        [areas.list, areas.libraries] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(libraries)]).areas(left);

        let most = body.height / if app.focus == Pane::Problems { 2 } else { 4 };
        let problems = (app.problems.rows(inner(right).width).len() + 2).min(usize::from(most)).max(3) as u16;
        let code;
        [code, areas.problems] = Layout::vertical([Constraint::Fill(1), Constraint::Length(problems)]).areas(right);

        let side_by_side = app.side_by_side.unwrap_or(code.width >= ROOM_FOR_TWO);
        let config_share = match app.focus {
            _ if app.editor.as_ref().is_none_or(|editor| editor.config.is_empty()) => 0,
            _ if side_by_side => 34,
            Pane::Config => 65,
            Pane::Main => 25,
            _ => 45,
        };
        let shares = [Constraint::Percentage(config_share), Constraint::Fill(1)];
        [areas.config, areas.main] =
            if side_by_side { Layout::horizontal(shares) } else { Layout::vertical(shares) }.areas(code);
        areas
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
