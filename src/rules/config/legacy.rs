use super::Context;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Edit;
use crate::yaml::flow_text;

pub static RULE: Rule = Rule {
    name: "legacy-config",
    severity: Severity::Note,
    summary: "The config has the form of 2024.",
    explanation: "Today's Tensile needs `WavefrontSize` to benchmark a custom kernel, and a 4-item `MatrixInstruction` \
with its derived keys to use it in a library-logic file. The fix writes what Tensile's own expansion gives. Tensile of \
2024 does not know the derived keys. The fix needs `--change-meaning` if it replaces a value that contradicts the \
expansion, since that value may be the one that was meant.",
};

pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) -> Option<()> {
    let Context {
        config,
        table,
        target,
        kernel,
        ..
    } = *context;
    let instruction = MatrixInstruction::of(config).filter(|_| table.exact_types)?;
    let entry = config.entry(MATRIX_INSTRUCTION)?;
    let lacks_wave_size = config.get("WavefrontSize").is_none() && context.problem.is_some();
    let message = match (instruction.long_form.is_some(), lacks_wave_size) {
        (true, true) => {
            "today's Tensile needs a 4-item MatrixInstruction in a logic file, and WavefrontSize in a benchmark"
        }
        (true, false) => "today's Tensile needs a 4-item MatrixInstruction in a logic file",
        (false, true) => "today's Tensile needs WavefrontSize in a benchmark",
        (false, false) => return None,
    };
    let diagnostic = findings.report(&RULE, entry.key.span, message);

    let source = &kernel.source;
    let lanes = kernel.wave_size(Some(target?))?;
    let indent = &source.text()
        [source.line_span(source.line_of(entry.key.span.start)).start..entry.key.span.start];
    // Lines can be added only to a block mapping.
    indent.trim().is_empty().then_some(())?;
    let mut keys = vec![("WavefrontSize", lanes.into())];
    if instruction.long_form.is_some() {
        keys.push((MATRIX_INSTRUCTION, instruction.shape.into()));
        keys.extend(instruction.derived_keys(config, table, target, Some(lanes)));
    }
    let mut edits = Vec::new();
    let mut added = String::new();
    let mut overrules_author = false;
    for (key, value) in keys {
        match config.entry(key) {
            Some(written) if written.value.equals(&value) => {}
            Some(written) => {
                // Beside the long form, the last two are placeholders that Tensile replaces.
                overrules_author |= ![MATRIX_INSTRUCTION, "ThreadTile", "WorkGroup"].contains(&key);
                edits.push(Edit::replace(
                    written.span(),
                    format!("{key}: {}", flow_text(&value)),
                ));
            }
            None => {
                added += &format!(
                    "{}{indent}{key}: {}",
                    source.line_ending(),
                    flow_text(&value)
                )
            }
        }
    }
    edits.push(Edit::insert(
        source.line_span(source.line_of(entry.span().end)).end,
        added,
    ));
    let title = "Move it to today's form";
    if overrules_author {
        diagnostic.fix_changing_meaning(title, edits);
    } else {
        diagnostic.fix(title, edits);
    }
    Some(())
}
