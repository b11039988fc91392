//! The 64 bytes from which the hardware sets a kernel up. LLVM's AMDGPUUsage describes them.

use crate::isa::{Family, Registers};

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

/// The user SGPRs in their order, each with its directive and its size. The bit of `PROPERTIES`
/// that enables one is its index here.
const USER_SGPRS: [(&str, u16); 7] = [
    ("private_segment_buffer", 4),
    ("dispatch_ptr", 2),
    ("queue_ptr", 2),
    ("kernarg_segment_ptr", 2),
    ("dispatch_id", 2),
    ("flat_scratch_init", 2),
    ("private_segment_size", 1),
];
const KERNARG_POINTER: usize = 3;

impl Descriptor {
    pub const SIZE: usize = 64;
    pub const ENTRY_FIELD: u64 = ENTRY_LOW as u64;

    /// Firmware that preloads arguments enters the kernel this many bytes after its label.
    pub const PRELOAD_SKIP: u64 = 256;

    pub fn new(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    /// Reads `count` bits, from bit `low` up, of the word at the offset `word`.
    pub(super) fn bits(&self, word: usize, low: u32, count: u32) -> u32 {
        let word = u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.0[word + byte]));
        (word >> low) & (u32::MAX >> (32 - count))
    }

    fn is_set(&self, word: usize, bit: u32) -> bool {
        self.bits(word, bit, 1) == 1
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
        match family {
            Family::Later => 16,
            _ if family.has_unified_registers() || self.wave_size() == 32 => 8,
            _ => 4,
        }
    }

    /// The count includes the accumulators, where they share the file.
    pub fn vgprs(&self, family: Family) -> u16 {
        (self.bits(RSRC1, 0, 6) as u16 + 1) * self.vgpr_granule(family)
    }

    /// The count includes vcc and the other reserved SGPRs. From gfx10 on there is no count,
    /// because every wave gets all.
    pub fn sgprs(&self, family: Family) -> Option<u16> {
        (family < Family::Gfx10).then(|| (self.bits(RSRC1, 6, 4) as u16 + 1) * 8)
    }

    pub fn accum_offset(&self, family: Family) -> Option<u16> {
        family
            .has_unified_registers()
            .then(|| (self.bits(RSRC3, 0, 6) as u16 + 1) * 4)
    }

    pub fn user_sgprs(&self) -> u16 {
        self.bits(RSRC2, 1, 5) as u16
    }

    /// Whether the X, Y and Z work-group ids are enabled.
    pub fn work_group_ids(&self) -> [bool; 3] {
        [7, 8, 9].map(|bit| self.is_set(RSRC2, bit))
    }

    /// How many work-item ids are enabled, from X on.
    pub fn work_item_ids(&self) -> u16 {
        self.bits(RSRC2, 11, 2) as u16 + 1
    }

    /// The first argument word that is preloaded, and how many are.
    pub fn preload(&self) -> (u16, u16) {
        (
            self.bits(PROPERTIES, 23, 9) as u16,
            self.bits(PROPERTIES, 16, 7) as u16,
        )
    }

    fn has_user_sgpr(&self, kind: usize) -> bool {
        self.is_set(PROPERTIES, kind as u32)
    }

    fn user_sgprs_before(&self, kind: usize) -> u16 {
        (0..kind)
            .filter(|&earlier| self.has_user_sgpr(earlier))
            .map(|earlier| USER_SGPRS[earlier].1)
            .sum()
    }

    pub fn kernarg_pointer(&self) -> Option<Registers> {
        if !self.has_user_sgpr(KERNARG_POINTER) {
            return None;
        }
        Some(Registers::scalar(
            self.user_sgprs_before(KERNARG_POINTER),
            2,
        ))
    }

    /// The SGPRs that hold something when the kernel starts, each with the name of what it holds.
    pub fn initial_sgprs(&self, family: Family) -> Vec<(Registers, &'static str)> {
        let mut inputs = Vec::new();
        let mut next = 0;
        for (kind, (name, size)) in USER_SGPRS.into_iter().enumerate() {
            if self.has_user_sgpr(kind) {
                inputs.push((Registers::scalar(next, size), name));
                next += size;
            }
        }
        let (_, preloaded_words) = self.preload();
        if preloaded_words > 0 {
            inputs.push((
                Registers::scalar(next, preloaded_words),
                "preloaded arguments",
            ));
        }
        for (index, name) in (self.user_sgprs()..).zip(self.system_sgprs(family)) {
            inputs.push((Registers::scalar(index, 1), name));
        }
        inputs
    }

    /// The names of the enabled system SGPRs, which follow the user SGPRs in this order.
    fn system_sgprs(&self, family: Family) -> Vec<&'static str> {
        let mut names = Vec::new();
        if family < Family::Gfx12 {
            let ids = ["workgroup_id_x", "workgroup_id_y", "workgroup_id_z"];
            for (name, is_enabled) in ids.into_iter().zip(self.work_group_ids()) {
                if is_enabled {
                    names.push(name);
                }
            }
        }
        if self.is_set(RSRC2, 10) {
            names.push("workgroup_info");
        }
        if self.is_set(RSRC2, 0) && !has_architected_scratch(family) {
            names.push("private_segment_wavefront_offset");
        }
        names
    }
}

/// Where scratch is architected, the hardware sets it up, and its offset comes in no SGPR.
pub(super) fn has_architected_scratch(family: Family) -> bool {
    matches!(family, Family::Gfx942 | Family::Gfx950) || family >= Family::Gfx11
}
