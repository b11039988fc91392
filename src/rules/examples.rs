//! A wrong and a right example for each rule.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Rule;

#[derive(Deserialize, Serialize)]
pub struct Example {
    /// This says what holds outside the lines that are shown.
    pub given: Option<String>,
    pub wrong: String,
    pub right: String,
}

pub fn example_of(rule: &Rule) -> &'static Example {
    static EXAMPLES: LazyLock<HashMap<String, Example>> =
        LazyLock::new(|| toml::from_str(include_str!("examples.toml")).expect("it is valid"));
    &EXAMPLES[rule.name]
}

impl Example {
    /// This reads as plain text too.
    pub fn to_markdown(&self) -> String {
        let mut text = match &self.given {
            Some(given) => format!("{given} "),
            None => String::new(),
        };
        for (heading, lines) in [("Wrong", &self.wrong), ("\nRight", &self.right)] {
            text += &format!("{heading}:\n\n");
            for line in lines.lines() {
                text += &format!("    {line}\n");
            }
        }
        text
    }
}
