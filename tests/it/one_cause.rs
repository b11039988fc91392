//! Many messages of the assembler with one cause are one finding.

use crate::project::Project;

/// The messages of the errors in a file of this text.
fn errors(target: &str, text: &str) -> Vec<String> {
    let project = Project::new();
    project.write("k.s", text);
    let ran = project.check(&["--dialect", "plain", "--arch", target]);
    let messages = ran.exits(1).each("diagnostics", "message");
    let texts = messages.iter().map(|message| message.as_str().unwrap());
    texts.map(str::to_owned).collect()
}

/// 64 lines that take turns among `lines`. `#` stands for the line's number.
fn many(lines: &[&str]) -> String {
    let mut text = String::new();
    for (number, line) in lines.iter().cycle().take(64).enumerate() {
        text += &line.replace('#', &number.to_string());
        text.push('\n');
    }
    text
}

#[test]
fn sixty_four_errors_of_one_cause_are_one_finding() {
    let uses_of_a_name = [
        "v_mov_b32 v[base+#], 0",
        "ds_read_b32 v0, v1 offset:base+#",
        ".if # > base\n.endif",
        "s_mov_b32 s[2*base], #",
    ];
    let unset = many(&uses_of_a_name);
    // A macro that can set any name must not make each use a cause of its own.
    let setter = ".macro default name\n\\name = 1\n.endm\ndefault other\n";
    let calls = many(&["m #"]);
    let masks = [
        "v_cmp_eq_u32 vcc, #, v0",
        "v_cndmask_b32 v#, v0, v1, s[2:3]",
    ];
    let cases = [
        ("gfx942", unset.clone(), "base is never set"),
        ("gfx942", format!("{setter}{unset}"), "absolute expression"),
        ("gfx942", many(&["load_tile #", "load_tile v#"]), "invalid"),
        ("gfx942", many(&[".clear #"]), "unknown directive"),
        ("gfx942", many(&["s_branch nowhere"]), "nowhere"),
        ("gfx942", ".rept 64\nv_bogus\n.endr\n".into(), "v_bogus"),
        (
            "gfx942",
            format!(".macro m n\nv_bogus\\n\n.endm\n{calls}"),
            "v_bogus0",
        ),
        ("gfx942", many(&["v_mov_b64 v[2*#+1:2*#+2], 0"]), "even"),
        ("gfx1100", many(&masks), "wave64"),
    ];
    for (target, text, cause) in cases {
        let errors = errors(target, &text);
        let [error] = errors.as_slice() else {
            panic!("{errors:#?}");
        };
        assert!(error.contains(cause), "{error}");
        assert!(error.ends_with("(and in 63 more places)"), "{error}");
    }
}

#[test]
fn what_follows_a_missing_include_counts_towards_it() {
    let uses = many(&["macro_# v0", "v_mov_b32 v[name_#], 0"]);
    let errors = errors("gfx942", &format!("v_bogus\n.include \"lost.inc\"\n{uses}"));
    assert_eq!(errors.len(), 2, "{errors:#?}");
    assert!(errors[1].contains("lost.inc") && errors[1].ends_with("64 more places)"));
}

#[test]
fn other_causes_keep_their_own_findings() {
    let masks = many(&["v_cmp_eq_u32 vcc, #, v0"]);
    let others =
        "v_bogus\ns_bogus\nv_mov_b32 v[first], 0\nv_mov_b32 v[second], 0\ns_mov_b32 v0, 0\n";
    let errors = errors("gfx1100", &format!("{masks}{others}"));
    let folded = errors.iter().filter(|error| error.contains("more place"));
    assert_eq!((errors.len(), folded.count()), (6, 1), "{errors:#?}");
}

#[test]
fn a_name_is_followed_through_the_names_that_are_set_from_it() {
    let uses = many(&["s_mov_b32 s[derived], #", "v_mov_b32 v[base], #"]);
    let errors = errors("gfx942", &format!("derived = base * 2\n{uses}"));
    assert_eq!(errors.len(), 1, "{errors:#?}");
    assert!(errors[0].contains("base is never set"), "{errors:#?}");
}
