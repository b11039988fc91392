//! A descriptor as the `.amdhsa_` directives that state it.

use super::Descriptor;
use crate::isa::{Family, Target};

const EXCEPTIONS: [&str; 7] = [
    "exception_fp_ieee_invalid_op",
    "exception_fp_denorm_src",
    "exception_fp_ieee_div_zero",
    "exception_fp_ieee_overflow",
    "exception_fp_ieee_underflow",
    "exception_fp_ieee_inexact",
    "exception_int_div_zero",
];

impl Descriptor {
    /// Without `.amdhsa_`. The register counts are rounded up, and the SGPRs include the reserved ones.
    pub fn directives(&self, target: &Target, code_object_version: u8) -> Vec<(&'static str, u32)> {
        let family = target.family();
        let (is_rdna, is_gfx12, is_later) = (
            family >= Family::Gfx10,
            family >= Family::Gfx12,
            family == Family::Later,
        );
        let has_architected_scratch =
            matches!(family, Family::Gfx942 | Family::Gfx950) || family >= Family::Gfx11;
        let field = |word: usize, low: u32, count: u32| Some(self.bits(word, low, count));
        let only = |is_there: bool, word: usize, low: u32, count: u32| {
            field(word, low, count).filter(|_| is_there)
        };
        let preloads = self.preload() != (0, 0);
        let fields = [
            ("group_segment_fixed_size", field(0, 0, 32)),
            ("private_segment_fixed_size", field(4, 0, 32)),
            ("kernarg_size", field(8, 0, 32)),
            ("next_free_vgpr", Some(self.vgprs(family).into())),
            ("next_free_sgpr", self.sgprs(family).map(u32::from)),
            ("accum_offset", self.accum_offset(family).map(u32::from)),
            ("wavefront_size32", only(is_rdna, 56, 10, 1)),
            (
                "user_sgpr_count",
                field(52, 1, if is_later { 6 } else { 5 }),
            ),
            (
                "user_sgpr_private_segment_buffer",
                only(!has_architected_scratch, 56, 0, 1),
            ),
            ("user_sgpr_dispatch_ptr", field(56, 1, 1)),
            ("user_sgpr_queue_ptr", field(56, 2, 1)),
            ("user_sgpr_kernarg_segment_ptr", field(56, 3, 1)),
            ("user_sgpr_dispatch_id", field(56, 4, 1)),
            (
                "user_sgpr_flat_scratch_init",
                only(!has_architected_scratch, 56, 5, 1),
            ),
            ("user_sgpr_private_segment_size", field(56, 6, 1)),
            (
                "user_sgpr_kernarg_preload_length",
                only(preloads, 56, 16, 7),
            ),
            (
                "user_sgpr_kernarg_preload_offset",
                only(preloads, 56, 23, 9),
            ),
            (
                "enable_private_segment",
                only(has_architected_scratch, 52, 0, 1),
            ),
            (
                "system_sgpr_private_segment_wavefront_offset",
                only(!has_architected_scratch, 52, 0, 1),
            ),
            ("system_sgpr_workgroup_id_x", field(52, 7, 1)),
            ("system_sgpr_workgroup_id_y", field(52, 8, 1)),
            ("system_sgpr_workgroup_id_z", field(52, 9, 1)),
            ("system_sgpr_workgroup_info", field(52, 10, 1)),
            ("system_vgpr_workitem_id", field(52, 11, 2)),
            (
                "uses_dynamic_stack",
                only(code_object_version >= 5, 56, 11, 1),
            ),
            ("float_round_mode_32", field(48, 12, 2)),
            ("float_round_mode_16_64", field(48, 14, 2)),
            ("float_denorm_mode_32", field(48, 16, 2)),
            ("float_denorm_mode_16_64", field(48, 18, 2)),
            ("dx10_clamp", only(!is_gfx12, 48, 21, 1)),
            ("ieee_mode", only(!is_gfx12, 48, 23, 1)),
            (
                "fp16_overflow",
                only(target.isa().is_none_or(|[major, ..]| major >= 9), 48, 26, 1),
            ),
            ("tg_split", only(family.has_unified_registers(), 44, 16, 1)),
            (
                "workgroup_processor_mode",
                only(is_rdna && !is_later, 48, 29, 1),
            ),
            ("memory_ordered", only(is_rdna, 48, 30, 1)),
            ("forward_progress", only(is_rdna, 48, 31, 1)),
            ("round_robin_scheduling", only(is_gfx12, 48, 21, 1)),
            (
                "shared_vgpr_count",
                only(is_rdna && !is_gfx12 && self.wave_size() == 64, 44, 0, 4),
            ),
            (
                "inst_pref_size",
                only(family >= Family::Gfx11, 44, 4, if is_gfx12 { 8 } else { 6 }),
            ),
            ("named_barrier_count", only(is_later, 44, 14, 3)),
        ];
        let exceptions = EXCEPTIONS
            .into_iter()
            .zip(24..)
            .map(|(name, bit)| (name, field(52, bit, 1)));
        fields
            .into_iter()
            .chain(exceptions)
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}
