//! What can be told of a file's macros without expanding them.

use std::collections::{HashMap, HashSet};

use super::statements::Statement;
use super::{first_word, is_symbol_char};

/// Stands for a word that a parameter gives.
const ANY: &str = "\\";

/// Of all definitions of one name.
#[derive(Debug, Default)]
struct Body {
    first_words: HashSet<String>,
    /// It can set a symbol whose name it does not spell out.
    sets_any_name: bool,
}

#[derive(Debug, Default)]
pub struct Macros {
    bodies: HashMap<String, Body>,
    /// The definitions that are being read.
    open: Vec<String>,
    /// How the names start that a macro or a repeat block puts together.
    name_starts: Vec<String>,
    /// A body sets a symbol, or defines a label or a macro.
    pub has_effects: bool,
    any_sets_any_name: bool,
    /// Under `.altmacro` any word of a body may be a parameter.
    pub substitutes_words: bool,
}

fn is_put_together(statement: &Statement<'_>) -> bool {
    statement.assignment().is_none()
        && statement.code[statement.word.len()..].starts_with(['\\', '&'])
}

impl Macros {
    /// Takes in each statement, in order.
    pub fn note(&mut self, statement: &Statement<'_>) {
        self.open.truncate(statement.macro_depth);
        self.substitutes_words |= statement.word == ".altmacro";
        let assigned = statement
            .assignment()
            .map(|(name, _)| name)
            .filter(|_| statement.macro_depth > 0);
        let sets_any_name = statement.word == ".include"
            || assigned.is_some_and(|name| !name.chars().all(is_symbol_char));
        for name in &self.open {
            let body = self.bodies.entry(name.clone()).or_default();
            body.first_words.insert(
                if is_put_together(statement) {
                    ANY
                } else {
                    statement.word
                }
                .to_owned(),
            );
            body.sets_any_name |= sets_any_name;
            self.any_sets_any_name |= sets_any_name;
            self.has_effects |= assigned.is_some()
                || statement.labels().next().is_some()
                || [".macro", ".include"].contains(&statement.word);
        }
        if statement.word == ".macro" {
            let (rest, name) = (statement.operands(), first_word(statement.operands()));
            if rest[name.len()..].starts_with(['\\', '&']) {
                self.name_starts.push(name.to_owned());
            }
            self.open.push(name.to_owned());
        }
    }

    fn has_unknown_name(&self, word: &str) -> bool {
        self.name_starts.iter().any(|start| word.starts_with(start))
    }

    /// Whether a statement is a call that can set a symbol whose name no body spells out.
    pub fn may_set_any_name(&self, statement: &Statement<'_>) -> bool {
        if self.substitutes_words || !self.any_sets_any_name || !self.is_called_by(statement) {
            return self.substitutes_words && self.has_effects && self.is_called_by(statement);
        }
        let (mut ahead, mut seen) = (
            vec![if is_put_together(statement) {
                ANY
            } else {
                statement.word
            }],
            HashSet::new(),
        );
        while let Some(word) = ahead.pop() {
            let body = self.bodies.get(word);
            if word == ANY
                || self.has_unknown_name(word)
                || body.is_some_and(|body| body.sets_any_name)
            {
                return true;
            }
            ahead.extend(
                body.filter(|_| seen.insert(word))
                    .into_iter()
                    .flat_map(|body| &body.first_words)
                    .map(String::as_str),
            );
        }
        false
    }

    pub fn is_called_by(&self, statement: &Statement<'_>) -> bool {
        statement.assignment().is_none()
            && !statement.code.is_empty()
            && (is_put_together(statement)
                || self.bodies.contains_key(statement.word)
                || self.has_unknown_name(statement.word))
    }
}
