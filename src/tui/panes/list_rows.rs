//! Draws the rows of the list of kernels.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::diagnostic::Tally;
use crate::gemm;
use crate::text::{byte_size, count};
use crate::tui::canvas::{Canvas, Row, clipped};
use crate::tui::context::{Context, Focus};
use crate::tui::kernels::Entry;
use crate::tui::styles::Mark;

const SIZE_WIDTH: usize = 9;
const VERDICT_WIDTH: usize = "pass ".len();
/// The columns of the pointer, the two marks and the blanks between the others.
const FIXED_WIDTH: usize = 5;

struct Widths {
    name: usize,
    verdict: usize,
    last_run: usize,
    target: usize,
}

/// How a kernel stands. Its unsaved text counts, and not its file.
struct Status {
    tally: Tally,
    size: Option<u64>,
    is_unsaved: bool,
    verdict: Option<gemm::Status>,
}

impl Status {
    fn of(entry: &Entry, cx: &Context) -> Self {
        match cx.documents.find(&entry.path) {
            Some(document) if document.is_modified() => Self {
                tally: Tally::of(&document.findings()),
                size: document.checked().and_then(|checked| checked.size),
                is_unsaved: true,
                verdict: document.verdict().map(|verdict| verdict.status),
            },
            _ => Self {
                tally: entry.tally(),
                size: entry.size(),
                is_unsaved: false,
                verdict: entry
                    .last_test
                    .filter(|&(tested, _)| entry.revision() == Some(tested))
                    .map(|(_, status)| status),
            },
        }
    }

    fn mark(&self, entry: &Entry, canvas: &Canvas<'_>) -> Mark {
        if entry.is_checking {
            canvas.spinner()
        } else if let Some(severity) = self.tally.status() {
            canvas.styles.severity(severity)
        } else if self.is_unsaved || entry.checked.is_some() {
            Mark::new("✓", canvas.styles.success)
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

pub fn draw_rows(canvas: &mut Canvas<'_>, area: Rect, entries: &[&Entry], cx: &Context) {
    let targets = cx.kernels.entries().iter().filter_map(Entry::target);
    let target = targets
        .map(|target| target.processor().len())
        .max()
        .unwrap_or("gfx942".len());
    let headlines = entries.iter().filter_map(|entry| headline(entry));
    let last_run = headlines.map(|text| text.len() + 1).max().unwrap_or(0);
    // The column comes with the first verdict, so that a folder without GEMMs keeps the room.
    let has_verdict = |entry: &Entry| {
        entry
            .last_test
            .is_some_and(|(_, status)| status != gemm::Status::NotRun)
    };
    let verdict = if cx.kernels.entries().iter().any(has_verdict) {
        VERDICT_WIDTH
    } else {
        0
    };
    let name = usize::from(area.width)
        .saturating_sub(FIXED_WIDTH + verdict + last_run + target + SIZE_WIDTH);
    let widths = Widths {
        verdict,
        name,
        last_run,
        target,
    };

    for (index, entry) in entries.iter().enumerate() {
        let is_selected = cx.kernels.selected.as_ref() == Some(&entry.path);
        let status = Status::of(entry, cx);
        canvas.row(
            area,
            index,
            row(canvas, entry, &status, is_selected, &widths),
        );
        if is_selected && cx.has_focus(Focus::List) {
            canvas.shade_row(area, index, canvas.styles.selected);
        }
    }
}

fn row(
    canvas: &Canvas<'_>,
    entry: &Entry,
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
        clipped(
            &entry.short_name.fitted(widths.name),
            widths.name,
            name_style,
        ),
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
        canvas.faint(format!("{target:width$} ", width = widths.target)),
        Span::styled(format!("{:>SIZE_WIDTH$}", size.content), size.style),
    ];
    Row { left, right }
}
