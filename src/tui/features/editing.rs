//! The keys that change the text or the selection, and typing.

use super::completing::{Completer, SUGGEST, Trigger};
use crate::text::count;
use crate::tui::actions::{Action, Editing, Motion};
use crate::tui::component::{Component, Handled};
use crate::tui::context::{Context, Effect, Focus};
use crate::tui::editor::{Clip, Editor, Selecting, Shape};
use crate::tui::keymap::Key;
use crate::workspace::Document;
use crate::workspace::live::Update;

/// Terminals drop more than this, or take long over it.
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;

pub const NOTHING_COPIED: &str =
    "nothing was copied here; paste other text with the terminal's own key";

#[derive(Default)]
pub struct TextEditing {
    completer: Completer,
    was_typing: bool,
}

fn stop_typing(cx: &mut Context) {
    cx.is_typing = false;
    end_step(cx);
}

fn end_step(cx: &mut Context) {
    if let Some(editor) = cx.editor() {
        editor.document.end_step();
    }
}

/// Returns whether there was a selection.
fn clear_selection(cx: &mut Context) -> bool {
    cx.editor()
        .is_some_and(|editor| editor.view.active_mut().anchor.take().is_some())
}

fn select(editing: Editing, cx: &mut Context) {
    let Some(editor) = cx.editor() else { return };
    let window = editor.view.active_mut();
    match editing {
        Editing::Select => window.toggle_selection(Selecting::Characters),
        Editing::SelectLines => window.toggle_selection(Selecting::Lines),
        _ => window.select_all(editor.document.text()),
    }
}

fn undo(cx: &mut Context) {
    if cx.editor().is_some_and(|mut editor| editor.undo()) {
        cx.focus_cursor();
    } else {
        cx.inform("there is nothing to undo");
    }
}

fn redo(cx: &mut Context) {
    if cx.editor().is_some_and(|mut editor| editor.redo()) {
        cx.focus_cursor();
    } else {
        cx.inform("there is nothing to redo");
    }
}

fn revert(cx: &mut Context) {
    if let Some(mut editor) = cx.editor()
        && editor.document.is_modified()
    {
        editor.replace_text(Document::revert);
    }
}

impl TextEditing {
    /// A key that this leaves alone does what it is bound to.
    pub fn on_typed_key(&mut self, key: &Key, cx: &mut Context) -> Handled {
        if let Some(character) = key.character {
            cx.change(|editor| editor.type_text(&character.to_string()));
            self.completer.complete(Trigger::Typing, cx);
            return Handled::Yes;
        }
        match key.name.as_str() {
            "esc" => stop_typing(cx),
            "enter" | "ctrl-j" => _ = cx.change(|editor| editor.break_line()),
            "tab" if cx.has_selection() => self.edit(Editing::Indent, cx),
            "tab" => _ = cx.change(|editor| editor.type_indent()),
            "shift-tab" => self.edit(Editing::Outdent, cx),
            "ctrl-w" => _ = cx.change(|editor| editor.delete(Motion::WordLeft)),
            "backspace" | "ctrl-h" => _ = cx.change(|editor| editor.delete(Motion::Left)),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn start_typing(cx: &mut Context, first: impl FnOnce(&mut Editor<'_>)) {
        end_step(cx);
        if cx.change(first).is_some() {
            cx.is_typing = true;
        }
    }

    fn edit(&mut self, editing: Editing, cx: &mut Context) {
        match editing {
            Editing::Insert => {
                if cx.has_focus(Focus::Problems) {
                    cx.go_to_problem();
                }
                Self::start_typing(cx, |_| {});
            }
            Editing::Undo => undo(cx),
            Editing::Redo => redo(cx),
            Editing::Revert => revert(cx),
            // A stray key in another pane changes nothing.
            _ if !cx.is_in_text() => {}
            Editing::Append => Self::start_typing(cx, |editor| {
                editor.view.active_mut().anchor = None;
                editor.move_cursor(Motion::LineEnd);
            }),
            Editing::LineBelow => Self::start_typing(cx, |editor| editor.open_line_below()),
            Editing::LineAbove => Self::start_typing(cx, |editor| editor.open_line_above()),
            Editing::Complete => {
                Self::start_typing(cx, |_| {});
                self.completer.complete(Trigger::Request, cx);
            }
            Editing::Select | Editing::SelectLines | Editing::SelectAll => select(editing, cx),
            Editing::Yank => {
                if let Some(mut editor) = cx.editor() {
                    keep_clip(editor.copy(), "copied", cx);
                }
            }
            Editing::Cut => {
                if let Some(clip) = cx.change(|editor| editor.cut()) {
                    keep_clip(clip, "cut", cx);
                }
            }
            Editing::Paste if cx.clip.text.is_empty() => cx.inform(NOTHING_COPIED),
            Editing::Paste => {
                let clip = cx.clip.clone();
                cx.change(|editor| editor.paste(&clip));
            }
            Editing::Delete => _ = cx.change(|editor| editor.delete(Motion::Right)),
            Editing::Comment => _ = cx.change(|editor| editor.toggle_comment()),
            Editing::Indent => _ = cx.change(|editor| editor.indent()),
            Editing::Outdent => _ = cx.change(|editor| editor.outdent()),
        }
        if !cx.is_typing {
            end_step(cx);
        }
    }
}

/// Keeps what was copied or cut, here and on the terminal's clipboard.
pub fn keep_clip(clip: Clip, verb: &str, cx: &mut Context) {
    let lines = clip.text.lines().count();
    let amount = if clip.shape == Shape::Lines || lines > 1 {
        count(lines, "line")
    } else {
        count(clip.text.chars().count(), "character")
    };
    if clip.text.len() > MAX_CLIPBOARD_BYTES {
        cx.inform(format!(
            "{verb} {amount}, too much for the terminal's clipboard"
        ));
    } else {
        cx.inform(format!("{verb} {amount}"));
        cx.effects.push(Effect::Copy(clip.text.clone()));
    }
    cx.clip = clip;
}

impl Component for TextEditing {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::Edit(editing) => self.edit(editing, cx),
            SUGGEST => self.completer.complete(Trigger::Typing, cx),
            Action::Cancel if cx.has_selection() => self.edit(Editing::Yank, cx),
            Action::Cancel if cx.is_typing => stop_typing(cx),
            Action::Back => {
                return if clear_selection(cx) {
                    Handled::Yes
                } else {
                    Handled::No
                };
            }
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        if let Update::Draft { .. } = update {
            self.completer.note_new_names();
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if cx.is_typing && !self.was_typing {
            self.completer.prepare(cx);
        }
        self.was_typing = cx.is_typing;
        self.completer.settle(cx);
    }
}
