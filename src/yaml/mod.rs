//! YAML as PyYAML's `safe_load` reads it, with the byte span of every node.

mod allowance;
mod compose;
pub mod data;
mod events;
mod refusals;
mod scalar;
pub mod stream;

use std::fmt;

pub use allowance::Allowance;
pub use compose::{parse, parse_within};

use crate::text::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
    List(Vec<Node>),
    /// The entries are in the file's order. A repeated key has its first place and its last value.
    Map(Vec<Entry>),
    /// A value that no parameter takes, such as a date.
    Other {
        python_type: &'static str,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

/// A reason for which PyYAML would raise an exception.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
}

impl Problem {
    fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Document {
    /// This is `None` when the text is too broken to give a tree.
    pub root: Option<Node>,
    pub problems: Vec<Problem>,
    /// For each key that a mapping has twice, this holds the earlier place and then the repeat.
    pub repeated_keys: Vec<(Span, Span)>,
    /// Where the scalars without quotes stand, keys included.
    pub plain_scalars: Vec<Span>,
}

impl Node {
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries()
            .iter()
            .find(|entry| entry.key.as_str() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.value {
            Value::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_ints(&self) -> Option<Vec<i64>> {
        self.as_list()?.iter().map(Node::as_int).collect()
    }

    /// The number that Python's `==` sees: `True == 1 == 1.0`.
    pub fn as_number(&self) -> Option<f64> {
        match self.value {
            Value::Bool(truth) => Some(f64::from(u8::from(truth))),
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_truthy(&self) -> bool {
        match &self.value {
            Value::Null => false,
            Value::Str(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
            Value::Map(entries) => !entries.is_empty(),
            _ => self.as_number() != Some(0.0),
        }
    }

    pub fn python_type(&self) -> &'static str {
        match self.value {
            Value::Null => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) => "str",
            Value::List(_) => "list",
            Value::Map(_) => "dict",
            Value::Other { python_type, .. } => python_type,
        }
    }

    /// Compares as Python's `==` does.
    pub fn equals(&self, other: &serde_json::Value) -> bool {
        use serde_json::Value as Json;
        match other {
            Json::Null => self.value == Value::Null,
            Json::Bool(truth) => self.as_number() == Some(f64::from(u8::from(*truth))),
            Json::Number(number) => self.as_number() == number.as_f64(),
            Json::String(text) => self.as_str() == Some(text),
            Json::Array(others) => {
                let Some(items) = self.as_list() else {
                    return false;
                };
                items.len() == others.len() && items.iter().zip(others).all(|(a, b)| a.equals(b))
            }
            Json::Object(others) => {
                let has_entry = |(key, other): (&String, &Json)| {
                    self.get(key).is_some_and(|node| node.equals(other))
                };
                self.is_map()
                    && self.entries().len() == others.len()
                    && others.iter().all(has_entry)
            }
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) => (*number).into(),
            Value::Str(text) | Value::Other { text, .. } => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|entry| (entry.name(), entry.value.to_json()))
                .collect(),
        }
    }
}

impl Entry {
    pub fn name(&self) -> String {
        match self.key.as_str() {
            Some(name) => name.to_owned(),
            None => self.key.to_string(),
        }
    }

    pub fn span(&self) -> Span {
        // A value that an alias brought in stands elsewhere.
        Span::new(
            self.key.span.start,
            self.value.span.end.max(self.key.span.end),
        )
    }
}

/// The value as it was read, on one line, for messages.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match &self.value {
            Value::Null => "empty".into(),
            Value::Float(number) => format!("{number:?}"),
            Value::Other { text, .. } => text.clone(),
            _ => flow_text(&self.to_json()),
        };
        f.write_str(&crate::text::elide(&text, 60))
    }
}

/// A value in YAML's one-line form, such as `[16, 16, 1]`.
pub fn flow_text(value: &serde_json::Value) -> String {
    let Some(items) = value.as_array() else {
        return value.to_string();
    };
    let items: Vec<String> = items.iter().map(flow_text).collect();
    format!("[{}]", items.join(", "))
}

#[cfg(all(test, feature = "external-tests"))]
mod against_pyyaml;
#[cfg(test)]
mod tests;
