use super::Context;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::Parameter;
use crate::text::Edit;
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "integer-for-boolean",
    severity: Severity::Warning,
    summary: "A boolean parameter is written as 0 or 1.",
    explanation: "Tensile of 2024 takes `NoReject: 1` for true, and many shipped kernels are written so. Later \
versions check exact types and refuse it. `true` and `false` work in all.",
};

pub fn check(
    context: &Context<'_>,
    parameter: &Parameter,
    entry: &Entry,
    findings: &mut Findings<'_>,
) -> bool {
    let Some(number @ (0 | 1)) = entry.value.as_int().filter(|_| parameter.types == ["bool"])
    else {
        return false;
    };
    if context.table.exact_types {
        let meant = (number == 1).to_string();
        let message = format!(
            "{} is a boolean: write {meant}, since newer Tensile refuses {number}",
            entry.name()
        );
        findings.report(&RULE, entry.value.span, message).fix(
            format!("Write {meant}"),
            vec![Edit::replace(entry.value.span, meant)],
        );
    }
    true
}
