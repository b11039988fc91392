//! Nothing is lost: saving, files that change under edits, quitting, and text left by an earlier run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::app::{App, Effect};
use super::editor::Editor;
use super::keymap::Action;
use super::overlay::{Choice, Dialog};
use crate::kernel::name_of;
use crate::store::Key as Revision;
use crate::text::{Page, Tone, count};
use crate::workspace::live::{Command, Query, Recovery, SaveError};
use crate::workspace::{Document, ShortName, Version};

impl App {
    pub fn unsaved(&self) -> impl Iterator<Item = &Editor> {
        self.editors().filter(|editor| editor.draft.is_modified())
    }

    /// A kernel with unsaved edits stays in the list when its file is gone.
    pub fn set_kernels(&mut self, mut kernels: Vec<(PathBuf, ShortName)>) {
        let mut gone: Vec<PathBuf> = self
            .unsaved()
            .map(|editor| editor.draft.path.clone())
            .collect();
        gone.retain(|path| kernels.iter().all(|(listed, _)| listed != path));
        if let Some(path) = gone.first() {
            self.complain(format!(
                "{} was deleted or excluded; {} saves your edits",
                path.display(),
                self.keymap.first_key(Action::Save)
            ));
        }
        kernels.extend(gone.into_iter().map(|path| {
            (
                path.clone(),
                ShortName::for_all(&[name_of(&path)]).remove(0),
            )
        }));
        self.destination.take_if(|_| kernels.is_empty());
        self.list.set(kernels);
        self.select_arrived();
    }

    pub fn renamed(&mut self, from: &Path, to: PathBuf) {
        // A path has one editor. Moved over another's, these edits stay under their old name.
        let is_shown = self
            .editor
            .as_ref()
            .is_some_and(|shown| shown.draft.is_of(&to));
        if self.editor_of(from).is_some()
            && (is_shown || self.unsaved().any(|other| other.draft.is_of(&to)))
        {
            return;
        }
        self.parked
            .retain(|path, other| *path != to || other.draft.is_modified());
        if let Some(editor) = self.editor_of_mut(from) {
            (editor.draft.path, editor.kept) = (to.clone(), None);
            editor.draft.touch();
            self.effects
                .push(Effect::Keep(Recovery::Forget(from.to_owned())));
        }
        if let Some(editor) = self.parked.remove(from) {
            self.parked.insert(to.clone(), editor);
        }
        self.list.follow_rename(from, to);
    }

    /// The file was read, for the first time or again.
    pub fn opened(&mut self, document: Arc<Document>) {
        if self.requested.as_deref() != Some(document.path()) {
            return;
        }
        self.unpark();
        match self
            .editor
            .as_mut()
            .filter(|shown| shown.draft.is_of(document.path()))
        {
            None => self.show(Some(Editor::new(document.clone()))),
            Some(editor)
                if document.summary.revision == editor.draft.base()
                    && editor.draft.has_history() =>
            {
                if !document.has_settings_of(&editor.on_disk) {
                    editor.draft.touch();
                }
                (editor.on_disk, editor.has_conflict) = (document.clone(), false);
            }
            Some(editor) if !editor.draft.is_modified() => editor.reload(document.clone()),
            // A save would write it again.
            Some(_) if document.is_missing() => {}
            Some(editor) => {
                let is_news = !editor.has_conflict
                    || editor.on_disk.summary.revision != document.summary.revision;
                (editor.on_disk, editor.has_conflict) = (document.clone(), true);
                if is_news {
                    self.ask_about_conflict();
                }
            }
        }
        self.take_in_check(document.path());
        match self.destination.take() {
            Some(Some(line)) => self.go_to(line, 1),
            Some(None) => self.focus_cursor(),
            None => {}
        }
    }

    /// Passes what the list knows of a file on to its editor.
    pub fn take_in_check(&mut self, path: &Path) {
        let known = self
            .list
            .get(path)
            .and_then(|entry| entry.summary.as_ref().zip(entry.checked.clone()));
        let known = known
            .map(|(summary, checked)| (summary.revision, checked.without(&summary.diagnostics)));
        if let Some(((revision, checked), editor)) = known.zip(self.editor_of_mut(path)) {
            editor.draft.take_in_saved(revision, checked);
        }
        self.problems_are_stale = true;
    }

    fn ask_about_conflict(&mut self) {
        let Some(editor) = &self.editor else { return };
        let mut page = Page::new("The file changed on disk");
        page.add(
            Tone::Prose,
            format!(
                "{} changed under your unsaved edits. Lines with - are on disk, and those with + are yours.",
                editor.draft.path.display()
            ),
        );
        self.send(Command::Ask(
            editor.draft.snapshot(),
            Query::Difference(editor.on_disk.clone()),
        ));
        self.dialog = Some(Dialog::new(
            page,
            [Choice::Later, Choice::KeepMine, Choice::TakeDisk],
        ));
        (self.quits_when_saved, self.completion) = (false, None);
    }

    pub fn save(&mut self, all: bool) {
        let has_conflict = self
            .editor
            .as_ref()
            .is_some_and(|shown| shown.has_conflict && shown.draft.is_modified());
        let (shown, others) = (
            self.editor.iter_mut().filter(|_| !has_conflict),
            self.parked.values_mut().filter(|_| all),
        );
        let modified = shown
            .chain(others)
            .filter(|editor| editor.draft.is_modified());
        let saved = modified.map(|editor| editor.wants_save = true).count();
        if has_conflict {
            self.ask_about_conflict();
        } else if saved == 0 {
            self.inform("there is nothing to save");
        }
    }

    pub fn saved(&mut self, path: &Path, version: Version, result: Result<Revision, SaveError>) {
        let Some(editor) = self.editor_of_mut(path) else {
            return;
        };
        let written = editor.saving.take().flatten();
        editor.wants_save &= result.is_ok();
        match result {
            Ok(revision) => {
                editor.draft.set_base(revision, Some(version));
                (editor.on_disk, editor.kept) = (written.unwrap_or(editor.on_disk.clone()), None);
                self.inform(format!("saved {}", path.display()));
            }
            Err(error) => {
                self.quits_when_saved = false;
                self.complain(format!(
                    "not saved, since {error}; your edits of {} are kept",
                    name_of(path)
                ));
                // Reading it again shows the difference, and asks.
                if matches!(error, SaveError::Changed) {
                    self.list.select(path);
                    self.requested = None;
                }
            }
        }
    }

    pub fn quit(&mut self) {
        let unsaved: Vec<String> = self
            .unsaved()
            .map(|editor| editor.draft.path.display().to_string())
            .collect();
        if unsaved.is_empty()
            || self
                .unsaved()
                .all(|editor| editor.wants_save || editor.saving.is_some())
        {
            self.quits_when_saved = true;
            return;
        }
        let title = format!("Unsaved edits in {}", count(unsaved.len(), "kernel"));
        let page = Page {
            title,
            lines: unsaved.into_iter().map(|path| (Tone::Path, path)).collect(),
            ..Page::default()
        };
        self.dialog = Some(Dialog::new(
            page,
            [Choice::Later, Choice::SaveAndQuit, Choice::QuitUnsaved],
        ));
    }

    pub fn choose(&mut self, choice: Choice) {
        let was_recovery = self
            .dialog
            .take()
            .is_some_and(|dialog| dialog.choices.contains(&Choice::Restore));
        let recovered = self.recovered.pop_front_if(|_| was_recovery);
        match (choice, &mut self.editor, recovered) {
            (Choice::KeepMine, Some(editor), _) => {
                editor.draft.set_base(editor.on_disk.file_hash(), None);
                (editor.has_conflict, editor.wants_save) = (false, true);
            }
            (Choice::TakeDisk, Some(editor), _) => editor.reload(editor.on_disk.clone()),
            (Choice::Restore, _, Some(recovered)) => {
                let (path, is_missing) = (
                    recovered.on_disk.path().to_owned(),
                    recovered.on_disk.is_missing(),
                );
                if self.editor_of(&path).is_none() {
                    self.parked
                        .insert(path.clone(), Editor::new(recovered.on_disk));
                }
                self.editor_of_mut(&path)
                    .into_iter()
                    .zip([recovered.text])
                    .for_each(|(editor, text)| editor.replace_all(text));
                self.set_kernels(
                    self.list
                        .entries()
                        .iter()
                        .map(|entry| (entry.path.clone(), entry.short_name.clone()))
                        .collect(),
                );
                self.list.select(&path);
                if is_missing {
                    self.list.checked(&path, Default::default());
                }
                self.keep_unsaved();
                self.effects
                    .push(Effect::Keep(Recovery::Discard(recovered.file)));
            }
            (Choice::Discard, _, Some(recovered)) => self
                .effects
                .push(Effect::Keep(Recovery::Discard(recovered.file))),
            (Choice::SaveAndQuit, ..) => {
                self.quits_when_saved = true;
                self.save(true);
            }
            (Choice::Apply | Choice::ApplyAndRename | Choice::ApplyBroken, ..) => {
                self.apply_proposal()
            }
            (Choice::QuitUnsaved, ..) => self.discard_and_quit(),
            _ => {}
        }
    }

    pub fn discard_and_quit(&mut self) {
        let editors = self
            .editor
            .take()
            .into_iter()
            .chain(std::mem::take(&mut self.parked).into_values());
        self.effects
            .extend(editors.map(|editor| Effect::Keep(Recovery::Forget(editor.draft.path))));
        self.effects.push(Effect::Quit);
    }

    fn keep_unsaved(&mut self) {
        for editor in self
            .editor
            .iter_mut()
            .chain(self.parked.values_mut())
            .filter(|editor| editor.draft.has_history())
        {
            let state = (editor.draft.version(), editor.draft.is_modified());
            if editor.kept.replace(state) != Some(state) {
                self.effects
                    .push(Effect::Keep(Recovery::Keep(editor.draft.snapshot())));
            }
        }
    }

    pub fn settle_files(&mut self) {
        self.keep_unsaved();
        // One save at a time, since each says what the file must hold before it.
        for editor in self.editor.iter_mut().chain(self.parked.values_mut()) {
            if editor.saving.is_none() && std::mem::take(&mut editor.wants_save) {
                let snapshot = editor.draft.snapshot();
                editor.saving = Some(snapshot.document.clone());
                let command = match editor.saves_as.take().filter(|to| *to != snapshot.path) {
                    Some(to) => Command::SaveAs(snapshot, to),
                    None => Command::Save(snapshot),
                };
                self.effects.push(Effect::Live(command));
            }
        }
        let is_asking_to_quit = self
            .dialog
            .as_ref()
            .is_some_and(|dialog| dialog.choices.contains(&Choice::QuitUnsaved));
        if (self.quits_when_saved || is_asking_to_quit) && self.unsaved().next().is_none() {
            self.effects.push(Effect::Quit);
        }
        self.quits_when_saved =
            self.quits_when_saved && self.editors().any(|editor| editor.saving.is_some());
        if let Some(recovered) = self
            .recovered
            .front()
            .filter(|_| self.dialog.is_none() && self.list.is_loaded())
        {
            let mut page = Page::new("Unsaved edits from an earlier run");
            let remark = if recovered.is_outdated {
                " The file has changed since, and those changes show here as taken back."
            } else {
                ""
            };
            page.add(
                Tone::Prose,
                format!(
                    "{} had these edits.{remark}",
                    recovered.on_disk.path().display()
                ),
            );
            page.lines
                .extend(recovered.difference.lines.iter().cloned());
            self.dialog = Some(Dialog::new(
                page,
                [Choice::Later, Choice::Restore, Choice::Discard],
            ));
        }
    }
}
