//! `lift`, `retarget`, `rename`, `rewait` and `adopt`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::Status;
use super::transform_job::{CommonOptions, Destination, Job};
use crate::driver::{Adoption, Transform, is_folder};
use crate::isa::Target;
use crate::kernel::name_of;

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
pub struct Adopt {
    /// Assembly from Tensile's generator or from a compiler, or a folder of it
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The name of the kernel and its file [default: that of OUT.s, or its own behind Custom_]
    #[arg(long)]
    name: Option<String>,
    /// Take the problem and the parameters from this library-logic file
    #[arg(long, value_name = "LOGIC.yaml")]
    logic: Option<PathBuf>,
    /// The solution in it [default: the one with the kernel's name or tile]
    #[arg(long, value_name = "INDEX", requires = "logic")]
    solution: Option<i64>,
    /// The file or folder to write [default: the folder of FILE]
    #[arg(short, long, value_name = "OUT.s")]
    output: Option<PathBuf>,
    /// Replace a file that holds other text
    #[arg(long)]
    overwrite: bool,
    /// Change and rename FILE itself
    #[arg(short, long, conflicts_with_all = ["output", "overwrite"])]
    in_place: bool,
    /// Write it even if it has new errors
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    common: CommonOptions,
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

pub async fn adopt(arguments: Adopt) -> Result<Status> {
    ensure!(
        !arguments.path.is_dir() || (arguments.name.is_none() && arguments.solution.is_none()),
        "--name and --solution need one file, and not a folder"
    );
    let output = arguments.output.as_deref();
    let name_of_output = output.filter(|path| !is_folder(path)).map(name_of);
    let may_overwrite = arguments.overwrite;
    let job = Job {
        transform: Transform::Adopt(Adoption {
            name: arguments.name.or(name_of_output),
            logic: arguments.logic,
            solution: arguments.solution,
        }),
        destination: match Destination::new(output, may_overwrite, arguments.in_place) {
            Destination::Stdout => Destination::Beside { may_overwrite },
            chosen => chosen,
        },
        kernel_name: None,
        is_forced: arguments.force,
        common: &arguments.common,
    };
    job.run(&[arguments.path]).await
}
