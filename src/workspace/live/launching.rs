//! Answers the requests that launch a kernel in the emulator, to debug it or to profile it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Answer;
use super::requests::Answerer;
use crate::debug::Start;
use crate::diagnostic::Location;
use crate::driver::{LaunchChoice, Runnable};
use crate::gemm::CaseChoice;
use crate::inspect::BuiltKernel;
use crate::workspace::{Parsed, Snapshot};

#[derive(Clone, Debug)]
pub enum KernelFile {
    Draft(Snapshot),
    Saved(Arc<Parsed>),
    OnDisk(PathBuf),
    Built(BuiltKernel),
}

#[derive(Clone, Debug)]
pub struct LaunchRequest {
    pub file: KernelFile,
    /// This picks the kernel, if the file has several.
    pub name: Option<String>,
    /// Without this it is a GEMM, in a case that suits the request.
    pub launch: Option<LaunchChoice>,
}

impl Answerer {
    async fn runnable(&self, request: &LaunchRequest) -> Result<Runnable> {
        let driver = &self.workspace.driver;
        let name = request.name.as_deref();
        match &request.file {
            KernelFile::Draft(snapshot) => {
                driver.runnable_text(&self.load(snapshot).await, name).await
            }
            KernelFile::Saved(parsed) => driver.runnable_text(&parsed.loaded, name).await,
            KernelFile::OnDisk(path) => driver.runnable(path, name).await,
            KernelFile::Built(kernel) => {
                let location = Location::file(kernel.name().as_ref());
                driver.runnable_built(kernel, location).await
            }
        }
    }

    /// The case in which the test fails, or else the usual one.
    async fn case_to_debug(&self, file: &KernelFile) -> Result<CaseChoice> {
        if let KernelFile::Draft(snapshot) = file
            && let Some(verdict) = self
                .workspace
                .driver
                .test(&self.load(snapshot).await)
                .await
                .first()
            && let Some(failure) = &verdict.failure
        {
            return CaseChoice::parse(failure.flags.split_whitespace());
        }
        Ok(CaseChoice::default())
    }

    pub(super) async fn debug(&self, request: LaunchRequest, start: Start) -> Result<Answer> {
        let runnable = self.runnable(&request).await?;
        let launch = match request.launch {
            Some(launch) => launch,
            None => LaunchChoice::Gemm(self.case_to_debug(&request.file).await?),
        };
        let debugger = runnable.debug(launch.clone(), start).await?;
        Ok(Answer::Debugger { debugger, launch })
    }

    pub(super) async fn profile(&self, request: LaunchRequest) -> Result<Answer> {
        let runnable = self.runnable(&request).await?;
        let profiled = runnable
            .profile(request.launch.unwrap_or_default(), false)
            .await?;
        Ok(Answer::Profile(profiled.into()))
    }
}
