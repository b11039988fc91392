//! Builds and runs Tensile's client, and finds the results that it gave.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Driver;
use crate::client::{self, ClientBuild, ClientError, Log, Plan, Record, history_of};
use crate::isa::Target;
use crate::settings::Size;
use crate::store;

/// A run, beside the one before it.
#[derive(Clone, Debug)]
pub struct RunResults {
    pub file: PathBuf,
    pub record: Record,
    pub previous: Option<Record>,
}

/// The last run of a kernel, or what a file of results holds.
pub fn results_of(path: &Path) -> Result<RunResults> {
    let newest_first = if store::is_source(path) {
        history_of(path)
    } else {
        vec![path.to_owned()]
    };
    let file = newest_first
        .first()
        .with_context(|| format!("{} has not been run", path.display()))?;
    Ok(RunResults {
        file: file.clone(),
        record: Record::read(file)?,
        previous: newest_first.get(1).and_then(|file| Record::read(file).ok()),
    })
}

impl Driver {
    /// Returns the path of the program.
    pub async fn build_client(
        &self,
        targets: &[Target],
        log: &Log,
    ) -> Result<PathBuf, ClientError> {
        let mut missing = client::Missing::default();
        let build = ClientBuild::plan(&self.settings, targets, &mut missing).await;
        missing.require_none()?;
        build
            .context("the client cannot be built")?
            .carry_out(log)
            .await
    }

    /// Without `sizes`, those of the kernel's settings are run.
    pub async fn plan_run(self: &Arc<Self>, kernel: &Path, sizes: &[Size]) -> Result<Plan> {
        let loaded = self.load(kernel).await.for_own_target();
        Plan::new(&self.settings, loaded, sizes).await
    }
}
