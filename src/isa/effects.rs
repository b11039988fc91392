//! Which registers an instruction reads and writes. LLVM's C interface does not tell, so the mnemonic has to.

use super::instruction::starts_with_any;
use super::{Class, Family, Instruction, Operand, Registers};

const SCALAR_WITHOUT_RESULT: [&str; 7] = [
    "s_cmp",
    "s_bitcmp",
    "s_setreg",
    "s_setvskip",
    "s_set_",
    "s_alloc_vgpr",
    "s_version",
];
const SCC_WRITERS: [&str; 24] = [
    "s_add",
    "s_sub",
    "s_min_",
    "s_max_",
    "s_abs",
    "s_and",
    "s_or",
    "s_xor",
    "s_nand",
    "s_nor",
    "s_xnor",
    "s_not_",
    "s_lshl",
    "s_lshr",
    "s_ashr",
    "s_bfe_",
    "s_cmp",
    "s_bitcmp",
    "s_wqm_",
    "s_quadmask",
    "s_bcnt",
    "s_barrier_signal_isfirst",
    "s_barrier_leave",
    "s_alloc_vgpr",
];
const SCC_READERS: [&str; 7] = [
    "s_addc_",
    "s_subb_",
    "s_add_co_ci",
    "s_sub_co_ci",
    "s_cselect",
    "s_cmov",
    "s_cbranch_scc",
];
const ACCUMULATING: [&str; 17] = [
    "s_addk",
    "s_mulk",
    "s_bitset",
    "s_fmac",
    "v_mac_",
    "v_fmac_",
    "v_pk_fmac",
    "v_dot2c",
    "v_dot4c",
    "v_dot8c",
    "v_dot2acc",
    "v_dual_fmac",
    "v_dual_dot2acc",
    "v_smfmac",
    "v_swmmac",
    "v_cvt_pkaccum",
    "v_interp_p2",
];
const MERGING: [&str; 9] = [
    "s_cmov",
    "v_writelane",
    "v_fma_mixlo",
    "v_fma_mixhi",
    "v_mad_mixlo",
    "v_mad_mixhi",
    "v_cvt_pk_fp8",
    "v_cvt_pk_bf8",
    "v_cvt_sr_",
];
const WITH_CARRY_OUT: [&str; 9] = [
    "v_add_co",
    "v_sub_co",
    "v_subrev_co",
    "v_addc",
    "v_subb",
    "v_div_scale",
    "v_mad_u64",
    "v_mad_i64",
    "v_mad_co",
];
const SWAPS: [&str; 3] = ["v_swap", "v_permlane16_swap", "v_permlane32_swap"];
const M0_READERS: [&str; 11] = [
    "s_movrel",
    "v_movrel",
    "v_swaprel",
    "v_interp_p1",
    "v_interp_mov",
    "ds_append",
    "ds_consume",
    "ds_gws",
    "ds_param_load",
    "ds_direct_load",
    "lds_",
];

/// Whether an atomic returns the old value.
pub fn returns_old_value(instruction: &Instruction) -> bool {
    instruction.modifier("glc").is_some()
        || instruction.modifier("sc0").is_some()
        || instruction
            .modifier("th")
            .is_some_and(|hint| hint.ends_with("RETURN"))
}

/// How many operands are written, and whether those are read first.
fn destinations(instruction: &Instruction, family: Family) -> (usize, bool) {
    let name = instruction.mnemonic.as_str();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let count = match instruction.class {
        Class::Salu => usize::from(!instruction.is(&SCALAR_WITHOUT_RESULT)),
        Class::Branch => usize::from(instruction.is(&["s_swappc", "s_call"])),
        Class::Other => usize::from(instruction.is(&["s_sendmsg_rtn"])),
        Class::ScalarMemory | Class::VectorMemory | Class::Flat if has(&["_atomic_"]) => {
            // These return the value in their data register; the others have an operand for it.
            let is_in_place = instruction.is(&["s_", "buffer_", "image_"]);
            return (returns_old_value(instruction).into(), is_in_place);
        }
        Class::ScalarMemory => usize::from(has(&["_load_", "time"])),
        Class::VectorMemory if instruction.is(&["image_"]) => usize::from(!has(&["_store"])),
        Class::VectorMemory | Class::Flat => {
            usize::from(has(&["_load_"]) && !instruction.is_lds_dma())
        }
        Class::Lds => usize::from(has(&[
            "_read",
            "_load",
            "_rtn",
            "permute",
            "swizzle",
            "consume",
            "append",
            "ordered_count",
        ])),
        Class::Valu if instruction.is(&SWAPS) => return (2, true),
        Class::Valu if instruction.is(&WITH_CARRY_OUT) => 2,
        // On gfx8 the plain names are those with a carry.
        Class::Valu
            if instruction.is(&["v_add_u32", "v_sub_u32", "v_subrev_u32"])
                && instruction.operands.len() == 4 =>
        {
            2
        }
        Class::Valu
            if (instruction.is(&["v_cmpx"]) && family >= Family::Gfx10)
                || instruction.is(&["v_mfma_ld_scale"]) =>
        {
            0
        }
        Class::Valu | Class::Transcendental | Class::Matrix => 1,
        Class::Export | Class::Wait | Class::Nop | Class::Invalid => 0,
    };
    (count, instruction.is(&ACCUMULATING))
}

pub fn fill_in(instruction: &mut Instruction, family: Family, wave_size: u32) {
    let (count, accumulates) = destinations(instruction, family);
    instruction.destinations = count.min(instruction.operands.len());
    let mut writes: Vec<Registers> = instruction.written_operands().collect();
    let mut reads: Vec<Registers> = instruction
        .source_operands()
        .chain(writes.iter().copied().filter(|_| accumulates))
        .collect();

    let name = instruction.mnemonic.as_str();
    let (vcc, exec) = (
        Registers::VCC.for_wave(wave_size),
        Registers::EXEC.for_wave(wave_size),
    );
    let is_named = |source: &str| {
        instruction
            .operands
            .iter()
            .any(|operand| operand.name() == Some(source))
    };
    let changes_exec = name.contains("_saveexec_") || name.contains("_wrexec_");
    let is_float = name.ends_with("_f32") || name.ends_with("_f16");
    let runs_per_lane = instruction.is_valu()
        || instruction.is_vector_memory()
        || matches!(instruction.class, Class::Lds | Class::Export);
    let uses_m0 = instruction.is(&M0_READERS)
        || instruction.is_lds_dma()
        || instruction.modifier("gds").is_some()
        || (instruction.class == Class::Lds && name.contains("addtid"))
        || matches!(name, "s_sendmsg" | "s_sendmsghalt" | "s_ttracedata");

    writes.extend(
        (instruction.is(&SCC_WRITERS) && (!is_float || name.starts_with("s_cmp")))
            .then_some(Registers::SCC),
    );
    writes.extend((changes_exec || name.starts_with("v_cmpx")).then_some(exec));
    reads.extend(instruction.is(&SCC_READERS).then_some(Registers::SCC));
    reads.extend(
        (starts_with_any(name, &["v_div_fmas", "v_dual_cndmask", "s_cbranch_vcc"])
            || is_named("src_vccz"))
        .then_some(vcc),
    );
    let ignores_exec = instruction.is(&["v_readlane", "v_writelane"]);
    reads.extend(
        ((runs_per_lane && !ignores_exec) || changes_exec || name.starts_with("s_cbranch_exec"))
            .then_some(exec),
    );
    reads.extend(uses_m0.then_some(Registers::M0));

    instruction.merges = instruction.is(&MERGING)
        || instruction.is_dpp
        || name.contains("_d16")
        || instruction.modifier("dst_unused") == Some("UNUSED_PRESERVE")
        || matches!(
            instruction.operands.first(),
            Some(Operand::Registers {
                high_half: Some(_),
                ..
            })
        );
    (instruction.reads, instruction.writes) =
        (reads.into_iter().collect(), writes.into_iter().collect());
}
