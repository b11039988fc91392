//! The top and bottom rows.

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::{View, foreign};
use crate::diagnostic::Severity;
use crate::text::count;
use crate::tui::app::{Pane, Prompt, Tab};
use crate::tui::keymap::{Action, Editing};

fn width(pieces: &[Span<'_>]) -> usize {
    pieces.iter().map(Span::width).sum()
}

impl View<'_> {
    pub(super) fn header(&mut self, area: Rect) {
        let (app, look) = (self.app, self.look);
        let entries = app.list.entries();
        let mut left = vec![
            Span::styled(" wavebench  ", look.accent.bold()),
            foreign(&app.title, 24, Style::new().bold()),
        ];
        left.extend(
            (!entries.is_empty())
                .then(|| Span::styled(format!("  {}", count(entries.len(), "kernel")), look.faint)),
        );
        for severity in [Severity::Error, Severity::Warning] {
            let ((mark, style), number) = (
                look.severity(severity),
                entries
                    .iter()
                    .filter(|e| e.status() == Some(severity))
                    .count(),
            );
            left.extend((number > 0).then(|| Span::styled(format!("  {mark} {number}"), style)));
        }
        let unsaved = app.unsaved().count();
        left.extend(
            (unsaved > 0).then(|| Span::styled(format!("  ● {unsaved} unsaved"), look.accent)),
        );
        if let Some(done) = app.list.progress() {
            let (mark, style) = look.spinner(app.spinner);
            left.push(Span::styled(format!("  {mark} checked {done}"), style));
        }
        if let Some(doing) = app.client_job {
            let (mark, style) = look.spinner(app.spinner);
            left.push(Span::styled(format!("  {mark} {doing}"), style));
        }
        let mut right = vec![foreign(
            &app.toolchain
                .as_ref()
                .map(|label| format!("  {label} "))
                .unwrap_or_default(),
            30,
            look.faint,
        )];
        for (id, (state, _)) in &app.libraries.rows {
            let [mark, words] = self.library_state(state);
            let group = [
                Span::styled(format!("   {} ", id.target), look.faint),
                mark,
                " ".into(),
                words,
            ];
            if width(&left) + width(&group) < area.width.into() {
                left.extend(group);
            }
        }
        if width(&left) + width(&right) > area.width.into() {
            right.clear();
        }
        self.row(area, 0, left, right);
    }

    /// Returns where the cursor goes while something is being typed.
    pub(super) fn footer(&mut self, area: Rect) -> Option<Position> {
        let (app, look) = (self.app, self.look);
        let matches = app.search.matches().map(|found| {
            let (lines, kind) = (&found.lines, if found.is_plain { "" } else { " (regex)" });
            let which = lines
                .binary_search(&app.current_line())
                .map(|index| format!("{} of ", index + 1))
                .unwrap_or_default();
            foreign(
                &format!(
                    " {}{kind}: {which}{} ",
                    crate::text::elide(&found.query, 20),
                    count(lines.len(), "line")
                ),
                56,
                look.faint,
            )
        });
        let right: Vec<Span<'_>> = matches
            .into_iter()
            .chain([app.pending_keys.clone().into()])
            .collect();
        let room = usize::from(area.width).saturating_sub(width(&right));
        if let Some((prompt, typed)) = &app.prompt {
            let label = match prompt {
                Prompt::Filter => " filter /",
                Prompt::Search | Prompt::Locate => " search /",
                Prompt::Palette(_) => " :",
                Prompt::Pick => " narrow /",
            };
            let left = vec![
                Span::styled(label, look.accent),
                foreign(typed, usize::MAX, Style::new()),
            ];
            let end = width(&left).min(room.saturating_sub(1));
            self.row(area, 0, left, right);
            return Some(Position::new(area.x + end as u16, area.y));
        }
        let left = match &app.notice {
            Some((Severity::Note, text)) => vec![foreign(&format!(" {text}"), room, Style::new())],
            Some((severity, text)) => {
                let (mark, style) = look.severity(*severity);
                vec![foreign(&format!(" {mark} {text}"), room, style)]
            }
            // A dialog has keys of its own.
            None if app.dialog.is_some() => Vec::new(),
            None => self.hints(room),
        };
        self.row(area, 0, left, right);
        None
    }

    /// What can be done now. When the row is too short, the least needed go.
    fn hints(&self, room: usize) -> Vec<Span<'static>> {
        let app = self.app;
        let (in_list, has_kernel) = (app.focus == Pane::List, app.editor.is_some());
        let (in_code, has_selection) = (has_kernel && app.is_in_code(), app.has_selection());
        let is_modified = app
            .editor
            .as_ref()
            .is_some_and(|editor| editor.draft.is_modified());
        if app.is_typing {
            let keys = format!(
                " esc stop  {} save  {} complete",
                app.keymap.first_key(Action::Save),
                app.keymap.first_key(Action::Edit(Editing::Complete))
            );
            return vec![
                Span::styled(" TYPING ", self.look.accent.bold().reversed()),
                Span::styled(keys, self.look.faint),
            ];
        }
        let fix = app
            .problem_to_fix()
            .and_then(|found| found.fix.as_ref())
            .map(|fix| format!("fix: {}", crate::text::elide(&fix.title, 30)));
        let possible = [
            (Action::Edit(Editing::Copy), "copy", has_selection),
            (Action::Edit(Editing::Cut), "cut", has_selection),
            (Action::Edit(Editing::Comment), "comment", has_selection),
            (Action::Save, "save", is_modified),
            (
                Action::Edit(Editing::Fix),
                fix.as_deref().unwrap_or_default(),
                fix.is_some(),
            ),
            (
                Action::Cancel,
                "cancel",
                app.libraries.is_building() || app.client_job.is_some(),
            ),
            (
                Action::Find,
                if in_list { "filter" } else { "search" },
                true,
            ),
            (
                Action::Open,
                if in_list { "open" } else { "go there" },
                has_kernel && (in_list || app.focus == Pane::Problems),
            ),
            (
                Action::Open,
                if app.tab == Tab::Object && !app.tabs.object.in_detail {
                    "open"
                } else {
                    "to the source"
                },
                app.is_in_tab(),
            ),
            (
                Action::Hex,
                if app.tabs.object.shows_hex {
                    "no hex"
                } else {
                    "hex"
                },
                app.tab == Tab::Object,
            ),
            (
                Action::Library,
                "library",
                has_kernel && app.tab == Tab::Object,
            ),
            (
                Action::CompareHead,
                "with HEAD",
                has_kernel && app.tab == Tab::Diff,
            ),
            (
                Action::CompareBuild,
                "with build",
                has_kernel && app.tab == Tab::Diff,
            ),
            (Action::Mark, "mark", has_kernel && app.tab == Tab::Diff),
            (Action::Edit(Editing::Insert), "edit", has_kernel),
            (Action::MainLoop, "main loop", has_kernel && !in_list),
            (Action::Explain, "explain", in_code),
            (Action::Back, "back", !in_list),
            (Action::NextMatch, "next match", app.search.is_on()),
            (Action::Build, "build", has_kernel),
            (Action::BuildAll, "build all", has_kernel),
            (
                Action::NextProblem,
                "next problem",
                !app.problems.list.is_empty(),
            ),
            (
                Action::Show(Tab::Object),
                "object",
                has_kernel && app.tab != Tab::Object,
            ),
            (
                Action::Show(Tab::Analysis),
                "analysis",
                has_kernel && app.tab != Tab::Analysis,
            ),
            (Action::Definition, "definition", in_code),
            (Action::Outline, "outline", in_code),
            (Action::Editor, "editor", has_kernel),
            (Action::Sort, "sort", in_list),
            (
                Action::Log,
                if app.tab == Tab::Log {
                    "assembly"
                } else {
                    "log"
                },
                true,
            ),
            (
                Action::Zoom,
                if app.zoomed { "unzoom" } else { "zoom" },
                true,
            ),
            (Action::Palette, "commands", true),
            (Action::Help, "help", true),
            (Action::Quit, "quit", true),
        ];
        let hint = |(action, label, _): (Action, &str, bool)| {
            [
                Span::styled(
                    format!(" {}", app.keymap.first_key(action)),
                    self.look.accent,
                ),
                foreign(&format!(" {label} "), usize::MAX, self.look.faint),
            ]
        };
        let mut hints: Vec<_> = possible
            .into_iter()
            .filter(|&(_, _, is_possible)| is_possible)
            .map(hint)
            .collect();
        while hints.len() > 2 && width(hints.as_flattened()) > room {
            hints.remove(hints.len() - 3);
        }
        hints.into_iter().flatten().collect()
    }
}
