//! What the parts of the workbench have in common. Each owns its state, its keys and its drawing,
//! and reaches the others only through the [`Context`].

use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::canvas::{Canvas, Spans};
use super::context::Context;
use crate::workspace::live::Update;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handled {
    Yes,
    No,
}

pub trait Component {
    /// Gets the actions that the focused pane has left, until one component handles it.
    /// `arguments` are the words after the command in the palette.
    fn on_command(&mut self, _action: Action, _arguments: &[&str], _cx: &mut Context) -> Handled {
        Handled::No
    }

    /// Sees each update before the context takes it in.
    fn on_update(&mut self, _update: &Update, _cx: &mut Context) {}

    /// Catches up with the context and takes the answers to its requests. This runs after each
    /// event and before each frame, so it must be cheap when nothing has changed.
    fn settle(&mut self, _cx: &mut Context) {}
}

/// A component that fills a frame on the screen, and can have the focus.
pub trait Pane: Component {
    /// Gets each action first while it has the focus.
    fn on_action(&mut self, _action: Action, _cx: &mut Context) -> Handled {
        Handled::No
    }

    fn move_by(&mut self, rows: isize, cx: &mut Context);

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) {
        self.move_by(rows, cx);
    }

    /// `at` is a position on the screen, inside the pane.
    fn on_click(&mut self, _at: Position, _cx: &mut Context) {}

    fn on_drag(&mut self, _at: Position, _cx: &mut Context) {}

    /// Brings its cursor into `area`, which is the inside of its frame and may be empty.
    fn fit(&mut self, area: Rect, cx: &mut Context);

    /// What stands in the top of its frame. A tab's title is drawn for it.
    fn title(&self, _canvas: &Canvas<'_>, _cx: &Context) -> Spans {
        Spans::new()
    }

    /// What stands in the lower right corner of its frame.
    fn corner(&self, _cx: &Context) -> String {
        String::new()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context);
}

/// An action that the bottom row offers.
pub struct Hint {
    pub action: Action,
    pub label: String,
}

#[derive(Default)]
pub struct Hints(pub Vec<Hint>);

impl Hints {
    pub fn add(&mut self, action: Action, label: &str) {
        self.0.push(Hint {
            action,
            label: label.to_owned(),
        });
    }
}
