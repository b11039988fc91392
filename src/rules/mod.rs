//! The rules, one file each, and the table of them that every front reads.

pub mod assembler;
pub mod built;
pub mod code;
pub mod config;
pub mod duplicate_symbol;
mod examples;
pub mod file;
pub mod linker;
pub mod logic;
pub mod policy;
mod reports;
pub mod running;
pub mod stated;
pub mod target;

use std::sync::LazyLock;

use crate::diagnostic::{Rule, Severity};

pub use examples::example_of;

/// Every rule, under the heading that the docs give it.
pub fn all() -> Vec<(&'static str, Vec<&'static Rule>)> {
    vec![
        (
            "Files and tools",
            vec![
                &file::RULE,
                &target::MISSING,
                &target::RETIRED,
                &target::NO_TOOLCHAIN,
                &assembler::RULE,
                &linker::RULE,
                &policy::RULE,
            ],
        ),
        ("Config", config::rules()),
        (
            "Names and targets",
            [code::NAME_RULES, &[&duplicate_symbol::RULE], stated::RULES].concat(),
        ),
        ("Registers and memory", code::RESOURCE_RULES.to_vec()),
        ("Config against code", code::CONFIG_RULES.to_vec()),
        ("Flow and timing", code::FLOW_RULES.to_vec()),
        ("Running", running::RULES.to_vec()),
        ("Library-logic files", logic::RULES.to_vec()),
        ("Hints", code::hints::RULES.to_vec()),
        (
            "Built files",
            vec![&built::HASH, &built::LABEL, &built::MISSING_KERNEL],
        ),
    ]
}

pub fn named(name: &str) -> Option<&'static Rule> {
    all()
        .into_iter()
        .flat_map(|(_, rules)| rules)
        .find(|rule| rule.name == name)
}

pub fn names() -> Vec<&'static str> {
    all()
        .into_iter()
        .flat_map(|(_, rules)| rules)
        .map(|rule| rule.name)
        .collect()
}

/// A chore is a warning that an edit of the config or the target settles, and no fault in the code.
pub fn is_chore(rule: &str, severity: Severity) -> bool {
    static CHORES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
        [
            config::rules(),
            vec![&target::RETIRED, &code::ASSUMED_PROBLEM],
        ]
        .concat()
    });
    severity == Severity::Warning && CHORES.iter().any(|chore| chore.name == rule)
}
