use serde_json::{Value, json};

use super::{instructions, write_kernel};
use crate::project::{Project, line_of};

fn compared(project: &Project, old: &str, new: &str) -> Value {
    write_kernel(project, "old.s", "gfx942", old);
    write_kernel(project, "new.s", "gfx942", new);
    let ran = project.json(&["diff", "old.s", "new.s", "--dialect", "plain"]);
    ran.exits(1).json()["kernels"][0].clone()
}

/// Moves the first instruction that starts with `moved` to just before the one that starts with
/// `before`.
fn with_move(body: &str, moved: &str, before: &str) -> String {
    let mut lines = instructions(body);
    let find = |lines: &[&str], start: &str| {
        let found = lines.iter().position(|line| line.starts_with(start));
        found.unwrap_or_else(|| panic!("no line starts with {start}"))
    };
    let line = lines.remove(find(&lines, moved));
    lines.insert(find(&lines, before), line);
    lines.join(";")
}

const LOOP: &str = "
    s_load_dwordx4 s[4:7], s[0:1], 0; s_mov_b32 s8, 4; v_mov_b32 v5, 0; v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    top:
    global_load_dword v2, v1, s[4:5]
    s_add_u32 s4, s4, 256; v_mul_f32 v6, v5, v5; s_addc_u32 s5, s5, 0
    s_waitcnt vmcnt(0); ds_write_b32 v1, v2; s_waitcnt lgkmcnt(0); s_barrier
    v_xor_b32 v7, 4, v1; ds_read_b32 v3, v7; s_sub_u32 s8, s8, 1
    s_waitcnt vmcnt(1) lgkmcnt(0); v_add_f32 v5, v3, v6
    s_cmp_eq_u32 s8, 0; s_cbranch_scc0 top
    global_store_dword v1, v5, s[6:7]; s_endpgm";

#[test]
fn moves_are_judged_by_what_each_instruction_gets() {
    let project = Project::new();
    for (moved, before, verdict) in [
        ("v_mul_f32", "global_load", "same"),
        ("v_mul_f32", "v_add_f32", "same"),
        ("s_sub_u32", "global_load", "same"),
        // The value is the same in every trip.
        ("v_xor_b32", "top:", "same"),
        ("v_mov_b32 v5", "global_load", "differs"),
        ("s_sub_u32", "s_addc_u32", "differs"),
        ("s_sub_u32", "s_cbranch", "differs"),
        ("s_add_u32", "global_load", "differs"),
        // The product is then that of the previous trip.
        ("v_mul_f32", "s_cmp_eq", "differs"),
        ("v_add_f32", "s_waitcnt vmcnt(1)", "differs"),
        ("ds_write", "s_barrier", "differs"),
        ("ds_write", "v_xor_b32", "differs"),
        ("global_store", "s_cmp_eq", "differs"),
    ] {
        let found = compared(&project, LOOP, &with_move(LOOP, moved, before));
        assert_eq!(
            found["dataflow"], verdict,
            "{moved} before {before}: {}",
            found["dataflow_reason"]
        );
    }
}

#[test]
fn the_first_broken_dependency_is_named_with_its_lines() {
    let project = Project::new();
    let hoisted = with_move(
        &with_move(LOOP, "v_xor_b32", "s_barrier"),
        "ds_read",
        "s_barrier",
    );
    for (new, words, lines) in [
        (
            with_move(LOOP, "s_sub_u32", "s_addc_u32"),
            "takes scc from s_sub_u32",
            &["s_addc_u32", "s_sub_u32", "s_add_u32"][..],
        ),
        (
            hoisted,
            "now comes before s_barrier",
            &["ds_read", "s_barrier"],
        ),
        (
            LOOP.replace("; s_barrier", ""),
            "s_barrier at old line",
            &["v_xor_b32"],
        ),
        (LOOP.replace("256", "512"), "is new", &["s_add_u32"]),
        (
            LOOP.replace("s_waitcnt vmcnt(0);", ""),
            "no longer waits for global_load_dword",
            &["ds_write", "global_load"],
        ),
    ] {
        let found = compared(&project, LOOP, &new);
        assert_eq!(found["dataflow"], "differs", "{found}");
        assert!(
            found["dataflow_reason"].as_str().unwrap().contains(words),
            "{found}"
        );
        let text = project.text("new.s");
        let expected: Vec<u64> = lines.iter().map(|part| line_of(&text, part)).collect();
        assert_eq!(found["dataflow_lines"], json!(expected), "{found}");
    }
    project
        .run(&["diff", "old.s", "new.s", "--dialect", "plain"])
        .says("dataflow      differs: ds_write_b32");
}

#[test]
fn registers_may_be_renamed_but_not_confused() {
    let project = Project::new();
    let swapped = LOOP
        .replace("v5", "v9")
        .replace("v6", "v5")
        .replace("v9", "v6");
    for (new, verdict) in [
        (LOOP.replace("v5", "v9").replace("s8", "s20"), "same"),
        (swapped, "same"),
        // The two are never live together.
        (LOOP.replace("v3", "v2"), "same"),
        (LOOP.replace("v6", "v2"), "differs"),
        (LOOP.replacen("v5", "v9", 1), "differs"),
        (LOOP.replace("v3, v6", "v6, v3"), "differs"),
    ] {
        assert_eq!(compared(&project, LOOP, &new)["dataflow"], verdict, "{new}");
    }
}

#[test]
fn exec_vcc_and_m0_are_inputs_and_lanes_that_are_off_keep_their_values() {
    let project = Project::new();
    let body = "
        v_mov_b32 v1, 1; v_mov_b32 v4, 4; v_cmp_lt_u32 vcc, 7, v0; s_mov_b32 m0, 0
        v_cndmask_b32 v2, v0, v4, vcc; v_add_co_u32 v3, vcc, v0, v0; ds_read_addtid_b32 v6
        s_and_saveexec_b64 s[4:5], vcc; s_mov_b32 m0, 256; v_mov_b32 v1, 2; v_mul_f32 v4, v2, v2
        v_add_f32 v3, v4, v3; s_mov_b64 exec, s[4:5]; s_waitcnt lgkmcnt(0)
        v_add3_u32 v7, v1, v3, v6; global_store_dword v0, v7, s[0:1]; s_endpgm";
    for (new, verdict) in [
        (with_move(body, "v_add_co", "v_cndmask"), "differs"),
        (with_move(body, "s_mov_b32 m0, 256", "v_add_co"), "differs"),
        (
            with_move(body, "v_mov_b32 v1, 2", "s_and_saveexec"),
            "differs",
        ),
        (with_move(body, "v_mov_b32 v1, 2", "s_mov_b64 exec"), "same"),
        (
            body.replace("v_mul_f32 v4", "v_mul_f32 v9")
                .replace("v3, v4, v3", "v3, v9, v3"),
            "same",
        ),
    ] {
        assert_eq!(compared(&project, body, &new)["dataflow"], verdict, "{new}");
    }
    let other_lanes_lost = body
        .replace("v_mov_b32 v1, 2", "v_mov_b32 v9, 2")
        .replace("v7, v1", "v7, v9");
    assert_ne!(
        compared(&project, body, &other_lanes_lost)["dataflow"],
        "same"
    );
}

#[test]
fn accesses_keep_their_side_of_the_stores_that_they_may_alias() {
    let project = Project::new();
    let store = "ds_write_b64 v1, v[2:3] offset:8";
    for (other, verdict) in [
        ("ds_read_b32 v4, v1 offset:12", "differs"),
        ("ds_write_b32 v1, v0 offset:8", "differs"),
        ("ds_read2_b32 v[4:5], v1 offset0:3 offset1:9", "differs"),
        // One lane's offset 16 may be its neighbour's offset 8.
        ("ds_write_b32 v1, v0 offset:16", "unknown"),
        ("ds_read_b32 v4, v1 offset:16", "unknown"),
        ("ds_read_b32 v4, v0", "unknown"),
        ("global_load_dword v4, v0, s[0:1]", "same"),
    ] {
        let body = |pair: String| format!("v_lshlrev_b32 v1, 5, v0; {pair}; s_endpgm");
        let found = compared(
            &project,
            &body(format!("{store}; {other}")),
            &body(format!("{other}; {store}")),
        );
        assert_eq!(found["dataflow"], verdict, "{other}");
    }
}

#[test]
fn waits_nops_and_addresses_may_change_where_nothing_relies_on_them() {
    let project = Project::new();
    let far = "s_getpc_b64 s[10:11]; s_add_i32 s12, end, 4; s_add_u32 s10, s10, s12
        s_addc_u32 s11, s11, 0; s_setpc_b64 s[10:11]; s_nop 0; end:; v_mov_b32 v1, 1; s_endpgm";
    let mfma =
        "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v0, 0; s_nop 7; v_accvgpr_read_b32 v3, a0; s_endpgm";
    let indexed = "s_mov_b32 m0, 1; s_nop 0; s_movrels_b32 s4, s0; s_endpgm";
    for (old, from, to, verdict) in [
        (
            LOOP,
            "s_barrier",
            "s_nop 1; s_waitcnt vmcnt(0); s_barrier",
            "same",
        ),
        (LOOP, "s_cbranch_scc0", "s_cbranch_scc1", "unknown"),
        (far, "s_nop 0", "s_nop 0; s_nop 0", "same"),
        (mfma, "s_nop 7", "s_nop 5", "same"),
        (mfma, "s_nop 7", "s_nop 0", "differs"),
        (indexed, "s_nop 0", "s_nop 1", "unknown"),
    ] {
        assert_eq!(
            compared(&project, old, &old.replace(from, to))["dataflow"],
            verdict,
            "{to}"
        );
    }
}

#[test]
fn the_descriptor_counts_where_it_changes_what_the_code_gets() {
    let project = Project::new();
    let body = "v_mov_b32 v9, v0; v_accvgpr_write_b32 a1, v9; ds_write_b32 v0, v9; s_endpgm";
    for (directive, verdict, reason) in [
        (".amdhsa_next_free_vgpr 256", "same", ""),
        (".amdhsa_group_segment_fixed_size 2048", "same", ""),
        (
            ".amdhsa_group_segment_fixed_size 512",
            "unknown",
            "less LDS",
        ),
        (".amdhsa_accum_offset 8", "unknown", "uses v9, for which"),
        (
            ".amdhsa_next_free_vgpr 64",
            "unknown",
            "uses acc1, for which",
        ),
        (
            ".amdhsa_float_round_mode_32 1",
            "unknown",
            "other registers or modes",
        ),
        (
            ".amdhsa_user_sgpr_dispatch_ptr 1",
            "unknown",
            "other registers or modes",
        ),
    ] {
        let found = compared(&project, body, &format!("{directive}; {body}"));
        assert_eq!(found["dataflow"], verdict, "{directive}");
        let given = found["dataflow_reason"].as_str().unwrap_or_default();
        assert!(given.contains(reason), "{directive}: {given}");
    }
    let renumbered = compared(&project, body, &body.replace("v9", "v65"));
    assert_eq!(renumbered["dataflow"], "unknown");
}
