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
mod explain;
mod inspect;
mod list;
mod params;
mod transform;
mod workbench;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::text::{printable, printable_json};
use crate::workspace::{
    GUARD_ARGUMENT, LIMITED_ARGUMENT, Runtime, WORKER_ARGUMENT, Workspace, serve_as_guard,
    serve_as_limited, serve_as_worker,
};
use arguments::{Arguments, Command};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean,
    /// Findings, or a failed build.
    Findings,
    /// Wrong use, or a failure of wavebench.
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
}

pub fn run() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let outcome = match words.as_slice() {
        [_, first, library] if first == WORKER_ARGUMENT => {
            serve_as_worker(Path::new(library)).map(|()| Status::Clean)
        }
        [_, only] if only == GUARD_ARGUMENT => {
            serve_as_guard();
            Ok(Status::Clean)
        }
        [_, first, limits, program, arguments @ ..] if first == LIMITED_ARGUMENT => {
            tell(&serve_as_limited(limits, program, arguments));
            Ok(Status::Findings)
        }
        _ => match Arguments::try_parse_from(words) {
            Ok(arguments) => dispatch(arguments),
            // It quotes the argument, which may be any file's name.
            Err(wrong_use) if wrong_use.use_stderr() => {
                tell(wrong_use.to_string().trim_end());
                Ok(Status::Failure)
            }
            Err(help) => help.exit(),
        },
    };
    let status = outcome.unwrap_or_else(|error| {
        tell(&format!("error: {error:#}"));
        Status::Failure
    });
    ExitCode::from(match status {
        Status::Clean => 0,
        Status::Findings => 1,
        Status::Failure => 2,
        Status::Signal(number) => 128 + number,
    })
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    let runtime = Runtime::start()?;
    let Some(command) = arguments.command else {
        return workbench::run(arguments.workbench, &runtime);
    };
    let job = async {
        match command {
            Command::List(arguments) => list::run(arguments).await,
            Command::Check(arguments) => check::run(arguments).await,
            Command::Build(arguments) => build::run(arguments).await,
            Command::Embed(arguments) => embed::run(&arguments),
            Command::Inspect(arguments) => inspect::run(arguments).await,
            Command::Diff(arguments) => diff::run(arguments).await,
            Command::Analyze(arguments) => analyze::run(arguments).await,
            Command::Lift(arguments) => transform::lift(arguments).await,
            Command::Retarget(arguments) => transform::retarget(arguments).await,
            Command::Rename(arguments) => transform::rename(arguments).await,
            Command::New(arguments) => transform::new(arguments).await,
            Command::Client(arguments) => client::run(*arguments).await,
            Command::Params(arguments) => params::run(arguments).await,
            Command::Explain(arguments) => explain::run(&arguments),
            Command::Doctor(arguments) => doctor::run(arguments).await,
            Command::Completions(arguments) => completions::completions(&arguments),
            Command::Man => completions::manual(),
        }
    };
    runtime
        .run(job)?
        .unwrap_or_else(|signal| Ok(Status::Signal(signal)))
}

/// Writes a result. A reader that has had enough, such as `head`, changes nothing about the exit status.
fn print(text: &str) -> Result<()> {
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Writes a file's text. Into a pipe or a file it goes byte for byte.
fn print_verbatim(text: &str) -> Result<()> {
    let shown = if io::stdout().is_terminal() {
        printable(&text.replace("\r\n", "\n")).into_owned()
    } else {
        text.to_owned()
    };
    written(io::stdout().write_all(shown.as_bytes()))
}

fn written(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            bail!("cannot write the result: {error}")
        }
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let json = printable_json(&serde_json::to_string_pretty(value)?);
    // CI runners obey `##[` anywhere in a line. JSON has a `#` only inside a string.
    print(&(json.replace("##", "#\\u0023") + "\n"))
}

/// Writes a line to stderr.
fn tell(line: &str) {
    let _ = writeln!(
        io::stderr(),
        "{}",
        crate::report::without_log_commands(&printable(line))
    );
}

/// The kernels to work on, and the least status that the run can now end with.
fn kernels_of(workspace: &Workspace, paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Status)> {
    let catalogue = workspace.catalogue()?;
    if let Some(note) = &catalogue.note {
        tell(&format!("note: {note}"));
    }
    if catalogue.kernels.is_empty() && catalogue.failures.is_empty() {
        bail!(
            "there is no .s file in {}",
            crate::text::join_or(paths.iter().map(|path| path.display()))
        );
    }
    if catalogue.kernels.is_empty() {
        bail!(catalogue.failures.join("\nerror: "));
    }
    catalogue
        .failures
        .iter()
        .for_each(|failure| tell(&format!("error: {failure}")));
    Ok((
        catalogue.kernels,
        if catalogue.failures.is_empty() {
            Status::Clean
        } else {
            Status::Failure
        },
    ))
}

fn none_selected(workspace: &Workspace) -> anyhow::Error {
    anyhow::anyhow!(
        "no kernel is for {}; `wavebench list` shows their targets",
        crate::text::join_or(&workspace.settings().arch)
    )
}

#[cfg(test)]
mod docs;
