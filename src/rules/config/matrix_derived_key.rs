use super::Context;
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Edit;
use crate::yaml::flow_text;

pub static RULE: Rule = Rule {
    name: "matrix-derived-key",
    severity: Severity::Error,
    summary: "A key contradicts the matrix instruction that it follows from.",
    explanation: "`MIBlock`, `MIInputPerThread`, `MatrixInstM` and their like follow from \
        `MatrixInstruction`, the wave size and the problem. Beside a 4-item instruction Tensile \
        uses them as written, and the host launches the kernel by them. Beside a 9-item one it \
        overwrites them, which is a warning.",
};

/// Beside the long form these keys are placeholders that Tensile replaces. It reads only the third
/// item of `WorkGroup`.
pub const PLACEHOLDERS: [&str; 2] = ["ThreadTile", "WorkGroup"];

pub fn check(context: &Context<'_>, reports: &mut Reports) {
    let Context {
        config,
        table,
        target,
        kernel,
        ..
    } = *context;
    let Some(instruction) = MatrixInstruction::of(config) else {
        return;
    };
    let Some(written) = config.get(MATRIX_INSTRUCTION) else {
        return;
    };
    let is_short_form = instruction.long_form.is_none();
    for (key, expected) in instruction.derived_keys(config, table, target, kernel.wave_size(target))
    {
        let Some(value) = config.get(key) else {
            continue;
        };
        if PLACEHOLDERS.contains(&key)
            || value.equals(&expected)
            || reports.has_error_within(value.span)
        {
            continue;
        }
        // Later versions derive the shares of each operand in ways that we have not read.
        let is_operand_share = key.starts_with("MIInputPerThread") && key != "MIInputPerThread";
        let severity = if is_short_form && !is_operand_share {
            Severity::Error
        } else {
            Severity::Warning
        };
        let expected = flow_text(&expected);
        let message =
            format!("{key} is {value}, but {MATRIX_INSTRUCTION} {written} makes it {expected}");
        reports
            .add_at(&RULE, value.span, message)
            .severity(severity)
            .fix_changing_meaning(
                format!("Write {expected}"),
                vec![Edit::replace(value.span, expected)],
            );
    }
    if is_short_form {
        check_pair(context, "MIWaveTile", reports);
        check_pair(context, "MIWaveGroup", reports);
    }
}

fn check_pair(context: &Context<'_>, key: &str, reports: &mut Reports) {
    let Some(value) = context.config.get(key) else {
        return;
    };
    if !matches!(value.as_ints().as_deref(), Some(&[rows, columns]) if rows > 0 && columns > 0) {
        let message = format!("{key} must be two positive integers, not {value}");
        reports.add_at(&RULE, value.span, message);
    }
}
