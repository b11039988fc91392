use std::path::PathBuf;

use anyhow::Result;

use super::arguments::{Format, Tools};
use super::{Status, print, print_json};
use crate::driver::Baseline;
use crate::report;
use crate::settings::Layer;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel or a built file. Alone, it is compared with its text in git's HEAD
    a: PathBuf,
    /// The newer one
    b: Option<PathBuf>,
    /// Compare A with its last build
    #[arg(long, conflicts_with = "b")]
    built: bool,
    /// Where that build is
    #[arg(short, long, value_name = "DIR", requires = "built")]
    out: Option<PathBuf>,
    /// Only the kernels whose names hold this
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let layer = Layer {
        out: arguments.out,
        ..Layer::default()
    };
    let new = arguments.b.as_ref().unwrap_or(&arguments.a);
    let workspace = arguments.tools.open(vec![new.clone()], layer).await?;
    let baseline = if arguments.b.is_some() {
        Baseline::File(arguments.a.clone())
    } else if arguments.built {
        Baseline::LastBuild {
            out: workspace.out_folder(),
        }
    } else {
        Baseline::Head
    };
    let only = arguments.kernel.as_deref();
    let comparison = workspace.driver.compare_file(&baseline, new, only).await?;
    match arguments.format {
        Format::Json => print_json(&comparison)?,
        Format::Human => print(&report::page(&comparison.page(false)))?,
    }
    Ok(Status::of(comparison.is_same()))
}
