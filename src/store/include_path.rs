//! Where the assembler looks for the files that a kernel includes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{GitTree, folder_of};
use crate::asm::{Include, defsyms};
use crate::settings::Settings;

/// Where a kernel's includes are looked up. Toolchains run in the kernel's folder, so names count
/// from there.
#[derive(Clone, Debug)]
pub struct IncludeFolder {
    pub(super) folder: PathBuf,
    /// The folders that are tried next, as the assembler is given them.
    pub searched: Vec<PathBuf>,
    /// The defsyms, which count as a file that is included first.
    pub(super) preamble: Option<Include>,
    /// The checkout that the kernel lies in, if it is git's copy.
    git_tree: Option<Arc<GitTree>>,
}

impl IncludeFolder {
    pub fn new(kernel: &Path, settings: &Settings, git_tree: Option<Arc<GitTree>>) -> Self {
        let mut searched = Vec::new();
        for folder in &settings.include_dirs {
            let own = real_path(folder_of(kernel), git_tree.as_deref());
            searched.push(way_between(&own, &real_path(folder, git_tree.as_deref())));
        }
        Self {
            folder: kernel.parent().unwrap_or(Path::new("")).to_owned(),
            searched,
            preamble: defsyms::as_include(&settings.defsyms),
            git_tree,
        }
    }

    /// The folder that stands for `/`, if that is not `/` itself.
    pub fn root(&self) -> Option<&Path> {
        self.git_tree.as_deref().map(GitTree::root)
    }

    /// The file that the assembler gets when it opens `name`. Git's copy is written now, if it was
    /// not yet.
    pub(super) fn locate(&self, name: &OsStr) -> PathBuf {
        let path = self.folder.join(name);
        let Some(tree) = &self.git_tree else {
            return path;
        };
        let original = tree.original_of(&path).unwrap_or(path);
        tree.check_out_included(&original);
        tree.copy_of(&original)
    }
}

/// An absolute path without the links that exist, and outside git's copy.
fn real_path(path: &Path, git_tree: Option<&GitTree>) -> PathBuf {
    let absolute = path.canonicalize().or_else(|_| std::path::absolute(path));
    let absolute = absolute.unwrap_or_else(|_| path.to_owned());
    let original = git_tree.and_then(|tree| tree.original_of(&absolute));
    original.unwrap_or(absolute)
}

/// Spells `to` as seen from `from`, so that it holds in a copy of the project too. A folder that
/// shares only the root with `from` belongs to no project, and stays absolute.
fn way_between(from: &Path, to: &Path) -> PathBuf {
    // Without the dot, clang would take a name such as `@x` for a file of further arguments.
    let mut way = PathBuf::from(".");
    for above in from.ancestors() {
        if above.parent().is_some()
            && let Ok(rest) = to.strip_prefix(above)
        {
            way.extend(rest);
            return way;
        }
        way.push("..");
    }
    to.to_owned()
}
