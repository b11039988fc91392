//! Changes the shown kernel after a preview: lifting, retargeting, renaming and recomputing waits.
//! Also makes a new one.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::asm::word_at;
use crate::driver::{Proposal, Transform};
use crate::isa::Target;
use crate::text::Page;
use crate::tui::actions::{Action, Editing};
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::editor::Editor;
use crate::tui::overlays::{Dialog, ask_for_arguments};
use crate::tui::requests::Awaited;
use crate::tui::tabs;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Command, Request};

const TEXT_CHANGED: &str = "nothing was applied, since the text changed meanwhile";

/// More edits than this would hold up the screen, so the whole text is replaced.
const MAX_SINGLE_EDITS: usize = 2000;

#[derive(Default)]
pub struct Transforms {
    answer: Awaited,
    /// The text that the awaited proposal is made from.
    version: Option<Version>,
}

/// Says that a kernel was written, and opens it once the list has it.
pub fn open_new_kernel(path: PathBuf, cx: &mut Context) {
    cx.inform(format!("wrote {}", path.display()));
    cx.send(Command::Add(path.clone()));
    cx.opening.new_kernel = Some(path);
}

fn selected_lines(cx: &Context) -> Option<RangeInclusive<usize>> {
    cx.shown()?.selected_lines()
}

fn target_of_selected(cx: &Context) -> Result<Target> {
    let target = cx.kernels.selected().and_then(|entry| entry.target());
    let target = target.context("give a target too, as in :new NAME gfx942")?;
    Ok(target.without_features())
}

impl Transforms {
    fn propose(&mut self, transform: Transform, cx: &mut Context) {
        let Some(document) = cx.document().filter(|document| document.is_editable()) else {
            cx.inform("there is no kernel that can be changed");
            return;
        };
        self.version = Some(document.version());
        self.answer = cx.request(Request::Propose(document.snapshot(), transform));
        cx.inform("assembling…");
    }

    fn retarget(&mut self, target: &str, cx: &mut Context) {
        match target.parse() {
            Ok(to) => self.propose(
                Transform::Retarget {
                    to,
                    keeps_name: false,
                },
                cx,
            ),
            Err(error) => cx.complain(error.to_string()),
        }
    }

    fn rename_symbol(&mut self, to: Option<&str>, cx: &mut Context) {
        let Some(shown) = cx.shown() else { return };
        let line = shown.text().line(shown.line());
        let word = word_at(
            &line,
            shown.cursor() - shown.text().line_start(shown.line()),
        );
        let from = line[word.range()].to_owned();
        match to {
            _ if from.is_empty() => cx.inform("put the cursor on a symbol first"),
            Some(to) => self.propose(
                Transform::RenameSymbol {
                    from,
                    to: to.to_owned(),
                },
                cx,
            ),
            None => ask_for_arguments(Action::RenameSymbol, &from, cx),
        }
    }

    fn create(&mut self, name: &str, target: Result<Target>, cx: &mut Context) {
        match target {
            Ok(target) => {
                self.answer = cx.request(Request::NewKernel {
                    name: name.to_owned(),
                    target,
                })
            }
            Err(error) => cx.complain(error.to_string()),
        }
    }
}

impl Component for Transforms {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match (action, arguments) {
            (Action::Lift, _) => self.propose(Transform::Lift, cx),
            (Action::Retarget, [target]) => self.retarget(target, cx),
            (Action::Rename, &[name]) => self.propose(Transform::Rename(name.to_owned()), cx),
            (Action::Rename, _) => {
                let name = cx.kernels.selected().map(|entry| entry.name.clone());
                ask_for_arguments(action, &name.unwrap_or_default(), cx);
            }
            (Action::Rewait, _) => self.propose(Transform::Rewait(selected_lines(cx)), cx),
            (Action::RenameSymbol, [_, _, ..]) => cx.complain("give one name, without blanks"),
            (Action::RenameSymbol, _) => self.rename_symbol(arguments.first().copied(), cx),
            (Action::New, [name]) => self.create(name, target_of_selected(cx), cx),
            (Action::New, [name, target]) => self.create(name, target.parse(), cx),
            (Action::Retarget | Action::New, _) => ask_for_arguments(action, "", cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        match self.answer.take() {
            Some(Ok(Answer::Proposal { proposal, preview })) => match self.version {
                Some(version) if cx.is_showing(version) => offer(*proposal, preview, version, cx),
                _ => cx.complain(TEXT_CHANGED),
            },
            Some(Ok(Answer::WroteKernel(path))) => open_new_kernel(path, cx),
            Some(Err(error)) => cx.complain(error.to_string()),
            _ => {}
        }
    }
}

/// The path that the proposal gives the shown kernel's file, if that is another one.
fn new_path(proposal: &Proposal, cx: &Context) -> Option<PathBuf> {
    let old = cx.document()?.path();
    proposal.new_path().filter(|new| new != old)
}

fn offer(proposal: Proposal, preview: Page, version: Version, cx: &mut Context) {
    cx.notice = None;
    if proposal.changes_nothing() {
        let result = proposal.result;
        return cx.inform(result.warnings.into_iter().next().unwrap_or(result.summary));
    }
    let new_path = new_path(&proposal, cx);
    if let Some(path) = &new_path
        && cx.kernels.get(path).is_some()
    {
        cx.complain(format!("refused: {} exists", path.display()));
        return;
    }
    let (key, label) = if proposal.has_new_errors() {
        ('f', "apply it with these errors")
    } else if new_path.is_some() {
        ('a', "apply, rename the file and save")
    } else {
        ('a', "apply")
    };
    cx.open(Dialog::new(preview).button(key, label, move |cx| apply(&proposal, version, cx)));
}

fn apply(proposal: &Proposal, version: Version, cx: &mut Context) {
    if !cx.is_showing(version) {
        cx.complain(TEXT_CHANGED);
        return;
    }
    let new_path = new_path(proposal, cx);
    let Some(mut editor) = cx.editor() else {
        return;
    };
    replace_text(&mut editor, proposal);
    if let Some(path) = new_path {
        editor.document.rename_with_last_step(path);
    }
    cx.screen.tab = &tabs::assembly::TAB;
    let undo = cx.key_for(Action::Edit(Editing::Undo));
    cx.inform(format!("{}; {undo} undoes it", proposal.result.summary));
}

/// The cursor stays on its instruction where the edits are known, and else on its line.
fn replace_text(editor: &mut Editor<'_>, proposal: &Proposal) {
    let result = &proposal.result;
    if result.edits.is_empty() {
        return editor.replace_text(|document| document.replace_all(&result.text));
    }
    if result.edits.len() <= MAX_SINGLE_EDITS {
        return editor.apply(&result.edits);
    }
    let mut cursor = editor.view.assembly.cursor;
    editor.replace_text(|document| document.replace_all(&result.text));
    for edit in &result.edits {
        cursor = edit.moved(cursor);
    }
    let text = editor.document.text();
    let line = text.line_of(cursor.min(text.len()));
    editor.view.assembly.set_cursor(text.line_start(line));
}
