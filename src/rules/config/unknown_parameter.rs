use super::{Context, Section};
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{Dialect, PROBLEM_TYPE, SUPPORT_PARAMS};
use crate::text::{Edit, did_you_mean, nearest_name};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "unknown-parameter",
    severity: Severity::Error,
    summary: "Tensile has no parameter of this name.",
    explanation: "Letter case matters. An unknown key in `custom.config` stops Tensile. One in `ProblemType` or \
`InternalSupportParams`, and under `tensilelite-next` any unknown key, is dropped without a word, so the default \
applies in place of what was meant: that is a warning, and under `tensilelite-next` an error if the key is a slip of \
a real name. If your Tensile does know the key, make a table from it with `wavebench params import`.",
};

pub fn report(
    context: &Context<'_>,
    section: &Section<'_>,
    entry: &Entry,
    findings: &mut Findings<'_>,
) {
    let (table, name) = (context.table, entry.name());
    let is_top = section.name.is_empty();
    let unchecked = table.unchecked_keys.iter().filter(|_| is_top);
    let nearest = nearest_name(
        &name,
        section.known.keys().chain(unchecked).map(String::as_str),
    );
    let homes = [
        ("custom.config", &table.parameters),
        (PROBLEM_TYPE, &table.problem_type),
        (SUPPORT_PARAMS, &table.support_params),
    ];
    let home = homes
        .into_iter()
        .find(|(_, known)| known.contains_key(&name));
    let is_newer = || {
        Dialect::built_in("tensilelite-next")
            .and_then(|next| next.table)
            .is_some_and(|next| next.parameters.contains_key(&name))
    };
    let is_split = ["A", "B"]
        .iter()
        .all(|side| section.known.contains_key(&format!("{name}{side}")));

    let advice = match home {
        Some((home, _)) => Some(format!("; it belongs in {home}")),
        None if is_split => Some(format!("; it is now {name}A and {name}B")),
        None if is_top && is_newer() => Some("; --dialect tensilelite-next knows it".to_owned()),
        None => None,
    };
    let slip = nearest.filter(|_| advice.is_none());
    let advice = advice.unwrap_or_else(|| did_you_mean(slip));
    let (message, severity) = match (is_top, &table.launch) {
        (true, None) => (format!("unknown parameter {name}{advice}"), Severity::Error),
        (true, Some(_)) => {
            let severity = if slip.is_some() {
                Severity::Error
            } else {
                Severity::Warning
            };
            (
                format!("unknown parameter {name}, which Tensile drops{advice}"),
                severity,
            )
        }
        (false, _) => (
            format!(
                "unknown key {name} in {}, which Tensile ignores{advice}",
                section.name
            ),
            Severity::Warning,
        ),
    };
    let diagnostic = findings
        .report(&RULE, entry.key.span, message)
        .severity(severity);
    if let Some(meant) = slip.filter(|meant| section.entry.value.get(meant).is_none()) {
        let (title, edits) = (
            format!("Rename it to {meant}"),
            vec![Edit::replace(entry.key.span, meant)],
        );
        if is_top && meant.eq_ignore_ascii_case(&name) {
            diagnostic.fix(title, edits);
        } else {
            diagnostic.fix_changing_meaning(title, edits);
        }
    }
}
