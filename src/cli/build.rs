use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar};
use serde_json::json;

use super::arguments::{Format, Output, Tools};
use super::{Status, kernels_of, none_selected, print, print_json, tell};
use crate::diagnostic::Tally;
use crate::report::{self, table};
use crate::rules;
use crate::text::{byte_size, count, printable};
use crate::workspace::{BuildReport, Event, LibraryId, LibraryReport, Outcome, Stage};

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
    let built = workspace
        .build(
            kernels,
            out,
            arguments.retarget,
            Arc::new(move |event| progress.show(event)),
        )
        .await?;
    if built.libraries.is_empty() && built.diagnostics.is_empty() {
        return Err(none_selected(&workspace));
    }
    match arguments.format {
        Format::Json => {
            let libraries: Vec<_> = built.libraries.iter().map(to_json).collect();
            let embedded = built
                .embedded
                .iter()
                .flatten()
                .next()
                .map(|file| file.to_string_lossy());
            print_json(
                &json!({"libraries": libraries, "embedded": embedded, "diagnostics": report::json(&built.diagnostics)}),
            )?;
        }
        Format::Human => print_for_people(&built, started)?,
    }
    match &built.embedded {
        Some(Ok(file)) => tell(&format!("embedded them in {}", file.display())),
        Some(Err(cause)) => tell(&format!("error: {cause}")),
        None => {}
    }
    Ok(status.max(Status::of(built.succeeded())))
}

/// A line for each library that is under way. Without a terminal, a line when each stage begins.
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
                let line = |stage: &str| {
                    printable(&format!("{}: {stage}", id.relative_path().display())).into_owned()
                };
                match stage {
                    _ if !self.bars.is_hidden() => {}
                    Stage::Assembling { done, total }
                        if done == total || under_way.contains_key(&id) => {}
                    Stage::Assembling { done, total } => tell(&line(&format!(
                        "assembling {}",
                        count(total - done, "kernel")
                    ))),
                    _ => tell(&line(&stage.to_string())),
                }
                let message = line(&stage.to_string());
                let bar = under_way
                    .entry(id)
                    .or_insert_with(|| self.bars.add(ProgressBar::new_spinner()));
                bar.set_message(message);
                bar.tick();
            }
            Event::Finished(library) => under_way
                .remove(&library.id)
                .iter()
                .for_each(ProgressBar::finish_and_clear),
            Event::Ran(run) if self.verbose => self
                .bars
                .suspend(|| tell(format!("$ {}\n{}", run.command, run.output).trim_end())),
            Event::Ran(_) | Event::Included { .. } => {}
        }
    }
}

fn to_json(library: &LibraryReport) -> serde_json::Value {
    let (status, sizes, reason) = match &library.outcome {
        Outcome::Built { sizes, was_cached } => (
            if *was_cached { "cached" } else { "built" },
            Some(sizes),
            None,
        ),
        Outcome::Failed(reason) => ("failed", None, Some(reason)),
    };
    json!({
        "name": library.id.name,
        "target": library.id.target,
        "file": library.path.to_string_lossy(),
        "status": status,
        "reason": reason,
        "raw_bytes": sizes.map(|sizes| sizes.raw),
        "compressed_bytes": sizes.and_then(|sizes| sizes.compressed),
        "toolchain": library.toolchain,
        "kernels": library.kernels,
    })
}

fn print_for_people(built: &BuildReport, started: Instant) -> Result<()> {
    let from_tools = [rules::assembler::RULE.name, rules::linker::RULE.name];
    let (shown, others): (Vec<_>, Vec<_>) = built
        .diagnostics
        .iter()
        .cloned()
        .partition(|found| found.is_error() || from_tools.contains(&&*found.rule));
    print(&report::annotated(&shown))?;
    let headings = [
        "TARGET",
        ">KERNELS",
        ">RAW",
        ">COMPRESSED",
        "TOOLCHAIN",
        "FILE",
    ];
    if !built.libraries.is_empty() {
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
    if let Tally {
        warnings: warnings @ 1..,
        ..
    } = Tally::of(&others)
    {
        summary += &format!("; {} about the configs", count(warnings, "warning"));
    }
    tell(&format!(
        "{summary}; the machine code is not checked until `wavebench check`"
    ));
    Ok(())
}

fn row(library: &LibraryReport) -> Vec<String> {
    let path = library.path.display();
    let (raw, compressed, file) = match &library.outcome {
        Outcome::Built { sizes, was_cached } => (
            Some(sizes.raw),
            sizes.compressed,
            format!("{path}{}", if *was_cached { " (cached)" } else { "" }),
        ),
        Outcome::Failed(reason) => (None, None, format!("{path} NOT WRITTEN: {reason}")),
    };
    let size = |bytes: Option<u64>| bytes.map_or("-".into(), byte_size);
    let toolchain = library.toolchain.clone().unwrap_or("-".into());
    vec![
        library.id.target.to_string(),
        library.kernels.len().to_string(),
        size(raw),
        size(compressed),
        toolchain,
        file,
    ]
}
