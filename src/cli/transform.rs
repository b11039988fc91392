//! `lift`, `retarget`, `rename`, `rewait` and `new`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{
    Status, kernels_of, none_selected, print, print_json, print_verbatim, tell, tell_error,
};
use crate::driver::{Proposal, ProposalError, Transform, is_folder};
use crate::isa::Target;
use crate::kernel::name_of;
use crate::report;
use crate::settings::Layer;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct CommonOptions {
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

#[derive(clap::Args)]
pub struct Lift {
    /// A kernel with raw words, or a built file
    #[arg(value_name = "KERNEL")]
    path: PathBuf,
    /// The file or folder to write [default: stdout]
    #[arg(short, long, value_name = "OUT.s")]
    output: Option<PathBuf>,
    /// Replace a file in the output folder
    #[arg(long, requires = "output")]
    overwrite: bool,
    /// Change the kernel's own file
    #[arg(short, long, conflicts_with = "output")]
    in_place: bool,
    /// In a built file, take the kernel whose name contains NAME
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(clap::Args)]
pub struct Retarget {
    /// Kernels, or folders to search
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The new target
    #[arg(long, value_name = "GFX")]
    to: Target,
    /// The file or folder to write [default: change each kernel in place]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace a file in the output folder
    #[arg(long, requires = "output")]
    overwrite: bool,
    /// Leave a name that holds the old target as it is
    #[arg(long)]
    keep_name: bool,
    /// Write it even if it has new errors
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(clap::Args)]
pub struct Rename {
    #[arg(value_name = "KERNEL")]
    path: PathBuf,
    /// The new name of the file and of its symbols
    name: String,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(clap::Args)]
pub struct Rewait {
    /// A kernel, or a folder to search
    #[arg(value_name = "KERNEL")]
    path: PathBuf,
    /// The file or folder to write [default: stdout]
    #[arg(short, long, value_name = "OUT.s")]
    output: Option<PathBuf>,
    /// Replace a file in the output folder
    #[arg(long, requires = "output")]
    overwrite: bool,
    /// Change the kernel's own file
    #[arg(short, long, conflicts_with = "output")]
    in_place: bool,
    /// Change only these lines
    #[arg(long, value_name = "A-B", value_parser = line_range)]
    lines: Option<RangeInclusive<usize>>,
    #[command(flatten)]
    common: CommonOptions,
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (Ok(first), Ok(last)) = (first.parse(), last.parse()) else {
        bail!("write two line numbers, as in 120-180");
    };
    ensure!(first > 0, "lines count from 1");
    ensure!(first <= last, "the first line comes after the last");
    Ok(first..=last)
}

#[derive(clap::Args)]
pub struct New {
    /// The kernel's name, or the path of its file; --arch gives its target
    #[arg(value_name = "NAME")]
    path: PathBuf,
    /// Start from a few lines, and not from a GEMM
    #[arg(long)]
    minimal: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

enum Destination<'a> {
    InPlace,
    Stdout,
    Path {
        output: &'a Path,
        may_overwrite: bool,
    },
}

impl<'a> Destination<'a> {
    fn new(output: Option<&'a Path>, may_overwrite: bool, is_in_place: bool) -> Self {
        match output {
            Some(output) => Self::Path {
                output,
                may_overwrite,
            },
            None if is_in_place => Self::InPlace,
            None => Self::Stdout,
        }
    }
}

struct Job<'a> {
    transform: Transform,
    destination: Destination<'a>,
    /// Picks a kernel of a built file by a part of its name.
    kernel_name: Option<&'a str>,
    is_forced: bool,
    common: &'a CommonOptions,
}

/// What became of one kernel.
struct Outcome {
    status: Status,
    json: Value,
}

impl Outcome {
    fn refused(path: &Path, status: Status, cause: &str) -> Self {
        Self {
            status,
            json: json!({"file": path.to_string_lossy(), "refused": cause}),
        }
    }
}

impl Job<'_> {
    async fn run(&self, paths: &[PathBuf]) -> Result<Status> {
        let workspace = self
            .common
            .tools
            .open(paths.to_vec(), Layer::default())
            .await?;
        let (mut kernels, mut status) = kernels_of(&workspace, paths)?;
        if matches!(self.transform, Transform::Retarget { .. }) {
            // The list has only the kernels that --arch selects.
            let summaries = workspace.driver.list(&kernels).await;
            kernels = summaries.into_iter().map(|summary| summary.file).collect();
            // This is no failure, since a folder that has been retargeted before has nothing left.
            if kernels.is_empty() {
                tell(&format!("note: {}", none_selected(&workspace)));
            }
        }
        ensure!(
            kernels.len() == 1 || self.takes_several(),
            "there are {} kernels; name one, or a folder to write to",
            kernels.len()
        );
        let mut results = Vec::new();
        for path in &kernels {
            let outcome = match self.run_one(&workspace, path).await {
                Ok(outcome) => outcome,
                Err(error) => {
                    tell_error(&error);
                    Outcome::refused(path, Status::Failure, &format!("{error:#}"))
                }
            };
            status = status.max(outcome.status);
            if self.common.format == Format::Json {
                results.push(outcome.json);
            }
        }
        if self.common.format == Format::Json {
            print_json(&json!({"kernels": results}))?;
        }
        Ok(status)
    }

    fn takes_several(&self) -> bool {
        match self.destination {
            Destination::Path { output, .. } => is_folder(output),
            Destination::InPlace => !matches!(self.transform, Transform::Rename(_)),
            Destination::Stdout => false,
        }
    }

    async fn run_one(&self, workspace: &Workspace, path: &Path) -> Result<Outcome> {
        let output = match self.destination {
            Destination::Path { output, .. } => Some(output),
            Destination::InPlace | Destination::Stdout => None,
        };
        let proposed = workspace
            .driver
            .propose_for_file(path, &self.transform, self.kernel_name, output)
            .await;
        let proposal = match proposed {
            Ok(proposal) => proposal,
            Err(ProposalError::Refused(cause)) => {
                let cause = format!("{cause:#}");
                tell(&format!("error: {} is refused: {cause}", path.display()));
                return Ok(Outcome::refused(path, Status::Findings, &cause));
            }
            Err(ProposalError::Failed(error)) => return Err(error),
        };
        let result = &proposal.result;
        let written = self.carry_out(&proposal)?;
        if self.common.format == Format::Human {
            print(&report::annotated(&result.new_findings))?;
        }
        for warning in &result.warnings {
            tell(&format!("warning: {warning}"));
        }
        for note in &result.notes {
            tell(&format!("note: {note}"));
        }
        let refusal = self.refusal(&proposal);
        if let Some(cause) = refusal {
            tell(&format!("error: {} is refused: {cause}", path.display()));
        } else if let Some(file) = &written {
            let mut line = format!("wrote {}: {}", file.display(), result.summary);
            if name_of(file) != result.name {
                line += &format!("; Tensile needs it named {}.s", result.name);
            }
            tell(&line);
        } else {
            tell(&result.summary);
        }
        let shows_text = written.is_none() && refusal.is_none();
        Ok(Outcome {
            // The new errors are findings even if the user has forced the write.
            status: Status::of(!proposal.has_new_errors() && !result.is_incomplete),
            json: json!({
                "file": path.to_string_lossy(),
                "name": result.name,
                "refused": refusal,
                "written": written.as_deref().map(Path::to_string_lossy),
                "text": shows_text.then_some(&result.text),
                "warnings": result.warnings,
                "notes": result.notes,
                "diagnostics": report::json(&result.new_findings),
            }),
        })
    }

    /// Why the proposal is not written, if so.
    fn refusal(&self, proposal: &Proposal) -> Option<&'static str> {
        let is_refused = proposal.has_new_errors() && !self.is_forced;
        is_refused.then_some("it would have new errors; --force writes it all the same")
    }

    /// Returns the file that was written.
    fn carry_out(&self, proposal: &Proposal) -> Result<Option<PathBuf>> {
        let is_for_people = self.common.format == Format::Human;
        if self.common.dry_run {
            if is_for_people {
                print(&report::page(&proposal.difference()))?;
            }
            return Ok(None);
        }
        if self.refusal(proposal).is_some() {
            return Ok(None);
        }
        let is_rewait = matches!(self.transform, Transform::Rewait(_));
        match self.destination {
            // A new time stamp would have build tools do their work again.
            Destination::InPlace if is_rewait && proposal.result.edits.is_empty() => Ok(None),
            Destination::Stdout => {
                if is_for_people {
                    print_verbatim(&proposal.result.text)?;
                }
                Ok(None)
            }
            Destination::InPlace => Ok(Some(proposal.write_in_place()?)),
            Destination::Path {
                output,
                may_overwrite,
            } => Ok(Some(proposal.write_to(output, may_overwrite)?)),
        }
    }
}

pub async fn lift(arguments: Lift) -> Result<Status> {
    let destination = Destination::new(
        arguments.output.as_deref(),
        arguments.overwrite,
        arguments.in_place,
    );
    let job = Job {
        transform: Transform::Lift,
        destination,
        kernel_name: arguments.kernel.as_deref(),
        is_forced: false,
        common: &arguments.common,
    };
    job.run(&[arguments.path]).await
}

pub async fn retarget(arguments: Retarget) -> Result<Status> {
    let destination = Destination::new(arguments.output.as_deref(), arguments.overwrite, true);
    let job = Job {
        transform: Transform::Retarget {
            to: arguments.to,
            keeps_name: arguments.keep_name,
        },
        destination,
        kernel_name: None,
        is_forced: arguments.force,
        common: &arguments.common,
    };
    job.run(&arguments.paths).await
}

pub async fn rename(arguments: Rename) -> Result<Status> {
    let name = arguments.name.trim_end_matches(".s").trim_end_matches(".S");
    let job = Job {
        transform: Transform::Rename(name.to_owned()),
        destination: Destination::InPlace,
        kernel_name: None,
        is_forced: false,
        common: &arguments.common,
    };
    job.run(&[arguments.path]).await
}

pub async fn rewait(arguments: Rewait) -> Result<Status> {
    ensure!(
        arguments.lines.is_none() || !arguments.path.is_dir(),
        "--lines needs one kernel, and not a folder"
    );
    let job = Job {
        transform: Transform::Rewait(arguments.lines),
        destination: Destination::new(
            arguments.output.as_deref(),
            arguments.overwrite,
            arguments.in_place,
        ),
        kernel_name: None,
        is_forced: false,
        common: &arguments.common,
    };
    job.run(&[arguments.path]).await
}

pub async fn new(arguments: New) -> Result<Status> {
    let roots = match arguments.path.parent() {
        Some(folder) => vec![folder.to_owned()],
        None => Vec::new(),
    };
    let workspace = arguments.tools.open(roots, Layer::default()).await?;
    let target = workspace
        .settings()
        .arch
        .first()
        .context("say which target it is for, such as --arch gfx942")?;
    let path = workspace
        .driver
        .new_kernel(&arguments.path, target, arguments.minimal)
        .await?;
    let file = path.to_string_lossy();
    match arguments.format {
        Format::Json => {
            let kernel = json!({"name": name_of(&path), "target": target, "written": file});
            print_json(&json!({"kernels": [kernel]}))?;
        }
        Format::Human => tell(&format!("wrote {file} for {target}")),
    }
    Ok(Status::Clean)
}
