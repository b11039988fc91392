use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::process::Signal;

use crate::editing::{SAVE, holds, open_at};
use crate::project::{Project, eventually, files_under, kernel};
use crate::terminal::Terminal;
use crate::workbench::{LARGE, SMALL};

fn kept(project: &Project) -> Vec<String> {
    let mut files = files_under(&project.home("state"));
    files.retain(|file| file.extension() == Some("unsaved".as_ref()));
    // A running workbench may replace a file meanwhile.
    files.iter().flat_map(fs::read_to_string).collect()
}

#[test]
fn an_outside_change_under_unsaved_edits_shows_the_difference_and_asks() {
    let mine = format!("// mine{}", kernel("k"));
    let theirs = kernel("k").replace("s_nop 3", "s_nop 5");
    let (project, mut terminal) = open_at(&kernel("k"), 1);
    terminal.press("i// mine").sees("// mine// One");
    project.write("k.s", &theirs);
    terminal
        .sees("changed on disk")
        .sees("-  s_nop 5")
        .sees(r"\+// mine");
    // Typing that runs on into the question decides nothing.
    terminal
        .press("or more\r")
        .loses("changed on disk")
        .escape()
        .press(SAVE)
        .sees("changed on disk");
    assert_eq!(project.read("k.s"), theirs.as_bytes());
    terminal
        .press("r")
        .sees("s_nop 5")
        .loses("mine")
        .loses("unsaved")
        .press("u")
        .sees("// mine");
    project.write("k.s", b"\xff not text");
    terminal.sees("changed on disk").press("o");
    holds(&project, &terminal, &mine);
}

#[test]
fn a_save_refuses_a_change_that_was_not_noticed() {
    let project = Project::with(&["j", "k"]);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✓ k")
        .press("j\rix\x03K")
        .sees("●k")
        .sees("▶✓ j");
    project.write("k.s", "theirs\n");
    terminal
        .press(":save-all\r")
        .sees("changed on disk")
        .sees("-theirs");
    assert_eq!(project.read("k.s"), b"theirs\n");
}

#[test]
fn edits_follow_a_rename_and_outlive_a_deletion() {
    let project = Project::with(&["old"]);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✓ old")
        .press("\rggi// mine\x03")
        .sees("●old");
    fs::rename(project.path("old.s"), project.path("k.s")).unwrap();
    terminal.sees("●k ").loses("●old");
    fs::remove_file(project.path("k.s")).unwrap();
    terminal.sees("k.s was deleted").press(SAVE);
    holds(&project, &terminal, &format!("// mine{}", kernel("old")));
}

#[test]
fn a_save_keeps_mode_and_links_and_a_failed_one_keeps_the_buffer() {
    let project = Project::new();
    project.write("real/file", "a\n");
    std::os::unix::fs::symlink("real/file", project.path("k.s")).unwrap();
    fs::hard_link(project.path("real/file"), project.path("real/twin")).unwrap();
    let set_mode =
        |mode| fs::set_permissions(project.path("k.s"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o440);
    let mut terminal = Terminal::open(&project, &["k.s"], LARGE);
    terminal
        .press("ib")
        .press(SAVE)
        .sees("not saved, since the file is read-only")
        .sees("● 1 unsaved");
    set_mode(0o750);
    terminal.press(SAVE).sees("saved k.s");
    assert_eq!(project.read("real/twin"), b"ba\n");
    assert!(
        project.path("k.s").is_symlink()
            && fs::metadata(project.path("k.s")).unwrap().mode() & 0o777 == 0o750
    );
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_file_and_the_buffer() {
    let (project, mut terminal) = open_at(&kernel("k"), 1);
    terminal
        .sees("None")
        .limit_file_size(100)
        .press("ix")
        .sees("will not outlive a kill");
    terminal
        .press(SAVE)
        .sees("not saved, since File too large")
        .sees("x// One wave");
    assert_eq!(project.read("k.s"), kernel("k").as_bytes());
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn a_file_that_is_no_utf8_cannot_be_edited() {
    let project = Project::new();
    project.write("k.s", b"// caf\xe9\n");
    Terminal::open(&project, &["k.s"], LARGE)
        .press("x")
        .sees("cannot be edited")
        .press("q")
        .ends_with(0);
}

#[test]
fn unsaved_text_is_offered_back_after_a_kill_or_a_hang_up() {
    for signal in [Signal::KILL, Signal::HUP] {
        let (project, mut terminal) = open_at(&kernel("k"), 1);
        terminal.press("i// mine").sees("// mine// One");
        if signal == Signal::KILL {
            eventually("it is kept", || {
                kept(&project).iter().any(|text| text.contains("// mine//"))
            });
            // The text of a workbench that still runs is its own.
            Terminal::open(&project, &[], SMALL)
                .sees("✓ k")
                .press("q")
                .ends_with(0);
        }
        terminal.signal(signal).ends();
        fs::remove_dir_all(project.home("cache")).unwrap();
        Terminal::open(&project, &[], SMALL)
            .sees("earlier run")
            .press("\r")
            .loses("earlier run")
            .press("q")
            .ends_with(0);
        let mut terminal = Terminal::open(&project, &[], SMALL);
        terminal
            .sees(r"\+// mine// One")
            .press("r")
            .sees("●k")
            .press(SAVE);
        holds(&project, &terminal, &format!("// mine{}", kernel("k")));
        terminal.press("q").ends_with(0);
        assert_eq!(kept(&project), [""; 0]);
    }
}

#[test]
fn a_record_of_format_1_opens_and_discarding_leaves_none() {
    let project = Project::with(&["k"]);
    let folder = project.path("").canonicalize().unwrap();
    let encoded = folder.display().to_string().replace(' ', "%20");
    let record = include_str!("../fixtures/edits-format-1.unsaved").replace("FOLDER", &encoded);
    fs::create_dir_all(project.home("state/unsaved/run-1")).unwrap();
    fs::write(project.home("state/unsaved/run-1/a.unsaved"), record).unwrap();
    let mut terminal = Terminal::open(&project, &["k.s"], LARGE);
    terminal
        .sees("has changed since")
        .press("r")
        .sees("1 old text")
        .press("q")
        .sees("Unsaved edits")
        .press("d")
        .ends_with(0);
    assert_eq!(kept(&project).len(), 0);
    assert_eq!(project.read("k.s"), kernel("k").into_bytes());
}

#[test]
fn both_texts_stay_when_one_edited_kernel_is_moved_over_another() {
    let project = Project::with(&["j", "k"]);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✓ k")
        .press("j\rggi// of k\x03K")
        .sees("▶✓ j")
        .press("ggi// of j\x03")
        .sees("2 unsaved");
    fs::rename(project.path("k.s"), project.path("j.s")).unwrap();
    terminal
        .sees("changed on disk")
        .press("n:save-all\r")
        .sees("changed on disk");
    holds(&project, &terminal, &format!("// of k{}", kernel("k")));
    terminal.press("o").loses("unsaved");
    assert_eq!(project.text("j.s"), format!("// of j{}", kernel("j")));
}
