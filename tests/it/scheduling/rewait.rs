use super::{instructions, write_kernel};
use crate::project::{Project, line_of};

/// `marked` has its changes written as `{before>after}`.
fn assert_rewaits(target: &str, marked: &str) {
    let change = regex::Regex::new(r"\{([^>}]*)>([^}]*)\}").unwrap();
    let project = Project::new();
    write_kernel(
        &project,
        "k.s",
        target,
        &instructions(&change.replace_all(marked, "$1")).join(";"),
    );
    write_kernel(
        &project,
        "right.s",
        target,
        &instructions(&change.replace_all(marked, "$2")).join(";"),
    );
    let rewait = |file: &str| {
        project
            .run(&["rewait", file, "--dialect", "plain"])
            .exits(0)
    };
    assert_eq!(rewait("k.s").stdout, project.text("right.s"), "{marked}");
    assert_eq!(
        rewait("right.s").stdout,
        project.text("right.s"),
        "{marked}"
    );
}

const LOADS: &str = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1] offset:4";

#[test]
fn counts_change_in_both_directions() {
    for body in [
        "s_waitcnt vmcnt({0>1}) // first; v_mov_b32 v3, v1; s_waitcnt vmcnt(0); v_mov_b32 v3, v2",
        "s_waitcnt vmcnt({1>0}); v_mov_b32 v3, v2",
        "s_waitcnt vmcnt({2>0}); v_mov_b32 v3, v0; v_mov_b32 v3, v2",
        "{>s_waitcnt vmcnt(1)}; v_mov_b32 v3, v1; {>s_waitcnt vmcnt(0)}; v_mov_b32 v3, v2",
        "{s_waitcnt vmcnt(1)>}; v_mov_b32 v3, v0; s_waitcnt vmcnt(0); v_add_f32 v3, v1, v2",
        "ds_read_b32 v4, v0; s_waitcnt {>vmcnt(1) }lgkmcnt(0); v_add_f32 v3, v1, v4",
        "ds_read_b32 v4, v0; s_waitcnt {0>lgkmcnt(0)}; v_mov_b32 v3, v4",
        // A wait that never waits costs nothing, and a count that is a symbol is the author's.
        "s_waitcnt lgkmcnt(0)",
        ".set N, 0; s_waitcnt vmcnt(N); v_mov_b32 v3, v1",
        "v_mov_b32 v3, v1 // wavebench: allow(missing-wait)",
    ] {
        assert_rewaits("gfx942", &format!("{LOADS}; {body}; s_endpgm"));
    }
}

#[test]
fn every_path_counts_round_loops_too() {
    assert_rewaits(
        "gfx942",
        &format!(
            "{LOADS}; top:
         s_waitcnt vmcnt({{0>1}}); v_mov_b32 v3, v1; global_load_dword v1, v0, s[0:1]
         s_waitcnt vmcnt({{0>1}}); v_mov_b32 v3, v2; global_load_dword v2, v0, s[0:1]
         s_cbranch_scc1 top; s_endpgm"
        ),
    );
    assert_rewaits(
        "gfx942",
        "global_load_dword v1, v0, s[0:1]; s_cbranch_scc1 over; global_load_dword v2, v0, s[0:1]
         over:; s_waitcnt vmcnt({1>0}); v_mov_b32 v3, v1; s_endpgm",
    );
    // Scalar loads return in any order.
    assert_rewaits(
        "gfx942",
        "s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; s_waitcnt lgkmcnt(0)
         v_mov_b32 v3, s4; s_endpgm",
    );
}

#[test]
fn what_a_barrier_or_the_order_of_memory_needs_is_kept() {
    let store = "global_store_dword v0, v0, s[0:1]";
    let load = "global_load_dword v1, v0, s[0:1]";
    for body in [
        "ds_write_b32 v0, v0; s_waitcnt lgkmcnt(0); s_barrier".to_owned(),
        "ds_read_b32 v1, v0; s_waitcnt lgkmcnt(0); s_barrier; ds_write_b32 v0, v0".to_owned(),
        "ds_write_b32 v0, v0; {>s_waitcnt lgkmcnt(0)}; s_barrier; ds_read_b32 v1, v0".to_owned(),
        "s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v0, s[0:1]; s_waitcnt vmcnt(0); ds_read_b32 v1, v0".to_owned(),
        format!("{store}; s_waitcnt vmcnt(0); s_barrier"),
        format!("{store}; s_waitcnt vmcnt(0); {store} offset:64"),
        format!("{store}; s_waitcnt vmcnt(0); buffer_wbl2 sc1; s_waitcnt vmcnt(0)"),
        format!("{load} sc1; s_waitcnt vmcnt(0); global_load_dword v2, v0, s[0:1]"),
        format!("{load}; s_waitcnt vmcnt(0); s_barrier; s_waitcnt vmcnt(0); {store}"),
        format!("{load}; {{s_waitcnt vmcnt(0)>}}; s_barrier; s_waitcnt vmcnt(0); v_mov_b32 v2, v1"),
    ] {
        assert_rewaits("gfx942", &format!("{body}; s_endpgm"));
    }
}

#[test]
fn nops_grow_shrink_and_go() {
    let mfma = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0";
    let read = "v_accvgpr_read_b32 v3, a0";
    for nop in ["s_nop {1>6}", "s_nop {15>6}", "{>s_nop 6}"] {
        assert_rewaits(
            "gfx942",
            &format!("{mfma}; {nop}; {read}; {{s_nop 3>}}; s_endpgm"),
        );
    }
}

#[test]
fn each_target_gets_its_own_waits() {
    let loads =
        "global_load_b32 v1, v0, s[0:1]; global_load_b32 v2, v0, s[0:1]; ds_load_b32 v4, v0";
    assert_rewaits(
        "gfx1201",
        &format!(
        "{loads}; s_wait_loadcnt {{0>1}}; v_mov_b32 v3, v1; s_wait_loadcnt 0; {{>s_wait_dscnt 0}}
         v_add_f32 v3, v2, v4; s_endpgm"
    ),
    );
    assert_rewaits(
        "gfx1100",
        "global_store_b32 v0, v0, s[0:1]; s_waitcnt_vscnt null, 0; s_barrier
         global_load_b32 v1, v0, s[0:1]; {>s_waitcnt vmcnt(0)}; v_mov_b32 v3, v1; s_endpgm",
    );
}

#[test]
fn a_wait_goes_before_a_macro_and_one_inside_it_stays() {
    assert_rewaits(
        "gfx942",
        &format!(
            ".macro USE reg; v_mov_b32 v3, v0; v_mov_b32 v3, \\reg; .endm
         .macro WAIT; s_waitcnt vmcnt(0); .endm
         {LOADS}; {{>s_waitcnt vmcnt(1)}}; USE v1; WAIT; s_endpgm"
        ),
    );
    let project = Project::new();
    let body = format!(".macro BOTH; {LOADS}; v_mov_b32 v3, v1; .endm; BOTH; s_endpgm");
    write_kernel(&project, "k.s", "gfx942", &body);
    let ran = project.run(&["rewait", "k.s", "--dialect", "plain"]);
    assert_eq!(
        ran.exits(1).says("where none can be added").stdout,
        project.text("k.s")
    );
}

#[test]
fn only_the_named_lines_change_and_line_endings_stay() {
    let project = Project::new();
    let part = format!(
        "{LOADS}; s_waitcnt vmcnt(0); v_mov_b32 v3, v1; s_waitcnt vmcnt(0); v_mov_b32 v3, v2"
    );
    write_kernel(
        &project,
        "k.s",
        "gfx942",
        &format!("{part}; second:; {LOADS}; v_mov_b32 v4, v2; s_endpgm"),
    );
    let text = project.text("k.s").replace('\n', "\r\n");
    project.write("k.s", &text);
    let lines = format!(
        "{}-{}",
        line_of(&text, "second:"),
        line_of(&text, "s_endpgm")
    );
    project
        .run(&[
            "rewait",
            "k.s",
            "-i",
            "--lines",
            &lines,
            "--dialect",
            "plain",
        ])
        .exits(0)
        .says("1 wait added");
    assert_eq!(
        project.text("k.s"),
        text.replace("v_mov_b32 v4", "s_waitcnt vmcnt(0)\r\nv_mov_b32 v4")
    );

    for lines in ["0-3", "9-3", "x"] {
        project.run(&["rewait", "k.s", "--lines", lines]).exits(2);
    }
    project
        .run(&["rewait", "k.s", "--lines", "900-901"])
        .says("it has only");
    write_kernel(&project, "raw.s", "gfx942", ".long 0xBF810000");
    project
        .run(&["rewait", "raw.s"])
        .exits(1)
        .says("lift it first");
}

#[test]
fn no_wait_is_added_that_another_added_one_covers() {
    assert_rewaits(
        "gfx942",
        "s_load_dwordx2 s[4:5], s[0:1], 0; s_load_dword s6, s[0:1], 8; {>s_waitcnt lgkmcnt(0)}
         s_cmp_eq_u32 s4, 0; s_cbranch_scc1 over; v_mov_b32 v2, 0; over:; v_mov_b32 v1, s6; s_endpgm",
    );
}

#[test]
fn a_file_that_needs_no_change_is_not_written() {
    let project = Project::new();
    write_kernel(&project, "k.s", "gfx942", "s_endpgm");
    let ran = project.json(&["rewait", "k.s", "-i", "--dialect", "plain"]);
    assert!(ran.exits(0).json()["kernels"][0]["written"].is_null());
}
