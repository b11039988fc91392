use super::Context;
use super::matrix_derived_key::PLACEHOLDERS;
use crate::diagnostic::{Fix, Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Edit;
use crate::yaml::{Entry, flow_text};

pub static RULE: Rule = Rule {
    name: "legacy-config",
    severity: Severity::Note,
    summary: "The config has the form of 2024.",
    explanation: "Today's Tensile needs `WavefrontSize` to benchmark a custom kernel, and a 4-item \
        `MatrixInstruction` with its derived keys to use it in a library-logic file. The fix \
        writes what Tensile's own expansion gives. Tensile of 2024 does not know the derived keys. \
        The fix needs `--change-meaning` if it replaces a value that contradicts the expansion, \
        since that value may be the one that was meant.",
};

pub fn check(context: &Context<'_>, reports: &mut Reports) {
    let config = context.config;
    if !context.table.exact_types {
        return;
    }
    let Some(instruction) = MatrixInstruction::of(config) else {
        return;
    };
    let Some(entry) = config.entry(MATRIX_INSTRUCTION) else {
        return;
    };
    let mut needs = Vec::new();
    if instruction.long_form.is_some() {
        needs.push("a 4-item MatrixInstruction in a logic file");
    }
    if config.get("WavefrontSize").is_none() && context.problem.is_some() {
        needs.push("WavefrontSize in a benchmark");
    }
    if needs.is_empty() {
        return;
    }
    let message = format!("today's Tensile needs {}", needs.join(", and "));
    reports.add_at(&RULE, entry.key.span, message).fix = modernize(context, instruction, entry);
}

/// Makes the fix, which adds the keys that are missing below `entry`.
fn modernize(context: &Context<'_>, instruction: MatrixInstruction, entry: &Entry) -> Option<Fix> {
    let Context {
        config,
        table,
        target,
        kernel,
        ..
    } = *context;
    let source = &kernel.source;
    let lanes = kernel.wave_size(Some(target?))?;
    let line = source.line_span(source.line_of(entry.key.span.start));
    let indent = &source.text()[line.start..entry.key.span.start];
    // Lines can be added only to a block mapping.
    if !indent.trim().is_empty() {
        return None;
    }

    let mut keys = vec![("WavefrontSize", lanes.into())];
    if instruction.long_form.is_some() {
        keys.push((MATRIX_INSTRUCTION, instruction.shape.into()));
        keys.extend(instruction.derived_keys(config, table, target, Some(lanes)));
    }
    let mut edits = Vec::new();
    let mut added = String::new();
    let mut overrules_author = false;
    for (key, value) in keys {
        let text = format!("{key}: {}", flow_text(&value));
        match config.entry(key) {
            Some(written) if written.value.equals(&value) => {}
            Some(written) => {
                overrules_author |= key != MATRIX_INSTRUCTION && !PLACEHOLDERS.contains(&key);
                edits.push(Edit::replace(written.span(), text));
            }
            None => added += &format!("{}{indent}{text}", source.line_ending()),
        }
    }
    let last_line = source.line_span(source.line_of(entry.span().end));
    edits.push(Edit::insert(last_line.end, added));
    Some(Fix {
        title: "Move it to today's form".into(),
        edits,
        changes_meaning: overrules_author,
    })
}
