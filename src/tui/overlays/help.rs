//! The list of all keys.

use ratatui::layout::{Constraint, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::{Layer, Overlay, Response, rows_of_key};
use crate::tui::actions::{Binding, groups};
use crate::tui::canvas::{Canvas, Spans};
use crate::tui::context::Context;
use crate::tui::keymap::Key;
use crate::tui::layout::{BORDERS, framed_height, inner};

const COLUMN_WIDTH: u16 = 58;
const KEYS_WIDTH: usize = 17;
const LEGEND: &str = "✓ clean  ! warning  ✗ error  i note  ● unsaved  · waiting";

#[derive(Default)]
pub struct Help {
    top: usize,
}

enum HelpRow {
    Heading(&'static str),
    Key(&'static Binding),
}

struct HelpLayout {
    columns: Vec<Vec<HelpRow>>,
    area: Rect,
    /// How many rows do not fit.
    overflow: usize,
}

impl HelpLayout {
    fn of(cx: &Context) -> Self {
        let screen = cx.screen.area;
        let column_count: u16 = if screen.width >= 2 * COLUMN_WIDTH + BORDERS {
            2
        } else {
            1
        };
        let mut groups = groups();
        // A tab's own keys are shown only there, and then first.
        groups.retain(|group| !group.is_local || cx.own_keys() == Some(group.heading));
        groups.sort_by_key(|group| !group.is_local);
        let mut columns = Vec::new();
        for groups_of_column in groups.chunks(groups.len().div_ceil(column_count.into())) {
            let mut rows = Vec::new();
            for group in groups_of_column {
                rows.push(HelpRow::Heading(group.heading));
                rows.extend(group.bindings.iter().copied().map(HelpRow::Key));
            }
            columns.push(rows);
        }
        let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
        let area = screen.centered(
            Constraint::Length(column_count * COLUMN_WIDTH + BORDERS),
            Constraint::Length(framed_height(rows, screen.height)),
        );
        Self {
            columns,
            area,
            overflow: rows.saturating_sub(inner(area).height.into()),
        }
    }
}

impl HelpRow {
    fn spans(&self, canvas: &Canvas<'_>, cx: &Context) -> Spans {
        match self {
            Self::Heading(heading) => {
                vec![Span::styled(format!(" {heading}"), Style::new().bold())]
            }
            Self::Key(binding) => {
                let mut keys = cx.keymap.keys_in(cx.key_scope(), binding.action).join(" ");
                if keys.is_empty() {
                    keys = format!(":{}", binding.name);
                }
                vec![
                    canvas.accent(format!("  {keys:<KEYS_WIDTH$} ")),
                    binding.meaning.into(),
                ]
            }
        }
    }
}

impl Overlay for Help {
    fn layer(&self) -> Layer {
        Layer::Reading
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match rows_of_key(key, cx) {
            Some(rows) => self.on_wheel(rows, cx),
            None => Response::Close,
        }
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) -> Response {
        let overflow = HelpLayout::of(cx).overflow;
        self.top = self.top.saturating_add_signed(rows).min(overflow);
        Response::Used
    }

    fn on_click(&mut self, _at: Position, _cx: &mut Context) -> Response {
        Response::Close
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let layout = HelpLayout::of(cx);
        let corner = if self.top < layout.overflow {
            "j for more"
        } else {
            LEGEND
        };
        let inside = canvas.popup(layout.area, "Keys", corner);
        let mut column_area = Rect {
            width: COLUMN_WIDTH,
            ..inside
        };
        for column in &layout.columns {
            for (index, row) in column.iter().skip(self.top).enumerate() {
                canvas.row(
                    column_area.intersection(inside),
                    index,
                    row.spans(canvas, cx),
                );
            }
            column_area.x += COLUMN_WIDTH;
        }
    }
}
