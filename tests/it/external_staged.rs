//! `check --staged` gives what `check` gives on a checkout of the index, whatever the work tree
//! holds since.

use std::fs;
use std::os::unix::fs::symlink;

use crate::external::{repository, tool};
use crate::includes::{RIGHT, SPELLINGS, WRONG, write_kernel};
use crate::project::{Project, kernel};

fn git(project: &Project, line: &str) {
    let arguments: Vec<&str> = line.split(' ').collect();
    tool(project, "git", &arguments);
}

fn faulty(name: &str) -> String {
    kernel(name).replace("  s_waitcnt vmcnt(0)\n", "")
}

/// Stages everything, so that the work tree is a checkout of the index. Then `disturb` changes the
/// work tree.
#[track_caller]
fn assert_staged_is_checkout(project: &Project, path: &str, status: i32, disturb: impl FnOnce()) {
    git(project, "add -A");
    let on_checkout = project.check(&["--no-cache", path]).exits(status).json();
    disturb();
    project.check(&[path]);
    for _cold_and_warm in 0..2 {
        assert_eq!(
            project.check(&["--staged", path]).exits(status).json(),
            on_checkout
        );
    }
}

#[test]
fn includes_come_from_the_index_however_they_are_spelled() {
    for toolchain in ["builtin", "clang-22"] {
        let mut project = repository();
        project.set("WAVEBENCH_TOOLCHAIN", toolchain);
        project.set("Tensile_ASM_COMPILER_LAUNCHER", "env");
        for spelling in SPELLINGS {
            write_kernel(&project, spelling);
            assert_staged_is_checkout(&project, ".", 0, || project.write("wait.inc", WRONG));
            assert_staged_is_checkout(&project, "k.s", 1, || project.write("wait.inc", RIGHT));
        }
    }
}

#[test]
fn an_include_that_is_not_staged_is_missing() {
    for spelling in SPELLINGS {
        let project = repository();
        write_kernel(&project, spelling);
        git(&project, "add k.s outer.inc");
        project
            .check(&["--staged"])
            .exits(1)
            .says("Could not find include file");
    }
}

#[test]
fn an_error_in_an_include_has_the_users_path() {
    let project = repository();
    write_kernel(&project, SPELLINGS[6]);
    for path in [".", "k.s"] {
        project.write("wait.inc", "s_bogus\n");
        assert_staged_is_checkout(&project, path, 1, || project.write("wait.inc", RIGHT));
    }
}

#[test]
fn files_outside_the_work_tree_come_from_the_disk() {
    let project = repository();
    let outside = project.home("outside.inc");
    symlink(project.path("wait.inc"), project.home("back.inc")).unwrap();
    fs::write(&outside, ".include \"../back.inc\"\n").unwrap();
    write_kernel(&project, &format!(".include \"{}\"", outside.display()));
    assert_staged_is_checkout(&project, ".", 0, || project.write("wait.inc", WRONG));
}

#[test]
fn links_are_followed_as_they_are_staged() {
    for is_absolute in [false, true] {
        let project = repository();
        project.write(".wrong/k.s", faulty("k"));
        project.write(".right/k.s", kernel("k"));
        symlink("..", project.path(".wrong/loop")).unwrap();
        let point_to = |folder: &str| {
            let _ = fs::remove_file(project.path("linked"));
            let target = if is_absolute {
                project.path(folder)
            } else {
                folder.into()
            };
            symlink(target, project.path("linked")).unwrap();
        };
        for path in [".", "linked/k.s"] {
            point_to(".wrong");
            assert_staged_is_checkout(&project, path, 1, || point_to(".right"));
        }
    }
}

#[test]
fn a_link_to_nothing_is_an_unreadable_kernel() {
    let project = repository();
    symlink("untracked.txt", project.path("k.s")).unwrap();
    assert_staged_is_checkout(&project, ".", 1, || {
        project.write("untracked.txt", kernel("k"))
    });
}

#[test]
fn a_submodule_counts_at_its_staged_commit() {
    let project = repository();
    write_kernel(
        &project,
        ".macro take name\n.include \"lib/\\name\"\n.endm\ntake wait.inc",
    );
    let commit_in_submodule = |wait: &str, inner: String| {
        project.write("lib/wait.inc", wait);
        project.write("lib/inner.s", inner);
        git(&project, "-C lib add -A");
        git(
            &project,
            "-C lib -c user.name=test -c user.email=test@example.com commit -qm change",
        );
    };
    git(&project, "init -q lib");
    commit_in_submodule(RIGHT, kernel("inner"));
    assert_staged_is_checkout(&project, ".", 0, || {
        commit_in_submodule(WRONG, faulty("inner"))
    });
    assert_staged_is_checkout(&project, ".", 1, || {
        commit_in_submodule(RIGHT, kernel("inner"))
    });

    // In a hook, git's variables name the outer repository's index.
    let hook = project.script(
        "pre-commit",
        &format!("exec '{}' check --staged", crate::project::WAVEBENCH),
    );
    fs::create_dir_all(project.path(".git/hooks")).unwrap();
    fs::rename(hook, project.path(".git/hooks/pre-commit")).unwrap();
    let commits = |flags: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["commit", flags, "message"])
            .current_dir(project.path(""))
            .envs(project.environment.clone());
        git.output().unwrap().status.success()
    };
    assert!(!commits("-m"));
    assert!(commits("-am"));
}

#[test]
fn only_staged_settings_count() {
    let project = repository();
    project.write("k.s", faulty("k"));
    assert_staged_is_checkout(&project, ".", 1, || {
        project.write("wavebench.toml", "[rules]\nmissing-wait = 'off'")
    });
    project
        .check(&["--staged"])
        .says("wavebench.toml is not in git's index");
}

#[test]
fn a_table_comes_from_the_index_by_any_path() {
    let project = repository();
    project.write("k.s", kernel("k"));
    for table in ["table.json".into(), project.path("table.json")] {
        project.write(
            "table.json",
            include_str!("../fixtures/table-format-1.json"),
        );
        project.write("wavebench.toml", format!("dialect = '{}'", table.display()));
        let status = project.check(&[]).status;
        assert!(status < 2);
        assert_staged_is_checkout(&project, ".", status, || {
            project.write("table.json", "junk")
        });
    }
}

#[test]
fn what_a_search_passes_over_is_passed_over() {
    let project = repository();
    project.write("k.s", kernel("k"));
    for name in [".hidden/a.s", "cache/b.s", "old/c.s", "d.S"] {
        project.write(name, "s_bogus\n");
    }
    project.write("cache/CACHEDIR.TAG", "");
    project.write("wavebench.toml", "exclude = ['old']");
    assert_staged_is_checkout(&project, ".", 0, || {
        fs::remove_file(project.path("cache/CACHEDIR.TAG")).unwrap()
    });
    project.check(&["--staged"]).says("d.S: like Tensile");
}

#[test]
fn diff_takes_the_includes_of_head() {
    for spelling in [SPELLINGS[4], SPELLINGS[7]] {
        let project = repository();
        write_kernel(&project, spelling);
        git(&project, "add -A");
        git(&project, "commit -qm first");
        project.run(&["diff", "k.s"]).exits(0);
        project.write("wait.inc", WRONG);
        project.run(&["diff", "k.s"]).exits(1).says("vmcnt(1)");
    }
}
