use anyhow::Result;

use super::Status;
use super::arguments::Tools;
use crate::lsp::{End, serve};
use crate::settings::Layer;
use crate::workspace::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    // Some editors pass this to every server.
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    tools: Tools,
}

pub fn run(arguments: &Arguments, runtime: &Runtime) -> Result<Status> {
    let workspace = match runtime.run(arguments.tools.open(Vec::new(), Layer::default()))? {
        Ok(workspace) => workspace?,
        Err(signal) => return Ok(Status::Signal(signal)),
    };
    Ok(match serve(workspace, runtime)? {
        End::Orderly => Status::Clean,
        // The protocol asks for status 1 here.
        End::Abrupt => Status::Findings,
        End::Signal(number) => Status::Signal(number),
    })
}
