//! The command line. Results go to stdout and progress to stderr.

mod analyze;
mod arguments;
mod build;
mod check;
mod client;
mod completions;
mod diff;
mod doctor;
mod embed;
mod emulate;
mod explain;
mod findings;
mod init;
mod inspect;
mod launch;
mod list;
mod lsp;
mod new;
mod output;
mod params;
mod printing;
mod profile;
mod review;
mod selection;
mod since;
mod test;
mod transform;
mod transform_job;
mod workbench;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressStyle};

use crate::jobs::{
    GUARD_ARGUMENT, LIMITED_ARGUMENT, serve_as_guard, serve_as_limited, use_one_arena_for_each_core,
};
use crate::text::join_or;
use crate::toolchain::{WORKER_ARGUMENT, serve_as_worker};
use crate::workspace::{Catalogue, Runtime, Workspace};
use arguments::{Arguments, Command};
use output::{print, print_json, print_verbatim, tell, tell_error};

/// How a run ended. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean,
    /// There are findings, or a build failed.
    Findings,
    /// The use was wrong, or wavebench itself failed.
    Failure,
    Signal(u8),
}

impl Status {
    fn of(is_clean: bool) -> Self {
        if is_clean {
            Self::Clean
        } else {
            Self::Findings
        }
    }

    fn exit_code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Findings => 1,
            Self::Failure => 2,
            Self::Signal(number) => 128 + number,
        }
    }
}

pub fn run() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let status = run_words(&words).unwrap_or_else(|error| {
        tell_error(error);
        Status::Failure
    });
    ExitCode::from(status.exit_code())
}

/// wavebench starts itself with a hidden first argument for each of its helper processes.
fn run_words(words: &[OsString]) -> Result<Status> {
    match words {
        [_, first, library] if first == WORKER_ARGUMENT => {
            serve_as_worker(Path::new(library))?;
            Ok(Status::Clean)
        }
        [_, first] if first == GUARD_ARGUMENT => {
            serve_as_guard();
            Ok(Status::Clean)
        }
        [_, first, limits, program, arguments @ ..] if first == LIMITED_ARGUMENT => {
            tell(&serve_as_limited(limits, program, arguments));
            Ok(Status::Findings)
        }
        _ => match Arguments::try_parse_from(words) {
            Ok(arguments) => dispatch(arguments),
            Err(_) if let Some(error) = mistyped_command(words) => Err(error),
            // clap must not print this itself, since it quotes what may be any file's name.
            Err(wrong_use) if wrong_use.use_stderr() => {
                tell(wrong_use.to_string().trim_end());
                Ok(Status::Failure)
            }
            Err(help) => help.exit(),
        },
    }
}

/// clap takes such a word for the workbench's path, and would blame the word after it.
fn mistyped_command(words: &[OsString]) -> Option<anyhow::Error> {
    let word = words.get(1)?.to_str()?;
    let meant = workbench::command_like(Path::new(word))?;
    if word.starts_with('-')
        || word == "help"
        || Arguments::command().find_subcommand(word).is_some()
    {
        return None;
    }
    Some(anyhow!("there is no command {word}; did you mean {meant}?"))
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    // The workbench gives memory back when it is idle, and its keys must not wait for an arena.
    if matches!(
        arguments.command,
        Some(Command::Build(_) | Command::Check(_) | Command::Test(_))
    ) {
        use_one_arena_for_each_core();
    }
    let runtime = Runtime::start()?;
    let command = match arguments.command {
        None => return workbench::run(arguments.workbench, &runtime),
        Some(Command::Debug(arguments)) => return workbench::debug(*arguments, &runtime),
        Some(Command::Lsp(arguments)) => return lsp::run(&arguments, &runtime),
        Some(command) => command,
    };
    let job = async {
        match command {
            Command::Init(arguments) => init::run(arguments).await,
            Command::List(arguments) => list::run(arguments).await,
            Command::Check(arguments) => check::run(arguments, &runtime).await,
            Command::Test(arguments) => test::run(arguments).await,
            Command::Emulate(arguments) => emulate::run(arguments).await,
            Command::Debug(_) | Command::Lsp(_) => unreachable!("it has its own event loop"),
            Command::Profile(arguments) => profile::run(arguments).await,
            Command::Build(arguments) => build::run(arguments).await,
            Command::Embed(arguments) => embed::run(&arguments),
            Command::Inspect(arguments) => inspect::run(arguments).await,
            Command::Diff(arguments) => diff::run(arguments).await,
            Command::Analyze(arguments) => analyze::run(arguments).await,
            Command::Lift(arguments) => transform::lift(arguments).await,
            Command::Retarget(arguments) => transform::retarget(arguments).await,
            Command::Rename(arguments) => transform::rename(arguments).await,
            Command::Rewait(arguments) => transform::rewait(arguments).await,
            Command::New(arguments) => new::run(arguments).await,
            Command::Adopt(arguments) => transform::adopt(arguments).await,
            Command::Client(arguments) => client::run(*arguments).await,
            Command::Params(arguments) => params::run(arguments).await,
            Command::Explain(arguments) => explain::run(&arguments),
            Command::Doctor(arguments) => doctor::run(arguments).await,
            Command::Completions(arguments) => completions::completions(&arguments),
            Command::Man => completions::manual(),
        }
    };
    match runtime.run(job)? {
        Ok(outcome) => outcome,
        Err(signal) => Ok(Status::Signal(signal)),
    }
}

/// The kernels to work on, and the least status that the run can now end with.
fn kernels_of(workspace: &Workspace, paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Status)> {
    kernels_in(workspace.catalogue()?, paths, false)
}

fn kernels_in(
    catalogue: Catalogue,
    paths: &[PathBuf],
    may_be_empty: bool,
) -> Result<(Vec<PathBuf>, Status)> {
    if let Some(note) = &catalogue.note {
        tell(&format!("note: {note}"));
    }
    if catalogue.kernels.is_empty() && !may_be_empty {
        if catalogue.failures.is_empty() {
            let searched = paths.iter().map(|path| path.display());
            bail!("there is no .s file in {}", join_or(searched));
        }
        bail!(catalogue.failures.join("\nerror: "));
    }
    let mut status = Status::Clean;
    for failure in &catalogue.failures {
        tell_error(failure);
        status = Status::Failure;
    }
    Ok((catalogue.kernels, status))
}

fn progress_bar(verb: &str, kernels: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template(&format!("{verb} {{pos}}/{{len}} {{bar:30}}"))?;
    Ok(ProgressBar::new(kernels as u64).with_style(style))
}

fn none_selected(workspace: &Workspace) -> anyhow::Error {
    anyhow!(
        "no kernel is for {}; `wavebench list` shows their targets",
        join_or(&workspace.settings().arch)
    )
}

#[cfg(test)]
mod docs;
