//! What an output may replace, and what it may not.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::project::{Project, kernel};

const LIBRARY: &str = "gfx942/TensileLibrary_gfx942.co";

/// A stranger's folder `theirs` with these settings, beside the user's own files in `mine`.
fn with_settings(settings: &str) -> Project {
    let project = Project::new();
    project.write("mine/own.s", kernel("own"));
    project.build(&["mine"]).exits(0);
    project.write("mine/precious.co", project.library("gfx942"));
    project.write("mine/main.cpp", "int main() {}\n");
    project.write(&format!("mine/{LIBRARY}"), "notes\n");
    project.write("theirs/k.s", kernel("k"));
    project.write("theirs/wavebench.toml", settings);
    project
}

fn link(project: &Project, name: &str, target: &str) {
    fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    symlink(project.path(target), project.path(name)).unwrap();
}

#[track_caller]
fn assert_refused(project: &Project, line: &str, kept: &str, status: i32, cause: &str) {
    let before = project.read(kept);
    project
        .run(&line.split(' ').collect::<Vec<_>>())
        .exits(status)
        .says(cause);
    assert!(project.read(kept) == before, "{line}");
}

#[test]
fn a_folders_out_replaces_nothing_but_an_earlier_output() {
    let notes = format!("mine/{LIBRARY}");
    let project = with_settings("out = '../mine'");
    assert_refused(&project, "build theirs", &notes, 1, "no earlier output");

    for target in [notes.as_str(), "mine/precious.co", "mine/own.s"] {
        let project = with_settings("out = 'o'");
        link(&project, &format!("theirs/o/{LIBRARY}"), target);
        assert_refused(&project, "build theirs", target, 1, "it is a link to");
    }

    let project = with_settings("out = 'o'\n[code-objects]\nprecious = ['*']");
    link(&project, "theirs/o/gfx942", "mine");
    assert_refused(
        &project,
        "build theirs",
        "mine/precious.co",
        1,
        "no earlier output",
    );
}

#[test]
fn a_link_in_the_users_out_leads_only_to_a_code_object() {
    let project = with_settings("");
    link(&project, &format!("theirs/o/{LIBRARY}"), "mine/main.cpp");
    assert_refused(
        &project,
        "build theirs --out theirs/o",
        "mine/main.cpp",
        1,
        "no earlier output",
    );

    link(&project, &format!("deployed/{LIBRARY}"), "mine/precious.co");
    project
        .run(&["build", "theirs", "--out", "deployed"])
        .exits(0);
    assert_eq!(
        project
            .json(&["inspect", "mine/precious.co"])
            .each("kernels", "name"),
        ["k"]
    );
}

#[test]
fn a_link_to_a_pipe_or_to_nothing_is_refused() {
    let project = with_settings("out = 'o'");
    link(&project, &format!("theirs/o/{LIBRARY}"), "pipe");
    project
        .run(&["build", "theirs"])
        .exits(1)
        .says("a link to a file that is not there");
    rustix::fs::mkfifoat(
        rustix::fs::CWD,
        project.path("pipe"),
        rustix::fs::Mode::RWXU,
    )
    .unwrap();
    project
        .run(&["build", "theirs"])
        .exits(1)
        .says("not a regular file");
}

#[test]
fn a_folders_embed_replaces_nothing_but_an_earlier_output() {
    let project = with_settings("out = 'o'\n[embed]\nfile = '../mine/main.cpp'");
    assert_refused(
        &project,
        "build theirs",
        "mine/main.cpp",
        1,
        "no earlier output",
    );

    let project = with_settings("out = 'o'\n[embed]\nfile = 'all.cpp'");
    link(&project, "theirs/all.cpp", "mine/main.cpp");
    assert_refused(
        &project,
        "build theirs",
        "mine/main.cpp",
        1,
        "no earlier output",
    );
    project
        .run(&["build", "theirs", "--embed", "mine/main.cpp"])
        .exits(0);
}

#[test]
fn a_folder_builds_outside_itself_again_and_again() {
    let project = with_settings("out = '../build'\n[embed]\nfile = '../build/all.cpp'");
    project.run(&["build", "theirs"]).exits(0);
    project.run(&["rename", "theirs/k.s", "other"]).exits(0);
    project.run(&["build", "theirs", "--no-compress"]).exits(0);
    project.run(&["build", "theirs"]).exits(0);
    for built in [format!("build/{LIBRARY}").as_str(), "build/all.cpp"] {
        assert_eq!(
            project.json(&["inspect", built]).each("kernels", "name"),
            ["other"]
        );
    }
}

#[test]
fn a_named_file_is_replaced_unless_it_is_read_only() {
    let project = with_settings("");
    let cases = [
        (
            "retarget theirs/k.s --to gfx942 -o mine/own.s",
            "mine/own.s",
            2,
        ),
        ("lift theirs/k.s -o mine/own.s", "mine/own.s", 2),
        ("lift theirs/k.s -o folder --overwrite", "folder/k.s", 2),
        (
            "embed mine/precious.co -o mine/main.cpp",
            "mine/main.cpp",
            2,
        ),
        ("build theirs --out mine", &format!("mine/{LIBRARY}"), 1),
    ];
    for (line, file, status) in cases {
        project.write(file, "mine\n");
        fs::set_permissions(project.path(file), PermissionsExt::from_mode(0o444)).unwrap();
        assert_refused(&project, line, file, status, "read-only");
        fs::set_permissions(project.path(file), PermissionsExt::from_mode(0o644)).unwrap();
        project.run(&line.split(' ').collect::<Vec<_>>()).exits(0);
        assert_ne!(project.read(file), b"mine\n");
    }
}

#[test]
fn text_replaces_no_code_object_and_no_kernel() {
    let project = with_settings("");
    project.write("no_extension", project.read("mine/precious.co"));
    link(&project, "linked.cpp", "mine/own.s");
    let embed = format!("embed out/{LIBRARY} -o");
    assert_refused(
        &project,
        &format!("{embed} mine/precious.co"),
        "mine/precious.co",
        2,
        "it is a code object",
    );
    assert_refused(
        &project,
        &format!("{embed} no_extension"),
        "no_extension",
        2,
        "it is a code object",
    );
    assert_refused(
        &project,
        &format!("{embed} linked.cpp"),
        "mine/own.s",
        2,
        "a kernel's source",
    );
    assert_refused(
        &project,
        "build theirs --out o --embed no_extension",
        "no_extension",
        1,
        "it is a code object",
    );
    assert_refused(
        &project,
        "lift theirs/k.s -o no_extension",
        "no_extension",
        2,
        "a built file",
    );
    assert_refused(
        &project,
        "params import theirs -o mine/own.s",
        "mine/own.s",
        2,
        "a kernel's source",
    );
}
