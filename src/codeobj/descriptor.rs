//! The 64 bytes from which the hardware sets a kernel up. LLVM's AMDGPUUsage describes them.

use crate::isa::{Family, Registers};

#[derive(Clone, Copy, Debug)]
pub struct Descriptor([u8; Self::SIZE]);

/// The user SGPRs in their order, each with its directive and its size.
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
    pub const ENTRY_FIELD: u64 = 16;

    /// Firmware that preloads arguments enters the kernel this many bytes after its label.
    pub const PRELOAD_SKIP: u64 = 256;

    pub fn new(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    pub(super) fn bits(&self, word: usize, low: u32, count: u32) -> u32 {
        let word = u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.0[word + byte]));
        word >> low & (u32::MAX >> (32 - count))
    }

    /// From the descriptor to the code, once they are linked.
    pub fn entry_distance(&self) -> i64 {
        i64::from(self.bits(20, 0, 32)) << 32 | i64::from(self.bits(16, 0, 32))
    }

    pub fn scratch_bytes(&self) -> u32 {
        self.bits(4, 0, 32)
    }

    /// Whether, from gfx10 on, a work-group may spread over two compute units.
    pub fn uses_work_group_processor(&self) -> bool {
        self.bits(48, 29, 1) == 1
    }

    pub fn lds_bytes(&self) -> u32 {
        self.bits(0, 0, 32)
    }

    pub fn kernarg_bytes(&self) -> u32 {
        self.bits(8, 0, 32)
    }

    pub fn wave_size(&self) -> u32 {
        if self.bits(56, 10, 1) == 1 { 32 } else { 64 }
    }

    /// The step in which VGPRs are counted here.
    pub fn vgpr_granule(&self, family: Family) -> u16 {
        match family {
            Family::Later => 16,
            _ if family.has_unified_registers() || self.wave_size() == 32 => 8,
            _ => 4,
        }
    }

    /// With the accumulators, where they share the file.
    pub fn vgprs(&self, family: Family) -> u16 {
        (self.bits(48, 0, 6) as u16 + 1) * self.vgpr_granule(family)
    }

    /// With vcc and the other reserved ones. From gfx10 on, every wave gets all.
    pub fn sgprs(&self, family: Family) -> Option<u16> {
        (family < Family::Gfx10).then(|| (self.bits(48, 6, 4) as u16 + 1) * 8)
    }

    pub fn accum_offset(&self, family: Family) -> Option<u16> {
        family
            .has_unified_registers()
            .then(|| (self.bits(44, 0, 6) as u16 + 1) * 4)
    }

    pub fn user_sgprs(&self) -> u16 {
        self.bits(52, 1, 5) as u16
    }

    /// Whether the X, Y and Z work-group ids are enabled.
    pub fn work_group_ids(&self) -> [bool; 3] {
        [7, 8, 9].map(|bit| self.bits(52, bit, 1) == 1)
    }

    /// How many work-item ids are enabled, from X on.
    pub fn work_item_ids(&self) -> u16 {
        self.bits(52, 11, 2) as u16 + 1
    }

    /// The first argument word that is preloaded, and how many are.
    pub fn preload(&self) -> (u16, u16) {
        (self.bits(56, 23, 9) as u16, self.bits(56, 16, 7) as u16)
    }

    fn user_sgprs_before(&self, kind: usize) -> u16 {
        (0..kind)
            .filter(|&earlier| self.bits(56, earlier as u32, 1) == 1)
            .map(|earlier| USER_SGPRS[earlier].1)
            .sum()
    }

    pub fn kernarg_pointer(&self) -> Option<Registers> {
        (self.bits(56, KERNARG_POINTER as u32, 1) == 1)
            .then(|| Registers::scalar(self.user_sgprs_before(KERNARG_POINTER), 2))
    }

    /// The SGPRs that hold something at the start, with what.
    pub fn initial_sgprs(&self, family: Family) -> Vec<(Registers, &'static str)> {
        let enabled = (0..USER_SGPRS.len()).filter(|&kind| self.bits(56, kind as u32, 1) == 1);
        let mut inputs: Vec<_> = enabled
            .map(|kind| {
                (
                    Registers::scalar(self.user_sgprs_before(kind), USER_SGPRS[kind].1),
                    USER_SGPRS[kind].0,
                )
            })
            .collect();
        let preloaded =
            Registers::scalar(self.user_sgprs_before(USER_SGPRS.len()), self.preload().1);
        inputs.extend((preloaded.count > 0).then_some((preloaded, "preloaded arguments")));
        // Where scratch is architected, its offset does not come in an SGPR.
        let has_wave_offset = self.bits(52, 0, 1) == 1
            && !matches!(family, Family::Gfx942 | Family::Gfx950)
            && family < Family::Gfx11;
        let [x, y, z] = self
            .work_group_ids()
            .map(|is_enabled| is_enabled && family < Family::Gfx12);
        let system = [
            (x, "workgroup_id_x"),
            (y, "workgroup_id_y"),
            (z, "workgroup_id_z"),
            (self.bits(52, 10, 1) == 1, "workgroup_info"),
            (has_wave_offset, "private_segment_wavefront_offset"),
        ];
        let system = system.into_iter().filter(|&(is_enabled, _)| is_enabled);
        inputs.extend(
            system
                .zip(self.user_sgprs()..)
                .map(|((_, name), index)| (Registers::scalar(index, 1), name)),
        );
        inputs
    }
}
