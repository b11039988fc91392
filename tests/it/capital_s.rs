//! A search passes over `.S` files and says so. One that is named is a kernel like any other.

use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

fn project() -> Project {
    let project = Project::with(&["small"]);
    project.write("capital.S", kernel("capital"));
    project
}

#[test]
fn a_search_says_what_it_passed_over() {
    let project = project();
    for command in ["list", "check", "analyze"] {
        let ran = project
            .json(&[command])
            .exits(0)
            .says("passed over capital.S");
        assert!(!ran.stdout.contains("capital"));
    }
    assert!(
        !project
            .check(&[".", "capital.S"])
            .stderr
            .contains("passed over")
    );
    Terminal::open(&project, &[], LARGE).sees("passed over capital.S");
    std::fs::remove_file(project.path("small.s")).unwrap();
    project.check(&[]).exits(2).says("passed over capital.S");
}

#[test]
fn one_that_is_named_works_in_every_command() {
    let project = project();
    for line in [
        "list capital.S",
        "check capital.S",
        "build capital.S --out out",
        "inspect capital.S",
        "diff capital.S capital.S",
        "diff capital.S --built --out out",
        "analyze capital.S",
        "lift -i capital.S",
        "params --kernel capital.S",
        "retarget capital.S --to gfx942",
        "new fresh.S --arch gfx942",
        "check fresh.S",
    ] {
        project.run(&line.split(' ').collect::<Vec<_>>()).exits(0);
    }
    project
        .run(&["client", "results", "capital.S"])
        .says("has not been run");
    project
        .run(&[
            "embed",
            "out/gfx942/TensileLibrary_gfx942.co",
            "-o",
            "capital.S",
        ])
        .exits(2);
    Terminal::open(&project, &["capital.S"], LARGE).sees("✓ capital");
    project.run(&["rename", "capital.S", "other.S"]).exits(0);
    assert_eq!(project.text("other.S"), kernel("other"));
}
