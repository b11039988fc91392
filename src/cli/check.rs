use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::arguments::{Assembling, Reading};
use super::{Status, kernels_of, none_selected, print, print_json, tell};
use crate::diagnostic::Tally;
use crate::report;
use crate::text::count;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// Annotated source lines
    #[default]
    Human,
    /// file:line:column, one line each
    Concise,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    assembling: Assembling,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let layer = arguments.reading.layer().over(arguments.assembling.layer());
    let workspace = Workspace::open(arguments.paths.clone(), layer, !arguments.assembling.no_cache)?;
    let (kernels, status) = kernels_of(&workspace, &arguments.paths)?;
    let bar = ProgressBar::new(kernels.len() as u64)
        .with_style(ProgressStyle::with_template("checking {pos}/{len} {bar:30}")?);
    let ticker = bar.clone();
    let by_kernel = workspace.check(&kernels, move || ticker.inc(1)).await;
    bar.finish_and_clear();
    let by_kernel = by_kernel?;
    if by_kernel.is_empty() {
        return Err(none_selected(&workspace));
    }

    let (checked, diagnostics) = (by_kernel.len(), by_kernel.concat());
    let tally = Tally::of(&diagnostics);
    match arguments.format {
        Format::Human => print(&report::annotated(&diagnostics))?,
        Format::Concise => print(&report::concise(&diagnostics))?,
        Format::Json => {
            print_json(&json!({"diagnostics": report::json(&diagnostics), "kernels": checked, "summary": tally}))?
        }
    }
    if !matches!(arguments.format, Format::Json) {
        tell(&format!("{} checked: {tally}", count(checked, "kernel")));
    }
    Ok(status.max(Status::of(tally.errors == 0 && !(arguments.strict && tally.warnings > 0))))
}
