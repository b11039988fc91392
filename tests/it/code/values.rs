//! The rules about where a value comes from.

use super::{ALL, CDNA, assert_cases, assert_cases_with};

const GFX12: &[&str] = &["gfx1201", "gfx1250"];
const POINTERS: &str = "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)";
const STORE_V1: &str = "s_nop 15\nglobal_store_dword v0, v1, s[0:1]\ns_endpgm";

#[test]
fn a_register_that_nothing_wrote_is_found_in_every_file() {
    let unset = |name: &str| format!("// <- warning unset-register: {name} is read");
    let product = "v_mfma_f32_4x4x1f32 a[0:3], v0, v0, a[0:3]";
    let read_out = format!("s_nop 15\nv_accvgpr_read_b32 v1, a0\n{STORE_V1}");
    assert_cases_with(
        "",
        &[
            (
                ALL,
                &format!("v_add_f32 v1, v0, v9 {}\n{STORE_V1}", unset("v9")),
            ),
            (
                ALL,
                &format!("v_mov_b32 v1, s50 {}\n{STORE_V1}", unset("s50")),
            ),
            (
                ALL,
                &format!("s_cbranch_scc0 end {}\nend:\ns_endpgm", unset("scc")),
            ),
            (
                CDNA,
                &format!("v_cndmask_b32 v1, 0, v0, vcc {}\n{STORE_V1}", unset("vcc")),
            ),
            (
                CDNA,
                &format!(
                    "{POINTERS}\nbuffer_load_dword v0, s[4:7], 0 offen lds {}\ns_endpgm",
                    unset("m0")
                ),
            ),
            // The loop's own sum does not set the accumulator.
            (
                CDNA,
                &format!(
                    "again:\n{product} {}\ns_nop 7\ns_cmp_eq_u32 s2, 0\ns_cbranch_scc0 again\n\
                     {read_out}",
                    unset("acc[0:3]")
                ),
            ),
            // The routine sets it after a jump of its own.
            (
                CDNA,
                &format!(
                    "s_call_b64 s[8:9], routine\nv_add_f32 v1, v0, v9\n{STORE_V1}\nroutine:\n\
                     s_getpc_b64 s[10:11]\ns_add_u32 s10, s10, 12\ns_addc_u32 s11, s11, 0\n\
                     s_setpc_b64 s[10:11]\nv_mov_b32 v9, 0\ns_setpc_b64 s[8:9]"
                ),
            ),
            // Nothing uses the result.
            (ALL, "v_add_f32 v1, v0, v9\nv_add_f32 v2, v1, v1\ns_endpgm"),
            // These set a register whatever it held.
            (ALL, &format!("v_xor_b32 v1, v1, v1\n{STORE_V1}")),
            (ALL, &format!("v_writelane_b32 v1, s0, 0\n{STORE_V1}")),
            // One path sets it, and the other may not be able to run.
            (
                ALL,
                &format!(
                    "s_cmp_eq_u32 s0, 0\ns_cbranch_scc0 end\nv_mov_b32 v1, 0\nend:\n{STORE_V1}"
                ),
            ),
        ],
    );
}

#[test]
fn a_work_item_id_that_is_not_enabled_counts_only_if_it_is_used() {
    let unpack = "v_lshrrev_b32 v1, 10, v0";
    assert_cases(&[
        (
            ALL,
            &format!("{unpack} // <- warning unset-input: Y\n{STORE_V1}"),
        ),
        (
            ALL,
            &format!("{unpack}\nv_and_b32 v2, 15, v1\nv_mov_b32 v1, 0\n{STORE_V1}"),
        ),
    ]);
}

#[test]
fn a_flag_that_is_replaced_before_its_reader_is_found() {
    let replaced = "// <- warning replaced-condition: replaces the";
    let cases = [
        format!("s_cmp_eq_u32 s0, 0\ns_lshl_b32 s8, s0, 1\ns_cbranch_scc0 end {replaced} result"),
        format!("s_add_u32 s8, s0, 4\ns_cmp_eq_u32 s0, 0\ns_addc_u32 s9, s1, 0 {replaced} carry"),
        format!(
            "v_cmp_eq_u32 vcc, 0, v0\nv_add_co_u32 v4, vcc, 1, v0\ns_nop 1\n\
             v_cndmask_b32 v5, 0, v0, vcc {replaced} result"
        ),
        format!(
            "v_add_co_u32 v4, s[8:9], 1, v0\nv_cmp_eq_u32 s[8:9], 0, v0\ns_nop 1\n\
             v_addc_co_u32 v5, vcc, 0, v5, s[8:9] {replaced} carry"
        ),
        // These leave SCC alone.
        "s_cmp_eq_u32 s0, 0\ns_mul_i32 s8, s0, 3\ns_mov_b32 s9, 0\ns_cbranch_scc0 end".to_owned(),
        // The carry is saved and brought back.
        "s_add_u32 s8, s0, 4\ns_cselect_b32 s10, 1, 0\ns_cmp_lg_u32 s10, 0\ns_addc_u32 s9, s1, 0"
            .to_owned(),
        // This rounds a quotient up.
        "s_lshr_b32 s8, s0, 4\ns_and_b32 s9, s0, 15\ns_addc_u32 s8, s8, 0".to_owned(),
    ];
    let cases = cases.map(|case| case + "\nend:\ns_endpgm");
    assert_cases(&cases.each_ref().map(|case| (CDNA, case.as_str())));
}

#[test]
fn a_pointer_that_is_advanced_without_its_carry_is_found() {
    let lost = "// <- warning lost-carry: without a carry";
    let in_vgprs = "v_mov_b32 v5, s5\nv_add_co_u32 v4, vcc, s4, v0";
    let load = "global_load_dword v1, v[4:5], off";
    let cases = [
        format!("s_add_u32 s4, s4, 64 {lost}\nbuffer_load_dword v1, off, s[4:7], 0"),
        format!("s_sub_i32 s4, s4, 64 {lost}\ns_load_dword s8, s[4:5], 0"),
        format!("{in_vgprs} {lost}\n{load}"),
        format!("{in_vgprs}\ns_nop 1\nv_addc_co_u32 v5, vcc, 0, v5, vcc\n{load}"),
        // The high half comes through another register.
        "s_add_u32 s4, s4, 64\ns_addc_u32 s9, s5, 0\ns_mov_b32 s5, s9\ns_load_dword s8, s[4:5], 0"
            .to_owned(),
        // An offset has no high half.
        "v_mov_b32 v5, s5\nv_add_u32 v4, s4, v0\nglobal_load_dword v1, v4, s[6:7]".to_owned(),
    ];
    let cases = cases.map(|case| format!("{POINTERS}\n{case}\ns_endpgm"));
    assert_cases(&cases.each_ref().map(|case| (CDNA, case.as_str())));
}

#[test]
fn the_packed_ids_must_be_masked_where_z_is_enabled() {
    let with_z = |z: u8, code: &str| {
        format!(
            ".amdhsa_system_sgpr_workgroup_id_y 1\n.amdhsa_system_sgpr_workgroup_id_z {z}\n{code}\n\
             s_endpgm"
        )
    };
    assert_cases(&[
        (
            GFX12,
            &with_z(
                1,
                "s_mul_i32 s8, ttmp7, 96 // <- warning packed-ids: 0xffff",
            ),
        ),
        (GFX12, &with_z(0, "s_mul_i32 s8, ttmp7, 96")),
        (
            GFX12,
            &with_z(1, "s_and_b32 s8, ttmp7, 0xffff\ns_mul_i32 s8, s8, 96"),
        ),
        (
            GFX12,
            &with_z(1, "s_lshr_b32 s8, ttmp7, 16\ns_lshl_b32 s9, ttmp7, 16"),
        ),
    ]);
}
