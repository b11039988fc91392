use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::arguments::Format;
use super::{Status, print, print_json, tell, tell_error};
use crate::client::{ClientError, Plan};
use crate::driver::{RunResults, results_of};
use crate::isa::Target;
use crate::report;
use crate::settings::{Client, Layer, Size};
use crate::text::printable;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[arg(long, value_enum, default_value_t, global = true)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Build the client if that is needed, and print its path
    Build {
        #[command(flatten)]
        building: Building,
        /// GPU_TARGETS, for tensilelite-client
        #[arg(long, value_name = "GFX", value_delimiter = ',')]
        arch: Option<Vec<Target>>,
    },
    /// Validate and time a kernel on the GPU, through your Tensile
    Run {
        kernel: PathBuf,
        /// One or more
        #[arg(long, value_name = "M,N,BATCH,K", num_args = 1..)]
        size: Vec<Size>,
        /// Show the files and commands, and run nothing
        #[arg(long)]
        dry_run: bool,
        /// Put this before Tensile's command, such as "srun --gpus 1"
        #[arg(long, value_name = "COMMAND", env = "WAVEBENCH_LAUNCHER")]
        launcher: Option<String>,
        /// [default: python3]
        #[arg(long, value_name = "PROGRAM")]
        python: Option<PathBuf>,
        /// Where runs are laid out; a launcher's node must see it [default: in the cache]
        #[arg(long, value_name = "DIR")]
        work_dir: Option<PathBuf>,
        /// One of Tensile's GlobalParameters, such as NumWarmups=10
        #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
        global: Vec<(String, String)>,
        #[command(flatten)]
        building: Building,
    },
    /// Show a kernel's last run, or a file of results: ours, the client's log, or its CSV
    Results {
        #[arg(value_name = "KERNEL|FILE")]
        path: PathBuf,
    },
}

#[derive(clap::Args)]
struct Building {
    /// A checkout of Tensile, hipBLASLt or rocm-libraries
    #[arg(long, value_name = "DIR", env = "WAVEBENCH_TENSILE")]
    source: Option<PathBuf>,
    /// [default: in the cache]
    #[arg(long, value_name = "DIR")]
    build_dir: Option<PathBuf>,
    /// Use this client, and build none
    #[arg(long, value_name = "PATH")]
    prebuilt: Option<PathBuf>,
    /// [default: ROCm's amdclang++]
    #[arg(long, value_name = "PATH")]
    cxx: Option<PathBuf>,
    /// [default: ROCm's amdclang]
    #[arg(long, value_name = "PATH")]
    cc: Option<PathBuf>,
    /// A further option for CMake
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = assignment)]
    define: Vec<(String, String)>,
    /// The file that Tensile's --client-lock names
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// How many compilers run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Building {
    fn layer(self) -> Layer {
        Layer {
            client: Client {
                source: self.source,
                build_dir: self.build_dir,
                prebuilt: self.prebuilt,
                cxx: self.cxx,
                cc: self.cc,
                defines: self.define.into_iter().collect(),
                lock: self.lock,
                ..Client::default()
            },
            jobs: self.jobs,
            ..Layer::default()
        }
    }
}

pub async fn run(Arguments { command, format }: Arguments) -> Result<Status> {
    match command {
        Command::Build { building, arch } => {
            let layer = Layer {
                arch,
                ..building.layer()
            };
            build(layer, format).await
        }
        Command::Run {
            kernel,
            size,
            dry_run,
            launcher,
            python,
            work_dir,
            global,
            building,
        } => {
            let mut layer = building.layer();
            layer.client.launcher = launcher;
            layer.client.python = python;
            layer.client.work_dir = work_dir;
            layer.client.globals = global.into_iter().collect();
            let workspace = Workspace::open(vec![kernel.clone()], layer, false)?;
            let plan = workspace.driver.plan_run(&kernel, &size).await?;
            if dry_run {
                return show_plan(&plan, format);
            }
            match plan.carry_out(Arc::new(log)).await {
                Ok(()) => show_results(&results_of(&kernel)?, format),
                Err(error) => show_failure(error, format),
            }
        }
        Command::Results { path } => show_results(&results_of(&path)?, format),
    }
}

async fn build(layer: Layer, format: Format) -> Result<Status> {
    let workspace = Workspace::open(Vec::new(), layer, false)?;
    let program = match workspace
        .driver
        .build_client(&workspace.settings().arch, &log)
        .await
    {
        Ok(program) => program,
        Err(error) => return show_failure(error, format),
    };
    let program = program.to_string_lossy();
    match format {
        Format::Json => print_json(&json!({"client": program}))?,
        Format::Human => print(&format!("{}\n", printable(&program)))?,
    }
    Ok(Status::Clean)
}

fn log(line: &str) {
    tell(&anstream::adapter::strip_str(line).to_string());
}

/// A tool that failed is a finding. Any other error is a failure of wavebench.
fn show_failure(error: ClientError, format: Format) -> Result<Status> {
    let cause = match error {
        ClientError::ToolFailed(cause) => cause,
        ClientError::Setup(error) => return Err(error),
    };
    tell_error(&cause);
    if format == Format::Json {
        print_json(&json!({"failure": cause}))?;
    }
    Ok(Status::Findings)
}

fn show_plan(plan: &Plan, format: Format) -> Result<Status> {
    if format == Format::Json {
        print_json(&plan_to_json(plan))?;
        return Ok(Status::Clean);
    }
    let mut text = String::new();
    for file in plan.files() {
        text += &format!("# {}: {}\n", file.path.display(), file.description);
    }
    text += &plan.benchmark;
    for command in plan.commands() {
        text += &format!("# $ {command}\n");
    }
    print(&printable(&text))?;
    for cause in plan.missing.iter() {
        tell(&format!("warning: {cause}"));
    }
    Ok(Status::Clean)
}

fn plan_to_json(plan: &Plan) -> Value {
    let mut files = Vec::new();
    for file in plan.files() {
        files.push(json!({"file": file.path.to_string_lossy(), "holds": file.description}));
    }
    json!({
        "files": files,
        "benchmark": plan.benchmark,
        "commands": plan.commands(),
        "missing": plan.missing,
    })
}

fn show_results(results: &RunResults, format: Format) -> Result<Status> {
    let record = &results.record;
    if format == Format::Json {
        let mut fields = json!(record);
        fields["file"] = json!(results.file.to_string_lossy());
        fields["previous"] = json!(results.previous);
        print_json(&fields)?;
    } else {
        print(&report::page(&record.page(results.previous.as_ref())))?;
        tell(&format!("from {}", results.file.display()));
    }
    Ok(Status::of(!record.has_failed()))
}
