use object::Object;

use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::SMALL;

fn targets(project: &Project, more: &[&str]) -> Vec<serde_json::Value> {
    project
        .run(&[&["list", "--format", "json"], more].concat())
        .exits(0)
        .each("kernels", "target")
}

#[test]
fn flags_beat_the_environment_which_beats_the_folder_which_beats_the_user() {
    let mut project = Project::new();
    project.write("a/b/k.s", "s_endpgm\n");
    std::fs::write(project.home("config/config.toml"), "arch = [\"gfx900\"]").unwrap();
    assert_eq!(targets(&project, &[]), ["gfx900"]);
    project.write("a/wavebench.toml", "version = 1\narch = [\"gfx906\"]");
    assert_eq!(targets(&project, &["a/b/k.s"]), ["gfx906"]);
    project.set("WAVEBENCH_ARCH", "gfx908");
    assert_eq!(targets(&project, &[]), ["gfx908"]);
    assert_eq!(targets(&project, &["--arch", "gfx90a"]), ["gfx90a"]);
}

#[test]
fn a_wrong_settings_file_is_refused_with_the_cause() {
    let project = Project::with(&["k"]);
    let cases = [
        ("dialetc = \"plain\"", "unknown field `dialetc`"),
        ("dialect = \"mine\"", "there is no dialect `mine`"),
        ("version = 2\nnew = 1", "version 2"),
        ("arch = [\"942\"]", "not a target"),
        ("toolchain = \"./evil\"", "may not name a program"),
        ("[code-objects]\n\"../x\" = [\"*\"]", "without a folder"),
    ];
    for (text, cause) in cases {
        project.write("wavebench.toml", text);
        project.check(&[]).exits(2).says(cause);
    }
}

#[test]
fn an_excluded_folder_is_searched_only_when_named() {
    let project = Project::with(&["k"]);
    project.write("old/x.s", kernel("x"));
    project.write("wavebench.toml", "exclude = [\"old/\"]");
    assert_eq!(targets(&project, &[]).len(), 1);
    assert_eq!(targets(&project, &["old"]).len(), 1);
}

#[test]
fn a_table_of_format_1_is_read() {
    let project = Project::new();
    project.write(
        "table.json",
        include_str!("../fixtures/table-format-1.json"),
    );
    project.write("wavebench.toml", "dialect = \"table.json\"");
    project.write(
        "k.s",
        kernel("k").replace("  WavefrontSize: 64", "  Unroll: 5\n  Tile: [2, 8]"),
    );
    let ran = project
        .check(&[])
        .exits(1)
        .says("Unroll cannot be 5: it takes -1 or 2 to 16 in steps of 2");
    assert_eq!(ran.each("diagnostics", "rule"), ["invalid-value"]);
}

#[test]
fn settings_of_format_1_are_read() {
    let project = Project::with(&["gsu_1"]);
    project.write(
        "gemm.s",
        kernel("gemm").replace("  s_waitcnt vmcnt(0)\n", ""),
    );
    project.write("old/broken.s", "nonsense");
    let settings = include_str!("../fixtures/settings-format-1.toml");
    std::fs::write(project.home("config/config.toml"), settings).unwrap();

    std::fs::write(project.home("config/library.yaml"), "solutions: []\n").unwrap();

    let checked = project.check(&[]).exits(0);
    assert_eq!(checked.each("diagnostics", "severity"), ["warning"]);

    project.run(&["build"]).exits(0);
    let library = std::fs::read(project.home("config/built/gfx942/SplitK.co")).unwrap();
    let file = object::File::parse(&*library).unwrap();
    assert_eq!(file.build_id().unwrap().unwrap(), [0xab, 0xcd]);
    assert!(file.section_by_name(".debug_line").is_some());
    let embedded = std::fs::read_to_string(project.home("config/embedded.cpp")).unwrap();
    for name in ["a_key", "Owner", "Space"] {
        assert!(embedded.contains(name), "{name}");
    }

    Terminal::open(&project, &[], SMALL)
        .press(" q")
        .ends_with(0);
}
