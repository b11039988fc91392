//! Names keys, and finds the actions that they are bound to.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::{Action, all_bindings, binding_named, name_of, scope_of};
use super::features::vim::{IN_TEXT, Vim};
use crate::text::{did_you_mean, nearest_name};

const NAMED_KEYS: [&str; 16] = [
    "space",
    "enter",
    "esc",
    "tab",
    "shift-tab",
    "backspace",
    "delete",
    "insert",
    "up",
    "down",
    "left",
    "right",
    "home",
    "end",
    "pageup",
    "pagedown",
];

/// A key that was pressed.
pub struct Key {
    /// The name is as the settings write it, such as `ctrl-u`.
    pub name: String,
    /// The character that it types, if it types one.
    pub character: Option<char>,
    /// Shift was held, and the name does not show it.
    pub is_shifted: bool,
}

impl Key {
    pub fn of(event: KeyEvent) -> Self {
        let has_control = event.modifiers.contains(KeyModifiers::CONTROL);
        let has_alt = event.modifiers.contains(KeyModifiers::ALT);
        let bare_name = match event.code {
            KeyCode::Char(' ') => "space".to_owned(),
            // Terminals send the same byte for Ctrl-7 and Ctrl-/.
            KeyCode::Char('7') if event.modifiers == KeyModifiers::CONTROL => "/".to_owned(),
            KeyCode::Char(c) => c.to_string(),
            KeyCode::BackTab => "shift-tab".to_owned(),
            KeyCode::F(number) => format!("f{number}"),
            other => format!("{other:?}").to_lowercase(),
        };
        let control = if has_control { "ctrl-" } else { "" };
        let alt = if has_alt { "alt-" } else { "" };
        let character = event.code.as_char();
        Self {
            name: format!("{control}{alt}{bare_name}"),
            character: if has_control || has_alt {
                None
            } else {
                character
            },
            is_shifted: character.is_none() && event.modifiers.contains(KeyModifiers::SHIFT),
        }
    }
}

fn is_key_name(name: &str) -> bool {
    let bare = name.trim_start_matches("ctrl-").trim_start_matches("alt-");
    let is_function_key = bare
        .strip_prefix('f')
        .is_some_and(|number| matches!(number.parse(), Ok(1..=24)));
    bare.chars().count() == 1 || NAMED_KEYS.contains(&bare) || is_function_key
}

/// Whether one sequence of keys is the other, or starts it.
fn overlap(a: &str, b: &str) -> bool {
    a.split(' ').zip(b.split(' ')).all(|(a, b)| a == b)
}

fn as_typed(sequence: &str) -> String {
    if sequence.split(' ').all(|key| key.len() == 1) {
        return sequence.replace(' ', "");
    }
    sequence.to_owned()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    Action(Action),
    /// More keys have to follow.
    Prefix,
    Unbound,
}

struct Bound {
    keys: String,
    action: Action,
    /// It works only in the text, or in the tab with this title.
    scope: Option<&'static str>,
}

impl Bound {
    fn new(keys: &str, action: Action) -> Self {
        Self {
            keys: keys.to_owned(),
            action,
            scope: scope_of(action),
        }
    }

    fn clashes_with(&self, other: &Self) -> bool {
        self.scope == other.scope && overlap(&self.keys, &other.keys)
    }

    /// A key that the user has chosen works in the text too.
    fn displaces(&self, default: &Self) -> bool {
        let hides_it = self.scope.is_none() && default.scope == Some(IN_TEXT);
        self.clashes_with(default) || (hides_it && overlap(&self.keys, &default.keys))
    }
}

/// The keys in force.
pub struct Keymap(Vec<Bound>);

impl Default for Keymap {
    fn default() -> Self {
        let mut all = Vec::new();
        for binding in all_bindings() {
            for &keys in binding.keys {
                all.push(Bound::new(keys, binding.action));
            }
        }
        Self(all)
    }
}

impl Keymap {
    /// The user's keys for a command replace its own, and are taken from any other that has them.
    pub fn with(own: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let Self(mut all) = Self::default();
        let mut added: Vec<Bound> = Vec::new();
        for (name, sequences) in own {
            let Some(binding) = binding_named(name) else {
                let nearest = nearest_name(name, all_bindings().map(|binding| binding.name));
                bail!("there is no command `{name}`{}", did_you_mean(nearest));
            };
            for sequence in sequences {
                for key in sequence.split(' ') {
                    ensure!(
                        is_key_name(key),
                        "`{key}` is no key; write them like \"x\", \"ctrl-x\", \"f5\" or, for a \
                         sequence, \"g d\""
                    );
                }
                let bound = Bound::new(sequence, binding.action);
                if let Some(other) = added.iter().find(|other| other.clashes_with(&bound)) {
                    bail!("`{}` and `{sequence}` cannot both be bound", other.keys);
                }
                added.push(bound);
            }
            all.retain(|bound| bound.action != binding.action);
        }
        all.retain(|bound| !added.iter().any(|own| own.displaces(bound)));
        all.extend(added);
        Ok(Self(all))
    }

    /// The action's keys as they are typed in `scope`, such as `]d` and `ctrl-u`. An action whose
    /// keys the text hides has them after the leader.
    pub fn keys_in(&self, scope: Option<&str>, action: Action) -> Vec<String> {
        let scope = scope_of(action).or(scope);
        let leader = self
            .0
            .iter()
            .find(|bound| bound.action == Action::Vim(Vim::Leader));
        let mut shown = Vec::new();
        let mut after_leader = Vec::new();
        for bound in self.0.iter().filter(|bound| bound.action == action) {
            if self.look_up_in(scope, &bound.keys) == Lookup::Action(action) {
                shown.push(as_typed(&bound.keys));
            } else if let Some(leader) = leader
                && scope == Some(IN_TEXT)
            {
                after_leader.push(as_typed(&format!("{} {}", leader.keys, bound.keys)));
            }
        }
        if shown.is_empty() {
            after_leader
        } else {
            shown
        }
    }

    /// For an action without a key, this is its command in the palette.
    pub fn first_key(&self, scope: Option<&str>, action: Action) -> String {
        let first = self.keys_in(scope, action).into_iter().next();
        first.unwrap_or_else(|| format!(":{}", name_of(action)))
    }

    pub fn look_up(&self, sequence: &str) -> Lookup {
        self.look_up_in(None, sequence)
    }

    /// The keys of the tab with the title `scope` come before the usual ones.
    pub fn look_up_in(&self, scope: Option<&str>, sequence: &str) -> Lookup {
        let find = |scope| {
            self.0
                .iter()
                .find(|bound| bound.scope == scope && overlap(&bound.keys, sequence))
        };
        match find(scope).or_else(|| find(None)) {
            Some(bound) if bound.keys == sequence => Lookup::Action(bound.action),
            Some(bound) if bound.keys.len() > sequence.len() => Lookup::Prefix,
            _ => Lookup::Unbound,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_commands_share_a_key_or_a_name() {
        let Keymap(all) = Keymap::default();
        for (index, bound) in all.iter().enumerate() {
            let is_taken = all[..index].iter().any(|other| other.clashes_with(bound));
            assert!(!is_taken, "{}", bound.keys);
        }
        for binding in all_bindings() {
            assert_eq!(binding_named(binding.name).unwrap().action, binding.action);
        }
    }
}
