use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::arguments::Format;
use super::{Status, print, print_json, tell};
use crate::isa::Target;
use crate::report;
use crate::text::printable;
use crate::workspace::{Client, Layer, Plan, Results, Size, Workspace, results_of};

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
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("write it as KEY=VALUE")
}

impl Building {
    fn layer(self, rest: Client) -> Layer {
        let Self {
            source,
            build_dir,
            prebuilt,
            cxx,
            cc,
            define,
            lock,
            jobs,
        } = self;
        Layer {
            client: Client {
                source,
                build_dir,
                prebuilt,
                cxx,
                cc,
                defines: define.into_iter().collect(),
                lock,
                ..rest
            },
            jobs,
            ..Layer::default()
        }
    }
}

fn log(line: &str) {
    tell(&anstream::adapter::strip_str(line).to_string());
}

fn failed(cause: &str, format: Format) -> Result<Status> {
    tell(&format!("error: {cause}"));
    if format == Format::Json {
        print_json(&json!({"failure": cause}))?;
    }
    Ok(Status::Findings)
}

pub async fn run(Arguments { command, format }: Arguments) -> Result<Status> {
    match command {
        Command::Build { building, arch } => {
            let workspace = Workspace::open(
                Vec::new(),
                Layer {
                    arch,
                    ..building.layer(Client::default())
                },
                false,
            )?;
            match (
                workspace
                    .build_client(&workspace.settings().arch, &log)
                    .await?,
                format,
            ) {
                (Ok(program), Format::Json) => {
                    print_json(&json!({"client": program.to_string_lossy()}))?
                }
                (Ok(program), Format::Human) => {
                    print(&format!("{}\n", printable(&program.to_string_lossy())))?
                }
                (Err(cause), _) => return failed(&cause, format),
            }
            Ok(Status::Clean)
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
            let running = Client {
                launcher,
                python,
                work_dir,
                globals: global.into_iter().collect(),
                ..Client::default()
            };
            let plan = Workspace::open(vec![kernel.clone()], building.layer(running), false)?
                .plan_run(&kernel, &size)
                .await?;
            if dry_run {
                return show_plan(&plan, format);
            }
            plan.carry_out(Arc::new(log)).await?.map_or_else(
                |cause| failed(&cause, format),
                |()| show(&results_of(&kernel)?, format),
            )
        }
        Command::Results { path } => show(&results_of(&path)?, format),
    }
}

fn show_plan(plan: &Plan, format: Format) -> Result<Status> {
    if format == Format::Json {
        let files: Vec<_> = plan
            .files()
            .iter()
            .map(|(path, what)| json!({"file": path.to_string_lossy(), "holds": what}))
            .collect();
        print_json(
            &json!({"files": files, "benchmark": plan.benchmark, "commands": plan.commands(), "missing": plan.missing}),
        )?;
    } else {
        let files: String = plan
            .files()
            .iter()
            .map(|(path, what)| format!("# {}: {what}\n", path.display()))
            .collect();
        let commands: String = plan
            .commands()
            .iter()
            .map(|command| format!("# $ {command}\n"))
            .collect();
        print(&printable(&format!("{files}{}{commands}", plan.benchmark)))?;
        plan.missing
            .iter()
            .for_each(|cause| tell(&format!("warning: {cause}")));
    }
    Ok(Status::Clean)
}

fn show(
    Results {
        file,
        record,
        previous,
    }: &Results,
    format: Format,
) -> Result<Status> {
    if format == Format::Json {
        let mut fields = json!(record);
        (fields["file"], fields["previous"]) = (json!(file.to_string_lossy()), json!(previous));
        print_json(&fields)?;
    } else {
        print(&report::page(&record.page(previous.as_ref())))?;
        tell(&format!("from {}", file.display()));
    }
    Ok(Status::of(!record.has_failed()))
}
