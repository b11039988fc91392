use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{Status, kernels_of, none_selected, print, print_json, tell};
use crate::analysis::Analysis;
use crate::report;
use crate::text::{Page, Tone};
use crate::workspace::{Fixes, Layer};

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, built files, or folders to search for kernels
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Go into the loop around this line, and show the registers that are free there
    #[arg(long)]
    line: Option<usize>,
    /// List each instruction of the loop with its cycle
    #[arg(long)]
    timeline: bool,
    /// First apply the hints that have a fix, which insert s_delay_alu
    #[arg(long)]
    fix: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

fn to_json(path: &Path, analysis: &Analysis, line: Option<usize>, has_timeline: bool) -> Value {
    let mut fields = json!(analysis);
    (fields["file"], fields["hints"]) = (
        json!(path.to_string_lossy()),
        json!(report::json(&analysis.hints)),
    );
    if let Some(free) = analysis
        .pressure
        .as_ref()
        .zip(line)
        .and_then(|(pressure, line)| pressure.free_at(line))
    {
        fields["free"] = free.iter().flatten().map(ToString::to_string).collect();
    }
    let estimates = fields["loops"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter_map(|one| one["estimate"].as_object_mut());
    estimates
        .filter(|_| !has_timeline)
        .for_each(|estimate| _ = estimate.remove("timeline"));
    fields
}

fn to_text(analysis: &Analysis, line: Option<usize>, has_timeline: bool) -> String {
    let chosen = line
        .and_then(|line| analysis.loop_at(line))
        .or(analysis.main_loop());
    let mut page = Page::default();
    page.add(
        Tone::Heading,
        format!("{} ({})", analysis.name, analysis.target),
    );
    page.add(Tone::Plain, "");
    page.lines
        .extend(analysis.page(None, chosen, line, has_timeline).lines);
    report::page(&page)
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = arguments
        .tools
        .open(arguments.paths.clone(), Layer::default())
        .await?;
    let (kernels, mut status) = kernels_of(&workspace, &arguments.paths)?;
    if arguments.fix {
        status = status.max(super::check::fix(&workspace, &kernels, Fixes::Hints).await);
    }
    let Arguments {
        line,
        timeline,
        format,
        ..
    } = arguments;
    let keep = move |path: &Path, analysis: &Analysis| match format {
        Format::Json => to_json(path, analysis, line, timeline),
        Format::Human => to_text(analysis, line, timeline).into(),
    };
    let (results, mut shown) = (workspace.analyse(&kernels, keep).await, Vec::new());
    if results.is_empty() && !workspace.settings().arch.is_empty() {
        return Err(none_selected(&workspace));
    }
    for result in results {
        match result {
            Ok(kept) => shown.extend(kept),
            Err(error) => {
                tell(&format!("error: {error:#}"));
                status = status.max(Status::Findings);
            }
        }
    }
    match format {
        Format::Json => print_json(&json!({"kernels": shown}))?,
        Format::Human => print(
            &shown
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join("\n"),
        )?,
    }
    Ok(status)
}
