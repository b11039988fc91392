use crate::project::{Project, kernel};

/// The changed lines between two bodies.
fn changes(old: &str, new: &str) -> Vec<String> {
    let project = Project::new();
    project.write("a.s", kernel("a").replace("  s_endpgm", old));
    project.write("b.s", kernel("b").replace("  s_endpgm", new));
    let shown = project.run(&["diff", "a.s", "b.s"]).stdout;
    shown
        .lines()
        .filter(|line| line.starts_with(['+', '-']))
        .map(|line| line.split("  //").next().unwrap().to_owned())
        .collect()
}

#[test]
fn one_inserted_instruction_is_one_line_and_a_stale_branch_shows() {
    let far = "s_getpc_b64 s[0:1]\ns_add_i32 s2, end, 4\ns_add_u32 s0, s0, s2\n\
        s_addc_u32 s1, s1, 0\ns_setpc_b64 s[0:1]";
    let body = format!(
        "s_cbranch_scc0 end\n{far}\ns_nop 0\nmiddle:\ns_nop 0\ns_cbranch_scc1 middle\nend:\n\
         s_endpgm"
    );
    assert_eq!(changes(&body, &body), [""; 0]);
    for (before, after) in [
        ("middle:", "s_nop 0\nmiddle:"),
        ("middle:", "middle:\ns_nop 0"),
        ("end:", "end:\ns_nop 0"),
        ("end:", "s_nop 0\nend:"),
    ] {
        assert_eq!(
            changes(&body, &body.replace(before, after)),
            ["+ s_nop 0"],
            "{after}"
        );
    }
    let raw = "s_branch 2\ns_mov_b32 s0, 1\ns_mov_b32 s0, 2\ns_endpgm";
    let stale = changes(
        raw,
        &raw.replace("s_mov_b32 s0, 1", "s_nop 5\ns_mov_b32 s0, 1"),
    );
    assert!(
        stale.len() == 3
            && stale[0].starts_with("- s_branch")
            && stale[1].starts_with("+ s_branch"),
        "{stale:?}"
    );
    assert_eq!(
        changes(&body, &body.replace("s2, end", "s2, middle")).len(),
        2
    );
}
