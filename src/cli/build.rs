use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar};
use serde_json::{Value, json};

use super::arguments::{Format, Output, Tools};
use super::{Status, kernels_of, none_selected, print, print_json, tell};
use crate::diagnostic::{Diagnostic, Tally};
use crate::driver::{
    BuildReport, BuildRequest, Embedded, Event, LibraryId, LibraryReport, Outcome, Stage,
};
use crate::report::{self, table};
use crate::rules;
use crate::text::{byte_size, count, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Build every kernel for the targets of --arch, from a copy that names them
    #[arg(long, requires = "arch")]
    retarget: bool,
    /// Show each command and its output
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = arguments
        .tools
        .open(arguments.paths.clone(), arguments.output.layer())
        .await?;
    let (kernels, status) = kernels_of(&workspace, &arguments.paths)?;
    let out = workspace
        .settings()
        .out
        .clone()
        .context("say where to build: pass --out DIR, or set `out` in wavebench.toml")?;
    let started = Instant::now();
    let progress = Progress {
        verbose: arguments.verbose,
        ..Progress::default()
    };
    let on_event = Arc::new(move |event| progress.show(event));
    let mut request = BuildRequest {
        kernels,
        out,
        alone: false,
        retarget: Vec::new(),
    };
    if arguments.retarget {
        request.retarget = workspace.settings().arch.clone();
    }
    let built = workspace.driver.build(request, on_event).await?;
    if built.libraries.is_empty() && built.diagnostics.is_empty() {
        return Err(none_selected(&workspace));
    }
    match arguments.format {
        Format::Json => print_json(&to_json(&built))?,
        Format::Human => print_for_people(&built, started)?,
    }
    match &built.embedded {
        Some(Embedded::Written(file)) => tell(&format!("embedded them in {}", file.display())),
        Some(Embedded::Failed { cause }) => tell(&format!("error: {cause}")),
        None => {}
    }
    Ok(status.max(Status::of(built.succeeded())))
}

/// Shows a line for each library that is under way. Without a terminal, it prints a line when a
/// stage begins.
#[derive(Default)]
struct Progress {
    bars: MultiProgress,
    under_way: Mutex<HashMap<LibraryId, ProgressBar>>,
    verbose: bool,
}

impl Progress {
    fn show(&self, event: Event) {
        let mut under_way = self
            .under_way
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Stage(id, stage) => {
                let library = id.relative_path();
                let line =
                    |text: &str| printable(&format!("{}: {text}", library.display())).into_owned();
                if self.bars.is_hidden()
                    && let Some(text) = announcement(&stage, under_way.contains_key(&id))
                {
                    tell(&line(&text));
                }
                let bar = under_way
                    .entry(id)
                    .or_insert_with(|| self.bars.add(ProgressBar::new_spinner()));
                bar.set_message(line(&stage.to_string()));
                bar.tick();
            }
            Event::Finished(library) => {
                if let Some(bar) = under_way.remove(&library.id) {
                    bar.finish_and_clear();
                }
            }
            Event::Ran(run) if self.verbose => {
                let text = format!("$ {}\n{}", run.command, run.output);
                self.bars.suspend(|| tell(text.trim_end()));
            }
            Event::Ran(_) | Event::Included { .. } => {}
        }
    }
}

/// What is said of a stage without a terminal. Assembling is announced once, not for each kernel.
fn announcement(stage: &Stage, is_under_way: bool) -> Option<String> {
    let Stage::Assembling { done, total } = *stage else {
        return Some(stage.to_string());
    };
    if done == total || is_under_way {
        return None;
    }
    Some(format!("assembling {}", count(total - done, "kernel")))
}

fn to_json(built: &BuildReport) -> Value {
    let libraries: Vec<Value> = built.libraries.iter().map(library_to_json).collect();
    let embedded = match &built.embedded {
        Some(Embedded::Written(file)) => Some(file.to_string_lossy()),
        _ => None,
    };
    json!({
        "libraries": libraries,
        "embedded": embedded,
        "diagnostics": report::json(&built.diagnostics),
    })
}

fn library_to_json(library: &LibraryReport) -> Value {
    let mut fields = json!({
        "name": library.id.name,
        "target": library.id.target,
        "file": library.path.to_string_lossy(),
        "status": "failed",
        "reason": null,
        "raw_bytes": null,
        "compressed_bytes": null,
        "toolchain": library.toolchain,
        "kernels": library.kernels,
    });
    match &library.outcome {
        Outcome::Built { sizes, was_cached } => {
            fields["status"] = json!(if *was_cached { "cached" } else { "built" });
            fields["raw_bytes"] = json!(sizes.raw);
            fields["compressed_bytes"] = json!(sizes.compressed);
        }
        Outcome::Failed(reason) => fields["reason"] = json!(reason),
    }
    fields
}

/// A build shows errors and what its tools said. Warnings about configs are only counted.
fn is_shown(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error()
        || diagnostic.rule == rules::assembler::RULE.name
        || diagnostic.rule == rules::linker::RULE.name
}

fn print_for_people(built: &BuildReport, started: Instant) -> Result<()> {
    let (shown, others): (Vec<_>, Vec<_>) = built.diagnostics.iter().cloned().partition(is_shown);
    print(&report::annotated(&shown))?;
    if !built.libraries.is_empty() {
        let headings = [
            "TARGET",
            ">KERNELS",
            ">RAW",
            ">COMPRESSED",
            "TOOLCHAIN",
            "FILE",
        ];
        print(&table(&headings, built.libraries.iter().map(row)))?;
    }
    let done = built
        .libraries
        .iter()
        .filter(|library| matches!(library.outcome, Outcome::Built { .. }))
        .count();
    let mut summary = format!(
        "built {done} of {} in {:.2} s",
        count(built.libraries.len(), "library"),
        started.elapsed().as_secs_f64()
    );
    let warnings = Tally::of(&others).warnings;
    if warnings > 0 {
        summary += &format!("; {} about the configs", count(warnings, "warning"));
    }
    summary += "; the machine code is not checked until `wavebench check`";
    tell(&summary);
    Ok(())
}

fn row(library: &LibraryReport) -> Vec<String> {
    let dash = || "-".to_owned();
    let path = library.path.display();
    let file = match &library.outcome {
        Outcome::Built {
            was_cached: true, ..
        } => format!("{path} (cached)"),
        Outcome::Built { .. } => path.to_string(),
        Outcome::Failed(reason) => format!("{path} NOT WRITTEN: {reason}"),
    };
    let sizes = match &library.outcome {
        Outcome::Built { sizes, .. } => Some(sizes),
        Outcome::Failed(_) => None,
    };
    vec![
        library.id.target.to_string(),
        library.kernels.len().to_string(),
        sizes.map_or_else(dash, |sizes| byte_size(sizes.raw)),
        sizes
            .and_then(|sizes| sizes.compressed)
            .map_or_else(dash, byte_size),
        library.toolchain.clone().unwrap_or_else(dash),
        file,
    ]
}
