//! However a kernel comes to include a file, no result outlives a change of that file.

use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const WAIT: &str = "  s_waitcnt vmcnt(0)\n";
pub const RIGHT: &str = "s_waitcnt vmcnt(0)\n";
pub const WRONG: &str = "s_waitcnt vmcnt(1)\n";

/// Ways to include `wait.inc`. `FOLDER` stands for the kernel's folder.
pub const SPELLINGS: &[&str] = &[
    ".include \"wait.inc\"",
    ".INCLUDE \"wait.inc\"",
    ".include\"./wait.inc\"",
    ".include \"w\\141it.inc\"",
    ".include \"FOLDER/wait.inc\"",
    "/* a */ .include /* b */ \"wait.inc\"",
    ".macro take name\n.include \"\\name\\().inc\"\n.endm\ntake wait",
    ".macro take how\n.\\how \"wait.inc\"\n.endm\ntake include",
    ".irp part, clude\n.in\\part \"wait.inc\"\n.endr",
    ".include \"outer.inc\"",
];

/// A kernel `k` whose only wait for its load comes from `wait.inc`.
pub fn write_kernel(project: &Project, spelling: &str) {
    let spelling = spelling.replace("FOLDER", project.path("").to_str().unwrap());
    project.write("k.s", kernel("k").replace(WAIT, &format!("{spelling}\n")));
    project.write(
        "outer.inc",
        ".macro inner how\n.\\how \"wait.inc\"\n.endm\ninner include\n",
    );
    project.write("wait.inc", RIGHT);
}

fn assembles(project: &Project) -> bool {
    let log = project.build(&["-v"]).exits(0).stderr;
    log.contains("assemble -mcpu") || log.contains("-x assembler")
}

fn assert_follows_the_include(project: &Project, spelling: &str) {
    write_kernel(project, spelling);
    project.check(&[]).exits(0);
    project.build(&[]).exits(0);
    let before = project.library("gfx942");

    project.write("wait.inc", WRONG);
    assert!(assembles(project), "{spelling}");
    let after = project.library("gfx942");
    project.build(&["--no-cache"]).exits(0);
    assert!(
        after != before && after == project.library("gfx942"),
        "{spelling}"
    );
    assert_eq!(
        project.check(&[]).exits(1).each("diagnostics", "rule"),
        ["missing-wait"],
        "{spelling}"
    );

    std::fs::remove_file(project.path("wait.inc")).unwrap();
    project
        .check(&[])
        .exits(1)
        .says("Could not find include file");
}

fn assert_is_cached_and_never_stale(project: &Project) {
    for spelling in SPELLINGS {
        assert_follows_the_include(project, spelling);
        project.write("wait.inc", RIGHT);
        assembles(project);
        assert!(!assembles(project), "{spelling}");
    }
}

#[test]
fn results_are_cached_and_follow_the_included_file() {
    assert_is_cached_and_never_stale(&Project::new());
}

#[test]
fn included_bytes_count_too() {
    let project = Project::new();
    write_kernel(
        &project,
        ".macro take how\n.\\how \"wait.bin\"\n.endm\ntake incbin",
    );
    project.write("wait.bin", 0xbf8c_0f70_u32.to_le_bytes());
    project.check(&[]).exits(0);
    project.write("wait.bin", 0xbf8c_0f71_u32.to_le_bytes());
    project.check(&[]).exits(1).says("missing-wait");
}

#[test]
fn the_same_text_in_two_folders_has_two_results() {
    let project = Project::new();
    let text = kernel("k").replace(WAIT, &format!("{}\n", SPELLINGS[7]));
    for (folder, wait) in [("right", RIGHT), ("wrong", WRONG)] {
        project.write(&format!("{folder}/k.s"), &text);
        project.write(&format!("{folder}/wait.inc"), wait);
    }
    for _ in 0..2 {
        project.check(&["right"]).exits(0);
        project.check(&["wrong"]).exits(1);
    }
}

#[test]
fn a_file_that_the_assembler_skips_is_no_dependency() {
    let project = Project::new();
    write_kernel(
        &project,
        &format!("{RIGHT}.if 0\n.include \"wait.inc\"\n.endif"),
    );
    assert!(assembles(&project));
    project.write("wait.inc", WRONG);
    assert!(!assembles(&project));
}

#[test]
fn an_error_is_shown_in_the_file_that_a_macro_names() {
    let project = Project::new();
    write_kernel(&project, SPELLINGS[6]);
    project.write("wait.inc", "\ns_bogus\n");
    project.run(&["check"]).exits(1).says("wait.inc:2");
}

#[test]
fn the_workbench_follows_an_include_that_a_macro_names() {
    let project = Project::new();
    write_kernel(&project, SPELLINGS[7]);
    let mut terminal = Terminal::open(&project, &["--out", "out"], LARGE);
    terminal.sees("✓ k ").press("B").sees("built out");
    let before = project.library("gfx942");
    project.write("wait.inc", WRONG);
    terminal.sees("✗ k ");
    crate::project::eventually("it is built again", || project.library("gfx942") != before);
}

#[test]
fn the_workbench_follows_an_include_that_only_unsaved_text_names() {
    let project = Project::with(&["k"]);
    let mut terminal = Terminal::open(&project, &["k.s:1"], LARGE);
    terminal
        .sees("One wave")
        .press("i.include \"new/a.inc\"\r\x03")
        .sees("Could not find include");
    project.write("new/a.inc", ".error \"now it is there\"\n");
    terminal.sees("now it is there");
}

#[cfg(feature = "external-tests")]
mod external {
    use super::*;

    fn with_clang(name: &str) -> Project {
        let mut project = crate::external::project();
        project.set("WAVEBENCH_TOOLCHAIN", name);
        project
    }

    #[test]
    fn a_clang_is_traced_too() {
        for name in ["clang-19", "clang-22"] {
            assert_is_cached_and_never_stale(&with_clang(name));
        }
    }

    #[test]
    fn behind_a_launcher_only_a_kernel_that_cannot_include_is_cached() {
        let mut project = with_clang("clang-22");
        project.set("Tensile_ASM_COMPILER_LAUNCHER", "env");
        assert_follows_the_include(&project, SPELLINGS[8]);
        project.write("wait.inc", RIGHT);
        assert!(assembles(&project) && assembles(&project));
        project.write("k.s", kernel("k"));
        assert!(assembles(&project) && !assembles(&project));
    }
}
