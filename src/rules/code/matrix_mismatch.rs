use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction, Problem, Shape};

pub static RULE: Rule = Rule {
    name: "matrix-mismatch",
    severity: Severity::Warning,
    summary: "The code's matrix instructions are not the one that the config names.",
    explanation: "Tensile derives the tile and the grid from `MatrixInstruction`, and the host passes data of the ProblemType's \
types. The code must issue an instruction of that shape and input type at least once; it may use others beside it.",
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

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, table)) = code.config().filter(|_| code.flow.is_complete()) else {
        return;
    };
    let issued: Vec<_> = code
        .kinds
        .iter()
        .filter_map(|&index| Some((index, code.program[index].matrix.as_ref()?)))
        .collect();
    let problem = Problem::of(config, table);
    // gfx950 has no xf32 instruction, and does that work with bf16 ones.
    let uses_xf32 = problem.is_some_and(|problem| problem.uses_xf32());
    if let Some((stated, node)) = MatrixInstruction::of(config).zip(config.get(MATRIX_INSTRUCTION))
    {
        let says = format!("the config says {}", shown(stated.shape));
        let fits =
            |shape: Shape| shape == stated.shape || (uses_xf32 && shape[..2] == stated.shape[..2]);
        match issued.first() {
            None => {
                _ = reports.add(
                    &RULE,
                    code.at(node.span),
                    format!("{says}, but the code issues no matrix instruction"),
                )
            }
            Some(&(index, first)) if !issued.iter().any(|(_, matrix)| fits(matrix.shape)) => {
                let message = format!("{says}, but the code issues {}", shown(first.shape));
                reports
                    .add(&RULE, code.at(node.span), message)
                    .related(code.locate(index), code.program[index].mnemonic.clone());
            }
            Some(_) => {}
        }
    }
    let Some((problem, &(index, first))) = problem.zip(issued.first()).filter(|_| !uses_xf32)
    else {
        return;
    };
    let Some([Some(a), Some(b)]) = problem.operand_chars().map(|chars| chars.map(spellings)) else {
        return;
    };
    // Tensile swaps the operands in some kernels.
    let takes = |input: &str| {
        [a, b]
            .iter()
            .all(|names| input.split('_').any(|part| names.contains(&part)))
            && input
                .split('_')
                .all(|part| a.contains(&part) || b.contains(&part))
    };
    if !issued.iter().any(|(_, matrix)| takes(&matrix.input)) {
        let wanted = if a == b {
            a[0].to_owned()
        } else {
            format!("{} and {}", a[0], b[0])
        };
        let at = code.at(problem.node.get("DataType").unwrap_or(problem.node).span);
        let message = format!(
            "the config multiplies {wanted}, but the code's matrix instructions take {}",
            first.input
        );
        reports
            .add(&RULE, at, message)
            .related(code.locate(index), code.program[index].mnemonic.clone());
    }
}
