//! The list of ways to finish the word at the cursor.

use ratatui::style::Style;

use super::{Layer, Overlay, Response, next_to_cursor};
use crate::ide::Completion;
use crate::tui::actions::Motion;
use crate::tui::canvas::{Canvas, clipped, escaped};
use crate::tui::context::Context;
use crate::tui::features::SUGGEST;
use crate::tui::keymap::Key;
use crate::tui::layout::{BORDERS, framed_height};

const MAX_ROWS: u16 = 8;
const MIN_WIDTH: usize = 20;
const MAX_NAME_WIDTH: usize = 48;
const MAX_DETAIL_WIDTH: usize = 56;

pub struct Completions {
    /// It has at least one choice.
    completion: Completion,
    /// The offset that the choices were made for.
    cursor: usize,
    chosen: usize,
    /// Enter breaks the line unless the user has asked for the list or moved in it.
    takes_enter: bool,
    name_width: usize,
    detail_width: usize,
}

impl Completions {
    pub fn new(completion: Completion, cursor: usize, was_asked_for: bool) -> Self {
        let mut name_width = 0;
        let mut detail_width = 0;
        for choice in &completion.choices {
            name_width = name_width.max(choice.text.len());
            detail_width = detail_width.max(choice.detail.len());
        }
        Self {
            completion,
            cursor,
            chosen: 0,
            takes_enter: was_asked_for,
            name_width: name_width.min(MAX_NAME_WIDTH),
            detail_width: detail_width.min(MAX_DETAIL_WIDTH),
        }
    }

    fn choose(&mut self, index: usize) -> Response {
        self.chosen = index % self.completion.choices.len();
        self.takes_enter = true;
        Response::Used
    }

    fn accept(&self, cx: &mut Context) -> Response {
        let text = &self.completion.choices[self.chosen].text;
        cx.change(|editor| editor.retype(self.completion.typed, text));
        // After a key of the config, its values are offered.
        if text.ends_with(": ") {
            cx.run(SUGGEST);
        }
        Response::Close
    }
}

impl Overlay for Completions {
    fn layer(&self) -> Layer {
        Layer::Completions
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match key.name.as_str() {
            "down" | "ctrl-n" => self.choose(self.chosen + 1),
            "up" | "ctrl-p" => self.choose(self.chosen + self.completion.choices.len() - 1),
            "tab" => self.accept(cx),
            "enter" if self.takes_enter => self.accept(cx),
            "backspace" | "ctrl-h" => {
                cx.change(|editor| editor.delete(Motion::Left));
                cx.run(SUGGEST);
                Response::Close
            }
            _ => Response::CloseAndPass,
        }
    }

    fn stays_open(&mut self, cx: &mut Context) -> bool {
        cx.is_typing
            && cx
                .shown()
                .is_some_and(|shown| shown.cursor() == self.cursor)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let Some(cursor) = cx.screen.cursor else {
            return;
        };
        let choices = &self.completion.choices;
        // The frame and the pointer stand before the word, so that the choices line up with it.
        let x = usize::from(cursor.position.x).saturating_sub(self.completion.typed + 2) as u16;
        let width = (self.name_width + self.detail_width + 6).max(MIN_WIDTH) as u16;
        let height = |most: u16| framed_height(choices.len(), most.min(MAX_ROWS + BORDERS));
        let area = next_to_cursor(cursor.position, cx.screen.area, x, width, height);
        let corner = format!("Tab  {}/{}", self.chosen + 1, choices.len());
        let inside = canvas.popup(area, "", &corner);
        canvas.menu(inside, self.chosen, choices.len(), |canvas, index| {
            let choice = &choices[index];
            let name = format!("{:width$}  ", choice.text, width = self.name_width);
            let detail = clipped(&choice.detail, self.detail_width, canvas.styles.faint);
            vec![escaped(&name, Style::new()), detail].into()
        });
    }
}
