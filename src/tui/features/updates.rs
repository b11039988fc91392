//! Keeps the kernels and the documents in step with the background and with the selection.

use std::path::Path;
use std::sync::Arc;

use super::files::{ask_about_conflict, list_unsaved_kernels};
use crate::kernel::name_of;
use crate::store::SaveError;
use crate::tui::context::{Context, Destination, Focus};
use crate::tui::tabs;
use crate::workspace::live::{ClientEnd, Command, Saved, Update};
use crate::workspace::{Document, DocumentId, DraftResult, Parsed, Reread, Version};

pub fn apply_update(update: Update, cx: &mut Context) {
    match update {
        Update::Listed(kernels) => {
            cx.kernels.set(kernels);
            list_unsaved_kernels(cx);
            if cx.kernels.entries().is_empty() {
                cx.opening.destination = None;
            }
        }
        Update::Renamed { from, to } => follow_rename(&from, &to, cx),
        Update::Summarized(summary) => cx.kernels.set_summary(summary),
        Update::Checking(path) => cx.kernels.set_checking(&path),
        Update::Checked(path, checked) => {
            cx.kernels.set_checked(&path, checked);
            give_check_to_document(&path, cx);
        }
        Update::IncludesChanged(path) => {
            cx.kernels.set_last_test(&path, None);
            if let Some(document) = cx.documents.find_mut(&path) {
                document.invalidate_results();
            }
        }
        Update::LastRun(kernel, results)
        | Update::ClientEnded(ClientEnd::Ran { kernel, results }) => {
            cx.kernels.set_last_run(&kernel, *results)
        }
        Update::Opened(file) => show_file(file, cx),
        Update::Draft {
            document,
            version,
            result,
        } => add_result(document, version, result, cx),
        Update::Saved(saved) => finish_save(&saved, cx),
        Update::Answered(id, answer) => cx.requests.deliver(id, answer),
        Update::BuildEnded(Some(report)) => cx.kernels.set_build_errors(&report.diagnostics),
        Update::Trouble(text) => cx.complain(text),
        _ => {}
    }
}

fn follow_rename(from: &Path, to: &Path, cx: &mut Context) {
    if cx.documents.rename(from, to) {
        cx.kernels.follow_rename(from, to);
    }
}

fn give_check_to_document(path: &Path, cx: &mut Context) {
    if let Some(document) = cx.documents.find_mut(path)
        && let Some(entry) = cx.kernels.get(path)
        && let Some(summary) = &entry.summary
        && let Some(checked) = &entry.checked
    {
        let beyond_summary = checked.clone().without(&summary.diagnostics);
        document.add_check_of_file(summary.revision, beyond_summary);
    }
}

/// The file has been read, for the first time or again.
fn show_file(file: Arc<Parsed>, cx: &mut Context) {
    let path = file.path().to_owned();
    if cx.opening.requested.as_ref() != Some(&path) {
        return;
    }
    let was_open = cx.documents.find(&path).is_some();
    let id = cx.documents.open(file.clone());
    cx.show(Some(id));
    if was_open
        && let Some(mut editor) = cx.editor()
        && editor.read_again(file) == Reread::Conflict
    {
        ask_about_conflict(id, cx);
    }
    give_check_to_document(&path, cx);
    match cx.opening.destination.take() {
        Some(Destination::Line(line)) => cx.go_to(line, 1),
        Some(Destination::Cursor) => cx.focus_cursor(),
        None => {}
    }
}

fn add_result(id: DocumentId, version: Version, result: DraftResult, cx: &mut Context) {
    // A new parse may move the border between config and assembly over the cursor.
    let is_new_parse = matches!(result, DraftResult::Parsed(_));
    if let DraftResult::Tested(verdict) = &result
        && let Some(document) = cx.documents.get_mut(id)
        && document.version() == version
    {
        let last_test = (document.parsed().summary.revision, verdict.status);
        cx.kernels.set_last_test(&verdict.file, Some(last_test));
    }
    let Some(mut editor) = cx.editor_of(id) else {
        return;
    };
    editor.document.add_result(version, result);
    editor.follow_cursor();
    if is_new_parse && cx.is_in_text() {
        cx.focus_cursor();
    }
}

fn finish_save(saved: &Saved, cx: &mut Context) {
    let Some(document) = cx.documents.get_mut(saved.document) else {
        return;
    };
    document.finish_save(saved);
    let path = document.path().to_owned();
    let Err(error) = &saved.result else {
        cx.inform(format!("saved {}", saved.path.display()));
        if saved.path != path {
            follow_rename(&path, &saved.path, cx);
        }
        return;
    };
    cx.quits_when_saved = false;
    cx.complain(format!(
        "not saved, since {error}; your edits of {} are kept",
        name_of(&path)
    ));
    // Reading the file again shows the difference, and asks what to do.
    if matches!(error, SaveError::Changed) {
        cx.kernels.select(&path);
        cx.send(Command::Open(path));
    }
}

/// Brings the selected kernel to the screen, and the focus to where it can be.
pub fn follow_selection(cx: &mut Context) {
    if let Some(path) = cx
        .opening
        .new_kernel
        .take_if(|path| cx.kernels.get(path).is_some())
    {
        cx.kernels.select(&path);
        cx.screen.tab = &tabs::assembly::TAB;
        cx.screen.is_zoomed = false;
    }
    if cx.kernels.selected != cx.opening.requested {
        request_selected(cx);
    }
    // A kernel that has been edited is still open, and need not wait for its file.
    if let Some(path) = &cx.opening.requested
        && let Some(document) = cx.documents.find(path)
    {
        cx.show(Some(document.id()));
    }
    if cx.has_focus(Focus::Config) && cx.document().is_some() && !cx.has_config() {
        cx.screen.focus = Focus::Tabs;
    }
    if !cx.is_in_text() {
        cx.is_typing = false;
    }
    if cx.document().is_some_and(Document::has_all_results)
        && let Some(action) = cx.deferred.take()
    {
        cx.run(action);
    }
}

fn request_selected(cx: &mut Context) {
    if let Some(old) = cx.opening.requested.take() {
        cx.send(Command::Close(old));
    }
    let Some(path) = cx.kernels.selected.clone() else {
        cx.opening.destination = None;
        cx.show(None);
        return;
    };
    cx.opening.requested = Some(path.clone());
    cx.send(Command::Open(path));
}
