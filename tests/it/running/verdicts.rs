//! The `test` command, on the demo's kernels and on copies of one with a fault.

use serde_json::json;

use super::run_line;
use crate::project::{DEMO, Project, files_under, line_of};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const NAME: &str = "Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx90a";

/// A replacement in the demo's kernel.
pub struct Fault {
    from: &'static str,
    to: &'static str,
}

pub const NO_FAULT: Fault = Fault {
    from: "s_endpgm",
    to: "s_endpgm",
};
/// The loop has no tail.
pub const ANY_K: Fault = Fault {
    from: "AssertSummationElementMultiple: 32",
    to: "AssertSummationElementMultiple: 16",
};
/// Four rows are stored at once, if the first is inside the matrix.
const ANY_M: Fault = Fault {
    from: "AssertFree0ElementMultiple: 4",
    to: "AssertFree0ElementMultiple: 1",
};
pub const STORE_TO_C: Fault = Fault {
    from: "v[vgprOut:vgprOut+1], s[sgprAddressD:sgprAddressD+1]",
    to: "v[vgprOut:vgprOut+1], s[sgprAddressC:sgprAddressC+1]",
};
const LOST_CARRY: Fault = Fault {
    from: "s_addc_u32 s[sgprAddressB+1], s[sgprAddressB+1], 0",
    to: "s_nop 0",
};
pub const LOST_BARRIER: Fault = Fault {
    from: "label_LoopBeginL:\n  s_barrier",
    to: "label_LoopBeginL:\n  s_nop 0",
};
const LACKING: Fault = Fault {
    from: "s_nop 11",
    to: "v_cubeid_f32 v11, v0, v0, v0",
};

pub fn kernel_with(fault: &Fault) -> String {
    let text = std::fs::read_to_string(format!("{DEMO}/{NAME}.s")).unwrap();
    assert!(text.contains(fault.from), "{}", fault.from);
    text.replace(fault.from, fault.to).replace(NAME, "k")
}

pub fn project_with(fault: &Fault) -> Project {
    let project = Project::new();
    project.write("k.s", kernel_with(fault));
    project
}

#[test]
fn the_demo_passes() {
    let ran = Project::new().json(&["test", DEMO]).exits(0);
    assert_eq!(ran.each("kernels", "status"), vec![json!("pass"); 7]);
    assert_eq!(ran.json()["diagnostics"], json!([]));
}

/// It stores nothing for a whole tile with an alpha of 1 and a beta of 0, after `trips` trips.
pub fn with_broken_shortcut(kernel: &str, trips: u32) -> String {
    let conditions = [
        ("sgprAlpha", 1f32.to_bits()),
        ("sgprBeta", 0),
        ("sgprSizeI", 64),
        ("sgprSizeJ", 64),
        ("sgprSizeL", 32 * trips),
    ];
    ending_early_if(kernel, &conditions)
}

/// It stores nothing where each of these registers has the value beside it.
pub fn ending_early_if(kernel: &str, conditions: &[(&str, u32)]) -> String {
    let mut shortcut = "label_LoopEndL:\n".to_owned();
    for (name, value) in conditions {
        shortcut += &format!("s_cmp_eq_u32 s[{name}], {value}\ns_cbranch_scc0 label_General\n");
    }
    kernel.replace(
        "label_LoopEndL:\n",
        &(shortcut + "s_endpgm\nlabel_General:\n"),
    )
}

#[test]
fn the_shortcut_for_a_plain_product_is_tested() {
    let project = Project::new();
    for trips in 1..=3 {
        project.write("k.s", with_broken_shortcut(&kernel_with(&NO_FAULT), trips));
        let report = project.json(&["test"]).exits(1).json();
        let flags = format!("--size 64,64,1,{} --set Alpha=1 --set Beta=0", 32 * trips);
        assert_eq!(report["kernels"][0]["failure"]["flags"], flags);
    }
}

#[test]
fn each_edge_alone_is_tested_without_beta() {
    let project = Project::new();
    for (m, n) in [(64, 32), (32, 64)] {
        let conditions = [("sgprBeta", 0), ("sgprSizeI", m), ("sgprSizeJ", n)];
        project.write("k.s", ending_early_if(&kernel_with(&NO_FAULT), &conditions));
        let report = project.json(&["test"]).exits(1).json();
        let flags = format!("--size {m},{n},1,32 --set Beta=0");
        assert_eq!(report["kernels"][0]["failure"]["flags"], flags);
    }
}

#[test]
fn new_kernels_pass_on_every_target() {
    let project = Project::new();
    for target in crate::code::ALL {
        run_line(&project, &format!("new k_{target} --arch {target}")).exits(0);
    }
    let ran = run_line(&project, "test --size 80,65,2,64 --format json").exits(0);
    assert_eq!(ran.each("kernels", "status"), vec![json!("pass"); 5]);
    assert_eq!(ran.each("kernels", "launches"), vec![json!(1); 5]);
}

#[test]
fn a_failure_is_shrunk_and_explained_and_its_command_repeats_it() {
    let project = project_with(&ANY_K);
    let report = project.json(&["test"]).exits(1).json();
    let failure = &report["kernels"][0]["failure"];
    let pattern = failure["patterns"][0].as_str().unwrap();
    assert!(pattern.contains("K % 32 ≠ 0"), "{pattern}");
    assert!(
        pattern.contains("`AssertSummationElementMultiple: 32`"),
        "{pattern}"
    );
    let finding = &report["diagnostics"][0];
    assert_eq!(finding["rule"], "wrong-result");
    assert_eq!(
        finding["line"],
        line_of(&project.text("k.s"), "STORE_TILE 0, 0, 0")
    );

    let command = failure["command"].as_str().unwrap();
    assert!(command.contains("--size 4,1,1,16"), "{command}");
    let again = run_line(&project, &command.replace("wavebench ", "")).exits(1);
    again
        .says(finding["message"].as_str().unwrap())
        .says("M goes down and N across");
}

#[test]
fn the_chosen_cases_find_faults_that_leave_a_whole_tile_right() {
    for (fault, rule) in [(LOST_CARRY, "out-of-bounds"), (LOST_BARRIER, "lds-race")] {
        let ran = project_with(&fault).json(&["test"]).exits(1);
        assert_eq!(ran.each("kernels", "status"), ["fail"]);
        assert!(
            ran.each("diagnostics", "rule").contains(&json!(rule)),
            "{ran:?}"
        );
    }
    let project = project_with(&ANY_M);
    run_line(&project, "test --size 64,64,1,64").exits(0);
    run_line(&project, "test").exits(1).says("M % 4 ≠ 0");
}

#[test]
fn what_was_not_run_has_not_passed() {
    let project = project_with(&LACKING);
    project.write("other.s", crate::project::kernel("other"));
    let ran = project.json(&["test"]).exits(0);
    assert_eq!(ran.each("kernels", "status"), ["not-run", "not-run"]);
    assert_eq!(
        ran.each("diagnostics", "line")[0],
        line_of(&project.text("k.s"), "v_cubeid")
    );
    run_line(&project, "test --strict")
        .exits(1)
        .says("lacks `v_cubeid_f32");
}

#[test]
fn a_size_or_a_setting_that_cannot_be_is_refused() {
    let project = project_with(&NO_FAULT);
    run_line(&project, "test --size 64,64,1")
        .exits(2)
        .says("M,N,BATCH,K");
    run_line(&project, "test --set StagerU=0")
        .exits(2)
        .says("StaggerU");
    let ran = run_line(&project, "test --size 64,64,1,33 --format json");
    assert_eq!(ran.each("kernels", "status"), ["not-run"]);
    ran.says("AssertSummationElementMultiple");
}

#[test]
fn a_cached_verdict_is_the_same_and_follows_the_file() {
    let project = project_with(&NO_FAULT);
    let line = "test --size 64,64,1,64 --format json";
    let first = run_line(&project, line).exits(0);
    assert!(!files_under(&project.home("cache")).is_empty());
    assert_eq!(run_line(&project, line).stdout, first.stdout);
    assert_eq!(
        run_line(&project, &format!("{line} --no-cache -j 1")).stdout,
        first.stdout
    );
    project.write("k.s", kernel_with(&LOST_BARRIER));
    run_line(&project, line).exits(1);
    run_line(&project, &format!("{line} --no-sanitize")).says("\"launches\"");
    project.write("wavebench.toml", "[rules]\nlds-race = 'warning'\n");
    run_line(&project, line).says("\"warning\"");
}

#[test]
fn shards_take_each_kernel_once() {
    let project = Project::with(&["a", "b", "c"]);
    let names = |shard| {
        project
            .json(&["test", "--shard", shard])
            .each("kernels", "name")
    };
    assert_eq!(names("1/2"), ["a", "c"]);
    assert_eq!(names("2/2"), ["b"]);
    assert!(names("4/4").is_empty());
    run_line(&project, "test --shard 0/2")
        .exits(2)
        .says("numbered from 1");
}

#[test]
fn formats_for_ci() {
    let project = project_with(&ANY_K);
    project.write("other.s", crate::project::kernel("other"));
    let with = |format| {
        project
            .run(&["test", "--size", "4,1,1,16", "--format", format])
            .exits(1)
    };
    with("junit")
        .says("tests=\"2\"")
        .says("<failure message=\"D[0, 0] is")
        .says("<skipped");
    with("github").says("::error file=k.s");
    with("concise").says("[wrong-result]");
    assert_eq!(
        with("sarif").json()["runs"][0]["results"][0]["ruleId"],
        "wrong-result"
    );
}

#[test]
fn the_workbench_tests_the_open_text() {
    let project = project_with(&ANY_K);
    let line = line_of(&project.text("k.s"), ANY_K.to);
    let mut terminal = Terminal::open(&project, &[&format!("k.s:{line}")], LARGE);
    terminal.sees("wrong-result");
    terminal
        .press(r"\6")
        .sees("It fails on the CPU")
        .sees("K % 32 ≠ 0")
        .sees("Wrong elements");
    terminal.press("q").ends_with(0);
}

#[test]
fn a_verdict_says_when_only_some_work_groups_ran() {
    let project = project_with(&NO_FAULT);
    let ran = run_line(&project, "test --size 32768,32768,1,32").exits(0);
    ran.says("the first and last two work-groups stand for all");
}
