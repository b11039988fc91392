//! `--since` reports what a commit of git did not have.

use serde_json::Value;

use crate::code::{as_raw, wrapped};
use crate::external::{repository, tool};
use crate::project::{Project, kernel, line_of};
use crate::running::verdicts::{ANY_K, NO_FAULT, STORE_TO_C, kernel_with, with_broken_shortcut};

const EARLY_USE: &str = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_waitcnt lgkmcnt(0)\n";

fn git(project: &Project, line: &str) {
    let arguments: Vec<&str> = line.split(' ').collect();
    tool(project, "git", &arguments);
}

fn commit(project: &Project) {
    git(project, "add -A");
    git(project, "commit -qm message");
}

fn plain(name: &str, body: &str) -> String {
    wrapped(name, "gfx942", &format!("{body}\ns_endpgm"))
}

fn repository_with(body: &str) -> Project {
    let project = repository();
    project.write("wavebench.toml", "dialect = 'plain'");
    project.write("k.s", plain("k", body));
    commit(&project);
    project
}

/// Returns the lines of the new findings, which are the same for the work tree and the index.
#[track_caller]
fn new_lines(project: &Project, paths: &[&str]) -> Vec<Value> {
    git(project, "add -A");
    let flags = [&["--since", "HEAD"], paths].concat();
    let of_files = project.check(&flags);
    let staged = project.check(&[&flags[..], &["--staged"]].concat());
    assert_eq!(of_files.json(), staged.json());
    let lines = of_files.each("diagnostics", "line");
    staged.exits(i32::from(!lines.is_empty()));
    lines
}

#[test]
fn an_old_finding_stays_old_when_it_is_moved_lifted_or_renamed() {
    let project = repository();
    project.write("wavebench.toml", "dialect = 'plain'");
    let raw = as_raw(&[("k".to_owned(), plain("k", EARLY_USE))]).remove(0);
    project.write("k.s", raw.unwrap());
    assert_eq!(
        new_lines(&project, &[]).len(),
        1,
        "all is new before the first commit"
    );
    commit(&project);
    project.check(&[]).exits(1);

    let moved = format!(
        "s_nop 0\n.set vgprA, 2\n{}",
        EARLY_USE.replace("v2", "v[vgprA]")
    );
    project.write("k.s", plain("k", &moved));
    assert!(new_lines(&project, &[]).is_empty());

    std::fs::remove_file(project.path("k.s")).unwrap();
    project.write("other.s", plain("other", &moved));
    assert!(new_lines(&project, &[]).is_empty());
    assert!(new_lines(&project, &["other.s"]).is_empty());

    // A copy brings its faults anew.
    project.write("k.s", plain("k", EARLY_USE));
    assert_eq!(new_lines(&project, &["other.s"]).len(), 1);
}

#[test]
fn one_more_of_a_kind_is_new_and_is_shown_at_its_own_line() {
    for count in [1, 5, 60] {
        let old = EARLY_USE.repeat(count);
        let project = repository_with(&old);
        let added = EARLY_USE.replace("v2, v1", "v2, v1 // added");
        let text = plain("k", &format!("{old}{added}"));
        project.write("k.s", &text);
        assert_eq!(
            new_lines(&project, &[]),
            [line_of(&text, "// added")],
            "{count}"
        );
    }
}

#[test]
fn one_fault_does_not_excuse_another() {
    let project = repository_with(EARLY_USE);
    project.write(
        "k.s",
        plain("k", &EARLY_USE.replace("v_mov_b32", "v_not_b32")),
    );
    assert_eq!(new_lines(&project, &[]).len(), 1);
}

#[test]
fn a_changed_include_counts_and_a_graver_rule_does_not() {
    let project = repository();
    project.write("wait.inc", "s_waitcnt vmcnt(0)\n");
    let including = kernel("k").replace("  s_waitcnt vmcnt(0)", ".include \"wait.inc\"");
    project.write(
        "k.s",
        including.replace("  WavefrontSize", "  NoReject: 1\n  WavefrontSize"),
    );
    commit(&project);
    project.write("wavebench.toml", "[rules]\ninteger-for-boolean = 'error'");
    project.check(&[]).exits(1);
    assert!(new_lines(&project, &[]).is_empty());
    project.write("wait.inc", "s_nop 0\n");
    assert_eq!(new_lines(&project, &[]).len(), 1);
}

#[test]
fn a_branch_is_compared_from_where_it_left_and_a_wrong_name_is_refused() {
    let project = repository_with(EARLY_USE);
    git(&project, "branch topic");
    git(&project, "checkout -qb trunk");
    project.write("k.s", plain("k", ""));
    commit(&project);
    git(&project, "checkout -q topic");
    project.check(&["--since", "trunk"]).exits(1);
    project
        .run(&["check", "--since", "trunk..."])
        .exits(0)
        .says("nothing new");
    for wrong in ["--since=nowhere", "--since=--all"] {
        project.check(&[wrong]).exits(2).says("git knows no commit");
    }
}

#[test]
fn test_runs_the_changed_kernels_and_fails_only_on_a_new_failure() {
    let project = repository();
    project.write("k.s", kernel_with(&ANY_K));
    project.write("other/k.s", kernel_with(&NO_FAULT));
    commit(&project);
    let test = || {
        git(&project, "add -A");
        project.run(&["test", "--since", "HEAD", "--staged"])
    };
    test().exits(0).says("not run: 2 unchanged");

    project.write("k.s", format!("// A remark\n{}", kernel_with(&ANY_K)));
    test()
        .exits(0)
        .says("1 that failed alike")
        .says("1 unchanged");

    project.write("other/k.s", kernel_with(&STORE_TO_C));
    test().exits(1).says("1 failed").says("other/k.s");
}

#[test]
fn an_old_failure_does_not_hide_a_new_one() {
    let project = repository();
    let ends_early = "label_LoopEndL:\ns_cmp_eq_u32 s[sgprSizeL], 64\ns_cbranch_scc0 label_On\n\
        s_endpgm\nlabel_On:\n";
    let old = kernel_with(&NO_FAULT).replace("label_LoopEndL:\n", ends_early);
    project.write("k.s", &old);
    commit(&project);
    project.write("k.s", with_broken_shortcut(&old, 3));
    let new_case = "--size 64,64,1,96 --set Alpha=1 --set Beta=0";

    let plain = project.json(&["test"]).exits(1).json();
    assert_ne!(plain["kernels"][0]["failure"]["flags"], new_case);
    let since = project.json(&["test", "--since", "HEAD"]).exits(1).json();
    assert_eq!(since["kernels"][0]["failure"]["flags"], new_case);
    let review = project.json(&["diff", "HEAD"]).exits(1).json();
    let found = review["kernels"][0]["new_findings"][0]["message"].to_string();
    assert!(found.contains(new_case), "{found}");
}

#[test]
fn a_change_that_no_case_runs_gets_a_note() {
    let project = repository();
    let rare = "label_LoopEndL:\ns_cmp_eq_u32 s[sgprSizeI], 4000\ns_cbranch_scc0 label_On\n\
        s_nop 1\ns_nop 2\ns_nop 3\nlabel_On:\ns_nop 4\n";
    let old = kernel_with(&NO_FAULT).replace("label_LoopEndL:\n", rare);
    project.write("k.s", &old);
    commit(&project);
    for (from, to, noted) in [
        ("s_nop 2\n", "s_nop 5\n", Some("s_nop 5\n")),
        ("s_nop 2\n", "", Some("s_nop 3\n")),
        ("s_nop 2\n", "// a remark\ns_nop 2 // another\n", None),
        ("s_nop 2\n", ".long 0xbf800002\n", None),
        ("s_nop 4\n", "s_nop 5\n", None),
    ] {
        let new = old.replace(from, to);
        project.write("k.s", &new);
        let expected =
            Vec::from_iter(noted.map(|code| new[..new.find(code).unwrap()].lines().count() + 1));
        let since = project
            .json(&["test", "--since", "HEAD", "--strict"])
            .exits(0);
        assert_eq!(since.each("diagnostics", "line"), expected, "{to}");
        let review = project.run(&["diff", "HEAD"]);
        assert_eq!(review.stdout.contains("no case"), noted.is_some(), "{to}");
    }
}

#[test]
fn a_fingerprint_outlasts_a_move_and_tells_findings_apart() {
    let project = repository_with(&EARLY_USE.repeat(2));
    let fingerprints = || -> Vec<Value> {
        let log = project.run(&["check", "--format", "sarif"]).json();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        results
            .map(|result| result["partialFingerprints"].clone())
            .collect()
    };
    let before = fingerprints();
    assert!(before.len() == 2 && before[0] != before[1]);
    project.write(
        "k.s",
        plain("k", &format!("s_nop 0\n{}", EARLY_USE.repeat(2))),
    );
    assert_eq!(fingerprints(), before);
}
