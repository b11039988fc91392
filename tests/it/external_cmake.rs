//! `client build` with real CMake, on a small project that has the client's shape.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Project, eventually, is_running};

const BUILD: [&str; 10] = [
    "client",
    "build",
    "--source",
    "my checkout",
    "--build-dir",
    "my build",
    "--cxx",
    "c++",
    "--cc",
    "cc",
];
const CLASSIC: (&str, &str) = ("my checkout/Tensile/Source", "client/tensile_client");
const TENSILELITE: (&str, &str) = ("my checkout", "tensilelite/client/tensilelite-client");

/// Its program prints the options that it was configured with. `more` is further CMake code.
fn with_client((source, program): (&str, &str), more: &str) -> Project {
    let mut project = Project::new();
    project.set(
        "PATH",
        format!("{}:/usr/bin:/bin", project.home("bin").display()),
    );
    let (folder, name) = program.rsplit_once('/').unwrap();
    let options =
        "CMAKE_BUILD_TYPE TENSILE_USE_MSGPACK Tensile_LIBRARY_FORMAT GPU_TARGETS FROM_PRESET MINE";
    let lists = format!(
        "cmake_minimum_required(VERSION 3.21)\nproject(client CXX)\n\
         foreach(name {options})\n  string(APPEND OPTIONS \"${{name}}=${{${{name}}}}|\")\n\
         endforeach()\nconfigure_file(main.cpp.in main.cpp)\nadd_executable({name} main.cpp)\n\
         set_target_properties({name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY {folder})\n{more}\n"
    );
    project.write(&format!("{source}/CMakeLists.txt"), lists);
    project.write(
        &format!("{source}/main.cpp.in"),
        "#include <cstdio>\nint main() { std::puts(\"@OPTIONS@\"); }\n",
    );
    project.write("my checkout/Tensile/Tensile.py", "");
    project
}

/// Builds, and runs the program whose path is all of stdout.
fn options_of_build(project: &Project, more: &[&str]) -> String {
    let built = project.run(&[&BUILD, more].concat()).exits(0);
    String::from_utf8(
        Command::new(built.stdout.strip_suffix('\n').unwrap())
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

fn start(project: &Project, more: &[&str]) -> Child {
    let log = File::create(project.home("log")).unwrap();
    project
        .command(&[&BUILD, more].concat())
        .stdout(Stdio::null())
        .stderr(log)
        .spawn()
        .unwrap()
}

#[test]
fn options_arrive_and_it_builds_only_when_needed() {
    let project = with_client(CLASSIC, "");
    let defaults = "CMAKE_BUILD_TYPE=Release|TENSILE_USE_MSGPACK=ON|\
        Tensile_LIBRARY_FORMAT=yaml|GPU_TARGETS=|FROM_PRESET=|";
    assert_eq!(
        options_of_build(&project, &["-D", "MINE=a b"]),
        format!("{defaults}MINE=a b|\n")
    );
    let made_at = || {
        project
            .path("my build")
            .join(CLASSIC.1)
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = made_at();
    let again = project
        .run(&[&BUILD[..], &["-D", "MINE=a b"]].concat())
        .exits(0);
    assert!(
        made_at() == before && !again.stderr.contains("Configuring"),
        "{again:?}"
    );
    assert_eq!(
        options_of_build(&project, &[]),
        format!("{defaults}MINE=|\n")
    );
    project.write(
        &format!("{}/main.cpp.in", CLASSIC.0),
        "#include <cstdio>\nint main() { std::puts(\"new\"); }\n",
    );
    assert_eq!(options_of_build(&project, &[]), "new\n");
}

#[test]
fn the_newer_layout_is_built_with_its_preset_and_ccache() {
    let mut project = with_client(TENSILELITE, "");
    let presets = r#"{
        "version": 3,
        "configurePresets": [{"name": "tensilelite", "cacheVariables": {"FROM_PRESET": "yes"}}]
    }"#;
    project.write("my checkout/CMakePresets.json", presets);
    project.set("CCACHE_BASEDIR", project.path(""));
    project.script(
        "ccache",
        &format!("touch '{}'; exec \"$@\"", project.home("cached").display()),
    );
    let options = options_of_build(&project, &["--arch", "gfx942,gfx950"]);
    assert!(
        options.contains("|GPU_TARGETS=gfx942;gfx950|FROM_PRESET=yes|"),
        "{options}"
    );
    assert!(project.home("cached").exists());
}

#[test]
fn a_failure_shows_its_log() {
    let project = with_client(CLASSIC, "message(FATAL_ERROR \"no HIP here\")");
    assert_eq!(
        project
            .run(&BUILD)
            .exits(1)
            .says("no HIP here")
            .says("configuring the client failed")
            .stdout,
        ""
    );
    let project = with_client(CLASSIC, "");
    project.write(&format!("{}/main.cpp.in", CLASSIC.0), "#error not today\n");
    assert_eq!(
        project
            .run(&BUILD)
            .exits(1)
            .says("not today")
            .says("building the client failed")
            .stdout,
        ""
    );
}

#[test]
fn the_lock_that_tensile_takes_holds_a_build_back() {
    let project = with_client(CLASSIC, "");
    let lock = File::create(project.path("tensile.lock")).unwrap();
    lock.lock().unwrap();
    let mut build = start(&project, &["--lock", "tensile.lock"]);
    eventually("it waits", || {
        fs::read_to_string(project.home("log"))
            .unwrap()
            .contains("waiting for the lock")
    });
    assert!(!project.path("my build/CMakeCache.txt").exists());
    lock.unlock().unwrap();
    assert!(build.wait().unwrap().success());
}

#[test]
fn a_second_build_waits_and_a_cancelled_one_leaves_no_process() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = with_client(CLASSIC, "add_custom_target(slow ALL COMMAND slow)");
        let pid = project.home("pid");
        project.script(
            "slow",
            &format!(
                "[ -e '{0}' ] && exit; echo $$ > '{0}.new'; mv '{0}.new' '{0}'; exec sleep 600",
                pid.display()
            ),
        );
        let mut first = start(&project, &[]);
        eventually("the slow step runs", || pid.exists());
        fs::remove_file(project.home("log")).unwrap();
        let mut second = start(&project, &[]);
        eventually("it waits", || {
            fs::read_to_string(project.home("log"))
                .unwrap()
                .contains("waiting for the lock")
        });
        kill_process(Pid::from_child(&first), signal).unwrap();
        assert!(!first.wait().unwrap().success());
        eventually("the slow step has ended", || !is_running(&pid));
        assert!(second.wait().unwrap().success());
    }
}
