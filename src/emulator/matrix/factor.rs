//! Unpacks a factor of a matrix instruction from its registers.

use super::layout::{TILE_COLUMNS, b_lane};
use crate::emulator::numbers::{NarrowFloat, Number, low_bits, power_of_two, sign_extend};
use crate::emulator::registers::{LANES, RegisterFile};

/// No factor has more elements in a lane, even once a sparse one is filled up.
pub const MAX_ELEMENTS: usize = 32;
pub const MAX_OFFSET: usize = MAX_ELEMENTS * LANES;

/// A tile may read its full width from any offset.
pub type Unpacked<T> = [T; MAX_OFFSET + TILE_COLUMNS];

/// The type in which products are summed. Every factor but f64 fits an f32 exactly.
pub trait Real: Copy + PartialEq + From<f32> + Into<f64> {
    fn narrow(value: f64) -> Self;

    fn multiply_add(self, factor: Self, addend: Self) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn multiply_add(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn multiply_add(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

/// Some bits of a register, from which a matrix instruction takes a scale or its indices.
#[derive(Clone, Copy)]
pub struct Bits {
    pub register: usize,
    pub shift: u32,
}

pub struct Factor {
    pub first_register: usize,
    pub number: Number,
    /// A lane holds this many elements.
    pub elements: usize,
    /// xf32 keeps ten bits of an f32's mantissa.
    pub is_truncated: bool,
    /// This says it for the even elements, and for the odd ones.
    pub is_negated: [bool; 2],
    pub lane_pattern: u8,
    /// Two bits for each element give its place among four.
    pub sparse_indices: Option<Bits>,
    /// A byte holds the biased exponent for 32 elements along K.
    pub scale: Option<Bits>,
    pub depth_offsets: Vec<usize>,
}

impl Factor {
    #[inline(always)]
    pub fn unpack<T: Real>(&self, file: &RegisterFile, side: usize, values: &mut Unpacked<T>) {
        let (rows, _) = values.as_chunks_mut::<LANES>();
        // The common formats get a loop each, in which the format is a constant.
        match self.number {
            Number::BRAIN => self.unpack_words(
                file,
                rows,
                16,
                #[inline(always)]
                |bits| f32::from_bits(bits << 16),
            ),
            Number::HALF => self.unpack_words(
                file,
                rows,
                16,
                #[inline(always)]
                |bits| NarrowFloat::HALF.decode(bits),
            ),
            Number::Single => {
                let kept = if self.is_truncated {
                    !(low_bits(13) as u32)
                } else {
                    u32::MAX
                };
                self.unpack_words(
                    file,
                    rows,
                    32,
                    #[inline(always)]
                    |bits| f32::from_bits(bits & kept),
                );
            }
            Number::Narrow(format) if self.number.bits() == 8 => self.unpack_words(
                file,
                rows,
                8,
                #[inline(always)]
                |bits| format.decode(bits),
            ),
            Number::Signed(8) => self.unpack_words(
                file,
                rows,
                8,
                #[inline(always)]
                |bits| sign_extend(bits.into(), 8) as f32,
            ),
            _ => self.unpack_fields(file, rows),
        }
        if self.is_negated != [false; 2]
            || self.lane_pattern != 0
            || self.sparse_indices.is_some()
            || self.scale.is_some()
        {
            self.modify(file, side, values);
        }
    }

    #[inline(always)]
    fn unpack_words<T: Real>(
        &self,
        file: &RegisterFile,
        rows: &mut [[T; LANES]],
        bits: usize,
        decode: impl Fn(u32) -> f32,
    ) {
        let per_word = 32 / bits;
        for (register, rows) in
            (self.first_register..).zip(rows[..self.elements].chunks_exact_mut(per_word))
        {
            // A copy cannot overlap the rows, which lets the loop use vectors.
            let words = *file.vector(register);
            for (part, row) in rows.iter_mut().enumerate() {
                for lane in 0..LANES {
                    row[lane] = decode(words[lane] >> (part * bits)).into();
                }
            }
        }
    }

    fn unpack_fields<T: Real>(&self, file: &RegisterFile, rows: &mut [[T; LANES]]) {
        let bits = self.number.bits() as usize;
        for (element, row) in rows.iter_mut().take(self.elements).enumerate() {
            for (lane, value) in row.iter_mut().enumerate() {
                *value = T::narrow(self.number.decode(file.field(
                    self.first_register,
                    element * bits,
                    bits,
                    lane,
                )));
            }
        }
    }

    fn modify<T: Real>(&self, file: &RegisterFile, side: usize, values: &mut Unpacked<T>) {
        let (rows, _) = values.as_chunks_mut::<LANES>();
        for (element, row) in rows.iter_mut().take(self.elements).enumerate() {
            let sign = if self.is_negated[element % 2] {
                -1.0
            } else {
                1.0
            };
            let read = *row;
            for (lane, value) in row.iter_mut().enumerate() {
                *value = T::narrow(sign * read[b_lane(self.lane_pattern, lane)].into());
            }
        }
        if let Some(indices) = self.sparse_indices {
            fill_up(
                rows,
                self.elements,
                &file
                    .lanes(indices.register)
                    .map(|word| word >> indices.shift),
            );
        }
        if let Some(scale) = self.scale {
            let words = file.lanes(scale.register);
            for (k, &offset) in self.depth_offsets.iter().enumerate() {
                for (value, word) in values[offset..][..side]
                    .iter_mut()
                    .zip(&words[k / 32 * side..])
                {
                    let factor = match word >> scale.shift & 0xff {
                        0xff => f64::NAN,
                        exponent => power_of_two(exponent as i32 - 127),
                    };
                    *value = T::narrow(factor * (*value).into());
                }
            }
        }
    }
}

/// Makes four elements of each two, with zeros where the indices put none.
fn fill_up<T: Real>(rows: &mut [[T; LANES]], elements: usize, indices: &[u32; LANES]) {
    let given = rows[..elements].to_vec();
    rows[..2 * elements].fill([0.0.into(); LANES]);
    for (element, row) in given.iter().enumerate() {
        for lane in 0..LANES {
            let place = element / 2 * 4 + (indices[lane] >> (2 * element) & 3) as usize;
            rows[place][lane] = T::narrow(rows[place][lane].into() + row[lane].into());
        }
    }
}
