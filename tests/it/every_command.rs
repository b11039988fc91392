//! Every command ends, with an empty cache and a single slot, whatever the folder holds.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use crate::project::{Project, eventually, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const CLEAN: i32 = 0;
const FINDINGS: i32 = 1;
const FAILURE: i32 = 2;

const COMMANDS: &[(&str, i32)] = &[
    ("init --write", CLEAN),
    ("list", CLEAN),
    ("check", FINDINGS),
    ("check good.s built.co", FINDINGS),
    ("check --fix --change-meaning", FINDINGS),
    ("test", FINDINGS),
    ("test good.s hazard.s", CLEAN),
    ("emulate broken.s --grid 1 --block 64", FAILURE),
    (
        "emulate built.co --kernel good --grid 1 --block 64 --arg u64:0 --arg u64:0 --arg u32:1",
        FINDINGS,
    ),
    ("debug good.s", FAILURE),
    ("profile broken.s", FAILURE),
    (
        "profile good.s --grid 1 --block 64 --arg u64:0 --arg u64:0 --arg u32:1",
        FINDINGS,
    ),
    ("build --out out", FINDINGS),
    ("build good.s hazard.s --out out --embed all.cpp -g", CLEAN),
    ("build --out out --retarget --arch gfx950", FINDINGS),
    ("embed built.co -o all.cpp", CLEAN),
    ("inspect good.s --disassemble", CLEAN),
    ("inspect built.co --disassemble --extract parts", CLEAN),
    ("inspect broken.s", FAILURE),
    ("diff good.s hazard.s", FINDINGS),
    ("diff built.co hazard.s", CLEAN),
    ("diff good.s broken.s", FAILURE),
    ("diff . .", CLEAN),
    ("analyze", FINDINGS),
    ("analyze good.s", CLEAN),
    ("analyze broken.s", FINDINGS),
    ("analyze built.co", CLEAN),
    ("analyze --fix . built.co", FINDINGS),
    ("lift -i .", FINDINGS),
    ("lift built.co --kernel good", CLEAN),
    ("retarget . --to gfx950", FINDINGS),
    ("rename good.s better", CLEAN),
    ("rename broken.s still_broken", CLEAN),
    ("rewait good.s", CLEAN),
    ("rewait -i .", FINDINGS),
    ("rewait built.co", FINDINGS),
    ("new fresh --arch gfx942", CLEAN),
    ("adopt . --name x", FAILURE),
    ("adopt good.s --name better", CLEAN),
    ("lsp", FINDINGS),
    ("client results good.s", FAILURE),
    ("params --kernel good.s", CLEAN),
    ("explain", CLEAN),
    ("doctor", CLEAN),
    ("completions bash", CLEAN),
    ("man", CLEAN),
];

fn mixed_folder() -> Project {
    let mut project = Project::with(&["good"]);
    project.write(
        "hazard.s",
        kernel("hazard").replace("  s_waitcnt vmcnt(0)\n", ""),
    );
    project.build(&["--no-cache"]).exits(0);
    project.write("built.co", project.library("gfx942"));
    project.write("broken.s", kernel("broken").replace("s_barrier", "s_bogus"));
    project.write("no_text.s", b"\xff\xfe");
    project.set("WAVEBENCH_JOBS", "1");
    assert_eq!(fs::read_dir(project.home("cache")).unwrap().count(), 0);
    project
}

#[test]
fn every_command_ends() {
    for &(line, wanted) in COMMANDS {
        let project = mixed_folder();
        let words: Vec<&str> = line.split(' ').collect();
        let mut child = project
            .command(&words)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(&format!("`{line}` ends"), || {
            child.try_wait().unwrap().is_some()
        });
        assert_eq!(child.wait().unwrap().code(), Some(wanted), "{line}");
    }
}

#[test]
fn no_command_is_left_out() {
    let help = Project::new().run(&["--help"]).exits(0).stdout;
    let listing = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let name = regex::Regex::new(r"(?m)^  (\w+)").unwrap();
    let known: BTreeSet<&str> = name
        .captures_iter(listing)
        .map(|found| found.get(1).unwrap().as_str())
        .collect();
    let mut tried: BTreeSet<&str> = COMMANDS
        .iter()
        .map(|(line, _)| line.split(' ').next().unwrap())
        .collect();
    tried.insert("help");
    assert_eq!(known, tried);
}

#[test]
fn the_workbench_checks_builds_and_analyzes() {
    let project = mixed_folder();
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal.sees("✓ good").sees("✗ hazard").sees("✗ broken");
    terminal.press("B").sees("not written");
    terminal
        .press("j")
        .sees("▶✓ good")
        .press("3")
        .sees("(?i)occupancy");
    terminal.press("q").ends_with(0);
}
