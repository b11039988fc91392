//! How a run of a tool ended.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use crate::store::describe;

/// The words with which the message about a program that did not start begins.
pub(super) const NOT_STARTED: &str = "cannot run";

/// One run of a tool, as the log shows it.
#[derive(Clone, Debug)]
pub struct Run {
    pub command: String,
    pub output: String,
    pub exit: Exit,
    pub took: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// The tool refused its input, and says why in its output.
    Refused,
    /// The tool did not start, crashed or ran out of time.
    Broken(Breakdown),
}

/// Why a tool came to no verdict on its input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Breakdown {
    #[error("it was stopped by signal {0}")]
    Signal(i32),
    #[error("it was stopped at the time limit of {} s", .0.as_secs())]
    OutOfTime(Duration),
    #[error("{0}")]
    Other(String),
}

impl Exit {
    pub fn of(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Broken(Breakdown::Signal(signal)),
            None if status.success() => Self::Success,
            None => Self::Refused,
        }
    }

    /// A breakdown whose cause is only shown.
    pub fn broken(cause: impl Into<String>) -> Self {
        Self::Broken(Breakdown::Other(cause.into()))
    }
}

pub(super) fn not_started(program: &OsStr, error: &io::Error) -> String {
    let program = Path::new(program).display();
    format!("{NOT_STARTED} {program}: {}", describe(error))
}
