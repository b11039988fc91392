//! The fix key. What may change the kernel's meaning, or lines out of sight, is shown before it is applied.

use super::app::{App, Pane};
use super::overlay::{Choice, Dialog};
use crate::diagnostic::{Diagnostic, Fix};
use crate::text::{Buffer, Edit, Page, Span, Tone, apply_edits, count};
use crate::workspace::Version;

/// Unchanged lines around each edit, as in the preview of a transform.
const CONTEXT: usize = 2;

pub struct ChosenFix {
    fix: Fix,
    /// The line of its problem.
    line: usize,
    /// The text that it was made for.
    version: Version,
}

impl App {
    /// The problem on the cursor's line or, in the Problems pane, the selected one.
    pub fn problem_to_fix(&self) -> Option<&Diagnostic> {
        if self.focus == Pane::Problems {
            return self.problems.selected();
        }
        if !self.is_in_code() {
            return None;
        }
        self.problems
            .on_line(self.current_line())
            .min_by_key(|found| found.fix.is_none())
    }

    pub fn start_fix(&mut self) {
        let Some(editor) = &self.editor else { return };
        let Some(Diagnostic {
            fix: Some(fix),
            location,
            ..
        }) = self.problem_to_fix()
        else {
            return self.inform(self.why_no_fix());
        };
        let mut chosen = ChosenFix {
            fix: fix.clone(),
            line: location.line,
            version: editor.draft.version(),
        };
        chosen.fix.edits.sort_by_key(|edit| edit.span);
        chosen
            .fix
            .edits
            .dedup_by(|next, kept| next.span.start < kept.span.end);

        let text = editor.text();
        let reach = usize::from(self.screen.height / 2);
        let is_far = |edit: &Edit| text.line_of(edit.span.start).abs_diff(chosen.line) > reach;
        if !chosen.fix.changes_meaning && !chosen.fix.edits.iter().any(is_far) {
            return self.apply_fix(chosen);
        }
        let Some(problem) = self.problem_to_fix() else {
            return;
        };
        self.dialog = Some(Dialog::new(
            preview(problem, &chosen.fix, text),
            [Choice::Later, Choice::ApplyFix],
        ));
        self.previewed_fix = Some(chosen);
    }

    fn why_no_fix(&self) -> &'static str {
        if self.focus != Pane::Problems && !self.is_in_code() {
            "to fix a problem, go to its line or to the Problems pane"
        } else if self
            .editor
            .as_ref()
            .is_some_and(|editor| editor.draft.is_checked())
        {
            "there is no fix here"
        } else {
            "the text is still being checked"
        }
    }

    /// Closes the dialog with one of its choices.
    pub fn answer_dialog(&mut self, choice: Choice) {
        let previewed = self.previewed_fix.take();
        self.choose(choice);
        if let (Choice::ApplyFix, Some(chosen)) = (choice, previewed) {
            self.apply_fix(chosen);
        }
    }

    fn apply_fix(
        &mut self,
        ChosenFix {
            mut fix,
            line,
            version,
        }: ChosenFix,
    ) {
        if self
            .editor
            .as_ref()
            .is_none_or(|editor| editor.draft.version() != version)
        {
            return self.complain("nothing was applied, since the text changed meanwhile");
        }
        // From the end, so that no edit moves the next.
        fix.edits.reverse();
        self.inform(fix.title);
        self.change(|editor| {
            editor.go_to_line(line, 1);
            editor.apply(&fix.edits);
            editor.end_step();
        });
    }
}

/// The edits of `fix` are in order. Only the lines around them are read.
fn preview(problem: &Diagnostic, fix: &Fix, text: &Buffer) -> Page {
    let mut page = Page::new(&fix.title);
    page.add(Tone::Prose, &problem.message);
    if let Some(help) = &problem.help {
        page.add(Tone::Plain, "");
        page.add(Tone::Prose, help);
    }
    let are_near =
        |a: &Edit, b: &Edit| text.line_of(b.span.start) <= text.line_of(a.span.end) + 2 * CONTEXT;
    let places: Vec<&[Edit]> = fix.edits.chunk_by(are_near).collect();
    page.add_heading(match fix.changes_meaning {
        true => "This fix may change what the kernel means.".to_owned(),
        false => format!("This fix changes {}.", count(places.len(), "place")),
    });
    for edits in places {
        add_place(&mut page, edits, text);
    }
    page
}

fn add_place(page: &mut Page, edits: &[Edit], text: &Buffer) {
    let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
        return;
    };
    let line = text.line_of(first.span.start);
    let start = text.line_start(line.saturating_sub(CONTEXT).max(1));
    let last_line = (text.line_of(last.span.end) + CONTEXT).min(text.line_count());
    let old = text.slice(Span::new(
        start,
        text.line_span(last_line).end.max(last.span.end),
    ));
    let within = |edit: &Edit| {
        Edit::replace(
            Span::at(edit.span.start - start, edit.span.len()),
            &edit.text,
        )
    };
    let new = apply_edits(&old, &edits.iter().map(within).collect::<Vec<_>>());

    // The headings of the difference would count lines from the start of the excerpt.
    let mut difference = Page::default();
    difference.add_difference(&old, &new);
    page.add_heading(format!("line {line}"));
    page.lines.extend(
        difference
            .lines
            .into_iter()
            .filter(|(tone, _)| *tone != Tone::Heading),
    );
}
