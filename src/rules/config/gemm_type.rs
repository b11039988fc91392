use super::Context;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::text::join_or;

pub static RULE: Rule = Rule {
    name: "unsupported-gemm-type",
    severity: Severity::Error,
    summary: "Tensile has no GEMM with these input, output and compute types.",
    explanation: "The types of A, B, the destination and the computation must be a listed combination. `DestDataType` \
defaults to `DataType` and `ComputeDataType` to `DestDataType`, so a 16-bit or 8-bit GEMM usually needs \
`ComputeDataType: s`.",
};

pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) -> Option<()> {
    let (problem, listed) = (context.problem?, &context.table.gemm_types);
    let gemm_type = problem
        .gemm_type()
        .filter(|found| !listed.is_empty() && !listed.contains(found))?;
    let [a, b] = problem.operand_chars()?;
    let inputs = format!("{a} {b} ");
    let outputs: Vec<String> = listed
        .iter()
        .filter_map(|row| Some(row.strip_prefix(&inputs)?.replace(' ', "/")))
        .collect();
    let (keys, message) = if outputs.is_empty() {
        (
            ["MacDataTypeB", "MacDataTypeA", "DataType"],
            format!("Tensile has no GEMM that multiplies {a} by {b}"),
        )
    } else {
        let asked = gemm_type.strip_prefix(&inputs)?.replace(' ', "/");
        let message = format!(
            "with inputs {a} and {b}, DestDataType/ComputeDataType cannot be {asked}: it takes {}",
            join_or(outputs)
        );
        (["ComputeDataType", "DestDataType", "DataType"], message)
    };
    findings.report(
        &RULE,
        keys.iter().find_map(|key| problem.node.get(key))?.span,
        message,
    );
    Some(())
}
