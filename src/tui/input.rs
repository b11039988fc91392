//! Keys and the prompt, turned into actions.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::layout::Rect;

use super::app::{App, Pane, Prompt};
use super::editor::Clip;
use super::keymap::{Action, Lookup, key_name};
use super::overlay::Dialog;
use super::{palette, view};
use crate::ide::Question;

const PAGE_ROWS: isize = 10;

impl App {
    pub fn on_event(&mut self, event: Event) {
        let is_waiting = self.destination.is_some()
            || !self.list.is_loaded()
            || (self.is_loading() && (self.is_in_code() || !self.early_events.is_empty()));
        let interrupt = Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL));
        match event {
            Event::Resize(width, height) => self.screen = Rect::new(0, 0, width, height),
            // A second Ctrl-C gives up on a file that does not come.
            _ if event == interrupt && self.early_events.last() == Some(&interrupt) => {
                (self.early_events, self.destination, self.focus) = (Vec::new(), None, Pane::List);
            }
            // They are meant for the kernel that was chosen, and not for the one still on the screen.
            _ if is_waiting && self.dialog.is_none() => self.early_events.push(event),
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) if self.prompt.is_some() => self.edit_prompt(|typed| {
                typed.push_str(text.split(['\r', '\n']).next().unwrap_or_default())
            }),
            Event::Paste(text) if self.is_in_code() && self.dialog.is_none() => self.paste(&Clip {
                text,
                is_lines: false,
            }),
            _ => {}
        }
        self.settle();
    }

    fn on_key(&mut self, key: KeyEvent) {
        let name = key_name(key);
        // Esc and a key that follows it quickly arrive as one key with Alt.
        if key.modifiers.contains(KeyModifiers::ALT)
            && matches!(self.keymap.look_up(&name), Lookup::Unbound)
        {
            self.on_event(Event::Key(KeyCode::Esc.into()));
            return self.on_key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
        }
        self.notice = None;
        if self.dialog.is_some() {
            return self.on_dialog_key(&name);
        }
        if self.prompt.is_some() {
            return self.on_prompt_key(key);
        }
        (self.search.origin, self.deferred) = (None, None);
        if self.on_reading_key(&name)
            || (self.is_typing && self.pending_keys.is_empty() && self.on_typing_key(key))
        {
            return;
        }
        let sequence = std::mem::take(&mut self.pending_keys) + &name;
        let is_shifted =
            key.modifiers.contains(KeyModifiers::SHIFT) && !matches!(key.code, KeyCode::Char(_));
        match (
            self.keymap.look_up(&sequence),
            self.keymap.look_up(&format!("{sequence} {name}")),
        ) {
            // With a selection, one `d` does what `dd` does.
            (Lookup::Prefix, Lookup::Action(action @ Action::Edit(_))) if self.has_selection() => {
                self.act(action)
            }
            (Lookup::Prefix, _) => self.pending_keys = sequence + " ",
            (Lookup::Action(Action::Move(motion)), _) => self.move_by(motion, is_shifted),
            (Lookup::Action(action), _) => self.act(action),
            (Lookup::Unbound, _) => {}
        }
    }

    fn rows_of_key(&self, name: &str) -> Option<isize> {
        let Lookup::Action(Action::Move(motion)) = self.keymap.look_up(name) else {
            return None;
        };
        motion.rows(PAGE_ROWS)
    }

    /// Scrolls the help or a sheet. Returns whether there is more of it than fits.
    pub fn scroll_overlay(&mut self, rows: isize) -> bool {
        self.help = self.help.map(|top| {
            top.saturating_add_signed(rows)
                .min(view::help_overflow(self.screen))
        });
        if let Some(dialog) = &mut self.dialog {
            let area = dialog.sheet.centred(self.screen, Dialog::BUTTON_ROWS);
            dialog.sheet.scroll_by(
                rows,
                Rect {
                    height: area.height.saturating_sub(Dialog::BUTTON_ROWS),
                    ..area
                },
            );
        }
        let area = view::sheet_area(self);
        self.help.is_some()
            || self
                .sheet
                .as_mut()
                .is_some_and(|sheet| !sheet.scroll_by(rows, area))
    }

    /// Returns whether the help or a sheet took the key. A small sheet closes and lets it through.
    fn on_reading_key(&mut self, name: &str) -> bool {
        let is_typed = self.is_typing && name.chars().count() == 1;
        if self
            .rows_of_key(name)
            .filter(|_| !is_typed)
            .is_some_and(|rows| self.scroll_overlay(rows))
            || self.help.take().is_some()
        {
            return true;
        }
        let Some(sheet) = self.sheet.take() else {
            return false;
        };
        match self.keymap.look_up(name) {
            _ if is_typed => return false,
            Lookup::Action(Action::Editor) => self.open_outside(sheet.about),
            Lookup::Action(Action::Back | Action::Explain | Action::Open | Action::Quit) => {}
            _ => return !sheet.is_at_cursor,
        }
        true
    }

    fn on_dialog_key(&mut self, name: &str) {
        let (rows, is_typing) = (self.rows_of_key(name), self.is_typing);
        let Some(Dialog {
            choices, chosen, ..
        }) = &mut self.dialog
        else {
            return;
        };
        // A letter that was meant for the text must not decide anything.
        let by_letter = choices
            .iter()
            .find(|choice| !is_typing && name.chars().eq([choice.key_and_label().0]));
        let choice = match name {
            "esc" | "ctrl-c" => Some(choices[0]),
            "enter" => Some(choices[*chosen]),
            _ => by_letter.copied(),
        };
        match (choice, name) {
            (Some(choice), _) => self.answer_dialog(choice),
            (_, "right" | "tab") => *chosen = (*chosen + 1) % choices.len(),
            (_, "left" | "shift-tab") => *chosen = (*chosen + choices.len() - 1) % choices.len(),
            _ => _ = self.scroll_overlay(rows.unwrap_or(0)),
        }
    }

    fn on_prompt_key(&mut self, key: KeyEvent) {
        match (key_name(key).as_str(), key.code) {
            ("enter", _) => self.accept_prompt(),
            ("esc" | "ctrl-c", _) => {
                self.edit_prompt(String::clear);
                self.prompt = None;
            }
            ("up" | "ctrl-p" | "shift-tab", _) => self.move_in_prompt(-1),
            ("down" | "ctrl-n" | "tab", _) => self.move_in_prompt(1),
            ("pageup", _) => self.move_in_prompt(-PAGE_ROWS),
            ("pagedown", _) => self.move_in_prompt(PAGE_ROWS),
            ("backspace" | "ctrl-h", _) => self.edit_prompt(|typed| _ = typed.pop()),
            ("ctrl-u", _) => self.edit_prompt(String::clear),
            ("ctrl-w", _) => self.edit_prompt(|typed| {
                typed.truncate(typed.trim_end().rfind(' ').map_or(0, |at| at + 1))
            }),
            (_, KeyCode::Char(c)) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
                self.edit_prompt(|typed| typed.push(c))
            }
            _ => {}
        }
    }

    pub fn move_in_prompt(&mut self, rows: isize) {
        match &mut self.prompt {
            Some((Prompt::Palette(chosen), typed)) => {
                *chosen = chosen
                    .saturating_add_signed(rows)
                    .min(palette::commands(typed).len().saturating_sub(1));
            }
            Some((Prompt::Filter, _)) => self.list.move_by(rows),
            Some((Prompt::Pick, _)) => self.picker.move_by(rows),
            _ => {}
        }
    }

    fn edit_prompt(&mut self, edit: impl FnOnce(&mut String)) {
        let Some((prompt, typed)) = &mut self.prompt else {
            return;
        };
        edit(typed);
        match prompt {
            Prompt::Filter => self.list.set_filter(typed),
            Prompt::Palette(chosen) => *chosen = 0,
            Prompt::Pick => self.picker.narrow(typed),
            Prompt::Locate => self.tabs.query = typed.to_lowercase(),
            Prompt::Search => {
                self.search.set_query(typed);
                if let Some(line) = self.search.origin.filter(|_| !self.search.is_on()) {
                    self.go_to(line, 1);
                }
            }
        }
    }

    fn accept_prompt(&mut self) {
        match self.prompt.take() {
            Some((Prompt::Palette(chosen), typed)) => self.run_command(&typed, chosen),
            Some((Prompt::Locate, _)) => self.find_in_tab(true),
            Some((Prompt::Pick, _)) => std::mem::take(&mut self.picker)
                .place()
                .into_iter()
                .for_each(|place| self.go_to_location(&place.location)),
            Some((Prompt::Search, _))
                if self.search.matches().is_some_and(|found| {
                    found.query == self.search.query && !found.lines.is_empty()
                }) =>
            {
                self.search.origin = None;
            }
            _ => {}
        }
    }

    fn run_command(&mut self, typed: &str, chosen: usize) {
        match typed.split_whitespace().collect::<Vec<_>>().as_slice() {
            _ if self.replace(typed) || self.run_with_arguments(typed) => {}
            [line] if let Ok(line) = line.parse() => self.jump_to(line, 1),
            ["uses", name] => self.ask(Question::Uses(Some((*name).to_owned()))),
            ["wq" | "x"] => {
                self.save(false);
                if self.dialog.is_none() {
                    self.quit();
                }
            }
            ["q!"] => self.discard_and_quit(),
            ["embed", ..] => self.inform(
                "with --embed OUT.cpp, or [embed] in wavebench.toml, each full build embeds",
            ),
            _ => match palette::commands(typed).get(chosen) {
                Some(binding) => self.act(binding.action),
                None => self.complain(format!("there is no command `{typed}`")),
            },
        }
    }
}
