//! The bottom row: a prompt, a notice, or hints of what can be done now.

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::problems::case_of_selected;
use crate::diagnostic::Severity;
use crate::text::{count, elide};
use crate::tui::actions::{Action, Editing};
use crate::tui::canvas::{Canvas, Row, Spans, clipped, escaped, width_of};
use crate::tui::component::Hints;
use crate::tui::context::{Context, Focus, Notice};
use crate::tui::features::problem_to_fix;
use crate::tui::features::vim::{Operator, Vim};
use crate::tui::overlays::PromptLine;
use crate::tui::tabs::{Tabs, analysis, log, object};

/// The last hints, for the help and for quitting, stay however short the row is.
const HINTS_ALWAYS_SHOWN: usize = 2;

pub struct Footer<'a> {
    pub cx: &'a Context,
    pub tabs: &'a Tabs,
    pub prompt: Option<&'a PromptLine>,
    pub pending_keys: &'a str,
    pub has_dialog: bool,
    pub has_running_job: bool,
    pub is_searching: bool,
}

fn notice_span(canvas: &Canvas<'_>, notice: &Notice, room: usize) -> Span<'static> {
    if notice.severity == Severity::Note {
        return clipped(&format!(" {}", notice.text), room, Style::new());
    }
    let mark = canvas.styles.severity(notice.severity);
    clipped(
        &format!(" {} {}", mark.symbol, notice.text),
        room,
        mark.style,
    )
}

impl Footer<'_> {
    /// Returns where the terminal's cursor goes while there is a prompt.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) -> Option<Position> {
        let mut right = Spans::new();
        if let Some(text) = self.search_state() {
            right.push(clipped(&text, 56, canvas.styles.faint));
        }
        right.push(self.pending_keys.to_owned().into());
        let room = usize::from(area.width).saturating_sub(width_of(&right));

        let mut cursor = None;
        let left = if let Some(prompt) = self.prompt {
            let spans = vec![
                canvas.accent(prompt.label),
                escaped(&prompt.text, Style::new()),
            ];
            let end = width_of(&spans).min(room.saturating_sub(1));
            cursor = Some(Position::new(area.x + end as u16, area.y));
            spans
        } else if let Some(notice) = &self.cx.notice {
            vec![notice_span(canvas, notice, room)]
        } else if self.has_dialog {
            Spans::new()
        } else if self.cx.is_typing {
            self.typing_hints(canvas)
        } else {
            self.hints_that_fit(canvas, room)
        };
        canvas.row(area, 0, Row { left, right });
        cursor
    }

    fn search_state(&self) -> Option<String> {
        let matches = self.cx.matches.as_ref()?;
        let kind = if matches.is_plain { "" } else { " (regex)" };
        let which = match matches.lines.binary_search(&self.cx.current_line()) {
            Ok(index) => format!("{} of ", index + 1),
            Err(_) => String::new(),
        };
        let query = elide(&matches.query, 20);
        let lines = count(matches.lines.len(), "line");
        Some(format!(" {query}{kind}: {which}{lines} "))
    }

    fn typing_hints(&self, canvas: &Canvas<'_>) -> Spans {
        let save = self.cx.key_for(Action::Save);
        let complete = self.cx.key_for(Action::Edit(Editing::Complete));
        vec![
            Span::styled(" TYPING ", canvas.styles.accent.bold().reversed()),
            canvas.faint(format!(" esc stop  {save} save  {complete} complete")),
        ]
    }

    fn hints_that_fit(&self, canvas: &Canvas<'_>, room: usize) -> Spans {
        let mut shown = Vec::new();
        for hint in self.hints().0 {
            let key = self.cx.key_for(hint.action);
            shown.push([
                canvas.accent(format!(" {key}")),
                escaped(&format!(" {} ", hint.label), canvas.styles.faint),
            ]);
        }
        while shown.len() > HINTS_ALWAYS_SHOWN && width_of(shown.as_flattened()) > room {
            shown.remove(shown.len() - HINTS_ALWAYS_SHOWN - 1);
        }
        shown.into_flattened()
    }

    /// The most needed hints come first.
    fn hints(&self) -> Hints {
        let cx = self.cx;
        let is_in_list = cx.has_focus(Focus::List);
        let mut hints = Hints::default();
        if cx.own_keys().is_some() {
            self.tabs.add_hints(&mut hints, cx);
            hints.add(Action::Help, "help");
            hints.add(Action::Quit, "quit");
            return hints;
        }
        self.add_urgent_hints(&mut hints);
        hints.add(Action::Find, if is_in_list { "filter" } else { "search" });
        if cx.document().is_some() && is_in_list {
            hints.add(Action::Open, "open");
        } else if cx.document().is_some() && cx.has_focus(Focus::Problems) {
            let has_case = case_of_selected(cx).is_some();
            hints.add(Action::Open, if has_case { "debug it" } else { "go there" });
        }
        self.tabs.add_hints(&mut hints, cx);
        if cx.document().is_some() {
            self.add_kernel_hints(&mut hints);
        } else if !is_in_list {
            hints.add(Action::Back, "back");
        }
        if is_in_list {
            hints.add(Action::Triage, "triage");
            hints.add(Action::Sort, "sort");
        }
        hints.add(
            log::SHOW,
            if cx.is_on(&log::TAB) {
                "assembly"
            } else {
                "log"
            },
        );
        hints.add(
            Action::Zoom,
            if cx.screen.is_zoomed {
                "unzoom"
            } else {
                "zoom"
            },
        );
        hints.add(Action::Palette, "commands");
        hints.add(Action::Help, "help");
        hints.add(Action::Quit, "quit");
        hints
    }

    /// These are about something that the user has begun, or that is waiting.
    fn add_urgent_hints(&self, hints: &mut Hints) {
        let cx = self.cx;
        if cx.has_selection() {
            hints.add(Action::Vim(Vim::Operate(Operator::Yank)), "copy");
            hints.add(Action::Vim(Vim::Operate(Operator::Delete)), "cut");
            hints.add(Action::Vim(Vim::Operate(Operator::Comment)), "comment");
        }
        if cx.document().is_some_and(|document| document.is_modified()) {
            hints.add(Action::Save, "save");
        }
        if let Some(fix) = problem_to_fix(cx).and_then(|problem| problem.fix.as_ref()) {
            let label = format!("fix: {}", elide(&fix.title, 30));
            hints.add(Action::Fix, &label);
        }
        if self.has_running_job {
            hints.add(Action::Cancel, "cancel");
        }
    }

    fn add_kernel_hints(&self, hints: &mut Hints) {
        let cx = self.cx;
        let is_in_list = cx.has_focus(Focus::List);
        hints.add(Action::Edit(Editing::Insert), "edit");
        if !is_in_list {
            hints.add(Action::MainLoop, "main loop");
            hints.add(Action::Schedule, "schedule");
            if cx.is_in_text() {
                hints.add(Action::Explain, "explain");
            }
            hints.add(Action::Back, "back");
        }
        if self.is_searching {
            hints.add(Action::NextMatch, "next match");
        }
        hints.add(Action::Build, "build");
        hints.add(Action::BuildAll, "build all");
        if cx.problems.selected().is_some() {
            hints.add(Action::NextProblem, "next problem");
        }
        if !cx.is_on(&object::TAB) {
            hints.add(object::SHOW, "object");
        }
        if !cx.is_on(&analysis::TAB) {
            hints.add(analysis::SHOW, "analysis");
        }
        if cx.is_in_text() {
            hints.add(Action::Definition, "definition");
            hints.add(Action::Outline, "outline");
        }
        hints.add(Action::Editor, "editor");
    }
}
