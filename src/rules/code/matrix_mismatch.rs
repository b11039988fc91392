use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction, Problem, Shape};
use crate::yaml::Node;

pub static RULE: Rule = Rule {
    name: "matrix-mismatch",
    severity: Severity::Warning,
    summary: "The code's matrix instructions are not the one that the config names.",
    explanation: "Tensile derives the tile and the grid from `MatrixInstruction`, and the host \
        passes data of the ProblemType's types. The code must issue an instruction of that shape \
        and input type at least once; it may use others beside it.",
};

/// The names that mnemonics give a type.
fn spellings(char: &str) -> Option<&'static [&'static str]> {
    Some(match char {
        "S" | "C" => &["f32"],
        "D" | "Z" => &["f64"],
        "H" => &["f16"],
        "B" => &["bf16"],
        "I8" | "4xi8" => &["i8", "iu8"],
        "F8" | "F8N" => &["fp8", "f8f6f4"],
        "B8" | "B8N" => &["bf8", "f8f6f4"],
        "F6" | "B6" | "F4" => &["f8f6f4", "f4"],
        _ => return None,
    })
}

fn shown([m, n, k, blocks]: Shape) -> String {
    if blocks == 1 {
        format!("{m}x{n}x{k}")
    } else {
        format!("{m}x{n}x{k} in {blocks} blocks")
    }
}

/// A matrix instruction of the code.
struct Issued<'a> {
    index: usize,
    shape: Shape,
    input: &'a str,
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, table)) = code.config() else {
        return;
    };
    if !code.flow.is_complete() {
        return;
    }
    let mut issued = Vec::new();
    for &index in &code.kinds {
        if let Some(matrix) = &code.program[index].matrix {
            issued.push(Issued {
                index,
                shape: matrix.shape,
                input: &matrix.input,
            });
        }
    }
    let problem = Problem::of(config, table);
    // gfx950 has no xf32 instruction, and does that work with bf16 ones.
    let uses_xf32 = problem.is_some_and(|problem| problem.uses_xf32());
    check_shape(code, config, &issued, uses_xf32, reports);
    if let Some(problem) = problem
        && !uses_xf32
    {
        check_input_types(code, problem, &issued, reports);
    }
}

fn check_shape(
    code: &Code<'_>,
    config: &Node,
    issued: &[Issued<'_>],
    uses_xf32: bool,
    reports: &mut Reports,
) {
    let Some(stated) = MatrixInstruction::of(config) else {
        return;
    };
    let Some(node) = config.get(MATRIX_INSTRUCTION) else {
        return;
    };
    let fits =
        |shape: Shape| shape == stated.shape || (uses_xf32 && shape[..2] == stated.shape[..2]);
    if issued.iter().any(|matrix| fits(matrix.shape)) {
        return;
    }
    let says = format!("the config says {}", shown(stated.shape));
    let Some(first) = issued.first() else {
        let message = format!("{says}, but the code issues no matrix instruction");
        reports.add(&RULE, code.at(node.span), message);
        return;
    };
    let message = format!("{says}, but the code issues {}", shown(first.shape));
    reports.add(&RULE, code.at(node.span), message).related(
        code.written_at(first.index),
        code.program[first.index].mnemonic.clone(),
    );
}

fn check_input_types(
    code: &Code<'_>,
    problem: Problem<'_>,
    issued: &[Issued<'_>],
    reports: &mut Reports,
) {
    let Some(first) = issued.first() else { return };
    let Some(chars) = problem.operand_chars() else {
        return;
    };
    let [Some(a), Some(b)] = chars.map(spellings) else {
        return;
    };
    if issued.iter().any(|matrix| multiplies(matrix.input, a, b)) {
        return;
    }
    let wanted = if a == b {
        a[0].to_owned()
    } else {
        format!("{} and {}", a[0], b[0])
    };
    let node = problem.node.get("DataType").unwrap_or(problem.node);
    let message = format!(
        "the config multiplies {wanted}, but the code's matrix instructions take {}",
        first.input
    );
    reports.add(&RULE, code.at(node.span), message).related(
        code.written_at(first.index),
        code.program[first.index].mnemonic.clone(),
    );
}

/// Whether `input`, such as `fp8_bf8`, names these two types. Their order does not count, since
/// Tensile swaps the operands in some kernels.
fn multiplies(input: &str, a: &[&str], b: &[&str]) -> bool {
    let types: Vec<&str> = input.split('_').collect();
    types.iter().any(|name| a.contains(name))
        && types.iter().any(|name| b.contains(name))
        && types
            .iter()
            .all(|name| a.contains(name) || b.contains(name))
}
