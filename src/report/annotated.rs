//! Findings with their source lines.

use std::collections::HashMap;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{one_line, without_log_commands};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::text::{count, printable};

/// The same warning or note in more files than this is shown once.
const MAX_REPEATS: usize = 3;

/// With colour codes, which the output stream removes where they are not wanted.
pub fn annotated(diagnostics: &[Diagnostic]) -> String {
    let mut repeats: HashMap<&str, usize> = HashMap::new();
    for diagnostic in diagnostics
        .iter()
        .filter(|diagnostic| !diagnostic.is_error())
    {
        *repeats.entry(&diagnostic.message).or_default() += 1;
    }
    let mut text = String::new();
    for diagnostic in diagnostics {
        let others = match repeats
            .get_mut(diagnostic.message.as_str())
            .filter(|_| !diagnostic.is_error())
        {
            Some(0) => continue,
            Some(number) if *number > MAX_REPEATS => std::mem::take(number) - 1,
            _ => 0,
        };
        text += &Renderer::styled().render(&[group(diagnostic, others)]);
        text += "\n\n";
    }
    without_log_commands(&text)
}

fn group(diagnostic: &Diagnostic, others: usize) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let location = &diagnostic.location;
    let mut group = Group::with_title(
        level
            .primary_title(one_line(&diagnostic.message))
            .id(&*diagnostic.rule),
    );
    // The renderer would count the column in the excerpt, which for a very long line is not the whole.
    let is_whole_line =
        location.excerpt[..location.marked.start].chars().count() + 1 == location.column;
    group = if location.excerpt.is_empty() || !is_whole_line {
        group.element(
            Origin::path(path_of(location))
                .line(location.line)
                .char_column(location.column),
        )
    } else {
        group.element(snippet(location, AnnotationKind::Primary, None))
    };
    for related in &diagnostic.related {
        group = group.element(snippet(
            &related.location,
            AnnotationKind::Context,
            Some(one_line(&related.message)),
        ));
    }
    let fix = diagnostic.fix.as_ref().map(|fix| {
        format!(
            "{}: {}",
            if fix.changes_meaning {
                "--fix --change-meaning"
            } else {
                "--fix"
            },
            fix.title
        )
    });
    let repeated = (others > 0).then(|| {
        format!(
            "the same in {}; --format concise lists each",
            count(others, "other place")
        )
    });
    let footers = [
        (Level::HELP, diagnostic.help.clone()),
        (Level::HELP.no_name(), fix),
        (Level::NOTE, repeated),
    ];
    group.elements(
        footers
            .into_iter()
            .filter_map(|(level, text)| Some(level.message(one_line(&text?)))),
    )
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
