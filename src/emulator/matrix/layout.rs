//! Where the elements of a matrix instruction lie in registers and lanes, as AMD's Matrix
//! Instruction Calculator gives it.
//!
//! A factor is first unpacked into one row of [`LANES`] values for each element of a lane. There,
//! the values that share a K and follow each other along M or N are neighbours.

use crate::emulator::registers::LANES;
use crate::isa::{Family, Feature};

/// A tile has this many rows, and at most this many columns.
pub const TILE_ROWS: usize = 4;
pub const TILE_COLUMNS: usize = 16;

/// A part of the result that is computed at once. Its offsets are into the unpacked factors.
pub struct Tile {
    /// This is for its first row. The others follow by [`Shape::row_step`].
    pub a_offset: usize,
    pub b_offset: usize,
    /// For each row, the element of its lanes that holds it, and its first lane.
    pub elements: [usize; TILE_ROWS],
    pub lanes: [usize; TILE_ROWS],
    /// These say where it lies in the result.
    pub block: usize,
    pub rows: [usize; TILE_ROWS],
    pub first_column: usize,
}

pub struct Shape {
    /// M and N are always equal.
    pub side: usize,
    pub depth: usize,
    pub blocks: usize,
    pub family: Family,
    pub wave_size: usize,
    pub is_double: bool,
}

impl Shape {
    /// This many lanes hold one K of a factor.
    fn lanes_per_depth(&self) -> usize {
        self.side * self.blocks
    }

    /// Returns each K's offset in a factor that has this many elements in a lane. gfx950 splits its
    /// widest factors in two halves of K, which each spread over all lanes.
    pub fn depth_offsets(&self, elements: usize, halves: usize) -> Option<Vec<usize>> {
        let run = elements / halves;
        let groups = self.depth.checked_div(elements)?;
        if groups * elements != self.depth || groups * self.lanes_per_depth() > self.wave_size {
            return None;
        }
        let offset = |k: usize| {
            let half = k / (run * groups);
            (half * run + k % run) * LANES + k / run % groups * self.lanes_per_depth()
        };
        Some((0..self.depth).map(offset).collect())
    }

    /// Returns the element and the first lane of a row of the result.
    fn result_place(&self, block: usize, row: usize) -> (usize, usize) {
        let side = self.side;
        let groups = self.wave_size / side;
        if self.family.has(Feature::DuplicatedWmmaInputs) {
            return (row / groups, row % groups * side);
        }
        if self.family.has(Feature::Wmma) {
            return match self.wave_size {
                32 => (row % 8, row / 8 * side),
                _ => (row % 4, row / 4 % 2 * 32 + row / 8 * side),
            };
        }
        if self.is_double {
            return (row / 4, row % 4 * 16 + block * side);
        }
        // Groups of four rows go round the lanes, block after block.
        let quad = (block * side + row) / 4;
        (quad / groups * 4 + row % 4, quad % groups * side)
    }

    /// On gfx11 each row of 16 lanes computes every second or fourth row of the result.
    pub fn row_step(&self) -> usize {
        if self.family.has(Feature::DuplicatedWmmaInputs) {
            self.wave_size / self.side
        } else {
            1
        }
    }

    /// Each block multiplies the block of A that `a_block` gives for it.
    pub fn tiles(&self, a_block: impl Fn(usize) -> usize) -> Vec<Tile> {
        let is_duplicated = self.family.has(Feature::DuplicatedWmmaInputs);
        let mut tiles = Vec::new();
        for block in 0..self.blocks {
            let mut rows: Vec<usize> = (0..self.side).collect();
            if is_duplicated {
                // Each row of 16 lanes computes its results from its own copy of the factors.
                rows.sort_by_key(|&row| self.result_place(block, row).1);
            }
            let (row_groups, _) = rows.as_chunks::<TILE_ROWS>();
            for rows in row_groups {
                let places = rows.map(|row| self.result_place(block, row));
                let copy = if is_duplicated { places[0].1 } else { 0 };
                for column in (0..self.side).step_by(TILE_COLUMNS) {
                    tiles.push(Tile {
                        a_offset: copy + a_block(block) * self.side + rows[0],
                        b_offset: copy + block * self.side + column,
                        elements: places.map(|(element, _)| element),
                        lanes: places.map(|(_, lane)| lane + column),
                        block,
                        rows: *rows,
                        first_column: column,
                    });
                }
            }
        }
        tiles
    }
}

/// The lane that B is read from, as `blgp` chooses it.
pub fn b_lane(pattern: u8, lane: usize) -> usize {
    match pattern {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % LANES,
        row => lane % 16 + 16 * usize::from(row % 4),
    }
}
