use super::{Context, Section};
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::Parameter;
use crate::text::{Edit, join_or};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    summary: "A value has the wrong type.",
    explanation: "Tensile compares exact Python types: `DirectToLds: true` and `DepthU: 64.0` fail \
        where `1` and `64` pass, and `GlobalReadPerMfma` takes `1.0` but not `1`. Inside \
        `InternalSupportParams`, which Tensile does not check, a wrong type is a warning.",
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

/// Returns whether the value has the wrong type.
pub fn check(
    context: &Context<'_>,
    section: &Section<'_>,
    parameter: &Parameter,
    entry: &Entry,
    reports: &mut Reports,
) -> bool {
    let value = &entry.value;
    if !context.table.exact_types
        || parameter.types.is_empty()
        || takes(parameter, value.python_type())
    {
        return false;
    }
    let wanted = join_or(parameter.types.iter().map(|name| in_words(name)));
    let found = in_words(value.python_type());
    let mut message = format!("{} must be {wanted}, not {found}", entry.name());
    let meant = value
        .as_number()
        .and_then(|number| in_right_type(parameter, number));
    if let Some(meant) = &meant {
        message += &format!("; write {meant}");
    }
    let diagnostic = reports.add_at(&RULE, value.span, message);
    if !section.is_checked && !parameter.required {
        diagnostic.severity(Severity::Warning);
    }
    if let Some(meant) = meant {
        diagnostic.fix(
            format!("Write {meant}"),
            vec![Edit::replace(value.span, meant)],
        );
    }
    true
}

fn takes(parameter: &Parameter, python_type: &str) -> bool {
    parameter.types.iter().any(|listed| listed == python_type)
}

/// Writes a whole number in a type that the parameter takes.
fn in_right_type(parameter: &Parameter, number: f64) -> Option<String> {
    if number.fract() != 0.0 {
        None
    } else if takes(parameter, "int") {
        Some(format!("{number}"))
    } else if takes(parameter, "float") {
        Some(format!("{number:.1}"))
    } else if takes(parameter, "bool") && (number == 0.0 || number == 1.0) {
        Some((number == 1.0).to_string())
    } else {
        None
    }
}

pub fn report_not_mapping(entry: &Entry, reports: &mut Reports) {
    let message = format!(
        "{} must be a mapping, not {}",
        entry.name(),
        in_words(entry.value.python_type())
    );
    reports.add_at(&RULE, entry.value.span, message);
}
