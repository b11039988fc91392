//! Findings and tables as text. Whatever comes from a file is made printable here.

mod annotated;
mod ci;
mod log_commands;
mod page;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

pub use annotated::annotated;
pub use ci::{github, sarif};
pub use log_commands::without_log_commands;
pub use page::page;

use crate::diagnostic::{Diagnostic, Location};
use crate::text::{printable, wrap};

const WRAP_WIDTH: usize = 100;

fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// `file:line:column: severity: message [rule]`, which editors read as a compiler's.
pub fn concise(diagnostics: &[Diagnostic]) -> String {
    let line = |d: &Diagnostic| {
        one_line(&format!(
            "{}: {}: {} [{}]",
            d.location, d.severity, d.message, d.rule
        )) + "\n"
    };
    without_log_commands(&diagnostics.iter().map(line).collect::<String>())
}

pub fn json(diagnostics: &[Diagnostic]) -> Vec<Value> {
    let placed = |location: &Location, message: &str| {
        let (file, line, column) = (
            location.file.to_string_lossy(),
            location.line,
            location.column,
        );
        json!({"file": file, "line": line, "column": column, "end_column": column + location.width(), "message": message})
    };
    let to_json = |diagnostic: &Diagnostic| {
        let mut fields = placed(&diagnostic.location, &diagnostic.message);
        fields["severity"] = json!(diagnostic.severity);
        fields["rule"] = json!(diagnostic.rule);
        fields["help"] = json!(diagnostic.help);
        fields["related"] = diagnostic
            .related
            .iter()
            .map(|related| placed(&related.location, &related.message))
            .collect();
        fields["fix"] = json!(diagnostic.fix);
        fields
    };
    diagnostics.iter().map(to_json).collect()
}

/// A heading that starts with `>` puts its column to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut all = vec![
        headings
            .iter()
            .map(|heading| heading.trim_start_matches('>').to_owned())
            .collect::<Vec<_>>(),
    ];
    all.extend(
        rows.into_iter()
            .map(|row| row.iter().map(|cell| one_line(cell)).collect()),
    );
    let widths: Vec<usize> = (0..headings.len())
        .map(|column| all.iter().map(|row| row[column].width()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .zip(headings)
            .map(|((cell, width), heading)| {
                let padding = " ".repeat(width - cell.width());
                if heading.starts_with('>') {
                    padding + cell
                } else {
                    format!("{cell}{padding}")
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    without_log_commands(&all.iter().map(line).collect::<String>())
}

/// `text` after `label`, with its further lines indented to match.
pub fn wrapped(label: &str, text: &str) -> String {
    let indent = label.chars().count();
    format!(
        "{label}{}\n",
        wrap(text, WRAP_WIDTH - indent).join(&format!("\n{:indent$}", ""))
    )
}
