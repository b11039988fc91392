//! `lift`, `retarget`, `rename` and `new`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{Status, kernels_of, print, print_json, print_verbatim, tell};
use crate::isa::Target;
use crate::kernel::name_of;
use crate::report;
use crate::workspace::{Layer, Proposal, Transform, Workspace, is_folder};

#[derive(clap::Args)]
pub struct Shared {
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
    /// Of a built file, the kernel whose name holds this
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    shared: Shared,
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
    shared: Shared,
}

#[derive(clap::Args)]
pub struct Rename {
    #[arg(value_name = "KERNEL")]
    path: PathBuf,
    /// The new name of the file and of its symbols
    name: String,
    #[command(flatten)]
    shared: Shared,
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

struct Job<'a> {
    transform: Transform,
    destination: Destination<'a>,
    wanted: Option<&'a str>,
    is_forced: bool,
}

impl Job<'_> {
    /// Returns the file that was written.
    fn carry_out(&self, proposal: &Proposal, shared: &Shared) -> Result<Option<PathBuf>> {
        let is_for_people = shared.format == Format::Human;
        Ok(match self.destination {
            _ if shared.dry_run => print(&if is_for_people {
                report::page(&proposal.difference())
            } else {
                String::new()
            })
            .map(|()| None)?,
            _ if proposal.is_refused() && !self.is_forced => None,
            Destination::Stdout => print_verbatim(if is_for_people {
                &proposal.result.text
            } else {
                ""
            })
            .map(|()| None)?,
            Destination::InPlace => Some(proposal.write_in_place()?),
            Destination::Path {
                output,
                may_overwrite,
            } => Some(proposal.write_to(output, may_overwrite)?),
        })
    }

    async fn run_one(
        &self,
        workspace: &Workspace,
        path: &Path,
        shared: &Shared,
    ) -> Result<(Status, Value)> {
        let output = match self.destination {
            Destination::Path { output, .. } => Some(output),
            Destination::InPlace | Destination::Stdout => None,
        };
        let proposal = match workspace
            .propose(path, &self.transform, self.wanted, output)
            .await?
        {
            Ok(proposal) => proposal,
            Err(cause) => {
                tell(&format!("error: {} is refused: {cause}", path.display()));
                return Ok((
                    Status::Findings,
                    json!({"file": path.to_string_lossy(), "refused": cause}),
                ));
            }
        };
        let (result, written) = (&proposal.result, self.carry_out(&proposal, shared)?);
        if shared.format == Format::Human {
            print(&report::annotated(&result.breaks))?;
        }
        result
            .warnings
            .iter()
            .for_each(|warning| tell(&format!("warning: {warning}")));
        let refusal = (proposal.is_refused() && !self.is_forced)
            .then_some("it would have new errors; --force writes it all the same");
        match (&written, refusal) {
            (_, Some(cause)) => tell(&format!("error: {} is refused: {cause}", path.display())),
            (Some(file), _) if name_of(file) != result.name => {
                tell(&format!(
                    "wrote {}: {}; Tensile needs it named {}.s",
                    file.display(),
                    result.summary,
                    result.name
                ));
            }
            (Some(file), _) => tell(&format!("wrote {}: {}", file.display(), result.summary)),
            (None, None) => tell(&result.summary),
        }
        let fields = json!({
            "file": path.to_string_lossy(),
            "name": result.name,
            "refused": refusal,
            "written": written.as_deref().map(Path::to_string_lossy),
            "text": (written.is_none() && refusal.is_none()).then_some(&result.text),
            "warnings": result.warnings,
            "diagnostics": report::json(&result.breaks),
        });
        Ok((Status::of(!proposal.is_refused()), fields))
    }

    async fn run(&self, paths: &[PathBuf], shared: &Shared) -> Result<Status> {
        let workspace = shared.tools.open(paths.to_vec(), Layer::default()).await?;
        let ((mut kernels, mut status), mut results) = (kernels_of(&workspace, paths)?, Vec::new());
        if matches!(self.transform, Transform::Retarget { .. }) {
            kernels = workspace
                .list(&kernels)
                .await
                .into_iter()
                .map(|summary| summary.file)
                .collect();
        }
        let takes_several = match self.destination {
            Destination::Path { output, .. } => is_folder(output),
            Destination::InPlace => !matches!(self.transform, Transform::Rename(_)),
            Destination::Stdout => false,
        };
        ensure!(
            kernels.len() == 1 || takes_several,
            "there are {} kernels; name one, or a folder to write to",
            kernels.len()
        );
        for path in &kernels {
            let (own, fields) = self.run_one(&workspace, path, shared).await.unwrap_or_else(
                |error| {
                    tell(&format!("error: {error:#}"));
                    (
                        Status::Failure,
                        json!({"file": path.to_string_lossy(), "refused": format!("{error:#}")}),
                    )
                },
            );
            status = status.max(own);
            results.extend((shared.format == Format::Json).then_some(fields));
        }
        if shared.format == Format::Json {
            print_json(&json!({"kernels": results}))?;
        }
        Ok(status)
    }
}

pub async fn lift(arguments: Lift) -> Result<Status> {
    let otherwise = if arguments.in_place {
        Destination::InPlace
    } else {
        Destination::Stdout
    };
    let destination = arguments
        .output
        .as_deref()
        .map_or(otherwise, |output| Destination::Path {
            output,
            may_overwrite: arguments.overwrite,
        });
    let job = Job {
        transform: Transform::Lift,
        destination,
        wanted: arguments.kernel.as_deref(),
        is_forced: false,
    };
    job.run(std::slice::from_ref(&arguments.path), &arguments.shared)
        .await
}

pub async fn retarget(arguments: Retarget) -> Result<Status> {
    let transform = Transform::Retarget {
        to: arguments.to,
        keeps_name: arguments.keep_name,
    };
    let destination = arguments
        .output
        .as_deref()
        .map_or(Destination::InPlace, |output| Destination::Path {
            output,
            may_overwrite: arguments.overwrite,
        });
    Job {
        transform,
        destination,
        wanted: None,
        is_forced: arguments.force,
    }
    .run(&arguments.paths, &arguments.shared)
    .await
}

pub async fn rename(arguments: Rename) -> Result<Status> {
    let transform = Transform::Rename(
        arguments
            .name
            .trim_end_matches(".s")
            .trim_end_matches(".S")
            .to_owned(),
    );
    Job {
        transform,
        destination: Destination::InPlace,
        wanted: None,
        is_forced: false,
    }
    .run(&[arguments.path], &arguments.shared)
    .await
}

pub async fn new(arguments: New) -> Result<Status> {
    let folder = arguments.path.parent().map(Path::to_owned);
    let workspace = arguments
        .tools
        .open(Vec::from_iter(folder), Layer::default())
        .await?;
    let target = workspace
        .settings()
        .arch
        .first()
        .context("say which target it is for, such as --arch gfx942")?;
    let path = workspace
        .create(&arguments.path, target, arguments.minimal)
        .await?;
    match arguments.format {
        Format::Json => print_json(
            &json!({"kernels": [{"name": name_of(&path), "target": target, "written": path.to_string_lossy()}]}),
        )?,
        Format::Human => tell(&format!("wrote {} for {target}", path.display())),
    }
    Ok(Status::Clean)
}
