//! Searches folders for kernels.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::describe;
use crate::kernel::name_of;

#[derive(Debug, Default)]
pub struct Found {
    /// The kernels are sorted by name.
    pub kernels: Vec<PathBuf>,
    /// Some of these may be library-logic files.
    pub yaml_files: Vec<PathBuf>,
    /// The folders in which a change can matter.
    pub folders: Vec<PathBuf>,
    /// Folders that could not be searched, and why.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The `.S` files that the search came by, and that were not named.
    with_capital_s: Vec<PathBuf>,
}

impl Found {
    /// Says which files look like kernels and were not taken.
    pub fn note(&self) -> Option<String> {
        let first = as_listed(self.with_capital_s.first()?);
        let files = match self.with_capital_s.len() {
            1 => first.display().to_string(),
            number => format!("{number} .S files, such as {}", first.display()),
        };
        Some(format!(
            "passed over {files}: like Tensile, a search takes only .s files; name a .S file to \
             use it"
        ))
    }

    fn search(&mut self, folder: &Path, excludes: impl Fn(&Path) -> bool) {
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0 || !(is_passed_over(entry) || excludes(entry.path()))
        };
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) => self.add_entry(entry),
                Err(error) => self.add_error(&error),
            }
        }
    }

    fn add_entry(&mut self, entry: DirEntry) {
        if entry.file_type().is_dir() {
            self.folders.push(entry.into_path());
        } else if is_kernel(entry.path()) {
            self.kernels.push(entry.into_path());
        } else if is_source(entry.path()) {
            self.with_capital_s.push(entry.into_path());
        } else if is_yaml(entry.path()) {
            self.yaml_files.push(as_listed(entry.path()));
        }
    }

    fn add_error(&mut self, error: &walkdir::Error) {
        // A loop of links has no I/O error, and hides nothing.
        let (Some(path), Some(cause)) = (error.path(), error.io_error()) else {
            return;
        };
        if !path.is_symlink() {
            self.unreadable.push((path.to_owned(), describe(cause)));
        } else if is_kernel(path) && !is_hidden(path) {
            // A dangling link is reported when it is read. Emacs leaves hidden ones as locks.
            self.kernels.push(path.to_owned());
        }
    }

    /// One file can be reached twice, through overlapping roots or a linked folder.
    fn remove_repeats(&mut self) {
        let mut seen = HashSet::new();
        let mut is_new = |path: &PathBuf| {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            seen.insert((real, name_of(path)))
        };
        self.kernels.retain(&mut is_new);
        self.with_capital_s.retain(&mut is_new);
        self.yaml_files.retain(&mut is_new);
    }
}

/// A file of this name marks a folder as a cache, as in cargo's `target`.
pub(super) const CACHE_TAG: &str = "CACHEDIR.TAG";

/// Whether a search takes this file. Tensile loads only those that end in a small `.s`.
fn is_kernel(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "s")
}

/// Whether its name says that it is assembly.
pub fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "s" || extension == "S")
}

pub(super) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Drops a leading `./`.
pub fn as_listed(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

fn is_passed_over(entry: &DirEntry) -> bool {
    is_hidden(entry.path()) || (entry.file_type().is_dir() && entry.path().join(CACHE_TAG).exists())
}

/// Finds the `.s` files in the folders and their subfolders. A root that is no folder is taken
/// whatever its name.
pub fn find_kernels(roots: &[PathBuf], excludes: impl Fn(&Path) -> bool) -> Found {
    let mut found = Found::default();
    for root in roots {
        if root.is_dir() {
            found.search(root, &excludes);
        } else {
            found.kernels.push(root.clone());
            found.folders.push(super::folder_of(root).to_owned());
        }
    }
    found.remove_repeats();
    for path in &mut found.kernels {
        *path = as_listed(path);
    }
    found
        .kernels
        .sort_by_cached_key(|path| (name_of(path), path.clone()));
    found
}
