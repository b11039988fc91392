//! The facade: everything that the command line and the screen do, they do through a [`Workspace`].

mod analysing;
mod clashes;
mod comparing;
mod doctor;
mod document;
mod draft;
mod editor;
mod fixing;
mod import_table;
mod inspecting;
pub mod live;
mod mirror;
mod names;
mod running;
mod runtime;
mod summary;
mod transforming;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

pub use crate::client::{ClientError, Plan};
pub use comparing::Baseline;
pub use doctor::{Diagnosis, FoundToolchain};
pub use document::Document;
pub use draft::{Draft, Insight, Snapshot, Version};
pub use editor::open_in_editor;
pub use fixing::Fixes;
pub use import_table::import_table;
pub use inspecting::{extract, is_built};
pub use mirror::Mirror;
pub use names::ShortName;
pub use running::{Results, results_of};
pub use runtime::Runtime;
pub use summary::Summary;
pub use transforming::{Proposal, is_folder};

pub use crate::driver::{
    BuildReport, Checked, Event, LibraryId, LibraryReport, Observer, Outcome, Stage, Transform,
    embed_files,
};
use clashes::with_clash;

use crate::diagnostic::Diagnostic;
use crate::driver::{Driver, Request};
use crate::highlight::{BUILT_IN_THEMES, Theme};
pub use crate::jobs::{
    Exit, GUARD_ARGUMENT, LIMITED_ARGUMENT, Run, serve_as_guard, serve_as_limited,
};
use crate::jobs::{in_parallel, longest_first};
use crate::settings::{self, Resolver};
pub use crate::settings::{BuildId, Client, CodeObjectVersion, Embedding, Layer, Settings, Size};
pub use crate::store::Key as Revision;
pub use crate::store::output::ChosenBy;
use crate::store::{self, Cache, Found, GitTree, Key, describe};
use crate::tensile::Setting;
use crate::text::join_or;
pub use crate::toolchain::{WORKER_ARGUMENT, serve_as_worker};

#[derive(Clone)]
pub struct Workspace {
    roots: Vec<PathBuf>,
    driver: Arc<Driver>,
}

/// The kernels under the paths that were given.
pub struct Catalogue {
    pub kernels: Vec<PathBuf>,
    /// Paths that are missing or cannot be searched. The others are still worked on.
    pub failures: Vec<String>,
    /// Says which files look like kernels and were not taken.
    pub note: Option<String>,
}

/// The path whose settings count for the whole run.
fn first_of(roots: &[PathBuf]) -> &Path {
    roots
        .iter()
        .find(|root| root.exists())
        .map_or(Path::new("."), PathBuf::as_path)
}

impl Workspace {
    /// `given` holds the flags and the environment.
    pub fn open(roots: Vec<PathBuf>, given: Layer, use_cache: bool) -> Result<Self> {
        Self::new(roots, None, given, use_cache)
    }

    /// The kernels as git holds them.
    pub fn open_mirror(mirror: &Mirror, given: Layer, use_cache: bool) -> Result<Self> {
        Self::new(mirror.roots(), Some(mirror.tree.clone()), given, use_cache)
    }

    fn new(
        roots: Vec<PathBuf>,
        git_tree: Option<Arc<GitTree>>,
        given: Layer,
        use_cache: bool,
    ) -> Result<Self> {
        let resolver = Resolver::new(given)?;
        let settings = resolver.for_path(first_of(&roots))?;
        let cache = Cache::new(
            settings::cache_dir().filter(|_| use_cache),
            settings.cache_limit,
        );
        Ok(Self {
            driver: Arc::new(Driver::new(resolver, settings, cache, git_tree)?),
            roots,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.driver.settings
    }

    fn has_outdated_settings(&self) -> bool {
        let current = self.driver.settings_for(first_of(&self.roots));
        !current.agrees_for_whole_run(self.settings())
    }

    fn find(&self, roots: &[PathBuf]) -> Found {
        let settings_above = |path: &Path| self.driver.resolver.for_path(store::folder_of(path));
        store::find_kernels(roots, |path| {
            settings_above(path).is_ok_and(|settings| settings.excludes(path))
        })
    }

    pub fn catalogue(&self) -> Result<Catalogue> {
        let mut failures = Vec::new();
        let mut roots = self.roots.clone();
        roots.retain(|root| {
            root.metadata()
                .map_err(|error| failures.push(cannot_open(root, &describe(&error))))
                .is_ok()
        });
        let found = self.find(&roots);
        failures.extend(
            found
                .unreadable
                .iter()
                .map(|(path, cause)| cannot_open(path, cause)),
        );
        for kernel in &found.kernels {
            self.driver.resolver.for_path(kernel)?;
        }
        Ok(Catalogue {
            note: found.note(),
            kernels: found.kernels,
            failures,
        })
    }

    /// Runs `work` on each kernel that `--arch` selects, several at once, keeping none of their text.
    async fn for_each<T: Send + 'static, Work: Future<Output = T> + Send>(
        &self,
        kernels: &[PathBuf],
        work: impl Fn(Arc<Driver>, Arc<crate::driver::Loaded>) -> Work + Clone + Send + 'static,
    ) -> Vec<T> {
        let jobs = kernels.iter().cloned().map(|path| {
            let (driver, work) = (self.driver.clone(), work.clone());
            async move {
                let loaded = driver.load(&path).await;
                if loaded.is_deselected() {
                    None
                } else {
                    Some(work(driver, loaded).await)
                }
            }
        });
        in_parallel(self.settings().jobs.saturating_add(1), jobs.collect())
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// Fails if the user named a toolchain that does not work.
    pub async fn verify_toolchain(&self) -> Result<()> {
        self.driver.toolchains.verify_named().await
    }

    pub async fn list(&self, kernels: &[PathBuf]) -> Vec<Summary> {
        self.for_each(kernels, |_, loaded| async move { Summary::of(&loaded) })
            .await
    }

    /// The findings of each selected kernel. `on_done` is called after each.
    pub async fn check(
        &self,
        kernels: &[PathBuf],
        on_done: impl Fn() + Clone + Send + 'static,
    ) -> Vec<Vec<Diagnostic>> {
        let check = |path: PathBuf| {
            let (driver, on_done) = (self.driver.clone(), on_done.clone());
            (store::size_of(&path), async move {
                let checked = driver.check_file(&path).await;
                on_done();
                Some((path, checked?))
            })
        };
        let (built, sources): (Vec<PathBuf>, Vec<PathBuf>) =
            kernels.iter().cloned().partition(|path| is_built(path));
        let checking = longest_first(
            self.settings().jobs.saturating_add(1),
            sources.into_iter().map(check).collect(),
        );
        let mut all: Vec<(PathBuf, Checked)> = checking.await.into_iter().flatten().collect();
        for path in built {
            let diagnostics = self.check_built(&path).await;
            all.push((
                path,
                Checked {
                    diagnostics,
                    ..Checked::default()
                },
            ));
        }
        let mut clashes = clashes::clashes(all.iter().flat_map(|(_, checked)| &checked.exports));
        all.iter()
            .map(|(path, checked)| with_clash(checked, clashes.remove(path.as_path())).diagnostics)
            .collect()
    }

    /// With `retargets`, every kernel is built for the targets of `--arch`.
    pub async fn build(
        &self,
        kernels: Vec<PathBuf>,
        out: PathBuf,
        retargets: bool,
        observer: Observer,
    ) -> Result<BuildReport> {
        let retarget = if retargets {
            self.settings().arch.clone()
        } else {
            Vec::new()
        };
        self.driver
            .build(
                Request {
                    kernels,
                    out,
                    alone: false,
                    retarget,
                },
                observer,
            )
            .await
    }

    pub async fn effective_config(&self, path: &Path) -> Result<Vec<Setting>> {
        let document = Document::new(self.driver.load(path).await, None);
        document.effective_config().with_context(|| {
            let cause = document
                .summary
                .diagnostics
                .first()
                .map_or("the dialect is plain", |found| &found.message);
            format!("{} has no config: {cause}", path.display())
        })
    }

    /// Where the workbench builds. Unless told, it leaves the user's folders alone.
    pub fn out_folder(&self) -> PathBuf {
        self.settings().out.clone().unwrap_or_else(|| {
            let root = self
                .roots
                .first()
                .and_then(|root| root.canonicalize().ok())
                .unwrap_or_default();
            let name = format!(
                "{}-{}",
                crate::kernel::name_of(&root),
                &Key::of_bytes(root.as_os_str().as_encoded_bytes()).hex()[..8]
            );
            settings::cache_dir()
                .unwrap_or_else(|| std::env::temp_dir().join("wavebench"))
                .join("out")
                .join(name)
        })
    }

    /// A built-in theme, a file, or one from the user's `themes` folder.
    pub fn theme(&self) -> Result<Theme> {
        let name = &self.settings().theme;
        let own = settings::config_dir()
            .map(|folder| folder.join("themes").join(format!("{name}.tmTheme")));
        let Some(path) = name
            .ends_with(".tmTheme")
            .then(|| PathBuf::from(name))
            .or(own.filter(|path| path.exists()))
        else {
            let choices = BUILT_IN_THEMES
                .map(|(name, _)| name)
                .into_iter()
                .chain(["a .tmTheme file"]);
            return Theme::built_in(name)
                .ok_or_else(|| anyhow!("there is no theme `{name}`; use {}", join_or(choices)));
        };
        let read = || Theme::parse(&store::read(&path)?);
        read().with_context(|| format!("cannot read the theme {}", path.display()))
    }
}

fn cannot_open(path: &Path, cause: &str) -> String {
    format!("cannot open {}: {cause}", path.display())
}
