use super::Context;
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction, Shape, Table};
use crate::text::{Span, join_or};
use crate::yaml::Node;

pub static RULE: Rule = Rule {
    name: "matrix-instruction",
    severity: Severity::Error,
    summary: "`MatrixInstruction` is malformed, or is no shape that Tensile lists.",
    explanation: "It is empty, or `[M, N, K, B]`, or those followed by the block count along M, \
        the wave tile and the wave grid. A shape that no instruction has is an error. A shape that \
        is not listed for the problem's data type, and a tiling that Tensile would not generate, \
        are warnings: its benchmark path does not check them for custom kernels.",
};

/// Returns whether there is an instruction to derive other keys from.
pub fn check(context: &Context<'_>, reports: &mut Reports) -> bool {
    let Some(node) = context.config.get(MATRIX_INSTRUCTION) else {
        return false;
    };
    let is_unused = matches!(node.as_ints().as_deref(), Some([] | [-1]));
    if is_unused || reports.has_error_within(node.span) {
        return false;
    }
    let Some(instruction) = MatrixInstruction::of(context.config) else {
        reports.add_at(&RULE, node.span, why_malformed(node));
        return false;
    };
    let items = node.as_list().unwrap_or_default();
    let shape_end = items[3].span.end.max(items[0].span.end);
    let shape_span = Span::new(items[0].span.start, shape_end);
    if !check_shape(context, instruction.shape, shape_span, reports) {
        return false;
    }
    // An imported table lists the long forms that its Tensile takes.
    let parameter = context.table.parameters.get(MATRIX_INSTRUCTION);
    if parameter.is_none_or(|parameter| parameter.allowed.is_none()) {
        check_tiling(instruction, &items[4..], reports);
    }
    true
}

fn why_malformed(node: &Node) -> String {
    match node.as_list().map(<[_]>::len) {
        Some(4 | 9) => format!("the items of {MATRIX_INSTRUCTION} must be integers from 1 to 4096"),
        Some(length) => {
            format!("{MATRIX_INSTRUCTION} has {length} items; it takes 4 (M, N, K, B), 9 or none")
        }
        None => format!("{MATRIX_INSTRUCTION} must be a list such as [16, 16, 16, 1], not {node}"),
    }
}

/// Returns whether some instruction may have the shape, be it for another data type.
fn check_shape(context: &Context<'_>, shape: Shape, span: Span, reports: &mut Reports) -> bool {
    let all = all_shapes(context.table);
    let fitting = MatrixInstruction::shapes_for(context.table, context.problem, context.target)
        .unwrap_or_default();
    if !all.is_empty() && !all.contains(&shape) {
        let nearest = nearest_shapes(shape, if fitting.is_empty() { all } else { fitting });
        let message =
            format!("no matrix instruction has the shape {shape:?}; the nearest are {nearest}");
        reports.add_at(&RULE, span, message);
        return false;
    }
    if !fitting.is_empty() && !fitting.contains(&shape) {
        let nearest = nearest_shapes(shape, fitting);
        let message = format!(
            "Tensile lists no {shape:?} for this data type and target; the nearest are {nearest}"
        );
        reports
            .add_at(&RULE, span, message)
            .severity(Severity::Warning);
    }
    true
}

fn all_shapes(table: &Table) -> Vec<Shape> {
    let matrix = &table.matrix;
    let mut shapes: Vec<Shape> = Vec::new();
    shapes.extend(matrix.mfma.values().flatten());
    shapes.extend(matrix.smfma.values().flatten());
    shapes.extend(&matrix.wmma);
    shapes.extend(&matrix.swmmac);
    shapes
}

/// Checks the five items that follow the shape in the long form. `nodes` are those items.
fn check_tiling(instruction: MatrixInstruction, nodes: &[Node], reports: &mut Reports) {
    let Some(items) = instruction.long_form else {
        return;
    };
    let blocks = instruction.shape[3];
    for (index, item) in items.into_iter().enumerate() {
        let expectation = match index {
            0 if item > blocks || item.count_ones() != 1 => {
                format!("the block count is a power of two up to B ({blocks})")
            }
            1 | 2 if item > 32 => "a wave tile is 1 to 32".to_owned(),
            3 | 4 if !matches!(item, 1 | 2 | 4) => {
                "a side of the wave grid is 1, 2 or 4".to_owned()
            }
            _ => continue,
        };
        let message = format!("{expectation}, not {item}");
        reports
            .add_at(&RULE, nodes[index].span, message)
            .severity(Severity::Warning);
    }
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
