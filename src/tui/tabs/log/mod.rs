//! The tab with the commands that were run and what they printed.

mod lines;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{Tab, TabKind, assembly};
use crate::driver::{Event, LibraryReport, Outcome};
use crate::jobs::{Exit, Run};
use crate::text::Tone;
use crate::tui::actions::{Action, BUILDING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Pane};
use crate::tui::context::Context;
use crate::workspace::live::{ClientEnd, Update};
use lines::{Kind, Lines};

pub const SHOW: Action = Action::Own("log");

pub const TAB: TabKind = TabKind {
    title: "Log",
    task: BUILDING,
    bindings: bindings! {
        SHOW, "log", ["L", "5"], "show or hide the log";
    },
    own_keys: &[],
    keeps_config: true,
    is_about_kernel: false,
    new: || Box::<LogTab>::default(),
};

#[derive(Default)]
struct LogTab {
    lines: Lines,
}

impl LogTab {
    fn add_trouble(&mut self, text: &str) {
        self.lines.add(Kind::Trouble, &format!("✗ {text}"));
    }

    fn add_run(&mut self, run: &Run) {
        self.lines.add(Kind::Command, &format!("$ {}", run.command));
        self.lines.add(Kind::Output, &run.output);
        let took = run.took.as_millis();
        match &run.exit {
            Exit::Success => self.lines.add(Kind::Aside, &format!("  done in {took} ms")),
            Exit::Refused => self.add_trouble(&format!("failed after {took} ms")),
            Exit::Broken(cause) => self.add_trouble(&cause.to_string()),
        }
    }

    fn add_library(&mut self, library: &LibraryReport) {
        let path = library.path.display();
        match &library.outcome {
            Outcome::Built { sizes, was_cached } => {
                let remark = if *was_cached { " (cached)" } else { "" };
                self.lines
                    .add(Kind::Success, &format!("✓ {path}: {sizes}{remark}"));
            }
            Outcome::Failed(reason) => {
                self.add_trouble(&format!("{path} was not written: {reason}"))
            }
        }
    }

    fn add_end_of_client(&mut self, end: &ClientEnd) {
        if let ClientEnd::Ran { results, .. } = end {
            for (tone, text) in results.record.page(results.previous.as_ref()).lines {
                let kind = if tone == Tone::Removed {
                    Kind::Trouble
                } else {
                    Kind::Output
                };
                self.lines.add(kind, &text);
            }
        }
        if end.is_failure() {
            for line in end.to_string().lines() {
                self.add_trouble(line);
            }
        }
    }
}

impl Tab for LogTab {}

impl Component for LogTab {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        if action == SHOW && cx.is_on(&TAB) {
            cx.show_tab(&assembly::TAB);
            return Handled::Yes;
        }
        Handled::No
    }

    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        match update {
            Update::Progress(Event::Ran(run)) => self.add_run(run),
            Update::Progress(Event::Finished(library)) => self.add_library(library),
            Update::BuildEnded(Some(report)) => {
                for error in report.diagnostics.iter().filter(|found| found.is_error()) {
                    self.add_trouble(&format!("{}: {}", error.location, error.message));
                }
            }
            Update::ClientLine(line) if line.starts_with("$ ") => {
                self.lines.add(Kind::Command, line)
            }
            Update::ClientLine(line) => self.lines.add(Kind::Output, line),
            Update::ClientEnded(end) => self.add_end_of_client(end),
            Update::Trouble(text) => self.add_trouble(text),
            _ => {}
        }
    }
}

impl Pane for LogTab {
    fn move_by(&mut self, rows: isize, _cx: &mut Context) {
        self.lines.scroll_by(rows);
    }

    fn fit(&mut self, area: Rect, _cx: &mut Context) {
        self.lines.fit(area);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _cx: &Context) {
        let rows = self.lines.visible_rows();
        if rows.is_empty() {
            canvas.placeholder(
                area,
                "No tool has run: every result so far came from the cache.",
            );
        }
        for (index, row) in rows.into_iter().enumerate() {
            let style = match row.kind {
                Kind::Command => canvas.styles.accent,
                Kind::Output => Style::new(),
                Kind::Aside => canvas.styles.faint,
                Kind::Success => canvas.styles.success,
                Kind::Trouble => canvas.styles.error,
            };
            canvas.row(area, index, vec![Span::styled(row.text, style)]);
        }
    }
}
