//! Notices changes in folders.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Says that something changed in a folder. What it was is found by looking, since editors save in
/// many ways.
pub struct Watch {
    watcher: RecommendedWatcher,
    folders: HashSet<Folder>,
}

#[derive(PartialEq, Eq, Hash)]
struct Folder {
    path: PathBuf,
    /// A folder that is replaced under the same name needs a new watch.
    inode: u64,
}

impl Folder {
    fn at(path: PathBuf) -> Option<Self> {
        Some(Self {
            path: path.canonicalize().ok()?,
            inode: path.metadata().ok()?.ino(),
        })
    }
}

impl Watch {
    pub fn new(on_change: impl Fn() + Send + 'static) -> notify::Result<Self> {
        // Reads are events too, and would make each reload cause the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Ok(Self {
            watcher: RecommendedWatcher::new(move |_| on_change(), config)?,
            folders: HashSet::new(),
        })
    }

    /// Returns whether a folder is new, in which something may have changed before it was watched.
    pub fn set_folders(
        &mut self,
        folders: impl IntoIterator<Item = PathBuf>,
    ) -> notify::Result<bool> {
        let wanted: HashSet<Folder> = folders.into_iter().filter_map(Folder::at).collect();
        for gone in self.folders.difference(&wanted) {
            let _ = self.watcher.unwatch(&gone.path);
        }
        let mut has_new = false;
        for new in wanted.difference(&self.folders) {
            self.watcher.watch(&new.path, RecursiveMode::NonRecursive)?;
            has_new = true;
        }
        self.folders = wanted;
        Ok(has_new)
    }
}
