use super::moving::open;
use super::write_kernel;
use crate::editing::{SAVE, holds};
use crate::project::{Project, line_of};
use crate::workbench::LARGE;

const LOOP: &str = "
    .set vgprSum, 1; .set vgprPair, 2; .set vgprStep, 4; .set vgprStepped, 5
    v_mov_b32 v[vgprSum], 0; v_mov_b32 v[vgprStep], 1; s_mov_b32 s4, 9
    top:
    v_mov_b32 v[vgprPair], v[vgprStep] // vgprStep is kept
    v_mov_b32 v[vgprPair+1], v0
    v_add3_u32 v[vgprSum], v[vgprSum], v[vgprPair], v[vgprPair+1]
    v_mov_b32 v[vgprStepped], 0
    s_sub_u32 s4, s4, 1; s_cbranch_scc0 top
    global_store_dword v0, v[vgprSum], s[0:1]; s_endpgm";

#[test]
fn two_names_are_reported_only_while_both_are_in_use() {
    let project = Project::new();
    let overlaps = |body: &str| {
        write_kernel(&project, "k.s", "gfx942", body);
        let found = project.json(&["check", "k.s", "--dialect", "plain"]).json();
        let mut findings = found["diagnostics"].as_array().unwrap().clone();
        findings.retain(|finding| finding["rule"] == "overlapping-names");
        findings
    };
    // The second half of the pair destroys the step, which the next trip reads.
    let found = overlaps(&LOOP.replace("vgprStep, 4", "vgprStep, vgprPair+1"));
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["line"], line_of(&project.text("k.s"), "is kept"));
    assert!(
        found[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("vgprStep and vgprPair both name v3")
    );

    let with_alias = LOOP
        .replace("vgprStepped, 5", "vgprStepped, vgprStep")
        .replace("s_sub_u32", "v_mov_b32 v9, v[vgprStepped]; s_sub_u32");
    for body in [
        LOOP,
        &LOOP.replace("vgprStepped, 5", "vgprStepped, 2"),
        &with_alias,
    ] {
        assert!(overlaps(body).is_empty(), "{body}");
    }
}

#[test]
fn the_map_shows_who_lives_where_and_what_is_free_all_the_way() {
    let (_project, mut terminal) = open(LOOP, "v_add3", LARGE);
    terminal.press("\\9").sees(r"VGPRs +v\[6:63\]");
    terminal
        .sees(r"v0 +\(no name\) +▇+┃")
        .sees(r"v\[2:3\] +vgprPair +▄+▇+·+┃")
        .sees("v5 +vgprStepped +·+▇+·+┃");
    // The pair is dead here, but the unread write of v5 would still destroy a value.
    terminal.press("1jVjgf").sees(r"VGPRs +v\[2:3\] v\[6:63\]");
}

#[test]
fn a_symbol_is_renamed_as_a_whole_word_and_never_to_a_name_in_use() {
    let (project, mut terminal) = open(LOOP, ".set vgprStep,", LARGE);
    let before = project.text("k.s");
    terminal
        .press("W:rename-symbol vgprSum\r")
        .sees("vgprSum is in use");
    terminal
        .press(":rename-symbol vgprOne\r")
        .sees("vgprStep is now vgprOne in 4 places")
        .press("a")
        .press(SAVE);
    holds(
        &project,
        &terminal,
        &before
            .replace("vgprStep", "vgprOne")
            .replace("vgprOneped", "vgprStepped"),
    );
}
