use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::arguments::{Format, Tools};
use super::{Status, kernels_of, print, print_json, tell};
use crate::driver::SetUp;
use crate::report;
use crate::settings::Layer;
use crate::text::{Page, Tone, count};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Write the proposed files that do not exist yet
    #[arg(long)]
    write: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let folder = &arguments.folder;
    ensure!(folder.is_dir(), "{} is no folder", folder.display());
    let roots = vec![folder.clone()];
    let workspace = arguments
        .tools
        .open(roots.clone(), Layer::default())
        .await?;
    let (sources, status) = kernels_of(&workspace, &roots)?;
    let set_up = workspace.driver.propose_set_up(folder, &sources).await;
    match arguments.format {
        Format::Json => print_json(&set_up)?,
        Format::Human => print(&report::page(&page(&set_up)))?,
    }
    for proposed in set_up.files.iter().filter(|proposed| !proposed.exists) {
        if arguments.write {
            proposed.create()?;
            tell(&format!("wrote {}", proposed.file.display()));
        } else {
            tell(&format!("--write creates {}", proposed.file.display()));
        }
    }
    Ok(status)
}

fn page(set_up: &SetUp) -> Page {
    let mut page = Page::default();
    let mut parts = vec![count(set_up.kernels, "kernel")];
    for (target, kernels) in &set_up.targets {
        parts.push(format!("{kernels} for {target}"));
    }
    page.add(Tone::Plain, parts.join(", "));
    for proposed in &set_up.files {
        let remark = if proposed.exists {
            " exists, and is left alone. It should have:"
        } else {
            ":"
        };
        page.add_heading(format!("{}{remark}", proposed.file.display()));
        for line in proposed.text.lines() {
            page.add(Tone::Plain, format!("    {line}"));
        }
    }
    page.add(Tone::Plain, "");
    for advice in &set_up.advice {
        page.add(Tone::Prose, format!("note:  {advice}"));
    }
    page
}
