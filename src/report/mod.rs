//! Findings and tables as text. Whatever comes from a file is made printable here.

mod annotated;
mod ci;
mod comparison;
pub mod ide;
mod log_commands;
pub mod markdown;
mod page;
mod profile;
mod verdict;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

pub use annotated::annotated;
pub use ci::{github, sarif};
pub use comparison::{comparison_json, comparison_markdown};
pub use log_commands::without_log_commands;
pub use page::page;
pub use profile::profile_json;
pub use verdict::{CaseLink, VerdictPage, junit, verdict_json, verdict_page, verdicts};

use crate::diagnostic::{Diagnostic, Location, RuleStatistics};
use crate::text::{printable, wrap};

const WRAP_WIDTH: usize = 100;

fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// Writes `file:line:column: severity: message [rule]`, which editors read as a compiler's.
pub fn concise(diagnostics: &[Diagnostic]) -> String {
    let mut text = String::new();
    for diagnostic in diagnostics {
        let Diagnostic {
            location,
            severity,
            rule,
            ..
        } = diagnostic;
        let message = diagnostic.message_with_real_line();
        text += &one_line(&format!("{location}: {severity}: {message} [{rule}]"));
        text.push('\n');
    }
    without_log_commands(&text)
}

pub fn statistics(rules: &[RuleStatistics]) -> String {
    if rules.is_empty() {
        return String::new();
    }
    let mut rows = Vec::new();
    for one in rules {
        let mut row = vec![one.rule.clone()];
        let tally = one.tally;
        for number in [
            tally.errors,
            tally.warnings,
            tally.notes,
            one.files,
            one.fixable,
        ] {
            row.push(number.to_string());
        }
        rows.push(row);
    }
    table(
        &[
            "RULE",
            ">ERRORS",
            ">WARNINGS",
            ">NOTES",
            ">FILES",
            ">FIXABLE",
        ],
        rows,
    )
}

pub fn json(diagnostics: &[Diagnostic]) -> Vec<Value> {
    diagnostics.iter().map(diagnostic_json).collect()
}

fn diagnostic_json(diagnostic: &Diagnostic) -> Value {
    let mut fields = message_json(&diagnostic.location, &diagnostic.message);
    fields["severity"] = json!(diagnostic.severity);
    fields["rule"] = json!(diagnostic.rule);
    fields["help"] = json!(diagnostic.help);
    fields["related"] = diagnostic
        .related
        .iter()
        .map(|related| message_json(&related.location, &related.message))
        .collect();
    fields["fix"] = json!(diagnostic.fix);
    fields
}

fn message_json(location: &Location, message: &str) -> Value {
    json!({
        "file": location.file.to_string_lossy(),
        "line": location.line,
        "column": location.column,
        "end_column": location.column + location.width(),
        "message": message,
    })
}

/// A heading that starts with `>` aligns its column to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let titles = headings
        .iter()
        .map(|heading| heading.trim_start_matches('>').to_owned());
    let mut all_rows: Vec<Vec<String>> = vec![titles.collect()];
    for row in rows {
        all_rows.push(row.iter().map(|cell| one_line(cell)).collect());
    }
    let mut widths = vec![0; headings.len()];
    for row in &all_rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }

    let mut text = String::new();
    for row in &all_rows {
        let mut line = String::new();
        for (column, heading) in headings.iter().enumerate() {
            let cell = &row[column];
            let padding = " ".repeat(widths[column] - cell.width());
            if heading.starts_with('>') {
                line += &format!("{padding}{cell}  ");
            } else {
                line += &format!("{cell}{padding}  ");
            }
        }
        text += line.trim_end();
        text.push('\n');
    }
    without_log_commands(&text)
}

/// `text` after `label`, with its further lines indented to match.
pub fn wrapped(label: &str, text: &str) -> String {
    let indent = label.chars().count();
    format!(
        "{label}{}\n",
        wrap(text, WRAP_WIDTH - indent).join(&format!("\n{:indent$}", ""))
    )
}
