//! One open kernel, and the ways in which its text changes.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::history::History;
use super::results::Results;
use super::saving::FileState;
use super::{DocumentId, Parsed, Version};
use crate::analysis::Analysis;
use crate::driver::{Assembly, Driver, Shortcut};
use crate::ide::{Index, MachineCode};
use crate::store::Key;
use crate::text::{Buffer, Edit, Span};
use crate::workspace::live::Command;

#[derive(Debug)]
pub struct Document {
    id: DocumentId,
    pub(super) path: PathBuf,
    pub(super) history: History,
    pub(super) file: FileState,
    pub(super) results: Results,
    pub(super) is_shown: bool,
    /// Another editor owns the file, with its undo, its saving and its recovery.
    pub(super) is_mirror: bool,
    /// The text is half-way through a change, and not worth checking.
    pub holds_back_checks: bool,
    /// The last version that was sent to be checked.
    sent_to_check: Option<Version>,
    renames: Vec<Rename>,
}

/// A step of the history that also renamed the file.
#[derive(Debug)]
struct Rename {
    /// How many steps can be undone just after it.
    depth: usize,
    from: PathBuf,
    to: PathBuf,
}

/// One version of a document, as background jobs get it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub document: DocumentId,
    pub path: PathBuf,
    pub version: Version,
    pub text: Buffer,
    /// The hash of the file that the text was made from.
    pub base: Key,
    pub is_modified: bool,
    /// Whether it assembles, if it has been checked.
    pub has_code: Option<bool>,
    /// The lines that no check of the whole file has seen.
    pub edited: Vec<Range<usize>>,
    pub shortcut: Option<Arc<Shortcut>>,
    // These five are there only if they have been worked out for this very version.
    pub parsed: Option<Arc<Parsed>>,
    pub index: Option<Arc<Index>>,
    pub code: Option<Arc<MachineCode>>,
    pub assembly: Option<Assembly>,
    pub analysis: Option<Arc<Analysis>>,
}

impl Snapshot {
    /// This may read the whole text, so it belongs in the background.
    pub fn parse(&self, driver: &Driver) -> Arc<Parsed> {
        if let Some(parsed) = &self.parsed {
            return parsed.clone();
        }
        let loaded = driver.load_text(&self.path, self.text.text());
        Arc::new(Parsed::with_buffer(loaded, self.text.clone()))
    }
}

impl Document {
    pub(super) fn new(id: DocumentId, file: Arc<Parsed>) -> Self {
        let history = History::new(file.text.clone());
        Self {
            id,
            path: file.path().to_owned(),
            results: Results::new(history.version, file.clone()),
            file: FileState::new(file, history.version),
            history,
            is_shown: false,
            is_mirror: false,
            holds_back_checks: false,
            sent_to_check: None,
            renames: Vec::new(),
        }
    }

    pub fn id(&self) -> DocumentId {
        self.id
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &Buffer {
        &self.history.text
    }

    pub fn version(&self) -> Version {
        self.history.version
    }

    pub fn has_history(&self) -> bool {
        !self.history.is_empty()
    }

    /// Applies the edits one after another. They are undone together with all others since the last
    /// call of [`Self::end_step`].
    pub fn apply(&mut self, edits: &[Edit]) {
        // The steps that were undone can no longer be redone.
        let depth = self.history.depth();
        self.renames.retain(|rename| rename.depth <= depth);
        self.history.apply(edits);
        if self.is_mirror {
            self.history.forget_all_steps();
        }
    }

    pub fn end_step(&mut self) {
        self.history.end_step();
    }

    /// Makes the next edits a part of the last step.
    pub fn reopen_step(&mut self) {
        self.history.reopen_step();
    }

    /// Takes the last step back, so that it cannot be redone. Returns the edits that did it.
    pub fn forget_step(&mut self) -> Vec<Edit> {
        self.history.forget_step()
    }

    /// Puts other text in place of all, as one step.
    pub fn replace_all(&mut self, text: &str) {
        self.end_step();
        self.apply(&[Edit::replace(Span::new(0, self.text().len()), text)]);
        self.end_step();
    }

    /// Makes it part of the last step that the file gets a new name. A file must not hold another
    /// kernel's name, so the text is saved as the file is renamed.
    pub fn rename_with_last_step(&mut self, to: PathBuf) {
        self.renames.push(Rename {
            depth: self.history.depth(),
            from: self.path.clone(),
            to: to.clone(),
        });
        self.request_save_as(to);
    }

    /// Returns the edits that took the step back, if there was one.
    pub fn undo(&mut self) -> Option<Vec<Edit>> {
        let depth = self.history.depth();
        let edits = self.history.undo()?;
        if let Some(rename) = self.rename_at(depth) {
            self.request_save_as(rename.from.clone());
        }
        Some(edits)
    }

    pub fn redo(&mut self) -> Option<Vec<Edit>> {
        let edits = self.history.redo()?;
        if let Some(rename) = self.rename_at(self.history.depth()) {
            self.request_save_as(rename.to.clone());
        }
        Some(edits)
    }

    fn rename_at(&self, depth: usize) -> Option<&Rename> {
        self.renames.iter().find(|rename| rename.depth == depth)
    }

    /// Gives the same text a new version, for when its path, settings or includes have changed.
    pub fn invalidate_results(&mut self) {
        let was_saved = !self.is_modified();
        self.history.version = Version::next();
        self.results.shortcut = None;
        if was_saved {
            self.file.saved_version = Some(self.version());
        }
    }

    pub(super) fn hide(&mut self) {
        self.is_shown = false;
        self.sent_to_check = None;
        self.results.drop_large();
    }

    pub(super) fn next_check(&mut self) -> Option<Command> {
        // A text that is as it was opened is checked with its folder first, which leaves its object
        // in the cache.
        let was_edited = self.has_history() || self.is_modified();
        let is_due = self.is_shown && (was_edited || self.is_mirror || self.is_checked());
        if self.holds_back_checks {
            return self
                .sent_to_check
                .take()
                .map(|_| Command::CancelCheck(self.id));
        }
        if !is_due || self.sent_to_check == Some(self.version()) {
            return None;
        }
        self.sent_to_check = Some(self.version());
        Some(Command::Check(self.snapshot()))
    }

    pub fn snapshot(&self) -> Snapshot {
        let version = self.version();
        let results = &self.results;
        let last_checked = results.checked.version().unwrap_or(results.oldest);
        Snapshot {
            document: self.id,
            path: self.path.clone(),
            version,
            text: self.text().clone(),
            base: self.file.base,
            is_modified: self.is_modified(),
            has_code: results
                .checked
                .of(version)
                .map(|checked| checked.code_bytes.is_some()),
            edited: self.history.trail.edited_since(last_checked),
            parsed: (results.parsed_version == version).then(|| results.parsed.clone()),
            index: results
                .index
                .of(version)
                .map(|indexed| indexed.index.clone()),
            code: results.code.of(version).cloned(),
            assembly: results.assembly.of(version).cloned(),
            analysis: results.analysis.of(version).cloned(),
            shortcut: results.shortcut.clone(),
        }
    }
}
