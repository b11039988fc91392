//! Saving and quitting, and the questions that keep edits from being lost.

use std::sync::Arc;

use crate::text::{Page, Tone, count};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::{Context, Effect};
use crate::tui::overlays::Dialog;
use crate::workspace::live::{Answer, Command, Recovered, RecoveryOrder, Request, Update};
use crate::workspace::{Document, DocumentId};

pub const SAVE_AND_QUIT: Action = Action::Own("save-and-quit");
pub const QUIT_UNSAVED: Action = Action::Own("quit-unsaved");

#[derive(Default)]
pub struct Files {
    /// These are offered once the folder has been read.
    recovered: Vec<Arc<Recovered>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SaveScope {
    Shown,
    All,
}

impl Component for Files {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::Save => save(SaveScope::Shown, cx),
            Action::SaveAll => save(SaveScope::All, cx),
            Action::Quit => quit(cx),
            SAVE_AND_QUIT => {
                save(SaveScope::Shown, cx);
                if !cx.document().is_some_and(Document::has_conflict) {
                    quit(cx);
                }
            }
            QUIT_UNSAVED => discard_and_quit(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        if let Update::Recovered(recovered) = update {
            self.recovered.push(recovered.clone());
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if cx.kernels.is_loaded() {
            for recovered in self.recovered.drain(..) {
                offer_recovered(recovered, cx);
            }
        }
        if cx.quits_when_saved && !cx.documents.is_saving() {
            cx.quits_when_saved = false;
            if !cx.documents.has_unsaved() {
                cx.effects.push(Effect::Quit);
            }
        }
    }
}

fn save(scope: SaveScope, cx: &mut Context) {
    let shown = cx.document().map(Document::id);
    let mut unsaved: Vec<DocumentId> = cx.documents.unsaved().map(Document::id).collect();
    if scope == SaveScope::Shown {
        unsaved.retain(|&id| Some(id) == shown);
    }
    if unsaved.is_empty() {
        cx.inform("there is nothing to save");
    }
    for id in unsaved {
        let Some(document) = cx.documents.get_mut(id) else {
            continue;
        };
        if document.has_conflict() && Some(id) == shown {
            ask_about_conflict(id, cx);
        } else {
            document.request_save();
        }
    }
}

fn quit(cx: &mut Context) {
    if cx.documents.unsaved().all(Document::is_saving) {
        cx.quits_when_saved = true;
        return;
    }
    let kernels = count(cx.documents.unsaved().count(), "kernel");
    let mut page = Page::new(format!("Unsaved edits in {kernels}"));
    for document in cx.documents.unsaved() {
        page.add(Tone::Path, document.path().display().to_string());
    }
    let dialog = Dialog::new(page)
        .button('s', "save all and quit", |cx| {
            cx.quits_when_saved = true;
            save(SaveScope::All, cx);
        })
        .button('d', "discard and quit", discard_and_quit)
        .watch(|_, cx| {
            // A check may yet show that the edits have led back to the saved text.
            if !cx.documents.has_unsaved() {
                cx.effects.push(Effect::Quit);
            }
            cx.documents.has_unsaved()
        });
    cx.open(dialog);
}

fn discard_and_quit(cx: &mut Context) {
    cx.documents.discard_all();
    cx.effects.push(Effect::Quit);
}

/// A kernel with unsaved edits stays in the list when its file is gone.
pub(super) fn list_unsaved_kernels(cx: &mut Context) {
    let paths: Vec<_> = cx
        .documents
        .unsaved()
        .map(|document| document.path().to_owned())
        .collect();
    for path in paths {
        if cx.kernels.get(&path).is_none() {
            cx.kernels.add_missing(&path);
            let save = cx.key_for(Action::Save);
            cx.complain(format!(
                "{} was deleted or excluded; {save} saves your edits",
                path.display()
            ));
        }
    }
}

pub(super) fn ask_about_conflict(id: DocumentId, cx: &mut Context) {
    let Some(document) = cx.documents.get(id) else {
        return;
    };
    let mut page = Page::new("The file changed on disk");
    page.add(
        Tone::Prose,
        format!(
            "{} changed under your unsaved edits. Lines with - are on disk, and those with + are \
         yours.",
            document.path().display()
        ),
    );
    let difference = cx.request(Request::UnsavedChanges {
        snapshot: document.snapshot(),
        on_disk: document.on_disk().clone(),
    });
    let dialog = Dialog::new(page)
        .button('o', "overwrite it with mine", move |cx| {
            if let Some(document) = cx.documents.get_mut(id) {
                document.overwrite_file();
            }
        })
        .button('r', "reload it; u undoes", move |cx| {
            if let Some(mut editor) = cx.editor_of(id) {
                editor.replace_text(Document::revert);
            }
        })
        .watch(move |page, cx| {
            if let Some(Ok(Answer::Difference(difference))) = difference.take() {
                page.lines.extend(difference.lines);
            }
            cx.documents.get(id).is_some_and(Document::has_conflict)
        });
    cx.quits_when_saved = false;
    cx.open(dialog);
}

fn offer_recovered(recovered: Arc<Recovered>, cx: &mut Context) {
    let mut text = format!("{} had these edits.", recovered.on_disk.path().display());
    if recovered.is_outdated {
        text += " The file has changed since, and those changes show here as taken back.";
    }
    let mut page = Page::new("Unsaved edits from an earlier run");
    page.add(Tone::Prose, text);
    page.lines.extend_from_slice(&recovered.difference.lines);
    let record = recovered.record.clone();
    let dialog = Dialog::new(page)
        // Two earlier runs may have left edits of one kernel, and each must be offered.
        .about(record.display().to_string())
        .button('r', "restore", move |cx| restore(&recovered, cx))
        .button('d', "discard", move |cx| {
            cx.send(Command::Recovery(RecoveryOrder::Discard(record)))
        });
    cx.open(dialog);
}

fn restore(recovered: &Recovered, cx: &mut Context) {
    let id = cx.documents.open(recovered.on_disk.clone());
    if let Some(mut editor) = cx.editor_of(id) {
        editor.replace_text(|document| document.restore(recovered));
    }
    list_unsaved_kernels(cx);
    cx.kernels.select(recovered.on_disk.path());
}
