//! The kernels under the paths that the user gave, and the documents that are open among them.

mod documents;
mod external_editor;
pub mod live;
mod runtime;
mod short_names;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

pub use documents::{
    Document, DocumentId, Documents, DraftResult, Parsed, Reread, Snapshot, Version,
};
pub use external_editor::open_in_editor;
pub use runtime::Runtime;
pub use short_names::ShortName;
pub use watcher::Watcher;

use crate::driver::{Driver, GitCheckout};
use crate::highlight::{BUILT_IN_THEMES, Theme};
use crate::kernel::name_of;
use crate::settings::{self, Layer, Resolver, Settings};
use crate::store::{self, Cache, Found, GitTree, Key, describe};
use crate::text::join_or;

#[derive(Clone)]
pub struct Workspace {
    roots: Vec<PathBuf>,
    pub driver: Arc<Driver>,
}

/// The kernels under the paths that were given.
pub struct Catalogue {
    pub kernels: Vec<PathBuf>,
    yaml_files: Vec<PathBuf>,
    /// Paths that are missing or cannot be searched. The others are still worked on.
    pub failures: Vec<String>,
    /// Says which files look like kernels and were not taken.
    pub note: Option<String>,
}

impl Catalogue {
    /// Returns the library-logic files. One that was given by name no longer counts as a kernel.
    pub fn take_logic_files(&mut self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.kernels.extract_if(.., |path| store::is_logic(path)));
        for path in std::mem::take(&mut self.yaml_files) {
            if !files.contains(&path) && store::is_logic_of_custom_kernels(&path) {
                files.push(path);
            }
        }
        files
    }
}

/// The path whose settings count for the whole run.
fn first_of(roots: &[PathBuf]) -> &Path {
    let first = roots.iter().find(|root| root.exists());
    first.map_or(Path::new("."), PathBuf::as_path)
}

fn cannot_open(path: &Path, cause: &str) -> String {
    format!("cannot open {}: {cause}", path.display())
}

impl Workspace {
    /// `given` holds the flags and the environment.
    pub fn open(roots: Vec<PathBuf>, given: Layer, use_cache: bool) -> Result<Self> {
        Self::new(roots, None, given, use_cache)
    }

    /// Opens the kernels as git holds them.
    pub fn open_checkout(checkout: &GitCheckout, given: Layer, use_cache: bool) -> Result<Self> {
        Self::new(
            checkout.roots(),
            Some(checkout.tree.clone()),
            given,
            use_cache,
        )
    }

    fn new(
        roots: Vec<PathBuf>,
        git_tree: Option<Arc<GitTree>>,
        given: Layer,
        use_cache: bool,
    ) -> Result<Self> {
        let resolver = Resolver::new(given)?;
        let settings = resolver.for_path(first_of(&roots))?;
        let cache_folder = if use_cache {
            settings::cache_dir()
        } else {
            None
        };
        let cache = Cache::new(cache_folder, settings.cache_limit);
        let driver = Arc::new(Driver::new(resolver, settings, cache, git_tree)?);
        Ok(Self { roots, driver })
    }

    pub fn settings(&self) -> &Settings {
        &self.driver.settings
    }

    fn has_outdated_settings(&self) -> bool {
        let current = self.driver.settings_for(first_of(&self.roots));
        !current.agrees_for_whole_run(self.settings())
    }

    fn find(&self, roots: &[PathBuf]) -> Found {
        store::find_kernels(roots, |path| {
            let settings = self.driver.resolver.for_path(store::folder_of(path));
            settings.is_ok_and(|settings| settings.excludes(path))
        })
    }

    pub fn catalogue(&self) -> Result<Catalogue> {
        let mut failures = Vec::new();
        let mut roots = Vec::new();
        for root in &self.roots {
            match root.metadata() {
                Ok(_) => roots.push(root.clone()),
                Err(error) => failures.push(cannot_open(root, &describe(&error))),
            }
        }
        let found = self.find(&roots);
        for (path, cause) in &found.unreadable {
            failures.push(cannot_open(path, cause));
        }
        // Settings that cannot be read end the run before any work is done.
        for kernel in &found.kernels {
            self.driver.resolver.for_path(kernel)?;
        }
        Ok(Catalogue {
            note: found.note(),
            kernels: found.kernels,
            yaml_files: found.yaml_files,
            failures,
        })
    }

    /// Where the workbench builds. Unless it is told to, it leaves the user's folders alone.
    pub fn out_folder(&self) -> PathBuf {
        if let Some(out) = &self.settings().out {
            return out.clone();
        }
        let root = self
            .roots
            .first()
            .and_then(|root| root.canonicalize().ok())
            .unwrap_or_default();
        let hash = Key::of_bytes(root.as_os_str().as_encoded_bytes()).hex();
        let name = format!("{}-{}", name_of(&root), &hash[..8]);
        let cache = settings::cache_dir().unwrap_or_else(|| std::env::temp_dir().join("wavebench"));
        cache.join("out").join(name)
    }

    /// Reads the theme of the settings: a file, one from the user's `themes` folder, or a built-in.
    pub fn theme(&self) -> Result<Theme> {
        let name = &self.settings().theme;
        if name.ends_with(".tmTheme") {
            return read_theme(Path::new(name));
        }
        if let Some(folder) = settings::config_dir() {
            let path = folder.join("themes").join(format!("{name}.tmTheme"));
            if path.exists() {
                return read_theme(&path);
            }
        }
        let mut choices = BUILT_IN_THEMES.map(|(name, _)| name).to_vec();
        choices.push("a .tmTheme file");
        Theme::built_in(name)
            .ok_or_else(|| anyhow!("there is no theme `{name}`; use {}", join_or(choices)))
    }
}

fn read_theme(path: &Path) -> Result<Theme> {
    let cannot_read = || format!("cannot read the theme {}", path.display());
    let bytes = store::read(path).with_context(cannot_read)?;
    Theme::parse(&bytes).with_context(cannot_read)
}
