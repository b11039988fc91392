//! Sets of registers, with one bit for each.

use super::register::{ACCUMULATOR_BASE, END, SCALARS, VECTOR_BASE};
use super::{File, Registers};

const WORDS: usize = END as usize / 64;
const FIRST_VECTOR_WORD: usize = VECTOR_BASE as usize / 64;
const FIRST_ACCUMULATOR_WORD: usize = ACCUMULATOR_BASE as usize / 64;

/// An instruction's registers lie in a few of the words, so the operations skip the empty ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet {
    /// This has a bit for each word that is not 0.
    occupied: u32,
    words: [u64; WORDS],
}

/// Returns the indices of the words that have a bit in `occupied`.
fn indices(mut occupied: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if occupied == 0 {
            return None;
        }
        let index = occupied.trailing_zeros() as usize;
        occupied &= occupied - 1;
        Some(index)
    })
}

/// Returns the index of each word that holds some of the registers, with their bits in it.
fn words_of(registers: Registers) -> impl Iterator<Item = (usize, u64)> {
    let end = (registers.first + registers.count).min(END);
    let mut first = registers.first;
    std::iter::from_fn(move || {
        if first >= end {
            return None;
        }
        let index = usize::from(first / 64);
        let shift = first % 64;
        let count = (end - first).min(64 - shift);
        first += count;
        Some((index, (u64::MAX >> (64 - count)) << shift))
    })
}

fn count_ones(words: &[u64]) -> u16 {
    words.iter().map(|word| word.count_ones() as u16).sum()
}

impl RegisterSet {
    pub const ALL: Self = Self::first_words(WORDS);

    /// This holds every register of a target that has no banks of VGPRs.
    pub const UNBANKED: Self = Self::first_words(Registers::UNBANKED_END / 64);

    const fn first_words(count: usize) -> Self {
        let mut words = [0; WORDS];
        let mut index = 0;
        while index < count {
            words[index] = u64::MAX;
            index += 1;
        }
        Self {
            occupied: (1 << count) - 1,
            words,
        }
    }

    /// Returns all SGPRs, VGPRs and accumulators.
    pub fn general() -> Self {
        let mut set = Self::ALL;
        set.remove(Registers::numbered(SCALARS, ACCUMULATOR_BASE - SCALARS));
        set
    }

    fn clear_bits(&mut self, index: usize, bits: u64) {
        self.words[index] &= !bits;
        let is_empty = self.words[index] == 0;
        self.occupied &= !(u32::from(is_empty) << index);
    }

    pub fn insert(&mut self, registers: Registers) {
        for (index, bits) in words_of(registers) {
            self.words[index] |= bits;
            self.occupied |= 1 << index;
        }
    }

    pub fn remove(&mut self, registers: Registers) {
        for (index, bits) in words_of(registers) {
            self.clear_bits(index, bits);
        }
    }

    /// Returns its registers one by one, in a time that follows their number.
    pub fn each(mut self) -> impl Iterator<Item = Registers> {
        std::iter::from_fn(move || {
            let index = indices(self.occupied).next()?;
            let bit = self.words[index].trailing_zeros();
            self.clear_bits(index, 1 << bit);
            Some(Registers::numbered(index as u16 * 64 + bit as u16, 1))
        })
    }

    pub fn overlaps(&self, registers: Registers) -> bool {
        words_of(registers).any(|(index, bits)| self.words[index] & bits != 0)
    }

    pub fn contains(&self, registers: Registers) -> bool {
        words_of(registers).all(|(index, bits)| self.words[index] & bits == bits)
    }

    pub fn intersects(&self, other: &Self) -> bool {
        let mut shared = indices(self.occupied & other.occupied);
        shared.any(|index| self.words[index] & other.words[index] != 0)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        indices(self.occupied).all(|index| self.words[index] & !other.words[index] == 0)
    }

    /// Returns whether the set grew.
    pub fn add(&mut self, other: &Self) -> bool {
        let mut gained = 0;
        for index in indices(other.occupied) {
            gained |= other.words[index] & !self.words[index];
            self.words[index] |= other.words[index];
        }
        self.occupied |= other.occupied;
        gained != 0
    }

    /// Returns whether the set shrank.
    pub fn intersect(&mut self, other: &Self) -> bool {
        let mut lost = 0;
        for index in indices(self.occupied) {
            lost |= self.words[index] & !other.words[index];
            self.clear_bits(index, !other.words[index]);
        }
        lost != 0
    }

    pub fn subtract(&mut self, other: &Self) {
        for index in indices(self.occupied & other.occupied) {
            self.clear_bits(index, other.words[index]);
        }
    }

    /// Whether it holds anything but VGPRs and accumulators.
    pub fn has_scalars(&self) -> bool {
        self.occupied.trailing_zeros() < FIRST_ACCUMULATOR_WORD as u32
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
        let words = &self.words;
        let high_sgprs = words[1] & ((1 << (SCALARS - 64)) - 1);
        [
            count_ones(&[words[0], high_sgprs]),
            count_ones(&words[FIRST_VECTOR_WORD..]),
            count_ones(&words[FIRST_ACCUMULATOR_WORD..FIRST_VECTOR_WORD]),
        ]
    }

    /// Returns the set without its VGPRs and accumulators.
    pub fn scalars(mut self) -> Self {
        self.intersect(&Self::first_words(FIRST_ACCUMULATOR_WORD));
        self
    }

    pub fn len(&self) -> u32 {
        count_ones(&self.words).into()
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn random_run(random: &mut fastrand::Rng) -> Registers {
        let count = random.u16(1..=130);
        Registers::numbered(random.u16(..=END - count), count)
    }

    fn numbers(registers: Registers) -> BTreeSet<u16> {
        (registers.first..registers.first + registers.count).collect()
    }

    fn random_set(random: &mut fastrand::Rng) -> (RegisterSet, BTreeSet<u16>) {
        let mut set = RegisterSet::default();
        let mut plain = BTreeSet::new();
        for _ in 0..random.usize(..12) {
            let run = random_run(random);
            if random.bool() {
                set.insert(run);
                plain = &plain | &numbers(run);
            } else {
                set.remove(run);
                plain = &plain - &numbers(run);
            }
        }
        (set, plain)
    }

    fn assert_holds(set: RegisterSet, plain: &BTreeSet<u16>) {
        let held: BTreeSet<u16> = set.each().map(|register| register.first).collect();
        assert_eq!(held, *plain);
        assert_eq!(set, set.each().collect());
    }

    #[test]
    fn it_acts_like_a_set_of_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (set, plain) = random_set(&mut random);
            let (other, other_plain) = random_set(&mut random);
            let run = random_run(&mut random);
            assert_holds(set, &plain);
            assert_eq!(set.overlaps(run), !plain.is_disjoint(&numbers(run)));
            assert_eq!(set.contains(run), plain.is_superset(&numbers(run)));
            assert_eq!(set.intersects(&other), !plain.is_disjoint(&other_plain));
            assert_eq!(set.is_subset(&other), plain.is_subset(&other_plain));

            let scalars: BTreeSet<u16> = plain.range(..ACCUMULATOR_BASE).copied().collect();
            assert_eq!(set.has_scalars(), !scalars.is_empty());
            assert_holds(set.scalars(), &scalars);

            let [mut sum, mut common, mut difference] = [set; 3];
            assert_eq!(sum.add(&other), !other_plain.is_subset(&plain));
            assert_holds(sum, &(&plain | &other_plain));
            assert_eq!(common.intersect(&other), !plain.is_subset(&other_plain));
            assert_holds(common, &(&plain & &other_plain));
            difference.subtract(&other);
            assert_holds(difference, &(&plain - &other_plain));
        }
    }
}
