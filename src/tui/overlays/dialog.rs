//! A question that must be answered before anything else is done.

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use super::sheet::FramedPage;
use super::{Layer, Overlay, Response, rows_of_key};
use crate::text::Page;
use crate::tui::canvas::Canvas;
use crate::tui::context::Context;
use crate::tui::keymap::Key;
use crate::tui::layout::inner;

/// The buttons and the blank row above them.
const BUTTON_ROWS: u16 = 2;
/// A button has a pointer, its key and a blank before its label, and two blanks after it.
const BUTTON_PADDING: u16 = 5;

struct Button {
    key: char,
    label: &'static str,
    press: Box<dyn FnOnce(&mut Context)>,
}

/// It may change the dialog's page, and returns whether the question still stands.
type Watcher = Box<dyn FnMut(&mut Page, &mut Context) -> bool>;

pub struct Dialog {
    text: FramedPage,
    topic: String,
    buttons: Vec<Button>,
    chosen: usize,
    watcher: Option<Watcher>,
}

impl Dialog {
    /// Its first button does nothing, and is what Esc presses.
    pub fn new(page: Page) -> Self {
        let first_line = page.lines.first().map_or("", |(_, text)| text);
        let dialog = Self {
            topic: format!("{}: {first_line}", page.title),
            text: FramedPage::new(page, BUTTON_ROWS),
            buttons: Vec::new(),
            chosen: 0,
            watcher: None,
        };
        dialog.button('n', "not now", |_| {})
    }

    /// Sets the topic, which distinguishes dialogs that have the same title and first line.
    pub fn about(self, topic: String) -> Self {
        Self { topic, ..self }
    }

    pub fn button(
        mut self,
        key: char,
        label: &'static str,
        press: impl FnOnce(&mut Context) + 'static,
    ) -> Self {
        self.buttons.push(Button {
            key,
            label,
            press: Box::new(press),
        });
        self
    }

    /// `watcher` runs whenever the workbench settles. The dialog closes once it returns false.
    pub fn watch(mut self, watcher: impl FnMut(&mut Page, &mut Context) -> bool + 'static) -> Self {
        self.watcher = Some(Box::new(watcher));
        self
    }

    fn press(&mut self, index: usize, cx: &mut Context) -> Response {
        (self.buttons.remove(index).press)(cx);
        Response::Close
    }

    fn button_areas(&self, screen: Rect) -> Vec<Rect> {
        let inside = inner(self.text.centred(screen));
        let y = inside.bottom().saturating_sub(1);
        let mut x = inside.x + 1;
        let mut areas = Vec::new();
        for button in &self.buttons {
            let width = button.label.len() as u16 + BUTTON_PADDING;
            areas.push(Rect::new(x, y, width, 1).intersection(inside));
            x += width + 1;
        }
        areas
    }
}

impl Overlay for Dialog {
    fn layer(&self) -> Layer {
        Layer::Dialog
    }

    fn topic(&self) -> &str {
        &self.topic
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        // While the user is typing in the editor, a letter must not press a button.
        if !cx.is_typing
            && let Some(index) = self
                .buttons
                .iter()
                .position(|button| key.character == Some(button.key))
        {
            return self.press(index, cx);
        }
        let count = self.buttons.len();
        match key.name.as_str() {
            "esc" | "ctrl-c" => return self.press(0, cx),
            "enter" => return self.press(self.chosen, cx),
            "right" | "tab" => self.chosen = (self.chosen + 1) % count,
            "left" | "shift-tab" => self.chosen = (self.chosen + count - 1) % count,
            _ => return self.on_wheel(rows_of_key(key, cx).unwrap_or(0), cx),
        }
        Response::Used
    }

    fn on_paste(&mut self, _text: &str, _cx: &mut Context) -> Response {
        Response::Used
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) -> Response {
        self.text.scroll_by(rows, self.text.centred(cx.screen.area));
        Response::Used
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) -> Response {
        let areas = self.button_areas(cx.screen.area);
        match areas.iter().position(|area| area.contains(at)) {
            Some(index) => self.press(index, cx),
            None => Response::Used,
        }
    }

    fn stays_open(&mut self, cx: &mut Context) -> bool {
        match &mut self.watcher {
            Some(watcher) => watcher(&mut self.text.page, cx),
            None => true,
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let screen = cx.screen.area;
        self.text
            .draw(canvas, self.text.centred(screen), "← → and Enter choose");
        for (index, area) in self.button_areas(screen).into_iter().enumerate() {
            let button = &self.buttons[index];
            let pointer = if index == self.chosen { '▶' } else { ' ' };
            let key = if cx.is_typing { ' ' } else { button.key };
            let start = Span::styled(format!("{pointer}{key} "), canvas.styles.accent.bold());
            canvas.row(area, 0, vec![start, button.label.into()]);
            if index == self.chosen {
                canvas.shade_row(area, 0, canvas.styles.selected);
            }
        }
    }
}
