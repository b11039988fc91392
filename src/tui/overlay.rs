//! What lies over the panes for a while: a page to read, places to pick from, a question to answer.

use ratatui::layout::{Constraint, Rect};

use super::palette::fuzzy;
use crate::ide::Place;
use crate::report::ide::place_label;
use crate::text::{Page, Tone};

const MAX_WIDTH: u16 = 124;

pub struct Sheet {
    pub page: Page,
    pub top: usize,
    /// It stands next to the cursor's line, and not in the middle.
    pub is_at_cursor: bool,
    /// The place in another file that it shows.
    pub about: Option<crate::diagnostic::Location>,
}

impl Sheet {
    pub fn new(page: Page, is_at_cursor: bool) -> Self {
        Self {
            page,
            top: 0,
            is_at_cursor,
            about: None,
        }
    }

    /// With the prose wrapped.
    pub fn rows(&self, width: u16) -> impl Iterator<Item = (Tone, std::borrow::Cow<'_, str>)> {
        self.page.lines.iter().flat_map(move |(tone, text)| {
            if *tone != Tone::Prose {
                return vec![(*tone, text.into())];
            }
            Page::prose_rows(text, usize::from(width).saturating_sub(4))
                .into_iter()
                .map(|row| (*tone, row.into()))
                .collect()
        })
    }

    /// Its border included, if that is no more than `most`.
    pub fn height(&self, width: u16, most: u16) -> u16 {
        (self.rows(width).take(most.into()).count() as u16)
            .saturating_add(2)
            .min(most)
    }

    /// In the middle of `screen`, with `more` rows under the text.
    pub fn centred(&self, screen: Rect, more: u16) -> Rect {
        let widest = self
            .page
            .lines
            .iter()
            .take(500)
            .filter(|(tone, _)| *tone != Tone::Prose)
            .map(|(_, text)| text.len())
            .max();
        let width = (widest.unwrap_or(0).clamp(70, MAX_WIDTH.into()) as u16 + 4).min(screen.width);
        let most = screen.height.saturating_sub(2 + more);
        screen.centered(
            Constraint::Length(width),
            Constraint::Length(self.height(width, most) + more),
        )
    }

    /// Returns whether all of it is in view anyway.
    pub fn scroll_by(&mut self, rows: isize, area: Rect) -> bool {
        let overflow = (self.rows(area.width).count() + 2).saturating_sub(area.height.into());
        self.top = self.top.saturating_add_signed(rows).min(overflow);
        overflow == 0
    }
}

#[derive(Default)]
pub struct Picker {
    pub title: String,
    pub places: Vec<Place>,
    /// Indices of those that pass the filter.
    pub shown: Vec<usize>,
    pub chosen: usize,
}

impl Picker {
    /// It starts at the last place at or before `line`.
    pub fn new(title: String, places: Vec<Place>, line: usize) -> Self {
        let chosen = places
            .iter()
            .rposition(|place| place.location.line <= line)
            .unwrap_or(0);
        Self {
            title,
            shown: (0..places.len()).collect(),
            places,
            chosen,
        }
    }

    pub fn narrow(&mut self, typed: &str) {
        let mut score = fuzzy(typed);
        let mut scored: Vec<_> = (0..self.places.len())
            .filter_map(|index| {
                Some((
                    std::cmp::Reverse(score(&place_label(&self.places[index]))?),
                    index,
                ))
            })
            .collect();
        scored.sort_unstable();
        (self.shown, self.chosen) = (scored.into_iter().map(|(_, index)| index).collect(), 0);
    }

    pub fn move_by(&mut self, rows: isize) {
        self.chosen = self
            .chosen
            .saturating_add_signed(rows)
            .min(self.shown.len().saturating_sub(1));
    }

    pub fn place(&self) -> Option<&Place> {
        self.shown
            .get(self.chosen)
            .map(|&index| &self.places[index])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Later,
    KeepMine,
    TakeDisk,
    Restore,
    Discard,
    SaveAndQuit,
    QuitUnsaved,
    Apply,
    ApplyAndRename,
    ApplyBroken,
    ApplyFix,
}

impl Choice {
    pub fn key_and_label(self) -> (char, &'static str) {
        match self {
            Self::Later => ('n', "not now"),
            Self::KeepMine => ('o', "overwrite it with mine"),
            Self::TakeDisk => ('r', "reload it; u undoes"),
            Self::Restore => ('r', "restore"),
            Self::Discard => ('d', "discard"),
            Self::SaveAndQuit => ('s', "save all and quit"),
            Self::QuitUnsaved => ('d', "discard and quit"),
            Self::Apply | Self::ApplyFix => ('a', "apply"),
            Self::ApplyAndRename => ('a', "apply, rename the file and save"),
            Self::ApplyBroken => ('f', "apply it with these errors"),
        }
    }
}

pub struct Dialog {
    pub sheet: Sheet,
    /// The first loses nothing.
    pub choices: Vec<Choice>,
    pub chosen: usize,
}

impl Dialog {
    /// The rows under the text.
    pub const BUTTON_ROWS: u16 = 2;

    pub fn new(page: Page, choices: impl Into<Vec<Choice>>) -> Self {
        Self {
            sheet: Sheet::new(page, false),
            choices: choices.into(),
            chosen: 0,
        }
    }
}
