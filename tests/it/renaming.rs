//! A kernel that gets a new name or a new place is whole there, at every moment.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

/// A kernel that takes a while to write, so that a kill can come in between.
fn large(name: &str, target: &str) -> String {
    let text = kernel(name)
        .replace("--gfx942", &format!("--{target}"))
        .replace("s_nop 3", "s_nop 7");
    text + &"// padding padding padding padding padding padding\n".repeat(20_000)
}

/// Spins, since a sleep would miss the moment.
fn wait_for_file(project: &Project, name: &str) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !project.path(name).exists() {
        assert!(Instant::now() < deadline, "{name} never appeared");
    }
}

#[test]
fn a_kill_as_the_new_name_appears_leaves_whole_kernels() {
    let cases = [
        (&["rename", "k_gfx942.s", "fresh"][..], "fresh", "gfx942"),
        (
            &["retarget", "k_gfx942.s", "--to", "gfx950"],
            "k_gfx950",
            "gfx950",
        ),
    ];
    for (arguments, name, target) in cases {
        let project = Project::new();
        let old = large("k_gfx942", "gfx942");
        project.write("k_gfx942.s", &old);
        let mut child = project
            .command(arguments)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for_file(&project, &format!("{name}.s"));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(project.text(&format!("{name}.s")) == large(name, target));
        assert!(!project.path("k_gfx942.s").exists() || project.text("k_gfx942.s") == old);
    }
}

#[test]
fn a_kill_of_the_workbench_as_the_new_name_appears_leaves_a_whole_kernel() {
    let project = Project::new();
    project.write("old.s", large("old", "gfx942"));
    let mut terminal = Terminal::open(&project, &["old.s"], LARGE);
    terminal
        .sees("✓ old")
        .press(":rename fresh\r")
        .sees(r"\+.globl fresh")
        .press("a");
    wait_for_file(&project, "fresh.s");
    terminal.signal(Signal::KILL).ends();
    assert!(project.text("fresh.s") == large("fresh", "gfx942"));
}

#[test]
fn the_mode_goes_along_and_another_name_of_the_file_stays_whole() {
    let project = Project::new();
    project.write("twin/old.s", kernel("old"));
    fs::hard_link(project.path("twin/old.s"), project.path("old.s")).unwrap();
    fs::set_permissions(project.path("old.s"), PermissionsExt::from_mode(0o640)).unwrap();
    project.run(&["rename", "old.s", "fresh"]).exits(0);
    assert_eq!(project.text("twin/old.s"), kernel("old"));
    assert_eq!(project.text("fresh.s"), kernel("fresh"));
    assert_eq!(
        project
            .path("fresh.s")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    assert!(!project.path("old.s").exists());
}

#[test]
fn a_link_keeps_its_name() {
    let project = Project::new();
    let text = large("k_gfx942", "gfx942");
    project.write("real/k_gfx942.s", &text);
    symlink("real/k_gfx942.s", project.path("k_gfx942.s")).unwrap();
    project
        .run(&["rename", "k_gfx942.s", "fresh"])
        .exits(1)
        .says("it is a link; change real/k_gfx942.s");
    project
        .run(&["retarget", "k_gfx942.s", "--to", "gfx950"])
        .exits(1)
        .says("it is a link");
    assert!(project.text("real/k_gfx942.s") == text);
    project
        .run(&["retarget", "k_gfx942.s", "--to", "gfx950", "-o", "copies"])
        .exits(0);
    project
        .run(&["retarget", "k_gfx942.s", "--to", "gfx950", "--keep-name"])
        .exits(0);
    project.check(&["real", "copies"]).exits(0);
}

fn with_include(spelling: &str) -> Project {
    let project = Project::new();
    project.write(
        "k_gfx942.s",
        kernel("k_gfx942").replace("  s_nop 3", spelling),
    );
    project.write("k_gfx942.inc", "s_nop 7\n");
    project
}

#[test]
fn an_included_file_keeps_its_name() {
    let spellings = [
        ".include \"k_gfx942.inc\"",
        ".macro take file\n.include \"\\file\"\n.endm\ntake k_gfx942.inc",
        "s_nop 7\n.if 0\n.include \"k_gfx942.inc\"\n.endif",
    ];
    for spelling in spellings {
        let project = with_include(spelling);
        project
            .run(&["retarget", "k_gfx942.s", "--to", "gfx950"])
            .exits(0);
        project.run(&["rename", "k_gfx950.s", "fresh"]).exits(0);
        assert!(project.text("fresh.s").contains(spelling));
        project.check(&[]).exits(0);
    }
}

#[test]
fn a_new_name_that_changes_what_is_included_is_refused() {
    let project =
        with_include(".macro take stem\n.include \"\\stem\\().inc\"\n.endm\ntake k_gfx942");
    let retarget = ["retarget", "k_gfx942.s", "--to", "gfx950"];
    project
        .run(&retarget)
        .exits(1)
        .says("Could not find include file")
        .says("--keep-name");
    project.write("k_gfx950.inc", "s_nop 8\n");
    project.run(&retarget).exits(1).says("other code");
    assert!(!project.path("k_gfx950.s").exists());
}

#[test]
fn a_name_that_an_included_file_holds_too_is_refused() {
    let project = Project::new();
    let text = kernel("old");
    let (code, metadata) = text.split_at(text.find(".amdgpu_metadata").unwrap());
    project.write("old.s", format!("{code}.include \"metadata.inc\"\n"));
    project.write("metadata.inc", metadata);
    project
        .run(&["rename", "old.s", "fresh", "--dialect", "plain"])
        .exits(1)
        .says("with that name");
}

#[test]
fn a_copy_is_checked_in_the_folder_that_it_goes_to() {
    let project = with_include(".include \"k_gfx942.inc\"");
    for output in ["elsewhere", "deep/er/k.s"] {
        for command in [&["lift"][..], &["retarget", "--to", "gfx950"]] {
            project
                .run(&[command, &["k_gfx942.s", "-o", output]].concat())
                .exits(1)
                .says("Could not find include");
        }
    }
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);

    project.write(
        "old/k.s",
        kernel("k").replace("  s_nop 3", ".include \"../k_gfx942.inc\""),
    );
    project
        .run(&["retarget", "old", "--to", "gfx950", "-o", "new"])
        .exits(0);
    project.run(&["lift", "old", "-o", "lifted"]).exits(0);
    project.check(&["new"]).exits(0);
}

#[test]
fn a_kernel_that_arch_selects_is_checked_for_its_new_target() {
    let project = Project::with(&["k"]);
    project
        .run(&["retarget", ".", "--arch", "gfx942", "--to", "gfx950"])
        .exits(1)
        .says("wait-states");
    assert_eq!(project.text("k.s"), kernel("k"));
}
