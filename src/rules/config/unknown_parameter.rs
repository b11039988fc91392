use super::{Context, Section};
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{Dialect, PROBLEM_TYPE, SUPPORT_PARAMS, Table};
use crate::text::{Edit, did_you_mean, nearest_name};
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "unknown-parameter",
    severity: Severity::Error,
    summary: "Tensile has no parameter of this name.",
    explanation: "Letter case matters. An unknown key in `custom.config` stops Tensile. One in \
        `ProblemType` or `InternalSupportParams`, and under `tensilelite-next` any unknown key, is \
        dropped without a word, so the default applies in place of what was meant: that is a \
        warning, and under `tensilelite-next` an error if the key is a slip of a real name. If \
        your Tensile does know the key, make a table from it with `wavebench params import`.",
};

pub fn report(context: &Context<'_>, section: &Section<'_>, entry: &Entry, reports: &mut Reports) {
    let table = context.table;
    let name = entry.name();
    let whereabouts = whereabouts(table, section, &name);
    let meant = match whereabouts {
        Some(_) => None,
        None => nearest_key(table, section, &name),
    };
    let advice = whereabouts.unwrap_or_else(|| did_you_mean(meant));
    let is_dropped = table.launch.is_some();
    let message = if !section.is_top_level() {
        format!(
            "unknown key {name} in {}, which Tensile ignores{advice}",
            section.name
        )
    } else if is_dropped {
        format!("unknown parameter {name}, which Tensile drops{advice}")
    } else {
        format!("unknown parameter {name}{advice}")
    };
    let diagnostic = reports.add_at(&RULE, entry.key.span, message);
    if !section.is_top_level() || (is_dropped && meant.is_none()) {
        diagnostic.severity(Severity::Warning);
    }

    if let Some(meant) = meant
        && section.entry.value.get(meant).is_none()
    {
        let title = format!("Rename it to {meant}");
        let edits = vec![Edit::replace(entry.key.span, meant)];
        if section.is_top_level() && meant.eq_ignore_ascii_case(&name) {
            diagnostic.fix(title, edits);
        } else {
            diagnostic.fix_changing_meaning(title, edits);
        }
    }
}

/// The end of the message for a name that is right in another section or another version.
fn whereabouts(table: &Table, section: &Section<'_>, name: &str) -> Option<String> {
    let homes = [
        ("custom.config", &table.parameters),
        (PROBLEM_TYPE, &table.problem_type),
        (SUPPORT_PARAMS, &table.support_params),
    ];
    for (home, known) in homes {
        if known.contains_key(name) {
            return Some(format!("; it belongs in {home}"));
        }
    }
    let is_known_for = |operand: &str| section.known.contains_key(&format!("{name}{operand}"));
    if is_known_for("A") && is_known_for("B") {
        return Some(format!("; it is now {name}A and {name}B"));
    }
    if section.is_top_level() && is_in_next_tensile(name) {
        return Some("; --dialect tensilelite-next knows it".to_owned());
    }
    None
}

fn is_in_next_tensile(name: &str) -> bool {
    let table = Dialect::built_in("tensilelite-next").and_then(|next| next.table);
    table.is_some_and(|table| table.parameters.contains_key(name))
}

fn nearest_key<'a>(table: &'a Table, section: &Section<'a>, name: &str) -> Option<&'a str> {
    let mut keys: Vec<&str> = section.known.keys().map(String::as_str).collect();
    if section.is_top_level() {
        keys.extend(table.unchecked_keys.iter().map(String::as_str));
    }
    nearest_name(name, keys)
}
