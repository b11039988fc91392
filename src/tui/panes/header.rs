//! The top row: the folder, how its kernels stand, what is running, and how the loop is doing.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::dataflow::Verdict;
use crate::diagnostic::{Severity, Tally};
use crate::text::{count, elide};
use crate::tui::canvas::{Canvas, Row, Spans, clipped, escaped, width_of};
use crate::tui::component::Component;
use crate::tui::context::Context;
use crate::tui::features::Builds;
use crate::tui::kernels::{Entry, Standing};
use crate::workspace::live::Update;

#[derive(Default)]
pub struct Header {
    title: String,
    toolchain: Option<String>,
}

impl Component for Header {
    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        if let Update::Toolchain(label) = update {
            self.toolchain = Some(label.clone());
        }
    }
}

/// A kernel's unsaved text counts, and not its file.
fn standing_of(entry: &Entry, cx: &Context) -> Standing {
    match cx.documents.find(&entry.path) {
        Some(document) if document.is_modified() => Standing::of(&document.findings()),
        _ => entry.standing(),
    }
}

/// The cycles of the loop at the cursor or else of the main one, with their change.
fn cycles(canvas: &Canvas<'_>, cx: &Context) -> Option<Spans> {
    let shown = cx.shown()?;
    let newest = shown.document.analysis()?;
    let line = shown
        .document
        .line_then(newest.version, shown.assembly_line());
    let around_cursor = newest
        .analysis
        .loop_at(line)
        .filter(|found| found.estimate.is_some());
    let chosen = around_cursor.or(newest.analysis.main_loop())?;
    let text = format!("loop ≈{}", chosen.estimate.as_ref()?.cycles);
    let change = chosen.change_of_cycles(newest.saved);
    if newest.version != shown.document.version() {
        return Some(vec![canvas.faint(format!("{text}{change}  "))]);
    }
    let style = if change.contains('-') {
        canvas.styles.success
    } else {
        canvas.styles.error
    };
    Some(vec![
        Span::styled(text, Style::new().bold()),
        Span::styled(change + "  ", style),
    ])
}

fn dataflow(canvas: &Canvas<'_>, cx: &Context) -> Option<Span<'static>> {
    let (version, dataflow) = cx.scheduling.dataflow.as_ref()?;
    let style = match dataflow.verdict {
        _ if !cx.is_showing(*version) => canvas.styles.faint,
        Verdict::Same => canvas.styles.success,
        Verdict::Unknown => canvas.styles.severity(Severity::Note).style,
        Verdict::Differs => canvas.styles.severity(Severity::Warning).style.bold(),
    };
    let against = match &cx.scheduling.baseline {
        Some(name) => format!(" ({})", elide(name, 12)),
        None => String::new(),
    };
    let verdict = if cx.is_showing(*version) {
        dataflow.verdict.to_string()
    } else {
        "…".to_owned()
    };
    Some(escaped(&format!("dataflow {verdict}{against} "), style))
}

fn state_of_kernels(canvas: &Canvas<'_>, cx: &Context) -> Spans {
    let entries = cx.kernels.entries();
    let mut spans = Spans::new();
    if !entries.is_empty() {
        spans.push(canvas.faint(format!("  {}", count(entries.len(), "kernel"))));
    }
    let standings: Vec<Standing> = entries.iter().map(|entry| standing_of(entry, cx)).collect();
    for standing in [Standing::Error, Standing::Warning, Standing::Chore] {
        let mark = standing.mark(canvas.styles);
        let number = standings.iter().filter(|&&one| one == standing).count();
        if number > 0 {
            spans.push(Span::styled(
                format!("  {} {number}", mark.symbol),
                mark.style,
            ));
        }
    }
    let unsaved = cx.documents.unsaved().count();
    if unsaved > 0 {
        spans.push(canvas.accent(format!("  ● {unsaved} unsaved")));
        let errors: usize = cx
            .documents
            .unsaved()
            .map(|document| Tally::of(&document.findings()).errors)
            .sum();
        if errors > 0 {
            spans.push(Span::styled(
                format!(", {}", count(errors, "error")),
                canvas.styles.error,
            ));
        }
    }
    if let Some(done) = cx.kernels.progress() {
        spans.push(canvas.accent(format!("  {} checked {done}", canvas.spinner().symbol)));
    }
    spans
}

impl Header {
    pub fn new(title: String) -> Self {
        Self {
            title,
            toolchain: None,
        }
    }

    pub fn draw(
        &self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        cx: &Context,
        builds: &Builds,
        client_activity: Option<&str>,
    ) {
        let mut right = cycles(canvas, cx).unwrap_or_default();
        right.extend(dataflow(canvas, cx));
        let width = usize::from(area.width).saturating_sub(width_of(&right));
        let state = state_of_kernels(canvas, cx);
        let mut left = vec![
            Span::styled(" wavebench  ", canvas.styles.accent.bold()),
            clipped(&self.title, 24, Style::new().bold()),
        ];
        // The names give way to the state.
        while !left.is_empty() && width_of(&left) + width_of(&state) >= width {
            left.remove(0);
        }
        left.extend(state);
        if let Some(activity) = client_activity {
            left.push(canvas.accent(format!("  {} {activity}", canvas.spinner().symbol)));
        }
        for library in builds.short_states(canvas) {
            if width_of(&left) + width_of(&library) < width {
                left.extend(library);
            }
        }
        if let Some(label) = &self.toolchain {
            let label = clipped(&format!("  {label}  "), 30, canvas.styles.faint);
            if width_of(&left) + label.width() <= width {
                right.insert(0, label);
            }
        }
        canvas.row(area, 0, Row { left, right });
    }
}
