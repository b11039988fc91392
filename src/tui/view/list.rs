//! The kernels, and under them the code objects.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{View, foreign};
use crate::diagnostic::{Severity, Tally};
use crate::driver::Outcome;
use crate::text::{byte_size, count};
use crate::tui::app::Pane;
use crate::tui::panes::{Entry, LibraryState, Order};

const SIZE_WIDTH: usize = 9;

impl View<'_> {
    pub(super) fn list(&mut self, area: Rect) {
        let (list, is_focused) = (&self.app.list, self.app.focus == Pane::List);
        let mut title = vec![self.title("Kernels", is_focused)];
        if !list.filter().is_empty() {
            title.push(foreign(
                &format!("/{} ", list.filter()),
                24,
                self.look.accent,
            ));
        }
        let order = match (list.order, list.is_reversed) {
            (Order::Name, false) => String::new(),
            (order, is_reversed) => {
                format!(
                    "by {}{}  ",
                    format!("{order:?}").to_lowercase(),
                    if is_reversed { ", reversed" } else { "" }
                )
            }
        };
        let rows = list.shown().len();
        let inside = self.frame(
            area,
            Some(Pane::List),
            title,
            &format!("{order}{}/{rows}", rows.min(list.scroll.cursor + 1)),
        );
        match rows {
            0 if !list.is_loaded() => {}
            0 if list.entries().is_empty() => self.placeholder(
                inside,
                "There is no .s file here. One that is added will appear.",
            ),
            0 if list.filter().is_empty() => {
                self.placeholder(inside, "No kernel is for the targets that --arch selects.")
            }
            0 => self.placeholder(inside, "No kernel matches. Esc clears the filter."),
            _ => {}
        }
        let target_width = list
            .entries()
            .iter()
            .filter_map(Entry::target)
            .map(|target| target.processor().len())
            .max()
            .unwrap_or(6);
        let runs = list
            .shown()
            .skip(list.scroll.top)
            .take(inside.height.into())
            .filter_map(Entry::last_run);
        let run_width = runs.map(|(text, _)| text.len() + 1).max().unwrap_or(0);
        let name_width = usize::from(inside.width)
            .saturating_sub(3 + 1 + run_width + target_width + SIZE_WIDTH + 1);
        for (row, entry) in list
            .shown()
            .skip(list.scroll.top)
            .take(inside.height.into())
            .enumerate()
        {
            let is_selected = list.scroll.top + row == list.scroll.cursor;
            let draft = self
                .app
                .editor_of(&entry.path)
                .map(|editor| &editor.draft)
                .filter(|draft| draft.is_modified());
            let tally = draft.map_or_else(|| entry.tally(), |draft| Tally::of(&draft.findings()));
            let (mark, mark_style) = self.status(entry, tally, draft.is_some());
            let left = vec![
                Span::styled(if is_selected { "▶" } else { " " }, self.look.accent),
                Span::styled(mark, mark_style),
                Span::styled(if draft.is_some() { "●" } else { " " }, self.look.accent),
                foreign(
                    &entry.short_name.fitted(name_width),
                    name_width,
                    if is_selected {
                        Style::new().bold()
                    } else {
                        Style::new()
                    },
                ),
            ];
            let (size, size_style) = match (
                tally.errors,
                draft.map_or(entry.size(), |draft| {
                    draft.checked().and_then(|checked| checked.size)
                }),
            ) {
                (errors @ 1.., _) => (count(errors, "error"), mark_style),
                (_, Some(bytes)) => (byte_size(bytes), Style::new()),
                _ => (
                    if entry.checked.is_some() { "-" } else { "" }.to_owned(),
                    self.look.faint,
                ),
            };
            let target = entry.target().map_or("", |target| target.processor());
            let (run, has_failed) = entry.last_run().unwrap_or_default();
            let right = vec![
                Span::styled(
                    format!("{run:run_width$}"),
                    if has_failed {
                        self.look.severity(Severity::Error).1
                    } else {
                        self.look.success
                    },
                ),
                Span::styled(format!("{target:<target_width$} "), self.look.faint),
                Span::styled(format!("{size:>SIZE_WIDTH$}"), size_style),
            ];
            let drawn = self.row(inside, row, left, right);
            if is_selected && is_focused {
                self.buffer.set_style(drawn, self.look.selected);
            }
        }
    }

    fn status(&self, entry: &Entry, tally: Tally, is_draft: bool) -> (&'static str, Style) {
        match tally.status() {
            _ if entry.is_checking => self.look.spinner(self.app.spinner),
            Some(severity) => self.look.severity(severity),
            None if is_draft || entry.checked.is_some() => ("✓", self.look.success),
            None => ("·", self.look.faint),
        }
    }

    /// A mark and a few words.
    pub(super) fn library_state(&self, state: &LibraryState) -> [Span<'static>; 2] {
        let ((mark, style), words) = match state {
            LibraryState::Waiting => (self.look.spinner(self.app.spinner), "validating".to_owned()),
            LibraryState::Running(stage) => {
                (self.look.spinner(self.app.spinner), stage.to_string())
            }
            LibraryState::Finished(Outcome::Built { sizes, .. }) => {
                (("✓", self.look.success), sizes.to_string())
            }
            LibraryState::Finished(Outcome::Failed(reason)) => {
                (self.look.severity(Severity::Error), reason.clone())
            }
            LibraryState::Cancelled => (("-", self.look.faint), "cancelled".to_owned()),
        };
        [
            Span::styled(mark, style),
            foreign(&words, 24, if mark == "✓" { Style::new() } else { style }),
        ]
    }

    pub(super) fn libraries(&mut self, area: Rect) {
        let rows = &self.app.libraries.rows;
        let hidden = rows
            .len()
            .saturating_sub(area.height.saturating_sub(2).into());
        let corner = if hidden > 0 {
            format!("{hidden} more in the log")
        } else {
            String::new()
        };
        let inside = self.frame(area, None, vec![self.title("Code objects", false)], &corner);
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by_key(|(_, (_, is_alone))| !is_alone);
        for (row, (id, (state, is_alone))) in rows.into_iter().enumerate() {
            let [mark, words] = self.library_state(state);
            let room = usize::from(inside.width)
                .saturating_sub(words.width() + id.target.processor().len() + 5);
            let kernel = self
                .app
                .list
                .entries()
                .iter()
                .find(|entry| *is_alone && entry.name == id.name);
            let name = match kernel {
                Some(entry) => entry.short_name.fitted(room),
                None if id.is_default() => "library".to_owned(),
                None => id.name.clone(),
            };
            let left = vec![
                " ".into(),
                mark,
                format!(" {} ", id.target).into(),
                foreign(&name, room, self.look.faint),
            ];
            self.row(inside, row, left, vec![words]);
        }
    }
}
