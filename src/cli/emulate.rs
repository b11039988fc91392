use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::arguments::Tools;
use super::findings::{Format, print_findings};
use super::launch::Given;
use super::printing::{Printing, print_as_text};
use super::{Status, tell};
use crate::diagnostic::Tally;
use crate::driver::Input;
use crate::emulator::Stop;
use crate::report;
use crate::settings::Layer;
use crate::store::Array;
use crate::text::count;

#[derive(clap::Args)]
#[command(
    mut_arg("grid", |grid| grid.required(true)),
    mut_arg("block", |block| block.required(true))
)]
pub struct Arguments {
    #[command(flatten)]
    given: Given,
    /// Write each buffer to DIR under its file's name, as the kernel leaves it
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Look only for accesses outside the buffers, which is faster
    #[arg(long)]
    no_sanitize: bool,
    #[command(flatten)]
    printing: Printing,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

/// Returns the word for how a launch went, and the exit status.
pub fn status_of(tally: Tally, stop: Option<&Stop>) -> (&'static str, Status) {
    match stop {
        _ if tally.errors > 0 => ("fail", Status::Findings),
        Some(stop) if stop.is_not_run() => ("not-run", Status::Failure),
        Some(_) => ("fail", Status::Findings),
        None => ("pass", Status::Clean),
    }
}

/// Makes sure before the run that each buffer has a file of its own to go to.
fn check_saving(folder: &Path, inputs: &[Input]) -> Result<()> {
    let paths: Vec<&PathBuf> = inputs.iter().filter_map(Input::path).collect();
    for path in &paths {
        let has_namesake = paths
            .iter()
            .any(|other| other != path && other.file_name() == path.file_name());
        ensure!(
            !has_namesake,
            "two buffers have the name of {}, so --save cannot keep both",
            path.display()
        );
        let saved = folder
            .join(path.file_name().unwrap_or_default())
            .canonicalize()
            .ok();
        let is_input =
            saved.is_some() && paths.iter().any(|input| input.canonicalize().ok() == saved);
        ensure!(
            !is_input,
            "--save would replace the input {}; name another folder",
            path.display()
        );
    }
    Ok(())
}

fn save(folder: &Path, arrays: &[(PathBuf, Array)]) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (input, array) in arrays {
        let path = folder.join(input.file_name().unwrap_or_default());
        array
            .write(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let given = &arguments.given;
    if let Some(folder) = &arguments.save {
        check_saving(folder, &given.inputs)?;
    }
    let workspace = arguments
        .tools
        .open(vec![given.file.clone()], Layer::default())
        .await?;
    let choice = given
        .choice(!arguments.no_sanitize)
        .context("pass --grid and --block")?;
    let emulating = async {
        let runnable = workspace
            .driver
            .runnable(&given.file, given.kernel.as_deref());
        runnable.await?.emulate(choice.clone()).await
    };
    let emulated = emulating
        .await
        .with_context(|| format!("cannot run {}", given.file.display()))?;

    let printing = &arguments.printing;
    let printed = printing
        .run(&workspace, &given.file, given.kernel.as_deref(), choice)
        .await?;

    let tally = Tally::of(&emulated.diagnostics);
    let (word, status) = status_of(tally, emulated.stop.as_ref());
    if let Some(folder) = arguments.save
        && emulated.stop.is_none()
    {
        save(&folder, &emulated.arrays)?;
    }
    let fields = || {
        let mut fields = json!({
            "name": emulated.name,
            "target": emulated.target,
            "status": word,
            "instructions": emulated.instructions,
            "diagnostics": report::json(&emulated.diagnostics),
            "summary": tally,
        });
        printing.add_json(&mut fields, &printed);
        fields
    };
    if arguments.format.has_summary() {
        print_as_text(&printed)?;
    }
    print_findings(arguments.format, &emulated.diagnostics, fields)?;
    if arguments.format.has_summary() {
        let ending = if emulated.stop.is_some() {
            "stopped after"
        } else {
            "ran"
        };
        tell(&format!(
            "{} {ending} {} on the CPU: {tally}",
            emulated.name,
            count(emulated.instructions as usize, "instruction")
        ));
    }
    Ok(status)
}
