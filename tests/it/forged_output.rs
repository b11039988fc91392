//! Text from a file, or a file's name, must not give commands to the CI runner that reads our
//! output.

use crate::project::{Project, kernel};

/// What GitHub's runner would obey.
fn commands(output: &str) -> Vec<&str> {
    output
        .lines()
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

fn forging_project() -> Project {
    let project = Project::new();
    let text = kernel("k").replace(
        "  WavefrontSize",
        "  \"x\\n::error::a ##[error]b\": 1\n  WavefrontSize",
    );
    project.write("::error::c\n::error::d.s", text);
    project
}

#[test]
fn findings_and_tables_hold_no_commands() {
    let project = forging_project();
    for arguments in [&["check"][..], &["check", "--format", "concise"], &["list"]] {
        let ran = project.run(arguments);
        assert!(ran.stdout.contains("error::d"), "{ran:?}");
        assert_eq!(commands(&ran.stdout), [""; 0]);
    }
}

#[test]
fn each_finding_is_one_annotation() {
    let project = forging_project();
    let findings = project.check(&[]).each("diagnostics", "rule").len();
    let output = project
        .run(&["check", "--format", "github"])
        .exits(1)
        .stdout;
    assert_eq!(output.lines().count(), findings);
    assert!(
        output
            .lines()
            .all(|line| line.contains(" file=%3A%3Aerror%3A%3Ac%0A")),
        "{output}"
    );
}

#[test]
fn json_and_errors_hold_no_commands() {
    let project = forging_project();
    let ran = project.check(&[]);
    assert!(ran.json().to_string().contains("##[error]"));
    assert_eq!(commands(&ran.stdout), [""; 0]);
    project.write("wavebench.toml", r#"dialect = "x\n::warning::forged""#);
    let ran = project
        .run(&["check", "--format", "github"])
        .exits(2)
        .says("forged");
    assert_eq!(commands(&ran.stderr), [""; 0]);
}
