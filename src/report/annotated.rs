//! Findings with their source lines.

use std::collections::{HashMap, HashSet};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{one_line, without_log_commands};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::text::{count, printable};

/// The same warning or note in more files than this is shown once.
const MAX_REPEATS: usize = 3;

/// The text has colour codes, which the output stream removes where they are not wanted.
pub fn annotated(diagnostics: &[Diagnostic]) -> String {
    let mut repeats: HashMap<&str, usize> = HashMap::new();
    for diagnostic in diagnostics {
        if !diagnostic.is_error() {
            *repeats.entry(&diagnostic.message).or_default() += 1;
        }
    }
    let mut shown = HashSet::new();
    let mut text = String::new();
    for diagnostic in diagnostics {
        let message = diagnostic.message.as_str();
        let mut others = 0;
        if !diagnostic.is_error() && repeats[message] > MAX_REPEATS {
            if !shown.insert(message) {
                continue;
            }
            others = repeats[message] - 1;
        }
        text += &Renderer::styled().render(&[group(diagnostic, others)]);
        text += "\n\n";
    }
    without_log_commands(&text)
}

/// `others` counts the findings with the same message that are not shown.
fn group(diagnostic: &Diagnostic, others: usize) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(one_line(&diagnostic.message));
    let mut group = Group::with_title(title.id(&*diagnostic.rule));

    // The renderer would count the column in the excerpt, which is only a part of a very long line.
    let location = &diagnostic.location;
    let column_in_excerpt = location.excerpt[..location.marked.start].chars().count() + 1;
    if location.excerpt.is_empty() || column_in_excerpt != location.column {
        let origin = Origin::path(path_of(location));
        group = group.element(origin.line(location.line).char_column(location.column));
    } else {
        group = group.element(snippet(location, AnnotationKind::Primary, None));
    }
    for related in &diagnostic.related {
        let label = Some(one_line(&related.message));
        group = group.element(snippet(&related.location, AnnotationKind::Context, label));
    }

    if let Some(help) = &diagnostic.help {
        let lines: Vec<String> = help.lines().map(one_line).collect();
        group = group.element(Level::HELP.message(lines.join("\n")));
    }
    if let Some(fix) = &diagnostic.fix {
        let flags = if fix.changes_meaning {
            "--fix --change-meaning"
        } else {
            "--fix"
        };
        let text = format!("{flags}: {}", one_line(&fix.title));
        group = group.element(Level::HELP.no_name().message(text));
    }
    if others > 0 {
        let places = count(others, "other place");
        let text = format!("the same in {places}; --format concise lists each");
        group = group.element(Level::NOTE.message(text));
    }
    group
}

fn path_of(location: &Location) -> String {
    one_line(&location.file.to_string_lossy())
}

fn snippet(
    location: &Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Snippet<'_, Annotation<'_>> {
    // A picture of a control character has more bytes than the character.
    let moved = |offset: usize| printable(&location.excerpt[..offset]).len();
    let annotation = kind
        .span(moved(location.marked.start)..moved(location.marked.end))
        .label(label);
    Snippet::source(printable(&location.excerpt))
        .line_start(location.line)
        .path(path_of(location))
        .annotation(annotation)
}
