//! From files to findings and code objects: load, assemble, link, bundle.

mod analyze;
mod assemble;
mod check;
mod check_cache;
mod editor_support;
mod embed;
mod library;
mod lift;
mod lint_object;
mod load;
mod placement;
mod prebuilt;
mod report;
mod run;
mod transform;

use std::path::Path;
use std::sync::Arc;

pub use check::{Checked, Export};
pub use embed::embed_files;
pub use load::Loaded;
pub use report::{BuildReport, Event, LibraryId, LibraryReport, Outcome, Sizes, Stage};
pub use run::Request;
pub use transform::{Transform, Transformed};

use crate::settings::{Resolver, Settings};
use crate::store::{Cache, GitTree, IncludeFolder};
use crate::toolchain::Toolchains;

/// Hears what happens, from any thread.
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
}

impl Driver {
    pub fn new(
        resolver: Resolver,
        settings: Arc<Settings>,
        cache: Cache,
        git_tree: Option<Arc<GitTree>>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            resolver,
            toolchains: Toolchains::new(
                settings.toolchain.as_deref(),
                cache.clone(),
                settings.jobs,
            )?,
            cache,
            git_tree,
            settings,
        })
    }

    fn include_folder(&self, kernel: &Path) -> IncludeFolder {
        IncludeFolder::new(kernel, self.git_tree.clone())
    }
}

fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("wavebench-").tempdir()
}
