//! Carries out what the user asks for: it reads files, runs the tools, and writes the results.
//! Each feature has one file here, whose methods every front calls.

mod adopt;
mod analyze;
mod assemble;
mod build;
mod build_library;
mod build_plan;
mod check;
mod check_cache;
mod check_files;
mod clashes;
mod client_runs;
mod compare;
mod dataflow;
mod debug;
mod doctor;
mod editor_support;
mod embed;
mod emulate;
mod extract;
mod fix;
mod git_checkout;
mod identity;
mod import_table;
mod init;
mod inspect;
mod lift;
mod likeness;
mod lines;
mod link;
mod lint_object;
mod load;
mod logic;
mod moving;
mod new_kernel;
mod object;
mod placement;
mod prebuilt;
mod profile;
mod proposal;
mod report;
mod review;
mod rewait;
mod runnable;
mod shortcut;
mod staging;
mod summary;
mod test;
mod test_job;
mod transform;
mod wave_size;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::ThreadPool;

pub use adopt::Adoption;
pub use build::BuildRequest;
pub use check::{Checked, Export};
pub use check_files::Repeats;
pub use clashes::FolderResults;
pub use client_runs::{RunResults, results_of};
pub use compare::Baseline;
pub use debug::Debugger;
pub use doctor::{Diagnosis, FoundToolchain};
pub use embed::embed_files;
pub use extract::extract;
pub use fix::{Fixed, Fixes};
pub use git_checkout::GitCheckout;
pub use import_table::import_table;
pub use init::SetUp;
pub use inspect::is_built;
pub use likeness::renames;
pub use load::Loaded;
pub use logic::ShippedLaunches;
pub use moving::{Mended, Move};
pub use object::Assembly;
pub use profile::Profiled;
pub use proposal::{Proposal, ProposalError, is_folder};
pub use report::{BuildReport, Embedded, Event, LibraryId, LibraryReport, Outcome, Sizes, Stage};
pub use review::{Effort, ReviewedFile};
pub use runnable::Runnable;
pub use shortcut::{Prepared, Shortcut};
pub use staging::{Input, LaunchChoice};
pub use summary::Summary;
pub use transform::{Transform, Transformed};

use crate::jobs::{in_parallel, thread_pool};
use crate::settings::{Resolver, Settings};
use crate::store::{Cache, GitTree, IncludeFolder};
use crate::toolchain::Toolchains;

/// Is told what happens, from any thread.
pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

pub fn unobserved() -> Observer {
    Arc::new(|_| {})
}

/// What all checks and builds of one run of wavebench share.
pub struct Driver {
    pub resolver: Resolver,
    /// The settings of the first path given, which decide what is not a matter of one kernel.
    pub settings: Arc<Settings>,
    pub toolchains: Toolchains,
    cache: Cache,
    /// The checkout that the kernels lie in, if they are git's copies.
    git_tree: Option<Arc<GitTree>>,
    /// Its threads are started when the first kernel is run.
    emulator_pool: OnceLock<Arc<ThreadPool>>,
}

impl Driver {
    pub fn new(
        resolver: Resolver,
        settings: Arc<Settings>,
        cache: Cache,
        git_tree: Option<Arc<GitTree>>,
    ) -> anyhow::Result<Self> {
        let toolchains =
            Toolchains::new(settings.toolchain.as_deref(), cache.clone(), settings.jobs)?;
        Ok(Self {
            resolver,
            settings,
            toolchains,
            cache,
            git_tree,
            emulator_pool: OnceLock::new(),
        })
    }

    fn emulator_pool(&self) -> anyhow::Result<Arc<ThreadPool>> {
        if let Some(pool) = self.emulator_pool.get() {
            return Ok(pool.clone());
        }
        let pool = Arc::new(thread_pool(self.settings.jobs)?);
        Ok(self.emulator_pool.get_or_init(|| pool).clone())
    }

    /// The settings that count for a file. Where they cannot be read, the run's own stand in.
    pub fn settings_for(&self, path: &Path) -> Arc<Settings> {
        self.resolver
            .for_path(path)
            .unwrap_or_else(|_| self.settings.clone())
    }

    fn include_folder(&self, kernel: &Path) -> IncludeFolder {
        IncludeFolder::new(kernel, &self.settings_for(kernel), self.git_tree.clone())
    }

    /// This is one more than can run, so that the next file is read while the tools work.
    pub fn kernels_at_once(&self) -> usize {
        self.settings.jobs.saturating_add(1)
    }

    /// Runs `work` on each kernel that `--arch` selects, several at once. No text is kept.
    async fn map_kernels<T: Send + 'static, Work: Future<Output = T> + Send>(
        self: &Arc<Self>,
        kernels: &[PathBuf],
        work: impl Fn(Arc<Self>, Arc<Loaded>) -> Work + Clone + Send + 'static,
    ) -> Vec<T> {
        let mut jobs = Vec::new();
        for path in kernels {
            let path = path.clone();
            let driver = self.clone();
            let work = work.clone();
            jobs.push(async move {
                let loaded = driver.load(&path).await;
                if loaded.is_deselected() {
                    return None;
                }
                Some(work(driver, loaded).await)
            });
        }
        let results = in_parallel(self.kernels_at_once(), jobs).await;
        results.into_iter().flatten().collect()
    }
}

fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("wavebench-").tempdir()
}
