use anyhow::Result;

use super::arguments::Format;
use super::{Status, print, print_json};
use crate::report::wrapped;
use crate::text::printable;
use crate::workspace::{Diagnosis, Layer, Workspace};

#[derive(clap::Args)]
pub struct Arguments {
    /// Try this first: builtin, a clang, or a folder that holds one
    #[arg(long, value_name = "builtin|PATH", env = "WAVEBENCH_TOOLCHAIN")]
    toolchain: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = Workspace::open(
        Vec::new(),
        Layer {
            toolchain: arguments.toolchain,
            ..Layer::default()
        },
        false,
    )?;
    let diagnosis = workspace.diagnose().await;
    match arguments.format {
        Format::Json => print_json(&diagnosis)?,
        Format::Human => print(&printable(&describe(&diagnosis)))?,
    }
    Ok(Status::of(
        diagnosis
            .toolchains
            .iter()
            .any(|toolchain| toolchain.problem.is_none()),
    ))
}

fn field(name: &str, value: &str) -> String {
    wrapped(&format!("    {name:<10} "), value)
}

fn describe(diagnosis: &Diagnosis) -> String {
    let fields = |map: &serde_json::Map<String, serde_json::Value>| -> String {
        map.iter()
            .map(|(name, value)| field(name, value.as_str().unwrap_or("none")))
            .collect()
    };
    let mut text = "Toolchains, in the order in which they are tried\n".to_owned();
    for toolchain in &diagnosis.toolchains {
        text += &format!(
            "\n  {} {} ({})\n",
            if toolchain.problem.is_none() {
                '✓'
            } else {
                '✗'
            },
            toolchain.name,
            toolchain.origin
        );
        if let Some(problem) = &toolchain.problem {
            text += &field("problem", problem);
            continue;
        }
        let listed = |is_wanted: &dyn Fn(&Option<String>) -> bool| {
            let known = diagnosis
                .targets
                .iter()
                .filter(|one| toolchain.targets.contains(&one.target) && is_wanted(&one.toolchain));
            known.map(|one| one.target.to_string()).collect::<Vec<_>>()
        };
        let (all, used) = (
            listed(&|_| true),
            listed(&|chosen| chosen.as_ref() == Some(&toolchain.name)),
        );
        text += &fields(&toolchain.parts);
        text += &field(
            "can build",
            &format!(
                "{} and {} others",
                all.join(" "),
                toolchain.targets.len() - all.len()
            ),
        );
        let used = match used.len() {
            0 => "nothing, unless named with --toolchain".to_owned(),
            number if number == all.len() => "all of them".to_owned(),
            _ => used.join(" "),
        };
        text += &field("used for", &used);
    }
    text += &format!("\nFiles\n{}", fields(&diagnosis.folders));
    if !diagnosis.advice.is_empty() {
        text += "\nMissing\n";
        text.extend(
            diagnosis
                .advice
                .iter()
                .map(|advice| wrapped("  - ", advice)),
        );
    }
    text
}
