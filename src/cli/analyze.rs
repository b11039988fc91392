use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{Status, kernels_of, none_selected, print, print_json, tell_error};
use crate::analysis::{Analysis, PageOptions};
use crate::driver::Fixes;
use crate::report;
use crate::settings::Layer;
use crate::text::{Page, Tone};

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

/// What the flags ask to see of each analysis.
#[derive(Clone, Copy)]
struct Detail {
    line: Option<usize>,
    has_timeline: bool,
}

fn to_json(path: &Path, analysis: &Analysis, detail: Detail) -> Value {
    let mut fields = json!(analysis);
    fields["file"] = json!(path.to_string_lossy());
    fields["hints"] = json!(report::json(&analysis.hints));
    if let Some(line) = detail.line
        && let Some(pressure) = &analysis.pressure
        && let Some(free) = pressure.free_at(line)
    {
        let runs = [free.sgprs, free.vgprs, free.agprs].concat();
        fields["free"] = runs.iter().map(ToString::to_string).collect();
    }
    if !detail.has_timeline
        && let Some(loops) = fields["loops"].as_array_mut()
    {
        for fields in loops {
            if let Some(estimate) = fields["estimate"].as_object_mut() {
                estimate.remove("timeline");
            }
        }
    }
    fields
}

fn to_text(analysis: &Analysis, Detail { line, has_timeline }: Detail) -> String {
    let chosen_loop = line
        .and_then(|line| analysis.loop_at(line))
        .or(analysis.main_loop());
    let body = analysis.page(PageOptions {
        width: 0,
        before: None,
        chosen_loop,
        line,
        has_timeline,
    });
    let mut page = Page::default();
    page.add(
        Tone::Heading,
        format!("{} ({})", analysis.name, analysis.target),
    );
    page.add(Tone::Plain, "");
    page.lines.extend(body.lines);
    report::page(&page)
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = arguments
        .tools
        .open(arguments.paths.clone(), Layer::default())
        .await?;
    let (kernels, mut status) = kernels_of(&workspace, &arguments.paths)?;
    if arguments.fix {
        status = status.max(super::check::fix(&workspace, &kernels, Fixes::Hints, &[]).await);
    }
    let format = arguments.format;
    let detail = Detail {
        line: arguments.line,
        has_timeline: arguments.timeline,
    };
    // Each analysis is rendered at once, so that they need not all be held in memory.
    let render = move |path: &Path, analysis: &Analysis| match format {
        Format::Json => to_json(path, analysis, detail),
        Format::Human => Value::String(to_text(analysis, detail)),
    };
    let results = workspace.driver.analyze_files(&kernels, render).await;
    if results.is_empty() && !workspace.settings().arch.is_empty() {
        return Err(none_selected(&workspace));
    }
    let mut shown = Vec::new();
    for result in results {
        match result {
            Ok(rendered) => shown.extend(rendered),
            Err(error) => {
                tell_error(error);
                status = status.max(Status::Findings);
            }
        }
    }
    match format {
        Format::Json => print_json(&json!({"kernels": shown}))?,
        Format::Human => {
            let pages: Vec<&str> = shown.iter().filter_map(Value::as_str).collect();
            print(&pages.join("\n"))?;
        }
    }
    Ok(status)
}
