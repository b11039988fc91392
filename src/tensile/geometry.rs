//! The work-group and the tile that the host launches with.

use super::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Span;
use crate::yaml::Node;

/// Each with the place of the key that decides it, and absent where the config leaves it to a logic file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub threads: Option<(u64, Span)>,
    pub macro_tile: Option<([i64; 2], Span)>,
}

fn sides<const COUNT: usize>(node: Option<&Node>) -> Option<([i64; COUNT], Span)> {
    let items: [i64; COUNT] = node?.as_ints()?.try_into().ok()?;
    items
        .iter()
        .all(|item| (1..=4096).contains(item))
        .then_some((items, node?.span))
}

impl Geometry {
    pub fn of(config: &Node, wave_size: u32) -> Self {
        let product =
            |(sides, span): ([i64; 3], Span)| (sides.iter().product::<i64>() as u64, span);
        if let Some(block) = config.get("CustomKernel") {
            let macro_tile = sides(block.get("macrotile"))
                .map(|([rows, columns, _], span)| ([rows, columns], span));
            return Self {
                threads: sides(block.get("threads")).map(product),
                macro_tile,
            };
        }
        let work_group = sides::<3>(config.get("WorkGroup"));
        let stated = MatrixInstruction::of(config).zip(config.get(MATRIX_INSTRUCTION));
        let from_matrix = |(instruction, node): (MatrixInstruction, &Node)| {
            let span = |key: &str| {
                config
                    .get(key)
                    .filter(|_| instruction.long_form.is_none())
                    .unwrap_or(node)
                    .span
            };
            let [rows, columns] = instruction.tiling?.wave_group;
            let split = work_group.map_or(1, |([_, _, split], _)| split);
            let threads = product((
                [rows * columns, wave_size.into(), split],
                span("MIWaveGroup"),
            ));
            Some(Self {
                threads: Some(threads),
                macro_tile: Some((instruction.macro_tile()?, span("MIWaveTile"))),
            })
        };
        stated.and_then(from_matrix).unwrap_or_else(|| {
            let tile = sides::<2>(config.get("ThreadTile"))
                .zip(work_group)
                .filter(|_| stated.is_none());
            Self {
                threads: work_group.map(product),
                macro_tile: tile.map(|((each, span), (group, _))| {
                    ([each[0] * group[0], each[1] * group[1]], span)
                }),
            }
        })
    }
}
