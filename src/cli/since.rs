//! `--since`: finds the earlier version of each kernel, and keeps the findings that it did not have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::arguments::Tools;
use super::selection::Selection;
use crate::diagnostic::{Diagnostic, new_since};
use crate::driver::GitCheckout;
use crate::gemm::Verdict;

pub struct Earlier {
    pub selection: Selection,
    /// These are the copies of the kernels, by their names in the work tree.
    copies: BTreeMap<PathBuf, PathBuf>,
    /// These kernels are gone, and may have been renamed.
    removed: Vec<PathBuf>,
    /// The findings by the name of their file, as far as they were looked for.
    findings: BTreeMap<PathBuf, Vec<Diagnostic>>,
}

/// Gives `k.s` and `./k.s` one name.
fn name_of(shown: &Path) -> PathBuf {
    std::path::absolute(shown).unwrap_or_else(|_| shown.to_owned())
}

impl Earlier {
    pub async fn open(
        revision: &str,
        tools: &Tools,
        paths: &[PathBuf],
        present: &Selection,
    ) -> Result<Self> {
        let is_staged = present.checkout.is_some();
        let paths = if present.piped.is_some() {
            &present.kernels
        } else {
            paths
        };
        let checkout = GitCheckout::of_revision(paths, revision, !is_staged)?;
        let mut selection = Selection::of_old_commit(tools, checkout).await?;
        if present.shipped.is_some() {
            // An old logic file that cannot be read has launched nothing.
            let _ = selection.read_launches().await;
        }
        let mut copies = BTreeMap::new();
        for copy in selection.all_files() {
            copies.insert(name_of(&selection.shown(copy)), copy.clone());
        }

        let mut present_names = BTreeSet::new();
        for kernel in present.all_files() {
            present_names.insert(name_of(&present.shown(kernel)));
        }
        let mut removed: Vec<PathBuf> = copies.keys().cloned().collect();
        removed.retain(|name| !present_names.contains(name) && !name.exists());
        Ok(Self {
            selection,
            copies,
            removed,
            findings: BTreeMap::new(),
        })
    }

    fn copy_of(&self, kernel: &Path, present: &Selection) -> Option<&PathBuf> {
        self.copies.get(&name_of(&present.shown(kernel)))
    }

    /// Whether a kernel, with its settings and launches, is known to be as it was.
    pub fn is_unchanged(&self, kernel: &Path, present: &Selection) -> bool {
        let Some(copy) = self.copy_of(kernel, present) else {
            return false;
        };
        if present.piped.is_some()
            || present.launches_of(kernel) != self.selection.launches_of(copy)
        {
            return false;
        }
        let identity = present.workspace.driver.identity_of(kernel);
        identity.is_some() && identity == self.selection.workspace.driver.identity_of(copy)
    }

    /// Returns a note if a kernel has changed where its test did not come.
    pub async fn untested_change(
        &self,
        kernel: &Path,
        verdict: &Verdict,
        present: &Selection,
    ) -> Vec<Diagnostic> {
        let Some(copy) = self.copy_of(kernel, present) else {
            return Vec::new();
        };
        let old = self.selection.workspace.driver.load(copy).await;
        let new = match &present.piped {
            Some(piped) => piped.clone(),
            None => present.workspace.driver.load(kernel).await,
        };
        let mut notes = present
            .workspace
            .driver
            .untested_change(&old, &new, verdict)
            .await;
        present.move_back(&mut notes);
        notes
    }

    /// Returns the names that a file may have had.
    fn names_for(&self, shown: &Path) -> Vec<PathBuf> {
        let name = name_of(shown);
        if self.copies.contains_key(&name) {
            return vec![name];
        }
        self.removed.clone()
    }

    /// Returns the copies that `findings` have to be compared with.
    pub fn kernels_for<'a>(&self, findings: impl Iterator<Item = &'a Diagnostic>) -> Vec<PathBuf> {
        let mut kernels = BTreeSet::new();
        for finding in findings {
            for name in self.names_for(&finding.location.file) {
                kernels.insert(self.copies[&name].clone());
            }
        }
        kernels.retain(|copy| !self.selection.logic_files.contains(copy));
        kernels.into_iter().collect()
    }

    /// Takes in findings about the copies.
    pub fn add(&mut self, mut findings: Vec<Diagnostic>) {
        self.selection.move_back(&mut findings);
        for finding in findings {
            let name = name_of(&finding.location.file);
            self.findings.entry(name).or_default().push(finding);
        }
    }

    /// `findings` are about one kernel. If its name is new, it counts as that removed kernel which
    /// leaves the fewest findings new.
    pub fn keep_new(&self, findings: &mut Vec<Diagnostic>) {
        let Some(first) = findings.first() else {
            return;
        };
        let mut fewest = findings.clone();
        for name in self.names_for(&first.location.file) {
            let Some(earlier) = self.findings.get(&name) else {
                continue;
            };
            let new = new_since(earlier, findings);
            if weight(&new) < weight(&fewest) {
                fewest = new;
            }
        }
        *findings = fewest;
    }
}

fn weight(findings: &[Diagnostic]) -> usize {
    findings
        .iter()
        .map(|finding| 1 + finding.repeats.len())
        .sum()
}
