use anyhow::Result;
use serde_json::{Map, Value};

use super::arguments::Format;
use super::{Status, print, print_json};
use crate::driver::{Diagnosis, FoundToolchain};
use crate::report::wrapped;
use crate::settings::Layer;
use crate::text::printable;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Try this first: builtin, a clang, or a folder that holds one
    #[arg(long, value_name = "builtin|PATH", env = "WAVEBENCH_TOOLCHAIN")]
    toolchain: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let layer = Layer {
        toolchain: arguments.toolchain,
        ..Layer::default()
    };
    let workspace = Workspace::open(Vec::new(), layer, false)?;
    let diagnosis = workspace.driver.diagnose().await;
    match arguments.format {
        Format::Json => print_json(&diagnosis)?,
        Format::Human => print(&printable(&describe(&diagnosis)))?,
    }
    let any_works = diagnosis
        .toolchains
        .iter()
        .any(|toolchain| toolchain.problem.is_none());
    Ok(Status::of(any_works))
}

fn describe(diagnosis: &Diagnosis) -> String {
    let mut text = "Toolchains, in the order in which they are tried\n".to_owned();
    for toolchain in &diagnosis.toolchains {
        text += &describe_toolchain(toolchain, diagnosis);
    }
    text += "\nFiles\n";
    text += &fields(&diagnosis.folders);
    if !diagnosis.advice.is_empty() {
        text += "\nMissing\n";
        for advice in &diagnosis.advice {
            text += &wrapped("  - ", advice);
        }
    }
    text
}

fn describe_toolchain(toolchain: &FoundToolchain, diagnosis: &Diagnosis) -> String {
    let mark = if toolchain.problem.is_none() {
        '✓'
    } else {
        '✗'
    };
    let mut text = format!("\n  {mark} {} ({})\n", toolchain.name, toolchain.origin);
    if let Some(problem) = &toolchain.problem {
        return text + &field("problem", problem);
    }
    let mut known = Vec::new();
    let mut used_for = Vec::new();
    for coverage in &diagnosis.targets {
        if !toolchain.targets.contains(&coverage.target) {
            continue;
        }
        known.push(coverage.target.to_string());
        if coverage.toolchain.as_ref() == Some(&toolchain.name) {
            used_for.push(coverage.target.to_string());
        }
    }
    let others = toolchain.targets.len() - known.len();
    let used_for = if used_for.is_empty() {
        "nothing, unless named with --toolchain".to_owned()
    } else if used_for == known {
        "all of them".to_owned()
    } else {
        used_for.join(" ")
    };
    text += &fields(&toolchain.parts);
    text += &field(
        "can build",
        &format!("{} and {others} others", known.join(" ")),
    );
    text += &field("used for", &used_for);
    text
}

fn fields(values: &Map<String, Value>) -> String {
    values
        .iter()
        .map(|(name, value)| field(name, value.as_str().unwrap_or("none")))
        .collect()
}

fn field(name: &str, value: &str) -> String {
    wrapped(&format!("    {name:<10} "), value)
}
