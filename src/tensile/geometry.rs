//! The work-group and the tile that the host launches with.

use super::{MATRIX_INSTRUCTION, MatrixInstruction};
use crate::text::Span;
use crate::yaml::Node;

/// This is far above any real side, and low enough that a product of sides cannot overflow.
const MAX_SIDE: i64 = 4096;

/// Each value comes with the span of the key that decides it. It is `None` where the config leaves
/// it to a logic file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub threads: Option<(u64, Span)>,
    pub macro_tile: Option<([i64; 2], Span)>,
}

/// The value of a key that lists the sides of a box.
struct Sides<const COUNT: usize> {
    lengths: [i64; COUNT],
    span: Span,
}

impl<const COUNT: usize> Sides<COUNT> {
    fn of(map: &Node, key: &str) -> Option<Self> {
        let node = map.get(key)?;
        let lengths: [i64; COUNT] = node.as_ints()?.try_into().ok()?;
        let is_valid = lengths.iter().all(|length| (1..=MAX_SIDE).contains(length));
        is_valid.then_some(Self {
            lengths,
            span: node.span,
        })
    }

    fn volume(&self) -> u64 {
        self.lengths.iter().product::<i64>() as u64
    }
}

impl Geometry {
    pub fn of(config: &Node, wave_size: u32) -> Self {
        if let Some(block) = config.get("CustomKernel") {
            return Self::of_custom_kernel(block);
        }
        let instruction = MatrixInstruction::of(config);
        if let Some(instruction) = &instruction
            && let Some(geometry) = Self::of_matrix(config, instruction, wave_size)
        {
            return geometry;
        }
        let mut geometry = Self::default();
        let Some(group) = Sides::<3>::of(config, "WorkGroup") else {
            return geometry;
        };
        geometry.threads = Some((group.volume(), group.span));
        if instruction.is_none()
            && let Some(thread_tile) = Sides::<2>::of(config, "ThreadTile")
        {
            let tile = [0, 1].map(|side| thread_tile.lengths[side] * group.lengths[side]);
            geometry.macro_tile = Some((tile, thread_tile.span));
        }
        geometry
    }

    fn of_custom_kernel(block: &Node) -> Self {
        let mut geometry = Self::default();
        if let Some(threads) = Sides::<3>::of(block, "threads") {
            geometry.threads = Some((threads.volume(), threads.span));
        }
        if let Some(tile) = Sides::<3>::of(block, "macrotile") {
            let [rows, columns, _] = tile.lengths;
            geometry.macro_tile = Some(([rows, columns], tile.span));
        }
        geometry
    }

    fn of_matrix(config: &Node, instruction: &MatrixInstruction, wave_size: u32) -> Option<Self> {
        let instruction_span = config.get(MATRIX_INSTRUCTION)?.span;
        // The long form overrides the keys that are derived from it.
        let span_of = |key: &str| match config.get(key) {
            Some(node) if instruction.long_form.is_none() => node.span,
            _ => instruction_span,
        };
        let [rows, columns] = instruction.tiling?.wave_group;
        let split = Sides::<3>::of(config, "WorkGroup").map_or(1, |group| group.lengths[2]);
        let threads = rows * columns * i64::from(wave_size) * split;
        Some(Self {
            threads: Some((threads as u64, span_of("MIWaveGroup"))),
            macro_tile: Some((instruction.macro_tile()?, span_of("MIWaveTile"))),
        })
    }
}
