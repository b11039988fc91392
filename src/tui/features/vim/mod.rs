//! Vim's grammar: a count, an operator, and a motion or an object.

mod change;
mod insertion;
mod keys;

use change::{Change, Extent, Repeatable};
use insertion::{Entry, Insertion};
pub use keys::{EDITING_KEYS, IN_TEXT, MOVING_KEYS, Operator, Vim};

use crate::tui::actions::{Action, Editing, Motion};
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::editor::{Find, Object, Selecting, TextMotion};
use crate::tui::keymap::Key;
use crate::tui::scroll::Direction;

/// A count is no higher than the lines of any kernel.
const MAX_COUNT: usize = 9_999_999;
/// An action of another component is repeated no more often.
const MAX_REPEATS: usize = 1000;

/// What the next character is for.
#[derive(Clone, Copy)]
enum Awaited {
    Find {
        direction: Direction,
        stops_short: bool,
    },
    SetMark,
    GoToMark {
        is_exact: bool,
    },
    Replacement,
    Object {
        is_around: bool,
    },
}

struct PendingOperator {
    operator: Operator,
    count: Option<usize>,
    /// This key once more makes it act on lines.
    key: String,
}

/// A command that is being typed.
#[derive(Default)]
struct Pending {
    count: Option<usize>,
    operator: Option<PendingOperator>,
    awaited: Option<Awaited>,
    keys: String,
}

#[derive(Default)]
pub struct VimKeys {
    pending: Pending,
    last_find: Option<Find>,
    last_change: Option<Repeatable>,
    insertion: Option<Insertion>,
}

fn text_motion(motion: Motion) -> Option<TextMotion> {
    Some(match motion {
        Motion::Up => TextMotion::Rows(-1),
        Motion::Down => TextMotion::Rows(1),
        Motion::Left => TextMotion::Left,
        Motion::Right => TextMotion::Right,
        Motion::WordLeft => TextMotion::WordBack { is_big: false },
        Motion::WordRight => TextMotion::Word { is_big: false },
        Motion::LineEnd => TextMotion::LineEnd,
        Motion::Top => TextMotion::FirstLine,
        Motion::Bottom => TextMotion::LastLine,
        Motion::LineStart | Motion::PageUp | Motion::PageDown => return None,
    })
}

fn is_repeated_by_count(action: Action) -> bool {
    matches!(
        action,
        Action::Move(_)
            | Action::Edit(Editing::Undo | Editing::Redo)
            | Action::NextMatch
            | Action::PreviousMatch
            | Action::MoveLines(_)
            | Action::Resize(_)
            | Action::JumpBack
    )
}

impl VimKeys {
    pub fn pending_keys(&self) -> &str {
        &self.pending.keys
    }

    pub fn cancel(&mut self) {
        self.pending = Pending::default();
    }

    /// Takes the keys whose meaning comes from those before them, and not from the keymap.
    pub fn on_key(&mut self, key: &Key, cx: &mut Context) -> Handled {
        let operator = self.pending.operator.as_ref();
        let has_object = operator.is_some() || (cx.has_selection() && self.pending.count.is_none());
        if let Some(awaited) = self.pending.awaited.take() {
            match key.character {
                Some(character) => self.on_awaited(awaited, character, cx),
                None => self.cancel(),
            }
        } else if let Some(operator) = operator.filter(|operator| operator.key == key.name) {
            self.change(Change::Operate(operator.operator, Extent::Lines), cx);
        } else if has_object && matches!(key.character, Some('i' | 'a')) {
            self.wait_for(
                Awaited::Object {
                    is_around: key.name == "a",
                },
                &key.name,
            );
        } else if key.name == "0" && self.pending.count.is_some() {
            self.add_digit("0");
        } else {
            return Handled::No;
        }
        Handled::Yes
    }

    /// Takes an action that `key` has led to, in the text.
    pub fn on_action(&mut self, action: Action, key: &str, cx: &mut Context) {
        match action {
            Action::Vim(vim) => self.on_vim(vim, key, cx),
            Action::Move(motion) if let Some(motion) = text_motion(motion) => self.go(motion, cx),
            _ if self.pending.operator.is_some() => self.cancel(),
            Action::Back if self.pending.count.is_some() => self.cancel(),
            Action::Edit(Editing::Insert) => self.change(Change::Type(Entry::Here), cx),
            Action::Edit(Editing::Append) => self.change(Change::Type(Entry::LineEnd), cx),
            Action::Edit(Editing::LineBelow) if cx.has_selection() => swap_ends(cx),
            Action::Edit(Editing::LineBelow) => self.change(Change::Type(Entry::Below), cx),
            Action::Edit(Editing::LineAbove) => self.change(Change::Type(Entry::Above), cx),
            Action::Edit(Editing::Paste) => self.change(Change::Put { is_before: false }, cx),
            Action::Edit(Editing::Delete) => {
                self.on_vim(Vim::Shorthand(Operator::Delete, TextMotion::Right), key, cx)
            }
            _ => {
                let count = self.take_count().unwrap_or(1).min(MAX_REPEATS);
                let times = if is_repeated_by_count(action) {
                    count
                } else {
                    1
                };
                for _ in 0..times {
                    cx.run(action);
                }
            }
        }
    }

    fn on_vim(&mut self, vim: Vim, key: &str, cx: &mut Context) {
        match vim {
            Vim::Leader => self.cancel(),
            Vim::Digit => self.add_digit(key),
            Vim::Go(motion) => self.go(motion, cx),
            Vim::FindIn(direction) => self.wait_for(
                Awaited::Find {
                    direction,
                    stops_short: false,
                },
                key,
            ),
            Vim::FindBefore(direction) => self.wait_for(
                Awaited::Find {
                    direction,
                    stops_short: true,
                },
                key,
            ),
            Vim::FindAgain(direction) => self.find_again(direction, cx),
            Vim::GoToMark { is_exact } => self.wait_for(Awaited::GoToMark { is_exact }, key),
            _ if self.pending.operator.is_some() => self.cancel(),
            Vim::SetMark => self.wait_for(Awaited::SetMark, key),
            Vim::ReplaceCharacter => self.wait_for(Awaited::Replacement, key),
            Vim::SearchWord(direction) => {
                self.cancel();
                cx.run(Action::SearchWord(direction));
            }
            Vim::Operate(operator) | Vim::Shorthand(operator, _) | Vim::OnLines(operator)
                if cx.has_selection() =>
            {
                self.change(Change::Operate(operator, Extent::Selection), cx);
            }
            Vim::Operate(operator) => {
                self.pending.keys += key;
                self.pending.operator = Some(PendingOperator {
                    operator,
                    count: self.pending.count.take(),
                    key: key.to_owned(),
                });
            }
            Vim::Shorthand(operator, motion) => {
                self.change(Change::Operate(operator, Extent::Motion(motion)), cx)
            }
            Vim::OnLines(operator) => self.change(Change::Operate(operator, Extent::Lines), cx),
            Vim::TypeAfter => self.change(Change::Type(Entry::After), cx),
            Vim::TypeAtIndent => self.change(Change::Type(Entry::Indent), cx),
            Vim::PutBefore => self.change(Change::Put { is_before: true }, cx),
            Vim::SwitchCase => self.change(Change::SwitchCase, cx),
            Vim::Join => self.change(Change::Join, cx),
            Vim::SelectBlock => {
                self.cancel();
                if let Some(editor) = cx.editor() {
                    editor.view.active_mut().toggle_selection(Selecting::Block);
                }
            }
            Vim::Repeat => self.repeat(cx),
        }
    }

    fn add_digit(&mut self, digit: &str) {
        let tens = 10 * self.pending.count.unwrap_or(0);
        if let Ok(ones) = digit.parse::<usize>()
            && tens + ones > 0
        {
            self.pending.count = Some(MAX_COUNT.min(tens + ones));
            self.pending.keys += digit;
        }
    }

    fn wait_for(&mut self, awaited: Awaited, key: &str) {
        self.pending.awaited = Some(awaited);
        self.pending.keys += key;
    }

    /// Ends the command. The counts before and after an operator multiply.
    fn take_count(&mut self) -> Option<usize> {
        let pending = std::mem::take(&mut self.pending);
        let counts = [
            pending.count,
            pending.operator.and_then(|operator| operator.count),
        ];
        counts
            .into_iter()
            .flatten()
            .reduce(|first, second| MAX_COUNT.min(first * second))
    }

    fn on_awaited(&mut self, awaited: Awaited, character: char, cx: &mut Context) {
        match awaited {
            Awaited::Find {
                direction,
                stops_short,
            } => {
                let find = Find {
                    character,
                    direction,
                    stops_short,
                    is_repeat: false,
                };
                self.last_find = Some(find);
                self.go(TextMotion::Find(find), cx);
            }
            Awaited::GoToMark { is_exact } => {
                let name = if character == '`' { '\'' } else { character };
                self.go(TextMotion::Mark { name, is_exact }, cx);
            }
            Awaited::SetMark => {
                self.cancel();
                if let Some(editor) = cx.editor() {
                    editor.view.marks.insert(character, editor.cursor());
                }
            }
            Awaited::Replacement => self.change(Change::ReplaceWith(character), cx),
            Awaited::Object { is_around } => {
                let object = Object {
                    kind: character,
                    is_around,
                };
                if let Some(pending) = &self.pending.operator {
                    return self.change(
                        Change::Operate(pending.operator, Extent::Object(object)),
                        cx,
                    );
                }
                self.cancel();
                if let Some(mut editor) = cx.editor() {
                    editor.select_object(object);
                }
            }
        }
    }

    fn find_again(&mut self, direction: Direction, cx: &mut Context) {
        let Some(mut find) = self.last_find else {
            return self.cancel();
        };
        find.is_repeat = true;
        find.direction = if find.direction == direction {
            Direction::Forwards
        } else {
            Direction::Backwards
        };
        self.go(TextMotion::Find(find), cx);
    }

    fn go(&mut self, motion: TextMotion, cx: &mut Context) {
        match &self.pending.operator {
            Some(pending) => self.change(
                Change::Operate(pending.operator, Extent::Motion(motion)),
                cx,
            ),
            None => move_cursor(motion, self.take_count(), cx),
        }
    }

    fn change(&mut self, change: Change, cx: &mut Context) {
        let count = self.take_count();
        let repeatable = Repeatable::of(change, count, cx);
        self.insertion = change.make(count, cx);
        cx.is_typing = self.insertion.is_some();
        if !matches!(change, Change::Operate(Operator::Yank, _)) {
            self.last_change = repeatable;
        }
    }

    fn repeat(&mut self, cx: &mut Context) {
        let count = self.take_count();
        let Some(last) = &mut self.last_change else {
            return cx.inform("there is no change to repeat");
        };
        last.count = count.or(last.count);
        if let Some(insertion) = last.change.make(last.count, cx) {
            cx.change(|editor| editor.type_text(&last.typed));
            insertion.finish(cx);
        }
    }
}

fn swap_ends(cx: &mut Context) {
    let Some(editor) = cx.editor() else { return };
    let window = editor.view.active_mut();
    if let Some(anchor) = &mut window.anchor {
        let other_end = std::mem::replace(&mut anchor.offset, window.cursor);
        window.set_cursor(other_end);
    }
}

fn move_cursor(motion: TextMotion, count: Option<usize>, cx: &mut Context) {
    let Some(mut editor) = cx.editor() else {
        return;
    };
    let Some(target) = editor.target(motion, count) else {
        if let TextMotion::Mark { name, .. } = motion {
            cx.inform(format!("the mark {name} is not set"));
        }
        return;
    };
    if motion.is_jump() {
        editor.remember_cursor();
    }
    if let TextMotion::Rows(_) = motion {
        let text = editor.document.text();
        let window = editor.view.active_mut();
        window.end_held_selection();
        window.go_to_row(window.row_of(text.line_of(target)), text);
    } else {
        editor.go_to(target);
    }
    let window = editor.view.active_mut();
    if motion == TextMotion::LineEnd {
        window.keep_to_line_ends();
    }
    window.step_off_line_end(editor.document.text());
    cx.focus_cursor();
}

impl Component for VimKeys {
    /// These come from the palette.
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        let Action::Vim(vim) = action else {
            return Handled::No;
        };
        if cx.is_in_text() {
            self.on_vim(vim, &cx.key_for(action), cx);
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        if !cx.is_in_text() {
            self.cancel();
        }
        let Some(insertion) = self.insertion.take_if(|_| !cx.is_typing) else {
            return;
        };
        match (insertion.finish(cx), &mut self.last_change) {
            (Some(typed), Some(last)) => last.typed = typed,
            _ => self.last_change = None,
        }
    }
}
