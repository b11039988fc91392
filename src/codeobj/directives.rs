//! A descriptor as the `.amdhsa_` directives that state it.

use super::Descriptor;
use super::descriptor::{PROPERTIES, RSRC1, RSRC2, RSRC3};
use crate::isa::{Family, Feature, Target};

/// The bits that enable these stand in `RSRC2`, from bit 24 up.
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
    /// Gives each directive's name, without `.amdhsa_`, and its value. The register counts are
    /// rounded up, and the SGPRs include the reserved ones.
    pub fn directives(&self, target: &Target, code_object_version: u8) -> Vec<(&'static str, u32)> {
        let mut list = DirectiveList {
            descriptor: self,
            family: target.family(),
            directives: Vec::new(),
        };
        list.add_resources();
        list.add_user_sgprs();
        list.add_system_registers();
        if code_object_version >= 5 {
            list.add_flag("uses_dynamic_stack", PROPERTIES, 11);
        }
        list.add_float_modes(target);
        list.add_scheduling();
        for (bit, name) in (24..).zip(EXCEPTIONS) {
            list.add_flag(name, RSRC2, bit);
        }
        list.directives
    }
}

struct DirectiveList<'a> {
    descriptor: &'a Descriptor,
    family: Family,
    directives: Vec<(&'static str, u32)>,
}

impl DirectiveList<'_> {
    fn add(&mut self, name: &'static str, value: impl Into<u32>) {
        self.directives.push((name, value.into()));
    }

    fn add_field(&mut self, name: &'static str, word: usize, low: u32, count: u32) {
        self.add(name, self.descriptor.bits(word, low, count));
    }

    fn add_flag(&mut self, name: &'static str, word: usize, bit: u32) {
        self.add_field(name, word, bit, 1);
    }

    fn add_resources(&mut self) {
        let descriptor = self.descriptor;
        self.add("group_segment_fixed_size", descriptor.lds_bytes());
        self.add("private_segment_fixed_size", descriptor.scratch_bytes());
        self.add("kernarg_size", descriptor.kernarg_bytes());
        self.add("next_free_vgpr", descriptor.vgprs(self.family));
        if let Some(sgprs) = descriptor.sgprs(self.family) {
            self.add("next_free_sgpr", sgprs);
        }
        if let Some(offset) = descriptor.accum_offset(self.family) {
            self.add("accum_offset", offset);
        }
        if self.family.has(Feature::Wave32) {
            self.add_flag("wavefront_size32", PROPERTIES, 10);
        }
    }

    fn add_user_sgprs(&mut self) {
        self.add("user_sgpr_count", self.descriptor.user_sgprs(self.family));
        if !self.family.has(Feature::ArchitectedScratch) {
            self.add_flag("user_sgpr_private_segment_buffer", PROPERTIES, 0);
        }
        self.add_flag("user_sgpr_dispatch_ptr", PROPERTIES, 1);
        self.add_flag("user_sgpr_queue_ptr", PROPERTIES, 2);
        self.add_flag("user_sgpr_kernarg_segment_ptr", PROPERTIES, 3);
        self.add_flag("user_sgpr_dispatch_id", PROPERTIES, 4);
        if !self.family.has(Feature::ArchitectedScratch) {
            self.add_flag("user_sgpr_flat_scratch_init", PROPERTIES, 5);
        }
        self.add_flag("user_sgpr_private_segment_size", PROPERTIES, 6);
        let preload = self.descriptor.preload();
        if preload.first_word != 0 || preload.words != 0 {
            self.add("user_sgpr_kernarg_preload_length", preload.words);
            self.add("user_sgpr_kernarg_preload_offset", preload.first_word);
        }
    }

    fn add_system_registers(&mut self) {
        if self.family.has(Feature::ArchitectedScratch) {
            self.add_flag("enable_private_segment", RSRC2, 0);
        } else {
            self.add_flag("system_sgpr_private_segment_wavefront_offset", RSRC2, 0);
        }
        self.add_flag("system_sgpr_workgroup_id_x", RSRC2, 7);
        self.add_flag("system_sgpr_workgroup_id_y", RSRC2, 8);
        self.add_flag("system_sgpr_workgroup_id_z", RSRC2, 9);
        self.add_flag("system_sgpr_workgroup_info", RSRC2, 10);
        self.add_field("system_vgpr_workitem_id", RSRC2, 11, 2);
    }

    fn add_float_modes(&mut self, target: &Target) {
        self.add_field("float_round_mode_32", RSRC1, 12, 2);
        self.add_field("float_round_mode_16_64", RSRC1, 14, 2);
        self.add_field("float_denorm_mode_32", RSRC1, 16, 2);
        self.add_field("float_denorm_mode_16_64", RSRC1, 18, 2);
        if self.family.has(Feature::IeeeMode) {
            self.add_flag("dx10_clamp", RSRC1, 21);
            self.add_flag("ieee_mode", RSRC1, 23);
        }
        if target.isa().is_none_or(|[major, ..]| major >= 9) {
            self.add_flag("fp16_overflow", RSRC1, 26);
        }
    }

    fn add_scheduling(&mut self) {
        let family = self.family;
        if family.has_unified_registers() {
            self.add_flag("tg_split", RSRC3, 16);
        }
        if !family.has(Feature::WorkGroupProcessors) {
            return;
        }
        if family.has(Feature::ProcessorMode) {
            self.add_flag("workgroup_processor_mode", RSRC1, 29);
        }
        self.add_flag("memory_ordered", RSRC1, 30);
        self.add_flag("forward_progress", RSRC1, 31);
        if family.has(Feature::RoundRobin) {
            self.add_flag("round_robin_scheduling", RSRC1, 21);
        }
        if family.has(Feature::SharedVgprs) && self.descriptor.wave_size() == 64 {
            self.add_field("shared_vgpr_count", RSRC3, 0, 4);
        }
        if family.has(Feature::InstructionPrefetch) {
            let size_bits = if family.has(Feature::LongPrefetch) {
                8
            } else {
                6
            };
            self.add_field("inst_pref_size", RSRC3, 4, size_bits);
        }
        if family.has(Feature::NamedBarriers) {
            self.add_field("named_barrier_count", RSRC3, 14, 3);
        }
    }
}
