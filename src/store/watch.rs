use std::collections::HashSet;
use std::path::PathBuf;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Says that something changed in a folder. What it was is found by looking, since editors save in many ways.
pub struct Watch {
    watcher: RecommendedWatcher,
    /// With the inode, because a folder that is replaced under the same name needs a new watch.
    folders: HashSet<(PathBuf, u64)>,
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
        use std::os::unix::fs::MetadataExt;
        let identify =
            |folder: PathBuf| Some((folder.canonicalize().ok()?, folder.metadata().ok()?.ino()));
        let wanted: HashSet<(PathBuf, u64)> = folders.into_iter().filter_map(identify).collect();
        for (gone, _) in self.folders.difference(&wanted) {
            let _ = self.watcher.unwatch(gone);
        }
        let mut has_new = false;
        for (new, _) in wanted.difference(&self.folders) {
            self.watcher.watch(new, RecursiveMode::NonRecursive)?;
            has_new = true;
        }
        self.folders = wanted;
        Ok(has_new)
    }
}
