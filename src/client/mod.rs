//! Tensile's client: building it with CMake, and running a kernel with it through the user's
//! Tensile.

mod benchmark;
mod checkout;
mod cmake;
mod history;
mod lock;
mod machine;
mod results;
mod results_page;
mod run;

use std::collections::BTreeSet;

use serde::Serialize;

pub use cmake::ClientBuild;
pub use history::{Record, history_of};
pub use run::Plan;

use crate::jobs::{Exit, Invocation};

/// Receives each line of a tool's output, and our own remarks.
pub type Log = dyn Fn(&str) + Send + Sync;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// CMake or Tensile was started, and gave no client or no result.
    #[error("{0}")]
    ToolFailed(String),
    /// Something is missing, or one of our own files cannot be written.
    #[error(transparent)]
    Setup(#[from] anyhow::Error),
}

/// What stands in the way of a build or a run. Each message says how to come by what is missing.
#[derive(Default, Serialize)]
pub struct Missing(BTreeSet<String>);

impl Missing {
    fn add(&mut self, cause: impl ToString) {
        self.0.insert(cause.to_string());
    }

    /// Returns what was found, or records why it was not.
    fn check<T>(&mut self, found: anyhow::Result<T>) -> Option<T> {
        match found {
            Ok(value) => Some(value),
            Err(cause) => {
                self.add(cause);
                None
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Names all that is missing at once, so that the user need not find it out one by one.
    pub fn require_none(&self) -> anyhow::Result<()> {
        let causes: Vec<&str> = self.iter().collect();
        anyhow::ensure!(causes.is_empty(), causes.join("\n"));
        Ok(())
    }
}

/// Runs a tool with its command and output in the log. `what` names the step if it fails.
async fn run_step(what: &str, invocation: &Invocation, log: &Log) -> Result<(), ClientError> {
    log(&format!("$ {}", invocation.shown()));
    let failure = match invocation.stream(log).await {
        Exit::Success => return Ok(()),
        Exit::Refused => format!("{what} failed; its log says why"),
        Exit::Broken(cause) => format!("{what} failed: {cause}"),
    };
    Err(ClientError::ToolFailed(failure))
}
