//! MFMA and WMMA, dense, sparse and scaled.
//!
//! Each result is a chain of fused multiply-adds along K. The hardware sums narrow inputs in
//! groups, so its last bits may differ wherever a sum is not exact.

mod decode;
mod factor;
mod layout;
mod sums;

pub use sums::{Field, Sum};

use super::alu::Source;
use super::numbers::{Number, Rounding, low_bits, sign_extend};
use super::registers::RegisterFile;
use super::simd::vectorized;
use factor::{Factor, MAX_OFFSET, Real, Unpacked};
use layout::{TILE_COLUMNS, TILE_ROWS, Tile};

type Sums<T> = [[T; TILE_COLUMNS]; TILE_ROWS];

/// A result of 32x32 with two blocks has the most tiles.
const MAX_TILES: usize = 32;

enum Addend {
    Registers(usize),
    Constant(Source),
}

pub struct MatrixProduct {
    a: Factor,
    b: Factor,
    /// M and N are both this.
    side: usize,
    tiles: Vec<Tile>,
    row_step: usize,
    addend: Addend,
    negates_addend: bool,
    takes_absolute_addend: bool,
    first_result_register: usize,
    result: Number,
    /// A lane's elements of C and D start at this bit, and lie this many bits apart.
    first_bit: usize,
    element_stride: usize,
    clamps: bool,
}

#[repr(C, align(64))]
struct Workspace<T> {
    a: Unpacked<T>,
    b: Unpacked<T>,
    sums: [Sums<T>; MAX_TILES],
}

impl<T: Real> Default for Workspace<T> {
    fn default() -> Self {
        let zero = T::from(0.0);
        Self {
            a: [zero; _],
            b: [zero; _],
            sums: [[[zero; _]; _]; _],
        }
    }
}

#[derive(Default)]
pub struct MatrixBuffers {
    singles: Workspace<f32>,
    doubles: Workspace<f64>,
}

impl MatrixProduct {
    /// It writes every lane, whatever EXEC holds.
    pub fn run(&self, file: &mut RegisterFile, buffers: &mut MatrixBuffers) {
        if self.result == Number::Double || self.a.scale.is_some() {
            return vectorized(
                #[inline(always)]
                || self.run_any(file, &mut buffers.doubles),
            );
        }
        let is_plain = self.result == Number::Single
            && self.side >= TILE_COLUMNS
            && self.a.sparse_indices.is_none()
            && !self.negates_addend
            && !self.takes_absolute_addend;
        match self.addend {
            Addend::Registers(addend) if is_plain => vectorized(
                #[inline(always)]
                || self.run_plain(file, addend, &mut buffers.singles),
            ),
            _ => vectorized(
                #[inline(always)]
                || self.run_any(file, &mut buffers.singles),
            ),
        }
    }

    /// This is the usual case, in which a row of a tile is 16 neighbouring lanes of f32.
    #[inline(always)]
    fn run_plain(&self, file: &mut RegisterFile, addend: usize, workspace: &mut Workspace<f32>) {
        self.a.unpack(file, self.side, &mut workspace.a);
        self.b.unpack(file, self.side, &mut workspace.b);
        for (tile, stored) in self.tiles.iter().zip(&mut workspace.sums) {
            let mut sums = [[0.0; TILE_COLUMNS]; TILE_ROWS];
            for (row, sums) in sums.iter_mut().enumerate() {
                let words =
                    &file.vector(addend + tile.elements[row])[tile.lanes[row]..][..TILE_COLUMNS];
                for (sum, &word) in sums.iter_mut().zip(words) {
                    *sum = f32::from_bits(word);
                }
            }
            // With a step that is a constant, the loop has no addresses to work out.
            *stored = match self.row_step {
                1 => self.add_products(tile, &workspace.a, &workspace.b, sums, 1, false),
                step => self.add_products(tile, &workspace.a, &workspace.b, sums, step, false),
            };
        }
        for (tile, sums) in self.tiles.iter().zip(&workspace.sums) {
            for (row, sums) in sums.iter().enumerate() {
                // A copy cannot overlap the register, which lets it move as one vector.
                let words = sums.map(f32::to_bits);
                let register = file.vector_mut(self.first_result_register + tile.elements[row]);
                register[tile.lanes[row]..][..TILE_COLUMNS].copy_from_slice(&words);
            }
        }
    }

    /// A sparse A `skips_zeros`, since the elements of B beside those may hold anything.
    #[inline(always)]
    fn add_products<T: Real>(
        &self,
        tile: &Tile,
        a: &Unpacked<T>,
        b: &Unpacked<T>,
        mut sums: Sums<T>,
        row_step: usize,
        skips_zeros: bool,
    ) -> Sums<T> {
        for (&a_offset, &b_offset) in self.a.depth_offsets.iter().zip(&self.b.depth_offsets) {
            // The offsets are all lower, and the remainder tells the compiler so.
            let b_row = &b[(b_offset + tile.b_offset) % MAX_OFFSET..][..TILE_COLUMNS];
            let a_column = &a[(a_offset + tile.a_offset) % MAX_OFFSET..][..TILE_COLUMNS];
            for row in 0..TILE_ROWS {
                let a_value = a_column[row * row_step];
                if skips_zeros && a_value == T::from(0.0) {
                    continue;
                }
                for column in 0..TILE_COLUMNS {
                    sums[row][column] = a_value.multiply_add(b_row[column], sums[row][column]);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn run_any<T: Real>(&self, file: &mut RegisterFile, workspace: &mut Workspace<T>) {
        self.a.unpack(file, self.side, &mut workspace.a);
        self.b.unpack(file, self.side, &mut workspace.b);
        let columns = self.side.min(TILE_COLUMNS);
        let mut results = Vec::with_capacity(self.tiles.len() * TILE_ROWS * columns);
        for tile in &self.tiles {
            let place = |row: usize, column: usize| {
                (
                    self.first_bit + tile.elements[row] * self.element_stride,
                    tile.lanes[row] + column,
                )
            };
            let mut addends = [[0; TILE_COLUMNS]; TILE_ROWS];
            let mut sums = [[T::from(0.0); TILE_COLUMNS]; TILE_ROWS];
            for row in 0..TILE_ROWS {
                for column in 0..columns {
                    let (bit, lane) = place(row, column);
                    addends[row][column] = self.addend_bits(file, bit, lane);
                    // Integers are added at the end, since only their products' sum fits a float.
                    if self.result.is_float() {
                        sums[row][column] = T::narrow(self.addend_value(addends[row][column]));
                    }
                }
            }
            let sums = self.add_products(
                tile,
                &workspace.a,
                &workspace.b,
                sums,
                self.row_step,
                self.a.sparse_indices.is_some(),
            );
            for row in 0..TILE_ROWS {
                for column in 0..columns {
                    results.push((
                        place(row, column),
                        self.result_bits(sums[row][column].into(), addends[row][column]),
                    ));
                }
            }
        }
        for ((bit, lane), bits) in results {
            file.set_field(
                self.first_result_register,
                bit,
                self.result.bits() as usize,
                lane,
                bits,
            );
        }
    }

    fn addend_bits(&self, file: &RegisterFile, bit: usize, lane: usize) -> u64 {
        match &self.addend {
            Addend::Registers(first) => file.field(*first, bit, self.result.bits() as usize, lane),
            Addend::Constant(source) if self.result.is_float() => self
                .result
                .encode(f64::from_bits(source.read_scalar(file)), Rounding::Nearest),
            Addend::Constant(source) => source.read_scalar(file),
        }
    }

    fn addend_value(&self, bits: u64) -> f64 {
        let mut value = self.result.decode(bits);
        if self.takes_absolute_addend {
            value = value.abs();
        }
        if self.negates_addend { -value } else { value }
    }

    fn result_bits(&self, sum: f64, addend: u64) -> u64 {
        if self.result.is_float() {
            return self.result.encode(sum, Rounding::Nearest);
        }
        let total = sum as i64 + sign_extend(addend, 32);
        let (least, most) = self.result.range();
        let total = if self.clamps {
            total.clamp(least, most)
        } else {
            total
        };
        total as u64 & low_bits(32)
    }
}
