//! `check` before a commit: the index, the user's policy, fixes and the formats for CI.

use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, kernel, line_of};

fn without_wait(name: &str) -> String {
    kernel(name).replace("  s_waitcnt vmcnt(0)\n", "")
}

#[test]
fn settings_and_comments_decide_what_is_reported() {
    let project = Project::new();
    let severities = |text: &str, settings: &str| {
        project.write("k.s", text);
        project.write("wavebench.toml", settings);
        project.check(&[]).each("diagnostics", "severity")
    };
    let text = without_wait("k");
    assert_eq!(
        severities(&text, "[rules]\nmissing-wait = 'warning'"),
        ["warning"]
    );
    project.check(&["--strict"]).exits(1);
    assert!(severities(&text, "[rules]\nmissing-wait = 'off'").is_empty());
    assert!(
        severities(
            &text.replacen(
                "offset:512",
                "offset:512 // wavebench: allow(missing-wait)",
                1
            ),
            ""
        )
        .is_empty()
    );
    assert!(
        severities(
            &text.replace(
                "  ds_write",
                "; wavebench: allow(lds-size, missing-wait)\n  ds_write"
            ),
            ""
        )
        .is_empty()
    );
    assert!(
        severities(
            &format!("{text}// wavebench: allow-file(missing-wait)\n"),
            ""
        )
        .is_empty()
    );
    assert_eq!(
        severities(&format!("// wavebench: allow(missing-wait)\n{text}"), ""),
        ["error"]
    );
    assert_eq!(
        severities(
            &format!("// wavebench: allow-file(missing-wiat)\n{text}"),
            ""
        ),
        ["warning", "error"]
    );
    project.write("wavebench.toml", "[rules]\nmissing-wiat = 'off'");
    project
        .check(&[])
        .exits(2)
        .says("did you mean missing-wait");
}

#[test]
fn fixes_leave_every_other_byte_and_settle() {
    let project = Project::new();
    let saved = |text: String| {
        text.replace("// clean", "// propre é")
            .replace('\n', "\r\n")
            .trim_end()
            .to_owned()
    };
    project.write(
        "real.txt",
        saved(without_wait("k").replace("s_nop 3", "s_nop 1")),
    );
    std::fs::set_permissions(project.path("real.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("real.txt", project.path("k.s")).unwrap();
    project
        .check(&["--fix"])
        .exits(0)
        .says("fixed 2 findings in 1 file");
    assert_eq!(
        String::from_utf8(project.read("real.txt")).unwrap(),
        saved(kernel("k"))
    );
    assert_eq!(
        project
            .path("real.txt")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    project.check(&["--fix"]).exits(0).says("fixed 0 findings");
}

#[test]
fn a_change_of_meaning_takes_a_further_flag() {
    let project = Project::new();
    let old = kernel("k").replace("gfx942", "gfx941");
    project.write("k.s", &old);
    project.check(&["--fix"]).exits(0);
    assert_eq!(project.read("k.s"), old.as_bytes());
    project.check(&["--fix", "--change-meaning"]).exits(0);
    assert_eq!(project.read("k.s"), kernel("k").as_bytes());
}

#[test]
fn nothing_is_inserted_under_a_branch_that_holds_a_number() {
    let project = Project::new();
    let text = without_wait("k").replace("  global_load", "  s_cbranch_scc0 4\n  global_load");
    project.write("k.s", &text);
    project.check(&["--fix"]).exits(1).says("missing-wait");
    assert_eq!(project.read("k.s"), text.as_bytes());
}

#[test]
fn a_read_only_file_is_not_fixed() {
    let project = Project::new();
    project.write("k.s", without_wait("k"));
    std::fs::set_permissions(project.path("k.s"), PermissionsExt::from_mode(0o444)).unwrap();
    project
        .check(&["--fix"])
        .exits(2)
        .says("k.s was not fixed: the file is read-only");
}

#[test]
fn findings_are_counted_chosen_and_fixed_by_rule() {
    let project = Project::new();
    let with_chore =
        |text: String| text.replace("  WavefrontSize", "  NoReject: 1\n  WavefrontSize");
    project.write("a.s", with_chore(kernel("a")));
    project.write("b.s", with_chore(without_wait("b")));
    let counted = project.check(&["--statistics"]).exits(1);
    assert_eq!(
        counted.each("statistics", "rule"),
        ["missing-wait", "integer-for-boolean"]
    );
    assert_eq!(counted.each("statistics", "errors"), [1, 0]);
    assert_eq!(counted.each("statistics", "files"), [1, 2]);
    let table = project.run(&["check", "--statistics"]).stdout;
    let last_row: Vec<&str> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(last_row, ["integer-for-boolean", "0", "2", "0", "2", "2"]);

    let chosen = project.check(&["--rule", "integer-for-boolean"]).exits(0);
    assert_eq!(chosen.each("diagnostics", "file"), ["a.s", "b.s"]);
    project
        .check(&["--rule", "integer-for-boolean", "--fix"])
        .exits(0);
    assert_eq!(
        project.check(&[]).each("diagnostics", "rule"),
        ["missing-wait"]
    );
    project
        .check(&["--rule", "missing-wiat"])
        .exits(2)
        .says("missing-wait");
}

#[test]
fn sarif_and_github_place_the_finding_and_escape_the_name() {
    let project = Project::new();
    project.write("a b,c%/k.s", without_wait("k"));
    let line = line_of(&without_wait("k"), "ds_write");
    let annotations = project
        .run(&["check", "--format", "github"])
        .exits(1)
        .stdout;
    assert!(
        annotations.starts_with(&format!("::error file=a b%2Cc%25/k.s,line={line},col=3,")),
        "{annotations}"
    );
    assert_eq!(annotations.lines().count(), 1);
    let run = &project.run(&["check", "--format", "sarif"]).exits(1).json()["runs"][0];
    let result = &run["results"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b%2Cc%25/k.s");
    assert_eq!(place["region"]["startLine"], line);
    assert!(result["level"] == "error" && rules.iter().any(|rule| rule["id"] == result["ruleId"]));
}

#[cfg(feature = "external-tests")]
mod external {
    use super::*;
    use crate::external::{repository, tool};

    #[test]
    fn staged_checks_the_index_and_not_the_working_copy() {
        let project = repository();
        let git = |arguments: &[&str]| tool(&project, "git", arguments);
        project.write("sub/k.s", without_wait("k"));
        project.check(&["--staged"]).exits(0);
        git(&["add", "-N", "."]);
        project.check(&["--staged"]).exits(0);
        git(&["add", "."]);
        std::fs::remove_dir_all(project.path("sub")).unwrap();
        for path in [".", "sub", "sub/k.s"] {
            assert_eq!(
                project
                    .check(&["--staged", path])
                    .exits(1)
                    .each("diagnostics", "file"),
                ["sub/k.s"]
            );
        }
        project.write(
            "sub/k.s",
            kernel("k").replace("  s_barrier", ".include \"../parts/barrier.inc\""),
        );
        project.write("parts/barrier.inc", "s_barrier\n");
        git(&["add", "sub"]);
        project.check(&["--staged"]).exits(1).says("barrier.inc");
        git(&["add", "."]);
        project.write("parts/barrier.inc", "junk\n");
        project.check(&["--staged"]).exits(0);
        project
            .check(&["--staged", "typo.s"])
            .exits(2)
            .says("does not hold typo.s");
        crate::external::project()
            .check(&["--staged"])
            .exits(2)
            .says("not a git repository");
    }

    #[test]
    fn a_hook_shows_the_warnings_of_what_is_committed_and_every_error() {
        let project = repository();
        let git = |arguments: &[&str]| tool(&project, "git", arguments);
        let warned = |name: &str| kernel(name).replace("s_barrier", "v_bfe_u32 v1, v0, 20, 10");
        let shown = |flags: &[&str]| {
            git(&["add", "."]);
            let printed = project
                .run(&[&["check", "--staged", "--format", "concise"], flags].concat())
                .stdout;
            ["old.s", "bad.s", "new.s"].map(|name| printed.contains(name))
        };
        project.write("old.s", warned("old"));
        project.write("bad.s", without_wait("bad"));
        assert_eq!(shown(&[]), [true, true, false]);
        git(&["commit", "-m", "m"]);
        project.write("new.s", warned("new"));
        assert_eq!(shown(&[]), [false, true, true]);
        assert_eq!(shown(&["--strict"]), [true; 3]);
        assert!(
            project
                .check(&["--staged"])
                .each("diagnostics", "file")
                .contains(&"old.s".into())
        );
        project.write("wavebench.toml", "");
        assert_eq!(shown(&[]), [true; 3]);
    }

    #[test]
    fn a_hook_stops_a_faulty_commit_under_the_staged_settings() {
        let project = repository();
        let hook = project.script(
            "pre-commit",
            &format!("exec '{}' check --staged", crate::project::WAVEBENCH),
        );
        std::fs::create_dir_all(project.path(".git/hooks")).unwrap();
        std::fs::rename(hook, project.path(".git/hooks/pre-commit")).unwrap();
        let commits = || {
            let mut git = std::process::Command::new("git");
            let git = git
                .args(["commit", "-am", "m"])
                .current_dir(project.path(""))
                .envs(project.environment.clone());
            git.output().unwrap().status.success()
        };
        project.write("k.s", kernel("k"));
        project.write("wavebench.toml", "");
        tool(&project, "git", &["add", "."]);
        assert!(commits());
        project.write("k.s", without_wait("k"));
        assert!(!commits());
        project.write("wavebench.toml", "[rules]\nmissing-wait = 'note'");
        assert!(commits());
    }
}
