//! Draws the rows of the list of kernels.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::diagnostic::Tally;
use crate::gemm;
use crate::text::{byte_size, count};
use crate::tui::canvas::{Canvas, Row, clipped};
use crate::tui::context::{Context, Focus};
use crate::tui::kernels::{Entry, Standing};
use crate::tui::styles::Mark;

const SIZE_WIDTH: usize = 9;
const VERDICT_WIDTH: usize = "pass ".len();
/// The columns of the pointer, the two marks and the blanks between the others.
const FIXED_WIDTH: usize = 5;

/// The size, and then the target, give way until the name has this many columns.
const MIN_NAME_WIDTH: usize = 12;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Widths {
    pub name: usize,
    verdict: usize,
    last_run: usize,
    pub target: usize,
    size: usize,
}

/// How a kernel stands. Its unsaved text counts, and not its file.
struct Status {
    tally: Tally,
    standing: Standing,
    size: Option<u64>,
    is_unsaved: bool,
    verdict: Option<gemm::Status>,
}

impl Status {
    fn of(entry: &Entry, cx: &Context) -> Self {
        match cx.documents.find(&entry.path) {
            Some(document) if document.is_modified() => Self {
                tally: Tally::of(&document.findings()),
                standing: Standing::of(&document.findings()),
                size: document.checked().and_then(|checked| checked.size),
                is_unsaved: true,
                verdict: document.verdict().map(|verdict| verdict.status),
            },
            _ => Self {
                tally: entry.tally(),
                standing: entry.standing(),
                size: entry.size(),
                is_unsaved: false,
                verdict: entry.verdict(),
            },
        }
    }

    fn mark(&self, entry: &Entry, canvas: &Canvas<'_>) -> Mark {
        if entry.is_checking {
            canvas.spinner()
        } else if self.standing != Standing::Clean || self.is_unsaved || entry.checked.is_some() {
            self.standing.mark(canvas.styles)
        } else {
            Mark::new("·", canvas.styles.faint)
        }
    }
}

/// The last run's headline. It is in brackets if another text was run.
fn headline(entry: &Entry) -> Option<String> {
    let record = &entry.last_run.as_ref()?.record;
    let is_current = entry
        .revision()
        .is_some_and(|revision| revision.hex() == record.source_hash);
    Some(if is_current {
        record.headline()
    } else {
        format!("({})", record.headline())
    })
}

impl Widths {
    pub fn of(area: Rect, cx: &Context) -> Self {
        let entries = cx.kernels.entries();
        let targets = entries.iter().filter_map(Entry::target);
        let headlines = entries.iter().filter_map(headline);
        // The column comes with the first verdict, so that a folder without GEMMs keeps the room.
        let has_verdict = |entry: &Entry| {
            entry
                .last_test
                .is_some_and(|(_, status)| status != gemm::Status::NotRun)
        };
        let mut widths = Self {
            name: 0,
            verdict: if entries.iter().any(has_verdict) {
                VERDICT_WIDTH
            } else {
                0
            },
            last_run: headlines.map(|text| text.len() + 1).max().unwrap_or(0),
            target: targets
                .map(|target| target.processor().len())
                .max()
                .unwrap_or("gfx942".len()),
            size: SIZE_WIDTH,
        };
        if widths.room_for_name(area) < MIN_NAME_WIDTH {
            widths.size = 0;
        }
        if widths.room_for_name(area) < MIN_NAME_WIDTH {
            widths.target = 0;
        }
        widths.name = widths.room_for_name(area);
        widths
    }

    fn room_for_name(self, area: Rect) -> usize {
        let others = FIXED_WIDTH + self.verdict + self.last_run + self.target + self.size;
        usize::from(area.width).saturating_sub(others)
    }
}

/// Each entry has its label beside it.
pub fn draw_rows(
    canvas: &mut Canvas<'_>,
    area: Rect,
    rows: &[(&Entry, &str)],
    widths: Widths,
    cx: &Context,
) {
    for (index, &(entry, label)) in rows.iter().enumerate() {
        let is_selected = cx.kernels.selected.as_ref() == Some(&entry.path);
        let status = Status::of(entry, cx);
        canvas.row(
            area,
            index,
            row(canvas, entry, label, &status, is_selected, &widths),
        );
        if is_selected && cx.has_focus(Focus::List) {
            canvas.shade_row(area, index, canvas.styles.selected);
        }
    }
}

fn row(
    canvas: &Canvas<'_>,
    entry: &Entry,
    label: &str,
    status: &Status,
    is_selected: bool,
    widths: &Widths,
) -> Row {
    let styles = canvas.styles;
    let mark = status.mark(entry, canvas);
    let name_style = if is_selected {
        Style::new().bold()
    } else {
        Style::new()
    };
    let left = vec![
        canvas.pointer(is_selected),
        mark.span(),
        canvas.accent(if status.is_unsaved { "●" } else { " " }),
        clipped(label, widths.name, name_style),
    ];

    let has_failed = entry
        .last_run
        .as_ref()
        .is_some_and(|run| run.record.has_failed());
    let run_style = if has_failed {
        styles.error
    } else {
        styles.success
    };
    let headline = headline(entry).unwrap_or_default();
    let target = entry.target().map_or("", |target| target.processor());
    let size = match status.size {
        _ if status.tally.errors > 0 => {
            Span::styled(count(status.tally.errors, "error"), mark.style)
        }
        Some(bytes) => byte_size(bytes).into(),
        None if entry.checked.is_some() => canvas.faint("-"),
        None => canvas.faint(""),
    };
    let (verdict, verdict_style) = match status.verdict {
        Some(gemm::Status::Pass) => ("pass", styles.success),
        Some(gemm::Status::Fail) => ("fail", styles.error),
        Some(gemm::Status::NotRun) | None => ("", styles.faint),
    };
    let right = vec![
        Span::styled(
            format!("{verdict:width$}", width = widths.verdict),
            verdict_style,
        ),
        Span::styled(
            format!("{headline:width$}", width = widths.last_run),
            run_style,
        ),
        canvas.faint(format!("{target:width$.width$} ", width = widths.target)),
        Span::styled(
            format!("{:>width$.width$}", size.content, width = widths.size),
            size.style,
        ),
    ];
    Row { left, right }
}
