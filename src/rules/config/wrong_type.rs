use super::{Context, Section};
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::Parameter;
use crate::text::{Edit, join_or};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    summary: "A value has the wrong type.",
    explanation: "Tensile compares exact Python types: `DirectToLds: true` and `DepthU: 64.0` fail where `1` and `64` \
pass, and `GlobalReadPerMfma` takes `1.0` but not `1`. Inside `InternalSupportParams`, which Tensile does not check, \
a wrong type is a warning.",
};

pub fn in_words(python_type: &str) -> &str {
    match python_type {
        "int" => "an integer",
        "bool" => "a boolean",
        "float" => "a number with a decimal point",
        "str" => "text",
        "list" => "a list",
        "dict" => "a mapping",
        "date" => "a date",
        "NoneType" => "empty",
        other => other,
    }
}

pub fn check(
    context: &Context<'_>,
    section: &Section<'_>,
    parameter: &Parameter,
    entry: &Entry,
    findings: &mut Findings<'_>,
) -> bool {
    let (value, types) = (&entry.value, &parameter.types);
    let takes = |python_type: &str| types.iter().any(|listed| listed == python_type);
    if types.is_empty() || takes(value.python_type()) || !context.table.exact_types {
        return false;
    }
    let same_value = value
        .as_number()
        .filter(|number| number.fract() == 0.0)
        .and_then(|number| match number {
            _ if takes("int") => Some(format!("{number}")),
            _ if takes("float") => Some(format!("{number:.1}")),
            0.0 | 1.0 if takes("bool") => Some((number == 1.0).to_string()),
            _ => None,
        });
    let advice = same_value
        .as_ref()
        .map(|meant| format!("; write {meant}"))
        .unwrap_or_default();
    let wanted = join_or(types.iter().map(|name| in_words(name)));
    let message = format!(
        "{} must be {wanted}, not {}{advice}",
        entry.name(),
        in_words(value.python_type())
    );
    let diagnostic = findings.report(&RULE, value.span, message);
    if !section.is_checked && !parameter.required {
        diagnostic.severity(Severity::Warning);
    }
    if let Some(meant) = same_value {
        diagnostic.fix(
            format!("Write {meant}"),
            vec![Edit::replace(value.span, meant)],
        );
    }
    true
}

pub fn report_not_mapping(entry: &Entry, findings: &mut Findings<'_>) {
    let message = format!(
        "{} must be a mapping, not {}",
        entry.name(),
        in_words(entry.value.python_type())
    );
    findings.report(&RULE, entry.value.span, message);
}
