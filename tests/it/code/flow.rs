use super::{ALL, BEFORE_GFX12, CDNA, assert_cases, wrapped};
use crate::project::{Project, line_of};

#[test]
fn reachable_words_and_branch_targets() {
    assert_cases(&[
        (ALL, "s_endpgm\n.long 0xffffffff"),
        (
            ALL,
            "s_cbranch_scc0 bad\ns_endpgm\nbad:\n\
             .long 0xffffffff // <- error invalid-instruction: 0xFFFFFFFF is reached",
        ),
        (
            ALL,
            "s_branch 1 // <- error branch-target: 4 bytes into the s_mov_b32\n\
             s_mov_b32 s4, 0x12345\ns_endpgm",
        ),
        (
            ALL,
            "s_cbranch_scc0 900 // <- error branch-target: past the end\ns_endpgm",
        ),
        (
            ALL,
            "s_cbranch_scc0 -9 // <- error branch-target: 32 bytes before the start\ns_endpgm",
        ),
        (
            ALL,
            "s_cbranch_scc0 on\ns_endpgm\non:\n\
             s_mov_b32 s4, 0 // <- error runs-off-end: s_endpgm is missing",
        ),
        (
            ALL,
            "s_load_dwordx2 s[4:5], s[0:1], 0\ns_waitcnt lgkmcnt(0)\n\
             s_setpc_b64 s[4:5] // <- note not-checked: is not known",
        ),
    ]);
}

#[test]
fn long_branches_and_calls_are_followed() {
    let jump = |how: &str| {
        format!(
            "s_getpc_b64 s[4:5]\nbase:\ns_add_u32 s4, s4, far-base\ns_addc_u32 s5, s5, 0\n{how}\n"
        )
    };
    let far = "far:\n.long 0xffffffff // <- error invalid-instruction: is reached";
    let load = "global_load_dword v1, v0, s[0:1]\n";
    let call = jump("s_swappc_b64 s[6:7], s[4:5]");
    assert_cases(&[
        (
            ALL,
            &format!("{}s_endpgm\n{far}", jump("s_setpc_b64 s[4:5]")),
        ),
        (
            ALL,
            &format!(
                "{load}{call}s_endpgm\nfar:\n\
                 v_mov_b32 v2, v1 // <- error missing-wait: v1 is read\ns_setpc_b64 s[6:7]"
            ),
        ),
        (
            ALL,
            &format!(
                "{load}{call}v_mov_b32 v2, v1 // <- error missing-wait: v1 is read\ns_endpgm\n\
                 far:\ns_setpc_b64 s[6:7]"
            ),
        ),
        (
            BEFORE_GFX12,
            &format!(
                "{load}{call}v_mov_b32 v2, v1\ns_endpgm\nfar:\ns_waitcnt vmcnt(0)\n\
                 s_setpc_b64 s[6:7]"
            ),
        ),
        (
            CDNA,
            "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 16\ns_addc_u32 s5, s5, 0\n\
             s_setpc_b64 s[4:5] // <- error branch-target: inside\ns_mov_b32 s4, 0x12345\ns_endpgm",
        ),
    ]);
}

#[test]
fn a_finding_in_a_macro_or_an_include_has_both_lines() {
    let project = Project::new();
    let include = "// reads too early\n\
        .macro fetch register\n  ds_read_b32 \\register, v0\n  v_mov_b32 v9, \\register\n.endm\n";
    let text = wrapped(
        "k",
        "gfx942",
        ".include \"fetch.inc\"\ns_nop 0\nfetch v1\ns_endpgm",
    );
    project.write("fetch.inc", include);
    project.write("k.s", &text);
    let found = &project.check(&["--dialect", "plain"]).exits(1).json()["diagnostics"][0];
    assert_eq!(found["line"], line_of(&text, "fetch v1"));
    assert_eq!(found["related"][0]["file"], "fetch.inc");
    assert_eq!(found["related"][0]["line"], 4);
}

#[test]
fn repeats_of_one_cause_are_one_finding() {
    let early = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n";
    let first = early.replace(
        "v2, v1",
        "v2, v1 // <- error missing-wait: and in 5 more places",
    );
    assert_cases(&[
        (CDNA, &format!("{first}{}s_endpgm", early.repeat(5))),
        (
            ALL,
            "ds_read_b64 v[2:3], v0\nv_mov_b32 v4, v2 // <- error missing-wait: v[2:3]\n\
             v_mov_b32 v5, v3\ns_endpgm",
        ),
    ]);
}
