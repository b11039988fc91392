//! A real Neovim, with the set-up that the manual gives.

use std::path::Path;
use std::process::Command;

use crate::external::project;
use crate::project::WAVEBENCH;
use crate::running::verdicts::{NO_FAULT, kernel_with};

#[test]
fn neovim_shows_a_finding_applies_its_fix_and_renames() {
    let manual = include_str!("../../../docs/editors.md");
    let (_, set_up) = manual.split_once("```lua\n").unwrap();
    let (set_up, _) = set_up.split_once("```").unwrap();
    let project = project();
    project.write("wavebench.toml", "");
    project.write("set_up.lua", set_up);
    let text = kernel_with(&NO_FAULT).replace("  s_nop 11", "  /* 😀 */ s_nop 11");
    project.write("k.s", &text);

    let folder = Path::new(WAVEBENCH).parent().unwrap();
    let search_path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/neovim_session.lua"
    );
    let output = Command::new("nvim")
        .args(["--headless", "--clean", "-n", "-S", script])
        .current_dir(project.path(""))
        .envs(project.environment.iter().cloned())
        .env("PATH", search_path)
        .env("HOME", project.home("tmp"))
        .output()
        .expect("nvim runs");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_eq!(project.text("k.s"), text.replace("vgprLane", "vgprThread"));
}
