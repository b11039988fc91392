//! Where each factor and each result of a matrix instruction lies, by its row and column.

use super::factor::Factor;
use super::layout::{TILE_COLUMNS, Tile, b_lane};
use super::{Addend, MatrixProduct};
use crate::emulator::layout::Position;
use crate::emulator::numbers::Number;
use crate::emulator::registers::{LANES, RegisterFile};
use crate::isa::Registers;

/// One element in the registers of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub register: Registers,
    pub lane: usize,
    pub bit: u32,
    pub number: Number,
}

impl Field {
    /// `bit` counts from the start of the register `first`.
    fn new(first: usize, bit: usize, lane: usize, number: Number) -> Self {
        Self {
            register: Registers::with_number(first + bit / 32),
            lane,
            bit: bit as u32 % 32,
            number,
        }
    }
}

/// One element of the result.
pub struct Sum<'a> {
    product: &'a MatrixProduct,
    tile: &'a Tile,
    /// These two count within the tile.
    row: usize,
    column: usize,
}

impl Factor {
    /// `offset` is into the unpacked values. A sparse factor has nothing at half of those.
    fn field(&self, offset: usize, file: &RegisterFile) -> Option<Field> {
        let lane = b_lane(self.lane_pattern, offset % LANES);
        let mut element = offset / LANES;
        if let Some(indices) = self.sparse_indices {
            let word = file.lanes(indices.register)[lane] >> indices.shift;
            let pair = element / 4 * 2;
            let place_of = |given: usize| (word >> (2 * given) & 3) as usize;
            element = (pair..pair + 2).find(|&given| place_of(given) == element % 4)?;
        }
        let bit = element * self.number.bits() as usize;
        Some(Field::new(self.first_register, bit, lane, self.number))
    }
}

impl Sum<'_> {
    /// Its block counts as the batch.
    pub fn position(&self) -> Position {
        Position {
            row: self.tile.rows[self.row] as u64,
            column: (self.tile.first_column + self.column) as u64,
            batch: self.tile.block as u64,
        }
    }

    fn field_from(&self, first_register: usize) -> Field {
        let product = self.product;
        let bit = product.first_bit + self.tile.elements[self.row] * product.element_stride;
        let lane = self.tile.lanes[self.row] + self.column;
        Field::new(first_register, bit, lane, product.result)
    }

    pub fn result(&self) -> Field {
        self.field_from(self.product.first_result_register)
    }

    /// There is none if the instruction adds to a constant.
    pub fn addend(&self) -> Option<Field> {
        match self.product.addend {
            Addend::Registers(first) => Some(self.field_from(first)),
            Addend::Constant(_) => None,
        }
    }

    pub fn a(&self, k: usize, file: &RegisterFile) -> Option<Field> {
        let a = &self.product.a;
        a.field(
            a.depth_offsets[k] + self.tile.a_offset + self.row * self.product.row_step,
            file,
        )
    }

    pub fn b(&self, k: usize, file: &RegisterFile) -> Option<Field> {
        let b = &self.product.b;
        b.field(b.depth_offsets[k] + self.tile.b_offset + self.column, file)
    }
}

impl MatrixProduct {
    /// M and N are both this.
    pub fn side(&self) -> usize {
        self.side
    }

    /// The types of the result, of A, of B and of the addend.
    pub fn operand_numbers(&self) -> [Number; 4] {
        let is_sparse = self.a.sparse_indices.is_some();
        let last = if is_sparse { Number::WORD } else { self.result };
        [self.result, self.a.number, self.b.number, last]
    }

    pub fn depth(&self) -> usize {
        self.a.depth_offsets.len()
    }

    /// They come by block, then by row, and then by column.
    pub fn sums(&self) -> Vec<Sum<'_>> {
        let mut sums = Vec::new();
        for tile in &self.tiles {
            for row in 0..tile.rows.len() {
                for column in 0..self.side.min(TILE_COLUMNS) {
                    sums.push(Sum {
                        product: self,
                        tile,
                        row,
                        column,
                    });
                }
            }
        }
        sums.sort_by_key(|sum| {
            let Position { row, column, batch } = sum.position();
            (batch, row, column)
        });
        sums
    }
}
