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
    explanation: "The host takes the grid from the config, never from the code, so a wrong tile leaves outputs unwritten or \
writes them twice. The tile is compared with `.set MT0` and `.set MT1`, with the results that the matrix instructions \
have room for, and with an `MT128x64x32` in the kernel's name.",
};

static IN_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|_)MT([0-9]{1,5})x([0-9]{1,5})x").expect("it is valid"));

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, _)) = code.config() else {
        return;
    };
    let Some((tile, span)) = Geometry::of(config, code.descriptor.wave_size()).macro_tile else {
        return;
    };
    let says = format!("the config's macro tile is {}x{}", tile[0], tile[1]);
    let constant = |name: &str| code.object.symbol(name)?.constant;
    if let Some((rows, columns)) = constant("MT0")
        .zip(constant("MT1"))
        .filter(|&pair| pair != tile.into())
    {
        let name = if rows == tile[0] { "MT1" } else { "MT0" };
        reports
            .add(
                &RULE,
                code.at(span),
                format!("{says}, but the code's MT0 and MT1 are {rows}x{columns}"),
            )
            .related(code.definition_of(name), "the code's");
    } else if let Some((needed, written)) = MatrixInstruction::of(config)
        .and_then(|stated| results(code, stated))
        .filter(|(needed, written)| written < needed)
    {
        reports.add(&RULE, code.at(span), format!("{says}, which takes {needed} result registers in each lane, but the matrix instructions write {written}"));
    } else if let Some(named) = IN_NAME
        .captures(&code.kernel.name)
        .filter(|named| (1..=2).any(|side| named[side].parse() != Ok(tile[side - 1])))
    {
        reports.add(
            &RULE,
            code.at(span),
            format!(
                "{says}, but the kernel's name says {}x{}",
                &named[1], &named[2]
            ),
        );
    }
}

/// How many registers a wave's tile takes, and how many the instructions of the config's shape write.
fn results(code: &Code<'_>, stated: MatrixInstruction) -> Option<(i64, i64)> {
    let issued = code
        .kinds
        .iter()
        .map(|&index| &code.program[index])
        .filter(|found| {
            found
                .matrix
                .as_ref()
                .is_some_and(|matrix| matrix.shape == stated.shape)
        });
    let destinations: Vec<_> = issued
        .filter_map(|instruction| instruction.register_operand(0))
        .collect();
    let [rows, columns] = stated.tiling?.wave_tile;
    let needed = rows * columns * i64::from(destinations.first()?.count);
    code.flow.is_complete().then(|| {
        (
            needed,
            destinations
                .into_iter()
                .collect::<RegisterSet>()
                .len()
                .into(),
        )
    })
}
