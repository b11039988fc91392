//! The problems and the log.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{View, foreign};
use crate::diagnostic::{Severity, Tally};
use crate::tui::app::Pane;
use crate::tui::panes::{LogKind, Problems};

impl View<'_> {
    pub(super) fn problems(&mut self, area: Rect) {
        let (app, is_focused) = (self.app, self.app.focus == Pane::Problems);
        let problems = &app.problems;
        let mut title = vec![self.title("Problems", is_focused)];
        if !problems.list.is_empty() {
            title.push(Span::styled(
                format!("{} ", Tally::of(&problems.list)),
                self.look.faint,
            ));
        }
        let inside = self.frame(
            area,
            Some(Pane::Problems),
            title,
            problems.selected().map_or("", |found| &found.rule),
        );
        if let Some(editor) = app.editor.as_ref().filter(|_| problems.list.is_empty()) {
            self.placeholder(
                inside,
                if editor.draft.is_checked() {
                    "None."
                } else {
                    "Checking…"
                },
            );
        }
        let width = usize::from(inside.width).saturating_sub(Problems::INDENT);
        for (row, part) in problems
            .rows(inside.width)
            .iter()
            .skip(problems.top)
            .take(inside.height.into())
            .enumerate()
        {
            let (found, is_selected) = (
                &problems.list[part.problem],
                part.problem == problems.cursor,
            );
            let mut pieces = vec![" ".repeat(Problems::INDENT).into()];
            if part.is_first {
                let (mark, style) = self.look.severity(found.severity);
                let place = format!("{}:{}", found.location.line, found.location.column);
                pieces = vec![
                    Span::styled(if is_selected { "▶" } else { " " }, self.look.accent),
                    Span::styled(mark, style.bold()),
                    Span::styled(
                        format!(" {place:<0$} ", Problems::INDENT - 4),
                        self.look.faint,
                    ),
                ];
            }
            pieces.push(foreign(
                &part.text,
                width,
                if part.is_aside {
                    self.look.faint
                } else {
                    Style::new()
                },
            ));
            let drawn = self.row(inside, row, pieces, Vec::new());
            if is_selected && is_focused {
                self.buffer.set_style(drawn, self.look.selected);
            }
        }
    }

    pub(super) fn log(&mut self, area: Rect) {
        let rows = self.app.log.window();
        if rows.is_empty() {
            self.placeholder(
                area,
                "No tool has run: every result so far came from the cache.",
            );
        }
        for (row, (kind, text)) in rows.into_iter().enumerate() {
            let style = match kind {
                LogKind::Command => self.look.accent,
                LogKind::Output => Style::new(),
                LogKind::Aside => self.look.faint,
                LogKind::Success => self.look.success,
                LogKind::Trouble => self.look.severity(Severity::Error).1,
            };
            self.row(area, row, vec![Span::styled(text, style)], Vec::new());
        }
    }
}
