//! A kernel on stdin, and `check --watch`.

use crate::project::{Project, kernel};
use crate::running::verdicts::{LOST_BARRIER, kernel_with};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

#[test]
fn a_kernel_on_stdin_has_the_findings_of_its_file() {
    let project = Project::new();
    let text = kernel("k").replace("  s_waitcnt vmcnt(0)\n", ".include \"part.inc\"\n");
    project.write("sub/part.inc", "s_nop 0\n");
    project.write("sub/k.s", &text);
    let of_file = project.check(&["sub/k.s"]).exits(1).json();
    project.write("sub/k.s", kernel("k"));
    let flags = [
        "check",
        "-",
        "--stdin-filename",
        "sub/k.s",
        "--format",
        "json",
    ];
    assert_eq!(
        project.run_on(&flags, text.as_bytes()).exits(1).json(),
        of_file
    );

    project
        .run_on(&["check", "-", "--strict"], kernel("any").as_bytes())
        .exits(0);
    project
        .run_on(&["check", "-"], b"\xff\xfe")
        .exits(1)
        .says("unreadable-file");
    project.run(&["check", "-", "--fix"]).exits(2);
    let racing = kernel_with(&LOST_BARRIER);
    project
        .run_on(&["test", "-"], racing.as_bytes())
        .exits(1)
        .says("lds-race");
}

#[test]
fn watching_reports_again_after_each_kind_of_change() {
    let project = Project::new();
    project.write("common/part.inc", "");
    let including =
        kernel("k").replace("  s_endpgm", ".include \"../common/part.inc\"\n  s_endpgm");
    project.write("kernels/k.s", including);
    let command = project.command(&["check", "kernels", "--watch", "--format", "concise"]);
    let mut terminal = Terminal::spawn(&command, LARGE);
    terminal.sees("1 kernel checked: no problems");
    project.write("common/part.inc", "s_bogus\n");
    terminal.sees("1 kernel checked: 1 error");
    project.write("kernels/other.s", kernel("other"));
    terminal.sees("2 kernels checked: 1 error");
    project.write("kernels/wavebench.toml", "exclude = ['k.s']");
    terminal.sees("1 kernel checked: no problems");
    terminal.press("\x03").ends_with(130);
}
