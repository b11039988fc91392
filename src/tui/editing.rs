//! Keys that change the text, and typing with its completions.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::{App, Effect, Pane};
use super::editor::{Clip, Editor};
use super::keymap::{Editing, Motion, key_name};
use super::panes::Selecting;
use crate::text::count;
use crate::workspace::live::{Command, Query, pattern_of};

/// Shorter words are completed only on request.
const LEAST_TYPED: usize = 2;
/// Terminals drop more than this, or take long over it.
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;

impl App {
    /// The editor with the focus on it, unless a save of its text would lose bytes.
    fn writable(&mut self) -> Option<&mut Editor> {
        if self
            .editor
            .as_ref()
            .is_some_and(|editor| !editor.on_disk.is_editable() && !editor.draft.has_history())
        {
            self.complain("this file is not UTF-8 text, so it cannot be edited here");
            return None;
        }
        self.focus_cursor();
        self.editor.as_mut()
    }

    /// Runs a change, after which the focus goes where the cursor is.
    pub fn change(&mut self, change: impl FnOnce(&mut Editor)) {
        self.writable().map(change);
        self.focus_cursor();
    }

    fn start_typing(&mut self, first: impl FnOnce(&mut Editor)) {
        let Some(editor) = self.writable() else {
            return;
        };
        editor.end_step();
        first(editor);
        let document = editor.draft.document().clone();
        self.focus_cursor();
        self.is_typing = true;
        if let Some(target) = document
            .summary
            .target
            .clone()
            .filter(|target| self.mnemonics.get(target).is_none_or(Vec::is_empty))
        {
            self.send(Command::Prepare(document, target));
        }
    }

    pub fn edit(&mut self, editing: Editing) {
        // A stray key in the list changes nothing.
        let starts = matches!(
            editing,
            Editing::Insert | Editing::Fix | Editing::Undo | Editing::Redo | Editing::Revert
        );
        if !starts && !self.is_in_code() {
            return;
        }
        match editing {
            Editing::Insert if self.focus == Pane::Problems => {
                self.go_to_problem();
                self.start_typing(|_| {});
            }
            Editing::Insert => self.start_typing(|_| {}),
            Editing::Append => self.start_typing(|editor| {
                editor.code_mut().anchor = None;
                editor.move_by(Motion::LineEnd, 0, false);
            }),
            Editing::LineBelow | Editing::LineAbove => {
                self.start_typing(|editor| editor.open_line(editing == Editing::LineBelow))
            }
            Editing::Select => self
                .editor
                .iter_mut()
                .for_each(|editor| editor.toggle_selecting(Selecting::Characters)),
            Editing::SelectLines => self
                .editor
                .iter_mut()
                .for_each(|editor| editor.toggle_selecting(Selecting::Lines)),
            Editing::SelectAll => self.editor.iter_mut().for_each(Editor::select_all),
            Editing::Copy | Editing::Cut => self.copy(editing == Editing::Cut),
            Editing::Paste if self.clip.text.is_empty() => {
                self.inform("nothing was copied here; paste other text with the terminal's own key")
            }
            Editing::Paste => self.paste(&self.clip.clone()),
            Editing::Delete => self.change(|editor| editor.delete(Motion::Right)),
            Editing::Undo | Editing::Redo => {
                match self
                    .editor
                    .as_mut()
                    .is_some_and(|editor| editor.travel(editing == Editing::Undo))
                {
                    true => {
                        let path = self
                            .editor
                            .as_ref()
                            .and_then(|editor| editor.path_after_travel(editing == Editing::Undo));
                        path.into_iter().for_each(|path| self.rename_file(path));
                        self.focus_cursor();
                    }
                    false => self.inform(if editing == Editing::Undo {
                        "there is nothing to undo"
                    } else {
                        "there is nothing to redo"
                    }),
                }
            }
            Editing::Comment => self.change(Editor::toggle_comment),
            Editing::Indent | Editing::Outdent => {
                self.change(|editor| editor.shift(editing == Editing::Indent))
            }
            Editing::Complete => {
                self.start_typing(|_| {});
                self.complete(true);
            }
            Editing::Fix => self.start_fix(),
            Editing::Revert => self
                .editor
                .iter_mut()
                .filter(|editor| editor.draft.is_modified())
                .for_each(|editor| editor.reload(editor.on_disk.clone())),
        }
        if !self.is_typing {
            self.editor.iter_mut().for_each(Editor::end_step);
        }
    }

    fn copy(&mut self, cuts: bool) {
        let Some(editor) = (if cuts {
            self.writable()
        } else {
            self.editor.as_mut()
        }) else {
            return;
        };
        self.clip = editor.copy(cuts);
        self.focus_cursor();
        let (text, lines) = (self.clip.text.clone(), self.clip.text.lines().count());
        let reach = if text.len() > MAX_CLIPBOARD_BYTES {
            ", too much for the terminal's clipboard"
        } else {
            ""
        };
        let amount = if lines > 1 || self.clip.is_lines {
            count(lines, "line")
        } else {
            count(text.chars().count(), "character")
        };
        self.inform(format!(
            "{} {amount}{reach}",
            if cuts { "cut" } else { "copied" }
        ));
        self.effects
            .extend(reach.is_empty().then_some(Effect::Copy(text)));
    }

    pub fn paste(&mut self, clip: &Clip) {
        self.completion = None;
        self.change(|editor| editor.paste(clip));
    }

    /// Reads `s/pattern/text/` for the selection or the line, and `%s/pattern/text/` for the file.
    /// Returns whether `typed` is such a command.
    pub fn replace(&mut self, typed: &str) -> bool {
        let Some(rest) = typed.trim_start_matches('%').strip_prefix("s/") else {
            return false;
        };
        let parts: Vec<String> = rest
            .replace("\\\\", "\u{1}")
            .replace("\\/", "\0")
            .split('/')
            .map(|part| part.replace('\0', "/").replace('\u{1}', "\\\\"))
            .collect();
        let (pattern, replacement) = match parts.as_slice() {
            [pattern, replacement, flags @ ..]
                if !pattern.is_empty() && matches!(flags.concat().as_str(), "" | "g") =>
            {
                (pattern_of(pattern), replacement.clone())
            }
            _ => {
                self.complain(r"write it like %s/pattern/text/, with \/ for a slash");
                return true;
            }
        };
        match (pattern, self.writable()) {
            (Err(error), _) => self.complain(format!(
                "that is no regular expression: {}",
                error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
            )),
            (Ok(pattern), Some(editor)) => {
                let within = match editor.selected() {
                    _ if typed.starts_with('%') => {
                        vec![crate::text::Span::new(0, editor.text().len())]
                    }
                    none if none.is_empty() => vec![editor.text().line_span(editor.line())],
                    selected => selected,
                };
                let snapshot = editor.draft.snapshot();
                self.send(Command::Ask(
                    snapshot,
                    Query::Replace {
                        pattern,
                        replacement,
                        within,
                    },
                ));
            }
            _ => {}
        }
        true
    }

    /// After more names have become known.
    pub fn complete_again(&mut self) {
        if let Some(is_asked) = self
            .completes
            .filter(|_| self.is_typing && self.completion.is_none())
        {
            self.complete(is_asked);
        }
    }

    fn complete(&mut self, is_asked: bool) {
        self.completes = Some(is_asked);
        let Some(editor) = &self.editor else { return };
        let mnemonics = editor
            .draft
            .document()
            .summary
            .target
            .as_ref()
            .and_then(|target| self.mnemonics.get(target));
        let completion = editor
            .draft
            .completion(editor.cursor(), mnemonics.map_or(&[], Vec::as_slice));
        let next = editor.text().slice(crate::text::Span::new(
            editor.cursor(),
            editor.text().after(editor.cursor()),
        ));
        let starts_value = editor.in_config
            && editor.text().slice(crate::text::Span::new(
                editor.cursor().saturating_sub(completion.typed + 2),
                editor.cursor() - completion.typed,
            )) == ": ";
        let is_due = (completion.typed >= LEAST_TYPED || starts_value)
            && !next.starts_with(crate::asm::is_symbol_char);
        let adds_nothing = completion
            .choices
            .iter()
            .all(|choice| choice.text.len() == completion.typed);
        if is_asked && completion.choices.is_empty() {
            self.inform("nothing completes this");
        }
        self.completion = (!completion.choices.is_empty()
            && (is_asked || (is_due && !adds_nothing)))
            .then_some((completion, 0, is_asked));
    }

    /// Returns whether the key was the list's.
    fn on_completion_key(&mut self, name: &str) -> bool {
        let Some((completion, chosen, is_chosen)) = &mut self.completion else {
            return false;
        };
        let all = completion.choices.len();
        match name {
            "down" | "ctrl-n" => (*chosen, *is_chosen) = ((*chosen + 1) % all, true),
            "up" | "ctrl-p" => (*chosen, *is_chosen) = ((*chosen + all - 1) % all, true),
            // Enter breaks the line unless the user has turned to the list.
            "tab" | "enter" if name == "tab" || *is_chosen => {
                let (typed, text) = (completion.typed, completion.choices[*chosen].text.clone());
                self.change(|editor| editor.retype(typed, &text));
                self.completion = None;
                if text.ends_with(": ") {
                    self.complete(false);
                }
            }
            _ => return false,
        }
        true
    }

    /// Returns whether the key was used. The others do what they are bound to.
    pub fn on_typing_key(&mut self, key: KeyEvent) -> bool {
        let name = key_name(key);
        self.completes = None;
        if self.on_completion_key(&name) {
            return true;
        }
        let was_completing = self.completion.take().is_some();
        let has_selection = self
            .editor
            .as_ref()
            .is_some_and(|editor| !editor.selected().is_empty());
        match (name.as_str(), key.code) {
            ("esc", _) => self.is_typing = false,
            ("enter" | "ctrl-j", _) => self.change(Editor::break_line),
            ("tab", _) if has_selection => self.edit(Editing::Indent),
            ("tab", _) => self.change(Editor::type_indent),
            ("shift-tab", _) => self.edit(Editing::Outdent),
            ("ctrl-w", _) => self.change(|editor| editor.delete(Motion::WordLeft)),
            ("backspace" | "ctrl-h", _) => {
                self.change(|editor| editor.delete(Motion::Left));
                if was_completing {
                    self.complete(false);
                }
            }
            (_, KeyCode::Char(c))
                if !key
                    .modifiers
                    .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
            {
                self.change(|editor| editor.type_text(c.encode_utf8(&mut [0; 4])));
                self.complete(false);
            }
            _ => return false,
        }
        if !self.is_typing {
            self.editor.iter_mut().for_each(Editor::end_step);
        }
        true
    }
}
