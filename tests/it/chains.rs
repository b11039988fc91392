//! A finding in a macro or an included file names its real line, and the way that led there.

use crate::project::{Project, kernel, line_of};

const WAIT: &str = "  s_waitcnt vmcnt(0)\n";
/// Each stands for `FAULT`. The assembler refuses the first, and a rule finds the second.
const FAULTS: [&str; 2] = ["v_bogus v2", "v_mov_b32 v2, 0"];

struct Case {
    /// This stands before the kernel's wait. Its last line with `go` leads to the fault.
    lines: &'static str,
    files: &'static [(&'static str, &'static str)],
    /// The places in the files, from the fault outwards.
    chain: &'static [&'static str],
}

const CASES: &[Case] = &[
    Case {
        lines: ".include \"a.inc\" // go",
        files: &[
            ("a.inc", "s_nop 0\n.include \"b.inc\"\n"),
            ("b.inc", "\n\n\tFAULT\n"),
        ],
        chain: &["b.inc:3", "a.inc:2"],
    },
    Case {
        lines: ".include \"a.inc\"\nlabel:\t.outer // go",
        files: &[(
            "a.inc",
            ".macro calm\ns_nop 0\n.endm\n.macro .inner\ncalm\nFAULT\n.endm\n\
             .macro .outer\ncalm\n.rept 1\n/* two\nlines */\n\
             .irp x, 1\n\t.inner\n.endr\n.endr\n.endm\n",
        )],
        chain: &["a.inc:6", "a.inc:14", "a.inc:13", "a.inc:10"],
    },
    Case {
        lines: ".include \"a.inc\"\ntake b // go",
        files: &[
            (
                "a.inc",
                ".macro take name\n.include \"\\name\\().inc\"\n.endm\n",
            ),
            ("b.inc", "s_nop 0\nFAULT\n"),
        ],
        chain: &["b.inc:2", "a.inc:2"],
    },
    Case {
        lines: ".include \"a.inc\"\n.rodata\nouter // go",
        files: &[(
            "a.inc",
            ".macro away\n.rodata\n.exitm\n.endm\n.macro back\n.text\nFAULT\n.endm\n\
             .macro outer\n.text\naway\nback\n.endm\n",
        )],
        chain: &["a.inc:7", "a.inc:12"],
    },
    Case {
        lines: ".include \"a.inc\"\ndown 3 // go",
        files: &[(
            "a.inc",
            ".if 0\n.macro down n\ns_nop 1\ns_nop 1\ns_nop 1\ns_nop 1\n.endm\n.else\n\
             .macro down n\n.if \\n\ndown \\n-1\n.else\nFAULT\n.endif\n.endm\n.endif\n",
        )],
        chain: &["a.inc:13", "a.inc:11"],
    },
];

/// The line of the only finding, and its related places in the included files.
fn places(project: &Project, toolchain: &str) -> (u64, Vec<String>) {
    let json = project.check(&["--toolchain", toolchain]).json();
    let [finding] = json["diagnostics"].as_array().unwrap().as_slice() else {
        panic!("{json:#}");
    };
    let mut chain = Vec::new();
    for related in finding["related"].as_array().unwrap() {
        let file = related["file"].as_str().unwrap();
        if file.ends_with(".inc") {
            chain.push(format!("{file}:{}", related["line"]));
        }
    }
    (finding["line"].as_u64().unwrap(), chain)
}

fn assert_chains_are_whole(project: &Project, toolchain: &str) {
    for case in CASES {
        let text = kernel("k").replace(WAIT, &format!("{}\n{WAIT}", case.lines));
        project.write("k.s", &text);
        for fault in FAULTS {
            for (name, content) in case.files {
                project.write(name, content.replace("FAULT", fault));
            }
            let (line, chain) = places(project, toolchain);
            assert_eq!(chain, case.chain, "{fault} after {}", case.lines);
            assert_eq!(line, line_of(&text, "// go"), "{fault}");
        }
    }

    // The assembler misses a label only after the last line.
    let text = kernel("k").replace(WAIT, &format!("{}\n{WAIT}", CASES[0].lines));
    project.write("k.s", &text);
    project.write("a.inc", "\n.include \"b.inc\"\n");
    for content in [
        "\ns_branch nowhere\n",
        ".macro m\ns_branch nowhere\n.endm\nm\n",
    ] {
        project.write("b.inc", content);
        let (line, chain) = places(project, toolchain);
        assert_eq!(chain, ["b.inc:2", "a.inc:2"]);
        assert_eq!(line, line_of(&text, "// go"));
    }
}

#[test]
fn the_chain_is_whole() {
    assert_chains_are_whole(&Project::new(), "builtin");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_the_chain_is_whole_with_clang() {
    for toolchain in ["clang-19", "clang-22"] {
        assert_chains_are_whole(&crate::external::project(), toolchain);
    }
}

#[test]
fn a_macro_that_is_named_like_a_directive_counts_at_its_call() {
    let project = Project::new();
    let text = include_str!("../fixtures/inputs/dot_macro.s");
    project.write("baseline.s", text);
    project.write("clear.inc", include_str!("../fixtures/inputs/clear.inc"));
    assert_eq!(
        places(&project, "builtin"),
        (21, vec!["clear.inc:2".into()])
    );
    let concise = project.run(&["check", "--format", "concise"]);
    concise
        .says("baseline.s:21:3")
        .says("(written at clear.inc:2:3)");
}
