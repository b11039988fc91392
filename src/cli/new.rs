use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::{Format, Tools};
use super::{Status, print_json, tell};
use crate::kernel::name_of;
use crate::settings::Layer;
use crate::transform::{Wish, parse_tile, parse_transposes};

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel's name, or the path of its file; --arch gives its target
    #[arg(value_name = "NAME")]
    path: PathBuf,
    /// Start from a few lines, and not from a GEMM
    #[arg(long)]
    minimal: bool,
    /// Inputs, result and sums: HHS, HSS, BBS or BSS [default: as the name says]
    #[arg(long, value_name = "LETTERS")]
    types: Option<String>,
    /// NN, NT, TN or TT [default: as the name says]
    #[arg(long, value_name = "AB", value_parser = parse_transposes)]
    transposes: Option<[bool; 2]>,
    /// The macro tile and DepthU [default: as the name says]
    #[arg(long, value_name = "MxNxK", value_parser = parse_tile)]
    tile: Option<[u64; 3]>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let roots = match arguments.path.parent() {
        Some(folder) => vec![folder.to_owned()],
        None => Vec::new(),
    };
    let workspace = arguments.tools.open(roots, Layer::default()).await?;
    let target = workspace
        .settings()
        .arch
        .first()
        .context("say which target it is for, such as --arch gfx942")?;
    let wish = Wish {
        is_minimal: arguments.minimal,
        types: arguments.types,
        transposes: arguments.transposes,
        tile: arguments.tile,
    };
    let path = workspace
        .driver
        .new_kernel(&arguments.path, target, &wish)
        .await?;
    let file = path.to_string_lossy();
    match arguments.format {
        Format::Json => {
            let kernel = json!({"name": name_of(&path), "target": target, "written": file});
            print_json(&json!({"kernels": [kernel]}))?;
        }
        Format::Human => tell(&format!("wrote {file} for {target}")),
    }
    Ok(Status::Clean)
}
