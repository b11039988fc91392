use super::moving::open;
use crate::project::{Project, kernel, line_of};
use crate::terminal::Terminal;
use crate::workbench::{LARGE, SMALL};

const LOOP: &str = "
    .set vgprData, 2; s_mov_b32 s4, 9; v_mov_b32 v1, 0
    top:
    /* A comment
       of two lines. */
    global_load_dword v[vgprData+0], v0, s[0:1] // remark
    ds_read_b32 v[vgprData+1], v0
    s_waitcnt lgkmcnt(0); v_add_f32 v1, v1, v3
    s_waitcnt vmcnt(0); v_add_f32 v1, v1, v2
    s_sub_u32 s4, s4, 1; s_cbranch_scc0 top; s_endpgm";

#[test]
fn the_schedule_has_cycles_depths_and_ties_and_follows_the_edits() {
    let (project, mut terminal) = open(LOOP, "s_mov_b32", SMALL);
    let [load, wait] = ["global_load", "vmcnt"].map(|part| line_of(&project.text("k.s"), part));
    terminal.press("gL").sees("cycle stall +vm lgkm +tied to");
    terminal.sees(&format!(
        r"{load} +0 +1 +0 +→{wait} global_load_dword v2, v0, s\[0:1\] +┃"
    ));
    terminal
        .sees(&format!(r"{wait} +504 +\+\d+ +0 +0 +←{load} s_waitcnt"))
        .loses("A comment");
    terminal.press("j").sees(r"╭ →.*vgprData\+0").sees("╰ ←");
    terminal
        .press("GkOs_nop 3\x03")
        .press("z")
        .sees(r"loop ≈\d+ \(\+16\)");
}

#[test]
fn the_code_gets_the_room_and_panes_can_be_resized_and_hidden() {
    let project = Project::with(&["k"]);
    let mut terminal = Terminal::open(&project, &["k.s:20"], SMALL);
    terminal
        .sees("┏ Assembly")
        .loses("Problems")
        .until("the code has 20 rows", |screen| {
            screen.contents().matches("┃").count() == 2 * 20
        });

    let mut terminal = Terminal::open(&project, &["k.s:20"], (200, 60));
    terminal
        .sees("^.{36}┏ Assembly")
        .sees("Config")
        .sees("Resources");
    terminal.press("2\x17<").sees("^.{44}┏ Assembly");
    terminal
        .press(":hide config\r")
        .loses("Config")
        .press(":hide problems\r")
        .loses("Problems");
    terminal
        .press("\x1b[<0;45;10M\x1b[<32;61;10M\x1b[<0;61;10m")
        .sees("^.{60}┏ Assembly");
    terminal
        .press("\x17=")
        .sees("^.{36}┏ Assembly")
        .sees("Config")
        .sees("Problems");
}

#[test]
fn the_next_problem_is_the_gravest_new_one_and_the_header_counts_it() {
    let project = Project::new();
    let text = kernel("k").replace("  s_waitcnt lgkmcnt(0) // arguments\n", "");
    project.write("k.s", &text);
    let nop = line_of(&text, "s_nop 3");
    let mut terminal = Terminal::open(&project, &[&format!("k.s:{nop}")], LARGE);
    terminal
        .sees("still loading")
        .press("dd")
        .sees("wait states?; gfx942")
        .sees(r"1 unsaved, \d errors");
    terminal
        .press("gg]d")
        .sees(&format!(" {nop}/"))
        .press("]r")
        .sees("^ the producer");
}

#[test]
fn decoded_words_stand_in_one_column() {
    let body = "s_nop 0; .long 0xBF800000; .long 0xBF800001 // a remark that makes it longer; .long 0xBF810000";
    let (_project, mut terminal) = open(body, ".long", SMALL);
    terminal.sees("│ s_endpgm");
    let screen = terminal.screen();
    let columns: Vec<usize> = screen
        .rows(0, 80)
        .filter_map(|row| row.find("│ s_"))
        .collect();
    assert_eq!(columns, [columns[0]; 3]);
}

#[test]
fn rows_differ_and_the_filter_knows_more_than_names() {
    let project = Project::with(&["plain"]);
    for folder in ["old", "new"] {
        project.write(&format!("{folder}/twin.s"), kernel("twin"));
    }
    project.write(
        "racy.s",
        kernel("racy").replace("  s_waitcnt vmcnt(0)\n", ""),
    );
    project.write("Cijk_Alik_Bljk_BBS_BH.s", kernel("Cijk_Alik_Bljk_BBS_BH"));
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal.press("/bf16").sees("▶.*BBS").sees(" 1/1 ");

    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal.sees(" old/twin").sees(" new/twin").sees("✗ racy");
    terminal
        .press("/missing-wait")
        .sees("▶✗ racy")
        .sees(" 1/1 ");

    let mut terminal = Terminal::open(&project, &[crate::project::DEMO], LARGE);
    terminal
        .sees(" 1/7 ")
        .press("/MT128x64 MI16x16x16 fp16")
        .sees(" 1/1 ");
}

#[test]
fn a_built_file_has_a_main_loop_and_an_analysis_and_its_lift_is_previewed_and_opened() {
    let (project, _terminal) = open(LOOP, "top", SMALL);
    project
        .run(&["build", "k.s", "--dialect", "plain", "--out", "out"])
        .exits(0);
    project.write("built/k.co", project.library("gfx942"));
    std::fs::remove_file(project.path("k.s")).unwrap();
    let mut terminal = Terminal::open(&project, &["built/k.co", "--dialect", "plain"], LARGE);
    terminal
        .sees("s_endpgm")
        .press("M")
        .sees("main loop is offsets 0x8 to")
        .sees("▶.*global_load");
    terminal
        .press("3")
        .sees("Main loop")
        .press("2gt")
        .sees("write and open it");
    assert!(!project.path("k.s").exists());
    terminal
        .press("a")
        .sees("┏ Assembly")
        .sees(r"┃ +\d+ +global_load_dword v2");
    assert!(project.path("k.s").exists());
}
