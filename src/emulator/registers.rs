//! The registers of one wave.

use super::numbers::{Number, low_bits};
use super::simd::vectorized;
use crate::isa::Registers;

/// A wave of 32 lanes uses the lower half, and its EXEC keeps the others off.
pub const LANES: usize = 64;

/// One register's word in each lane.
pub type Lanes = [u32; LANES];

/// The lanes whose bits are set in a mask, from the lowest up.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lane % LANES)
    })
}

/// Copies the lanes of `mask`.
#[inline(always)]
pub fn blend(target: &mut Lanes, values: &Lanes, mask: u64) {
    if mask == u64::MAX {
        *target = *values;
        return;
    }
    for half in 0..2 {
        // With a mask of 32 bits the compiler can test eight lanes at a time.
        let bits = (mask >> (32 * half)) as u32;
        for bit in 0..32 {
            let lane = 32 * half + bit;
            target[lane] = if bits & (1 << bit) != 0 {
                values[lane]
            } else {
                target[lane]
            };
        }
    }
}

/// The MODE register, which says how floats are rounded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode(pub u32);

impl Mode {
    pub const IEEE: u32 = 1 << 9;
    pub const SATURATES_NARROW_FLOATS: u32 = 1 << 23;
    /// These bits are zero for rounding to the nearest even value.
    const ROUNDING: u32 = 0xf;
    const INDEXES_REGISTERS: u32 = 1 << 27;

    pub fn rounds_to_nearest(self) -> bool {
        self.0 & Self::ROUNDING == 0
    }

    pub fn is_indexing(self) -> bool {
        self.0 & Self::INDEXES_REGISTERS != 0
    }

    pub fn set_indexing(&mut self, is_on: bool) {
        self.0 &= !Self::INDEXES_REGISTERS;
        if is_on {
            self.0 |= Self::INDEXES_REGISTERS;
        }
    }

    /// Bit 0 of the result keeps denormal sources, and bit 1 denormal results.
    fn denormal_bits(self, number: Number) -> u32 {
        match number {
            Number::Single => self.0 >> 4,
            Number::HALF | Number::Double => self.0 >> 6,
            _ => 3,
        }
    }

    pub fn flushes_sources(self, number: Number) -> bool {
        self.denormal_bits(number) & 1 == 0
    }

    pub fn flushes_results(self, number: Number) -> bool {
        self.denormal_bits(number) & 2 == 0
    }

    /// The hardware ignores `omod` in IEEE mode, and where denormal results are kept.
    pub fn applies_omod(self, number: Number) -> bool {
        self.0 & Self::IEEE == 0 && self.flushes_results(number)
    }

    pub fn saturates_narrow_floats(self) -> bool {
        self.0 & Self::SATURATES_NARROW_FLOATS != 0
    }
}

#[derive(Clone)]
#[repr(align(64))]
struct Aligned(Lanes);

/// Registers are known by their [`Registers::number`].
#[derive(Clone)]
pub struct RegisterFile {
    pub scalars: [u32; Registers::FIRST_PER_LANE],
    vectors: Vec<Aligned>,
    pub mode: Mode,
    pub wave_size: u32,
}

impl RegisterFile {
    /// Every register starts with `fill`.
    pub fn new(fill: u32, wave_size: u32) -> Self {
        let vectors = Registers::UNBANKED_END - Registers::FIRST_PER_LANE;
        Self {
            scalars: [fill; _],
            vectors: vec![Aligned([fill; LANES]); vectors],
            mode: Mode::default(),
            wave_size,
        }
    }

    #[inline(always)]
    pub fn vector(&self, number: usize) -> &Lanes {
        &self.vectors[number - Registers::FIRST_PER_LANE].0
    }

    #[inline(always)]
    pub fn vector_mut(&mut self, number: usize) -> &mut Lanes {
        &mut self.vectors[number - Registers::FIRST_PER_LANE].0
    }

    /// A scalar register gives its value in every lane.
    pub fn lanes(&self, number: usize) -> Lanes {
        match self.scalars.get(number) {
            Some(&word) => [word; LANES],
            None => *self.vector(number),
        }
    }

    /// Reads the first of some registers in one lane.
    pub fn word(&self, registers: Registers, lane: usize) -> u32 {
        match self.scalars.get(registers.number()) {
            Some(&word) => word,
            None => self.vector(registers.number())[lane],
        }
    }

    pub fn word_mut(&mut self, registers: Registers, lane: usize) -> &mut u32 {
        if registers.is_per_lane() {
            &mut self.vector_mut(registers.number())[lane]
        } else {
            &mut self.scalars[registers.number()]
        }
    }

    /// Reads `count` bits of one lane, from the bit `offset` of the register `first` on.
    pub fn field(&self, first: usize, offset: usize, count: usize, lane: usize) -> u64 {
        let register = first + offset / 32;
        let mut bits = u64::from(self.vector(register)[lane]);
        if offset % 32 + count > 32 {
            bits |= u64::from(self.vector(register + 1)[lane]) << 32;
        }
        bits >> (offset % 32) & low_bits(count as u32)
    }

    pub fn set_field(
        &mut self,
        first: usize,
        offset: usize,
        count: usize,
        lane: usize,
        value: u64,
    ) {
        let mask = low_bits(count as u32) << (offset % 32);
        let bits = value << (offset % 32) & mask;
        for word in 0..(offset % 32 + count).div_ceil(32) {
            let target = &mut self.vector_mut(first + offset / 32 + word)[lane];
            *target = *target & !(mask >> (32 * word)) as u32 | (bits >> (32 * word)) as u32;
        }
    }

    pub fn write_lanes(&mut self, number: usize, values: &Lanes, mask: u64) {
        let target = self.vector_mut(number);
        vectorized(
            #[inline(always)]
            || blend(target, values, mask),
        );
    }

    #[inline(always)]
    pub fn pair(&self, number: usize) -> u64 {
        u64::from(self.scalars[number]) | u64::from(self.scalars[number + 1]) << 32
    }

    pub fn set_pair(&mut self, number: usize, value: u64) {
        self.scalars[number] = value as u32;
        self.scalars[number + 1] = (value >> 32) as u32;
    }

    /// Reads a value with one bit for each lane.
    #[inline(always)]
    pub fn mask(&self, number: usize) -> u64 {
        self.pair(number) & low_bits(self.wave_size)
    }

    pub fn set_mask(&mut self, number: usize, mask: u64) {
        if self.wave_size == 32 {
            self.scalars[number] = mask as u32;
        } else {
            self.set_pair(number, mask);
        }
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(Registers::EXEC.number())
    }

    pub fn m0(&self) -> u32 {
        self.scalars[Registers::M0.number()]
    }

    pub fn copy_register(&mut self, other: &Self, number: usize) {
        if number < Registers::FIRST_PER_LANE {
            self.scalars[number] = other.scalars[number];
        } else {
            *self.vector_mut(number) = *other.vector(number);
        }
    }

    pub fn has_same_register(&self, other: &Self, number: usize) -> bool {
        if number < Registers::FIRST_PER_LANE {
            return self.scalars[number] == other.scalars[number];
        }
        let lanes = self.wave_size as usize;
        self.vector(number)[..lanes] == other.vector(number)[..lanes]
    }
}
