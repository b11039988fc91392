//! A checkout of git's index or HEAD in a scratch folder, so that it is checked exactly as files
//! are.
//!
//! The scratch folder stands for `/`, so relative and absolute names both keep their meaning. A
//! repository may hold gigabytes, so a file is written only when something asks for it.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

use super::git::Snapshot;
use super::git_view::{GitView, Node};
use super::scan::{CACHE_TAG, is_hidden};

/// Linux follows as many.
const MAX_LINKS: usize = 40;

pub struct GitTree {
    _scratch: tempfile::TempDir,
    /// The scratch folder's path, without links.
    root: PathBuf,
    state: Mutex<State>,
}

struct State {
    view: GitView,
    /// Every path that was looked at on the way to a file, whether or not something is there.
    visited: HashSet<PathBuf>,
    /// The files that a kernel has included.
    included: HashSet<PathBuf>,
}

/// Where a path leads once its links are followed.
enum Resolved {
    Nothing,
    Folder(PathBuf),
    File(PathBuf),
}

/// How the paths that were looked at differ from HEAD.
pub struct Changes {
    pub paths: HashSet<PathBuf>,
    pub has_included_file: bool,
}

impl std::fmt::Debug for GitTree {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GitTree")
            .field("root", &self.root)
            .finish_non_exhaustive()
    }
}

impl GitTree {
    pub fn new(snapshots: Vec<Snapshot>) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("wavebench-").tempdir()?;
        let root = scratch.path().canonicalize()?;
        let state = State {
            view: GitView::new(snapshots),
            visited: HashSet::new(),
            included: HashSet::new(),
        };
        Ok(Self {
            _scratch: scratch,
            root,
            state: Mutex::new(state),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the copy of an absolute path lies.
    pub fn copy_of(&self, original: &Path) -> PathBuf {
        self.root
            .join(original.strip_prefix("/").unwrap_or(original))
    }

    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(&self.root).ok()?))
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.state().view.notes)
    }

    /// Writes a file with the folders and links that lead to it. Returns its path without links, if
    /// there is one.
    pub fn check_out(&self, original: &Path) -> Result<Option<PathBuf>> {
        let mut state = self.state();
        let Resolved::File(file) = self.resolve(&mut state, original)? else {
            return Ok(None);
        };
        let copy = self.copy_of(&file);
        if !copy.exists()
            && let Some(bytes) = state.view.read(&file)?
        {
            fs::write(&copy, bytes).with_context(|| format!("cannot write {}", copy.display()))?;
        }
        Ok(Some(file))
    }

    /// A file that cannot be written stays missing, which the assembler reports at the line that
    /// names it.
    pub fn check_out_included(&self, original: &Path) {
        match self.check_out(original) {
            Ok(file) => self.state().included.extend(file),
            Err(error) => self.state().view.notes.push(format!("{error:#}")),
        }
    }

    /// Writes the wanted files that a search of `original` would come by. Returns the folders that
    /// it would enter, without links: none if that is no folder.
    pub fn check_out_folder(
        &self,
        original: &Path,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<HashSet<PathBuf>> {
        let mut entered = HashSet::new();
        let mut waiting = vec![original.to_owned()];
        while let Some(path) = waiting.pop() {
            let Resolved::Folder(folder) = self.resolve(&mut self.state(), &path)? else {
                continue;
            };
            let is_cache = self.check_out(&folder.join(CACHE_TAG))?.is_some() && path != original;
            if is_cache || !entered.insert(folder.clone()) {
                continue;
            }
            let children = self.state().view.children(&folder);
            for child in children.into_iter().filter(|child| !is_hidden(child)) {
                if is_wanted(&child) {
                    self.check_out(&child)?;
                }
                if matches!(
                    self.state().view.node(&child)?,
                    Node::Folder | Node::Link(_)
                ) {
                    waiting.push(child);
                }
            }
        }
        Ok(entered)
    }

    /// Follows a path as the operating system would, and makes the folders and links on the way.
    fn resolve(&self, state: &mut State, original: &Path) -> Result<Resolved> {
        let mut reached = PathBuf::from("/");
        let mut ahead = original.to_owned();
        let mut links = 0;
        loop {
            let mut components = ahead.components();
            let Some(component) = components.next() else {
                return Ok(Resolved::Folder(reached));
            };
            let mut rest = components.as_path().to_owned();
            match component {
                Component::RootDir => reached = PathBuf::from("/"),
                Component::ParentDir => _ = reached.pop(),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name) => {
                    let path = reached.join(name);
                    let node = state.view.node(&path)?;
                    if state.visited.insert(path.clone()) {
                        self.make(&path, &node)
                            .with_context(|| format!("cannot copy {}", path.display()))?;
                    }
                    match node {
                        Node::Folder => reached = path,
                        Node::File if rest.as_os_str().is_empty() => {
                            return Ok(Resolved::File(path));
                        }
                        Node::Link(target) if links < MAX_LINKS => {
                            links += 1;
                            rest = target.join(rest);
                        }
                        _ => return Ok(Resolved::Nothing),
                    }
                }
            }
            ahead = rest;
        }
    }

    /// Makes the copy of anything but a file.
    fn make(&self, original: &Path, node: &Node) -> std::io::Result<()> {
        let copy = self.copy_of(original);
        match node {
            Node::Folder => fs::create_dir(copy),
            Node::Link(target) if target.is_absolute() => symlink(self.copy_of(target), copy),
            Node::Link(target) => symlink(target, copy),
            Node::Special => symlink(original, copy),
            Node::File | Node::Missing => Ok(()),
        }
    }

    pub fn changes_since(&self, head: &Snapshot) -> Changes {
        let state = self.state();
        let changed = state.view.changed_since(head, &state.visited);
        Changes {
            has_included_file: changed.iter().any(|&path| state.included.contains(path)),
            paths: changed.into_iter().cloned().collect(),
        }
    }
}
