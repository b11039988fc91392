use super::Context;
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::text::join_or;

pub static RULE: Rule = Rule {
    name: "unsupported-gemm-type",
    severity: Severity::Error,
    summary: "Tensile has no GEMM with these input, output and compute types.",
    explanation: "The types of A, B, the destination and the computation must be a listed \
        combination. `DestDataType` defaults to `DataType` and `ComputeDataType` to \
        `DestDataType`, so a 16-bit or 8-bit GEMM usually needs `ComputeDataType: s`.",
};

pub fn check(context: &Context<'_>, reports: &mut Reports) {
    let Some(problem) = context.problem else {
        return;
    };
    let Some(gemm_type) = problem.gemm_type() else {
        return;
    };
    let listed = &context.table.gemm_types;
    if listed.is_empty() || listed.contains(&gemm_type) {
        return;
    }
    let Some([a, b]) = problem.operand_chars() else {
        return;
    };

    // A GEMM type is four words: the types of A, of B, of the destination and of the computation.
    let inputs = format!("{a} {b} ");
    let outputs_of = |row: &str| Some(row.strip_prefix(&inputs)?.replace(' ', "/"));
    let possible: Vec<String> = listed.iter().filter_map(|row| outputs_of(row)).collect();
    let mut report_on_first_of = |keys: [&str; 3], message: String| {
        if let Some(value) = keys.iter().find_map(|key| problem.node.get(key)) {
            reports.add_at(&RULE, value.span, message);
        }
    };
    if possible.is_empty() {
        let message = format!("Tensile has no GEMM that multiplies {a} by {b}");
        report_on_first_of(["MacDataTypeB", "MacDataTypeA", "DataType"], message);
    } else if let Some(asked) = outputs_of(&gemm_type) {
        let message = format!(
            "with inputs {a} and {b}, DestDataType/ComputeDataType cannot be {asked}: it takes {}",
            join_or(possible)
        );
        report_on_first_of(["ComputeDataType", "DestDataType", "DataType"], message);
    }
}
