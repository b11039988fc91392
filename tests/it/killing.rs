//! A kill while the emulator runs leaves no process, no lost edit and no false verdict.

use rustix::process::Signal;

use crate::lsp::editor::Editor;
use crate::mishaps::no_process_is_left;
use crate::project::{Project, eventually, files_under};
use crate::running::run_line;
use crate::running::verdicts::{LOST_BARRIER, kernel_with, project_with};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

/// The kernel's race must still be found, whatever the killed run has left in the cache.
fn assert_nothing_is_harmed(project: &Project) {
    no_process_is_left(project);
    assert_eq!(project.text("k.s"), kernel_with(&LOST_BARRIER));
    run_line(project, "test").exits(1).says("lds-race");
}

#[test]
fn the_workbench_in_a_test() {
    let project = project_with(&LOST_BARRIER);
    let mut terminal = Terminal::open(&project, &["k.s"], LARGE);
    terminal.press(":test\r").sees("Testing…");
    terminal.signal(Signal::KILL).ends();
    assert_nothing_is_harmed(&project);
}

#[test]
fn the_workbench_in_a_debug_session_on_unsaved_text() {
    let project = project_with(&LOST_BARRIER);
    let mut terminal = Terminal::open(&project, &["k.s:1"], LARGE);
    terminal.sees("D = alpha").press("O// mine").sees("// mine");
    terminal.escape().press(":debug 64,64,1,64\r");
    terminal.sees("step 0 of").press("s").sees("step 1 of");
    terminal.press(":debug 256,256,1,8192\r");
    terminal.sees("Running the launch…");
    eventually("the edit is kept", || {
        let kept = files_under(&project.home("state"));
        kept.iter()
            .any(|file| std::fs::read_to_string(file).is_ok_and(|text| text.contains("// mine")))
    });
    terminal.signal(Signal::KILL).ends();
    assert_nothing_is_harmed(&project);
    Terminal::open(&project, &[], LARGE).sees(r"\+// mine");
}

#[test]
fn the_server_in_a_test() {
    let project = project_with(&LOST_BARRIER);
    let mut editor = Editor::start(&project);
    // The test starts after the check, whose finding shows that it is under way.
    let text = kernel_with(&LOST_BARRIER).replace("NoReject: true", "NoReject: 1");
    editor.open("k.s", &text);
    editor.finding("k.s", "integer-for-boolean");
    editor.ask("hover", "k.s", "s_endpgm");
    editor.server.kill().unwrap();
    assert_nothing_is_harmed(&project);
}
