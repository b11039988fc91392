use super::Context;
use crate::diagnostic::{Location, Rule, Severity};
use crate::isa::Feature;
use crate::rules::reports::Reports;
use crate::tensile::Table;
use crate::text::Edit;
use crate::yaml::Entry;

pub static RULE: Rule = Rule {
    name: "changed-data-type",
    severity: Severity::Warning,
    summary: "A kernel names an 8-bit float that its target does not have.",
    explanation: "In 2024 `f8` and `b8` meant the FNUZ formats, which gfx942 computes in. Today \
        they mean the OCP formats, and FNUZ is `f8n` and `b8n`. An old config still passes \
        Tensile's checks, with the other meaning. If you build with a 2024 Tensile, import its \
        table and keep `f8`. gfx950 and gfx12 have only the OCP formats.",
};

pub fn check(context: &Context<'_>, reports: &mut Reports) {
    let Some(problem) = context.problem else {
        return;
    };
    let Some(target) = context.target else { return };
    let family = target.family();
    let is_fnuz = family.has(Feature::FnuzFloats);
    let is_ocp = family.has(Feature::OcpFloats) && family.has(Feature::Modelled);
    if !is_fnuz && !is_ocp {
        return;
    }
    let mut edits = Vec::new();
    for entry in problem.node.entries() {
        if let Some(meant) = native_spelling(context.table, entry, is_fnuz) {
            edits.push(Edit::replace(entry.value.span, meant));
        }
    }
    let Some((first, others)) = edits.split_first() else {
        return;
    };
    let source = &context.kernel.source;
    let written = source.slice(first.span);
    let meant = &first.text;
    let meaning = if is_fnuz {
        "now means the OCP"
    } else {
        "is the FNUZ"
    };
    let message = format!(
        "{written} {meaning} format, which {} does not have; its own is {meant}",
        target.processor()
    );
    let diagnostic = reports.add_at(&RULE, first.span, message);
    for other in others {
        diagnostic.related(Location::new(source, other.span), "and here");
    }
    diagnostic.fix_changing_meaning(format!("Write {meant}"), edits.clone());
}

/// If the entry names an 8-bit float of the other format, returns the name of the target's own.
fn native_spelling(table: &Table, entry: &Entry, is_fnuz: bool) -> Option<String> {
    if table.problem_type.get(&entry.name())?.types != ["datatype"] {
        return None;
    }
    let name = &table.data_type(&entry.value)?.char;
    let native = if is_fnuz {
        format!("{name}N")
    } else {
        name.strip_suffix('N')?.to_owned()
    };
    Some(table.data_type_named(&native)?.char.to_lowercase())
}
