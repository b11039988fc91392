//! What lies over the panes for a while: a page to read, a line to type, a question to answer.

mod completions;
mod dialog;
mod help;
mod palette;
mod picker;
mod prompt;
mod sheet;
mod triage;

use std::collections::{BTreeMap, VecDeque};

use ratatui::layout::{Position, Rect};

pub use completions::Completions;
pub use dialog::Dialog;
pub use help::Help;
pub use palette::{Palette, ask_for_arguments};
pub use picker::Picker;
pub use prompt::{Prompt, PromptLine};
pub use sheet::Sheet;
pub use triage::Triage;

use super::actions::Action;
use super::canvas::Canvas;
use super::component::Handled;
use super::context::Context;
use super::keymap::{Key, Lookup};

/// How many rows a page key moves in an overlay.
const PAGE_ROWS: isize = 10;

/// A later layer lies over the earlier ones, and gets input before them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Completions,
    Reading,
    Prompt,
    Dialog,
}

/// What an overlay has done with some input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Response {
    Used,
    /// It has used the input, and closes.
    Close,
    /// The input is for what lies below.
    Pass,
    CloseAndPass,
}

pub trait Overlay {
    fn layer(&self) -> Layer;

    /// A new overlay replaces the one of its layer that has its topic. Otherwise it waits behind.
    fn topic(&self) -> &str {
        ""
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response;

    fn on_paste(&mut self, _text: &str, _cx: &mut Context) -> Response {
        Response::CloseAndPass
    }

    fn on_wheel(&mut self, _rows: isize, _cx: &mut Context) -> Response {
        Response::CloseAndPass
    }

    fn on_click(&mut self, _at: Position, _cx: &mut Context) -> Response {
        Response::CloseAndPass
    }

    /// Catches up with the context, and returns whether there is still a reason to show it.
    fn stays_open(&mut self, _cx: &mut Context) -> bool {
        true
    }

    /// What it has the user type in the bottom row.
    fn prompt_line(&self) -> Option<&PromptLine> {
        None
    }

    fn draw(&self, _canvas: &mut Canvas<'_>, _cx: &Context) {}
}

/// Only the first overlay of each layer is shown.
#[derive(Default)]
pub struct Overlays(BTreeMap<Layer, VecDeque<Box<dyn Overlay>>>);

impl Overlays {
    pub fn open(&mut self, overlay: Box<dyn Overlay>) {
        let queue = self.0.entry(overlay.layer()).or_default();
        match queue.iter_mut().find(|old| old.topic() == overlay.topic()) {
            Some(old) => *old = overlay,
            None => queue.push_back(overlay),
        }
    }

    /// Offers some input to each shown overlay from the top down, until one uses it.
    pub fn offer(&mut self, mut input: impl FnMut(&mut dyn Overlay) -> Response) -> Handled {
        for queue in self.0.values_mut().rev() {
            let Some(overlay) = queue.front_mut() else {
                continue;
            };
            let response = input(overlay.as_mut());
            if matches!(response, Response::Close | Response::CloseAndPass) {
                queue.pop_front();
            }
            if matches!(response, Response::Used | Response::Close) {
                return Handled::Yes;
            }
        }
        Handled::No
    }

    pub fn settle(&mut self, cx: &mut Context) {
        for queue in self.0.values_mut() {
            queue.retain_mut(|overlay| overlay.stays_open(cx));
        }
    }

    fn shown(&self) -> impl Iterator<Item = &dyn Overlay> {
        self.0
            .values()
            .filter_map(|queue| Some(queue.front()?.as_ref()))
    }

    pub fn has_dialog(&self) -> bool {
        self.shown().any(|overlay| overlay.layer() == Layer::Dialog)
    }

    pub fn prompt_line(&self) -> Option<&PromptLine> {
        self.shown().find_map(Overlay::prompt_line)
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        for overlay in self.shown() {
            overlay.draw(canvas, cx);
        }
    }
}

/// How many rows a key scrolls, if it is bound to a motion up or down.
fn rows_of_key(key: &Key, cx: &Context) -> Option<isize> {
    match cx.keymap.look_up(&key.name) {
        Lookup::Action(Action::Move(motion)) => motion.rows(PAGE_ROWS),
        _ => None,
    }
}

/// An area below the cursor's row or, with more room there, above it. `height` is given the most
/// rows that there is room for.
fn next_to_cursor(
    cursor: Position,
    screen: Rect,
    x: u16,
    width: u16,
    height: impl Fn(u16) -> u16,
) -> Rect {
    let above = cursor.y.saturating_sub(1);
    let below = screen.height.saturating_sub(cursor.y + 2);
    let width = width.min(screen.width);
    let height = height(above.max(below));
    let y = if height <= below {
        cursor.y + 1
    } else {
        cursor.y.saturating_sub(height)
    };
    Rect::new(x.min(screen.width - width), y, width, height).intersection(screen)
}

/// An area on the left that ends just above the bottom row.
fn above_footer(screen: Rect, width: u16, height: u16) -> Rect {
    let footer = screen.height.saturating_sub(1);
    let height = height.min(footer);
    Rect::new(0, footer - height, width.min(screen.width), height)
}
