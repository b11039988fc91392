//! Which fixes are safe, where their lines go, and when the workbench applies them.

use crate::code::wrapped;
use crate::editing::{SAVE, holds, open_at};
use crate::project::{Project, kernel, line_of};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const WAIT: &str = "s_waitcnt lgkmcnt(0)";
const LOAD: &str = "ds_read_b32 v4, v0";
const READ: &str = "v_add_f32 v5, v4, v4";

fn project_of(target: &str, body: &str) -> Project {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    project.write("k.s", wrapped("k", target, &format!("{body}\ns_endpgm")));
    project
}

#[test]
fn a_wait_that_may_hide_a_swap_is_left_to_the_author() {
    let refill = "global_load_dword v4, v0, s[0:1]";
    let second = "global_load_dword v6, v0, s[0:1] offset:4";
    for body in [
        // The earlier value was loaded, computed or passed in, and nothing has read it.
        format!("{LOAD}\n{WAIT}\n{LOAD} offset:256\n{READ}"),
        format!("v_mov_b32 v4, 1\n{LOAD}\n{READ}"),
        format!("v_mov_b32 v4, 1\nds_read_u16_d16 v4, v0\n{READ}"),
        format!("v_mov_b32 v4, 1\n{LOAD}\nv_mov_b32 v4, 2"),
        "s_load_dword s2, s[0:1], 0\ns_mov_b32 s4, s2".to_owned(),
        format!(
            "{refill}\nagain:\ns_waitcnt vmcnt(0)\n{refill}\nds_write_b32 v0, v4\n\
             s_cbranch_scc0 again"
        ),
        // The second store is swapped with its refill, and only the first one's count shows it.
        format!(
            "{refill}\n{second}\nagain:\ns_waitcnt vmcnt(1)\nds_write_b32 v0, v4\n\
             s_waitcnt vmcnt(0)\n{second}\ns_waitcnt vmcnt(0)\n{refill}\nds_write_b32 v0, v6\n\
             s_cbranch_scc0 again"
        ),
        // The last of its readers has slipped below the refill.
        format!("{LOAD}\n{WAIT}\n{READ}\n{LOAD} offset:256\n{READ}\n{WAIT}\n{READ}"),
        format!(
            "s_load_dwordx2 s[0:1], s[0:1], 0\ns_load_dword s4, s[0:1], 8\n{WAIT}\ns_mov_b32 s5, s0"
        ),
        // The register is cleared after its load.
        format!("{LOAD}\nv_mov_b32 v4, 0\n{WAIT}\n{READ}"),
        // Wait states settle the order as a wait does.
        "v_mov_b32 v4, 1\ns_nop 4\nv_mov_b32 v4, 2\nv_mov_b32_dpp v5, v4 row_shl:1".to_owned(),
    ] {
        let project = project_of("gfx942", &body);
        let before = project.text("k.s");
        project
            .run(&["check", "--fix"])
            .exits(1)
            .says("above")
            .says("1 can be mended only with --fix --change-meaning");
        assert_eq!(project.text("k.s"), before);
        project
            .run(&["check", "--fix", "--change-meaning"])
            .exits(0);
    }
}

#[test]
fn a_deleted_or_weakened_wait_comes_back_where_only_the_loaded_value_makes_sense() {
    for body in [
        format!("{LOAD}\n{WAIT}\n{READ}"),
        format!("v_mov_b32 v4, v0\nds_read_b32 v4, v4\n{WAIT}\n{READ}"),
        format!("again:\n{LOAD}\n{WAIT}\n{READ}\n{READ}\ns_cbranch_scc0 again"),
        format!("{LOAD}\nagain:\n{WAIT}\n{READ}\n{LOAD}\ns_cbranch_scc0 again"),
        format!("{LOAD}\n{WAIT}\nv_mov_b32 v4, 0\n{READ}"),
        // The register is put to another use, with some lanes off.
        format!(
            "s_mov_b64 exec, 1\nagain:\n{LOAD}\n{WAIT}\n{READ}\ns_waitcnt lgkmcnt(2)\n\
             v_mov_b32 v4, 0\n{READ}\ns_cbranch_scc0 again"
        ),
        // The last trip has nothing to prefetch.
        format!(
            "{LOAD}\nagain:\n{WAIT}\n{READ}\ns_waitcnt lgkmcnt(2)\ns_cbranch_vccz last\n{LOAD}\n\
             last:\ns_cbranch_scc0 again"
        ),
    ] {
        for faulty in [
            body.replace(&format!("{WAIT}\n"), ""),
            body.replace("cnt(0)", "cnt(1)"),
        ] {
            let project = project_of("gfx942", &faulty);
            project.run(&["check", "--fix"]).exits(0);
            assert_eq!(project.text("k.s"), project_of("gfx942", &body).text("k.s"));
        }
    }
}

#[test]
fn a_safe_fix_does_not_bring_an_unsafe_one_of_the_same_pattern_along() {
    let sound: String = (10..15)
        .map(|n| format!("ds_read_b32 v{n}, v0\nv_add_f32 v5, v{n}, v{n}\n"))
        .collect();
    let project = project_of("gfx942", &format!("{sound}v_mov_b32 v4, 1\n{LOAD}\n{READ}"));
    project.run(&["check", "--fix"]).exits(1);
    assert_eq!(project.text("k.s").matches(WAIT).count(), 5);
    assert!(project.text("k.s").contains(&format!("{LOAD}\n{READ}")));
}

#[test]
fn a_fix_leaves_a_suppression_with_its_line() {
    for comment in [
        "// wavebench: allow(register-count)",
        "/* on purpose\n* wavebench: allow(register-count) */",
    ] {
        let project = project_of("gfx942", &format!("{LOAD}\n{comment}\nv_mov_b32 v200, v4"));
        project.run(&["check", "--fix"]).exits(0);
        assert!(
            project
                .text("k.s")
                .contains(&format!("{LOAD}\n{WAIT}\n{comment}\nv_mov_b32 v200"))
        );
    }
}

#[test]
fn blanks_and_letter_case_do_not_stand_in_the_way_of_a_fix() {
    let mfma = "v_mfma_f32_16x16x16_f16\tacc[0:3], v[4:5], v[4:5], 0";
    let result = "v_accvgpr_read_b32 v1, a0";
    for (target, faulty, mended) in [
        (
            "gfx942",
            format!("{LOAD}\n{mfma}"),
            format!("{LOAD}\n{WAIT}\n{mfma}"),
        ),
        (
            "gfx942",
            format!("{LOAD}\nV_MOV_B32 v5, v4"),
            format!("{LOAD}\n{WAIT}\nV_MOV_B32 v5, v4"),
        ),
        (
            "gfx942",
            format!("{mfma}\nS_NOP\t 1\n{result}"),
            format!("{mfma}\nS_NOP\t 6\n{result}"),
        ),
        (
            "gfx1201",
            format!("{LOAD}\ns_wait_dscnt\t1\n{READ}"),
            format!("{LOAD}\ns_wait_dscnt\t0\n{READ}"),
        ),
    ] {
        let project = project_of(target, &faulty);
        project.run(&["check", "--fix"]).exits(0);
        assert_eq!(project.text("k.s"), project_of(target, &mended).text("k.s"));
    }
}

#[test]
fn code_is_inserted_under_a_branch_only_if_that_follows_a_label() {
    for (branch, status) in [
        ("s_cbranch_scc1 end", 0),
        ("S_CBRANCH_SCC1\t1f", 0),
        (".LONG 0xbf850003", 1),
        ("s_cbranch_scc1 3", 1),
        (".set there, here+12\ns_cbranch_scc1 there", 1),
        (".set .Lskip, 3\ns_cbranch_scc1 .Lskip", 1),
    ] {
        let project = project_of(
            "gfx942",
            &format!("{branch}\nhere:\n{LOAD}\n{READ}\n1:\nend:"),
        );
        project.run(&["check", "--fix"]).exits(status);
        assert_eq!(project.text("k.s").contains(WAIT), status == 0, "{branch}");
    }
}

#[test]
fn the_fix_key_acts_only_on_the_cursors_line_or_in_the_problems_pane() {
    let faulty = kernel("k").replace("s_nop 3", "s_nop 1");
    let project = Project::new();
    project.write("k.s", &faulty);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("gfx942 needs")
        .press("a")
        .sees("go to its line or to the Problems pane");
    terminal
        .press("\r")
        .press(r"\a")
        .sees("there is no fix here");
    terminal
        .click("31:3")
        .sees("a fix")
        .press("a")
        .loses("gfx942 needs")
        .press(SAVE);
    holds(&project, &terminal, &kernel("k"));
}

#[test]
fn a_change_of_meaning_is_previewed() {
    let old = kernel("k").replace("gfx942", "gfx941");
    let (project, mut terminal) = open_at(&old, line_of(&old, "gfx941") as usize);
    terminal
        .sees("a fix")
        .press(r"\a")
        .sees("may change what the kernel means")
        .sees(r"\+.amdgcn_target.*gfx942");
    terminal.press("\r").loses("may change").loses("unsaved");
    terminal
        .press(r"\a")
        .sees("may change")
        .press("a")
        .sees("unsaved")
        .press(SAVE);
    holds(&project, &terminal, &kernel("k"));
}

#[test]
fn triage_groups_the_folders_findings_and_fixes_a_rule_in_the_saved_kernels() {
    let with_chore = |name: &str, value: &str| {
        kernel(name).replace(
            "  WavefrontSize",
            &format!("  NoReject: {value}\n  WavefrontSize"),
        )
    };
    let racy = kernel("racy").replace("  s_waitcnt vmcnt(0)\n", "");
    let project = Project::new();
    for name in ["edited", "first", "second"] {
        project.write(&format!("{name}.s"), with_chore(name, "1"));
    }
    project.write("racy.s", &racy);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✗ 1  ~ 3")
        .sees("~ first")
        .sees("▶~ edited")
        .press("\r")
        .sees("┏ Assembly");
    terminal.press("o// A remark").escape();
    terminal
        .press("!")
        .sees(r"▶✗ missing-wait +1 in 1 kernel")
        .sees(r"~ integer-for-boolean +3 in 3 kernels +3 fixable")
        .press("ja")
        .sees("2 findings in 2 kernels")
        .sees("Left out: 1 kernel")
        .press("a")
        .sees("fixed 2 findings in 2 files")
        .sees(r"integer-for-boolean +1 in 1 kernel");
    assert_eq!(project.text("first.s"), with_chore("first", "true"));
    assert_eq!(project.text("edited.s"), with_chore("edited", "1"));
    assert_eq!(project.text("racy.s"), racy);

    let line = crate::project::line_of(&racy, "ds_write");
    terminal
        .press("k\r")
        .sees(&format!("▶✗ racy +gfx942 +{line} .*still loading"))
        .press("\r")
        .sees(&format!("racy  code .* {line}/"));
}
