//! The open documents: their text, undo, saving, conflicts and recovery.
//!
//! Nothing here does I/O or looks at a whole text. A front changes documents, sends what
//! [`Documents::take_commands`] returns to the live session, and hands the updates back.

mod document;
mod history;
mod lookup;
mod parsed;
mod results;
mod saving;
#[cfg(test)]
mod tests;
mod trail;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use document::{Document, Snapshot};
pub use history::Version;
pub use parsed::Parsed;
pub use results::DraftResult;
pub use saving::Reread;

use super::live::{Command, RecoveryOrder};

/// It stays the same when the document's file is renamed, and is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentId(u64);

/// At most one document has any one path.
#[derive(Default)]
pub struct Documents {
    open: BTreeMap<DocumentId, Document>,
    opened_so_far: u64,
    commands: Vec<Command>,
}

impl Documents {
    /// Opens the file, unless it is open already.
    pub fn open(&mut self, file: Arc<Parsed>) -> DocumentId {
        if let Some(document) = self.find(file.path()) {
            return document.id();
        }
        self.opened_so_far += 1;
        let id = DocumentId(self.opened_so_far);
        self.open.insert(id, Document::new(id, file));
        id
    }

    /// Opens a text that another editor owns. It has no undo, and is never saved or recovered.
    pub fn mirror(&mut self, text: Arc<Parsed>) -> DocumentId {
        let id = self.open(text);
        if let Some(document) = self.get_mut(id) {
            document.is_mirror = true;
        }
        id
    }

    pub fn get(&self, id: DocumentId) -> Option<&Document> {
        self.open.get(&id)
    }

    pub fn get_mut(&mut self, id: DocumentId) -> Option<&mut Document> {
        self.open.get_mut(&id)
    }

    pub fn find(&self, path: &Path) -> Option<&Document> {
        self.open.values().find(|document| document.path() == path)
    }

    pub fn find_mut(&mut self, path: &Path) -> Option<&mut Document> {
        self.open
            .values_mut()
            .find(|document| document.path() == path)
    }

    pub fn unsaved(&self) -> impl Iterator<Item = &Document> {
        self.open.values().filter(|document| document.is_modified())
    }

    pub fn has_unsaved(&self) -> bool {
        self.unsaved().next().is_some()
    }

    pub fn is_saving(&self) -> bool {
        self.open.values().any(Document::is_saving)
    }

    /// A document that is shown is checked after each edit.
    pub fn show(&mut self, id: DocumentId) {
        if let Some(document) = self.get_mut(id) {
            document.is_shown = true;
        }
    }

    /// Closes the document, unless it has edits to undo. Then it only gives up its large results.
    pub fn hide(&mut self, id: DocumentId) {
        match self.get_mut(id) {
            Some(document) if document.has_history() => document.hide(),
            _ => self.close(id),
        }
    }

    fn close(&mut self, id: DocumentId) {
        self.open.remove(&id);
        self.commands.push(Command::CancelCheck(id));
    }

    /// Closes every document, and throws away its unsaved edits for good.
    pub fn discard_all(&mut self) {
        for document in std::mem::take(&mut self.open).into_values() {
            self.forget_copy_of(document.path());
        }
    }

    fn forget_copy_of(&mut self, path: &Path) {
        let order = RecoveryOrder::Forget(path.to_owned());
        self.commands.push(Command::Recovery(order));
    }

    /// Follows a file to its new name, and returns whether that was possible. Where the file has
    /// replaced one that is in use, its document keeps the old name, so that neither text is lost.
    pub fn rename(&mut self, from: &Path, to: &Path) -> bool {
        if let Some(replaced) = self.find(to) {
            if !replaced.is_shown && !replaced.is_modified() {
                self.close(replaced.id());
            } else if self.find(from).is_some() {
                return false;
            }
        }
        if let Some(document) = self.find_mut(from) {
            document.set_path(to);
            self.forget_copy_of(from);
        }
        true
    }

    /// What the live session has to do for the changes since the last call.
    pub fn take_commands(&mut self) -> Vec<Command> {
        let mut commands = std::mem::take(&mut self.commands);
        for document in self.open.values_mut() {
            commands.extend(
                document
                    .next_recovery_orders()
                    .into_iter()
                    .map(Command::Recovery),
            );
            commands.extend(document.next_save());
            commands.extend(document.next_check());
        }
        commands
    }
}
