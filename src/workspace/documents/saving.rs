//! A document and its file: saving, changes on disk, and the copy that outlives a kill.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::history::History;
use super::results::Results;
use super::{Document, Parsed, Version};
use crate::store::Key;
use crate::workspace::live::{Command, Recovered, RecoveryOrder, Saved};

#[derive(Debug)]
pub(super) struct FileState {
    /// The file as it was last read or written.
    on_disk: Arc<Parsed>,
    /// The hash of the bytes that a save may replace.
    pub base: Key,
    /// The last version whose text was the file's.
    pub saved_version: Option<Version>,
    /// The file has changed under unsaved edits, and the user has yet to choose.
    has_conflict: bool,
    wants_save: bool,
    /// The name that the next save gives the file.
    new_path: Option<PathBuf>,
    running_save: Option<RunningSave>,
    recovery_copy: Option<RecoveryCopy>,
    /// The records of earlier runs whose text this document has taken over.
    restored_from: Vec<PathBuf>,
}

#[derive(Debug)]
struct RunningSave {
    /// The text that is being written, if it had been parsed by then.
    parsed: Option<Arc<Parsed>>,
}

/// What the recovery folder was last told of a document.
#[derive(Debug, PartialEq, Eq)]
struct RecoveryCopy {
    version: Version,
    is_modified: bool,
}

/// What reading a document's file again has done to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reread {
    /// The document's text stays, and there is nothing new to ask the user.
    Kept,
    Reloaded,
    /// Both the file and the document have changed. Nothing is saved until the user has chosen.
    Conflict,
}

impl FileState {
    pub fn new(on_disk: Arc<Parsed>, version: Version) -> Self {
        Self {
            base: on_disk.summary.revision,
            on_disk,
            saved_version: Some(version),
            has_conflict: false,
            wants_save: false,
            new_path: None,
            running_save: None,
            recovery_copy: None,
            restored_from: Vec::new(),
        }
    }
}

impl Document {
    pub fn on_disk(&self) -> &Arc<Parsed> {
        &self.file.on_disk
    }

    pub fn is_modified(&self) -> bool {
        self.file.saved_version != Some(self.version())
    }

    pub fn has_conflict(&self) -> bool {
        self.file.has_conflict && self.is_modified()
    }

    /// A file that is not UTF-8 cannot be edited, since saving it would lose bytes.
    pub fn is_editable(&self) -> bool {
        self.file.on_disk.is_whole_file() || self.has_history()
    }

    pub fn is_saving(&self) -> bool {
        self.file.wants_save || self.file.running_save.is_some()
    }

    pub fn request_save(&mut self) {
        self.file.wants_save = true;
    }

    pub(super) fn request_save_as(&mut self, path: PathBuf) {
        self.file.new_path = Some(path);
        self.request_save();
    }

    /// One save runs at a time, since each says what the file must hold before it.
    pub(super) fn next_save(&mut self) -> Option<Command> {
        if !self.file.wants_save || self.file.running_save.is_some() {
            return None;
        }
        let snapshot = self.snapshot();
        self.file.wants_save = false;
        self.file.running_save = Some(RunningSave {
            parsed: snapshot.parsed.clone(),
        });
        let path = self.file.new_path.take().unwrap_or(self.path.clone());
        Some(Command::Save { snapshot, path })
    }

    pub fn finish_save(&mut self, saved: &Saved) {
        let running = self.file.running_save.take();
        let Ok(hash) = saved.result else {
            self.file.wants_save = false;
            return;
        };
        self.file.base = hash;
        self.file.saved_version = Some(saved.version);
        self.file.recovery_copy = None;
        if let Some(RunningSave {
            parsed: Some(parsed),
        }) = running
        {
            self.file.on_disk = parsed;
        }
        self.results.note_saved(saved.version);
    }

    pub(super) fn set_path(&mut self, path: &Path) {
        self.path = path.to_owned();
        self.file.recovery_copy = None;
        self.invalidate_results();
    }

    pub fn read_again(&mut self, file: Arc<Parsed>) -> Reread {
        let revision = file.summary.revision;
        if revision == self.file.base && self.has_history() {
            if !file.has_settings_of(&self.file.on_disk) {
                self.invalidate_results();
            }
            self.file.on_disk = file;
            self.file.has_conflict = false;
            return Reread::Kept;
        }
        if !self.is_modified() {
            self.file.on_disk = file;
            self.revert();
            return Reread::Reloaded;
        }
        // A deleted file is no conflict, since a save writes it again.
        if file.is_missing() {
            return Reread::Kept;
        }
        let was_known = self.file.has_conflict && self.file.on_disk.summary.revision == revision;
        self.file.on_disk = file;
        self.file.has_conflict = true;
        if was_known {
            Reread::Kept
        } else {
            Reread::Conflict
        }
    }

    /// Takes the file's text. If anything was ever edited, that is a step to undo.
    pub fn revert(&mut self) {
        let file = self.file.on_disk.clone();
        if self.has_history() {
            self.replace_all(file.source().text());
        } else {
            self.history = History::new(file.text.clone());
        }
        self.file.base = file.summary.revision;
        self.file.saved_version = Some(self.version());
        self.file.has_conflict = false;
        self.results = Results::new(self.version(), file);
    }

    /// Ends a conflict by saving over the changed file.
    pub fn overwrite_file(&mut self) {
        self.file.base = self.file.on_disk.file_hash();
        self.file.saved_version = None;
        self.file.has_conflict = false;
        self.request_save();
    }

    /// Takes the text that an earlier run left unsaved, as a step that can be undone.
    pub fn restore(&mut self, recovered: &Recovered) {
        self.replace_all(&recovered.text);
        self.file.restored_from.push(recovered.record.clone());
    }

    pub(super) fn next_recovery_orders(&mut self) -> Vec<RecoveryOrder> {
        let mut orders = Vec::new();
        let current = Some(RecoveryCopy {
            version: self.version(),
            is_modified: self.is_modified(),
        });
        if self.has_history() && self.file.recovery_copy != current {
            self.file.recovery_copy = current;
            orders.push(if self.is_modified() {
                RecoveryOrder::Keep(self.snapshot())
            } else {
                RecoveryOrder::Forget(self.path.clone())
            });
        }
        // An old record goes only after the new copy, so that the text is always in one of them.
        for record in self.file.restored_from.drain(..) {
            orders.push(RecoveryOrder::Discard(record));
        }
        orders
    }
}
