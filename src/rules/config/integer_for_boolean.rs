use super::Context;
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::Parameter;
use crate::text::Edit;
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "integer-for-boolean",
    severity: Severity::Warning,
    summary: "A boolean parameter is written as 0 or 1.",
    explanation: "Tensile of 2024 takes `NoReject: 1` for true, and many shipped kernels are \
        written so. Later versions check exact types and refuse it. `true` and `false` work in \
        all.",
};

/// Returns whether the entry is a boolean that is written as 0 or 1.
pub fn check(
    context: &Context<'_>,
    parameter: &Parameter,
    entry: &Entry,
    reports: &mut Reports,
) -> bool {
    if parameter.types != ["bool"] {
        return false;
    }
    let Some(number @ (0 | 1)) = entry.value.as_int() else {
        return false;
    };
    if context.table.exact_types {
        let meant = (number == 1).to_string();
        let message = format!(
            "{} is a boolean: write {meant}, since newer Tensile refuses {number}",
            entry.name()
        );
        reports.add_at(&RULE, entry.value.span, message).fix(
            format!("Write {meant}"),
            vec![Edit::replace(entry.value.span, meant)],
        );
    }
    true
}
