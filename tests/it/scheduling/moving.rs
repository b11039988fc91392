use super::{instructions, write_kernel};
use crate::editing::{SAVE, holds};
use crate::project::{Project, line_of};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const UP: &str = "\x1b[1;3A";
const DOWN: &str = "\x1b[1;3B";

/// Opens a kernel at the line that holds `part`.
pub fn open(body: &str, part: &str, size: (u16, u16)) -> (Project, Terminal) {
    let project = Project::new();
    write_kernel(&project, "k.s", "gfx942", &instructions(body).join(";"));
    let place = format!("k.s:{}", line_of(&project.text("k.s"), part));
    let terminal = Terminal::open(&project, &[&place, "--dialect", "plain"], size);
    (project, terminal)
}

fn text_of(body: &str) -> String {
    let project = Project::new();
    write_kernel(&project, "k.s", "gfx942", &instructions(body).join(";"));
    project.text("k.s")
}

const FIRST: &str = "global_load_dword v1, v0, s[0:1]";
const SECOND: &str = "global_load_dword v2, v0, s[0:1] offset:4";
const MFMA: &str = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0";

#[test]
fn the_waits_and_nops_follow_a_move_as_one_step() {
    let uses = "v_mov_b32 v3, v1; v_mov_b32 v4, v0; s_waitcnt vmcnt(0); v_mov_b32 v5, v2";
    let early = format!("{FIRST}; {SECOND}; s_waitcnt vmcnt(1); {uses}");
    let late = format!(
        "{FIRST}; s_waitcnt vmcnt(0); {}",
        uses.replacen(';', &format!("; {SECOND};"), 1)
    );
    let read = "v_accvgpr_read_b32 v3, a0";
    for (before, part, keys, after) in [
        (early.clone(), SECOND, DOWN.to_owned(), late.clone()),
        (late, SECOND, UP.to_owned(), early.clone()),
        // A wait goes with the instruction that needs it.
        (
            early.clone(),
            "v3, v1",
            DOWN.to_owned(),
            format!(
                "{FIRST}; {SECOND}; v_mov_b32 v4, v0; s_waitcnt vmcnt(1); v_mov_b32 v3, v1; s_waitcnt vmcnt(0); v_mov_b32 v5, v2"
            ),
        ),
        // The other wait has nothing left to do.
        (
            early.clone(),
            "v5, v2",
            UP.repeat(2),
            format!(
                "{FIRST}; {SECOND}; s_waitcnt vmcnt(0); v_mov_b32 v5, v2; v_mov_b32 v3, v1; v_mov_b32 v4, v0"
            ),
        ),
        (
            format!(
                "v_mov_b32 v1, 0; s_nop 1; {MFMA}; s_mov_b32 s4, 0; s_mov_b32 s5, 0; s_nop 4; {read}; s_nop 3"
            ),
            "s4, 0",
            format!("Vj{DOWN}"),
            format!(
                "v_mov_b32 v1, 0; s_nop 1; {MFMA}; s_nop 6; {read}; s_mov_b32 s4, 0; s_mov_b32 s5, 0; s_nop 3"
            ),
        ),
    ] {
        let before = format!("{before}; s_endpgm");
        let (project, mut terminal) = open(&before, part, LARGE);
        // The save comes at once, and has to wait for the mending.
        terminal.press(&keys).press(SAVE);
        holds(&project, &terminal, &text_of(&format!("{after}; s_endpgm")));
        terminal.press("u").press(SAVE);
        holds(&project, &terminal, &text_of(&before));
    }
}

#[test]
fn a_move_stops_at_what_it_depends_on_and_says_so() {
    let body = "
        s_mov_b32 s6, s2; s_cbranch_scc1 top; top:; s_add_u32 s0, s0, 4; v_mov_b32 v3, v0; s_addc_u32 s1, s1, 0
        v_mov_b32 v4, v0; s_cmp_eq_u32 s6, 0; ds_write_b32 v0, v0; s_waitcnt lgkmcnt(0); s_barrier
        .set N, 4; ds_read_b32 v1, v0; v_mov_b32 v5, N; s_waitcnt lgkmcnt(0); s_cbranch_scc0 top; s_endpgm";
    for (part, key, message) in [
        (
            "s_cmp_eq",
            UP,
            "s_addc_u32 reads scc.*up past 1 instruction; room for ↑0 ↓5",
        ),
        ("ds_read", UP, "s_barrier: other waves rely"),
        ("v3, v0", UP, "it has a label"),
        ("v5, N", UP, "sets N"),
        ("v5, N", DOWN, "s_cbranch_scc0 ends the block"),
    ] {
        let (_project, mut terminal) = open(body, part, (160, 40));
        terminal
            .press(&key.repeat(3))
            .sees(&format!(r"stopped by line \d+: .*{message}"))
            .sees(r"⊘ *\d+");
    }
    let (_project, mut terminal) = open(body, "s_cbranch", LARGE);
    terminal
        .press(UP)
        .sees("a branch or its target cannot be moved");
    let (_project, mut terminal) = open(body, "v4, v0", LARGE);
    terminal
        .press(DOWN)
        .sees("dataflow same")
        .press(UP)
        .loses("unsaved");
}

#[test]
fn the_dataflow_is_compared_after_each_edit_and_its_lines_can_be_visited() {
    let body = "s_add_u32 s0, s0, 4; s_addc_u32 s1, s1, 0; s_cmp_eq_u32 s0, 0; s_cbranch_scc0 end; end:; s_endpgm";
    let (project, mut terminal) = open(body, "s_addc", (160, 40));
    terminal
        .press("ddp")
        .sees("dataflow differs")
        .sees("≠ 6 s_add_u32");
    terminal
        .press("gg=")
        .sees("s_addc_u32 at line 8 takes scc from s_cmp_eq_u32")
        .sees(" 8/")
        .press("]r")
        .sees(" 6/")
        .press("]r")
        .sees(" 7/");
    project.write("other.s", project.text("k.s"));
    terminal
        .press(SAVE)
        .loses("dataflow")
        .press(":against other.s\r")
        .sees(r"dataflow differs \(other\)");
    terminal.press("uu").sees(r"dataflow same \(other\)");
    terminal
        .press(":against head\r")
        .sees(r"dataflow unknown \(HEAD\)");
}

#[test]
fn the_waits_of_a_selection_are_recomputed_after_a_preview() {
    let body =
        format!("{FIRST}; {SECOND}; s_waitcnt vmcnt(0); v_mov_b32 v3, v1; s_nop 0; s_endpgm");
    let (project, mut terminal) = open(&body, "s_waitcnt", LARGE);
    terminal
        .press("VjgW")
        .sees(r"\+s_waitcnt vmcnt\(1\)")
        .press("a")
        .sees("1 wait loosened")
        .press(SAVE);
    holds(
        &project,
        &terminal,
        &text_of(&body.replace("vmcnt(0)", "vmcnt(1)")),
    );
    terminal.press("VgW").sees("no wait or nop was changed");
}
