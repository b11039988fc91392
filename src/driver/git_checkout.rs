//! Copies the kernels that git holds under some paths, with their settings, into a scratch folder.
//! Findings about the copies are moved back to the names that the user knows.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::diagnostic::Diagnostic;
use crate::settings::{Layer, PROJECT_FILE, names_a_file};
use crate::store::git::{Snapshot, top_of};
use crate::store::{self, GitTree};

pub struct GitCheckout {
    pub tree: Arc<GitTree>,
    /// The tops of the work trees.
    tops: BTreeSet<PathBuf>,
    roots: Vec<Root>,
    /// Settings files that lie in the work tree, and that git does not hold.
    unheld_settings: BTreeSet<PathBuf>,
}

/// A path that the user gave, and that git holds.
struct Root {
    given: PathBuf,
    copy: PathBuf,
}

impl GitCheckout {
    pub fn of_index(paths: &[PathBuf]) -> Result<Self> {
        Self::new(paths, "index", Snapshot::of_index)
    }

    pub fn of_head(paths: &[PathBuf]) -> Result<Self> {
        Self::new(paths, "HEAD", Snapshot::of_head)
    }

    /// The revision may lack the paths. For a file that it lacks, that file's folder is taken, where
    /// it may have had another name. With `borrows_settings`, settings that it lacks come from the
    /// disk.
    pub fn of_revision(paths: &[PathBuf], revision: &str, borrows_settings: bool) -> Result<Self> {
        let mut checkout = Self::without_roots(paths, |top| Snapshot::of_revision(top, revision))?;
        let mut folders = BTreeSet::new();
        for path in paths {
            if !checkout.add_root(path)? && !path.is_dir() {
                folders.insert(store::folder_of(path));
            }
        }
        for folder in folders {
            checkout.add_root(folder)?;
        }
        if borrows_settings {
            for file in &checkout.unheld_settings {
                std::fs::copy(file, checkout.tree.copy_of(file))
                    .with_context(|| format!("cannot copy {}", file.display()))?;
            }
        }
        Ok(checkout)
    }

    fn new(paths: &[PathBuf], name: &str, take: fn(&Path) -> Result<Snapshot>) -> Result<Self> {
        let mut checkout = Self::without_roots(paths, take)?;
        for path in paths {
            let is_held = checkout.add_root(path)?;
            if !is_held && !path.is_dir() {
                bail!("git's {name} does not hold {}", path.display());
            }
        }
        Ok(checkout)
    }

    fn without_roots(paths: &[PathBuf], take: impl Fn(&Path) -> Result<Snapshot>) -> Result<Self> {
        let mut folders = BTreeSet::new();
        for path in paths {
            let whole = std::path::absolute(path)?;
            let folder = whole
                .ancestors()
                .find(|above| above.is_dir())
                .context("there is no root folder")?;
            folders.insert(folder.to_owned());
        }
        let tops = folders
            .iter()
            .map(|folder| top_of(folder))
            .collect::<Result<BTreeSet<_>>>()?;
        let snapshots = tops.iter().map(|top| take(top)).collect::<Result<_>>()?;
        let tree = Arc::new(GitTree::new(snapshots)?);

        Ok(Self {
            tree,
            tops,
            roots: Vec::new(),
            unheld_settings: BTreeSet::new(),
        })
    }

    /// Returns whether git holds it.
    fn add_root(&mut self, given: &Path) -> Result<bool> {
        let whole = std::path::absolute(given)?;
        // The work tree says which logic files matter, since all of git's would take seconds to read.
        let is_wanted =
            |path: &Path| store::is_source(path) || store::is_logic_of_custom_kernels(path);
        let mut folders = self.tree.check_out_folder(&whole, is_wanted)?;
        let copy = self.tree.copy_of(&whole);
        if folders.is_empty() {
            self.tree.check_out(&whole)?;
            if copy.symlink_metadata().is_err() {
                return Ok(false);
            }
            let folder_of_copy = store::folder_of(&copy).canonicalize()?;
            folders.extend(self.tree.original_of(&folder_of_copy));
        }
        let with_settings: BTreeSet<&Path> = folders
            .iter()
            .flat_map(|folder| folder.ancestors())
            .collect();
        for folder in with_settings {
            self.check_out_settings(&folder.join(PROJECT_FILE))?;
        }
        self.roots.push(Root {
            given: given.to_owned(),
            copy,
        });
        Ok(true)
    }

    fn check_out_settings(&mut self, file: &Path) -> Result<()> {
        if self.tree.check_out(file)?.is_none() {
            if file.is_file() {
                self.unheld_settings.insert(file.to_owned());
            }
            return Ok(());
        }
        // Settings that cannot be read are reported when a kernel needs them.
        let copy = self.tree.copy_of(file);
        let dialect = Layer::read(&copy).ok().and_then(|layer| layer.dialect);
        let Some(table) = dialect.filter(|name| names_a_file(name)).map(PathBuf::from) else {
            return Ok(());
        };
        if let Some(original) = self.tree.original_of(&table) {
            self.tree.check_out(&original)?;
            return Ok(());
        }

        // The table has an absolute path, which would lead to the work tree.
        self.tree.check_out(&table)?;
        let mut settings: toml::Table = std::fs::read_to_string(&copy)?.parse()?;
        settings.insert(
            "dialect".into(),
            self.tree.copy_of(&table).to_string_lossy().as_ref().into(),
        );
        Ok(std::fs::write(&copy, settings.to_string())?)
    }

    /// The copies of the paths that were given, as far as git holds them.
    pub fn roots(&self) -> Vec<PathBuf> {
        self.roots.iter().map(|root| root.copy.clone()).collect()
    }

    /// What the user should know of the ways in which this differs from the work tree.
    pub fn notes(&self) -> BTreeSet<String> {
        let mut notes = BTreeSet::from_iter(self.tree.take_notes());
        for file in &self.unheld_settings {
            notes.insert(format!(
                "{} is not in git's index, so it does not count",
                file.display()
            ));
        }
        notes
    }

    /// The name that the file has without `--staged`.
    pub fn shown(&self, copy: &Path) -> PathBuf {
        for root in &self.roots {
            if let Ok(rest) = copy.strip_prefix(&root.copy) {
                let shown: PathBuf = root.given.join(rest).components().collect();
                return store::as_listed(&shown);
            }
        }
        // A file that lies beside a kernel that was given by name.
        for root in &self.roots {
            if let Ok(rest) = copy.strip_prefix(store::folder_of(&root.copy)) {
                return store::as_listed(&root.given.with_file_name(rest));
            }
        }
        self.tree
            .original_of(copy)
            .unwrap_or_else(|| copy.to_owned())
    }

    /// The kernels that are as in HEAD, by their shown names. No kernel counts as untouched once
    /// settings, an included file, a link or a submodule have changed.
    pub fn untouched(&self, kernels: &[PathBuf]) -> HashSet<PathBuf> {
        let mut changed = HashSet::new();
        for top in &self.tops {
            let Ok(head) = Snapshot::of_head(top) else {
                return HashSet::new();
            };
            let changes = self.tree.changes_since(&head);
            let is_plain_kernel =
                |path: &PathBuf| store::is_source(path) && !self.tree.copy_of(path).is_symlink();
            if changes.has_included_file || !changes.paths.iter().all(is_plain_kernel) {
                return HashSet::new();
            }
            changed.extend(changes.paths);
        }

        let mut untouched = HashSet::new();
        for kernel in kernels {
            let original = kernel
                .canonicalize()
                .ok()
                .and_then(|copy| self.tree.original_of(&copy));
            if original.is_some_and(|original| !changed.contains(&original)) {
                untouched.insert(self.shown(kernel));
            }
        }
        untouched
    }

    pub fn without_scratch_folder(&self, text: &str) -> String {
        text.replace(&*self.tree.root().to_string_lossy(), "")
    }

    pub fn move_back(&self, diagnostic: &mut Diagnostic) {
        diagnostic.move_files(&|copy| self.shown(copy));
        diagnostic.message = self.without_scratch_folder(&diagnostic.message);
    }
}
