//! Draws a frame of the debugger.

use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Borders;

use super::layout::{DebugAreas, below_title};
use crate::debug::{Cell, Frame, Grid, Mark, Pane, Spot, View};
use crate::diagnostic::Severity;
use crate::text::{elide, wrap};
use crate::tui::canvas::{Canvas, Row, Spans, clipped, escaped, width_of};

pub fn draw(
    canvas: &mut Canvas<'_>,
    frame: &Frame,
    areas: &DebugAreas,
    top_row: usize,
    has_focus: bool,
) {
    draw_status(canvas, frame, areas.status);
    for &pane in areas.shown_panes(frame.prefers_detail) {
        let area = areas.of_pane(pane);
        let is_focused = has_focus && frame.pane == pane;
        canvas.rule(area, Borders::TOP);
        let title = match pane {
            Pane::Code => code_title(canvas, frame, area, is_focused),
            Pane::Registers => titled(canvas, "Registers", &frame.registers.title, is_focused),
            Pane::Detail => detail_title(canvas, frame, area, is_focused),
        };
        canvas.row(area, 0, title);
        let inside = below_title(area);
        if pane == Pane::Registers && areas.has_both() {
            canvas.rule(inside, Borders::LEFT);
        }
        match pane {
            Pane::Code => draw_code(canvas, frame, inside, top_row, is_focused),
            Pane::Registers => draw_grid(canvas, &frame.registers, inside, is_focused),
            Pane::Detail => draw_grid(canvas, &frame.detail, inside, is_focused),
        }
    }
    draw_info(canvas, frame, areas.info);
}

fn draw_status(canvas: &mut Canvas<'_>, frame: &Frame, area: Rect) {
    let left = vec![Span::styled(
        format!(" {}", frame.focus),
        Style::new().bold(),
    )];
    let mut right = vec![canvas.faint(format!("{} ", frame.progress))];
    let places: Vec<String> = frame
        .wave_lines
        .iter()
        .map(|line| line.map_or("end".to_owned(), |line| frame.listing.label(line)))
        .collect();
    let waves = canvas.faint(format!("waves at {}  ", places.join(" ")));
    if places.len() > 1 && width_of(&left) + waves.width() + width_of(&right) < area.width.into() {
        right.insert(0, waves);
    }
    canvas.row(area, 0, Row { left, right });
}

/// The focus has a mark of its own, so that it shows without colour.
fn name_of_pane(canvas: &Canvas<'_>, name: &str, is_focused: bool) -> Span<'static> {
    if is_focused {
        return Span::styled(format!("[{name}]"), canvas.styles.accent.bold());
    }
    canvas.title(name, false)
}

fn titled(canvas: &Canvas<'_>, name: &str, title: &str, is_focused: bool) -> Spans {
    let mut spans = vec![name_of_pane(canvas, name, is_focused)];
    if !title.is_empty() {
        spans.push(escaped(&format!(" {title} "), canvas.styles.faint));
    }
    spans
}

/// It has the next instruction as it was assembled, which shows what a macro or a symbol stands for.
fn code_title(canvas: &Canvas<'_>, frame: &Frame, area: Rect, is_focused: bool) -> Spans {
    let place = frame
        .current_line
        .map(|line| frame.listing.label(line))
        .unwrap_or_default();
    let mut spans = vec![
        name_of_pane(canvas, "Code", is_focused),
        canvas.accent(format!(" ▶{place} ")),
    ];
    let room = usize::from(area.width).saturating_sub(width_of(&spans) + 1);
    spans.extend(canvas.assembly(&frame.instruction, room));
    spans.push(" ".into());
    spans
}

/// The views that the title names. The others give way to the present one's own title.
fn named_views(frame: &Frame, area: Rect) -> Vec<View> {
    let names_width: usize = View::ALL.iter().map(|view| view.name().len() + 2).sum();
    let title_width = frame.detail.title.len().min(names_width / 2);
    if names_width + title_width + 2 <= area.width.into() {
        return View::ALL.to_vec();
    }
    vec![frame.view]
}

pub fn view_at(frame: &Frame, area: Rect, at: Position) -> Option<View> {
    let mut end = usize::from(area.x);
    let found = named_views(frame, area).into_iter().find(|view| {
        end += view.name().len() + 2;
        usize::from(at.x) < end
    });
    found.filter(|_| at.y == area.y)
}

fn detail_title(canvas: &Canvas<'_>, frame: &Frame, area: Rect, is_focused: bool) -> Spans {
    let mut spans = Spans::new();
    for view in named_views(frame, area) {
        spans.push(match view == frame.view {
            true if is_focused => name_of_pane(canvas, view.name(), true),
            true => Span::styled(format!("({})", view.name()), canvas.styles.text.bold()),
            false => canvas.faint(format!(" {} ", view.name())),
        });
    }
    if !frame.detail.title.is_empty() {
        spans.push(escaped(
            &format!(" {} ", frame.detail.title),
            canvas.styles.text,
        ));
    }
    spans
}

fn draw_code(canvas: &mut Canvas<'_>, frame: &Frame, area: Rect, top_row: usize, is_focused: bool) {
    let listing = &frame.listing;
    let last = listing.source.line_count();
    let digits = listing
        .label(last)
        .len()
        .max(listing.label(last.saturating_sub(1)).len());
    let styles = canvas.styles;
    for (row, line) in (top_row + 1..=last).take(area.height.into()).enumerate() {
        let breakpoint = if frame.breakpoint_lines.contains(&line) {
            "●"
        } else {
            " "
        };
        let pointer = match frame.wave_lines.contains(&Some(line)) {
            _ if frame.current_line == Some(line) => canvas.accent("▶"),
            true => canvas.faint("▷"),
            false => " ".into(),
        };
        let number_style = match line == frame.cursor_line {
            true if is_focused => styles.cursor,
            true => styles.accent.bold().underlined(),
            false => styles.faint,
        };
        let mut spans = vec![
            Span::styled(breakpoint, styles.error),
            Span::styled(format!("{:>digits$}", listing.label(line)), number_style),
            pointer,
        ];
        let room = usize::from(area.width).saturating_sub(width_of(&spans) + 1);
        spans.extend(canvas.assembly(listing.text(line), room));
        if frame.current_line == Some(line) {
            canvas.shade_row(area, row, styles.current_line);
        }
        canvas.row(area, row, spans);
    }
}

fn style_of(canvas: &Canvas<'_>, cell: &Cell) -> Style {
    let styles = canvas.styles;
    match cell.mark {
        Mark::Wrong => styles.error.bold(),
        Mark::Changed => styles.severity(Severity::Warning).style.bold(),
        Mark::Accessed => styles.accent,
        Mark::Pending => styles.severity(Severity::Note).style,
        Mark::Inactive => styles.faint,
        Mark::None if cell.text == "?" || cell.text == "│" => styles.faint,
        Mark::None => Style::new(),
    }
}

fn draw_grid(canvas: &mut Canvas<'_>, grid: &Grid, area: Rect, is_focused: bool) {
    let [_, inside] = Layout::horizontal([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let mut row = 0;
    for note in &grid.notes {
        canvas.row(inside, row, vec![escaped(note, Style::new())]);
        row += 1;
    }
    if grid.has_headings {
        canvas.row(inside, row, headings(canvas, grid));
        row += 1;
    }
    for index in 0..grid.labels.len() {
        let spans = cells_of_row(canvas, grid, index, usize::from(area.width), is_focused);
        canvas.row(inside, row + index, spans);
    }
    let hidden_rows = grid
        .size
        .row
        .saturating_sub(grid.first.row + grid.labels.len());
    if hidden_rows > 0 && !area.is_empty() {
        let arrow = vec![canvas.faint("↓")];
        canvas.row(area, usize::from(area.height) - 1, arrow);
    }
}

fn headings(canvas: &Canvas<'_>, grid: &Grid) -> Spans {
    let mut spans = vec![" ".repeat(grid.label_width).into()];
    for (index, column) in grid.columns.iter().enumerate() {
        let is_cursor = grid.first.column + index == grid.cursor.column;
        let style = if is_cursor {
            canvas.styles.accent
        } else {
            canvas.styles.faint
        };
        spans.push(Span::styled(
            format!(" {:>width$} ", column.heading, width = column.width),
            style,
        ));
    }
    spans
}

fn cells_of_row(
    canvas: &Canvas<'_>,
    grid: &Grid,
    index: usize,
    width: usize,
    is_focused: bool,
) -> Spans {
    let styles = canvas.styles;
    let row = grid.first.row + index;
    let label_style = if row == grid.cursor.row {
        styles.accent
    } else {
        styles.faint
    };
    let label = format!("{:width$}", grid.labels[index], width = grid.label_width);
    let mut spans = vec![escaped(&label, label_style)];
    for (number, column) in grid.columns.iter().enumerate() {
        let cell = &column.cells[index];
        let mut style = style_of(canvas, cell);
        if grid.cursor
            == (Spot {
                row,
                column: grid.first.column + number,
            })
        {
            style = if is_focused {
                style.patch(styles.cursor)
            } else {
                style.underlined()
            };
        }
        let room = column.width.min(width.saturating_sub(width_of(&spans) + 3));
        let text = if grid.has_headings {
            format!("{:>room$}", elide(&cell.text, room))
        } else {
            format!("{:room$}", elide(&cell.text, room))
        };
        spans.push(" ".into());
        spans.push(escaped(&text, style));
        spans.push(Span::styled(
            cell.mark.symbol().to_string(),
            style_of(canvas, cell),
        ));
    }
    spans
}

/// What is at the cursor comes first. The message has the rest, and a complaint has it all.
fn draw_info(canvas: &mut Canvas<'_>, frame: &Frame, area: Rect) {
    let width = usize::from(area.width).saturating_sub(2).max(10);
    let height = usize::from(area.height);
    let has_message = !frame.message.is_empty() && !frame.message.ends_with(&frame.selected)
        || frame.selected.is_empty();
    let message = if has_message {
        frame.message.as_str()
    } else {
        ""
    };
    let mut selected = wrap(&frame.selected, width);
    selected.retain(|line| !line.is_empty());
    let message_rows = if message.is_empty() {
        0
    } else {
        1 + usize::from(frame.is_complaint)
    };
    selected.truncate(height.saturating_sub(message_rows));
    for (row, line) in selected.iter().enumerate() {
        canvas.padded_row(area, row, vec![escaped(line, Style::new())]);
    }

    let (style, mark) = if frame.is_complaint {
        (canvas.styles.error, "✗ ")
    } else {
        (canvas.styles.accent, "")
    };
    let lines = wrap(&format!("{mark}{message}"), width);
    let room = height - selected.len();
    for row in 0..room.min(lines.len()) {
        let text = if row + 1 == room {
            lines[row..].join(" ")
        } else {
            lines[row].clone()
        };
        canvas.padded_row(
            area,
            selected.len() + row,
            vec![clipped(&text, width, style)],
        );
    }
}
