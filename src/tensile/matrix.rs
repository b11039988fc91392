//! The matrix instruction, and the keys that Tensile derives from it.

use serde_json::{Value, json};

use super::{MATRIX_INSTRUCTION, Problem, Table};
use crate::isa::{Family, Target};
use crate::yaml::Node;

/// M, N, K and the number of blocks.
pub type Shape = [i64; 4];

/// Far above any real item, and low enough that products of items cannot overflow.
const MAX_ITEM: i64 = 4096;

/// How a work-group is built from matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// Blocks laid along M and along N.
    pub blocks: [i64; 2],
    pub wave_tile: [i64; 2],
    pub wave_group: [i64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixInstruction {
    pub shape: Shape,
    /// Items 5 to 9 of the long form: block, wave tile, waves.
    pub long_form: Option<[i64; 5]>,
    /// Absent for the short form without its derived keys.
    pub tiling: Option<Tiling>,
}

fn items(node: &Node) -> Option<Vec<i64>> {
    let item = |node: &Node| {
        node.as_number()
            .filter(|n| n.fract() == 0.0)
            .map(|n| n as i64)
    };
    node.as_list()?
        .iter()
        .map(|node| item(node).filter(|item| (1..=MAX_ITEM).contains(item)))
        .collect()
}

impl MatrixInstruction {
    /// Absent unless the config has 4 or 9 positive items.
    pub fn of(config: &Node) -> Option<Self> {
        let all = items(config.get(MATRIX_INSTRUCTION)?)?;
        let (&shape, rest) = all.split_first_chunk::<4>()?;
        let count = shape[3];
        match *rest {
            [] => {
                let pair = |key: &str| <[i64; 2]>::try_from(items(config.get(key)?)?).ok();
                let along_m = config.get("MatrixInstBM").and_then(Node::as_int);
                let along_m = along_m.or_else(|| items(config.get("MIBlock")?)?.get(4).copied());
                let along_m = along_m
                    .map(|blocks| blocks.clamp(1, count))
                    .or((count == 1).then_some(1));
                let tiling = || {
                    let blocks = [along_m?, count / along_m?];
                    Some(Tiling {
                        blocks,
                        wave_tile: pair("MIWaveTile")?,
                        wave_group: pair("MIWaveGroup")?,
                    })
                };
                Some(Self {
                    shape,
                    long_form: None,
                    tiling: tiling(),
                })
            }
            [block, tile0, tile1, waves0, waves1] => {
                let along_m = (block * waves0).min(count);
                let group0 = (block * waves0 / along_m).min(waves0 * waves1);
                let tiling = Tiling {
                    blocks: [along_m, count / along_m],
                    wave_tile: [tile0, tile1],
                    wave_group: [group0, waves0 * waves1 / group0],
                };
                Some(Self {
                    shape,
                    long_form: Some([block, tile0, tile1, waves0, waves1]),
                    tiling: Some(tiling),
                })
            }
            _ => None,
        }
    }

    /// Rows and columns of the output that one work-group computes.
    pub fn macro_tile(&self) -> Option<[i64; 2]> {
        let Tiling {
            blocks,
            wave_tile,
            wave_group,
        } = self.tiling?;
        Some(
            [0, 1].map(|side| self.shape[side] * blocks[side] * wave_tile[side] * wave_group[side]),
        )
    }

    /// The shapes that the table lists for this problem and target, if it can tell.
    pub fn shapes_for(
        table: &Table,
        problem: Option<Problem<'_>>,
        target: Option<&Target>,
    ) -> Option<Vec<Shape>> {
        let is_sparse = problem.is_some_and(|problem| problem.is_on("Sparse"));
        if target.is_some_and(|target| target.family() >= Family::Gfx10) {
            return Some(if is_sparse {
                table.matrix.swmmac.clone()
            } else {
                table.matrix.wmma.clone()
            });
        }
        let key = if problem?.uses_xf32() {
            "XX".to_owned()
        } else {
            problem?.operand_chars()?.concat()
        };
        let mut shapes = if is_sparse {
            &table.matrix.smfma
        } else {
            &table.matrix.mfma
        }
        .get(&key)?
        .clone();
        if key == "BB" && !is_sparse {
            shapes.extend(table.matrix.mfma.get("B1k").into_iter().flatten());
        }
        if target.is_none() {
            shapes.extend(&table.matrix.wmma);
        }
        Some(shapes)
    }

    /// What Tensile's expansion gives, as far as the config and the target decide it.
    pub fn derived_keys(
        &self,
        config: &Node,
        table: &Table,
        target: Option<&Target>,
        wave_size: Option<u32>,
    ) -> Vec<(&'static str, Value)> {
        let [m, n, k, b] = self.shape;
        let problem = Problem::of(config, table);
        let mut keys = vec![("EnableMatrixInstruction", json!(true))];
        keys.extend(
            [
                ("MatrixInstM", m),
                ("MatrixInstN", n),
                ("MatrixInstK", k),
                ("MatrixInstB", b),
            ]
            .map(to_json),
        );
        if let Some(Tiling {
            blocks: [along_m, along_n],
            wave_tile,
            wave_group,
        }) = self.tiling
        {
            keys.extend([("MatrixInstBM", along_m), ("MatrixInstBN", along_n)].map(to_json));
            keys.push(("MIBlock", json!([m, n, k, b, along_m, along_n])));
            keys.extend([
                ("MIWaveTile", json!(wave_tile)),
                ("MIWaveGroup", json!(wave_group)),
            ]);
        }
        let lanes = wave_size.map(i64::from);
        if let Some([block, _, _, waves0, waves1]) = self.long_form {
            keys.push(("ThreadTile", json!([1, 1])));
            if let (Some(lanes), Some([_, _, depth])) =
                (lanes, config.get("WorkGroup").and_then(items).as_deref())
            {
                let x = block * m * waves0;
                keys.push(("WorkGroup", json!([x, waves0 * waves1 * lanes / x, depth])));
            }
        }
        let (Some(target), Some(lanes)) = (target, lanes) else {
            return keys;
        };
        let inputs = if matches!(target.family(), Family::Gfx10 | Family::Gfx11) {
            k
        } else {
            m * k * b / lanes
        };
        keys.push(to_json(("MIInputPerThread", inputs)));
        let Some(problem) = problem else { return keys };
        let sparse = problem.number("Sparse");
        let shares = [
            (
                "MIInputPerThreadA",
                if matches!(sparse, 0 | 2) {
                    inputs
                } else {
                    inputs / 2
                },
            ),
            (
                "MIInputPerThreadB",
                if sparse == 2 { inputs / 2 } else { inputs },
            ),
            (
                "MIInputPerThreadMetadata",
                if sparse == 0 { inputs } else { inputs / 8 },
            ),
        ];
        keys.extend(shares.map(to_json));
        let lists = |key: &str| {
            table
                .matrix
                .mfma
                .get(key)
                .is_some_and(|shapes| shapes.contains(&self.shape))
        };
        let is_dense_bf16 = sparse == 0
            && target.family() < Family::Gfx10
            && problem.operand_chars() == Some(["B", "B"]);
        keys.push((
            "MFMA_BF16_1K",
            json!(is_dense_bf16 && lists("B1k") && !lists("BB")),
        ));
        keys.push(("EnableF32XdlMathOp", json!(problem.uses_xf32())));
        keys
    }
}

fn to_json((key, number): (&'static str, i64)) -> (&'static str, Value) {
    (key, number.into())
}
