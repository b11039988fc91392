//! A line that the user types in the bottom row.

use ratatui::layout::Position;

use super::{Layer, Overlay, PAGE_ROWS, Response};
use crate::tui::actions::{Action, Motion};
use crate::tui::context::Context;
use crate::tui::keymap::Key;

pub struct PromptLine {
    pub label: &'static str,
    pub text: String,
}

/// What a key means to a prompt.
pub(super) enum PromptEvent {
    Changed,
    Accepted,
    Cancelled,
    /// The user moves through what the prompt offers.
    Moved(Motion),
    Ignored,
}

/// How many rows a [`PromptEvent::Moved`] goes.
pub(super) fn rows_of(motion: Motion) -> isize {
    motion.rows(PAGE_ROWS).unwrap_or(0)
}

impl PromptLine {
    pub(super) fn new(label: &'static str, text: &str) -> Self {
        Self {
            label,
            text: text.to_owned(),
        }
    }

    pub(super) fn on_key(&mut self, key: &Key) -> PromptEvent {
        match key.name.as_str() {
            "enter" => return PromptEvent::Accepted,
            "esc" | "ctrl-c" => return PromptEvent::Cancelled,
            "up" | "ctrl-p" | "shift-tab" => return PromptEvent::Moved(Motion::Up),
            "down" | "ctrl-n" | "tab" => return PromptEvent::Moved(Motion::Down),
            "pageup" => return PromptEvent::Moved(Motion::PageUp),
            "pagedown" => return PromptEvent::Moved(Motion::PageDown),
            "backspace" | "ctrl-h" => _ = self.text.pop(),
            "ctrl-u" => self.text.clear(),
            "ctrl-w" => {
                let last_blank = self.text.trim_end().rfind(' ');
                self.text.truncate(last_blank.map_or(0, |blank| blank + 1));
            }
            _ => match key.character {
                Some(character) => self.text.push(character),
                None => return PromptEvent::Ignored,
            },
        }
        PromptEvent::Changed
    }

    /// Only the first line is taken.
    pub(super) fn paste(&mut self, text: &str) {
        self.text += text.split(['\r', '\n']).next().unwrap_or_default();
    }
}

/// A prompt whose text goes to a component, as the argument of an action, while it is typed.
pub struct Prompt {
    line: PromptLine,
    on_change: Action,
    on_accept: Option<Action>,
    moves_in_pane: bool,
}

impl Prompt {
    /// The keys that move go on working in the focused pane.
    pub fn filter(text: &str, on_change: Action) -> Self {
        Self {
            line: PromptLine::new(" filter /", text),
            on_change,
            on_accept: None,
            moves_in_pane: true,
        }
    }

    pub fn search(on_change: Action, on_accept: Action) -> Self {
        Self {
            line: PromptLine::new(" search /", ""),
            on_change,
            on_accept: Some(on_accept),
            moves_in_pane: false,
        }
    }

    fn report_change(&self, cx: &mut Context) {
        cx.run_with(self.on_change, vec![self.line.text.clone()]);
    }

    fn accept(&self, cx: &mut Context) {
        if let Some(action) = self.on_accept {
            cx.run(action);
        }
    }
}

impl Overlay for Prompt {
    fn layer(&self) -> Layer {
        Layer::Prompt
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match self.line.on_key(key) {
            PromptEvent::Changed => self.report_change(cx),
            PromptEvent::Moved(motion) if self.moves_in_pane => cx.run(Action::Move(motion)),
            PromptEvent::Moved(_) | PromptEvent::Ignored => {}
            PromptEvent::Accepted => {
                self.accept(cx);
                return Response::Close;
            }
            PromptEvent::Cancelled => {
                self.line.text.clear();
                self.report_change(cx);
                return Response::Close;
            }
        }
        Response::Used
    }

    fn on_paste(&mut self, text: &str, cx: &mut Context) -> Response {
        self.line.paste(text);
        self.report_change(cx);
        Response::Used
    }

    fn on_wheel(&mut self, _rows: isize, _cx: &mut Context) -> Response {
        Response::Pass
    }

    fn on_click(&mut self, _at: Position, cx: &mut Context) -> Response {
        self.accept(cx);
        Response::CloseAndPass
    }

    fn prompt_line(&self) -> Option<&PromptLine> {
        Some(&self.line)
    }
}
