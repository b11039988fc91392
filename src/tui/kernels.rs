//! What is known of each kernel of the folder, and which one is selected.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Severity, Tally};
use crate::driver::{Checked, RunResults, Summary};
use crate::gemm::Status;
use crate::isa::Target;
use crate::kernel::name_of;
use crate::rules::is_chore;
use crate::store::Key;
use crate::tui::styles::{Mark, Styles};
use crate::workspace::ShortName;

#[derive(Default)]
pub struct Entry {
    pub path: PathBuf,
    pub name: String,
    pub short_name: ShortName,
    pub summary: Option<Summary>,
    pub checked: Option<Checked>,
    pub is_checking: bool,
    pub last_run: Option<RunResults>,
    /// The hash of the last text that was tested, and how that ended.
    pub last_test: Option<(Key, Status)>,
    /// The last build found an error in it.
    failed_build: bool,
}

impl Entry {
    pub fn revision(&self) -> Option<Key> {
        Some(self.summary.as_ref()?.revision)
    }

    pub fn target(&self) -> Option<&Target> {
        self.summary.as_ref()?.target.as_ref()
    }

    pub fn size(&self) -> Option<u64> {
        self.checked.as_ref()?.size
    }

    pub fn is_deselected(&self) -> bool {
        self.summary
            .as_ref()
            .is_some_and(|summary| summary.is_deselected)
    }

    /// What is known so far of the saved text.
    pub fn findings(&self) -> &[Diagnostic] {
        match (&self.checked, &self.summary) {
            (Some(checked), _) => &checked.diagnostics,
            (None, Some(summary)) => &summary.diagnostics,
            (None, None) => &[],
        }
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::of(self.findings());
        if self.failed_build {
            tally.errors = tally.errors.max(1);
        }
        tally
    }

    /// This is the result of the last test, if that was of the file as it is now.
    pub fn verdict(&self) -> Option<Status> {
        let (tested, status) = self.last_test?;
        (self.revision() == Some(tested)).then_some(status)
    }

    pub fn standing(&self) -> Standing {
        if self.failed_build || self.verdict() == Some(Status::Fail) {
            return Standing::Error;
        }
        Standing::of(self.findings())
    }
}

/// The gravest kind of finding that a kernel has, leaving notes aside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Clean,
    Chore,
    Warning,
    Error,
}

impl Standing {
    pub fn of(findings: &[Diagnostic]) -> Self {
        let of_one = |found: &Diagnostic| match found.severity {
            Severity::Note => Self::Clean,
            Severity::Warning if is_chore(&found.rule, found.severity) => Self::Chore,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        };
        findings.iter().map(of_one).max().unwrap_or(Self::Clean)
    }

    pub fn mark(self, styles: &Styles) -> Mark {
        match self {
            Self::Clean => Mark::new("✓", styles.success),
            Self::Chore => styles.chore(),
            Self::Warning => styles.severity(Severity::Warning),
            Self::Error => styles.severity(Severity::Error),
        }
    }
}

#[derive(Default)]
pub struct Kernels {
    /// The entries are in name order.
    entries: Vec<Entry>,
    index_of: HashMap<PathBuf, usize>,
    is_loaded: bool,
    /// The selection stays with its kernel when rows move.
    pub selected: Option<PathBuf>,
    /// The selection was made from outside the list, whose filter may hide it.
    pub must_reveal_selection: bool,
    /// It grows with each change, so that the list can tell when to sort again.
    pub changes: u64,
    /// It grows when names change, and once the targets of all kernels are known.
    pub name_changes: u64,
}

impl Kernels {
    /// Whether the folder has been read.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(*self.index_of.get(path)?)
    }

    fn get_mut(&mut self, path: &Path) -> Option<&mut Entry> {
        self.changes += 1;
        self.entries.get_mut(*self.index_of.get(path)?)
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.get(self.selected.as_ref()?)
    }

    pub fn select(&mut self, path: &Path) {
        self.selected = Some(path.to_owned());
        self.must_reveal_selection = true;
        self.changes += 1;
    }

    /// How many kernels have been checked, while some have not.
    pub fn progress(&self) -> Option<usize> {
        let done = self
            .entries
            .iter()
            .filter(|entry| entry.checked.is_some())
            .count();
        (done < self.entries.len()).then_some(done)
    }

    /// What is known of a kernel that stays in the list is kept.
    pub fn set(&mut self, kernels: Vec<(PathBuf, ShortName)>) {
        let mut known: HashMap<PathBuf, Entry> = self
            .entries
            .drain(..)
            .map(|entry| (entry.path.clone(), entry))
            .collect();
        self.index_of.clear();
        for (path, short_name) in kernels {
            let entry = known.remove(&path).unwrap_or_default();
            self.push(Entry {
                name: name_of(&path),
                path,
                short_name,
                ..entry
            });
        }
        self.is_loaded = true;
        self.changes += 1;
    }

    /// Lists a kernel that the folder does not have, unless it is listed.
    pub fn add_missing(&mut self, path: &Path) {
        if self.get(path).is_some() {
            return;
        }
        let name = name_of(path);
        self.push(Entry {
            path: path.to_owned(),
            short_name: ShortName::for_all(std::slice::from_ref(&name)).remove(0),
            name,
            // No check will come for it.
            checked: Some(Checked::default()),
            ..Entry::default()
        });
        self.changes += 1;
    }

    fn push(&mut self, entry: Entry) {
        self.name_changes += 1;
        self.index_of.insert(entry.path.clone(), self.entries.len());
        self.entries.push(entry);
    }

    /// The row has its new name at once, so that the selection has something to stay on.
    pub fn follow_rename(&mut self, from: &Path, to: &Path) {
        if let Some(index) = self.index_of.remove(from) {
            self.name_changes += 1;
            self.entries[index].path = to.to_owned();
            self.entries[index].name = name_of(to);
            self.index_of.insert(to.to_owned(), index);
        }
        if self.selected.as_deref() == Some(from) {
            self.selected = Some(to.to_owned());
        }
    }

    pub fn set_summary(&mut self, summary: Summary) {
        let Some(entry) = self.get_mut(&summary.file) else {
            return;
        };
        if entry.revision() != Some(summary.revision) {
            entry.failed_build = false;
        }
        let has_new_target = entry
            .summary
            .as_ref()
            .is_none_or(|old| old.target != summary.target);
        entry.summary = Some(summary);
        entry.checked = None;
        entry.is_checking = false;
        if has_new_target
            && self
                .entries
                .iter()
                .rev()
                .all(|entry| entry.summary.is_some())
        {
            self.name_changes += 1;
        }
    }

    pub fn set_checking(&mut self, path: &Path) {
        if let Some(entry) = self.get_mut(path) {
            entry.is_checking = true;
        }
    }

    pub fn set_checked(&mut self, path: &Path, checked: Checked) {
        if let Some(entry) = self.get_mut(path) {
            entry.checked = Some(checked);
            entry.is_checking = false;
        }
    }

    pub fn set_last_test(&mut self, path: &Path, last_test: Option<(Key, Status)>) {
        if let Some(entry) = self.get_mut(path) {
            entry.last_test = last_test;
        }
    }

    pub fn set_last_run(&mut self, path: &Path, results: RunResults) {
        if let Some(entry) = self.get_mut(path) {
            entry.last_run = Some(results);
        }
    }

    pub fn set_build_errors(&mut self, diagnostics: &[Diagnostic]) {
        for entry in &mut self.entries {
            entry.failed_build = false;
        }
        self.changes += 1;
        for error in diagnostics.iter().filter(|found| found.is_error()) {
            if let Some(entry) = self.get_mut(&error.location.file) {
                entry.failed_build = true;
            }
        }
    }
}
