//! Files and names as people save them, and as nobody should.

use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

fn without_wait() -> String {
    kernel("k").replace("  s_waitcnt vmcnt(0)\n", "")
}

/// What `check`, `analyze` and `build` make of one file.
fn results(project: &Project, path: &str) -> (Vec<serde_json::Value>, serde_json::Value, Vec<u8>) {
    let checked = project.check(&["--", path]).exits(1);
    let analysed = project
        .run(&["analyze", "--format", "json", "--", path])
        .exits(0)
        .json();
    project.build(&["--", path]).exits(0);
    let findings = ["rule", "line", "message"]
        .map(|field| checked.each("diagnostics", field))
        .concat();
    (
        findings,
        analysed["kernels"][0]["loops"].clone(),
        project.library("gfx942"),
    )
}

#[test]
fn each_gives_the_clean_files_result() {
    let project = Project::new();
    let clean = without_wait();
    project.write("k.s", &clean);
    let right = results(&project, "k.s");
    let (code, rest) = clean.split_at(clean.find(".amdgpu_metadata").unwrap());
    let variants = [
        ("crlf/k.s", clean.replace('\n', "\r\n")),
        (
            "tabs/k.s",
            code.replace("  ", "\t").replace(", ", ",\t") + rest,
        ),
        (
            "trailing/k.s",
            code.replace('\n', " \t\n")
                + &rest
                    .replace('\n', "  \n")
                    .replace("---  ", "---")
                    .replace("...  ", "..."),
        ),
        ("comments/k.s", clean.replace("// ", "// größer ≥ 行列 🙂 ")),
        ("unended/k.s", clean.trim_end().to_owned()),
        ("Mes données/déjà vu/k.s", clean.clone()),
        ("-o/k.s", clean.clone()),
        ("@list/k.s", clean.clone()),
    ];
    for (path, text) in variants {
        project.write(path, text);
        assert!(results(&project, path) == right, "{path}");
    }
    std::fs::create_dir(project.path("links")).unwrap();
    std::os::unix::fs::symlink("../k.s", project.path("links/k.s")).unwrap();
    std::os::unix::fs::symlink("crlf", project.path("linked folder")).unwrap();
    assert!(results(&project, "links") == right && results(&project, "linked folder") == right);
    project.write("-k.s", &clean);
    project.build(&["--", "-k.s"]).exits(0);
    assert_eq!(project.library("gfx942"), right.2);
}

#[test]
fn escape_sequences_in_a_name_a_file_or_a_tools_output_stay_text() {
    const TITLE: &str = "\x1b]0;evil\x07\u{9b}31m";
    let project = Project::new();
    let name = format!("k{TITLE}.s");
    project.write(
        &name,
        without_wait().replace("offset:512", &format!("offset:512 // {TITLE}")),
    );
    project.write(
        "z.s",
        kernel("z").replace("s_barrier", &format!(".error \"{TITLE}\"")),
    );
    project.fake_clang(
        "clang",
        "gfx942",
        &format!("echo 'error: {TITLE}' >&2; exit 1"),
    );
    let is_harmless = |terminal: &Terminal| {
        let received = terminal.received();
        assert!(
            received.contains("evil")
                && !received.contains("\x1b]0")
                && !received.contains(['\x07', '\u{9b}']),
            "{received:?}"
        );
    };
    let commands = [
        &["check"][..],
        &["check", "--format", "concise"],
        &["check", "--format", "json"],
        &["check", "--format", "github"],
        &["list"],
        &["build", "--out", "out", "-v", "--toolchain", "clang"],
        &["inspect", &name],
        &["rename", &name, "k", "--dry-run"],
        &["lift", &name],
        &["client", "results", &name],
        &["check", &format!("--evil{TITLE}")],
    ];
    for words in commands {
        let mut terminal = Terminal::spawn(&project.command(words), LARGE);
        terminal.ends();

        is_harmless(&terminal);
    }
    let mut terminal = Terminal::open(&project, &["--toolchain", "clang"], LARGE);
    terminal
        .sees("512 //.*evil")
        .press("5")
        .sees("error: .*evil")
        .press("q")
        .ends_with(0);
    is_harmless(&terminal);
}
