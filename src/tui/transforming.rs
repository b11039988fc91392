//! Commands that take an argument, and transforms with their previews.

use std::path::PathBuf;

use super::app::{App, Prompt, Tab};
use super::keymap::Action;
use super::overlay::{Choice, Dialog};
use super::tabs::Inspected;
use crate::driver::{Baseline, Proposal, Transform};
use crate::text::Page;
use crate::workspace::Snapshot;
use crate::workspace::live::Errand;

impl App {
    /// Opens the palette on a command that waits for its argument.
    pub fn ask_for_argument(&mut self, action: Action) {
        let name = super::keymap::bindings()
            .find(|binding| binding.action == action)
            .map_or("", |binding| binding.name);
        let own = self
            .list
            .selected()
            .map(|entry| entry.name.as_str())
            .filter(|_| action == Action::Rename);
        self.prompt = Some((
            Prompt::Palette(0),
            format!("{name} {}", own.unwrap_or_default()),
        ));
    }

    /// Returns whether `typed` is such a command.
    pub fn run_with_arguments(&mut self, typed: &str) -> bool {
        let words = shlex::split(typed).unwrap_or_default();
        let own_target = self
            .list
            .selected()
            .and_then(|entry| entry.target().cloned());
        let target = |app: &mut Self, name: &str| {
            name.parse()
                .map_err(|cause: anyhow::Error| app.complain(cause.to_string()))
                .ok()
        };
        match words
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .as_slice()
        {
            ["inspect", file] => self.inspect(Inspected::File(file.into())),
            ["diff", old] => self.compare(Baseline::File(old.into()), None),
            ["diff", old, new] => self.compare(Baseline::File(old.into()), Some(new.into())),
            ["run", sizes @ ..] => self.run_kernel(sizes),
            ["extract", folder] => self.extract(folder.into()),
            ["rename", name] => self.propose(Transform::Rename((*name).to_owned())),
            ["retarget", to] => target(self, to).into_iter().for_each(|to| {
                self.propose(Transform::Retarget {
                    to,
                    keeps_name: false,
                })
            }),
            ["new", name, to] => target(self, to)
                .into_iter()
                .for_each(|to| self.run_errand(Errand::Create((*name).to_owned(), to))),
            ["new", name] => match own_target {
                Some(target) => self.run_errand(Errand::Create(
                    (*name).to_owned(),
                    target.without_features(),
                )),
                None => self.complain("give a target too, as in :new NAME gfx942"),
            },
            _ => return false,
        }
        true
    }

    fn extract(&mut self, folder: PathBuf) {
        let object = &self.tabs.object;
        match object
            .inspection
            .clone()
            .zip(object.rows.get(object.tree.cursor))
            .filter(|_| self.tab == Tab::Object)
        {
            Some((inspection, indices)) => {
                self.run_errand(Errand::Extract(inspection, indices.clone(), folder))
            }
            None => self.inform("select a part in the Object tab first"),
        }
    }

    pub fn lift(&mut self) {
        let is_of_file = self.tab == Tab::Object && self.tabs.inspected != Inspected::Kernel;
        match self
            .tabs
            .object
            .part()
            .and_then(|part| part.kernel())
            .filter(|_| is_of_file)
        {
            Some(kernel) => self.run_errand(Errand::LiftBuilt(kernel.clone())),
            None => self.propose(Transform::Lift),
        }
    }

    fn propose(&mut self, transform: Transform) {
        match self
            .editor
            .as_ref()
            .filter(|editor| editor.on_disk.is_editable() || editor.draft.has_history())
        {
            Some(editor) => {
                self.run_errand(Errand::Propose(editor.draft.snapshot(), transform));
                self.inform("assembling…");
            }
            None => self.inform("there is no kernel that can be changed"),
        }
    }

    pub fn proposed(&mut self, (proposal, preview, from): (Proposal, Page, Snapshot)) {
        self.notice = None;
        let new_path = proposal.new_path().filter(|path| *path != from.path);
        if let Some(taken) = new_path
            .as_ref()
            .filter(|path| self.list.get(path).is_some())
        {
            return self.complain(format!("refused: {} exists", taken.display()));
        }
        let choice = if proposal.has_new_errors() {
            Choice::ApplyBroken
        } else if new_path.is_some() {
            Choice::ApplyAndRename
        } else {
            Choice::Apply
        };
        if self.dialog.is_none() {
            self.dialog = Some(Dialog::new(preview, [Choice::Later, choice]));
            self.proposal = Some((proposal, from.version));
        }
    }

    pub fn apply_proposal(&mut self) {
        let Some((proposal, version)) = self.proposal.take() else {
            return;
        };
        let Some(editor) = self
            .editor
            .as_mut()
            .filter(|editor| editor.draft.version() == version)
        else {
            return self.complain("nothing was applied, since the text changed meanwhile");
        };
        let (from, to) = (editor.draft.path.clone(), proposal.new_path());
        let cursor = proposal
            .result
            .edits
            .iter()
            .rev()
            .fold(editor.assembly.cursor, |at, edit| edit.moved(at));
        editor.replace_all(proposal.result.text);
        if !proposal.result.edits.is_empty() {
            editor.assembly.cursor = editor
                .text()
                .line_start(editor.text().line_of(cursor.min(editor.text().len())));
        }
        if let Some(to) = to.filter(|to| *to != from) {
            editor
                .renames
                .push((editor.draft.depth(), [from, to.clone()]));
            self.rename_file(to);
        }
        self.tab = Tab::Assembly;
        self.inform(format!(
            "{}; {} undoes it",
            proposal.result.summary,
            self.keymap
                .first_key(Action::Edit(super::keymap::Editing::Undo))
        ));
    }

    /// A file must not hold another kernel's name, so the text is saved as the file is renamed.
    pub fn rename_file(&mut self, to: PathBuf) {
        if let Some(editor) = &mut self.editor {
            editor.saves_as = Some(to);
            editor.wants_save = true;
        }
    }

    /// Opens a kernel that we have written, once the list has it.
    pub fn select_arrived(&mut self) {
        if let Some(path) = self.arriving.take_if(|path| self.list.get(path).is_some()) {
            self.list.select(&path);
            (self.tab, self.zoomed) = (Tab::Assembly, false);
        }
    }
}
