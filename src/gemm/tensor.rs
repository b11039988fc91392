//! A tensor of a test: where its elements lie, and what they are.

use rayon::prelude::*;

use crate::emulator::{Buffer, Extent, Layout, Number, Position, Rounding, UNWRITTEN, Writes};

/// Each element is one of these. They are small, so that every sum is exact in any order, and none
/// is zero, so that every product counts.
pub const INTEGERS: Palette = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 1.0, -2.0];
/// Sums of these stay exact in 16 bits for longer.
pub const UNITS: Palette = [1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0];
/// Scaling by these loses no bits.
pub const POWERS_OF_TWO: Palette = [0.5, 2.0, -0.5, -2.0, 0.5, 2.0, -1.0, 2.0];
pub const WHOLE_POWERS_OF_TWO: Palette = [4.0, 2.0, -4.0, -2.0, 2.0, 2.0, -1.0, 2.0];

pub type Palette = [f32; 8];

/// A thread takes at least this many elements at a time.
pub const PARALLEL_CHUNK: u64 = 1 << 16;

/// An early line lies this far into a tensor. That keeps the tensor aligned for any load, and
/// no kernel steps along K by less.
const EARLY_LINE: u64 = 16;

/// Columns are contiguous. The strides count elements.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub number: Number,
    pub rows: u64,
    pub columns: u64,
    pub batches: u64,
    pub column_stride: u64,
    pub batch_stride: u64,
    pub palette: Palette,
    pub seed: u64,
}

impl Tensor {
    /// `shape` has the rows, the columns and the batches.
    pub fn new(number: Number, shape: [u64; 3], padding: u64, palette: Palette, seed: u64) -> Self {
        let [rows, columns, batches] = shape;
        let column_stride = rows + padding;
        Self {
            number,
            rows,
            columns,
            batches,
            column_stride,
            batch_stride: column_stride * columns + padding,
            palette,
            seed,
        }
    }

    pub fn element_size(&self) -> u64 {
        u64::from(self.number.bits() / 8)
    }

    /// It ends with its last element.
    pub fn size(&self) -> u64 {
        let before_last_batch = self.batch_stride.saturating_mul(self.batches - 1);
        let elements =
            before_last_batch.saturating_add(self.column_stride * (self.columns - 1) + self.rows);
        elements.saturating_mul(self.element_size())
    }

    pub fn layout(&self) -> Layout {
        Layout {
            number: self.number,
            rows: self.rows,
            columns: self.columns,
            batches: self.batches,
            is_row_major: false,
            stride: self.column_stride,
            batch_stride: self.batch_stride,
            is_vector: false,
        }
    }

    #[inline]
    pub fn offset_of(&self, position: Position) -> u64 {
        self.layout().offset_of(position)
    }

    /// Returns the element that a byte belongs to, unless it is padding.
    pub fn position_of(&self, offset: u64) -> Option<Position> {
        self.layout().position_of(offset)
    }

    /// An element depends on its position alone, so that a smaller case keeps its values.
    #[inline]
    fn choice(&self, position: Position) -> usize {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let key =
            (position.row + (position.column << 24) + (position.batch << 48) + (self.seed << 56))
                .wrapping_mul(MIXER);
        ((key ^ key >> 32).wrapping_mul(MIXER) >> 61) as usize
    }

    #[inline]
    pub fn value(&self, position: Position) -> f32 {
        self.palette[self.choice(position)]
    }

    /// The elements of one batch, column by column and without padding.
    pub fn values(&self, batch: u64) -> Vec<f32> {
        let mut values = vec![0.0; (self.rows * self.columns) as usize];
        let columns = values.par_chunks_mut(self.rows as usize).enumerate();
        columns
            .with_min_len(self.columns_per_thread())
            .for_each(|(column, values)| {
                for (row, value) in (0..).zip(values) {
                    *value = self.value(Position {
                        row,
                        column: column as u64,
                        batch,
                    });
                }
            });
        values
    }

    pub fn columns_per_thread(&self) -> usize {
        PARALLEL_CHUNK.div_ceil(self.rows) as usize
    }

    fn codes(&self) -> [[u8; 8]; 8] {
        self.palette.map(|value| {
            self.number
                .encode(value.into(), Rounding::Nearest)
                .to_le_bytes()
        })
    }

    fn bytes(&self) -> Vec<u8> {
        let size = self.element_size() as usize;
        let codes = self.codes();
        let mut bytes = vec![UNWRITTEN; self.size() as usize];
        for (batch, bytes) in (0..).zip(bytes.chunks_mut(self.batch_stride as usize * size)) {
            let columns = bytes
                .par_chunks_mut(self.column_stride as usize * size)
                .take(self.columns as usize)
                .enumerate();
            columns
                .with_min_len(self.columns_per_thread())
                .for_each(|(column, bytes)| {
                    let code = |row| {
                        &codes[self.choice(Position {
                            row,
                            column: column as u64,
                            batch,
                        })]
                    };
                    let elements = &mut bytes[..self.rows as usize * size];
                    match size {
                        1 => fill::<1>(elements, code),
                        2 => fill::<2>(elements, code),
                        4 => fill::<4>(elements, code),
                        _ => fill::<8>(elements, code),
                    }
                });
        }
        bytes
    }

    /// Its elements may be written, and its padding may not.
    pub fn as_output(&self) -> Writes {
        if self.column_stride == self.rows && self.batch_stride == self.rows * self.columns {
            return Writes::Anywhere;
        }
        let size = self.element_size();
        Writes::Elements(Extent {
            column_size: self.rows * size,
            column_stride: self.column_stride * size,
            columns: self.columns,
            batch_stride: self.batch_stride * size,
        })
    }

    /// Makes a buffer with its values, and NaN patterns in its padding.
    pub fn buffer(&self, name: &str, writes: Writes, is_on_demand: bool) -> Buffer {
        if !is_on_demand {
            return Buffer::new(name, self.bytes(), writes);
        }
        let tensor = *self;
        let codes = self.codes();
        Buffer::on_demand(name, self.size(), writes, move |offset| {
            match tensor.position_of(offset) {
                Some(position) => {
                    codes[tensor.choice(position)][(offset % tensor.element_size()) as usize]
                }
                None => UNWRITTEN,
            }
        })
    }
}

/// Moves a buffer so that it lies across a 4 GiB line, where an address needs its carry.
pub fn across_line(mut buffer: Buffer, is_early: bool) -> Buffer {
    let middle = buffer.size() / 2 / EARLY_LINE * EARLY_LINE;
    buffer.line_offset = if is_early { EARLY_LINE } else { middle };
    buffer
}

/// The size is a constant, so that each element is one move.
fn fill<'a, const SIZE: usize>(bytes: &mut [u8], code: impl Fn(u64) -> &'a [u8; 8]) {
    let (elements, _) = bytes.as_chunks_mut::<SIZE>();
    for (row, element) in (0..).zip(elements) {
        element.copy_from_slice(&code(row)[..SIZE]);
    }
}
