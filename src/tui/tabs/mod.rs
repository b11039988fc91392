//! The pane with tabs. A new tab is a folder here and a line in [`TABS`].

pub mod analysis;
pub mod assembly;
pub mod debug;
pub mod diff;
pub mod log;
pub mod object;
pub mod profile;
mod registers;
pub mod test;

use ratatui::layout::{Position, Rect};

use super::actions::{Action, Binding};
use super::canvas::{Canvas, Spans};
use super::component::{Component, Handled, Hints, Pane};
use super::context::{Context, Focus};
use super::overlays::Prompt;
use super::scroll::Direction;
use crate::workspace::live::Update;

pub const TABS: &[&TabKind] = &[
    &assembly::TAB,
    &object::TAB,
    &analysis::TAB,
    &diff::TAB,
    &log::TAB,
    &test::TAB,
    &debug::TAB,
    &profile::TAB,
    &registers::TAB,
];

const SET_QUERY: Action = Action::Own("set-query-in-tab");
/// The blanks around a title.
const TITLE_PADDING: usize = 2;

/// What the rest of the workbench knows of a tab.
pub struct TabKind {
    pub title: &'static str,
    /// The page of the help that has its `bindings`.
    pub task: &'static str,
    /// The first of these shows the tab.
    pub bindings: &'static [Binding],
    /// While it has the focus, it has the whole screen, and these keys hide the usual ones.
    pub own_keys: &'static [Binding],
    /// The config pane stays on the screen beside it.
    pub keeps_config: bool,
    /// Opening a kernel from the list stays on this tab.
    pub is_about_kernel: bool,
    new: fn() -> Box<dyn Tab>,
}

impl TabKind {
    fn show_action(&self) -> Action {
        self.bindings[0].action
    }
}

trait Tab: Pane {
    /// Adds what can be done while this tab is on the screen.
    fn add_hints(&self, _hints: &mut Hints, _cx: &Context) {}

    /// Without this, the search keys work on the kernel's text.
    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        None
    }
}

pub trait Searchable {
    /// Moves to the next row that holds the query, and returns whether one does.
    fn find(&mut self, lowercase_query: &str, direction: Direction) -> bool;
}

pub struct Tabs {
    /// These are in the order of [`TABS`].
    tabs: Vec<Box<dyn Tab>>,
    query: String,
    width: usize,
}

impl Default for Tabs {
    fn default() -> Self {
        Self {
            tabs: TABS.iter().map(|kind| (kind.new)()).collect(),
            query: String::new(),
            width: 0,
        }
    }
}

fn current_index(cx: &Context) -> usize {
    TABS.iter().position(|kind| cx.is_on(kind)).unwrap_or(0)
}

impl Tabs {
    /// Returns the tabs whose titles are shown. In a narrow frame the first ones give way to the
    /// current one.
    fn titles(&self, cx: &Context) -> &'static [&'static TabKind] {
        let current = current_index(cx);
        let width_from = |first: usize| -> usize {
            let widths = TABS[first..=current]
                .iter()
                .map(|kind| kind.title.len() + TITLE_PADDING);
            widths.sum()
        };
        let first = (0..current).find(|&first| width_from(first) <= self.width);
        &TABS[first.unwrap_or(current)..]
    }

    /// `column` counts from the left edge of the pane's frame.
    pub fn on_click_in_titles(&self, column: u16, cx: &mut Context) {
        let mut end = 1;
        for kind in self.titles(cx) {
            end += kind.title.len() + TITLE_PADDING;
            if usize::from(column) < end {
                if !cx.is_on(kind) {
                    cx.run(kind.show_action());
                }
                return;
            }
        }
    }

    fn current(&self, cx: &Context) -> &dyn Tab {
        self.tabs[current_index(cx)].as_ref()
    }

    fn current_mut(&mut self, cx: &Context) -> &mut dyn Tab {
        self.tabs[current_index(cx)].as_mut()
    }

    pub fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        self.current(cx).add_hints(hints, cx);
    }

    fn on_search_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        let Some(tab) = self.tabs[current_index(cx)].as_searchable() else {
            return Handled::No;
        };
        let direction = match action {
            Action::NextMatch => Direction::Forwards,
            Action::PreviousMatch => Direction::Backwards,
            Action::Find => {
                cx.open(Prompt::search(SET_QUERY, Action::NextMatch));
                return Handled::Yes;
            }
            _ => return Handled::No,
        };
        if !tab.find(&self.query, direction) {
            cx.inform("no match");
        }
        Handled::Yes
    }
}

impl Component for Tabs {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        if action == SET_QUERY {
            self.query = arguments.concat().to_lowercase();
            return Handled::Yes;
        }
        for (tab, kind) in self.tabs.iter_mut().zip(TABS) {
            if tab.on_command(action, arguments, cx) == Handled::Yes {
                return Handled::Yes;
            }
            if action == kind.show_action() {
                cx.show_tab(kind);
                return Handled::Yes;
            }
        }
        Handled::No
    }

    fn on_update(&mut self, update: &Update, cx: &mut Context) {
        for tab in &mut self.tabs {
            tab.on_update(update, cx);
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        for tab in &mut self.tabs {
            tab.settle(cx);
        }
    }
}

impl Pane for Tabs {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if self.current_mut(cx).on_action(action, cx) == Handled::Yes {
            return Handled::Yes;
        }
        self.on_search_action(action, cx)
    }

    fn move_by(&mut self, rows: isize, cx: &mut Context) {
        self.current_mut(cx).move_by(rows, cx);
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) {
        self.current_mut(cx).on_wheel(rows, cx);
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        self.current_mut(cx).on_click(at, cx);
    }

    fn on_drag(&mut self, at: Position, cx: &mut Context) {
        self.current_mut(cx).on_drag(at, cx);
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        self.width = area.width.into();
        for tab in &mut self.tabs {
            tab.fit(area, cx);
        }
    }

    fn title(&self, canvas: &Canvas<'_>, cx: &Context) -> Spans {
        let mut spans = Spans::new();
        for kind in self.titles(cx) {
            if cx.is_on(kind) {
                spans.push(canvas.title(kind.title, cx.has_focus(Focus::Tabs)));
            } else {
                spans.push(canvas.faint(format!(" {} ", kind.title)));
            }
        }
        spans
    }

    fn corner(&self, cx: &Context) -> String {
        self.current(cx).corner(cx)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.current(cx).draw(canvas, area, cx);
    }
}
