//! Starts and cancels builds, and shows how each code object stands.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::diagnostic::Severity;
use crate::driver::{BuildReport, Embedded, Event, LibraryId, Outcome, Stage};
use crate::kernel::name_of;
use crate::text::count;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Row, Spans, clipped};
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::layout::inner;
use crate::tui::styles::Mark;
use crate::workspace::live::{Command, Scope, Update};

const MAX_STATE_WIDTH: usize = 24;
/// The columns of a row's mark and of the blanks between its parts.
const FIXED_WIDTH: usize = 5;

#[derive(Default)]
pub struct Builds {
    libraries: BTreeMap<LibraryId, Library>,
    running: Option<Scope>,
}

struct Library {
    state: State,
    holds_one_kernel: bool,
}

#[derive(PartialEq, Eq)]
enum State {
    /// It was built before, and the running build has not come to it.
    Waiting,
    Running(Stage),
    Finished(Outcome),
    Cancelled,
}

impl State {
    fn mark(&self, canvas: &Canvas<'_>) -> Mark {
        match self {
            Self::Waiting | Self::Running(_) => canvas.spinner(),
            Self::Finished(Outcome::Built { .. }) => Mark::new("✓", canvas.styles.success),
            Self::Finished(Outcome::Failed(_)) => canvas.styles.severity(Severity::Error),
            Self::Cancelled => Mark::new("-", canvas.styles.faint),
        }
    }

    fn words(&self, canvas: &Canvas<'_>) -> Span<'static> {
        let mut style = self.mark(canvas).style;
        let text = match self {
            Self::Waiting => "validating".to_owned(),
            Self::Running(stage) => stage.to_string(),
            Self::Finished(Outcome::Built { sizes, .. }) => {
                style = Style::new();
                sizes.to_string()
            }
            Self::Finished(Outcome::Failed(reason)) => reason.clone(),
            Self::Cancelled => "cancelled".to_owned(),
        };
        clipped(&text, MAX_STATE_WIDTH, style)
    }
}

fn failure_of(report: &BuildReport) -> Option<String> {
    if let Some(Embedded::Failed { cause }) = &report.embedded {
        return Some(format!("built, but not embedded: {cause}"));
    }
    let libraries = report.libraries.iter();
    let failed = libraries
        .filter(|library| matches!(library.outcome, Outcome::Failed(_)))
        .count();
    let not_written = format!("{} not written", count(failed, "code object"));
    let Some(error) = report.diagnostics.iter().find(|found| found.is_error()) else {
        return (failed > 0).then(|| format!("{not_written}; the log says why"));
    };
    let effect = if failed > 0 {
        &not_written
    } else {
        "a kernel was left out"
    };
    Some(format!(
        "{effect}: {} ({})",
        error.message,
        name_of(&error.location.file)
    ))
}

fn success_of(report: &BuildReport, cx: &Context) -> String {
    if let Some(Embedded::Written(file)) = &report.embedded {
        return format!("built and embedded in {}", file.display());
    }
    match report.libraries.as_slice() {
        [] => "there is nothing to build".to_owned(),
        [one] => format!("built {}", one.path.display()),
        several => format!(
            "built {} in {}",
            count(several.len(), "code object"),
            cx.out_folder.display()
        ),
    }
}

fn announce(report: &BuildReport, cx: &mut Context) {
    let caveat = if cx.documents.has_unsaved() {
        "without unsaved edits, "
    } else {
        ""
    };
    match failure_of(report) {
        Some(failure) => cx.complain(format!("{caveat}{failure}")),
        None => cx.inform(format!("{caveat}{}", success_of(report, cx))),
    }
}

fn shown_name(id: &LibraryId, library: &Library, room: usize, cx: &Context) -> String {
    if library.holds_one_kernel
        && let Some(entry) = cx
            .kernels
            .entries()
            .iter()
            .find(|entry| entry.name == id.name)
    {
        entry.short_name.fitted(room)
    } else if id.is_default() {
        "library".to_owned()
    } else {
        id.name.clone()
    }
}

impl Builds {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn rows(&self) -> usize {
        self.libraries.len()
    }

    fn start(&mut self, scope: &Scope) {
        self.end();
        self.libraries
            .retain(|_, library| !library.holds_one_kernel);
        if *scope == Scope::All {
            for library in self.libraries.values_mut() {
                library.state = State::Waiting;
            }
        }
        self.running = Some(scope.clone());
    }

    fn set_state(&mut self, id: &LibraryId, state: State) {
        let library = Library {
            state,
            holds_one_kernel: matches!(self.running, Some(Scope::Kernel(_))),
        };
        self.libraries.insert(id.clone(), library);
    }

    fn end(&mut self) {
        self.running = None;
        self.libraries
            .retain(|_, library| library.state != State::Waiting);
        for library in self.libraries.values_mut() {
            if let State::Running(_) = library.state {
                library.state = State::Cancelled;
            }
        }
    }

    /// Each code object's target and state, for the top row.
    pub fn short_states(&self, canvas: &Canvas<'_>) -> Vec<Spans> {
        let mut states = Vec::new();
        for (id, library) in &self.libraries {
            states.push(vec![
                canvas.faint(format!("   {} ", id.target)),
                library.state.mark(canvas).span(),
                " ".into(),
                library.state.words(canvas),
            ]);
        }
        states
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        let corner = match self.rows().saturating_sub(inner(area).height.into()) {
            0 => String::new(),
            hidden => format!("{hidden} more in the log"),
        };
        let inside = canvas.frame(
            area,
            false,
            vec![canvas.title("Code objects", false)],
            &corner,
        );
        let mut rows = Vec::from_iter(&self.libraries);
        rows.sort_by_key(|(_, library)| !library.holds_one_kernel);
        for (index, (id, library)) in rows.into_iter().enumerate() {
            let words = library.state.words(canvas);
            let used = words.width() + id.target.processor().len() + FIXED_WIDTH;
            let room = usize::from(inside.width).saturating_sub(used);
            let left = vec![
                " ".into(),
                library.state.mark(canvas).span(),
                format!(" {} ", id.target).into(),
                clipped(
                    &shown_name(id, library, room, cx),
                    room,
                    canvas.styles.faint,
                ),
            ];
            canvas.row(
                inside,
                index,
                Row {
                    left,
                    right: vec![words],
                },
            );
        }
    }
}

impl Component for Builds {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::Build => {
                if let Some(path) = cx.opening.requested.clone() {
                    cx.send(Command::Build(Scope::Kernel(path)));
                }
            }
            Action::BuildAll => cx.send(Command::Build(Scope::All)),
            Action::Cancel if self.is_running() => cx.send(Command::CancelBuild),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, cx: &mut Context) {
        match update {
            Update::BuildStarted(scope) => self.start(scope),
            Update::Progress(Event::Stage(id, stage)) => {
                self.set_state(id, State::Running(stage.clone()))
            }
            Update::Progress(Event::Finished(library)) => {
                self.set_state(&library.id, State::Finished(library.outcome.clone()))
            }
            Update::BuildEnded(report) => {
                self.end();
                match report {
                    Some(report) => announce(report, cx),
                    None => cx.inform("the build was cancelled; no file was left half written"),
                }
            }
            _ => {}
        }
    }
}
