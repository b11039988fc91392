//! A list of places in the code, which typing narrows.

use std::cmp::Reverse;

use super::prompt::{PromptEvent, rows_of};
use super::{Layer, Overlay, PromptLine, Response, above_footer};
use crate::ide::Place;
use crate::report::ide::place_label;
use crate::tui::canvas::Canvas;
use crate::tui::context::Context;
use crate::tui::features::go_to_location;
use crate::tui::fuzzy::Fuzzy;
use crate::tui::keymap::Key;
use crate::tui::layout::framed_height;
use crate::tui::scroll::moved_within;

const WIDTH: u16 = 130;

pub struct Picker {
    title: String,
    line: PromptLine,
    places: Vec<Place>,
    /// The indices of the places that match the text, the best first.
    offered: Vec<usize>,
    chosen: usize,
}

impl Picker {
    /// It starts on the last place at or before `line`.
    pub fn new(title: String, places: Vec<Place>, line: usize) -> Self {
        let nearest = places.iter().rposition(|place| place.location.line <= line);
        Self {
            title,
            line: PromptLine::new(" narrow /", ""),
            offered: (0..places.len()).collect(),
            places,
            chosen: nearest.unwrap_or(0),
        }
    }

    fn match_again(&mut self) {
        let mut fuzzy = Fuzzy::new(&self.line.text);
        let mut ranked = Vec::new();
        for (index, place) in self.places.iter().enumerate() {
            if let Some(score) = fuzzy.score(&place_label(place)) {
                ranked.push((Reverse(score), index));
            }
        }
        ranked.sort_unstable();
        self.offered = ranked.into_iter().map(|(_, index)| index).collect();
        self.chosen = 0;
    }

    fn move_by(&mut self, rows: isize) {
        self.chosen = moved_within(self.chosen, rows, self.offered.len());
    }
}

impl Overlay for Picker {
    fn layer(&self) -> Layer {
        Layer::Prompt
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match self.line.on_key(key) {
            PromptEvent::Changed => self.match_again(),
            PromptEvent::Moved(motion) => self.move_by(rows_of(motion)),
            PromptEvent::Ignored => {}
            PromptEvent::Cancelled => return Response::Close,
            PromptEvent::Accepted => {
                if let Some(&index) = self.offered.get(self.chosen) {
                    go_to_location(&self.places[index].location, cx);
                }
                return Response::Close;
            }
        }
        Response::Used
    }

    fn on_paste(&mut self, text: &str, _cx: &mut Context) -> Response {
        self.line.paste(text);
        self.match_again();
        Response::Used
    }

    fn on_wheel(&mut self, rows: isize, _cx: &mut Context) -> Response {
        self.move_by(rows);
        Response::Used
    }

    fn prompt_line(&self) -> Option<&PromptLine> {
        Some(&self.line)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let screen = cx.screen.area;
        let most = screen.height.saturating_sub(1).saturating_mul(2) / 3;
        let area = above_footer(screen, WIDTH, framed_height(self.places.len(), most));
        let count = self.offered.len();
        let corner = format!("{}/{count}", count.min(self.chosen + 1));
        let inside = canvas.popup(area, &self.title, &corner);
        canvas.menu(inside, self.chosen, count, |canvas, row| {
            let place = &self.places[self.offered[row]];
            let mut spans = vec![canvas.faint(format!("{:>6}  ", place.location.line))];
            spans.extend(canvas.assembly(&place_label(place), inside.width.into()));
            spans.into()
        });
    }
}
