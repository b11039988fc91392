//! Gives the findings of a whole workspace, again after each change on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::live::{Live, Update};
use super::{Runtime, Workspace};
use crate::diagnostic::Diagnostic;
use crate::kernel::name_of;

/// One result can change those of other kernels, whose updates follow it at once.
const QUIET_TIME: Duration = Duration::from_millis(30);

#[derive(Default)]
struct Watched {
    is_deselected: bool,
    /// There are none while it is being checked.
    findings: Option<Vec<Diagnostic>>,
}

pub struct Watcher {
    _live: Live,
    updates: UnboundedReceiver<Update>,
    kernels: BTreeMap<PathBuf, Watched>,
    troubles: Vec<String>,
}

pub struct Round {
    /// The kernels are in the order of their names.
    pub by_kernel: Vec<Vec<Diagnostic>>,
    pub troubles: Vec<String>,
}

impl Watcher {
    pub fn start(workspace: Workspace, runtime: &Runtime) -> Self {
        let (sender, updates) = unbounded_channel();
        let listener = Arc::new(move |update| _ = sender.send(update));
        Self {
            _live: Live::start(workspace, runtime, listener),
            updates,
            kernels: BTreeMap::new(),
            troubles: Vec::new(),
        }
    }

    /// Waits until something has changed, and every kernel has been checked.
    pub async fn next_round(&mut self) -> Option<Round> {
        let mut has_changed = false;
        loop {
            let is_complete = self.kernels.values().all(|one| one.findings.is_some());
            let update = if has_changed && is_complete {
                match timeout(QUIET_TIME, self.updates.recv()).await {
                    Ok(update) => update,
                    Err(_) => return Some(self.round()),
                }
            } else {
                self.updates.recv().await
            };
            has_changed |= self.take_in(update?);
        }
    }

    /// Returns whether the update matters.
    fn take_in(&mut self, update: Update) -> bool {
        match update {
            Update::Listed(listed) => {
                let mut known = std::mem::take(&mut self.kernels);
                for (path, _) in listed {
                    let watched = known.remove(&path).unwrap_or_default();
                    self.kernels.insert(path, watched);
                }
            }
            Update::Summarized(summary) => {
                if let Some(watched) = self.kernels.get_mut(&summary.file) {
                    watched.is_deselected = summary.is_deselected;
                    watched.findings = None;
                }
            }
            Update::Checked(path, checked) => {
                if let Some(watched) = self.kernels.get_mut(&path) {
                    watched.findings = Some(checked.diagnostics);
                }
            }
            Update::Trouble(text) => {
                self.troubles.push(text);
                return false;
            }
            _ => return false,
        }
        true
    }

    fn round(&mut self) -> Round {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.retain(|(_, watched)| !watched.is_deselected);
        kernels.sort_by_cached_key(|(path, _)| name_of(path));
        Round {
            by_kernel: kernels
                .iter()
                .filter_map(|(_, one)| one.findings.clone())
                .collect(),
            troubles: std::mem::take(&mut self.troubles),
        }
    }
}
