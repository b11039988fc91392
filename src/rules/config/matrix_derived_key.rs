use super::Context;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Edit;
use crate::yaml::flow_text;

pub static RULE: Rule = Rule {
    name: "matrix-derived-key",
    severity: Severity::Error,
    summary: "A key contradicts the matrix instruction that it follows from.",
    explanation: "`MIBlock`, `MIInputPerThread`, `MatrixInstM` and their like follow from `MatrixInstruction`, the \
wave size and the problem. Beside a 4-item instruction Tensile uses them as written, and the host launches the kernel \
by them. Beside a 9-item one it overwrites them, which is a warning.",
};

pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) -> Option<()> {
    let Context {
        config,
        table,
        target,
        kernel,
        ..
    } = *context;
    let instruction = MatrixInstruction::of(config)?;
    let written = config.get(MATRIX_INSTRUCTION)?;
    let mut derived = instruction.derived_keys(config, table, target, kernel.wave_size(target));
    // These two are placeholders beside the long form, and only the third item of WorkGroup is read.
    derived.retain(|(key, _)| !["ThreadTile", "WorkGroup"].contains(key));
    for (key, expected) in derived {
        let Some(value) = config
            .get(key)
            .filter(|value| !value.equals(&expected) && !findings.has_error_within(value.span))
        else {
            continue;
        };
        let expected = flow_text(&expected);
        let message =
            format!("{key} is {value}, but {MATRIX_INSTRUCTION} {written} makes it {expected}");
        // Later versions derive the shares of each operand in ways that we have not read.
        let is_certain = instruction.long_form.is_none()
            && key
                .strip_prefix("MIInputPerThread")
                .is_none_or(str::is_empty);
        findings
            .report(&RULE, value.span, message)
            .severity(if is_certain {
                Severity::Error
            } else {
                Severity::Warning
            })
            .fix_changing_meaning(
                format!("Write {expected}"),
                vec![Edit::replace(value.span, expected)],
            );
    }
    for key in ["MIWaveTile", "MIWaveGroup"]
        .into_iter()
        .filter(|_| instruction.long_form.is_none())
    {
        let is_pair = |items: Vec<i64>| items.len() == 2 && items.iter().all(|&item| item > 0);
        if let Some(value) = config
            .get(key)
            .filter(|value| !value.as_ints().is_some_and(is_pair))
        {
            findings.report(
                &RULE,
                value.span,
                format!("{key} must be two positive integers, not {value}"),
            );
        }
    }
    Some(())
}
