//! Kills, a second instance, a cache that fails, and tools that do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::editing::SAVE;
use crate::project::{Project, eventually, kernel};
use crate::terminal::Terminal;
use crate::workbench::SMALL;

/// Kills are spread over the time that the work takes.
const MOMENTS: u32 = 16;

fn start(project: &Project, arguments: &[&str]) -> Child {
    project
        .command(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Whatever a run of this project has started has its environment.
fn no_process_is_left(project: &Project) {
    let mark = project.home("cache").into_os_string().into_encoded_bytes();
    eventually("no process is left", || {
        let environments = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|entry| fs::read(entry.path().join("environ")));
        environments
            .into_iter()
            .all(|environment| memchr::memmem::find(&environment, &mark).is_none())
    });
}

#[test]
fn a_build_that_is_killed_at_any_moment_leaves_the_old_library_or_the_new() {
    let project = Project::with(&["a", "b", "c"]);
    project.build(&["a.s"]).exits(0);
    let (old, started) = (project.library("gfx942"), Instant::now());
    project.build(&["--no-cache"]).exits(0);
    let (whole_time, new) = (started.elapsed(), project.library("gfx942"));
    for moment in 0..=MOMENTS {
        project.write("out/gfx942/TensileLibrary_gfx942.co", &old);
        fs::remove_dir_all(project.home("cache")).unwrap();
        let mut build = start(&project, &["build", "--out", "out"]);
        std::thread::sleep(whole_time * moment / MOMENTS);
        build.kill().and_then(|()| build.wait()).unwrap();
        no_process_is_left(&project);
        assert!([&old, &new].contains(&&project.library("gfx942")));
        project.build(&[]).exits(0);
        assert_eq!(project.library("gfx942"), new);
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
        let mark = project.home("cache").display().to_string();
        eventually("the tool runs", || {
            let holds = |entry: &fs::DirEntry, file: &str, text: &str| {
                fs::read_to_string(entry.path().join(file)).is_ok_and(|all| all.contains(text))
            };
            fs::read_dir("/proc")
                .unwrap()
                .flatten()
                .any(|entry| holds(&entry, "cmdline", busy) && holds(&entry, "environ", &mark))
        });
        build.kill().and_then(|()| build.wait()).unwrap();
        no_process_is_left(&project);
    }
}

#[test]
fn a_save_that_is_killed_at_any_moment_leaves_the_old_file_or_the_new() {
    let old = kernel("k") + &"// so that a write takes a while\n".repeat(30_000);
    for moment in 0..MOMENTS / 2 {
        let project = Project::new();
        project.write("k.s", &old);
        let mut terminal = Terminal::open(&project, &["k.s:1"], SMALL);
        terminal
            .sees("One wave")
            .press("i;")
            .sees(";// One")
            .press(SAVE);
        std::thread::sleep(Duration::from_micros(250 << moment));
        terminal.signal(Signal::KILL).ends();
        no_process_is_left(&project);
        let now = project.text("k.s");
        assert!(now.strip_prefix(';').unwrap_or(&now) == old);
        assert_eq!(
            project.json(&["list"]).exits(0).each("kernels", "name"),
            ["k"]
        );
    }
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
    assert!(others.map(|mut other| other.wait().unwrap().success()) == [true; 3]);
    terminal.sees("built out").press("q").ends_with(0);
    assert_eq!(
        (
            project.library("gfx942"),
            fs::read_dir(project.path("out/gfx942")).unwrap().count()
        ),
        (alone, 1)
    );
}

#[test]
fn a_cache_that_is_corrupt_full_or_read_only_changes_no_result() {
    let project = Project::with(&["a"]);
    project.write("b.s", kernel("b").replace("  s_waitcnt vmcnt(0)\n", ""));
    let results = || {
        project.build(&[]).exits(0);
        (
            project.check(&[]).exits(1).stdout,
            project.library("gfx942"),
        )
    };
    let right = results();
    let is_right = || assert_eq!(results(), right);
    let all = || {
        walkdir::WalkDir::new(project.home("cache"))
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
    };
    let files = || all().filter(|path| path.is_file()).collect::<Vec<_>>();
    is_right();
    files()
        .iter()
        .for_each(|file| fs::write(file, &fs::read(file).unwrap()[..1]).unwrap());
    is_right();
    let other = fs::read(
        files()
            .iter()
            .max_by_key(|file| file.metadata().unwrap().len())
            .unwrap(),
    )
    .unwrap();
    files()
        .iter()
        .for_each(|file| fs::write(file, &other).unwrap());
    let set_mode = |mode| {
        all().for_each(|path| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap())
    };
    set_mode(0o555);
    is_right();
    set_mode(0o755);
    // Root may write whatever the mode says, but not below a file.
    fs::remove_dir_all(project.home("cache"))
        .and_then(|()| fs::write(project.home("cache"), ""))
        .unwrap();
    is_right();
    fs::remove_file(project.home("cache")).unwrap();
    fs::write(project.home("config/config.toml"), "cache-limit = 0").unwrap();
    is_right();
    assert_eq!(
        files()
            .iter()
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>(),
        0
    );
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
