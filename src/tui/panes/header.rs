//! The top row: the folder, how its kernels stand, and what is running.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::diagnostic::Severity;
use crate::text::count;
use crate::tui::canvas::{Canvas, Row, Spans, clipped, width_of};
use crate::tui::component::Component;
use crate::tui::context::Context;
use crate::tui::features::Builds;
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

fn state_of_kernels(canvas: &Canvas<'_>, cx: &Context) -> Spans {
    let entries = cx.kernels.entries();
    let mut spans = Spans::new();
    if !entries.is_empty() {
        spans.push(canvas.faint(format!("  {}", count(entries.len(), "kernel"))));
    }
    for severity in [Severity::Error, Severity::Warning] {
        let mark = canvas.styles.severity(severity);
        let number = entries
            .iter()
            .filter(|entry| entry.status() == Some(severity))
            .count();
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
        let width = usize::from(area.width);
        let mut left = vec![
            Span::styled(" wavebench  ", canvas.styles.accent.bold()),
            clipped(&self.title, 24, Style::new().bold()),
        ];
        left.extend(state_of_kernels(canvas, cx));
        if let Some(activity) = client_activity {
            left.push(canvas.accent(format!("  {} {activity}", canvas.spinner().symbol)));
        }
        for library in builds.short_states(canvas) {
            if width_of(&left) + width_of(&library) < width {
                left.extend(library);
            }
        }
        let mut right = Spans::new();
        if let Some(label) = &self.toolchain {
            right.push(clipped(&format!("  {label} "), 30, canvas.styles.faint));
        }
        if width_of(&left) + width_of(&right) > width {
            right.clear();
        }
        canvas.row(area, 0, Row { left, right });
    }
}
