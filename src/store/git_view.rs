//! The file system as it would be after a checkout: git's files inside the work trees, and the disk
//! elsewhere.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::git::{Entry, Snapshot};

pub enum Node {
    Missing,
    Folder,
    File,
    Link(PathBuf),
    /// A device or a pipe.
    Special,
}

/// Its paths are absolute, and have no link among their folders.
pub struct GitView {
    /// Those of submodules are added as they are reached.
    snapshots: Vec<Snapshot>,
    tried_submodules: HashSet<PathBuf>,
    /// What the user should know of the way that it differs from the disk.
    pub notes: Vec<String>,
}

impl GitView {
    pub fn new(snapshots: Vec<Snapshot>) -> Self {
        let tried_submodules = snapshots
            .iter()
            .map(|snapshot| snapshot.top.clone())
            .collect();
        Self {
            snapshots,
            tried_submodules,
            notes: Vec::new(),
        }
    }

    /// The innermost repository that `folder` is in.
    fn repository_of(&mut self, folder: &Path) -> Option<&mut Snapshot> {
        let around = self
            .snapshots
            .iter_mut()
            .filter(|snapshot| folder.starts_with(&snapshot.top));
        around.max_by_key(|snapshot| snapshot.top.as_os_str().len())
    }

    pub fn node(&mut self, path: &Path) -> Result<Node> {
        if self
            .snapshots
            .iter()
            .any(|snapshot| snapshot.top.starts_with(path))
        {
            return Ok(Node::Folder);
        }
        let Some(snapshot) = self.repository_of(path) else {
            return Ok(node_on_disk(path));
        };
        match snapshot.entry(path).cloned() {
            Some(Entry::File(_) | Entry::Unmerged) => Ok(Node::File),
            Some(Entry::Link(id)) => Ok(Node::Link(OsString::from_vec(snapshot.blob(&id)?).into())),
            Some(Entry::Submodule(commit)) => {
                self.open_submodule(path, &commit);
                Ok(Node::Folder)
            }
            None if snapshot.children(path).is_some() => Ok(Node::Folder),
            None => Ok(Node::Missing),
        }
    }

    /// A submodule that cannot be read stays an empty folder, as it does in a checkout.
    fn open_submodule(&mut self, top: &Path, commit: &str) {
        if !self.tried_submodules.insert(top.to_owned()) || !top.join(".git").exists() {
            return;
        }
        match Snapshot::of_submodule(top, commit) {
            Ok(snapshot) => self.snapshots.push(snapshot),
            Err(error) => self
                .notes
                .push(format!("a submodule counts as empty, since {error:#}")),
        }
    }

    pub fn children(&mut self, folder: &Path) -> Vec<PathBuf> {
        if let Some(snapshot) = self.repository_of(folder) {
            return snapshot
                .children(folder)
                .into_iter()
                .flatten()
                .cloned()
                .collect();
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    }

    /// Absent for a file on the disk that cannot be read.
    pub fn read(&mut self, file: &Path) -> Result<Option<Vec<u8>>> {
        let Some(snapshot) = self.repository_of(file) else {
            return Ok(super::read(file).ok());
        };
        match snapshot.entry(file).cloned() {
            Some(Entry::File(id)) => snapshot.blob(&id).map(Some),
            Some(Entry::Unmerged) => bail!(
                "{} has a merge conflict; resolve it and `git add` it",
                file.display()
            ),
            _ => Ok(None),
        }
    }

    /// Those of `paths` at which the repository of `head` holds something else than `head` does.
    pub fn changed_since<'a>(
        &self,
        head: &Snapshot,
        paths: &'a HashSet<PathBuf>,
    ) -> Vec<&'a PathBuf> {
        let Some(own) = self
            .snapshots
            .iter()
            .find(|snapshot| snapshot.top == head.top)
        else {
            return Vec::new();
        };
        paths
            .iter()
            .filter(|path| own.entry(path) != head.entry(path))
            .collect()
    }
}

fn node_on_disk(path: &Path) -> Node {
    if let Ok(target) = path.read_link() {
        return Node::Link(target);
    }
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Node::Folder,
        Ok(metadata) if metadata.is_file() => Node::File,
        Ok(_) => Node::Special,
        Err(_) => Node::Missing,
    }
}
