//! Clicks, drags and the wheel.

use std::time::{Duration, Instant};

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::app::{App, Pane, Prompt, Tab};
use super::layout::{Areas, inner};
use super::view;

const WHEEL_ROWS: isize = 3;
const DOUBLE_CLICK: Duration = Duration::from_millis(400);

impl App {
    pub fn on_mouse(&mut self, mouse: MouseEvent) {
        self.completes = None;
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollUp => self.turn_wheel(at, -WHEEL_ROWS),
            MouseEventKind::ScrollDown => self.turn_wheel(at, WHEEL_ROWS),
            MouseEventKind::Down(MouseButton::Left) => self.click(at),
            MouseEventKind::Drag(MouseButton::Left)
                if self.is_in_code() && self.last_click.is_some() =>
            {
                self.drag(at)
            }
            _ => {}
        }
    }

    fn pane_at(&self, at: Position) -> Option<Pane> {
        let areas = Areas::of(self);
        Pane::ALL
            .into_iter()
            .find(|&pane| areas.pane(pane).contains(at))
    }

    fn turn_wheel(&mut self, at: Position, rows: isize) {
        if self.scroll_overlay(rows) || self.dialog.is_some() {
            return;
        }
        (self.sheet, self.completion) = (None, None);
        match (self.pane_at(at), &mut self.editor) {
            _ if matches!(self.prompt, Some((Prompt::Pick | Prompt::Palette(_), _))) => {
                self.move_in_prompt(rows)
            }
            (Some(Pane::List), _) => self.list.move_by(rows.signum()),
            (Some(Pane::Problems), _) => self.problems.move_by(rows.signum()),
            (Some(Pane::Main), _) if self.tab == Tab::Log => self.log.scroll_by(rows),
            (Some(Pane::Main), _) if self.tab != Tab::Assembly => self.scroll_tab(rows),
            (Some(pane), Some(editor)) => {
                let was_in_config = std::mem::replace(&mut editor.in_config, pane == Pane::Config);
                let row = editor.code_mut().scroll_by(rows);
                editor.go_to_row(row);
                editor.in_config = was_in_config;
            }
            _ => {}
        }
    }

    fn drag(&mut self, at: Position) {
        let area = inner(Areas::of(self).pane(self.focus));
        if let Some(editor) = &mut self.editor {
            editor.click(
                at.y as isize - area.y as isize,
                at.x.saturating_sub(area.x).into(),
                true,
                false,
                self.shows_values,
            );
        }
    }

    fn click(&mut self, at: Position) {
        let earlier = self.last_click.take();
        if let Some(dialog) = &self.dialog {
            let pressed = view::buttons(dialog, self.screen)
                .into_iter()
                .find(|(area, _)| area.contains(at));
            return pressed
                .into_iter()
                .for_each(|(_, choice)| self.answer_dialog(choice));
        }
        if self.help.take().is_some() || self.sheet.take().is_some() {
            return;
        }
        let Some(pane) = self.pane_at(at) else { return };
        let (area, was_focused) = (Areas::of(self).pane(pane), self.focus == pane);
        let row = usize::from(at.y.saturating_sub(inner(area).y));
        (self.focus, self.prompt, self.notice, self.completion) = (pane, None, None, None);
        match pane {
            Pane::Main if at.y == area.y => {
                self.show_tab(view::tab_at(at.x - area.x).unwrap_or(self.tab))
            }
            _ if !inner(area).contains(at) => {}
            Pane::List => self.list.select_row(self.list.scroll.top + row),
            Pane::Problems => {
                self.problems.click(row, inner(area).width);
                self.show_problem();
            }
            _ if self.is_in_tab() => self.click_in_tab(at, inner(area)),
            _ if self.is_in_code() => {
                let is_second = earlier
                    .is_some_and(|(there, then)| there == at && then.elapsed() < DOUBLE_CLICK);
                if let Some(editor) = &mut self.editor {
                    editor.in_config = pane == Pane::Config;
                    editor.click(
                        row as isize,
                        (at.x - inner(area).x).into(),
                        false,
                        is_second,
                        self.shows_values,
                    );
                }
                // The panes change size with the focus, and a drag would then select what was not meant.
                self.last_click = (was_focused
                    || Areas::of(self).pane(pane).as_position() == area.as_position())
                .then(|| (at, Instant::now()));
            }
            _ => {}
        }
    }
}
