//! Builds and runs Tensile's client in a live session. One such job runs at a time.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Update;
use super::jobs::{JobKey, Report, Reporter};
use super::session::Session;
use crate::driver::{Driver, RunResults, results_of};
use crate::isa::Target;
use crate::settings::Size;

#[derive(Clone, Debug)]
pub enum ClientJob {
    Build(Vec<Target>),
    Run(PathBuf, Vec<Size>),
}

#[derive(Debug)]
pub enum ClientEnd {
    Built {
        program: PathBuf,
    },
    Ran {
        kernel: PathBuf,
        results: Box<RunResults>,
    },
    Failed(anyhow::Error),
    Cancelled,
}

impl ClientEnd {
    pub fn is_failure(&self) -> bool {
        match self {
            Self::Built { .. } => false,
            Self::Ran { results, .. } => results.record.has_failed(),
            Self::Failed(_) | Self::Cancelled => true,
        }
    }
}

impl fmt::Display for ClientEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Built { program } => write!(f, "the client is {}", program.display()),
            Self::Ran { .. } if self.is_failure() => write!(f, "the run failed"),
            Self::Ran { results, .. } => write!(f, "the run gave {}", results.record.headline()),
            Self::Failed(error) => write!(f, "{error:#}"),
            Self::Cancelled => write!(f, "cancelled"),
        }
    }
}

async fn run(driver: Arc<Driver>, job: ClientJob, reporter: Reporter) -> Result<ClientEnd> {
    let log = move |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        reporter.update(Update::ClientLine(plain));
    };
    match job {
        ClientJob::Build(targets) => {
            let program = driver.build_client(&targets, &log).await?;
            Ok(ClientEnd::Built { program })
        }
        ClientJob::Run(kernel, sizes) => {
            let plan = driver.plan_run(&kernel, &sizes).await?;
            plan.carry_out(Arc::new(log)).await?;
            let results = results_of(&kernel)?.into();
            Ok(ClientEnd::Ran { kernel, results })
        }
    }
}

impl Session {
    pub fn start_client(&mut self, job: ClientJob) {
        let driver = self.workspace.driver.clone();
        self.jobs.start(JobKey::Client, |reporter| async move {
            let end = run(driver, job, reporter.clone())
                .await
                .unwrap_or_else(ClientEnd::Failed);
            reporter.send(Report::LastUpdate(Update::ClientEnded(end)));
        });
    }

    pub fn cancel_client(&mut self) {
        if self.jobs.cancel(&JobKey::Client) {
            self.update(Update::ClientEnded(ClientEnd::Cancelled));
        }
    }
}
