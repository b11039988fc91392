use super::Context;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction, Shape};
use crate::text::{Span, join_or};

pub static RULE: Rule = Rule {
    name: "matrix-instruction",
    severity: Severity::Error,
    summary: "`MatrixInstruction` is malformed, or is no shape that Tensile lists.",
    explanation: "It is empty, or `[M, N, K, B]`, or those followed by the block count along M, the wave tile and the \
wave grid. A shape that no instruction has is an error. A shape that is not listed for the problem's data type, and a \
tiling that Tensile would not generate, are warnings: its benchmark path does not check them for custom kernels.",
};

/// Whether there is an instruction to derive other keys from.
pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) -> bool {
    let Some(node) = context.config.get(MATRIX_INSTRUCTION) else {
        return false;
    };
    if findings.has_error_within(node.span)
        || node
            .as_ints()
            .is_some_and(|items| items.is_empty() || items == [-1])
    {
        return false;
    }
    let Some(instruction) = MatrixInstruction::of(context.config) else {
        let message = match node.as_list().map(<[_]>::len) {
            Some(4 | 9) => {
                format!("the items of {MATRIX_INSTRUCTION} must be integers from 1 to 4096")
            }
            Some(length) => format!(
                "{MATRIX_INSTRUCTION} has {length} items; it takes 4 (M, N, K, B), 9 or none"
            ),
            None => {
                format!("{MATRIX_INSTRUCTION} must be a list such as [16, 16, 16, 1], not {node}")
            }
        };
        findings.report(&RULE, node.span, message);
        return false;
    };
    let items = node.as_list().unwrap_or_default();
    let shape_span = Span::new(
        items[0].span.start,
        items[3].span.end.max(items[0].span.end),
    );
    let matrix = &context.table.matrix;
    let every: Vec<Shape> = (matrix.mfma.values().chain(matrix.smfma.values()).flatten())
        .chain(&matrix.wmma)
        .chain(&matrix.swmmac)
        .copied()
        .collect();
    let fitting = MatrixInstruction::shapes_for(context.table, context.problem, context.target)
        .filter(|shapes| !shapes.is_empty());
    let shape = instruction.shape;
    if !every.is_empty() && !every.contains(&shape) {
        let nearest = nearest_shapes(shape, fitting.unwrap_or(every));
        findings.report(
            &RULE,
            shape_span,
            format!("no matrix instruction has the shape {shape:?}; the nearest are {nearest}"),
        );
        return false;
    }
    if let Some(fitting) = fitting.filter(|fitting| !fitting.contains(&shape)) {
        let message = format!(
            "Tensile lists no {shape:?} for this data type and target; the nearest are {}",
            nearest_shapes(shape, fitting)
        );
        findings
            .report(&RULE, shape_span, message)
            .severity(Severity::Warning);
    }
    // An imported table lists the long forms that its Tensile takes.
    let is_listed = context
        .table
        .parameters
        .get(MATRIX_INSTRUCTION)
        .is_some_and(|parameter| parameter.allowed.is_some());
    for (index, item) in instruction
        .long_form
        .into_iter()
        .flatten()
        .enumerate()
        .filter(|_| !is_listed)
    {
        let expectation = match index {
            0 if item > shape[3] || item.count_ones() != 1 => {
                format!("the block count is a power of two up to B ({})", shape[3])
            }
            1 | 2 if item > 32 => "a wave tile is 1 to 32".to_owned(),
            3 | 4 if !matches!(item, 1 | 2 | 4) => {
                "a side of the wave grid is 1, 2 or 4".to_owned()
            }
            _ => continue,
        };
        findings
            .report(
                &RULE,
                items[4 + index].span,
                format!("{expectation}, not {item}"),
            )
            .severity(Severity::Warning);
    }
    true
}

fn nearest_shapes(shape: Shape, mut listed: Vec<Shape>) -> String {
    let distance = |other: &Shape| {
        (0..4)
            .map(|side| shape[side].abs_diff(other[side]))
            .fold(0, u64::saturating_add)
    };
    listed.sort_by_key(|other| (distance(other), *other));
    listed.dedup();
    join_or(listed.iter().take(4).map(|other| format!("{other:?}")))
}
