//! The store and the live session together, with no screen.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::{Document, DocumentId, Documents, Reread};
use crate::settings::Layer;
use crate::store::SaveError;
use crate::text::Edit;
use crate::workspace::live::{
    Answer, Command, Live, Request, RequestError, RequestId, Saved, Update,
};
use crate::workspace::{Runtime, Workspace};

/// These texts name no target, so no tool runs.
const TEXTS: [&str; 2] = ["// first\n", "// second\n"];

struct Front {
    documents: Documents,
    live: Live,
    updates: mpsc::Receiver<Update>,
    _runtime: Runtime,
    folder: tempfile::TempDir,
}

impl Front {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (number, text) in TEXTS.iter().enumerate() {
            std::fs::write(folder.path().join(format!("{number}.s")), text).unwrap();
        }
        let roots = vec![folder.path().to_owned()];
        let workspace = Workspace::open(roots, Layer::default(), false).unwrap();
        let runtime = Runtime::start().unwrap();
        let (sender, updates) = mpsc::channel();
        let listener = Arc::new(move |update| _ = sender.send(update));
        Self {
            documents: Documents::default(),
            live: Live::start(workspace, &runtime, listener),
            updates,
            _runtime: runtime,
            folder,
        }
    }

    fn path(&self, number: usize) -> PathBuf {
        self.folder.path().join(format!("{number}.s"))
    }

    fn document(&mut self, id: DocumentId) -> &mut Document {
        self.documents.get_mut(id).unwrap()
    }

    fn wait_for<T>(&mut self, mut pick: impl FnMut(&mut Documents, Update) -> Option<T>) -> T {
        loop {
            for command in self.documents.take_commands() {
                // The copies would go to the state folder of whoever runs the tests.
                if !matches!(command, Command::Recovery(_)) {
                    self.live.send(command);
                }
            }
            let update = self.updates.recv_timeout(Duration::from_secs(60)).unwrap();
            if let Some(picked) = pick(&mut self.documents, update) {
                return picked;
            }
        }
    }

    fn open_and_edit(&mut self, number: usize) -> DocumentId {
        let path = self.path(number);
        self.live.send(Command::Open(path.clone()));
        let id = self.wait_for(|documents, update| match update {
            Update::Opened(file) if file.path() == path => Some(documents.open(file)),
            _ => None,
        });
        self.documents.show(id);
        self.document(id).apply(&[Edit::insert(0, "// edited\n")]);
        id
    }

    fn finish_save(&mut self) -> Saved {
        self.wait_for(|documents, update| {
            let Update::Saved(saved) = update else {
                return None;
            };
            documents.get_mut(saved.document)?.finish_save(&saved);
            Some(saved)
        })
    }
}

#[test]
fn two_documents_that_change_together_are_both_checked() {
    let mut front = Front::start();
    let ids = [front.open_and_edit(0), front.open_and_edit(1)];
    for id in ids {
        front.document(id).apply(&[Edit::insert(0, "// again\n")]);
    }
    front.wait_for(|documents, update| {
        if let Update::Draft {
            document,
            version,
            result,
        } = update
        {
            documents.get_mut(document)?.add_result(version, result);
        }
        let is_done = |id: &DocumentId| documents.get(*id).unwrap().has_all_results();
        ids.iter().all(is_done).then_some(())
    });
    for (id, text) in ids.into_iter().zip(TEXTS) {
        let checked_text = front.document(id).parsed().source().text();
        assert_eq!(checked_text, format!("// again\n// edited\n{text}"));
    }
}

#[test]
fn a_changed_file_is_saved_over_only_by_choice() {
    let mut front = Front::start();
    let id = front.open_and_edit(0);
    let path = front.path(0);
    std::fs::write(&path, "// theirs\n").unwrap();
    front.document(id).request_save();
    assert!(matches!(
        front.finish_save().result,
        Err(SaveError::Changed)
    ));

    front.live.send(Command::Open(path.clone()));
    front.wait_for(|documents, update| {
        let Update::Opened(file) = update else {
            return None;
        };
        (documents.get_mut(id)?.read_again(file) == Reread::Conflict).then_some(())
    });
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "// theirs\n");

    front.document(id).overwrite_file();
    assert!(front.finish_save().result.is_ok());
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        "// edited\n// first\n"
    );
    assert!(!front.documents.has_unsaved());
}

#[test]
fn every_request_gets_one_answer() {
    let mut front = Front::start();
    let id = front.open_and_edit(0);
    let snapshot = front.document(id).snapshot();
    let search = |query: &str| Request::Search {
        snapshot: snapshot.clone(),
        query: query.to_owned(),
    };
    let missing = Request::InspectFile(front.folder.path().join("missing.co"));
    for (number, request) in [(0, search("first")), (1, missing), (2, search("edited"))] {
        front
            .live
            .send(Command::Request(RequestId(number), request.into()));
    }
    front.live.send(Command::Cancel(RequestId(2)));
    front.live.send(Command::Cancel(RequestId(2)));

    let mut answers = Vec::new();
    front.wait_for(|_, update| {
        if let Update::Answered(id, answer) = update {
            answers.push((id.0, answer));
        }
        (answers.len() == 3).then_some(())
    });
    answers.sort_by_key(|(number, _)| *number);
    assert!(matches!(&answers[0], (0, Ok(Answer::Matches(found))) if found.lines == [2]));
    assert!(matches!(&answers[1], (1, Err(RequestError::Failed(_)))));
    // The search may have ended before it was cancelled.
    assert!(matches!(
        &answers[2],
        (2, Err(RequestError::Cancelled) | Ok(Answer::Matches(_)))
    ));
}
