use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::describe;
use crate::kernel::name_of;

#[derive(Debug, Default)]
pub struct Found {
    /// In name order.
    pub kernels: Vec<PathBuf>,
    /// The folders in which a change can matter.
    pub folders: Vec<PathBuf>,
    /// Folders that could not be searched, and why.
    pub unreadable: Vec<(PathBuf, String)>,
}

pub fn is_kernel(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "s")
}

pub fn as_listed(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

/// Hidden files, and folders that declare themselves caches, as cargo's `target` does.
fn is_passed_over(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
        || (entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
}

/// The `.s` files in the folders and their subfolders. A root that is no folder is taken whatever its name.
pub fn find_kernels(roots: &[PathBuf], excludes: impl Fn(&Path) -> bool) -> Found {
    let mut found = Found::default();
    for root in roots {
        if !root.is_dir() {
            found.kernels.push(root.clone());
            found.folders.push(super::folder_of(root).to_owned());
            continue;
        }
        let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !(is_passed_over(entry) || excludes(entry.path()));
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => found.folders.push(entry.into_path()),
                Ok(entry) => found.kernels.extend(Some(entry.into_path()).filter(|path| is_kernel(path))),
                Err(error) => match (error.path(), error.io_error()) {
                    // A dangling link is reported when it is read. Emacs leaves hidden ones as locks.
                    (Some(path), Some(_)) if path.is_symlink() => {
                        found
                            .kernels
                            .extend((is_kernel(path) && !name_of(path).starts_with('.')).then(|| path.to_owned()));
                    }
                    (Some(path), Some(cause)) => found.unreadable.push((path.to_owned(), describe(cause))),
                    _ => {}
                },
            }
        }
    }
    // One file can be reached twice, through overlapping roots or a linked folder.
    let mut seen = HashSet::new();
    found.kernels.retain(|path| seen.insert((path.canonicalize().unwrap_or_else(|_| path.clone()), name_of(path))));
    for path in &mut found.kernels {
        *path = as_listed(path);
    }
    found.kernels.sort_by_cached_key(|path| (name_of(path), path.clone()));
    found
}
