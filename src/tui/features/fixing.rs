//! The fix key. A fix that may change the kernel's meaning, or lines out of sight, is shown first.

use crate::diagnostic::{Diagnostic, Fix};
use crate::text::{Buffer, Edit, Page, Span, Tone, apply_edits, count};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::{Context, Focus};
use crate::tui::overlays::Dialog;
use crate::workspace::{Document, Version};

/// This many unchanged lines are shown around each edit, as in the preview of a transform.
const CONTEXT_LINES: usize = 2;

#[derive(Default)]
pub struct Fixing;

impl Component for Fixing {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        if action != Action::Fix {
            return Handled::No;
        }
        start_fix(cx);
        Handled::Yes
    }
}

/// The problem on the cursor's line or, in the Problems pane, the selected one.
pub fn problem_to_fix(cx: &Context) -> Option<&Diagnostic> {
    if cx.has_focus(Focus::Problems) {
        return cx.problems.selected();
    }
    if !cx.is_in_text() {
        return None;
    }
    cx.problems
        .on_line(cx.current_line())
        .find(|problem| problem.fix.is_some())
}

fn why_no_fix(cx: &Context) -> &'static str {
    if !cx.has_focus(Focus::Problems) && !cx.is_in_text() {
        "to fix a problem, go to its line or to the Problems pane"
    } else if cx.document().is_some_and(Document::is_checked) {
        "there is no fix here"
    } else {
        "the text is still being checked"
    }
}

fn start_fix(cx: &mut Context) {
    let Some(document) = cx.document() else {
        return;
    };
    let Some(problem @ Diagnostic { fix: Some(fix), .. }) = problem_to_fix(cx) else {
        cx.inform(why_no_fix(cx));
        return;
    };
    let mut fix = fix.clone();
    fix.edits.sort_by_key(|edit| edit.span);
    fix.edits
        .dedup_by(|next, kept| next.span.start < kept.span.end);
    let line = problem.location.line;
    let version = document.version();
    let text = document.text();
    let lines_in_sight = usize::from(cx.screen.area.height / 2);
    let is_far = |edit: &Edit| text.line_of(edit.span.start).abs_diff(line) > lines_in_sight;
    if fix.changes_meaning || fix.edits.iter().any(is_far) {
        let dialog = Dialog::new(preview(problem, &fix, text));
        cx.open(dialog.button('a', "apply", move |cx| apply(fix, line, version, cx)));
    } else {
        apply(fix, line, version, cx);
    }
}

/// The fix was made for a problem on `line` of the text `version`.
fn apply(mut fix: Fix, line: usize, version: Version, cx: &mut Context) {
    if !cx.is_showing(version) {
        cx.complain("nothing was applied, since the text changed meanwhile");
        return;
    }
    // The last edit goes first, so that none moves the next.
    fix.edits.reverse();
    cx.inform(fix.title);
    cx.change(|editor| {
        editor.go_to_line(line, 1);
        editor.apply(&fix.edits);
    });
}

/// The edits of `fix` must be in order. Only the lines around them are read.
fn preview(problem: &Diagnostic, fix: &Fix, text: &Buffer) -> Page {
    let mut page = Page::new(&fix.title);
    page.add(Tone::Prose, &problem.message);
    if let Some(help) = &problem.help {
        page.add(Tone::Plain, "");
        page.add(Tone::Prose, help);
    }
    let are_near = |a: &Edit, b: &Edit| {
        text.line_of(b.span.start) <= text.line_of(a.span.end) + 2 * CONTEXT_LINES
    };
    let places: Vec<&[Edit]> = fix.edits.chunk_by(are_near).collect();
    if fix.changes_meaning {
        page.add_heading("This fix may change what the kernel means.");
    } else {
        page.add_heading(format!(
            "This fix changes {}.",
            count(places.len(), "place")
        ));
    }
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
    let start = text.line_start(line.saturating_sub(CONTEXT_LINES).max(1));
    let last_line = (text.line_of(last.span.end) + CONTEXT_LINES).min(text.line_count());
    let end = text.line_span(last_line).end.max(last.span.end);
    let old = text.slice(Span::new(start, end));
    let mut edits_in_excerpt = Vec::new();
    for edit in edits {
        let span = Span::at(edit.span.start - start, edit.span.len());
        edits_in_excerpt.push(Edit::replace(span, &edit.text));
    }
    let mut difference = Page::default();
    difference.add_difference(&old, &apply_edits(&old, &edits_in_excerpt));
    // Its own headings would count lines from the start of the excerpt.
    difference.lines.retain(|(tone, _)| *tone != Tone::Heading);
    page.add_heading(format!("line {line}"));
    page.lines.extend(difference.lines);
}
