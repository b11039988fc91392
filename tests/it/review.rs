//! `diff` of folders and of git's revisions.

use serde_json::json;

use crate::code::{as_raw, wrapped};
use crate::project::{Project, kernel};
use crate::running::verdicts::{LOST_BARRIER, NO_FAULT, kernel_with};

#[test]
fn a_changed_kernel_has_its_figures_its_findings_and_its_verdict() {
    let project = Project::new();
    project.write("old/k.s", kernel_with(&LOST_BARRIER));
    let unpadded = kernel_with(&NO_FAULT)
        .replace("DepthU*2+16", "DepthU*2")
        .replace("next_free_vgpr 64", "next_free_vgpr 256")
        .replace("StaggerU: 0", "StaggerU: 0\n  Typo: 1");
    project.write("new/k.s", unpadded);
    let answer = project.json(&["diff", "old", "new"]).exits(1).json();
    let change = &answer["kernels"][0];
    assert_eq!(
        [&change["old"]["test"], &change["new"]["test"]],
        ["fail", "pass"]
    );
    assert_eq!(change["new"]["waves_per_simd"], 512 / 256);
    assert_eq!(change["new_findings"][0]["rule"], "unknown-parameter");
    assert_eq!(change["mended_findings"][0]["rule"], "lds-race");
    assert_eq!(change["mended_findings"][0]["file"], "old/k.s");
    assert_eq!(change["dataflow"], "differs");
    assert!(change["new"]["loop_cycles"].as_u64().unwrap() > 0);

    let profile = project.json(&["profile", "new/k.s"]);
    let conflicts = profile.each("lines", "bank_conflicts");
    let conflicts: u64 = conflicts.iter().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(change["new"]["bank_conflicts"], conflicts);
    assert!(conflicts > change["old"]["bank_conflicts"].as_u64().unwrap());

    let of_files = project.json(&["diff", "old/k.s", "new/k.s"]).json();
    assert_eq!(of_files["kernels"], answer["kernels"]);
    let markdown = project.run(&["diff", "old", "new", "--format", "markdown"]);
    markdown
        .says("| `k` | differs | **fail → pass** | 1 error")
        .says("```diff\n");
    let quick = project.json(&["diff", "old", "new", "--no-run"]).json();
    assert!(quick["kernels"][0]["new"]["test"].is_null());
}

#[test]
fn kernels_are_paired_through_renames_and_lifts_and_a_broken_one_stops_nothing() {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    let plain = |name| {
        wrapped(
            name,
            "gfx942",
            &format!("{}s_endpgm", "s_sleep 1\n".repeat(9)),
        )
    };
    let raw = as_raw(&[("raw".to_owned(), plain("raw"))]).remove(0);
    project.write("old/raw.s", raw.unwrap());
    project.write("new/lifted.s", plain("lifted"));
    for name in ["same", "commented", "broken", "gone"] {
        project.write(&format!("old/{name}.s"), kernel(name));
    }
    project.write("new/same.s", kernel("same"));
    project.write("new/commented.s", kernel("commented") + "// A remark.\n");
    project.write(
        "new/broken.s",
        kernel("broken").replace("s_barrier", "s_bogus"),
    );
    project.write("new/fresh.s", wrapped("fresh", "gfx1100", "s_endpgm"));

    let ran = project.json(&["diff", "old", "new", "-j", "1"]).exits(1);
    assert_eq!(
        ran.each("kernels", "name"),
        ["broken", "fresh", "gone", "lifted"]
    );
    assert_eq!(
        ran.each("kernels", "status"),
        ["changed", "added", "removed", "changed"]
    );
    let answer = ran.json();
    assert_eq!(answer["unchanged"], 2);
    assert_eq!(answer["kernels"][0]["new_findings"][0]["rule"], "assembler");
    assert_eq!(answer["kernels"][0]["mended_findings"], json!([]));
    assert_eq!(answer["kernels"][3]["old_file"], "old/raw.s");
    assert_eq!(answer["kernels"][3]["dataflow"], "same");
    project.run(&["diff", "old", "old"]).exits(0);
    project
        .run(&["diff", "old", "new/same.s"])
        .exits(2)
        .says("one other folder");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_revisions_mean_what_they_do_for_git() {
    use crate::external::{repository, tool};

    let project = repository();
    let git = |line: &str| tool(&project, "git", &line.split(' ').collect::<Vec<_>>());
    let change = |name: &str| {
        let text = kernel(name).replace("  s_endpgm", "  s_nop 1\n  s_endpgm");
        project.write(&format!("{name}.s"), text);
    };
    for name in ["a", "b", "c"] {
        project.write(&format!("{name}.s"), kernel(name));
    }
    git("checkout -qb trunk");
    git("add -A");
    git("commit -qm first");
    git("branch topic");
    change("a");
    git("commit -qam trunk");
    git("checkout -q topic");
    change("b");
    git("commit -qam topic");
    change("c");
    project
        .run(&["diff", "trunk", "a.s", "nowhere"])
        .exits(2)
        .says("there is no nowhere");

    for range in [
        "trunk...HEAD",
        "trunk...",
        "topic...trunk",
        "trunk..topic",
        "trunk",
        "HEAD",
        "trunk b.s",
        "trunk topic",
        "trunk topic a.s",
    ] {
        let words: Vec<&str> = range.split(' ').collect();
        let files = project
            .json(&[&["diff"], &words[..]].concat())
            .exits(1)
            .each("kernels", "file");
        let expected = git(&format!("diff --name-only {range}"));
        assert_eq!(files, expected.lines().collect::<Vec<_>>(), "{range}");
    }
    assert_eq!(project.json(&["diff", "."]).each("kernels", "name"), ["c"]);
    project
        .run(&["diff", "nowhere"])
        .exits(2)
        .says("no commit nowhere");
}
