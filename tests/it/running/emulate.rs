//! The `emulate` command: its files, its arguments, and launches of many work-groups.

use super::sanitizer::{LACKING_INSTRUCTION, UNWRITTEN_REGISTER};
use super::{Launch, kernel_with_arguments, npy, run_line};
use crate::project::Project;

const COPY: &str = "global_load_dword v3, v1, s[4:5]\nwait\nglobal_store_dword v1, v3, s[6:7]";

fn prepared(body: &str) -> (Project, String) {
    let project = Project::new();
    let line = Launch::default().prepare(&project, &kernel_with_arguments("gfx942", body));
    (project, line)
}

#[test]
fn saved_buffers_keep_their_type_and_shape() {
    let (project, line) = prepared(COPY);
    let data: Vec<u8> = (0..=255).chain(0..=255).collect();
    project.write("src.npy", npy("|u1", "(512,)", &data));
    project.write("dst.npy", npy("<f2", "(16, 16)", &[0; 512]));
    let ran = run_line(&project, &format!("{line} --save out --format json")).exits(0);
    assert_eq!(project.read("out/dst.npy"), npy("<f2", "(16, 16)", &data));
    assert_eq!(project.read("out/src.npy"), project.read("src.npy"));
    // Each of two waves runs four instructions before the body's three, and one after.
    assert_eq!(ran.json()["instructions"], 16);
}

#[test]
fn a_built_file_runs_like_its_source() {
    let (project, line) = prepared(COPY);
    project.build(&["--dialect", "plain"]).exits(0);
    project.write("k.co", project.library("gfx942"));
    run_line(&project, &format!("{line} --save source")).exits(0);
    let line = line.replace("k.s", "k.co");
    run_line(&project, &format!("{line} --save built --kernel k")).exits(0);
    assert_eq!(
        project.read("built/dst.npy"),
        project.read("source/dst.npy")
    );
    assert_ne!(project.read("built/dst.npy"), project.read("dst.npy"));
    run_line(&project, &format!("{line} --kernel other"))
        .exits(2)
        .says("it has no kernel other");
}

#[test]
fn constants_are_read_and_global_variables_are_not_run() {
    let body = "s_getpc_b64 s[10:11]
        s_add_u32 s10, s10, table@rel32@lo+4
        s_addc_u32 s11, s11, table@rel32@hi+12
        global_load_dword v3, v1, s[10:11]
        wait
        global_store_dword v1, v3, s[6:7]
        .pushsection .rodata.table
        .long 1
        table:
        .long 20, 30
        .popsection";
    let launch = Launch {
        block: 2,
        dst: vec![0; 2],
        ..Launch::default()
    };
    assert_eq!(
        launch.result(&kernel_with_arguments("gfx942", body), ""),
        [20, 30]
    );
    let (project, line) = prepared(&body.replace(".rodata.table", ".data"));
    run_line(&project, &line)
        .exits(2)
        .says("anything but its own code and constants");
}

#[test]
fn a_run_that_cannot_go_on_saves_nothing_and_does_not_pass() {
    let (project, line) = prepared(LACKING_INSTRUCTION.body);
    let ran = run_line(&project, &format!("{line} --save out --format json")).exits(2);
    assert_eq!(ran.json()["status"], "not-run");
    assert!(!project.path("out").exists());
}

#[test]
fn the_sanitizer_can_be_turned_off() {
    let (project, line) = prepared(UNWRITTEN_REGISTER.body);
    run_line(&project, &line)
        .exits(1)
        .says("work-group 0,0,0, wave 0, lane 0");
    run_line(&project, &format!("{line} --no-sanitize")).exits(0);
}

#[test]
fn wrong_use_names_its_cause() {
    let (project, line) = prepared(COPY);
    project.write("big.npy", npy(">f4", "(1,)", &[0; 4]));
    project.write("short.npy", npy("<f4", "(2,)", &[0; 4]));
    project.write("text.npy", "1 2 3");
    for (from, to, cause) in [
        (
            "--arg u32:2",
            "",
            "it takes 3 arguments (src, dst, count), and got 2",
        ),
        ("u32:2", "u64:2", "count has 4 bytes, and its value has 8"),
        ("u32:2", "u32:-1", "-1 is no u32"),
        ("src.npy", "big.npy", "it is big-endian"),
        ("src.npy", "short.npy", "does not fit its shape"),
        ("src.npy", "text.npy", "it is no .npy file"),
        ("src.npy", "gone.npy", "cannot read gone.npy"),
        ("--block 128", "--block 512", "at most 256 work-items"),
        ("--grid 1", "--grid 0", "from 1 up"),
        ("--grid 1", "--grid 1 --save .", "would replace the input"),
    ] {
        run_line(&project, &line.replace(from, to))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn work_groups_that_wait_for_later_ones_make_progress() {
    // Each waits until the next has stored, and then stores one more than that.
    let body = "s_lshl_b32 s9, s2, 2
        v_mov_b32 v2, s9
        again:
        global_load_dword v3, v2, s[6:7] offset:4 sc0 sc1
        wait
        v_cmp_eq_u32 vcc, 0, v3
        s_cbranch_vccnz again
        v_add_u32 v3, 1, v3
        global_store_dword v2, v3, s[6:7] sc0 sc1";
    let mut dst = vec![0; 21];
    dst[20] = 1;
    let launch = Launch {
        grid: 20,
        block: 1,
        dst,
        ..Launch::default()
    };
    let result = launch.result(&kernel_with_arguments("gfx942", body), "");
    assert_eq!(result, Vec::from_iter((1..=21).rev()));
}

#[test]
fn the_number_of_threads_changes_no_result() {
    // Each work-group takes a ticket, and stores it under its own number.
    let body = "s_lshl_b32 s9, s2, 2
        v_mov_b32 v2, s9
        v_mov_b32 v3, 1
        global_atomic_add v3, v1, v3, s[4:5] sc0
        wait
        global_store_dword v2, v3, s[6:7]";
    let launch = Launch {
        grid: 100,
        block: 1,
        dst: vec![0; 100],
        ..Launch::default()
    };
    for jobs in ["-j 1", "-j 4"] {
        let result = launch.result(&kernel_with_arguments("gfx942", body), jobs);
        assert_eq!(result, Vec::from_iter(0..100), "{jobs}");
    }
}
