//! The matrix instruction, and the keys that Tensile derives from it.

use serde_json::{Value, json};

use super::{MATRIX_INSTRUCTION, Problem, Table};
use crate::isa::{Feature, Target};
use crate::yaml::Node;

/// A shape is M, N, K and the number of blocks.
pub type Shape = [i64; 4];

/// This is far above any real item, and low enough that products of items cannot overflow.
const MAX_ITEM: i64 = 4096;

/// How a work-group is built from matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// How many blocks are laid along M and along N.
    pub blocks: [i64; 2],
    pub wave_tile: [i64; 2],
    pub wave_group: [i64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixInstruction {
    pub shape: Shape,
    /// Items 5 to 9 of the long form: the block, two of the wave tile, and two counts of waves.
    pub long_form: Option<[i64; 5]>,
    /// This is `None` for the short form without its derived keys.
    pub tiling: Option<Tiling>,
}

/// Reads a list of whole numbers from 1 to `MAX_ITEM`.
fn items(node: &Node) -> Option<Vec<i64>> {
    node.as_list()?.iter().map(item).collect()
}

fn item(node: &Node) -> Option<i64> {
    let number = node.as_number()?;
    let is_valid = number.fract() == 0.0 && (1..=MAX_ITEM).contains(&(number as i64));
    is_valid.then_some(number as i64)
}

impl Tiling {
    /// Beside the short form, the config states the keys that the long form would give.
    fn stated(config: &Node, block_count: i64) -> Option<Self> {
        let along_m = match stated_blocks_along_m(config) {
            Some(blocks) => blocks.clamp(1, block_count),
            None if block_count == 1 => 1,
            None => return None,
        };
        Some(Self {
            blocks: [along_m, block_count / along_m],
            wave_tile: items(config.get("MIWaveTile")?)?.try_into().ok()?,
            wave_group: items(config.get("MIWaveGroup")?)?.try_into().ok()?,
        })
    }

    fn from_long_form(long_form: [i64; 5], block_count: i64) -> Self {
        let [block, tile0, tile1, waves0, waves1] = long_form;
        let waves = waves0 * waves1;
        let along_m = (block * waves0).min(block_count);
        let group0 = (block * waves0 / along_m).min(waves);
        Self {
            blocks: [along_m, block_count / along_m],
            wave_tile: [tile0, tile1],
            wave_group: [group0, waves / group0],
        }
    }
}

fn stated_blocks_along_m(config: &Node) -> Option<i64> {
    if let Some(blocks) = config.get("MatrixInstBM").and_then(Node::as_int) {
        return Some(blocks);
    }
    items(config.get("MIBlock")?)?.get(4).copied()
}

type Keys = Vec<(&'static str, Value)>;

impl MatrixInstruction {
    /// Returns `None` unless the config's instruction has 4 or 9 positive items.
    pub fn of(config: &Node) -> Option<Self> {
        let all = items(config.get(MATRIX_INSTRUCTION)?)?;
        let (&shape, rest) = all.split_first_chunk::<4>()?;
        let [.., block_count] = shape;
        if rest.is_empty() {
            let tiling = Tiling::stated(config, block_count);
            return Some(Self {
                shape,
                long_form: None,
                tiling,
            });
        }
        let long_form: [i64; 5] = rest.try_into().ok()?;
        Some(Self {
            shape,
            long_form: Some(long_form),
            tiling: Some(Tiling::from_long_form(long_form, block_count)),
        })
    }

    /// The rows and columns of the output that one work-group computes.
    pub fn macro_tile(&self) -> Option<[i64; 2]> {
        let tiling = self.tiling?;
        let length = |side: usize| {
            self.shape[side]
                * tiling.blocks[side]
                * tiling.wave_tile[side]
                * tiling.wave_group[side]
        };
        Some([length(0), length(1)])
    }

    /// The shapes that the table lists for this problem and target, if it can tell.
    pub fn shapes_for(
        table: &Table,
        problem: Option<Problem<'_>>,
        target: Option<&Target>,
    ) -> Option<Vec<Shape>> {
        let is_sparse = problem.is_some_and(|problem| problem.is_on("Sparse"));
        let matrix = &table.matrix;
        if target.is_some_and(|target| target.family().has(Feature::Wmma)) {
            let shapes = if is_sparse {
                &matrix.swmmac
            } else {
                &matrix.wmma
            };
            return Some(shapes.clone());
        }
        let problem = problem?;
        let key = if problem.uses_xf32() {
            "XX".to_owned()
        } else {
            problem.operand_chars()?.concat()
        };
        let shapes_by_types = if is_sparse {
            &matrix.smfma
        } else {
            &matrix.mfma
        };
        let mut shapes = shapes_by_types.get(&key)?.clone();
        if key == "BB"
            && !is_sparse
            && let Some(more) = matrix.mfma.get("B1k")
        {
            shapes.extend(more);
        }
        if target.is_none() {
            shapes.extend(&matrix.wmma);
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
        let mut keys = self.shape_keys();
        if self.long_form.is_some() {
            keys.push(("ThreadTile", json!([1, 1])));
        }
        let Some(lanes) = wave_size.map(i64::from) else {
            return keys;
        };
        if let Some(work_group) = self.work_group(config, lanes) {
            keys.push(("WorkGroup", json!(work_group)));
        }
        let Some(target) = target else {
            return keys;
        };
        let inputs = self.inputs_per_thread(target, lanes);
        keys.push(("MIInputPerThread", json!(inputs)));
        let Some(problem) = Problem::of(config, table) else {
            return keys;
        };
        add_inputs_per_operand(&mut keys, inputs, problem.number("Sparse"));
        keys.push((
            "MFMA_BF16_1K",
            json!(self.is_bf16_1k(problem, table, target)),
        ));
        keys.push(("EnableF32XdlMathOp", json!(problem.uses_xf32())));
        keys
    }

    fn shape_keys(&self) -> Keys {
        let [m, n, k, b] = self.shape;
        let mut keys = vec![
            ("EnableMatrixInstruction", json!(true)),
            ("MatrixInstM", json!(m)),
            ("MatrixInstN", json!(n)),
            ("MatrixInstK", json!(k)),
            ("MatrixInstB", json!(b)),
        ];
        if let Some(tiling) = self.tiling {
            let [along_m, along_n] = tiling.blocks;
            keys.extend([
                ("MatrixInstBM", json!(along_m)),
                ("MatrixInstBN", json!(along_n)),
                ("MIBlock", json!([m, n, k, b, along_m, along_n])),
                ("MIWaveTile", json!(tiling.wave_tile)),
                ("MIWaveGroup", json!(tiling.wave_group)),
            ]);
        }
        keys
    }

    /// The long form decides the first two sides of the work-group, and keeps the config's third.
    fn work_group(&self, config: &Node, lanes: i64) -> Option<[i64; 3]> {
        let [block, _, _, waves0, waves1] = self.long_form?;
        let [_, _, depth]: [i64; 3] = items(config.get("WorkGroup")?)?.try_into().ok()?;
        let [m, ..] = self.shape;
        let x = block * m * waves0;
        Some([x, waves0 * waves1 * lanes / x, depth])
    }

    fn inputs_per_thread(&self, target: &Target, lanes: i64) -> i64 {
        let [m, _, k, b] = self.shape;
        if target.family().has(Feature::DuplicatedWmmaInputs) {
            return k;
        }
        m * k * b / lanes
    }

    /// Whether only the `_1k` forms of the bf16 instructions have this shape.
    fn is_bf16_1k(&self, problem: Problem<'_>, table: &Table, target: &Target) -> bool {
        let is_listed = |types: &str| {
            let shapes = table.matrix.mfma.get(types);
            shapes.is_some_and(|shapes| shapes.contains(&self.shape))
        };
        let is_dense_bf16 =
            problem.number("Sparse") == 0 && problem.operand_chars() == Some(["B", "B"]);
        is_dense_bf16 && !target.family().has(Feature::Wmma) && is_listed("B1k") && !is_listed("BB")
    }
}

/// A sparse operand has half of its values, and its metadata an eighth. `Sparse: 2` means B.
fn add_inputs_per_operand(keys: &mut Keys, inputs: i64, sparse: i64) {
    let [a, b, metadata] = match sparse {
        0 => [inputs, inputs, inputs],
        2 => [inputs, inputs / 2, inputs / 8],
        _ => [inputs / 2, inputs, inputs / 8],
    };
    keys.push(("MIInputPerThreadA", json!(a)));
    keys.push(("MIInputPerThreadB", json!(b)));
    keys.push(("MIInputPerThreadMetadata", json!(metadata)));
}
