//! The keys, one task at a time. The first page has those that matter where the focus is.

use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Borders;

use super::{Layer, Overlay, Response, rows_of_key};
use crate::tui::actions::{Action, Binding, Editing, Motion, all_bindings, groups};
use crate::tui::canvas::Canvas;
use crate::tui::context::{Context, Focus};
use crate::tui::features::vim::Vim;
use crate::tui::keymap::{Key, Lookup};
use crate::tui::layout::{BORDERS, framed_height, inner};
use crate::tui::scroll::Direction::{Backwards, Forwards};
use crate::tui::tabs::test;

const TASKS_WIDTH: u16 = 22;
const PAGE_WIDTH: u16 = 67;
const KEYS_WIDTH: usize = 17;
/// The frame keeps its size from page to page, and few pages are longer than this.
const ROWS: usize = 20;
const LEGEND: &str = "✓ clean  ~ chores  ! warning  ✗ error  i note  ● unsaved  · waiting";

const IN_LIST: &[Action] = &[
    Action::Open,
    Action::Find,
    Action::Sort,
    Action::Triage,
    Action::NextProblem,
    test::SHOW,
    Action::Build,
    Action::BuildAll,
    Action::New,
];
const IN_TEXT: &[Action] = &[
    Action::Edit(Editing::Insert),
    Action::Edit(Editing::Undo),
    Action::Save,
    Action::Explain,
    Action::Definition,
    Action::NextProblem,
    Action::Fix,
    test::SHOW,
    Action::MainLoop,
    Action::Schedule,
    Action::MoveLines(Backwards),
    Action::MoveLines(Forwards),
    Action::Vim(Vim::Leader),
];
const IN_PROBLEMS: &[Action] = &[
    Action::Open,
    Action::Explain,
    Action::Fix,
    Action::NextProblem,
    Action::Related(Forwards),
    Action::Triage,
];
const IN_TAB: &[Action] = &[Action::Find, Action::Zoom, Action::NextKernel];
const EVERYWHERE: &[Action] = &[
    Action::NextPane,
    Action::Back,
    Action::Palette,
    Action::Quit,
];

struct Page {
    task: &'static str,
    bindings: Vec<&'static Binding>,
}

pub struct Help {
    pages: Vec<Page>,
    current: usize,
    top: usize,
}

fn bindings_here(cx: &Context) -> Vec<&'static Binding> {
    let tab = cx.screen.tab;
    if cx.own_keys().is_some() {
        return tab.own_keys.iter().collect();
    }
    let mut bindings = Vec::new();
    let actions = match cx.screen.focus {
        Focus::List => IN_LIST,
        Focus::Problems => IN_PROBLEMS,
        Focus::Config => IN_TEXT,
        Focus::Tabs if cx.is_in_text() => IN_TEXT,
        Focus::Tabs => {
            bindings.extend(tab.bindings);
            IN_TAB
        }
    };
    for action in actions.iter().chain(EVERYWHERE) {
        bindings.extend(all_bindings().find(|binding| binding.action == *action));
    }
    bindings
}

fn area(cx: &Context) -> Rect {
    let screen = cx.screen.area;
    screen.centered(
        Constraint::Length(TASKS_WIDTH + PAGE_WIDTH + BORDERS),
        Constraint::Length(framed_height(ROWS, screen.height)),
    )
}

/// Returns the areas of the tasks and of the page. On a narrow screen the tasks give way.
fn columns(cx: &Context) -> [Rect; 2] {
    let inside = inner(area(cx));
    let tasks_width = if inside.width < TASKS_WIDTH + PAGE_WIDTH {
        0
    } else {
        TASKS_WIDTH
    };
    let widths = [Constraint::Length(tasks_width), Constraint::Fill(1)];
    Layout::horizontal(widths).areas(inside)
}

impl Help {
    pub fn new(cx: &Context) -> Self {
        let mut pages = vec![Page {
            task: "Here",
            bindings: bindings_here(cx),
        }];
        for group in groups().into_iter().filter(|group| !group.is_local) {
            pages.push(Page {
                task: group.heading,
                bindings: group.bindings,
            });
        }
        Self {
            pages,
            current: 0,
            top: 0,
        }
    }

    fn show(&mut self, page: usize) -> Response {
        self.current = page % self.pages.len();
        self.top = 0;
        Response::Used
    }

    /// How many rows of the page do not fit.
    fn overflow(&self, cx: &Context) -> usize {
        let rows = self.pages[self.current].bindings.len();
        rows.saturating_sub(inner(area(cx)).height.into())
    }
}

impl Overlay for Help {
    fn layer(&self) -> Layer {
        Layer::Reading
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match cx.keymap.look_up(&key.name) {
            Lookup::Action(Action::NextPane | Action::Move(Motion::Right)) => {
                self.show(self.current + 1)
            }
            Lookup::Action(Action::PreviousPane | Action::Move(Motion::Left)) => {
                self.show(self.current + self.pages.len() - 1)
            }
            _ => match rows_of_key(key, cx) {
                Some(rows) => self.on_wheel(rows, cx),
                None => Response::Close,
            },
        }
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) -> Response {
        let overflow = self.overflow(cx);
        // At either end of a page, the motion goes on to the next task.
        if rows > 0 && self.top >= overflow {
            return self.show((self.current + 1).min(self.pages.len() - 1));
        }
        if rows < 0 && self.top == 0 {
            return self.show(self.current.saturating_sub(1));
        }
        self.top = self.top.saturating_add_signed(rows).min(overflow);
        Response::Used
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) -> Response {
        let [tasks, _] = columns(cx);
        if !tasks.contains(at) {
            return Response::Close;
        }
        self.show(usize::from(at.y - tasks.y).min(self.pages.len() - 1))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let corner = if self.top < self.overflow(cx) {
            "j for more"
        } else {
            LEGEND
        };
        let title = format!("Keys: {} (Tab for the next)", self.pages[self.current].task);
        canvas.popup(area(cx), &title, corner);
        let [tasks, keys_area] = columns(cx);
        for (index, page) in self.pages.iter().enumerate() {
            let is_current = index == self.current;
            let task = if is_current {
                Span::styled(page.task, Style::new().bold())
            } else {
                canvas.faint(page.task)
            };
            canvas.row(tasks, index, vec![canvas.pointer(is_current), task]);
        }
        canvas.rule(tasks, Borders::RIGHT);

        let bindings = &self.pages[self.current].bindings;
        for (index, binding) in bindings.iter().skip(self.top).enumerate() {
            let mut keys = cx.keymap.keys_in(cx.key_scope(), binding.action).join(" ");
            if keys.is_empty() {
                keys = format!(":{}", binding.name);
            }
            let keys = canvas.accent(format!(" {keys:<KEYS_WIDTH$} "));
            canvas.row(keys_area, index, vec![keys, binding.meaning.into()]);
        }
    }
}
