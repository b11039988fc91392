//! A page to read, in the middle of the screen or next to the cursor.

use std::borrow::Cow;

use ratatui::layout::{Constraint, Position, Rect};

use super::{Layer, Overlay, Response, next_to_cursor, rows_of_key};
use crate::diagnostic::Location;
use crate::text::{Page, Tone};
use crate::tui::actions::Action;
use crate::tui::canvas::Canvas;
use crate::tui::context::{Context, Effect};
use crate::tui::keymap::{Key, Lookup};
use crate::tui::layout::{BORDERS, framed_height};

const MIN_TEXT_WIDTH: usize = 70;
const MAX_TEXT_WIDTH: usize = 124;
/// The columns of the frame and of the blank on each side.
const MARGINS: u16 = 4;
/// This many lines decide the width, since a page can be long and is measured for each frame.
const MEASURED_LINES: usize = 500;

/// A page in a frame, which scrolls.
pub(super) struct FramedPage {
    pub page: Page,
    top: usize,
    /// The rows under the text that are kept for something else.
    reserved_rows: u16,
}

impl FramedPage {
    pub fn new(page: Page, reserved_rows: u16) -> Self {
        Self {
            page,
            top: 0,
            reserved_rows,
        }
    }

    /// The lines of the page, with prose wrapped for a frame of this width.
    fn rows(&self, width: u16) -> impl Iterator<Item = (Tone, Cow<'_, str>)> {
        self.page.lines.iter().flat_map(move |(tone, text)| {
            if *tone != Tone::Prose {
                return vec![(*tone, text.into())];
            }
            let rows = Page::prose_rows(text, width.saturating_sub(MARGINS).into());
            rows.into_iter().map(|row| (*tone, row.into())).collect()
        })
    }

    fn height(&self, width: u16, most: u16) -> u16 {
        let rows = self.rows(width).take(most.into()).count();
        framed_height(rows + usize::from(self.reserved_rows), most)
    }

    pub fn centred(&self, screen: Rect) -> Rect {
        let mut widest = MIN_TEXT_WIDTH;
        for (tone, text) in self.page.lines.iter().take(MEASURED_LINES) {
            if *tone != Tone::Prose {
                widest = widest.max(text.len());
            }
        }
        let width = (widest.min(MAX_TEXT_WIDTH) as u16 + MARGINS).min(screen.width);
        // The header and the footer stay in view.
        let height = self.height(width, screen.height.saturating_sub(2));
        screen.centered(Constraint::Length(width), Constraint::Length(height))
    }

    fn visible_rows(&self, area: Rect) -> usize {
        area.height
            .saturating_sub(BORDERS + self.reserved_rows)
            .into()
    }

    /// Returns whether there is more text than fits.
    pub fn scroll_by(&mut self, rows: isize, area: Rect) -> bool {
        let overflow = self
            .rows(area.width)
            .count()
            .saturating_sub(self.visible_rows(area));
        self.top = self.top.saturating_add_signed(rows).min(overflow);
        overflow > 0
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, corner: &str) {
        let visible = self.visible_rows(area);
        let rows: Vec<_> = self
            .rows(area.width)
            .skip(self.top)
            .take(visible + 1)
            .collect();
        let corner = if rows.len() > visible {
            "↓ for more"
        } else {
            corner
        };
        let inside = canvas.popup(area, &self.page.title, corner);
        let width = usize::from(inside.width).saturating_sub(1);
        for (index, (tone, text)) in rows.iter().take(visible).enumerate() {
            canvas.padded_row(inside, index, canvas.toned(*tone, text, width));
        }
    }
}

pub struct Sheet {
    text: FramedPage,
    is_at_cursor: bool,
    /// The place in another file that it shows.
    location: Option<Location>,
}

impl Sheet {
    pub fn centred(page: Page) -> Self {
        Self {
            text: FramedPage::new(page, 0),
            is_at_cursor: false,
            location: None,
        }
    }

    /// A key that closes such a sheet also does what it usually does.
    pub fn at_cursor(page: Page) -> Self {
        Self {
            is_at_cursor: true,
            ..Self::centred(page)
        }
    }

    /// The key for the user's own editor opens `location`.
    pub fn about(location: Location, page: Page) -> Self {
        Self {
            location: Some(location),
            ..Self::at_cursor(page)
        }
    }

    fn area(&self, cx: &Context) -> Rect {
        let screen = cx.screen.area;
        match cx.screen.cursor {
            Some(cursor) if self.is_at_cursor => {
                let width = cursor.pane.width.clamp(72, 130).min(screen.width);
                let height = |most| self.text.height(width, most);
                next_to_cursor(cursor.position, screen, cursor.pane.x, width, height)
            }
            _ => self.text.centred(screen),
        }
    }
}

impl Overlay for Sheet {
    fn layer(&self) -> Layer {
        Layer::Reading
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        if cx.is_typing && key.character.is_some() {
            return Response::CloseAndPass;
        }
        if let Some(rows) = rows_of_key(key, cx)
            && self.text.scroll_by(rows, self.area(cx))
        {
            return Response::Used;
        }
        // A sheet about another file takes the editor's key, which the text would hide.
        match cx.keymap.look_up(&key.name) {
            Lookup::Action(Action::Editor) => {
                let Some(location) = self.location.take() else {
                    return Response::CloseAndPass;
                };
                cx.effects.push(Effect::Edit {
                    path: location.file,
                    line: location.line,
                });
                Response::Close
            }
            Lookup::Action(Action::Back | Action::Explain | Action::Open | Action::Quit) => {
                Response::Close
            }
            _ if self.is_at_cursor => Response::CloseAndPass,
            _ => Response::Close,
        }
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) -> Response {
        if self.text.scroll_by(rows, self.area(cx)) {
            Response::Used
        } else {
            Response::CloseAndPass
        }
    }

    fn on_click(&mut self, _at: Position, _cx: &mut Context) -> Response {
        Response::Close
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        self.text.draw(canvas, self.area(cx), "");
    }
}
