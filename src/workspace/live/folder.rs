//! Follows the folder: which kernels there are, which have changed, and which to check next.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::jobs::{JobKey, Report, Reporter};
use super::rescan::{Inputs, Rescan, Seen, rescan};
use super::session::{Message, Session};
use super::{Scope, Update};
use crate::driver::{Checked, Driver, FolderResults, Summary, results_of};
use crate::jobs::blocking;
use crate::store::{self, Watch};
use crate::workspace::Parsed;

/// An editor's save is several events, and a file that is being written is not yet worth reading.
pub(super) const SETTLING_TIME: Duration = Duration::from_millis(40);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const RESTART_NEEDED: &str = "restart to use the new out, embed, toolchain, jobs, theme or poll";

#[derive(Default)]
pub(super) struct Folder {
    /// This is absent until the first look at the disk has ended.
    seen: Option<Seen>,
    /// Without a watch, the disk is polled.
    watch: Option<Watch>,
    pub next_rescan: Option<Instant>,
    /// Every config is validated before the first assembler runs, so that the list fills quickly.
    unread: VecDeque<PathBuf>,
    unchecked: VecDeque<PathBuf>,
    open: HashSet<PathBuf>,
    results: FolderResults,
}

impl Folder {
    pub fn kernels(&self) -> Option<&[PathBuf]> {
        Some(&self.seen.as_ref()?.kernels)
    }
}

impl Session {
    pub fn start_watching(&mut self) {
        if self.workspace.settings().poll {
            return;
        }
        let sender = self.sender.clone();
        match Watch::new(move || _ = sender.send(Message::DiskChanged)) {
            Ok(watch) => self.folder.watch = Some(watch),
            Err(error) => self.fall_back_to_polling(&error),
        }
    }

    fn fall_back_to_polling(&mut self, error: &notify::Error) {
        self.folder.watch = None;
        let text = format!("cannot watch for changes ({error}); looking every second instead");
        self.update(Update::Trouble(text));
    }

    fn watch_folders(&mut self, folders: Vec<PathBuf>) {
        if let Some(watch) = &mut self.folder.watch {
            match watch.set_folders(folders) {
                // A file in a new folder may have changed before the folder was watched.
                Ok(true) => self.rescan_within(SETTLING_TIME),
                Ok(false) => {}
                Err(error) => self.fall_back_to_polling(&error),
            }
        }
        if self.folder.watch.is_none() {
            self.rescan_within(POLL_INTERVAL);
        }
    }

    pub fn rescan_within(&mut self, wait: Duration) {
        let due = Instant::now() + wait;
        if self.folder.next_rescan.is_none_or(|planned| due < planned) {
            self.folder.next_rescan = Some(due);
        }
    }

    pub fn start_rescan(&mut self) {
        self.folder.next_rescan = None;
        let seen = self.folder.seen.clone();
        let workspace = self.workspace.clone();
        self.jobs.start(JobKey::Rescan, |reporter| {
            blocking(move || reporter.send(Report::Rescanned(rescan(&workspace, seen.as_ref()))))
        });
    }

    pub fn apply_rescan(&mut self, rescan: Rescan) {
        let is_first = self.folder.seen.is_none();
        let has_new_list = rescan.names.is_some();
        if rescan.needs_restart {
            self.update(Update::Trouble(RESTART_NEEDED.into()));
        }
        for (from, to) in rescan.renamed {
            self.rename_in_standing_build(&from, &to);
            self.update(Update::Renamed { from, to });
        }
        if let Some(names) = rescan.names {
            let listed = rescan.kernels.iter().cloned().zip(names);
            self.update(Update::Listed(listed.collect()));
        }
        for path in rescan.with_changed_includes {
            self.update(Update::IncludesChanged(path));
        }

        let seen = self.folder.seen.get_or_insert_default();
        seen.record(rescan.kernels, &rescan.changed, rescan.settings_files);
        let changed: Vec<PathBuf> = rescan.changed.into_iter().map(|(path, _)| path).collect();
        self.start_over_with(&changed);

        match self.standing_build.clone() {
            Some(Scope::All) if has_new_list || !changed.is_empty() => self.build(Scope::All),
            Some(Scope::Kernel(path)) if changed.contains(&path) => self.build(Scope::Kernel(path)),
            _ => {}
        }
        self.watch_folders(rescan.folders);
        // Each look finds the same troubles again.
        if is_first {
            for trouble in rescan.troubles {
                self.update(Update::Trouble(trouble));
            }
        }
    }

    /// Forgets what is known of the changed kernels and of those that are gone.
    fn start_over_with(&mut self, changed: &[PathBuf]) {
        let folder = &mut self.folder;
        let Some(seen) = &folder.seen else { return };
        let is_changed: HashSet<&Path> = changed.iter().map(PathBuf::as_path).collect();
        let still_holds =
            |path: &Path| seen.inputs.contains_key(path) && !is_changed.contains(path);
        for queue in [&mut folder.unread, &mut folder.unchecked] {
            queue.retain(|path| still_holds(path));
            queue.extend(changed.iter().cloned());
        }
        for (path, checked) in folder.results.retain(still_holds) {
            self.update(Update::Checked(path, checked));
        }
        for path in changed {
            self.jobs.cancel(&JobKey::Kernel(path.clone()));
            if self.folder.open.contains(path) {
                self.open(path.clone());
            }
        }
    }

    /// Follows a rename of our own, so that the next rescan does not report it again.
    pub fn follow_rename(&mut self, from: &Path, to: &Path) {
        for root in &mut self.workspace.roots {
            if store::as_listed(root) == from {
                *root = to.to_owned();
            }
        }
        if let Some(seen) = &mut self.folder.seen {
            seen.inputs.remove(from);
        }
        self.rename_in_standing_build(from, to);
        self.start_rescan();
    }

    /// A file that is known already keeps its older stamp, so that no change goes unseen.
    pub fn add_inputs(&mut self, kernel: &Path, includes: Inputs) {
        let Some(seen) = &mut self.folder.seen else {
            return;
        };
        let Some(inputs) = seen.inputs.get_mut(kernel) else {
            return;
        };
        let known = inputs.len();
        for (path, stamp) in includes {
            if inputs.iter().all(|(other, _)| *other != path) {
                inputs.push((path, stamp));
            }
        }
        // The folders of the new files may need watching.
        if inputs.len() > known {
            self.rescan_within(SETTLING_TIME);
        }
    }

    pub fn add_result(&mut self, kernel: PathBuf, checked: Checked) {
        for (path, checked) in self.folder.results.insert(kernel, checked) {
            self.update(Update::Checked(path, checked));
        }
    }

    pub fn open(&mut self, path: PathBuf) {
        self.folder.open.insert(path.clone());
        let driver = self.workspace.driver.clone();
        self.jobs
            .start(JobKey::Open(path.clone()), |reporter| async move {
                let loaded = driver.load(&path).await;
                let parsed = blocking(move || Parsed::new(loaded)).await;
                reporter.update(Update::Opened(Arc::new(parsed)));
            });
    }

    pub fn close(&mut self, path: PathBuf) {
        self.folder.open.remove(&path);
        self.jobs.cancel(&JobKey::Open(path));
    }

    pub fn start_waiting_kernels(&mut self) {
        let limit = self.workspace.settings().jobs;
        // An open kernel may go one over the limit, so that it need not wait behind the others.
        for path in self.folder.open.clone() {
            if self.jobs.running_kernels() <= limit && self.folder.unchecked.contains(&path) {
                self.folder.unread.retain(|other| *other != path);
                self.folder.unchecked.retain(|other| *other != path);
                self.start_check(path);
            }
        }
        while self.jobs.running_kernels() < limit {
            if let Some(path) = self.folder.unread.pop_front() {
                self.start_summary(path);
                continue;
            }
            // A build does the same work, and leaves it in the cache.
            if self.jobs.is_running(&JobKey::Build) {
                return;
            }
            let is_idle = |path: &mut PathBuf| !self.jobs.is_running(&JobKey::Kernel(path.clone()));
            let Some(path) = self.folder.unchecked.pop_front_if(is_idle) else {
                return;
            };
            self.start_check(path);
        }
    }

    fn start_summary(&mut self, path: PathBuf) {
        let driver = self.workspace.driver.clone();
        self.jobs
            .start(JobKey::Kernel(path.clone()), |reporter| async move {
                let loaded = driver.load(&path).await;
                reporter.update(Update::Summarized(Summary::of(&loaded)));
            });
    }

    fn start_check(&mut self, path: PathBuf) {
        let driver = self.workspace.driver.clone();
        self.jobs.start(JobKey::Kernel(path.clone()), |reporter| {
            check_file(driver, path, reporter)
        });
    }
}

async fn check_file(driver: Arc<Driver>, path: PathBuf, reporter: Reporter) {
    let loaded = driver.load(&path).await;
    reporter.update(Update::Summarized(Summary::of(&loaded)));
    reporter.update(Update::Checking(path.clone()));
    if let Ok(results) = results_of(&path) {
        reporter.update(Update::LastRun(path.clone(), results.into()));
    }
    if let Some(target) = loaded.targets.first()
        && let Some(toolchain) = driver.toolchains.for_target(&target.as_checked()).await
    {
        reporter.update(Update::Toolchain(toolchain.label.clone()));
    }
    let checked = driver.check_and_link(&loaded, &reporter.observer()).await;
    reporter.watch_includes(&path, checked.included.clone());
    reporter.send(Report::Checked(path, checked));
}
