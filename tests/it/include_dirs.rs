//! `-I`, and `include-dirs` in the settings.

use crate::includes::{RIGHT, SPELLINGS, WRONG, write_kernel};
use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

fn move_file(project: &Project, from: &str, to: &str) {
    project.write(to, project.read(from));
    std::fs::remove_file(project.path(from)).unwrap();
}

/// The kernel lies in `src`, and `wait.inc` in `second`.
fn write_apart(project: &Project, spelling: &str) {
    write_kernel(project, spelling);
    move_file(project, "k.s", "src/k.s");
    move_file(project, "wait.inc", "second/wait.inc");
    move_file(project, "outer.inc", "@first/outer.inc");
}

fn assert_folders_are_searched_in_order(project: &Project) {
    let flags = ["-I", "@first", "-Isecond"];
    for spelling in [SPELLINGS[0], SPELLINGS[2], SPELLINGS[6], SPELLINGS[9]] {
        write_apart(project, spelling);
        project.check(&[]).exits(1).says("Could not find include");
        project.check(&flags).exits(0);

        // A file that appears earlier in the search takes over, whatever the cache holds.
        for earlier in ["@first/wait.inc", "src/wait.inc"] {
            project.write(earlier, WRONG);
            project.check(&flags).exits(1).says("missing-wait");
            std::fs::remove_file(project.path(earlier)).unwrap();
            project.check(&flags).exits(0);
        }

        project.write("second/wait.inc", "\nv_bogus\n");
        let ran = project.run(&[&["check"], &flags[..]].concat());
        ran.exits(1).says("second/wait.inc:2");
    }
}

#[test]
fn folders_are_searched_in_order() {
    assert_folders_are_searched_in_order(&Project::new());
}

#[test]
fn another_folder_gives_another_result() {
    let project = Project::new();
    write_apart(&project, SPELLINGS[0]);
    project.write("third/wait.inc", WRONG);
    let mut libraries = Vec::new();
    for (folder, status) in [("second", 0), ("third", 1), ("second", 0)] {
        project.check(&["-I", folder]).exits(status);
        project.build(&["-I", folder]).exits(0);
        libraries.push(project.library("gfx942"));
    }
    assert!(libraries[0] != libraries[1] && libraries[0] == libraries[2]);
}

#[test]
fn the_target_follows_the_include_that_states_it() {
    let project = Project::new();
    let directive = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"";
    project.write("k.s", kernel("k").replace(directive, ".include \"t.inc\""));
    project.write("wavebench.toml", "include-dirs = [\"inc\"]");
    for (target, other) in [("gfx942", "gfx950"), ("gfx950", "gfx942")] {
        project.write("inc/t.inc", directive.replace("gfx942", target));
        assert_eq!(project.json(&["list"]).each("kernels", "target"), [target]);
        let built = project.build(&[]).exits(0);
        assert_eq!(built.each("libraries", "target"), [target]);
        project.check(&["--arch", other]).says("no kernel is for");
        project.check(&["--arch", target]).says("\"kernels\": 1");
    }
    let built = project.build(&["--retarget", "--arch", "gfx942"]).exits(1);
    assert_eq!(built.each("libraries", "status"), ["failed"]);
    let moved = project.run(&["retarget", "k.s", "--to", "gfx942"]);
    assert_ne!(moved.says("stands in an included file").status, 0);
}

#[test]
fn the_workbench_watches_the_folders() {
    let project = Project::new();
    write_apart(&project, SPELLINGS[6]);
    let mut terminal = Terminal::open(&project, &["src", "-I", "new", "-I", "second"], LARGE);
    terminal.sees("✓ k ");
    project.write("new/wait.inc", WRONG);
    terminal.sees("✗ k ");
    project.write("new/wait.inc", RIGHT);
    terminal.sees("✓ k ");
}

#[cfg(feature = "external-tests")]
mod external {
    use super::*;
    use crate::external::{project, repository, tool};

    #[test]
    fn clang_searches_in_the_same_order() {
        let mut project = project();
        project.set("WAVEBENCH_TOOLCHAIN", "clang-22");
        assert_folders_are_searched_in_order(&project);
    }

    #[test]
    fn the_folders_come_from_the_index() {
        let project = repository();
        write_apart(&project, SPELLINGS[6]);
        let absolute = project.path("second");
        let settings = format!("[[files]]\nmatch = [\"src\"]\ninclude-dirs = [{absolute:?}]");
        let ways: [(&str, &[&str]); 3] = [
            ("", &["-I", "second"]),
            ("include-dirs = [\"second\"]", &[]),
            (&settings, &[]),
        ];
        for (settings, flags) in ways {
            project.write("wavebench.toml", settings);
            for (staged, on_disk, status) in [(RIGHT, WRONG, 0), (WRONG, RIGHT, 1)] {
                project.write("second/wait.inc", staged);
                tool(&project, "git", &["add", "."]);
                project.write("second/wait.inc", on_disk);
                for toolchain in ["builtin", "clang-22"] {
                    let staged = ["--staged", "--toolchain", toolchain];
                    let ran = project.check(&[&staged, flags].concat()).exits(status);
                    assert_eq!(ran.stdout.contains("missing-wait"), status == 1);
                }
            }
        }
    }
}
