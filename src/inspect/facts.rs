//! What differs between two kernels apart from their code: resources, config, metadata and
//! arguments.

use std::collections::BTreeMap;

use rmpv::Value;
use serde::Serialize;

use super::BuiltKernel;
use crate::codeobj::KernelMetadata;
use crate::yaml::data::plain_text;

/// A key is repeated in the path of every value below it. Real paths have up to 60 bytes.
const MAX_PATH_BYTES: usize = 200;

/// A fact that two kernels disagree on, or that only one of them has.
#[derive(Debug, Serialize)]
pub struct FactChange {
    pub part: &'static str,
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FactName {
    part: &'static str,
    key: String,
}

#[derive(Default)]
struct Facts(BTreeMap<FactName, String>);

impl Facts {
    fn of(kernel: &BuiltKernel) -> Self {
        let mut facts = Self::default();
        for (name, value) in kernel.directives() {
            facts.add("resources", name, value.to_string());
        }
        if let Some(target) = kernel.target() {
            facts.add("resources", "target", target.to_string());
        }
        if let Some(config) = kernel.config() {
            facts.add_leaves("config", "", &config);
        }
        if let Some(metadata) = kernel.metadata() {
            facts.add_metadata(metadata);
        }
        facts
    }

    fn add(&mut self, part: &'static str, key: &str, value: String) {
        self.0.insert(
            FactName {
                part,
                key: key.to_owned(),
            },
            value,
        );
    }

    /// Adds each value that is no map, under the path of keys that leads to it.
    fn add_leaves(&mut self, part: &'static str, path: &str, value: &Value) {
        let Some(entries) = value.as_map() else {
            self.add(part, path.trim_start_matches('.'), plain_text(value));
            return;
        };
        let path = shortened(path);
        for (key, value) in entries {
            self.add_leaves(part, &format!("{path}.{}", plain_text(key)), value);
        }
    }

    fn add_metadata(&mut self, metadata: &KernelMetadata) {
        self.add_leaves("metadata", "", metadata.own());
        // Kernels of different names can be compared, and the arguments are compared one by one.
        for key in ["name", "symbol", "args"] {
            self.0.remove(&FactName {
                part: "metadata",
                key: key.to_owned(),
            });
        }
        for argument in &metadata.arguments {
            let name = FactName {
                part: "arguments",
                key: argument.label(),
            };
            let text = self.0.entry(name).or_default();
            // Padding often has one name many times.
            if !text.is_empty() {
                *text += "; ";
            }
            *text += &format!(
                "{} bytes at {}, {}",
                argument.size, argument.offset, argument.kind
            );
        }
    }
}

/// A long path is cut, and gets a hash so that it still differs from every other.
fn shortened(path: &str) -> String {
    if path.len() <= MAX_PATH_BYTES {
        return path.to_owned();
    }
    let start = &path[..path.floor_char_boundary(MAX_PATH_BYTES / 2)];
    format!("{start}…{:.16}", blake3::hash(path.as_bytes()).to_hex())
}

pub fn changes(old: &BuiltKernel, new: &BuiltKernel) -> Vec<FactChange> {
    let Facts(old_facts) = Facts::of(old);
    let Facts(mut new_facts) = Facts::of(new);
    let mut changes = Vec::new();
    for (name, old) in old_facts {
        let new = new_facts.remove(&name);
        if new.as_ref() != Some(&old) {
            changes.push(FactChange {
                part: name.part,
                key: name.key,
                old: Some(old),
                new,
            });
        }
    }
    for (name, new) in new_facts {
        changes.push(FactChange {
            part: name.part,
            key: name.key,
            old: None,
            new: Some(new),
        });
    }
    // The arguments come last, because one more of them moves dozens, which would hide the rest.
    changes.sort_by_key(|change| (change.part == "arguments", change.part));
    changes
}
