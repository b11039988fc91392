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
                 v_accvgpr_read_b32 v1, a0 // <- error wait-states: after 1 wait state\ns_endpgm"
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
    let end = "join:\nbuffer_load_dword v1, off, s[4:7], s8 // <- error wait-states: s8\ns_endpgm";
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
