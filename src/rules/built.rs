//! Findings about the wrapping of built files.

use crate::diagnostic::{Rule, Severity};
use crate::isa::Target;

pub static HASH: Rule = Rule {
    name: "bundle-hash",
    severity: Severity::Error,
    summary: "A compressed bundle does not have the hash that its header gives.",
    explanation: "The header holds the first 8 bytes of the MD5 of the plain bundle. The data or \
        the header has been changed since the bundle was written. Build it again.",
};

pub static LABEL: Rule = Rule {
    name: "bundle-label",
    severity: Severity::Error,
    summary: "A bundle's label names another target than the code object under it.",
    explanation: "The runtime picks an entry by its label, and the bundler takes any label without \
        a word. With another processor or the opposite feature the code object does not load. A \
        label that leaves out a feature which the code needs is a warning: the load fails only on \
        some machines.",
};

pub static MISSING_KERNEL: Rule = Rule {
    name: "missing-kernel",
    severity: Severity::Warning,
    summary: "A master library names a kernel that no code object holds.",
    explanation: "The host fails when it picks that solution. An embedded library is compared with \
        the code objects of its file. A library file is compared with the code object of the same \
        stem or, without one, with all in its folder and in the `gfx` folders there. It is a \
        warning because the program may load other code objects too.",
};

/// What is wrong with a bundle's label, if anything.
pub fn label_fault(label: &str, actual: &Target) -> Option<(Severity, String)> {
    let severity = severity_of_label(label, actual)?;
    let message = format!("the label {label} stands over a code object for {actual}");
    Some((severity, message))
}

fn severity_of_label(label: &str, actual: &Target) -> Option<Severity> {
    let Some(named) = Target::from_id(label) else {
        return label.starts_with("host-").then_some(Severity::Error);
    };
    if named.processor() != actual.processor() {
        return Some(Severity::Error);
    }
    let mut severity = None;
    for feature in actual.features() {
        if named.features().contains(feature) {
            continue;
        }
        let name = feature.trim_end_matches(['+', '-']);
        let is_opposed = named.features().iter().any(|other| other.starts_with(name));
        if is_opposed {
            return Some(Severity::Error);
        }
        severity = Some(Severity::Warning);
    }
    severity
}
