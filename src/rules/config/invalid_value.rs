use super::Context;
use crate::diagnostic::{Diagnostic, Findings, Rule, Severity};
use crate::tensile::{Allowed, Parameter};
use crate::text::{Edit, did_you_mean, join_or, nearest_name};
use crate::yaml::{Entry, Node, Value};

pub static RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Error,
    summary: "A parameter has a value that Tensile does not list.",
    explanation: "`wavebench params NAME` shows what a parameter takes. Values are read as PyYAML reads them: `010` is \
8, `1e3` and `08` are text, and `on` is true. Where Tensile checks generated kernels but not custom ones \
(`WorkGroup`, `WavefrontSize`, `ISA` and others), an unlisted value is a warning.",
};

pub fn check(
    context: &Context<'_>,
    parameter: &Parameter,
    entry: &Entry,
    findings: &mut Findings<'_>,
) -> bool {
    let spellings = match parameter.types.first().map(String::as_str) {
        Some("datatype") => std::slice::from_ref(&entry.value),
        Some("datatypes") => entry
            .value
            .as_list()
            .unwrap_or(std::slice::from_ref(&entry.value)),
        _ => {
            return report_outside(parameter.allowed.as_ref(), "cannot", entry, findings).is_some();
        }
    };
    let table = context.table;
    for spelling in spellings
        .iter()
        .filter(|spelling| table.data_type(spelling).is_none() && !table.data_types.is_empty())
    {
        let chars = join_or(table.data_types.iter().map(|data_type| &data_type.char));
        findings.report(
            &RULE,
            spelling.span,
            format!(
                "{} cannot be {spelling}; the data types are {chars}",
                entry.name()
            ),
        );
    }
    true
}

pub fn check_advised(parameter: &Parameter, entry: &Entry, findings: &mut Findings<'_>) -> bool {
    let found = report_outside(parameter.advised.as_ref(), "should not", entry, findings);
    found
        .map(|diagnostic| diagnostic.severity(Severity::Warning))
        .is_some()
}

fn report_outside<'a>(
    allowed: Option<&Allowed>,
    verb: &str,
    entry: &Entry,
    findings: &'a mut Findings<'_>,
) -> Option<&'a mut Diagnostic> {
    let value = &entry.value;
    let allowed = allowed.filter(|allowed| !allowed.contains(value))?;
    let word = value
        .as_str()
        .and_then(|text| nearest_name(text, allowed.words()));
    let number = value
        .as_number()
        .filter(|_| !matches!(value.value, Value::Bool(_)))
        .and_then(|n| allowed.nearest(n));
    let advice = number.map_or_else(
        || did_you_mean(word),
        |number| format!("; the nearest value is {number}"),
    );
    let read_as = how_it_was_read(findings.source.slice(value.span), value);
    let message = format!(
        "{} {verb} be {value}{read_as}: it takes {allowed}{advice}",
        entry.name()
    );
    let diagnostic = findings.report(&RULE, value.span, message);
    if let Some(meant) = number
        .map(|number| number.to_string())
        .or(word.map(str::to_owned))
    {
        diagnostic.fix_changing_meaning(
            format!("Write {meant}"),
            vec![Edit::replace(value.span, meant)],
        );
    }
    Some(diagnostic)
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
