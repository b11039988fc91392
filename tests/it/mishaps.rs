//! Kills, a second instance, a cache that fails, and tools that do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::editing::SAVE;
use crate::project::{Project, eventually, files_under, kernel};
use crate::terminal::Terminal;
use crate::workbench::SMALL;

/// A kill may come just after the write that it was aimed at, so it gets this many tries.
const KILL_ATTEMPTS: usize = 50;

fn start(project: &Project, arguments: &[&str]) -> Child {
    project
        .command(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// The command line of each process that a run of this project has started.
fn processes_of(project: &Project) -> Vec<String> {
    // They all inherit the run's environment, which names the project's cache.
    let mark = project.home("cache").display().to_string();
    let mut commands = Vec::new();
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let read = |name: &str| fs::read_to_string(process.path().join(name)).unwrap_or_default();
        if read("environ").contains(&mark) {
            commands.push(read("cmdline"));
        }
    }
    commands
}

pub fn no_process_is_left(project: &Project) {
    eventually("no process is left", || processes_of(project).is_empty());
}

/// Whether new content for a file of this folder has been begun and is not yet in place.
fn has_unfinished_write(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).unwrap().flatten();
    entries.any(|entry| {
        entry
            .file_name()
            .to_string_lossy()
            .starts_with(".wavebench-")
    })
}

/// Waits until `file` is being written, or no longer has `old_size`. A sleep would miss the moment.
fn spin_until_written(file: &Path, old_size: usize) {
    let deadline = Instant::now() + Duration::from_secs(60);
    let has_old_size = || file.metadata().unwrap().len() == old_size as u64;
    while has_old_size() && !has_unfinished_write(file.parent().unwrap()) {
        assert!(Instant::now() < deadline, "nothing was written");
    }
}

#[test]
fn a_build_that_is_killed_in_the_middle_of_its_write_leaves_the_old_library() {
    const LIBRARY: &str = "out/gfx942/TensileLibrary_gfx942.co";
    let project = Project::with(&["small"]);
    // A library of 16 MB takes a while to write.
    project.write(
        "large.s",
        kernel("large") + ".rodata\n.fill 4000000, 4, 7\n",
    );
    project.build(&["--no-compress"]).exits(0);
    let new = project.read(LIBRARY);
    project.build(&["small.s"]).exits(0);
    let old = project.read(LIBRARY);

    for _ in 0..KILL_ATTEMPTS {
        project.write(LIBRARY, &old);
        fs::remove_dir_all(project.home("cache")).unwrap();
        let mut build = start(&project, &["build", "--out", "out", "--no-compress"]);
        spin_until_written(&project.path(LIBRARY), old.len());
        build.kill().unwrap();
        build.wait().unwrap();
        no_process_is_left(&project);
        if !has_unfinished_write(&project.path("out/gfx942")) {
            assert!(project.read(LIBRARY) == new);
            continue;
        }
        assert!(project.read(LIBRARY) == old);
        project.build(&["--no-compress"]).exits(0);
        assert!(project.read(LIBRARY) == new);
        return;
    }
    panic!("no kill came during the write");
}

#[test]
fn a_build_that_is_killed_at_any_moment_leaves_a_cache_that_gives_the_right_library() {
    const MOMENTS: u32 = 16;
    let project = Project::with(&["a", "b", "c"]);
    let started = Instant::now();
    project.build(&[]).exits(0);
    let whole_time = started.elapsed();
    let library = project.library("gfx942");
    for moment in 0..=MOMENTS {
        fs::remove_dir_all(project.home("cache")).unwrap();
        let mut build = start(&project, &["build", "--out", "out"]);
        std::thread::sleep(whole_time * moment / MOMENTS);
        build.kill().unwrap();
        build.wait().unwrap();
        no_process_is_left(&project);
        assert_eq!(project.library("gfx942"), library);
        project.build(&[]).exits(0);
        assert_eq!(project.library("gfx942"), library);
    }
}

#[test]
fn a_kill_ends_a_worker_that_loops_and_a_tool_that_hangs() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("s_barrier", ".rept 100000\n.rept 100000\n.endr\n.endr"),
    );
    project.fake_clang("clang", "gfx942", "sleep 600 & wait");
    for (toolchain, busy) in [("builtin", "__llvm-worker"), ("clang", "sleep\x00600")] {
        let mut build = start(
            &project,
            &[
                "build",
                "--out",
                "out",
                "--toolchain",
                toolchain,
                "--time-limit",
                "600",
            ],
        );
        eventually("the tool runs", || {
            processes_of(&project)
                .iter()
                .any(|command| command.contains(busy))
        });
        build.kill().unwrap();
        build.wait().unwrap();
        no_process_is_left(&project);
    }
}

#[test]
fn a_save_that_is_killed_in_the_middle_of_its_write_leaves_the_old_file() {
    let old = kernel("k") + &"// This makes the write take a while.\n".repeat(100_000);
    for _ in 0..KILL_ATTEMPTS {
        let project = Project::new();
        project.write("k.s", &old);
        let mut terminal = Terminal::open(&project, &["k.s:1"], SMALL);
        terminal
            .sees("One wave")
            .press("i;")
            .sees(";// One")
            .press(SAVE);
        spin_until_written(&project.path("k.s"), old.len());
        terminal.signal(Signal::KILL).ends();
        no_process_is_left(&project);
        if !has_unfinished_write(&project.path("")) {
            assert!(project.text("k.s") == format!(";{old}"));
            continue;
        }
        assert!(project.text("k.s") == old);
        let listed = project.json(&["list"]).exits(0);
        assert_eq!(listed.each("kernels", "name"), ["k"]);
        return;
    }
    panic!("no kill came during the write");
}

#[test]
fn instances_share_a_folder_a_cache_and_an_output() {
    let project = Project::with(&["a", "b", "c", "d"]);
    project.build(&["--no-cache"]).exits(0);
    let alone = project.library("gfx942");
    fs::remove_dir_all(project.path("out")).unwrap();
    let mut terminal = Terminal::open(&project, &["--out", "out"], SMALL);
    terminal.press("B");
    let others = [
        &["build", "--out", "out"][..],
        &["check"],
        &["build", "--out", "out"],
    ]
    .map(|words| start(&project, words));
    for mut other in others {
        assert!(other.wait().unwrap().success());
    }
    terminal.sees("built out").press("q").ends_with(0);
    assert_eq!(project.library("gfx942"), alone);
    assert_eq!(fs::read_dir(project.path("out/gfx942")).unwrap().count(), 1);
}

fn set_modes_under(folder: &Path, mode: u32) {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn a_cache_that_is_corrupt_full_or_read_only_changes_no_result() {
    let project = Project::with(&["a"]);
    project.write("b.s", kernel("b").replace("  s_waitcnt vmcnt(0)\n", ""));
    project.build(&[]).exits(0);
    let library = project.library("gfx942");
    let findings = project.check(&[]).exits(1).stdout;
    let assert_same_results = || {
        project.build(&[]).exits(0);
        assert_eq!(project.library("gfx942"), library);
        assert_eq!(project.check(&[]).exits(1).stdout, findings);
    };
    let cache = project.home("cache");
    let size_of = |file: &PathBuf| file.metadata().unwrap().len();
    assert_same_results();

    for file in files_under(&cache) {
        fs::write(&file, &fs::read(&file).unwrap()[..1]).unwrap();
    }
    assert_same_results();

    let largest = files_under(&cache).into_iter().max_by_key(size_of).unwrap();
    let other_entry = fs::read(largest).unwrap();
    for file in files_under(&cache) {
        fs::write(file, &other_entry).unwrap();
    }
    set_modes_under(&cache, 0o555);
    assert_same_results();
    set_modes_under(&cache, 0o755);

    // Root may write whatever the mode says, but not below a file.
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "").unwrap();
    assert_same_results();

    fs::remove_file(&cache).unwrap();
    fs::write(project.home("config/config.toml"), "cache-limit = 0").unwrap();
    assert_same_results();
    assert_eq!(files_under(&cache).iter().map(size_of).sum::<u64>(), 0);
}

#[test]
fn a_file_that_has_not_changed_is_judged_again_when_something_else_has() {
    let mut project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("  s_waitcnt vmcnt(0)", ".include \"wait.inc\""),
    );
    let rules = |project: &Project| project.check(&[]).each("diagnostics", "rule");
    project.write("wait.inc", "s_waitcnt vmcnt(0)\n");
    assert!(rules(&project).is_empty() && rules(&project).is_empty());
    project.write("wait.inc", "s_waitcnt vmcnt(1)\n");
    assert_eq!(rules(&project), ["missing-wait"]);
    project.write("wavebench.toml", "[rules]\nmissing-wait = 'off'\n");
    assert!(rules(&project).is_empty());
    fs::create_dir_all(project.home("rocm/bin")).unwrap();
    project.unset("WAVEBENCH_TOOLCHAIN");
    project.set("ROCM_PATH", project.home("rocm"));
    assert!(rules(&project).is_empty());
    fs::rename(
        project.fake_clang("x", "gfx942", "exit 1"),
        project.home("rocm/bin/amdclang++"),
    )
    .unwrap();
    assert_eq!(rules(&project), ["assembler"]);
}

#[test]
fn a_toolchain_that_crashes_hangs_or_disappears_is_named_and_other_targets_are_built() {
    let cases = [
        ("kill -SEGV $$", "it was stopped by signal 11"),
        ("exec sleep 600", "the time limit of 6 s"),
        ("rm \"$0\"", "cannot run"),
        ("exit 0", "it wrote no output"),
    ];
    for (body, cause) in cases {
        let project = Project::with(&["a", "b"]);
        project.write("c.s", kernel("c").replace("gfx942", "gfx950"));
        project.fake_clang("clang", "gfx942", body);
        let jobs = if body.starts_with("rm") { "1" } else { "3" };
        let built = project
            .build(&["--toolchain", "clang", "--time-limit", "1", "-j", jobs])
            .exits(1)
            .says(cause);
        assert_eq!(built.each("libraries", "status"), ["failed", "built"]);
        no_process_is_left(&project);
    }
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let project = Project::with(&["k"]);
    project.write("bad.s", kernel("bad").replace("s_barrier", "s_bogus"));
    let commands = [
        ("check", 1),
        ("list", 0),
        ("build k.s --out out -v", 0),
        ("inspect k.s --disassemble", 0),
        ("analyze k.s", 0),
        ("lift out/gfx942/TensileLibrary_gfx942.co", 0),
        ("params", 0),
        ("doctor", 0),
        ("completions bash", 0),
        ("man", 0),
        ("--help", 0),
    ];
    for (words, status) in commands {
        let closed = || std::io::pipe().unwrap().1;
        let mut command = project.command(&words.split(' ').collect::<Vec<_>>());
        assert_eq!(
            command
                .stdout(closed())
                .stderr(closed())
                .status()
                .unwrap()
                .code(),
            Some(status),
            "{words}"
        );
    }
}
