use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::arguments::Tools;
use super::review::{KernelSet, review};
use super::{Status, print, print_json};
use crate::driver::{Baseline, Effort};
use crate::inspect::Comparison;
use crate::report;
use crate::settings::Layer;
use crate::store::git::is_revision;
use crate::store::is_source;

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    /// A table with details, for a pull request
    Markdown,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel, a built file or a folder, which alone is compared with git's HEAD; or a revision
    /// or range of git, such as main...HEAD
    a: PathBuf,
    /// The newer one; or after a revision, a second one and the paths to compare
    b: Vec<PathBuf>,
    /// Compare A with its last build
    #[arg(long, conflicts_with = "b")]
    built: bool,
    /// Where that build is
    #[arg(short, long, value_name = "DIR", requires = "built")]
    out: Option<PathBuf>,
    /// Only the kernels whose names hold this
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Leave out the test and the bank conflicts, for which the kernels must run
    #[arg(long)]
    no_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let effort = if arguments.no_run {
        Effort::Read
    } else {
        Effort::Run
    };
    let comparison = match sets_of(&arguments).await? {
        Some(mut sets) => {
            if let Some(part) = &arguments.kernel {
                for set in &mut sets {
                    set.narrow_to(part);
                }
            }
            review(sets, effort).await?
        }
        None => compare_files(&arguments, effort).await?,
    };
    match arguments.format {
        Format::Json => print_json(&report::comparison_json(&comparison))?,
        Format::Human => print(&report::page(&comparison.page(false)))?,
        Format::Markdown => print(&report::comparison_markdown(&comparison))?,
    }
    Ok(Status::of(comparison.is_same()))
}

/// There are no sets if single files are compared.
async fn sets_of(arguments: &Arguments) -> Result<Option<[KernelSet; 2]>> {
    let Arguments { a, b, tools, .. } = arguments;
    let is_file = a.symlink_metadata().is_ok() || is_source(a);
    if !a.is_dir() && (is_file || arguments.built) {
        return Ok(None);
    }
    if !a.is_dir() {
        return Ok(Some(sets_of_revisions(a, b, tools).await?));
    }
    ensure!(
        !arguments.built,
        "--built takes one kernel, and not a folder"
    );
    Ok(Some(match b.as_slice() {
        [] => KernelSet::of_range("HEAD", std::slice::from_ref(a), tools).await?,
        [b] if b.is_dir() => [
            KernelSet::of_folder(a, tools).await?,
            KernelSet::of_folder(b, tools).await?,
        ],
        _ => bail!("a folder is compared with one other folder"),
    }))
}

/// As for git, a second revision may come before the paths.
async fn sets_of_revisions(
    first: &Path,
    mut paths: &[PathBuf],
    tools: &Tools,
) -> Result<[KernelSet; 2]> {
    let mut range = first.to_string_lossy().into_owned();
    if let [second, rest @ ..] = paths
        && !range.contains("..")
        && !second.exists()
        && is_revision(&second.to_string_lossy())
    {
        range = format!("{range}..{}", second.display());
        paths = rest;
    }
    let here = [PathBuf::from(".")];
    let searched = if paths.is_empty() { &here[..] } else { paths };
    let sets = KernelSet::of_range(&range, searched, tools).await;
    let sets = sets.with_context(|| {
        let first = first.display();
        format!("there is no file {first}, and it cannot be compared as a revision")
    })?;
    for path in paths {
        ensure!(
            path.exists() || sets.iter().any(|set| set.has_kernel_under(path)),
            "there is no {}, and neither side has a kernel there",
            path.display()
        );
    }
    Ok(sets)
}

async fn compare_files(arguments: &Arguments, effort: Effort) -> Result<Comparison> {
    ensure!(
        arguments.b.len() <= 1,
        "a file is compared with one other file"
    );
    let layer = Layer {
        out: arguments.out.clone(),
        ..Layer::default()
    };
    let new = arguments.b.first().unwrap_or(&arguments.a);
    let workspace = arguments.tools.open(vec![new.clone()], layer).await?;
    let baseline = if !arguments.b.is_empty() {
        Baseline::File(arguments.a.clone())
    } else if arguments.built {
        Baseline::LastBuild {
            out: workspace.out_folder(),
        }
    } else {
        Baseline::Head
    };
    let only = arguments.kernel.as_deref();
    workspace
        .driver
        .review_file(&baseline, new, only, effort)
        .await
}
