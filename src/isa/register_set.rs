//! Sets of registers, with one bit for each.

use std::ops::Range;

use super::register::{ACCUMULATOR_BASE, END, SCALARS, VECTOR_BASE};
use super::{File, Registers};

const FIRST_VECTOR_WORD: usize = VECTOR_BASE as usize / 64;
const FIRST_ACCUMULATOR_WORD: usize = ACCUMULATOR_BASE as usize / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; END as usize / 64]);

fn bits_of(registers: Registers) -> Range<u16> {
    registers.first..(registers.first + registers.count).min(END)
}

fn count_ones(words: &[u64]) -> u16 {
    words.iter().map(|word| word.count_ones() as u16).sum()
}

impl RegisterSet {
    pub const ALL: Self = Self([u64::MAX; _]);

    /// This holds every register of a target that has no banks of VGPRs.
    pub const UNBANKED: Self = {
        let mut set = Self([0; _]);
        let mut word = 0;
        while word < Registers::UNBANKED_END / 64 {
            set.0[word] = u64::MAX;
            word += 1;
        }
        set
    };

    /// Returns all SGPRs, VGPRs and accumulators.
    pub fn general() -> Self {
        let mut set = Self::ALL;
        set.remove(Registers::numbered(SCALARS, ACCUMULATOR_BASE - SCALARS));
        set
    }

    pub fn insert(&mut self, registers: Registers) {
        for bit in bits_of(registers) {
            self.0[usize::from(bit / 64)] |= 1 << (bit % 64);
        }
    }

    pub fn remove(&mut self, registers: Registers) {
        for bit in bits_of(registers) {
            self.0[usize::from(bit / 64)] &= !(1 << (bit % 64));
        }
    }

    /// Returns its registers one by one, in a time that follows their number.
    pub fn each(mut self) -> impl Iterator<Item = Registers> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = word as u16 * 64 + self.0[word].trailing_zeros() as u16;
            self.0[word] &= self.0[word] - 1;
            Some(Registers::numbered(bit, 1))
        })
    }

    fn has_bit(&self, bit: u16) -> bool {
        self.0[usize::from(bit / 64)] & (1 << (bit % 64)) != 0
    }

    pub fn overlaps(&self, registers: Registers) -> bool {
        bits_of(registers).any(|bit| self.has_bit(bit))
    }

    pub fn contains(&self, registers: Registers) -> bool {
        bits_of(registers).all(|bit| self.has_bit(bit))
    }

    pub fn intersects(&self, other: &Self) -> bool {
        // Without an early return the loop becomes a few vector instructions.
        let mut common = 0;
        for (own, theirs) in self.0.iter().zip(&other.0) {
            common |= own & theirs;
        }
        common != 0
    }

    /// Returns whether the set grew.
    pub fn add(&mut self, other: &Self) -> bool {
        let mut gained = 0;
        for (own, more) in self.0.iter_mut().zip(&other.0) {
            gained |= more & !*own;
            *own |= more;
        }
        gained != 0
    }

    /// Returns whether the set shrank.
    pub fn intersect(&mut self, other: &Self) -> bool {
        let mut lost = 0;
        for (own, kept) in self.0.iter_mut().zip(&other.0) {
            lost |= *own & !kept;
            *own &= kept;
        }
        lost != 0
    }

    pub fn subtract(&mut self, other: &Self) {
        for (own, less) in self.0.iter_mut().zip(&other.0) {
            *own &= !less;
        }
    }

    /// Whether it holds anything but VGPRs and accumulators.
    pub fn has_scalars(&self) -> bool {
        self.0[..FIRST_ACCUMULATOR_WORD]
            .iter()
            .any(|&word| word != 0)
    }

    /// Returns its registers in as few runs as there can be.
    pub fn runs(&self) -> Vec<Registers> {
        let mut runs: Vec<Registers> = Vec::new();
        for register in self.each() {
            match runs.last_mut() {
                Some(run) if continues(*run, register) => run.count += 1,
                _ => runs.push(register),
            }
        }
        runs
    }

    /// Returns how many SGPRs, VGPRs and accumulators it holds.
    pub fn counts(&self) -> [u16; 3] {
        let high_sgprs = self.0[1] & ((1 << (SCALARS - 64)) - 1);
        [
            count_ones(&[self.0[0], high_sgprs]),
            count_ones(&self.0[FIRST_VECTOR_WORD..]),
            count_ones(&self.0[FIRST_ACCUMULATOR_WORD..FIRST_VECTOR_WORD]),
        ]
    }

    /// Returns the set without its VGPRs and accumulators.
    pub fn scalars(mut self) -> Self {
        self.0[FIRST_ACCUMULATOR_WORD..].fill(0);
        self
    }

    pub fn len(&self) -> u32 {
        count_ones(&self.0).into()
    }
}

/// Whether `next` can join the run. Special registers join only where the result has a name.
fn continues(run: Registers, next: Registers) -> bool {
    if run.first + run.count != next.first || run.file() != next.file() {
        return false;
    }
    let joined = Registers::numbered(run.first, run.count + 1);
    run.file() != File::Special || joined.name().is_some()
}

impl FromIterator<Registers> for RegisterSet {
    fn from_iter<Items: IntoIterator<Item = Registers>>(items: Items) -> Self {
        let mut set = Self::default();
        for registers in items {
            set.insert(registers);
        }
        set
    }
}
