//! Pages, dialogs, the picker and the completions.

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::code::cursor_position;
use super::{View, foreign};
use crate::ide::Candidate;
use crate::report::ide::place_label;
use crate::tui::app::{App, Prompt};
use crate::tui::layout::{Areas, inner};
use crate::tui::overlay::{Choice, Dialog, Sheet};

const COMPLETION_ROWS: u16 = 8;

pub(super) fn cursor_of(app: &App) -> Option<Position> {
    let editor = app.editor.as_ref().filter(|_| app.is_in_code())?;
    cursor_position(
        editor,
        inner(Areas::of(app).pane(app.focus)),
        app.shows_values,
    )
}

/// Below the cursor's row or, with more room there, above it. `height` gets the most rows that there can be.
fn beside(cursor: Position, screen: Rect, x: u16, width: u16, height: impl Fn(u16) -> u16) -> Rect {
    let (above, below) = (
        cursor.y.saturating_sub(1),
        screen.height.saturating_sub(cursor.y + 2),
    );
    let (width, wanted) = (width.min(screen.width), height(above.max(below)));
    let y = if wanted <= below {
        cursor.y + 1
    } else {
        cursor.y.saturating_sub(wanted)
    };
    Rect::new(x.min(screen.width - width), y, width, wanted).intersection(screen)
}

pub fn sheet_area(app: &App) -> Rect {
    let Some(sheet) = &app.sheet else {
        return Rect::default();
    };
    let Some(cursor) = cursor_of(app).filter(|_| sheet.is_at_cursor) else {
        return sheet.centred(app.screen, 0);
    };
    let pane = Areas::of(app).pane(app.focus);
    let width = pane
        .width
        .saturating_sub(2)
        .clamp(72, 130)
        .min(app.screen.width);
    beside(cursor, app.screen, pane.x + 1, width, |most| {
        sheet.height(width, most)
    })
}

pub fn buttons(dialog: &Dialog, screen: Rect) -> Vec<(Rect, Choice)> {
    let inside = inner(dialog.sheet.centred(screen, Dialog::BUTTON_ROWS));
    let mut x = inside.x + 1;
    let button = |choice: Choice| {
        let area = Rect::new(
            x,
            inside.bottom().saturating_sub(1),
            choice.key_and_label().1.len() as u16 + 5,
            1,
        );
        x += area.width + 1;
        (area.intersection(inside), choice)
    };
    dialog.choices.iter().copied().map(button).collect()
}

impl View<'_> {
    /// `more` rows at the bottom stay free.
    fn page(&mut self, sheet: &Sheet, area: Rect, more: u16, corner: &str) {
        let room = usize::from(area.height.saturating_sub(2 + more));
        let rows: Vec<_> = sheet
            .rows(area.width)
            .skip(sheet.top)
            .take(room + 1)
            .collect();
        let inside = self.overlay(
            area,
            &sheet.page.title,
            if rows.len() > room {
                "↓ for more"
            } else {
                corner
            },
        );
        let width = usize::from(inside.width).saturating_sub(1);
        for (row, (tone, text)) in rows.iter().take(room).enumerate() {
            let pieces = self.toned(*tone, text, width);
            self.row(inside, row, [vec![" ".into()], pieces].concat(), Vec::new());
        }
    }

    pub(super) fn sheets(&mut self) {
        let app = self.app;
        app.sheet
            .iter()
            .for_each(|sheet| self.page(sheet, sheet_area(app), 0, ""));
        let Some(dialog) = &app.dialog else { return };
        self.page(
            &dialog.sheet,
            dialog.sheet.centred(app.screen, Dialog::BUTTON_ROWS),
            Dialog::BUTTON_ROWS,
            "← → and Enter choose",
        );
        for (index, (area, choice)) in buttons(dialog, app.screen).into_iter().enumerate() {
            let ((key, label), is_chosen) = (choice.key_and_label(), index == dialog.chosen);
            let key = if app.is_typing { ' ' } else { key };
            let pieces = vec![
                Span::styled(
                    format!("{}{key} ", if is_chosen { '▶' } else { ' ' }),
                    self.look.accent.bold(),
                ),
                label.into(),
            ];
            self.row(area, 0, pieces, Vec::new());
            if is_chosen {
                self.buffer.set_style(area, self.look.selected);
            }
        }
    }

    /// Draws `chosen` and the rows around it.
    pub(super) fn choices(
        &mut self,
        inside: Rect,
        chosen: usize,
        total: usize,
        row: impl Fn(&Self, usize) -> [Vec<Span<'static>>; 2],
    ) {
        let height = usize::from(inside.height);
        let top = chosen
            .saturating_sub(height / 2)
            .min(total.saturating_sub(height));
        for index in top..total.min(top + height) {
            let ([left, right], cursor) = (
                row(self, index),
                Span::styled(if index == chosen { "▶" } else { " " }, self.look.accent),
            );
            let drawn = self.row(inside, index - top, [vec![cursor], left].concat(), right);
            if index == chosen {
                self.buffer.set_style(drawn, self.look.selected);
            }
        }
    }

    pub(super) fn picker(&mut self, footer: Rect) {
        let (picker, Some((Prompt::Pick, _))) = (&self.app.picker, &self.app.prompt) else {
            return;
        };
        let height = (picker.places.len() + 2).min(usize::from(footer.y) * 2 / 3) as u16;
        let area = Rect::new(0, footer.y - height, footer.width.min(130), height);
        let inside = self.overlay(
            area,
            &picker.title,
            &format!(
                "{}/{}",
                picker.shown.len().min(picker.chosen + 1),
                picker.shown.len()
            ),
        );
        self.choices(inside, picker.chosen, picker.shown.len(), |view, row| {
            let place = &picker.places[picker.shown[row]];
            let line = Span::styled(format!("{:>6}  ", place.location.line), view.look.faint);
            [
                [
                    vec![line],
                    view.assembly(&place_label(place), inside.width.into()),
                ]
                .concat(),
                Vec::new(),
            ]
        });
    }

    pub(super) fn completions(&mut self) {
        let Some(((completion, chosen, _), cursor)) =
            self.app.completion.as_ref().zip(cursor_of(self.app))
        else {
            return;
        };
        let all = &completion.choices;
        let widest = |part: fn(&Candidate) -> usize, most: usize| {
            all.iter().take(200).map(part).max().unwrap_or(0).min(most)
        };
        let (names, remarks) = (
            widest(|choice| choice.text.len(), 48),
            widest(|choice| choice.detail.len(), 56),
        );
        let height = |most: u16| (all.len().min(COMPLETION_ROWS.into()) as u16 + 2).min(most);
        let x = cursor
            .x
            .saturating_sub(completion.typed.min(200) as u16 + 2);
        let area = beside(
            cursor,
            self.app.screen,
            x,
            (names + remarks + 6).max(20) as u16,
            height,
        );
        let inside = self.overlay(area, "", &format!("Tab  {}/{}", chosen + 1, all.len()));
        self.choices(inside, *chosen, all.len(), |view, index| {
            let Candidate {
                text,
                detail: remark,
            } = &all[index];
            [
                vec![
                    foreign(&format!("{text:names$}  "), usize::MAX, Style::new()),
                    foreign(remark, remarks, view.look.faint),
                ],
                Vec::new(),
            ]
        });
    }
}
