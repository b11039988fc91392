//! A whole build: sort the kernels into libraries, then make each that has no faulty kernel.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use super::build_plan::Unit;
use super::link::Member;
use super::{BuildReport, Driver, Embedded, Event, LibraryId, Loaded, Observer, embed_files};
use crate::diagnostic;
use crate::isa::Target;
use crate::jobs::{blocking, in_parallel};
use crate::store::Includes;

/// Each library under way holds a kernel's text, and separate kernels make thousands of libraries.
const LIBRARIES_AT_ONCE: usize = 16;

#[derive(Clone, Debug)]
pub struct BuildRequest {
    /// The paths are in name order.
    pub kernels: Vec<PathBuf>,
    pub out: PathBuf,
    /// Each kernel gets a code object of its own name, and no library is touched.
    pub alone: bool,
    /// Each kernel is built for all of these, from a copy that names them.
    pub retarget: Vec<Target>,
}

/// What the jobs of one build share.
pub(super) struct Build {
    pub driver: Arc<Driver>,
    pub request: BuildRequest,
    pub observer: Observer,
    pub scratch: tempfile::TempDir,
    scratch_files: AtomicUsize,
}

impl Driver {
    pub async fn build(
        self: &Arc<Self>,
        request: BuildRequest,
        observer: Observer,
    ) -> Result<BuildReport> {
        let build = Arc::new(Build {
            driver: self.clone(),
            request,
            observer,
            scratch: super::scratch_folder().context("cannot make a scratch folder")?,
            scratch_files: AtomicUsize::new(0),
        });
        let mut report = BuildReport::default();

        let mut planning = Vec::new();
        for path in &build.request.kernels {
            planning.push(build.clone().plan(path.clone()));
        }
        let mut libraries: BTreeMap<LibraryId, Vec<Unit>> = BTreeMap::new();
        for plan in in_parallel(self.settings.jobs, planning).await {
            report.diagnostics.extend(plan.diagnostics);
            for unit in plan.units {
                libraries
                    .entry(unit.library.clone())
                    .or_default()
                    .push(unit);
            }
        }

        let mut making = Vec::new();
        for (id, units) in libraries {
            making.push(build.clone().make_library(id, units));
        }
        let at_once = self.kernels_at_once().max(LIBRARIES_AT_ONCE);
        for (library, diagnostics) in in_parallel(at_once, making).await {
            report.libraries.push(library);
            report.diagnostics.extend(diagnostics);
        }
        diagnostic::sort(&mut report.diagnostics);

        if !build.request.alone && !report.libraries.is_empty() && report.succeeded() {
            report.embedded = self.embed_libraries(&report).await;
        }
        Ok(report)
    }

    async fn embed_libraries(&self, report: &BuildReport) -> Option<Embedded> {
        let settings = self.settings.clone();
        let file = settings.embed.file.clone()?;
        let code_objects: Vec<PathBuf> = report
            .libraries
            .iter()
            .map(|library| library.path.clone())
            .collect();
        let embed = move || match embed_files(
            &code_objects,
            &settings.embed,
            &file,
            settings.embed_chosen_by,
        ) {
            Ok(_) => Embedded::Written(file),
            Err(error) => Embedded::Failed {
                cause: format!("{error:#}"),
            },
        };
        Some(blocking(embed).await)
    }
}

impl Build {
    /// The text that is built for `target`.
    pub fn copy_for(&self, loaded: &Arc<Loaded>, target: &Target) -> Arc<Loaded> {
        if self.request.retarget.is_empty() {
            loaded.clone()
        } else {
            loaded.retargeted(target)
        }
    }

    pub fn report_includes(&self, kernel: &Path, includes: &Includes) {
        if !includes.stamps.is_empty() {
            (self.observer)(Event::Included {
                kernel: kernel.to_owned(),
                files: includes.stamps.clone(),
            });
        }
    }

    pub fn next_scratch_number(&self) -> usize {
        self.scratch_files.fetch_add(1, Ordering::Relaxed)
    }

    pub fn write_member(&self, source: &Path, object: &[u8]) -> std::io::Result<Member> {
        Member::write(
            self.scratch.path(),
            self.next_scratch_number(),
            source,
            object,
        )
    }
}
