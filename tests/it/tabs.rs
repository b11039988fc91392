use crate::editing::{SAVE, holds, open_at};
use crate::inspect::LIBRARY;
use crate::project::{Project, eventually, kernel, line_of};
use crate::terminal::Terminal;
use crate::workbench::{LARGE, SMALL};

#[test]
fn the_selection_is_linked_between_source_instruction_hex_and_cpp() {
    let project = Project::with(&["a"]);
    project
        .build(&["--no-compress", "--embed", "e.cpp"])
        .exits(0);
    let line = line_of(&kernel("a"), "s_barrier");
    let mut terminal = Terminal::open(&project, &[&format!("a.s:{line}")], LARGE);
    terminal
        .sees("None")
        .press(r"\2")
        .sees("▶.*BF8A0000 +s_barrier")
        .sees(&format!("line {line} +s_barrier"));
    terminal
        .press("jH")
        .sees(r"▶000030 .*00 02 ec d8")
        .sees("D8EC0200 04000001 +ds_read_b64")
        .press("\r")
        .sees(&format!(" {}/", line + 1));
    terminal
        .press(":inspect e.cpp\r")
        .sees("TensileLibrary_gfx942.co")
        .press("\r")
        .sees(r"C\+\+ \d+ +0x\w\w, 0x")
        .sees("line 13 +s_load_dwordx4");
    terminal.press(":extract x\r").sees("wrote 1 file into x");
    assert!(
        project
            .read("x/a.bin")
            .ends_with(&0xBF81_0000_u32.to_le_bytes())
    );
}

#[test]
fn a_built_file_opens_by_itself_and_a_kernel_of_it_is_lifted() {
    let project = Project::with(&["alpha", "beta"]);
    project.build(&[]).exits(0);
    std::fs::remove_file(project.path("beta.s")).unwrap();
    let mut terminal = Terminal::open(&project, &[LIBRARY], SMALL);
    terminal
        .sees("zstd")
        .press("/beta\r")
        .sees("s_load_dwordx4")
        .press("ljj")
        .sees("│src +│dst")
        .press("gt")
        .sees("write and open it")
        .press("a")
        .sees("wrote beta.s");
    terminal.press("q").ends_with(0);
    project.check(&["beta.s"]).exits(0);
}

#[test]
fn the_figures_follow_an_edit_and_show_the_change() {
    let (_project, mut terminal) = open_at(&kernel("k"), 1);
    terminal
        .press("M")
        .sees("the main loop is lines 25 to 29")
        .sees("VGPR .* 8/256, 7 used")
        .sees(r"loop ≈32 cycles");
    terminal
        .press("gp")
        .sees(r"26 +\d+━.*s +v_mfma")
        .press("gf")
        .sees(r"VGPRs +v0 v\[6:7\]");
    terminal
        .press("jov_mov_b32 v7, 0")
        .sees(r"VGPR .* 8/256, 8 \(\+1\) used")
        .sees(r"≈36 cycles \(\+4\)")
        .escape();
    terminal
        .press(r"\3")
        .sees(r"\* 25-30 +5 +1 +1")
        .sees("27 +nothing reads")
        .press("/nothing reads\r\r")
        .sees(" 27/");
}

#[test]
fn the_diff_tab_compares_with_the_last_build_and_a_marked_kernel() {
    let project = Project::with(&["a"]);
    project.write("b.s", kernel("b").replace("s_nop 3", "s_nop 7"));
    let mut terminal = Terminal::open(&project, &["--out", "out"], LARGE);
    terminal
        .sees("None")
        .press("gb")
        .sees("has not been built")
        .press("B")
        .sees("No difference");
    terminal
        .press("mj")
        .sees(r"\+ s_nop 7")
        .press("\r/s_nop 7\r\r")
        .sees("s_nop 7")
        .sees(&format!(" {}/", line_of(&kernel("b"), "s_nop")));
}

#[test]
fn a_transform_is_previewed_and_is_one_step_to_undo() {
    let words = kernel("k")
        .replace("  s_nop 3", ".long 0xBF800003")
        .replace("  s_endpgm", ".long 0xBF810000");
    let (project, mut terminal) = open_at(&words, 1);
    terminal
        .sees("None")
        .press("gt")
        .sees(r"\+  s_nop 3")
        .press("a")
        .sees("undoes it")
        .press(SAVE);
    holds(&project, &terminal, &kernel("k"));
    terminal.press("u").sees("0xBF810000").press(SAVE);
    holds(&project, &terminal, &words);
    terminal
        .press(":retarget gfx950\r")
        .sees("error +line 31")
        .press("n")
        .loses("gfx950");
    let is_only = |name: &str, text: &str| {
        let files = || std::fs::read_dir(project.path("")).unwrap().count();
        eventually(name, || {
            std::fs::read_to_string(project.path(name)).is_ok_and(|now| now == text) && files() == 1
        });
    };
    terminal
        .press(":rename fresh\r")
        .sees(r"\+.globl fresh")
        .press("a")
        .sees("saved fresh.s");
    is_only(
        "fresh.s",
        &kernel("fresh")
            .replace("  s_nop 3", ".long 0xBF800003")
            .replace("  s_endpgm", ".long 0xBF810000"),
    );
    terminal.press("u").sees("saved k.s");
    is_only("k.s", &words);
    terminal.press("q").ends_with(0);
}

#[test]
fn a_new_kernel_is_made_and_opened() {
    let project = Project::new();
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("There is no .s file")
        .press(":new first gfx1100\r")
        .sees("✓ first +gfx1100")
        .sees("waves/SIMD");
}

#[test]
fn the_cursor_stays_on_its_instruction_through_a_lift() {
    let words = ".long 0xBF800000, 0xBF800001, 0xBF800002\n.long 0xBF8A0000";
    let text = kernel("k").replace("  s_barrier", words);
    let (_project, mut terminal) = open_at(&text, line_of(&text, "0xBF8A0000") as usize);
    terminal
        .press("gt")
        .sees("the code is identical")
        .press("a")
        .sees("undoes it");
    terminal.sees(&format!(" {}/", line_of(&text, "0xBF8A0000") + 2));
}
