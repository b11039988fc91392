use super::{Context, Section};
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{Parameter, SUPPORT_PARAMS};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "missing-key",
    severity: Severity::Error,
    summary: "A key that Tensile requires is missing.",
    explanation: "Every config needs `InternalSupportParams` with `KernArgsVersion`, which tells \
        the host how to lay out the kernel's arguments; the other support parameters have \
        defaults. A `ProblemType` needs `DataType`.",
};

/// The end of a message, which lists the parameter's values if they are known.
fn values(parameter: &Parameter) -> String {
    match parameter.values() {
        Some(values) => format!("; its values are {values}"),
        None => String::new(),
    }
}

pub fn check(section: &Section<'_>, reports: &mut Reports) {
    for (name, parameter) in section
        .known
        .iter()
        .filter(|(_, parameter)| parameter.required)
    {
        if section.entry.value.get(name).is_none() {
            let message = format!(
                "{name} is required in {}{}",
                section.entry.name(),
                values(parameter)
            );
            reports.add_at(&RULE, section.entry.key.span, message);
        }
    }
}

pub fn check_support_params(context: &Context<'_>, config: &Entry, reports: &mut Reports) {
    if context.config.get(SUPPORT_PARAMS).is_some() {
        return;
    }
    for (name, parameter) in &context.table.support_params {
        if parameter.required {
            let message = format!(
                "{SUPPORT_PARAMS} with {name} is required{}",
                values(parameter)
            );
            reports.add_at(&RULE, config.key.span, message);
        }
    }
}
