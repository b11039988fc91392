//! The 64 bytes from which the hardware sets a kernel up. LLVM's AMDGPUUsage describes them.

use crate::isa::{Family, Feature};

#[derive(Clone, Copy, Debug)]
pub struct Descriptor([u8; Self::SIZE]);

// These are the offsets of the descriptor's words.
const LDS_SIZE: usize = 0;
const SCRATCH_SIZE: usize = 4;
const KERNARG_SIZE: usize = 8;
const ENTRY_LOW: usize = 16;
const ENTRY_HIGH: usize = 20;
pub(super) const RSRC3: usize = 44;
pub(super) const RSRC1: usize = 48;
pub(super) const RSRC2: usize = 52;
/// The kernel's code properties fill the low half of this word, and its preload the high half.
pub(super) const PROPERTIES: usize = 56;

/// The words of the kernel's arguments that the hardware loads into SGPRs.
#[derive(Clone, Copy, Debug)]
pub struct Preload {
    pub first_word: u16,
    pub words: u16,
}

impl Descriptor {
    pub const SIZE: usize = 64;
    pub const ENTRY_FIELD: u64 = ENTRY_LOW as u64;

    /// Firmware that preloads arguments enters the kernel this many bytes after its label.
    pub const PRELOAD_SKIP: u64 = 256;

    pub fn new(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    /// Reads `count` bits, from bit `low` up, of the word at `offset`. The positions are those of
    /// the tables for the kernel descriptor in LLVM's AMDGPUUsage.
    pub(super) fn bits(&self, offset: usize, low: u32, count: u32) -> u32 {
        let word = u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.0[offset + byte]));
        (word >> low) & (u32::MAX >> (32 - count))
    }

    pub(super) fn is_set(&self, offset: usize, bit: u32) -> bool {
        self.bits(offset, bit, 1) == 1
    }

    /// The distance from the descriptor to the code, once they are linked.
    pub fn entry_distance(&self) -> i64 {
        i64::from(self.bits(ENTRY_HIGH, 0, 32)) << 32 | i64::from(self.bits(ENTRY_LOW, 0, 32))
    }

    pub fn scratch_bytes(&self) -> u32 {
        self.bits(SCRATCH_SIZE, 0, 32)
    }

    /// Whether, from gfx10 on, a work-group may spread over two compute units.
    pub fn uses_work_group_processor(&self) -> bool {
        self.is_set(RSRC1, 29)
    }

    /// The bits for rounding and denormals, which a wave starts with in its MODE register.
    pub fn float_mode(&self) -> u32 {
        self.bits(RSRC1, 12, 8)
    }

    /// The bit means this only on the families that have an IEEE mode.
    pub fn is_in_ieee_mode(&self) -> bool {
        self.is_set(RSRC1, 23)
    }

    /// Whether a narrow float that overflows becomes the largest one, and not infinite.
    pub fn saturates_narrow_floats(&self) -> bool {
        self.is_set(RSRC1, 26)
    }

    /// Whether a wave starts with the same values in its registers, and in the same modes.
    pub fn starts_waves_like(&self, other: &Self) -> bool {
        // The low bits of the first word count the registers, and all others choose modes.
        let words = |one: &Self| {
            [
                one.bits(RSRC1, 10, 22),
                one.bits(RSRC2, 0, 32),
                one.bits(PROPERTIES, 0, 32),
            ]
        };
        words(self) == words(other)
    }

    pub fn uses_dynamic_stack(&self) -> bool {
        self.is_set(PROPERTIES, 11)
    }

    pub fn lds_bytes(&self) -> u32 {
        self.bits(LDS_SIZE, 0, 32)
    }

    pub fn kernarg_bytes(&self) -> u32 {
        self.bits(KERNARG_SIZE, 0, 32)
    }

    pub fn wave_size(&self) -> u32 {
        if self.is_set(PROPERTIES, 10) { 32 } else { 64 }
    }

    /// The step in which VGPRs are counted here.
    pub fn vgpr_granule(&self, family: Family) -> u16 {
        if family.has(Feature::VgprBanks) {
            16
        } else if family.has_unified_registers() || self.wave_size() == 32 {
            8
        } else {
            4
        }
    }

    /// The count includes the accumulators, where they share the file.
    pub fn vgprs(&self, family: Family) -> u16 {
        (self.bits(RSRC1, 0, 6) as u16 + 1) * self.vgpr_granule(family)
    }

    /// The count includes vcc and the other reserved SGPRs. From gfx10 on there is no count,
    /// because every wave gets all.
    pub fn sgprs(&self, family: Family) -> Option<u16> {
        if family.has(Feature::FixedSgprs) {
            return None;
        }
        Some((self.bits(RSRC1, 6, 4) as u16 + 1) * 8)
    }

    pub fn accum_offset(&self, family: Family) -> Option<u16> {
        family
            .has_unified_registers()
            .then(|| (self.bits(RSRC3, 0, 6) as u16 + 1) * 4)
    }

    pub fn user_sgprs(&self, family: Family) -> u16 {
        let count_bits = if family.has(Feature::ManyUserSgprs) {
            6
        } else {
            5
        };
        self.bits(RSRC2, 1, count_bits) as u16
    }

    /// Whether the X, Y and Z work-group ids are enabled.
    pub fn work_group_ids(&self) -> [bool; 3] {
        [7, 8, 9].map(|bit| self.is_set(RSRC2, bit))
    }

    /// How many work-item ids are enabled, from X on.
    pub fn work_item_ids(&self) -> u16 {
        self.bits(RSRC2, 11, 2) as u16 + 1
    }

    /// Whether the kernel is also entered [`Self::PRELOAD_SKIP`] bytes after its label.
    pub fn has_second_entry(&self, family: Family) -> bool {
        self.preload().words > 0 && family.has(Feature::PreloadPrologue)
    }

    pub fn preload(&self) -> Preload {
        Preload {
            first_word: self.bits(PROPERTIES, 23, 9) as u16,
            words: self.bits(PROPERTIES, 16, 7) as u16,
        }
    }
}
