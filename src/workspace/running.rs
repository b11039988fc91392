//! Tensile's client, and the results that it gave.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Workspace;
use crate::client::{self, ClientBuild, ClientError, Log, Plan, Record, history_of};
use crate::isa::Target;
use crate::settings::Size;
use crate::store;

/// A run, beside the one before it.
#[derive(Clone, Debug)]
pub struct Results {
    pub file: PathBuf,
    pub record: Record,
    pub previous: Option<Record>,
}

/// The last run of a kernel, or what a file of results holds.
pub fn results_of(path: &Path) -> Result<Results> {
    let mut files = if store::is_source(path) {
        history_of(path)
    } else {
        vec![path.to_owned()]
    }
    .into_iter();
    let file = files
        .next()
        .with_context(|| format!("{} has not been run", path.display()))?;
    Ok(Results {
        record: Record::read(&file)?,
        previous: files.next().and_then(|file| Record::read(&file).ok()),
        file,
    })
}

impl Workspace {
    /// The program. The inner error is a failed build.
    pub async fn build_client(
        &self,
        targets: &[Target],
        log: &Log,
    ) -> Result<PathBuf, ClientError> {
        let mut missing = client::Missing::default();
        let build = ClientBuild::plan(self.settings(), targets, &mut missing).await;
        missing.require_none()?;
        build.context("nothing is missing")?.carry_out(log).await
    }

    /// Without sizes, those of the kernel's settings.
    pub async fn plan_run(&self, kernel: &Path, sizes: &[Size]) -> Result<Plan> {
        Plan::new(
            self.settings(),
            self.driver.load(kernel).await.for_own_target(),
            sizes,
        )
        .await
    }
}
