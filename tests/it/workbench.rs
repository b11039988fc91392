use rustix::process::Signal;

use crate::project::{DEMO, Project, eventually, is_running, kernel, line_of};
use crate::terminal::Terminal;

pub const SMALL: (u16, u16) = (80, 24);
pub const LARGE: (u16, u16) = (200, 60);

fn with_bad_value(name: &str) -> String {
    kernel(name).replace("  WavefrontSize", "  StaggerU: 5\n  WavefrontSize")
}

#[test]
fn open_filter_build_see_the_size_change_the_file_see_the_problem() {
    let project = Project::with(&["gemm_small", "gemm_large", "reduce"]);
    let mut terminal = Terminal::open(&project, &["--out", "out"], LARGE);
    terminal
        .sees("3 kernels")
        .sees(r"✓ reduce +gfx942 +\d\.\d KiB");
    terminal
        .press("/gmsml\r")
        .loses("reduce")
        .loses("gemm_large")
        .sees("gemm_small:");
    terminal
        .press("b")
        .sees(r"✓ gfx942 gemm_small +\d\.\d KiB → [\d.]+ K?i?B");
    assert!(
        project
            .read("out/gfx942/gemm_small.co")
            .starts_with(b"CCOB")
    );
    terminal.press("B").sees(r"✓ gfx942 library +\d\.\d KiB → ");
    let first = project.library("gfx942");

    project.write("gemm_small.s", with_bad_value("gemm_small"));
    terminal
        .sees("49:13 +StaggerU cannot be 5")
        .sees("✗ ?49 +StaggerU: 5")
        .sees("✗ gemm_small +gfx942 +1 error");
    terminal.sees("✗ gfx942 library +1 kernel failed");
    assert_eq!(project.library("gfx942"), first);

    project.write(
        "gemm_small.s",
        kernel("gemm_small").replace("s_nop 3", "s_nop 4"),
    );
    terminal.loses("StaggerU").sees("✓ gfx942 library");
    assert_ne!(project.library("gfx942"), first);
    terminal
        .press("L")
        .sees("rust-lld -flavor gnu")
        .press("q")
        .ends_with(0);
}

#[test]
fn the_demo_opens_with_sizes_and_builds_without_touching_its_folder() {
    let project = Project::new();
    let mut terminal = Terminal::open(&project, &[DEMO], SMALL);
    terminal
        .sees(r"✓ .*Raw.* gfx942 +\d\.\d KiB")
        .press("B")
        .sees("built 5 code objects in")
        .sees("✓ gfx1201 library");
}

#[test]
fn added_renamed_and_deleted_files_show_without_a_key() {
    for arguments in [&[][..], &["--poll"]] {
        let project = Project::with(&["first", "second"]);
        let mut terminal = Terminal::open(&project, arguments, LARGE);
        terminal.sees("▶✓ first");
        project.write("new/folder/third.s", with_bad_value("third"));
        terminal.sees("✗ third");
        std::fs::rename(project.path("first.s"), project.path("zeroth.s")).unwrap();
        terminal.sees("▶. zeroth");
        std::fs::remove_file(project.path("second.s")).unwrap();
        terminal.loses("second").sees("2 kernels");
        project.write("new/wavebench.toml", "dialect = \"plain\"");
        terminal.sees("✓ third");
        project.write("wavebench.toml", "out = 'elsewhere'");
        terminal.sees("restart to use the new out");
    }
}

#[test]
fn a_changed_include_checks_its_kernel_again() {
    let project = Project::new();
    project.write(
        "kernels/k.s",
        kernel("k").replace("  s_nop 3", ".include \"../common.inc\""),
    );
    project.write("common.inc", "s_nop 3\n");
    let mut terminal = Terminal::open(&project, &["kernels"], LARGE);
    terminal.sees("✓ k ");
    project.write("common.inc", "v_bogus\n");
    terminal.sees("invalid instruction").sees("common.inc:1");
}

#[test]
fn problems_search_and_line_numbers_move_the_cursor() {
    let project = Project::new();
    let text = with_bad_value("k").replace("s_barrier", "s_bogus");
    project.write("k.s", &text);
    let at = |part: &str| format!(" {}/68 ", line_of(&text, part));
    let mut terminal = Terminal::open(&project, &["k.s:30"], SMALL);
    terminal.sees(" 30/68 ").sees("2 errors");
    terminal
        .press("]d")
        .sees("┏ Config")
        .press("]d")
        .sees("┏ Assembly")
        .sees(&at("s_bogus"));
    terminal
        .press("/LDS read\r")
        .sees(&at("LDS read"))
        .sees("1 of 1 line");
    terminal
        .press("/v_mfma\r")
        .sees("1 of 2 lines")
        .press("n")
        .sees("2 of 2 lines");
    terminal
        .press(":5\r")
        .sees(" 5/68 ")
        .press("?")
        .sees(r"i +start typing")
        .press("\t")
        .sees("a word left")
        .loses("start typing")
        .press("x:quit\r")
        .ends_with(0);
}

#[test]
fn the_mouse_selects_and_the_list_sorts() {
    let project = Project::with(&["alpha", "beta"]);
    project.write("gamma.s", with_bad_value("gamma"));
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✓ beta")
        .click("beta")
        .sees("▶✓ beta")
        .sees("beta:")
        .sees("custom.config")
        .click("Log")
        .sees("┏ Assembly")
        .sees("-mcpu=gfx942");
    terminal
        .sees("✗ gamma")
        .press("s")
        .sees("by status +3/3")
        .press("S")
        .sees("by status, reversed +1/3");
}

#[test]
fn the_editor_gets_the_line_and_the_keyboard() {
    let mut project = Project::with(&["k"]);
    project.script(
        "edit",
        "echo \"editing $1 $2\"; read value; sed -i \"s/^  WavefrontSize/  StaggerU: $value\\n&/\" \
         \"$3\"",
    );
    project.set("EDITOR", "edit --wait");
    let mut terminal = Terminal::open(&project, &["k.s:24"], LARGE);
    terminal
        .sees(" 24/67 ")
        .press(r"\e")
        .sees(r"editing --wait \+24")
        .press("7\r")
        .sees("StaggerU cannot be 7")
        .sees("┏ Assembly");
    std::fs::remove_file(project.home("bin/edit")).unwrap();
    terminal.press(r"\e").sees("cannot run edit");
}

#[test]
fn a_build_that_hangs_leaves_the_screen_alive_and_can_be_cancelled() {
    let project = Project::with(&["k"]);
    project.fake_clang(
        "clang",
        "gfx942",
        "test -e hang || exit 1; sleep 600 & echo $! > pid.new; mv pid.new pid; wait",
    );
    let mut terminal = Terminal::open(&project, &["--toolchain", "clang"], LARGE);
    terminal.sees("the assembler failed");
    project.write("hang", "");
    terminal.press("B").sees("assembling 0/1");
    eventually("the tool runs", || project.path("pid").exists());
    terminal
        .press("?")
        .sees("next pane")
        .press("?X")
        .sees("gfx942 library +cancelled");
    eventually("its child is gone", || !is_running(&project.path("pid")));
}

#[test]
fn a_signal_restores_the_terminal() {
    for (signal, status) in [(Signal::TERM, 143), (Signal::HUP, 129), (Signal::INT, 130)] {
        Terminal::open(&Project::with(&["k"]), &[], SMALL)
            .sees("✓ k")
            .signal(signal)
            .ends_with(status);
    }
}

#[test]
fn themes_colour_the_code_and_no_color_removes_every_colour() {
    let mut project = Project::with(&["k"]);
    let colours = |project: &Project, arguments: &[&str]| {
        let screen = Terminal::open(project, arguments, LARGE)
            .sees("✓ k")
            .sees("s_endpgm")
            .screen();
        let cells = (0..60)
            .flat_map(|row| (0..200).map(move |column| (row, column)))
            .filter_map(|(row, column)| screen.cell(row, column));
        cells
            .flat_map(|cell| [cell.fgcolor(), cell.bgcolor()])
            .map(|colour| format!("{colour:?}"))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let palette = colours(&project, &[]);
    assert!(
        palette.len() > 5 && palette.iter().all(|colour| !colour.starts_with("Rgb")),
        "{palette:?}"
    );
    assert!(colours(&project, &["--theme", "light"]).contains("Rgb(251, 250, 247)"));
    project.set("NO_COLOR", "1");
    assert_eq!(
        Vec::from_iter(colours(&project, &["--theme", "dark"])),
        ["Default"]
    );
}

#[test]
fn any_size_and_any_file_can_be_shown() {
    let project = Project::with(&["k"]);
    project.write("empty.s", "");
    project.write(
        "escape.s",
        format!(
            "// \x1b[?1049l\t日本語{}\n{}",
            "x".repeat(100_000),
            kernel("escape")
        ),
    );
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal.sees("the file is empty").press("j\rgg").sees("␛");
    for (columns, rows) in [(1, 1), (2, 50), (50, 2), (51, 12), (119, 13)] {
        terminal.resize(columns, rows);
        terminal.press("\t\t\t\tll?jx:z\x03/a\rLL||zzgexvjgcuiv_m\x03u");
        terminal.press("2jlH\tG3jG4G1gpgi");
    }
    terminal.resize(180, 50);
    terminal
        .press("JJJJ")
        .sees("▶✓ k")
        .press("\x03:q!\r")
        .ends_with(0);
}

#[test]
fn findings_about_machine_code_and_about_two_kernels_appear_live() {
    let project = Project::with(&["first", "second"]);
    let mut terminal = Terminal::open(&project, &["second.s", "--out", "out"], LARGE);
    terminal.sees("None");
    project.write("second.s", kernel("second").replace("  s_nop 3", ""));
    terminal
        .sees(r"wait states?; gfx942 needs")
        .press("q")
        .ends_with(0);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    project.write("second.s", kernel("first"));
    terminal
        .sees("✓ first")
        .press("j")
        .sees("2 errors")
        .sees("first.s also defines first");
}
