use std::sync::LazyLock;

use regex::Regex;

use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::RegisterSet;
use crate::tensile::{Geometry, MatrixInstruction};

pub static RULE: Rule = Rule {
    name: "macro-tile",
    severity: Severity::Warning,
    summary: "The config's macro tile is not the one that the code computes.",
    explanation: "The host takes the grid from the config, never from the code, so a wrong tile \
        leaves outputs unwritten or writes them twice. The tile is compared with `.set MT0` and \
        `.set MT1`, with the results that the matrix instructions have room for, and with an \
        `MT128x64x32` in the kernel's name.",
};

static IN_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|_)MT([0-9]{1,5})x([0-9]{1,5})x").expect("it is valid"));

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, _)) = code.config() else {
        return;
    };
    let geometry = Geometry::of(config, code.descriptor.wave_size());
    let Some(([rows, columns], span)) = geometry.macro_tile else {
        return;
    };
    let says = format!("the config's macro tile is {rows}x{columns}");

    let constant = |name: &str| code.object.symbol(name)?.constant;
    if let Some(mt0) = constant("MT0")
        && let Some(mt1) = constant("MT1")
        && (mt0 != rows || mt1 != columns)
    {
        let differing = if mt0 == rows { "MT1" } else { "MT0" };
        let message = format!("{says}, but the code's MT0 and MT1 are {mt0}x{mt1}");
        reports
            .add(&RULE, code.at(span), message)
            .related(code.definition_of(differing), "the code's");
        return;
    }

    if let Some(stated) = MatrixInstruction::of(config)
        && let Some(Results { needed, written }) = results(code, stated)
        && written < needed
    {
        let message = format!(
            "{says}, which takes {needed} result registers in each lane, but the matrix \
             instructions write {written}"
        );
        reports.add(&RULE, code.at(span), message);
        return;
    }

    if let Some(named) = IN_NAME.captures(&code.kernel.name)
        && (named[1].parse() != Ok(rows) || named[2].parse() != Ok(columns))
    {
        let message = format!(
            "{says}, but the kernel's name says {}x{}",
            &named[1], &named[2]
        );
        reports.add(&RULE, code.at(span), message);
    }
}

/// How many registers a wave's tile takes, and how many the instructions of its shape write.
struct Results {
    needed: i64,
    written: i64,
}

fn results(code: &Code<'_>, stated: MatrixInstruction) -> Option<Results> {
    if !code.flow.is_complete() {
        return None;
    }
    let mut destinations = Vec::new();
    for &index in &code.kinds {
        let instruction = &code.program[index];
        if let Some(matrix) = &instruction.matrix
            && matrix.shape == stated.shape
            && let Some(destination) = instruction.register_operand(0)
        {
            destinations.push(destination);
        }
    }
    let [rows, columns] = stated.tiling?.wave_tile;
    let needed = rows * columns * i64::from(destinations.first()?.count);
    let written = RegisterSet::from_iter(destinations).len().into();
    Some(Results { needed, written })
}
