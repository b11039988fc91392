use super::Context;
use crate::diagnostic::{Findings, Location, Rule, Severity};
use crate::isa::Family;
use crate::text::Edit;

pub static RULE: Rule = Rule {
    name: "changed-data-type",
    severity: Severity::Warning,
    summary: "A kernel names an 8-bit float that its target does not have.",
    explanation: "In 2024 `f8` and `b8` meant the FNUZ formats, which gfx942 computes in. Today they mean the OCP \
formats, and FNUZ is `f8n` and `b8n`. An old config still passes Tensile's checks, with the other meaning. If you \
build with a 2024 Tensile, import its table and keep `f8`. gfx950 and gfx12 have only the OCP formats.",
};

pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) -> Option<()> {
    let (problem, table) = (context.problem?, context.table);
    let target = context.target?;
    let is_fnuz = match target.family() {
        Family::Gfx942 => true,
        Family::Gfx950 | Family::Gfx12 => false,
        _ => return None,
    };
    let changes: Vec<Edit> = (problem.node.entries().iter())
        .filter(|entry| {
            table
                .problem_type
                .get(&entry.name())
                .is_some_and(|key| key.types == ["datatype"])
        })
        .filter_map(|entry| {
            let name = &table.data_type(&entry.value)?.char;
            let own = if is_fnuz {
                format!("{name}N")
            } else {
                name.strip_suffix('N')?.to_owned()
            };
            Some(Edit::replace(
                entry.value.span,
                table.data_type_named(&own)?.char.to_lowercase(),
            ))
        })
        .collect();
    let (first, others) = changes.split_first()?;
    let source = findings.source;
    let (written, meant) = (source.slice(first.span), &first.text);
    let meaning = if is_fnuz {
        "now means the OCP"
    } else {
        "is the FNUZ"
    };
    let message = format!(
        "{written} {meaning} format, which {} does not have; its own is {meant}",
        target.processor()
    );
    let diagnostic = findings.report(&RULE, first.span, message);
    for other in others {
        diagnostic.related(Location::new(source, other.span), "and here");
    }
    diagnostic.fix_changing_meaning(format!("Write {meant}"), changes.clone());
    Some(())
}
