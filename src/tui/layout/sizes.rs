//! The sizes that the user has given the panes, and which of them are hidden.

use ratatui::layout::Position;

use super::{Areas, BORDERS};
use crate::tui::actions::Action;
use crate::tui::context::{Context, Focus};

const COLUMNS_PER_STEP: i16 = 4;
const ROWS_PER_STEP: i16 = 2;
/// A narrower sidebar shows nothing of use, and closes.
const MIN_SIDEBAR: u16 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resizing {
    Wider,
    Narrower,
    Taller,
    Shorter,
    Reset,
}

/// A border that the mouse can drag.
#[derive(Clone, Copy)]
pub enum Border {
    BesideSidebar,
    AboveProblems,
}

/// Where the user has chosen nothing, the content and the focus decide.
#[derive(Default)]
pub struct Sizes {
    pub(super) sidebar: Option<u16>,
    /// These two are heights.
    pub(super) config: Option<u16>,
    pub(super) problems: Option<u16>,
    /// A hidden pane still shows while it has the focus.
    hidden: Vec<Focus>,
    pub(super) hides_resources: bool,
}

impl Sizes {
    pub fn hides(&self, pane: Focus) -> bool {
        self.hidden.contains(&pane)
    }

    pub fn resize(&mut self, resizing: Resizing, focus: Focus, areas: &Areas) {
        match resizing {
            Resizing::Wider => self.widen(COLUMNS_PER_STEP, focus, areas),
            Resizing::Narrower => self.widen(-COLUMNS_PER_STEP, focus, areas),
            Resizing::Taller => self.heighten(ROWS_PER_STEP, focus, areas),
            Resizing::Shorter => self.heighten(-ROWS_PER_STEP, focus, areas),
            Resizing::Reset => *self = Self::default(),
        }
    }

    fn widen(&mut self, columns: i16, focus: Focus, areas: &Areas) {
        let is_in_sidebar = areas.pane(focus).x < areas.sidebar.right();
        let growth = if is_in_sidebar { columns } else { -columns };
        // A count runs the steps before the panes are laid out again.
        let width = self
            .sidebar
            .filter(|&width| width > 0)
            .unwrap_or(areas.sidebar.width);
        let width = width.saturating_add_signed(growth).min(areas.header.width);
        let closes = growth < 0 && width < MIN_SIDEBAR && !is_in_sidebar;
        self.sidebar = Some(if closes { 0 } else { width.max(MIN_SIDEBAR) });
    }

    fn heighten(&mut self, rows: i16, focus: Focus, areas: &Areas) {
        let (chosen, pane) = match focus {
            Focus::List | Focus::Config => (&mut self.config, Focus::Config),
            Focus::Tabs | Focus::Problems => (&mut self.problems, Focus::Problems),
        };
        let growth = if focus == pane { rows } else { -rows };
        let height = chosen
            .unwrap_or(areas.pane(pane).height)
            .saturating_add_signed(growth);
        let most = areas.footer.y.saturating_sub(2 * (1 + BORDERS));
        *chosen = Some(height.min(most).max(1 + BORDERS));
    }

    pub fn drag(&mut self, border: Border, to: Position, areas: &Areas) {
        match border {
            Border::BesideSidebar => self.sidebar = Some(if to.x < MIN_SIDEBAR { 0 } else { to.x }),
            Border::AboveProblems => self.problems = Some(areas.footer.y.saturating_sub(to.y)),
        }
    }
}

impl Areas {
    pub fn border_at(&self, at: Position) -> Option<Border> {
        if self.problems.contains(at) && at.y == self.problems.y && !self.tabs.is_empty() {
            return Some(Border::AboveProblems);
        }
        let is_beside = (self.sidebar.top()..self.sidebar.bottom()).contains(&at.y)
            && (at.x == self.sidebar.right() || at.x + 1 == self.sidebar.right());
        is_beside.then_some(Border::BesideSidebar)
    }
}

/// Hides the pane with this name, or shows it again. Without a name it is the one with the focus.
pub fn hide(name: Option<&str>, cx: &mut Context) {
    let sizes = &mut cx.screen.sizes;
    let pane = match name {
        None if cx.screen.focus == Focus::Tabs => {
            return cx.inform("the code stays; :hide takes list, config, resources or problems");
        }
        None => cx.screen.focus,
        Some("list") => Focus::List,
        Some("config") => Focus::Config,
        Some("problems") => Focus::Problems,
        Some("resources") => {
            sizes.hides_resources = !sizes.hides_resources;
            return;
        }
        Some(other) => {
            return cx.complain(format!(
                "there is no pane `{other}`; use list, config, resources or problems"
            ));
        }
    };
    if name.is_some() && sizes.hides(pane) {
        return sizes.hidden.retain(|&hidden| hidden != pane);
    }
    sizes.hidden.push(pane);
    if cx.has_focus(pane) {
        cx.screen.focus = Focus::Tabs;
    }
    let reset = cx.key_for(Action::Resize(Resizing::Reset));
    cx.inform(format!("{reset} shows all panes again"));
}
