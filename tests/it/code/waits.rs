use super::{ALL, BEFORE_GFX12, CDNA, assert_cases};

const GFX12: &[&str] = &["gfx1201"];
const TWO_LOADS: &str = "global_load_dword v1, v0, s[0:1]\nglobal_load_dword v2, v0, s[0:1]\n";

#[test]
fn loads_are_followed_on_every_counter() {
    let guarded = |test: &str, mark: &str| {
        format!(
            "s_getreg_b32 s4, hwreg(1)\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc1 a\nds_read_b32 v1, v0\n\
             a:\n{test}\ns_cbranch_scc1 b\ns_waitcnt lgkmcnt(0)\nb:\nv_mov_b32 v1, 0 {mark}\n\
             s_endpgm"
        )
    };
    let late = |wait: &str, severity: &str| {
        format!(
            "{TWO_LOADS}{}{wait}\nv_mov_b32 v3, v1 // <- {severity} missing-wait: vmcnt(1)\n\
             s_endpgm",
            "s_nop 7\n".repeat(32)
        )
    };
    let past_barrier = |wait: &str, severity: &str| {
        format!(
            "{TWO_LOADS}{wait}\ns_barrier\n\
             v_mov_b32 v3, v1 // <- {severity} missing-wait: vmcnt(1)\ns_endpgm"
        )
    };
    let reads = |count: usize| "ds_read_b32 v2, v0\n".repeat(count);
    assert_cases(&[
        (
            BEFORE_GFX12,
            &format!(
                "{TWO_LOADS}s_waitcnt vmcnt(1)\nv_mov_b32 v3, v1\n\
                 v_mov_b32 v3, v2 // <- error missing-wait: needs s_waitcnt vmcnt(0)\ns_endpgm"
            ),
        ),
        (
            BEFORE_GFX12,
            &format!("{TWO_LOADS}v_mov_b32 v3, v1 // <- error missing-wait: vmcnt(1)\ns_endpgm"),
        ),
        (
            GFX12,
            &format!(
                "{TWO_LOADS}s_wait_dscnt 0\n\
                 v_mov_b32 v3, v1 // <- error missing-wait: s_wait_loadcnt 1\ns_endpgm"
            ),
        ),
        (
            GFX12,
            &format!(
                "{TWO_LOADS}ds_load_b32 v4, v0\ns_wait_loadcnt_dscnt 0x100\nv_add_f32 v3, v1, v4\n\
                 s_endpgm"
            ),
        ),
        (
            GFX12,
            "s_load_b32 s4, s[0:1], 0\ns_wait_dscnt 0\n\
             s_mov_b32 s5, s4 // <- error missing-wait: s_wait_kmcnt 0\ns_endpgm",
        ),
        (
            ALL,
            "ds_read_b32 v1, v0\nv_mov_b32 v1, 0 // <- error missing-wait: overwritten\ns_endpgm",
        ),
        // Scalar loads return in any order.
        (
            BEFORE_GFX12,
            "s_load_dword s4, s[0:1], 0\ns_load_dword s5, s[0:1], 4\ns_waitcnt lgkmcnt(1)\n\
             s_mov_b32 s6, s4 // <- error missing-wait: lgkmcnt(0)\ns_endpgm",
        ),
        (
            BEFORE_GFX12,
            "ds_read_b32 v1, v0\ns_load_dword s5, s[0:1], 4\ns_waitcnt lgkmcnt(1)\n\
             v_mov_b32 v2, v1 // <- error missing-wait: lgkmcnt(0)\ns_endpgm",
        ),
        // A store is behind the load on gfx9, and on a counter of its own later.
        (
            CDNA,
            "global_load_dword v1, v0, s[0:1]\nglobal_store_dword v0, v0, s[0:1]\n\
             s_waitcnt vmcnt(1)\nv_mov_b32 v2, v1\ns_endpgm",
        ),
        (
            &["gfx1100"],
            "global_load_dword v1, v0, s[0:1]\nglobal_store_dword v0, v0, s[0:1]\n\
             s_waitcnt vmcnt(1)\nv_mov_b32 v2, v1 // <- error missing-wait: vmcnt(0)\ns_endpgm",
        ),
        (
            CDNA,
            "v_mov_b32 v1, 0\nflat_load_dword v2, v[0:1]\ns_waitcnt vmcnt(0)\n\
             v_mov_b32 v3, v2 // <- error missing-wait: lgkmcnt(0)\ns_endpgm",
        ),
        (
            CDNA,
            &format!(
                "ds_read_b32 v1, v0\n{}v_mov_b32 v3, v1\ns_endpgm",
                reads(15)
            ),
        ),
        (
            CDNA,
            &format!(
                "ds_read_b32 v1, v0\n{}v_mov_b32 v3, v1 // <- error missing-wait: lgkmcnt(14)\n\
                 s_endpgm",
                reads(14)
            ),
        ),
        (
            BEFORE_GFX12,
            "ds_read_b32 v1, v0\ns_cbranch_scc0 skip\ns_waitcnt lgkmcnt(0)\nskip:\n\
             v_mov_b32 v2, v1 // <- error missing-wait: v1\ns_endpgm",
        ),
        // The wait is skipped only where the load is.
        (BEFORE_GFX12, &guarded("s_cmp_eq_u32 s4, 0", "")),
        (
            BEFORE_GFX12,
            &guarded("s_cmp_lt_i32 s4, 1", "// <- error missing-wait: v1"),
        ),
        (
            CDNA,
            &format!(
                "ds_read_b32 v1, v0\n{}v_mov_b32 v2, v1 // <- warning missing-wait: usual time\n\
                 s_endpgm",
                "s_nop 7\n".repeat(4)
            ),
        ),
        (CDNA, &late("s_waitcnt vmcnt(2)", "warning")),
        (CDNA, &late("", "error")),
        (CDNA, &past_barrier("s_waitcnt vmcnt(2)", "warning")),
        (CDNA, &past_barrier("", "error")),
        (
            ALL,
            "s_endpgm\n.type helper,@function\nhelper:\nds_read_b32 v1, v0\n\
             v_mov_b32 v2, v1 // <- error missing-wait: v1\ns_setpc_b64 s[30:31]",
        ),
        (
            ALL,
            "v_mov_b32 v1, 0\nagain:\nv_mov_b32 v2, v1 // <- error missing-wait: previous trip\n\
             ds_read_b32 v1, v0\ns_cbranch_scc0 again\ns_endpgm",
        ),
    ]);
}

#[test]
fn loads_into_different_halves_are_only_a_warning() {
    let after_low_half = |load: &str, severity: &str| {
        format!(
            "global_load_d16_b16 v1, v0, s[0:1]\n\
             {load} v1, v0, s[0:1] // <- {severity} missing-wait: s_wait_loadcnt 0\ns_endpgm"
        )
    };
    assert_cases(&[
        (GFX12, &after_low_half("global_load_d16_hi_b16", "warning")),
        (GFX12, &after_low_half("global_load_d16_b16", "error")),
        (GFX12, &after_low_half("global_load_b32", "error")),
    ]);
}

#[test]
fn wait_states_are_counted_on_every_path() {
    let mfma = "v_mfma_f32_16x16x16f16 a[0:3], v[4:5], v[4:5], 0\n";
    let early = |nops: u8, words: &str| {
        format!(
            "{mfma}s_nop {nops}\nv_accvgpr_read_b32 v1, a0 // <- error wait-states: {words}\n\
             s_endpgm"
        )
    };
    assert_cases(&[
        (
            &["gfx90a"],
            &early(9, "after 10 wait states; gfx90a needs 11"),
        ),
        (
            &["gfx942"],
            &early(5, "after 6 wait states; gfx942 needs 7"),
        ),
        (
            &["gfx950"],
            &early(6, "after 7 wait states; gfx950 needs 8"),
        ),
        (
            CDNA,
            &format!("{mfma}s_nop 10\nv_accvgpr_read_b32 v1, a0\ns_endpgm"),
        ),
        (
            CDNA,
            &format!(
                "{mfma}s_cbranch_scc0 skip\ns_nop 15\nskip:\n\
                 v_accvgpr_read_b32 v1, a0 // <- warning wait-states: the taken branch\ns_endpgm"
            ),
        ),
        (
            CDNA,
            "v_readfirstlane_b32 s0, v0\ns_nop 3\n\
             global_load_dword v1, v0, s[0:1] // <- error wait-states: needs 5\ns_endpgm",
        ),
        (
            CDNA,
            "v_mov_b32 v4, 0\nv_mov_b32_dpp v5, v4 row_shl:1 // <- error wait-states: needs 2\n\
             s_endpgm",
        ),
        (
            &["gfx942", "gfx950"],
            "v_rcp_f32 v4, v0\nv_mov_b32 v5, v4 // <- error wait-states: needs 1\ns_endpgm",
        ),
        (
            CDNA,
            "global_store_dwordx4 v0, v[4:7], s[0:1]\n\
             v_mov_b32 v5, 0 // <- error wait-states: a source of\ns_endpgm",
        ),
        (
            &["gfx1100"],
            "v_wmma_f32_16x16x16_f16 v[8:15], v[16:23], v[16:23], v[8:15]\nv_wmma_f32_16x16x16_f16 \
             v[24:31], v[8:15], v[16:23], v[24:31] // <- error wait-states: needs 1\ns_endpgm",
        ),
        (
            GFX12,
            "v_wmma_f32_16x16x16_f16 v[8:15], v[16:19], v[16:19], v[8:15]\nv_wmma_f32_16x16x16_f16 \
             v[24:31], v[8:11], v[16:19], v[24:31] // <- error wait-states: needs 1\ns_endpgm",
        ),
    ]);
}

#[test]
fn an_arm_that_replaces_the_register_does_not_hide_the_hazard_on_the_other() {
    let start = "v_readfirstlane_b32 s8, v0\ns_cbranch_scc0 other";
    let replaces = "s_mov_b32 s8, 0";
    let keeps = "s_nop 1";
    let end =
        "join:\nbuffer_load_dword v1, off, s[4:7], s8 // <- warning wait-states: s8\ns_endpgm";
    let with_arms = |first: &str, second: &str| {
        format!(
            "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)\n{start}\n{first}\nother:\n\
             {second}\n{end}"
        )
    };
    assert_cases(&[
        (
            CDNA,
            &with_arms(&format!("{keeps}\ns_branch join"), replaces),
        ),
        (
            CDNA,
            &with_arms(&format!("{replaces}\ns_branch join"), "s_nop 2"),
        ),
    ]);
}

#[test]
fn a_path_that_depends_on_a_scalar_atomic_is_only_a_warning() {
    let after = |ticket: &str, mark: &str| {
        format!(
            "{ticket}\ns_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s4, 1\ns_cbranch_scc0 end\n\
             global_load_dword v1, v0, s[0:1]\ns_cmp_eq_u32 s2, 0\ns_cbranch_scc0 use\n\
             s_waitcnt vmcnt(0)\nuse:\nv_mov_b32 v2, v1 // <- {mark}\nend:\ns_endpgm"
        )
    };
    let atomic = "s_mov_b32 s4, 1\ns_atomic_dec s4, s[0:1], 0 glc";
    assert_cases(&[
        (
            CDNA,
            &after(atomic, "warning missing-wait: unless the atomic"),
        ),
        (
            CDNA,
            &after("s_load_dword s4, s[0:1], 0", "error missing-wait: vmcnt(0)"),
        ),
    ]);
}

#[test]
fn a_hazards_severity_follows_who_asks_for_the_wait() {
    let after_m0 = |reader: &str| {
        format!(
            "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 m0, 0\n\
             {reader}\ns_endpgm"
        )
    };
    let cdna3: &[&str] = &["gfx942", "gfx950"];
    assert_cases(&[
        (
            cdna3,
            &after_m0("ds_read_addtid_b32 v1 // <- error wait-states: needs 1"),
        ),
        (
            cdna3,
            &after_m0(
                "global_load_lds_dword v0, s[4:5] // <- warning wait-states: shipped kernels",
            ),
        ),
        (
            cdna3,
            &after_m0(
                "buffer_load_dword v0, s[4:7], 0 offen lds // <- note wait-states: no known fault",
            ),
        ),
        (
            cdna3,
            "v_cmp_eq_u32 vcc, 0, v0\n\
             v_cndmask_b32 v1, 0, v0, vcc // <- note wait-states: LLVM leaves 2\ns_endpgm",
        ),
        (
            cdna3,
            "v_mfma_f32_16x16x16f16 v[4:7], v[8:9], v[8:9], 0\n\
             ds_read_b32 v4, v0 // <- warning wait-states: the time that a load takes\ns_endpgm",
        ),
        (
            cdna3,
            "v_mfma_f32_16x16x16f16 v[4:7], v[8:9], v[8:9], 0\nv_pk_add_f32 v[2:3], 0, 0\n\
             v_mov_b32 v1, v4 // <- warning wait-states: waits for the MFMA\ns_endpgm",
        ),
        (
            cdna3,
            "v_mfma_f32_16x16x16f16 v[4:7], v[8:9], v[8:9], 0\nv_add_f32 v2, 0, v0\n\
             v_mov_b32 v1, v4 // <- error wait-states: after 1 wait state\ns_endpgm",
        ),
        (
            cdna3,
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0\n\
             v_mov_b32 v1, 0 // <- error wait-states: needs 2\ns_endpgm",
        ),
        (
            &["gfx90a"],
            ".amdhsa_next_free_vgpr 8\n.amdhsa_accum_offset 8\n\
             v_lshlrev_b64 v[4:5], v7, v[4:5] // <- warning register-count: last VGPR\ns_endpgm",
        ),
    ]);
}

#[test]
fn a_write_to_lds_must_be_done_before_the_barrier() {
    let pending = "// <- warning pending-at-barrier: s_waitcnt";
    let read = "ds_read_b32 v2, v0\ns_waitcnt lgkmcnt(0)";
    let load = "s_mov_b32 m0, 0\ns_nop 0\nglobal_load_lds_dword v0, s[0:1]";
    let again = "s_cmp_eq_u32 s2, 0\ns_cbranch_scc0 again";
    let cases = [
        format!("ds_write_b32 v0, v0\ns_barrier {pending} lgkmcnt(0)\n{read}"),
        format!("ds_write_b32 v0, v0\nds_read_b32 v3, v0\ns_waitcnt lgkmcnt(1)\ns_barrier\n{read}"),
        // Nothing reads it.
        "ds_write_b32 v0, v0\ns_barrier".to_owned(),
        format!("{load}\ns_waitcnt lgkmcnt(0)\ns_barrier {pending} vmcnt(0)\n{read}"),
        format!("again:\n{load}\n{read}\ns_barrier {pending} vmcnt(0)\n{again}"),
        // The next tile stays in flight.
        format!(
            "{load}\nagain:\n{load}\ns_waitcnt vmcnt(1)\ns_barrier\n{read}\ns_barrier\n{again}"
        ),
    ];
    let cases = cases.map(|case| case + "\ns_endpgm");
    let cdna3: &[&str] = &["gfx942", "gfx950"];
    assert_cases(&cases.each_ref().map(|case| (cdna3, case.as_str())));
    assert_cases(&[(
        GFX12,
        "ds_store_b32 v0, v0\n\
         s_barrier_signal -1 // <- warning pending-at-barrier: s_wait_dscnt 0\n\
         s_barrier_wait -1\nds_load_b32 v1, v0\ns_endpgm",
    )]);
}

#[test]
fn the_banks_of_gfx1250_are_followed() {
    let with_banks = |code: &str| {
        format!(
            ".amdhsa_next_free_vgpr 512\ns_set_vgpr_msb 0x40\nds_load_b32 v1, v0\n{code}\ns_endpgm"
        )
    };
    let gfx1250: &[&str] = &["gfx1250"];
    assert_cases(&[
        (gfx1250, &with_banks("s_set_vgpr_msb 0\nv_mov_b32 v2, v1")),
        (
            gfx1250,
            &with_banks("s_set_vgpr_msb 1\nv_mov_b32 v2, v1 // <- error missing-wait: v257"),
        ),
        (
            gfx1250,
            &with_banks("s_set_vgpr_msb 0x80\nv_mov_b32 v2, 0 // <- error register-count: v514"),
        ),
        (
            gfx1250,
            &with_banks(
                "s_cbranch_scc0 join\ns_set_vgpr_msb 0\njoin:\n\
                 v_mov_b32 v1, 0 // <- note not-checked: different banks",
            ),
        ),
    ]);
}

#[test]
fn a_shared_return_goes_back_only_to_its_caller() {
    let with_calls = |call: &str, mark: &str| {
        format!(
            "{call}\nv_mov_b32 v1, 0\nglobal_load_dword v1, v0, s[0:1]\n{call}\n{mark}\n\
             s_endpgm\nshared:\ns_setpc_b64 s[8:9]"
        )
    };
    let by_hand = "s_getpc_b64 s[8:9]\ns_add_u32 s8, s8, 12\ns_addc_u32 s9, s9, 0\ns_branch shared";
    let early = "v_mov_b32 v2, v1 // <- error missing-wait: vmcnt(0)";
    for call in [by_hand, "s_call_b64 s[8:9], shared"] {
        assert_cases(&[
            (CDNA, &with_calls(call, "")),
            (CDNA, &with_calls(call, early)),
        ]);
    }
}

#[test]
fn a_load_is_not_followed_through_a_jump_whose_target_is_known_only_at_first() {
    assert_cases(&[(
        CDNA,
        "s_mov_b32 s10, 0\nagain:\ns_getpc_b64 s[8:9]\ns_add_u32 s8, s8, 16\ns_add_u32 s8, s8, s10\n\
         s_addc_u32 s9, s9, 0\ns_setpc_b64 s[8:9] // <- note not-checked: is not known\n\
         v_mov_b32 v1, 0\nglobal_load_dword v1, v0, s[0:1]\ns_getreg_b32 s10, hwreg(1)\n\
         s_branch again",
    )]);
}
