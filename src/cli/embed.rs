use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::arguments::{Embed, Format};
use super::{Status, print_json, tell};
use crate::driver::embed_files;
use crate::store::output::ChosenBy;
use crate::text::byte_size;

#[derive(clap::Args)]
pub struct Arguments {
    /// Code objects, in the order in which they are loaded
    #[arg(value_name = "CO", required_unless_present = "library")]
    code_objects: Vec<PathBuf>,
    /// The C++ file to write
    #[arg(short, long, value_name = "OUT.cpp")]
    output: PathBuf,
    #[command(flatten)]
    embed: Embed,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let bytes = embed_files(
        &arguments.code_objects,
        &arguments.embed.embedding(None),
        &arguments.output,
        ChosenBy::User,
    )?;
    let file = arguments.output.to_string_lossy();
    match arguments.format {
        Format::Json => print_json(&json!({"file": file, "embedded_bytes": bytes}))?,
        Format::Human => tell(&format!("embedded {} in {file}", byte_size(bytes))),
    }
    Ok(Status::Clean)
}
