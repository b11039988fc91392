use super::{Context, Section};
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{Parameter, SUPPORT_PARAMS};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "missing-key",
    severity: Severity::Error,
    summary: "A key that Tensile requires is missing.",
    explanation: "Every config needs `InternalSupportParams` with `KernArgsVersion`, which tells the host how to lay \
out the kernel's arguments; the other support parameters have defaults. A `ProblemType` needs `DataType`.",
};

fn values(parameter: &Parameter) -> String {
    let values = parameter.allowed.as_ref().or(parameter.advised.as_ref());
    values
        .map(|values| format!("; its values are {values}"))
        .unwrap_or_default()
}

pub fn check(section: &Section<'_>, findings: &mut Findings<'_>) {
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
            findings.report(&RULE, section.entry.key.span, message);
        }
    }
}

pub fn check_support_params(context: &Context<'_>, config: &Entry, findings: &mut Findings<'_>) {
    if context.config.get(SUPPORT_PARAMS).is_none() {
        for (name, parameter) in context
            .table
            .support_params
            .iter()
            .filter(|(_, parameter)| parameter.required)
        {
            findings.report(
                &RULE,
                config.key.span,
                format!(
                    "{SUPPORT_PARAMS} with {name} is required{}",
                    values(parameter)
                ),
            );
        }
    }
}
