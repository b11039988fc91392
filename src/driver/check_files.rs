//! Checks many files, each alone and then against the others.

use std::path::PathBuf;
use std::sync::Arc;

use super::clashes::{find_clashes, with_clash};
use super::{Checked, Driver, is_built};
use crate::diagnostic::Diagnostic;
use crate::jobs::longest_first;
use crate::store;

/// What is kept of a finding that stands for others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    /// Only a comparison with an earlier version needs them.
    Kept,
    /// They would take more memory than all else that is kept of a kernel.
    Dropped,
}

impl Driver {
    /// Returns the findings of each file that `--arch` selects. `on_done` is called after each
    /// source.
    pub async fn check_files(
        self: &Arc<Self>,
        paths: &[PathBuf],
        repeats: Repeats,
        on_done: impl Fn() + Clone + Send + 'static,
    ) -> Vec<Vec<Diagnostic>> {
        let (built, sources): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| is_built(path));
        let mut jobs = Vec::new();
        for path in sources {
            let size = store::size_of(&path);
            let driver = self.clone();
            let on_done = on_done.clone();
            jobs.push((size, async move {
                let checked = driver.check_file(&path).await;
                on_done();
                let mut checked = checked?;
                if repeats == Repeats::Dropped {
                    for finding in &mut checked.diagnostics {
                        finding.repeats = Vec::new();
                    }
                }
                Some((path, checked))
            }));
        }
        let finished = longest_first(self.kernels_at_once(), jobs).await;
        let alone: Vec<(PathBuf, Checked)> = finished.into_iter().flatten().collect();

        let mut clashes = find_clashes(alone.iter().flat_map(|(_, checked)| &checked.exports));
        let mut findings = Vec::new();
        for (path, checked) in alone {
            findings.push(with_clash(checked, clashes.remove(&path)).diagnostics);
        }
        for path in built {
            findings.push(self.check_built(&path).await);
        }
        findings
    }
}
