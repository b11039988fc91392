//! How LDS serves the lanes of an access. It takes them in phases, and in each cycle a bank gives
//! one word. docs/profiling.md says which of these rules were measured.

use std::ops::Range;

use super::{Family, Feature};

/// A bank is this many bytes wide.
pub const BANK_WIDTH: u64 = 4;

const fn lanes(range: Range<u32>) -> u64 {
    ((1 << (range.end - range.start)) - 1) << range.start
}

/// These are the phases of the first 32 lanes. The other 32 repeat them.
const BY_32: &[u64] = &[lanes(0..32)];
const BY_16: &[u64] = &[lanes(0..16), lanes(16..32)];
const BY_8: &[u64] = &[lanes(0..8), lanes(8..16), lanes(16..24), lanes(24..32)];
const CROSSED_BY_8: &[u64] = &[
    lanes(0..4) | lanes(20..24),
    lanes(4..8) | lanes(16..20),
    lanes(8..12) | lanes(28..32),
    lanes(12..16) | lanes(24..28),
];
const CROSSED_BY_16: &[u64] = &[
    lanes(0..4) | lanes(12..16) | lanes(20..28),
    lanes(4..12) | lanes(16..20) | lanes(28..32),
];

#[derive(Clone, Copy)]
pub struct BankRule {
    pub banks: u64,
    /// It is empty where all 64 lanes are one phase.
    half_wave_phases: &'static [u64],
}

impl BankRule {
    /// `size` is the bytes that a lane moves at one address.
    pub fn of(family: Family, size: u8, is_read: bool) -> Self {
        let is_wide = is_read && family.has(Feature::WideLds);
        let is_crossed = is_read && family.has(Feature::CrossedLdsReads);
        let (banks, half_wave_phases) = match size {
            ..=4 if is_wide => (64, [].as_slice()),
            8 if is_wide => (64, BY_32),
            16 if is_wide => (64, CROSSED_BY_16),
            ..=4 => (32, BY_32),
            8 => (32, BY_16),
            _ if is_crossed => (32, CROSSED_BY_8),
            _ => (32, BY_8),
        };
        Self {
            banks,
            half_wave_phases,
        }
    }

    /// Each phase has one bit for each of its lanes.
    pub fn phases(self) -> Vec<u64> {
        if self.half_wave_phases.is_empty() {
            return vec![u64::MAX];
        }
        let mut phases = self.half_wave_phases.to_vec();
        phases.extend(self.half_wave_phases.iter().map(|phase| phase << 32));
        phases
    }
}
