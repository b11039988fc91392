//! LLVM reads its generic directives and all mnemonics in any letter case, so a finding must not
//! depend on that.

use crate::code::wrapped;
use crate::project::{Project, line_of};

/// Each body has one finding, on the line of `HERE`. The words in braces are tried in both cases.
const BODIES: [&str; 7] = [
    "s_nop 0\n{.long} 0x7FC60280 // HERE",
    "{.long} 0xBF800000\n{.long} 0xBF800000\n{.long} 0x7FC60280 // HERE",
    "{.macro} m\n{v_mov_b32} v227, 0\n.endm\ns_nop 0\nm // HERE",
    "{.rept} 2\ns_nop 0\nv_bogus // HERE\n.endr",
    "{.if} 0\ns_nop 0\n{.else}\n{v_mov_b32} v227, 0 // HERE\n{.endif}",
    "s_nop 0\n{.include} \"high.inc\" // HERE",
    "{.set} a, nowhere\ns_mov_b32 s4, nowhere // HERE",
];

#[test]
fn findings_are_the_same_in_upper_case() {
    let braces = regex::Regex::new(r"\{(.*?)\}").unwrap();
    let project = Project::new();
    project.write("high.inc", "v_mov_b32 v227, 0\n");
    for body in BODIES {
        let lower = braces.replace_all(body, "$1");
        let upper = braces.replace_all(body, |word: &regex::Captures<'_>| word[1].to_uppercase());
        let [lower, upper] = [lower, upper].map(|body| {
            let text = wrapped("k", "gfx942", &format!("{body}\ns_endpgm"));
            project.write("k.s", &text);
            let ran = project.check(&["--dialect", "plain"]).exits(1);
            assert_eq!(
                ran.each("diagnostics", "line"),
                [line_of(&text, "HERE")],
                "{body}"
            );
            ran.each("diagnostics", "message")
        });
        assert_eq!(lower, upper);
    }
}

#[test]
fn a_change_to_a_file_that_is_included_in_upper_case_is_seen() {
    let project = Project::new();
    project.write(
        "k.s",
        wrapped("k", "gfx942", ".INCLUDE \"body.inc\"\ns_endpgm"),
    );
    project.write("body.inc", "s_nop 0\n");
    project.check(&["--dialect", "plain"]).exits(0);
    project.write("body.inc", "v_bogus v0\n");
    project
        .check(&["--dialect", "plain"])
        .exits(1)
        .says("invalid instruction");
}
