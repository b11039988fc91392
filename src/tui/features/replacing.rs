//! Replacing by a regular expression: `s/pattern/text/` in the selection or the line, and
//! `%s/pattern/text/` in the whole file.

use anyhow::{Result, anyhow, bail};

use crate::text::{Span, count};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::editor::Shown;
use crate::tui::overlays::Palette;
use crate::tui::requests::Awaited;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Replacement, Request, pattern_of};

#[derive(Default)]
pub struct Replacing {
    edits: Awaited,
    /// The text that the edits will be for.
    version: Option<Version>,
}

pub fn is_substitution(typed: &str) -> bool {
    typed.trim_start_matches('%').starts_with("s/")
}

/// `\/` is a slash that does not split. Other escapes are left for the regular expression.
fn split_at_slashes(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '/' => parts.push(std::mem::take(&mut part)),
            '\\' => {
                let escaped = characters.next();
                if escaped != Some('/') {
                    part.push('\\');
                }
                part.extend(escaped);
            }
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}

fn parse(typed: &str, shown: Shown<'_>) -> Result<Replacement> {
    let parts = split_at_slashes(typed);
    let flags = parts.get(3..).unwrap_or_default().concat();
    if parts.len() < 3 || parts[1].is_empty() || !matches!(flags.as_str(), "" | "g") {
        bail!(r"write it like %s/pattern/text/, with \/ for a slash");
    }
    let pattern = pattern_of(&parts[1]).map_err(|error| {
        // The lines before the last repeat the pattern and point into it.
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default();
        anyhow!(
            "that is no regular expression: {}",
            cause.trim_start_matches("error: ")
        )
    })?;
    let within = if typed.starts_with('%') {
        vec![Span::new(0, shown.text().len())]
    } else if shown.has_selection() {
        shown.selected_spans()
    } else {
        vec![shown.text().line_span(shown.line())]
    };
    Ok(Replacement {
        pattern,
        text: parts[2].clone(),
        within,
    })
}

/// Opens the palette with the start of the command, and with the search's pattern if there is one.
fn prompt(cx: &mut Context) {
    let mut typed = String::from(if cx.has_selection() { "s/" } else { "%s/" });
    if let Some(matches) = &cx.matches {
        typed += &matches.pattern.as_str().replace('/', "\\/");
        typed.push('/');
    }
    cx.open(Palette::new(&typed));
}

impl Replacing {
    fn start(&mut self, typed: &str, cx: &mut Context) {
        let parsed = cx.change(|editor| (parse(typed, editor.shown()), editor.document.snapshot()));
        match parsed {
            Some((Ok(replacement), snapshot)) => {
                self.version = Some(snapshot.version);
                self.edits = cx.request(Request::Replace(snapshot, replacement));
            }
            Some((Err(error), _)) => cx.complain(error.to_string()),
            None => {}
        }
    }
}

impl Component for Replacing {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match (action, arguments) {
            (Action::Replace, [typed]) => self.start(typed, cx),
            (Action::Replace, _) => prompt(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        let edits = match self.edits.take() {
            Some(Ok(Answer::Edits(edits))) => edits,
            Some(Err(error)) => {
                cx.complain(error.to_string());
                return;
            }
            _ => return,
        };
        if !self.version.is_some_and(|version| cx.is_showing(version)) {
            cx.complain("nothing was replaced, since the text changed meanwhile");
        } else if edits.is_empty() {
            cx.inform("nothing matches within a line");
        } else {
            cx.change(|editor| editor.apply(&edits));
            cx.inform(format!("replaced in {}", count(edits.len(), "place")));
        }
    }
}
