//! What can be told of a file's macros without expanding them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::statements::{Statement, statements};
use super::{Scan, blank_comments, first_word, is_symbol_char};

/// This stands for a word that is built from a parameter, and so could be any word.
const ANY_WORD: &str = "\\";

/// What is known of all the definitions that have one name.
#[derive(Debug, Default)]
struct Body {
    /// The first word of each statement, which may call another macro.
    first_words: HashSet<String>,
    /// Whether it can set a symbol whose name it does not spell out.
    sets_any_name: bool,
}

#[derive(Debug, Default)]
pub struct Macros {
    bodies: HashMap<String, Body>,
    /// The names of the definitions that are being read, outermost first.
    open: Vec<String>,
    /// A macro or a repeat block can build a macro's name from a parameter. These are the parts
    /// before the parameter.
    built_name_prefixes: Vec<String>,
    /// Whether some body sets a symbol, or defines a label or a macro.
    pub has_effects: bool,
    some_body_sets_any_name: bool,
    /// Under `.altmacro` any word of a body may be a parameter.
    pub substitutes_words: bool,
}

fn starts_with_parameter(text: &str) -> bool {
    text.starts_with(['\\', '&'])
}

/// Whether the statement's first word is built from a parameter, as in `load_\width`.
fn has_built_word(statement: &Statement<'_>) -> bool {
    statement.assignment().is_none()
        && starts_with_parameter(&statement.code[statement.word.len()..])
}

fn called_word<'a>(statement: &Statement<'a>) -> &'a str {
    if has_built_word(statement) {
        ANY_WORD
    } else {
        statement.word
    }
}

/// Whether `template`, which is a line of a body or a part of one, can become `text` once its
/// parameters are filled in.
pub fn could_expand_to(template: &str, text: &str) -> bool {
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(?:\(\)|[@+]|[A-Za-z0-9_.$]+)|\s+").expect("it is valid"));
    let mut rest = text;
    for piece in PARAMETER.split(template) {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}

impl Macros {
    pub fn of_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut macros = Self::default();
        for text in texts {
            if Scan::new(text).directives(text, ".macro").next().is_none() {
                continue;
            }
            for statement in statements(&blank_comments(text)) {
                macros.note(&statement);
            }
        }
        macros
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// Call this with each statement of the file, in order.
    pub fn note(&mut self, statement: &Statement<'_>) {
        self.open.truncate(statement.macro_depth);
        self.substitutes_words |= statement.word == ".altmacro";
        if !self.open.is_empty() {
            self.note_in_body(statement);
        }
        if statement.word == ".macro" {
            let operands = statement.operands();
            let name = first_word(operands);
            if starts_with_parameter(&operands[name.len()..]) {
                self.built_name_prefixes.push(name.to_owned());
            }
            self.open.push(name.to_owned());
        }
    }

    fn note_in_body(&mut self, statement: &Statement<'_>) {
        let assignment = statement.assignment();
        let sets_any_name = statement.word == ".include"
            || assignment.is_some_and(|(name, _)| !name.chars().all(is_symbol_char));
        self.some_body_sets_any_name |= sets_any_name;
        self.has_effects |= assignment.is_some()
            || statement.labels().next().is_some()
            || matches!(statement.word, ".macro" | ".include");
        for name in &self.open {
            let body = self.bodies.entry(name.clone()).or_default();
            body.first_words.insert(called_word(statement).to_owned());
            body.sets_any_name |= sets_any_name;
        }
    }

    fn may_be_built_name(&self, word: &str) -> bool {
        self.built_name_prefixes
            .iter()
            .any(|prefix| word.starts_with(prefix))
    }

    /// Whether a statement is a call that can set a symbol whose name no body spells out.
    pub fn may_set_any_name(&self, statement: &Statement<'_>) -> bool {
        if self.substitutes_words {
            return self.has_effects && self.is_called_by(statement);
        }
        if !self.some_body_sets_any_name || !self.is_called_by(statement) {
            return false;
        }
        let mut to_visit = vec![called_word(statement)];
        let mut visited = HashSet::new();
        while let Some(word) = to_visit.pop() {
            if word == ANY_WORD || self.may_be_built_name(word) {
                return true;
            }
            let Some(body) = self.bodies.get(word) else {
                continue;
            };
            if body.sets_any_name {
                return true;
            }
            if visited.insert(word) {
                to_visit.extend(body.first_words.iter().map(String::as_str));
            }
        }
        false
    }

    pub fn is_called_by(&self, statement: &Statement<'_>) -> bool {
        if statement.code.is_empty() || statement.assignment().is_some() {
            return false;
        }
        has_built_word(statement)
            || self.bodies.contains_key(statement.word)
            || self.may_be_built_name(statement.word)
    }
}
