use super::Context;
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{Allowed, Parameter};
use crate::text::{Edit, did_you_mean, join_or, nearest_name};
use crate::yaml::{Entry, Node, Value};

pub static RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Error,
    summary: "A parameter has a value that Tensile does not list.",
    explanation: "`wavebench params NAME` shows what a parameter takes. Values are read as PyYAML \
        reads them: `010` is 8, `1e3` and `08` are text, and `on` is true. Where Tensile checks \
        generated kernels but not custom ones (`WorkGroup`, `WavefrontSize`, `ISA` and others), an \
        unlisted value is a warning.",
};

/// Returns whether this settles the entry: its value is refused, or is a data type.
pub fn check(
    context: &Context<'_>,
    parameter: &Parameter,
    entry: &Entry,
    reports: &mut Reports,
) -> bool {
    let single = std::slice::from_ref(&entry.value);
    let spellings = match parameter.types.first().map(String::as_str) {
        Some("datatype") => single,
        Some("datatypes") => entry.value.as_list().unwrap_or(single),
        _ => {
            return check_listed(
                context,
                parameter.allowed.as_ref(),
                Severity::Error,
                entry,
                reports,
            );
        }
    };
    let table = context.table;
    if table.data_types.is_empty() {
        return true;
    }
    for spelling in spellings {
        if table.data_type(spelling).is_none() {
            let known = join_or(table.data_types.iter().map(|data_type| &data_type.char));
            let message = format!(
                "{} cannot be {spelling}; the data types are {known}",
                entry.name()
            );
            reports.add_at(&RULE, spelling.span, message);
        }
    }
    true
}

/// Warns of a value that Tensile refuses only in the kernels that it generates.
pub fn check_advised(
    context: &Context<'_>,
    parameter: &Parameter,
    entry: &Entry,
    reports: &mut Reports,
) {
    check_listed(
        context,
        parameter.advised.as_ref(),
        Severity::Warning,
        entry,
        reports,
    );
}

/// Reports a value that is not among `allowed`, and returns whether it did.
fn check_listed(
    context: &Context<'_>,
    allowed: Option<&Allowed>,
    severity: Severity,
    entry: &Entry,
    reports: &mut Reports,
) -> bool {
    let value = &entry.value;
    let Some(allowed) = allowed else { return false };
    if allowed.contains(value) {
        return false;
    }
    let word = value
        .as_str()
        .and_then(|text| nearest_name(text, allowed.words()));
    let number = match value.value {
        Value::Bool(_) => None,
        _ => value.as_number().and_then(|number| allowed.nearest(number)),
    };
    let advice = match number {
        Some(number) => format!("; the nearest value is {number}"),
        None => did_you_mean(word),
    };
    let verb = if severity == Severity::Error {
        "cannot"
    } else {
        "should not"
    };
    let read_as = how_it_was_read(context.kernel.source.slice(value.span), value);
    let message = format!(
        "{} {verb} be {value}{read_as}: it takes {allowed}{advice}",
        entry.name()
    );
    let diagnostic = reports
        .add_at(&RULE, value.span, message)
        .severity(severity);
    if let Some(meant) = number
        .map(|number| number.to_string())
        .or(word.map(str::to_owned))
    {
        diagnostic.fix_changing_meaning(
            format!("Write {meant}"),
            vec![Edit::replace(value.span, meant)],
        );
    }
    true
}

/// Says so where PyYAML makes something else of a scalar than it looks like.
fn how_it_was_read(written: &str, value: &Node) -> String {
    match &value.value {
        Value::Int(_) | Value::Bool(_) if !written.eq_ignore_ascii_case(&value.to_string()) => {
            format!(" (PyYAML's reading of `{written}`)")
        }
        Value::Str(text)
            if text.parse::<f64>().is_ok()
                || text.eq_ignore_ascii_case("true")
                || text.eq_ignore_ascii_case("false") =>
        {
            " (text, to PyYAML)".to_owned()
        }
        _ => String::new(),
    }
}
