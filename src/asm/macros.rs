//! What can be told of a file's macros without expanding them.

use std::collections::HashSet;

use super::statements::Statement;
use super::{first_word, is_symbol_char};

#[derive(Debug, Default)]
pub struct Macros {
    names: HashSet<String>,
    /// How the names start that a macro or a repeat block puts together.
    name_starts: Vec<String>,
    /// A body sets a symbol, or defines a label or a macro.
    pub has_effects: bool,
    /// A body can set a symbol whose name it does not spell out.
    pub sets_any_name: bool,
    /// Under `.altmacro` any word of a body may be a parameter.
    pub substitutes_words: bool,
}

impl Macros {
    /// Takes in each statement, in order.
    pub fn note(&mut self, statement: &Statement<'_>) {
        if statement.word == ".macro" {
            let rest = statement.operands();
            let name = first_word(rest);
            if rest[name.len()..].starts_with(['\\', '&']) {
                self.name_starts.push(name.to_owned());
            } else if self.substitutes_words && statement.macro_depth > 0 {
                self.name_starts.push(String::new());
            } else {
                self.names.insert(name.to_owned());
            }
        }
        self.substitutes_words |= statement.word == ".altmacro";
        if statement.macro_depth > 0 {
            let assigned = statement.assignment().map(|(name, _)| name);
            self.has_effects |= assigned.is_some()
                || statement.labels().next().is_some()
                || [".macro", ".include"].contains(&statement.word);
            self.sets_any_name |=
                statement.word == ".include" || assigned.is_some_and(|name| !name.chars().all(is_symbol_char));
        }
        self.sets_any_name |= self.substitutes_words && self.has_effects;
    }

    pub fn is_called_by(&self, statement: &Statement<'_>) -> bool {
        let is_put_together = statement.code[statement.word.len()..].starts_with(['\\', '&']);
        statement.assignment().is_none()
            && !statement.code.is_empty()
            && (is_put_together
                || self.names.contains(statement.word)
                || self.name_starts.iter().any(|start| statement.word.starts_with(start)))
    }
}
