//! `lift` labels each distance that is a number, or warns of it, however it is spelled.

use crate::code::wrapped;
use crate::project::{Project, Ran, line_of};

/// What follows each branch. The target is 8 bytes on.
const REST: &str = "here:\ns_nop 1\ns_nop 2\ns_nop 3\nlast:\ns_endpgm";

fn lift(body: &str) -> (Project, Ran) {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    project.write("k.s", wrapped("k", "gfx942", body));
    let ran = project.run(&["lift", "-i", "k.s"]).exits(0);
    (project, ran)
}

/// `diff` compares branches by the instruction that they land on.
#[track_caller]
fn assert_target_is_kept(project: &Project) {
    let lifted = project.text("k.s");
    project.write("old.s", &lifted);
    for line in ["s_nop 1\n", "s_nop 2\n"] {
        project.write("k.s", lifted.replace(line, &format!("s_nop 9\n{line}")));
        project
            .run(&["diff", "old.s", "k.s"])
            .says("0 removed, 1 added");
    }
}

#[test]
fn a_number_gets_a_label_in_every_spelling() {
    for branch in [
        "s_cbranch_scc1 2",
        ".long 0xbf850000+2",
        ".LONG 0xbf850002",
        ".short 2, 0xbf85",
        ".set SKIP, 2\ns_cbranch_scc1 SKIP",
        ".set there, last-4\ns_cbranch_scc1 there",
        ".set there, here+8\ns_cbranch_scc1 there",
    ] {
        let (project, ran) = lift(&format!("{branch}\n{REST}"));
        assert!(!ran.stderr.contains("warning"), "{ran:?}");
        let lifted = project.text("k.s");
        assert!(
            lifted.contains("s_cbranch_scc1 L_000C\n") && lifted.contains("L_000C:\ns_nop 3"),
            "{lifted}"
        );
        assert_target_is_kept(&project);
    }
}

#[test]
fn a_backward_branch_and_an_address_get_labels_too() {
    let jump =
        "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, FAR\ns_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]";
    let filler = "s_nop 0\n".repeat(20);
    for body in [
        ".set BACK, -4\ns_nop 0\ns_nop 1\ns_nop 2\ns_cbranch_scc1 BACK\ns_endpgm".to_owned(),
        format!(".set FAR, 104\n{jump}\n{filler}{REST}"),
    ] {
        let (project, _) = lift(&body);
        assert!(project.text("k.s").contains("\nL_00"));
        assert_target_is_kept(&project);
    }
}

#[test]
fn a_number_that_cannot_be_given_a_label_is_warned_of() {
    for branch in [
        ".macro skip n\ns_cbranch_scc1 \\n\n.endm\nskip 2 // HERE",
        ".rept 2\ns_cbranch_scc1 2 // HERE\n.endr",
        ".long 0xbf850000+2, 0xbf800000 // HERE",
        "s_cbranch_scc1 1 // HERE\n.rept 2\ns_nop 0\n.endr",
    ] {
        let (project, ran) = lift(&format!("{branch}\n{REST}"));
        ran.says(&format!(
            "the branch on line {} keeps a number",
            line_of(&project.text("k.s"), "HERE")
        ));
    }
    let (_, ran) = lift(&format!("s_cbranch_scc1 last\n{REST}\n.org 20"));
    ran.says("only plain .long words were searched");
}

#[test]
fn a_distance_that_follows_a_label_is_left_alone() {
    for branch in [
        "s_cbranch_scc1  last",
        "s_cbranch_scc1 1f\ns_nop 0\n1:\ns_nop 0\ns_cbranch_scc0 1b",
        ".macro go to\ns_cbranch_scc1 \\to\n.endm\ngo last",
        ".macro skip\ns_cbranch_scc1 .L\\@\ns_nop 0\n.L\\@:\n.endm\nskip\nskip",
        "s_cbranch_scc1 .Lidle\ns_nop 0\n.Lidle:\n.p2align 3",
        "s_cbranch_scc1 .Lbusy\ns_nop 0\n.Lbusy:\n.p2align 5",
        ".long 0xbf850000 + (last - here) / 4",
    ] {
        let body = format!("{branch}\n{REST}");
        let (project, ran) = lift(&body);
        assert!(!ran.stderr.contains("warning"), "{ran:?}");
        assert_eq!(project.text("k.s"), wrapped("k", "gfx942", &body));
    }
}

#[test]
fn a_label_goes_above_a_suppression() {
    for target in ["v_mov_b32 v200, 0", ".long 0x7F900280"] {
        let (project, _) = lift(&format!(
            "s_cbranch_scc1 0\n// wavebench: allow(register-count)\n{target}\ns_endpgm"
        ));
        assert!(project.text("k.s").contains("L_0004:\n// wavebench"));
        project.run(&["check"]).exits(0);
    }
}
