//! Which registers an instruction reads and writes, from its row and its operands.

use super::modifiers::Unused;
use super::{
    Class, Family, Feature, Instruction, Operand, Operation, RegisterSet, Registers, Trait,
};

/// Returns how many of the operands are written.
pub fn destinations(instruction: &Instruction, family: Family) -> usize {
    let operands = instruction.operands.len();
    if instruction.has(Trait::CarriesOnGfx8) && operands == 4 {
        return 2;
    }
    if instruction.is_cmpx() && family.has(Feature::CmpxWritesOnlyExec) {
        return 0;
    }
    if instruction.is_lds_dma() || discards_old_value(instruction) {
        return 0;
    }
    usize::from(instruction.opcode.results).min(operands)
}

/// Whether it is an atomic on memory that returns nothing. Those on LDS have rows for both kinds.
pub fn discards_old_value(instruction: &Instruction) -> bool {
    instruction.is_atomic() && instruction.class != Class::Lds && !instruction.modifiers.cache.glc
}

pub fn writes(instruction: &Instruction, wave_size: u32) -> RegisterSet {
    let mut writes: RegisterSet = instruction.written_operands().collect();
    if instruction.has(Trait::WritesScc) {
        writes.insert(Registers::SCC);
    }
    if instruction.has(Trait::WritesExec) {
        writes.insert(Registers::EXEC.for_wave(wave_size));
    }
    writes
}

pub fn reads(instruction: &Instruction, wave_size: u32) -> RegisterSet {
    if instruction.operation() == Operation::Unknown {
        return RegisterSet::default();
    }
    let mut reads: RegisterSet = instruction.source_operands().collect();
    let updates_in_place = instruction.is_atomic() && instruction.has(Trait::ReturnsInPlace);
    if instruction.has(Trait::Accumulates) || updates_in_place {
        for registers in instruction.written_operands() {
            reads.insert(registers);
        }
    }
    if instruction.has(Trait::ReadsScc) {
        reads.insert(Registers::SCC);
    }
    if instruction.has(Trait::ReadsVcc) || instruction.has_named_operand("src_vccz") {
        reads.insert(Registers::VCC.for_wave(wave_size));
    }
    if instruction.has(Trait::ReadsExec) || runs_for_each_lane(instruction) {
        reads.insert(Registers::EXEC.for_wave(wave_size));
    }
    if instruction.has(Trait::ReadsM0) || instruction.is_lds_dma() || instruction.modifiers.gds {
        reads.insert(Registers::M0);
    }
    reads
}

fn runs_for_each_lane(instruction: &Instruction) -> bool {
    if instruction.is_valu() {
        return !instruction.has(Trait::IgnoresExec);
    }
    instruction.is_lane_access()
}

/// Whether it writes a part of its destination and keeps the rest.
pub fn merges(instruction: &Instruction) -> bool {
    instruction.has(Trait::Merges)
        || instruction.has(Trait::HalfRegister)
        || instruction.is_dpp
        || instruction.modifiers.sdwa.dst_unused == Unused::Preserve
        || instruction.operands.first().is_some_and(Operand::is_half)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(set: &RegisterSet) -> String {
        let registers = set.runs().into_iter().flat_map(Registers::each);
        let names: Vec<String> = registers.map(|one| one.to_string()).collect();
        names
            .join(" ")
            .replace("exec_lo exec_hi", "exec")
            .replace("vcc_lo vcc_hi", "vcc")
    }

    fn effects(family: Family, text: &str) -> String {
        let wave_size = if family.has(Feature::Wave32) { 32 } else { 64 };
        let instruction = Instruction::new(text, &[0; 4], family, wave_size);
        format!(
            "{} <- {}",
            names(&instruction.writes),
            names(&instruction.reads)
        )
    }

    #[test]
    fn implicit_registers_are_read_and_written() {
        use Family::{Gfx11, Gfx12, Gfx942};
        let cases = [
            (Gfx942, "s_addc_u32 s1, s1, 0", "s1 scc <- s1 scc"),
            (Gfx942, "s_mul_i32 s1, s2, s3", "s1 <- s2 s3"),
            (Gfx12, "s_add_nc_u64 s[0:1], s[2:3], 4", "s0 s1 <- s2 s3"),
            (Gfx942, "s_cmp_eq_u32 s1, 0", "scc <- s1"),
            (Gfx942, "s_addk_i32 s1, 0x10", "s1 scc <- s1"),
            (
                Gfx942,
                "s_and_saveexec_b64 s[0:1], vcc",
                "s0 s1 exec scc <- vcc exec",
            ),
            (Gfx942, "s_cbranch_vccz 3", " <- vcc"),
            (
                Gfx942,
                "v_addc_co_u32_e32 v1, vcc, v2, v3, vcc",
                "vcc v1 <- vcc exec v2 v3",
            ),
            (
                Gfx942,
                "v_fmac_f32_e64 v1, -|v2|, s0",
                "v1 <- s0 exec v1 v2",
            ),
            (
                Gfx942,
                "v_cmpx_lt_u32_e32 vcc, s0, v1",
                "vcc exec <- s0 exec v1",
            ),
            (
                Gfx942,
                "v_div_fmas_f32 v0, v1, v2, v3",
                "v0 <- vcc exec v1 v2 v3",
            ),
            (
                Gfx942,
                "v_smfmac_f32_16x16x32_f16 a[0:1], v0, v1, v2",
                "acc0 acc1 <- exec acc0 acc1 v0 v1 v2",
            ),
            (
                Gfx942,
                "buffer_load_dword v1, s[4:7], 0 offen lds",
                " <- s4 s5 s6 s7 m0 exec v1",
            ),
            (
                Gfx942,
                "buffer_atomic_add v1, off, s[4:7], 0 sc0",
                "v1 <- s4 s5 s6 s7 exec v1",
            ),
            (
                Gfx942,
                "global_atomic_add v1, v2, s[0:1] sc1",
                " <- s0 s1 exec v1 v2",
            ),
            (
                Gfx942,
                "ds_bpermute_b32 v0, v1, v2 offset:4",
                "v0 <- exec v1 v2",
            ),
            (
                Gfx11,
                "v_cmpx_lt_u32_e32 s0, v1",
                "exec_lo <- s0 exec_lo v1",
            ),
            (
                Gfx11,
                "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmac_f32 v3, v4, v5",
                "v0 v3 <- vcc_lo exec_lo v1 v2 v3 v4 v5",
            ),
            (
                Gfx12,
                "global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_RETURN",
                "v0 <- s0 s1 exec_lo v1 v2",
            ),
            (
                Gfx12,
                "v_mad_co_u64_u32 v[0:1], null, v2.h, s0, 0",
                "v0 v1 <- s0 exec_lo v2",
            ),
        ];
        for (family, text, expected) in cases {
            assert_eq!(effects(family, text), expected, "{text}");
        }
    }
}
