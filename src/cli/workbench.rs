use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::CommandFactory;

use super::Status;
use super::arguments::{Output, Tools};
use super::launch::Either;
use crate::driver::is_built;
use crate::settings::Layer;
use crate::text::{did_you_mean, nearest_name};
use crate::tui::{self, GivenLaunch, Opening};
use crate::workspace::Runtime;

#[derive(clap::Args)]
#[group(id = "workbench")]
pub struct Arguments {
    /// A folder of kernels, one kernel to open, perhaps at a line, or a built file
    #[arg(value_name = "PATH[:LINE]", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct DebugArguments {
    #[command(flatten)]
    launch: Either,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// terminal (the default), dark, light, or a .tmTheme file
    #[arg(long, value_name = "NAME", env = "WAVEBENCH_THEME")]
    theme: Option<String>,
    /// Look for changes every second, for folders that send no events, as on NFS
    #[arg(long)]
    poll: bool,
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    output: Output,
}

/// Splits `file:line`, or `file:line:column` as `check` prints it.
fn split_line(path: &Path) -> (PathBuf, Option<usize>) {
    let mut file = path.to_owned();
    let mut line = None;
    while !file.exists()
        && let Some((before, number)) = file.to_str().and_then(|text| text.rsplit_once(':'))
        && let Ok(number) = number.parse()
    {
        file = before.into();
        line = Some(number);
    }
    (file, line)
}

/// A first word that is no path may be a mistyped command.
pub fn command_like(word: &Path) -> Option<String> {
    if word.exists() {
        return None;
    }
    let wavebench = super::Arguments::command();
    let commands = wavebench.get_subcommands().map(clap::Command::get_name);
    nearest_name(&word.to_string_lossy(), commands).map(str::to_owned)
}

pub fn run(arguments: Arguments, runtime: &Runtime) -> Result<Status> {
    let (path, line) = split_line(&arguments.path);
    let shown = path.display();
    if let Err(error) = path.metadata() {
        bail!(
            "cannot open {shown}: {error}{}",
            did_you_mean(command_like(&path).as_deref())
        );
    }
    ensure!(
        has_terminal(),
        "the workbench needs a terminal; without one, use `wavebench check {shown}`, \
         `wavebench list {shown}` or `wavebench build {shown} --out DIR`"
    );
    open(&path, Opening::Kernel { line }, arguments.options, runtime)
}

pub fn debug(arguments: DebugArguments, runtime: &Runtime) -> Result<Status> {
    let given = &arguments.launch.given;
    let path = &given.file;
    let metadata = path
        .metadata()
        .with_context(|| format!("cannot open {}", path.display()))?;
    ensure!(
        !metadata.is_dir(),
        "{} is a folder; name one kernel",
        path.display()
    );
    ensure!(
        has_terminal(),
        "the debugger needs a terminal; without one, `wavebench test` and `wavebench emulate` take --print"
    );
    let opening = Opening::Debugger(GivenLaunch {
        name: given.kernel.clone(),
        launch: arguments.launch.choice(),
    });
    open(path, opening, arguments.options, runtime)
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

fn open(path: &Path, opening: Opening, options: Options, runtime: &Runtime) -> Result<Status> {
    let own = Layer {
        theme: options.theme,
        poll: options.poll.then_some(true),
        ..Layer::default()
    };
    let roots = if is_built(path) {
        Vec::new()
    } else {
        vec![path.to_owned()]
    };
    let workspace = options.tools.open(roots, own.over(options.output.layer()));
    let signal = match runtime.run(workspace)? {
        Ok(workspace) => tui::run(workspace?, runtime, path, opening)?,
        Err(signal) => Some(signal),
    };
    Ok(signal.map_or(Status::Clean, Status::Signal))
}
