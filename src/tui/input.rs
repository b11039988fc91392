//! Keys, the mouse and the prompt, turned into actions.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::app::{App, Effect, Pane, Prompt};
use super::keymap::{Action, Lookup, key_name, look_up};
use super::layout::{Areas, inner};
use super::{palette, view};

const WHEEL_ROWS: isize = 3;

impl App {
    pub fn on_event(&mut self, event: Event) -> Vec<Effect> {
        let mut effects = match event {
            Event::Resize(width, height) => {
                self.screen = Rect::new(0, 0, width, height);
                Vec::new()
            }
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) => self.edit_prompt(|typed| typed.push_str(text.lines().next().unwrap_or_default())),
            _ => Vec::new(),
        };
        effects.extend(self.settle());
        effects
    }

    fn on_key(&mut self, key: KeyEvent) -> Vec<Effect> {
        // Esc and a key that follows it quickly arrive as one key with Alt.
        if key.modifiers == KeyModifiers::ALT {
            let mut effects = self.on_event(Event::Key(KeyCode::Esc.into()));
            effects.extend(self.on_key(key.code.into()));
            return effects;
        }
        self.notice = None;
        if self.prompt.is_some() {
            return self.on_prompt_key(key);
        }
        let sequence = std::mem::take(&mut self.pending_keys) + &key_name(key);
        match (look_up(&sequence), self.help) {
            (Lookup::Prefix, None) => self.pending_keys = sequence + " ",
            (Lookup::Action(action), None) => return self.act(action),
            (Lookup::Action(Action::Down), Some(_)) => self.scroll_help(1),
            (Lookup::Action(Action::Up), Some(_)) => self.scroll_help(-1),
            (Lookup::Action(Action::PageDown), Some(_)) => self.scroll_help(10),
            (Lookup::Action(Action::PageUp), Some(_)) => self.scroll_help(-10),
            _ => self.help = None,
        }
        Vec::new()
    }

    fn scroll_help(&mut self, rows: isize) {
        self.help = self.help.map(|top| top.saturating_add_signed(rows).min(view::help_overflow(self.screen)));
    }

    fn on_prompt_key(&mut self, key: KeyEvent) -> Vec<Effect> {
        match (key_name(key).as_str(), key.code) {
            ("enter", _) => return self.accept_prompt(),
            ("esc" | "ctrl-c", _) => {
                let effects = self.edit_prompt(String::clear);
                self.prompt = None;
                return effects;
            }
            ("up" | "ctrl-p" | "shift-tab", _) => self.move_in_prompt(-1),
            ("down" | "ctrl-n" | "tab", _) => self.move_in_prompt(1),
            ("backspace" | "ctrl-h", _) => return self.edit_prompt(|typed| _ = typed.pop()),
            ("ctrl-u", _) => return self.edit_prompt(String::clear),
            ("ctrl-w", _) => {
                return self.edit_prompt(|typed| typed.truncate(typed.trim_end().rfind(' ').map_or(0, |at| at + 1)));
            }
            (_, KeyCode::Char(c)) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
                return self.edit_prompt(|typed| typed.push(c));
            }
            _ => {}
        }
        Vec::new()
    }

    fn move_in_prompt(&mut self, rows: isize) {
        match &mut self.prompt {
            Some((Prompt::Palette(chosen), typed)) => {
                *chosen = chosen.saturating_add_signed(rows).min(palette::commands(typed).len().saturating_sub(1));
            }
            Some((Prompt::Filter, _)) => self.list.move_by(rows),
            _ => {}
        }
    }

    fn edit_prompt(&mut self, edit: impl FnOnce(&mut String)) -> Vec<Effect> {
        let Some((prompt, typed)) = &mut self.prompt else { return Vec::new() };
        edit(typed);
        match prompt {
            Prompt::Filter => self.list.set_filter(typed),
            Prompt::Palette(chosen) => *chosen = 0,
            Prompt::Search => {
                self.search.set_query(typed);
                if let Some(line) = self.search.origin.filter(|_| self.search.pattern.is_none()) {
                    self.focus = self.show_line(line);
                }
                return self.search_again();
            }
        }
        Vec::new()
    }

    fn accept_prompt(&mut self) -> Vec<Effect> {
        let Some((Prompt::Palette(chosen), typed)) = self.prompt.take() else { return Vec::new() };
        match (typed.trim().parse(), palette::commands(&typed).get(chosen)) {
            (Ok(line), _) => self.focus = self.show_line(line),
            (_, Some(binding)) => return self.act(binding.action),
            _ => self.complain(format!("there is no command `{typed}`")),
        }
        Vec::new()
    }

    fn on_mouse(&mut self, mouse: MouseEvent) -> Vec<Effect> {
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => -WHEEL_ROWS,
            MouseEventKind::ScrollDown => WHEEL_ROWS,
            MouseEventKind::Down(MouseButton::Left) => 0,
            _ => return Vec::new(),
        };
        if self.help.is_some() {
            self.scroll_help(wheel);
            self.help = self.help.filter(|_| wheel != 0);
            return Vec::new();
        }
        let (areas, at) = (Areas::of(self), Position::new(mouse.column, mouse.row));
        let Some(pane) = Pane::ALL.into_iter().find(|&pane| areas.pane(pane).contains(at)) else { return Vec::new() };
        let area = areas.pane(pane);
        if wheel != 0 {
            match (pane, self.code_mut(pane)) {
                (_, Some(code)) => code.scroll_by(wheel),
                (Pane::List, _) => self.list.move_by(wheel.signum()),
                (Pane::Problems, _) => self.problems.move_by(wheel.signum()),
                _ => self.log.scroll_by(wheel),
            }
            return Vec::new();
        }
        (self.focus, self.prompt, self.notice) = (pane, None, None);
        let row = usize::from(at.y.saturating_sub(inner(area).y));
        match (pane, self.code_mut(pane)) {
            (Pane::Main, _) if at.y == area.y => self.tab = view::tab_at(at.x - area.x).unwrap_or(self.tab),
            _ if !inner(area).contains(at) => {}
            (_, Some(code)) => code.click(row),
            (Pane::List, _) => self.list.select_row(self.list.scroll.top + row),
            (Pane::Problems, _) => {
                self.problems.click(row, inner(area).width);
                self.show_problem();
            }
            _ => {}
        }
        Vec::new()
    }
}
