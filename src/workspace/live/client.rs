//! The client's jobs in a session. One runs at a time.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Update;
use super::session::{Reporter, Session, Slot};
use crate::driver::results_of;
use crate::isa::Target;
use crate::settings::Size;
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub enum ClientJob {
    Build(Vec<Target>),
    Run(PathBuf, Vec<Size>),
}

/// Returns what to tell the user.
async fn run(workspace: &Workspace, job: ClientJob, reporter: Reporter) -> Result<String> {
    let lines = reporter.clone();
    let log = move |line: &str| {
        lines.tell(Update::ClientLine(
            anstream::adapter::strip_str(line).to_string(),
        ))
    };
    match job {
        ClientJob::Build(targets) => {
            let program = workspace.driver.build_client(&targets, &log).await?;
            Ok(format!("the client is {}", program.display()))
        }
        ClientJob::Run(kernel, sizes) => {
            workspace
                .driver
                .plan_run(&kernel, &sizes)
                .await?
                .carry_out(Arc::new(log))
                .await?;
            let results = results_of(&kernel)?;
            let (headline, has_failed) = (results.record.headline(), results.record.has_failed());
            reporter.tell(Update::Measured {
                kernel,
                results: results.into(),
                is_new: true,
            });
            if has_failed {
                Err(anyhow!("the run failed"))
            } else {
                Ok(format!("the run gave {headline}"))
            }
        }
    }
}

impl Session {
    pub(super) fn start_client(&mut self, job: ClientJob) {
        self.start(Slot::Client, |workspace, reporter| async move {
            let outcome = run(&workspace, job, reporter.clone()).await;
            reporter.tell(Update::ClientEnded(
                outcome.map_err(|error| format!("{error:#}")),
            ));
        });
    }
}
