//! The help and the command palette.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};

use super::View;
use crate::tui::app::Prompt;
use crate::tui::keymap::{Binding, GROUPS};
use crate::tui::palette;

const COLUMN_WIDTH: u16 = 58;
const KEYS_WIDTH: usize = 17;
const PALETTE_ROWS: usize = 10;
const LEGEND: &str = "✓ clean  ! warning  ✗ error  i note  ● unsaved  · waiting";

#[derive(Clone)]
enum HelpRow {
    Heading(&'static str),
    Key(&'static Binding),
}

/// The rows of each column, and the room that they get.
fn help_layout(screen: Rect) -> (Vec<Vec<HelpRow>>, Rect) {
    let mut columns: Vec<Vec<HelpRow>> = vec![Vec::new()];
    for (index, (heading, bindings)) in GROUPS.into_iter().enumerate() {
        if index == GROUPS.len() / 2 && screen.width >= 2 * COLUMN_WIDTH + 2 {
            columns.push(Vec::new());
        }
        let rows =
            std::iter::once(HelpRow::Heading(heading)).chain(bindings.iter().map(HelpRow::Key));
        columns
            .last_mut()
            .into_iter()
            .for_each(|column| column.extend(rows.clone()));
    }
    let height = columns.iter().map(Vec::len).max().unwrap_or(0) as u16 + 2;
    let area = screen.centered(
        Constraint::Length(columns.len() as u16 * COLUMN_WIDTH + 2),
        Constraint::Length(height),
    );
    (columns, area)
}

/// How far the help can scroll.
pub fn help_overflow(screen: Rect) -> usize {
    let (columns, area) = help_layout(screen);
    (columns.iter().map(Vec::len).max().unwrap_or(0) + 2).saturating_sub(area.height.into())
}

impl View<'_> {
    pub(super) fn overlay(&mut self, area: Rect, title: &str, corner: &str) -> Rect {
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.look.text);
        self.frame(
            area,
            Some(self.app.focus),
            Vec::from_iter((!title.is_empty()).then(|| self.title(title, true))),
            corner,
        )
    }

    pub(super) fn help(&mut self) {
        let Some(top) = self.app.help else { return };
        let (columns, area) = help_layout(self.app.screen);
        let inside = self.overlay(
            area,
            "Keys",
            if top < help_overflow(self.app.screen) {
                "j for more"
            } else {
                LEGEND
            },
        );
        for (index, column) in columns.iter().enumerate() {
            let area = Rect {
                x: inside.x + index as u16 * COLUMN_WIDTH,
                width: COLUMN_WIDTH,
                ..inside
            }
            .intersection(inside);
            for (row, content) in column.iter().skip(top).enumerate() {
                let pieces = match content {
                    HelpRow::Heading(heading) => {
                        vec![Span::styled(format!(" {heading}"), Style::new().bold())]
                    }
                    HelpRow::Key(binding) => {
                        vec![
                            Span::styled(
                                format!("  {:<KEYS_WIDTH$} ", self.keys_of(binding)),
                                self.look.accent,
                            ),
                            binding.meaning.into(),
                        ]
                    }
                };
                self.row(area, row, pieces, Vec::new());
            }
        }
    }

    pub(super) fn palette(&mut self, footer: Rect) {
        let Some((Prompt::Palette(chosen), typed)) = &self.app.prompt else {
            return;
        };
        let commands = palette::commands(typed);
        if commands.is_empty() {
            return;
        }
        let height = (commands.len().min(PALETTE_ROWS) as u16 + 2).min(footer.y);
        let inside = self.overlay(
            Rect::new(0, footer.y - height, footer.width.min(76), height),
            "Commands",
            "a number goes to that line",
        );
        self.choices(inside, *chosen, commands.len(), |view, index| {
            let binding = commands[index];
            let keys = view.app.keymap.keys_of(binding.action).join(" ") + " ";
            [
                vec![
                    format!("{:<18}", binding.name).into(),
                    Span::styled(binding.meaning, view.look.faint),
                ],
                vec![Span::styled(keys, view.look.accent)],
            ]
        });
    }

    fn keys_of(&self, binding: &Binding) -> String {
        let keys = self.app.keymap.keys_of(binding.action);
        if keys.is_empty() {
            format!(":{}", binding.name)
        } else {
            keys.join(" ")
        }
    }
}
