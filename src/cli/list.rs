use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::arguments::{Format, Reading};
use super::{Status, kernels_of, print, print_json};
use crate::diagnostic::Tally;
use crate::driver::Summary;
use crate::report::table;
use crate::text::byte_size;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = Workspace::open(arguments.paths.clone(), arguments.reading.layer(), false)?;
    let (kernels, status) = kernels_of(&workspace, &arguments.paths)?;
    let summaries = workspace.driver.list(&kernels).await;
    match arguments.format {
        Format::Json => {
            let kernels: Vec<_> = summaries.iter().map(to_json).collect();
            print_json(&json!({"kernels": kernels}))?;
        }
        Format::Human => {
            let headings = [
                "TARGET", ">WAVE", "MATRIX", "TILE", ">LINES", ">SOURCE", "CONFIG", "NAME",
            ];
            print(&table(&headings, summaries.iter().map(row)))?;
        }
    }
    Ok(status)
}

fn to_json(summary: &Summary) -> serde_json::Value {
    let mut fields = json!(summary);
    fields["config"] = json!(Tally::of(&summary.diagnostics));
    let first_error = summary.diagnostics.iter().find(|found| found.is_error());
    fields["error"] = json!(first_error.map(|found| &found.message));
    fields
}

fn row(summary: &Summary) -> Vec<String> {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let matrix = summary
        .matrix_instruction
        .map(|[m, n, k, _]| format!("{m}x{n}x{k}"));
    let tile = summary
        .macro_tile
        .map(|[rows, columns]| format!("{rows}x{columns}"));
    vec![
        or_dash(summary.target.as_ref().map(ToString::to_string)),
        or_dash(summary.wave_size.map(|lanes| lanes.to_string())),
        or_dash(matrix),
        or_dash(tile),
        summary.lines.to_string(),
        byte_size(summary.bytes as u64),
        config_cell(summary),
        name_cell(summary),
    ]
}

fn config_cell(summary: &Summary) -> String {
    let without_notes = Tally {
        notes: 0,
        ..Tally::of(&summary.diagnostics)
    };
    if without_notes == Tally::default() {
        return "ok".into();
    }
    without_notes.to_string()
}

/// The name is followed by the reason why the file cannot be read, if there is one.
fn name_cell(summary: &Summary) -> String {
    let mut diagnostics = summary.diagnostics.iter();
    match diagnostics.find(|found| found.rule == crate::rules::file::RULE.name) {
        Some(unreadable) => format!("{} ({})", summary.name, unreadable.message),
        None => summary.name.clone(),
    }
}
