//! Builds in a live session. The last one stands, and runs again when its files change.

use std::path::{Path, PathBuf};

use super::Update;
use super::jobs::JobKey;
use super::session::Session;
use crate::driver::BuildRequest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One kernel is built into a code object of its own.
    Kernel(PathBuf),
    All,
}

impl Session {
    pub fn build(&mut self, scope: Scope) {
        self.standing_build = Some(scope.clone());
        let kernels = match (&scope, self.folder.kernels()) {
            (Scope::Kernel(path), _) => vec![path.clone()],
            (Scope::All, Some(kernels)) => kernels.to_vec(),
            // The first look at the folder will start it.
            (Scope::All, None) => return,
        };
        let request = BuildRequest {
            kernels,
            out: self.workspace.out_folder(),
            alone: scope != Scope::All,
            retarget: Vec::new(),
        };
        self.update(Update::BuildStarted(scope));
        let driver = self.workspace.driver.clone();
        self.jobs.start(JobKey::Build, |reporter| async move {
            match driver.build(request, reporter.observer()).await {
                Ok(report) => reporter.update(Update::BuildEnded(Some(report))),
                Err(error) => {
                    reporter.update(Update::BuildEnded(None));
                    reporter.update(Update::Trouble(format!("{error:#}")));
                }
            }
        });
    }

    pub fn cancel_build(&mut self) {
        self.standing_build = None;
        if self.jobs.cancel(&JobKey::Build) {
            self.update(Update::BuildEnded(None));
        }
    }

    pub fn rename_in_standing_build(&mut self, from: &Path, to: &Path) {
        if let Some(Scope::Kernel(path)) = &mut self.standing_build
            && path == from
        {
            *path = to.to_owned();
        }
    }
}
