//! Routes keys, pasted text and the mouse. The top overlay gets them first, then the panes.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::app::App;
use super::component::Handled;
use super::context::Focus;
use super::editor::{Clip, Shape};
use super::features::vim::{IN_TEXT, Vim};
use super::keymap::{Key, Lookup};
use super::layout::{Border, inner};

const WHEEL_ROWS: isize = 3;
const INTERRUPT: Event = Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL));

#[derive(Default)]
pub struct Input {
    /// The keys of an unfinished sequence, each followed by a space.
    pub pending_keys: String,
    /// These are meant for a text that is still being read or mended, and not for the one on the
    /// screen.
    early_events: Vec<Event>,
    /// The button went down inside this pane, which gets the drags.
    pressed_in: Option<Focus>,
    /// The button went down on this border, which follows the drags.
    pressed_border: Option<Border>,
    /// The next keys mean what they do outside the text.
    pub has_leader: bool,
}

impl App {
    pub fn on_event(&mut self, event: Event) {
        if self.is_unsettled {
            self.settle();
        }
        match event {
            Event::Resize(width, height) => self.cx.screen.area = Rect::new(0, 0, width, height),
            // A second Ctrl-C gives up on a file that does not come.
            _ if event == INTERRUPT && self.input.early_events.last() == Some(&INTERRUPT) => {
                self.input.early_events.clear();
                self.cx.opening.destination = None;
                self.cx.screen.focus = Focus::List;
            }
            _ if self.is_waiting_for_kernel() || self.is_waiting_for_move(&event) => {
                self.input.early_events.push(event)
            }
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key_event(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) => self.on_paste(text),
            _ => {}
        }
        self.settle();
    }

    fn is_waiting_for_kernel(&self) -> bool {
        let cx = &self.cx;
        if self.overlays.has_dialog() {
            return false;
        }
        let is_for_text =
            cx.is_in_text() || cx.own_keys().is_some() || !self.input.early_events.is_empty();
        cx.opening.destination.is_some()
            || !cx.kernels.is_loaded()
            || (cx.is_loading() && is_for_text)
    }

    /// Nothing may come between a move and the mending of its waits, except more steps of it.
    fn is_waiting_for_move(&self, event: &Event) -> bool {
        if !self.components.moving.is_busy() {
            return false;
        }
        let Event::Key(key) = event else { return true };
        let meaning = self.cx.keymap.look_up(&Key::of(*key).name);
        !matches!(meaning, Lookup::Action(Action::MoveLines(_))) || self.has_early_events()
    }

    pub(super) fn has_early_events(&self) -> bool {
        !self.input.early_events.is_empty()
    }

    pub(super) fn replay_early_events(&mut self) {
        for event in std::mem::take(&mut self.input.early_events) {
            self.on_event(event);
        }
    }

    fn on_key_event(&mut self, event: KeyEvent) {
        let key = Key::of(event);
        // Esc and a key that follows it quickly arrive as one key with Alt.
        if event.modifiers.contains(KeyModifiers::ALT)
            && self.cx.keymap.look_up_in(self.cx.key_scope(), &key.name) == Lookup::Unbound
        {
            self.on_event(Event::Key(KeyCode::Esc.into()));
            self.on_key_event(KeyEvent::new(
                event.code,
                event.modifiers - KeyModifiers::ALT,
            ));
            return;
        }
        self.cx.notice = None;
        if self
            .overlays
            .offer(|overlay| overlay.on_key(&key, &mut self.cx))
            == Handled::Yes
        {
            return;
        }
        // What the user has moved on from must no longer move the cursor.
        self.components.search.forget_origin();
        self.cx.deferred = None;

        let may_be_typed = self.cx.is_typing && self.input.pending_keys.is_empty();
        if may_be_typed && self.components.editing.on_typed_key(&key, &mut self.cx) == Handled::Yes
        {
            return;
        }
        self.on_bound_key(&key);
    }

    fn on_bound_key(&mut self, key: &Key) {
        let has_leader = std::mem::take(&mut self.input.has_leader);
        let scope = if has_leader {
            None
        } else {
            self.cx.key_scope()
        };
        let is_for_vim = scope == Some(IN_TEXT);
        let vim = &mut self.components.vim;
        if is_for_vim
            && self.input.pending_keys.is_empty()
            && vim.on_key(key, &mut self.cx) == Handled::Yes
        {
            return;
        }
        let sequence = std::mem::take(&mut self.input.pending_keys) + &key.name;
        match self.cx.keymap.look_up_in(scope, &sequence) {
            Lookup::Action(Action::Vim(Vim::Leader)) => {
                vim.cancel();
                self.input.has_leader = true;
            }
            Lookup::Action(Action::Move(motion)) if key.is_shifted => {
                vim.cancel();
                self.cx.run(Action::SelectTo(motion));
            }
            Lookup::Action(action) if is_for_vim => vim.on_action(action, &key.name, &mut self.cx),
            Lookup::Action(action) => self.cx.run(action),
            Lookup::Prefix => {
                self.input.has_leader = has_leader;
                // With a selection, the first key of a pair such as `d d` is enough.
                let doubled = self.cx.keymap.look_up(&format!("{sequence} {}", key.name));
                match doubled {
                    Lookup::Action(edit @ Action::Edit(_)) if self.cx.has_selection() => {
                        self.cx.run(edit)
                    }
                    _ => self.input.pending_keys = sequence + " ",
                }
            }
            Lookup::Unbound => vim.cancel(),
        }
    }

    fn on_paste(&mut self, text: String) {
        let handled = self
            .overlays
            .offer(|overlay| overlay.on_paste(&text, &mut self.cx));
        if handled == Handled::No && self.cx.is_in_text() {
            let clip = Clip {
                text,
                shape: Shape::Characters,
            };
            self.cx.change(|editor| editor.paste(&clip));
        }
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollUp => self.on_wheel(at, -WHEEL_ROWS),
            MouseEventKind::ScrollDown => self.on_wheel(at, WHEEL_ROWS),
            MouseEventKind::Down(MouseButton::Left) => self.on_click(at),
            MouseEventKind::Drag(MouseButton::Left) => {
                if let Some(border) = self.input.pressed_border {
                    self.cx.screen.sizes.drag(border, at, &self.areas);
                } else if let Some(pane) = self.input.pressed_in {
                    self.components.pane_mut(pane).on_drag(at, &mut self.cx);
                }
            }
            _ => {}
        }
    }

    fn on_wheel(&mut self, at: Position, rows: isize) {
        if self
            .overlays
            .offer(|overlay| overlay.on_wheel(rows, &mut self.cx))
            == Handled::Yes
        {
            return;
        }
        if let Some(pane) = self.areas.pane_at(at) {
            self.components.pane_mut(pane).on_wheel(rows, &mut self.cx);
        }
    }

    fn on_click(&mut self, at: Position) {
        self.input.pressed_in = None;
        self.input.pressed_border = None;
        self.components.vim.cancel();
        if self
            .overlays
            .offer(|overlay| overlay.on_click(at, &mut self.cx))
            == Handled::Yes
        {
            return;
        }
        // What a prompt does as it closes must not undo the click.
        self.run_intents();
        self.input.pressed_border = self.areas.border_at(at);
        // A change of the focus would move the border from under the pointer.
        if self.input.pressed_border.is_some() {
            return;
        }
        let Some(pane) = self.areas.pane_at(at) else {
            return;
        };
        self.cx.screen.focus = pane;
        self.cx.notice = None;
        let area = self.areas.pane(pane);
        if inner(area).contains(at) {
            self.input.pressed_in = Some(pane);
            self.components.pane_mut(pane).on_click(at, &mut self.cx);
        } else if pane == Focus::Tabs && at.y == area.y {
            self.components
                .tabs
                .on_click_in_titles(at.x - area.x, &mut self.cx);
        }
    }
}
