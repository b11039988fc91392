use serde_json::json;

use crate::project::{DEMO, Project, kernel, line_of};

#[test]
fn the_demo_is_clean_and_each_faulty_kernel_has_an_error() {
    let project = Project::new();
    assert_eq!(
        project.check(&[DEMO]).exits(0).json()["diagnostics"],
        json!([])
    );
    for file in std::fs::read_dir(format!("{DEMO}/faulty")).unwrap() {
        let path = file.unwrap().path().display().to_string();
        if path.contains("_Race_") {
            project.check(&[&path]).exits(0);
            project.run(&["test", &path]).exits(1).says("lds-race");
        } else if path.contains("_BadEdge_") {
            project.check(&[&path]).exits(0);
            let at = |size| project.run(&["test", &path, "--size", size]);
            at("128,128,1,64").exits(0);
            at("128,100,1,64").exits(1);
            project.run(&["test", &path]).exits(1);
        } else {
            project.check(&[&path]).exits(1);
        }
    }
}

#[test]
fn list_searches_subfolders_and_gives_names_in_order() {
    let project = Project::with(&["b"]);
    project.write(
        "deep/er/a.s",
        kernel("a").replace("gfx942", "gfx950:sramecc+"),
    );
    project.write(".hidden/c.s", kernel("c"));
    project.write("notes.txt", "");
    let listed = project.run(&["list", "--format", "json"]).exits(0);
    assert_eq!(listed.each("kernels", "name"), ["a", "b"]);
    assert_eq!(
        listed.each("kernels", "target"),
        ["gfx950:sramecc+", "gfx942"]
    );
}

#[test]
fn a_finding_has_the_fixed_fields_in_every_format() {
    let project = Project::new();
    project.write("k.s", kernel("k").replace("WavefrontSize", "WaveFrontSize"));
    let found = &project.check(&[]).exits(1).json()["diagnostics"][0];
    let fields = ["file", "line", "column", "severity", "rule"].map(|field| found[field].clone());
    assert_eq!(
        json!(fields),
        json!(["k.s", 49, 3, "error", "unknown-parameter"])
    );
    project
        .run(&["check", "--format", "concise"])
        .says("k.s:49:3: error: unknown parameter WaveFrontSize; did you mean WavefrontSize?");
    project.run(&["check"]).says("49 |   WaveFrontSize: 64");
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("  WavefrontSize", "  NoReject: 1\n  WavefrontSize"),
    );
    assert_eq!(
        project.check(&[]).exits(0).each("diagnostics", "rule"),
        ["integer-for-boolean"]
    );
    project.check(&["--strict"]).exits(1);
}

#[test]
fn each_unusable_file_is_named_with_its_cause_and_the_others_go_on() {
    let text = kernel("k");
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases: [(Vec<u8>, &str); 7] = [
        (text.replace('\n', "\r").into(), "bare CR"),
        (Vec::new(), "empty"),
        (b"\x7fELF\x02\x01\0\0".to_vec(), "binary"),
        (
            [b"// caf\xe9\n", text.as_bytes()].concat(),
            "not UTF-8 (byte 0xE9)",
        ),
        (format!("\u{feff}{text}").into(), "byte-order mark"),
        (utf16, "UTF-16"),
        (
            text[..text.find(".kernarg_segment_align").unwrap()].into(),
            "cut off",
        ),
    ];
    for (content, cause) in cases {
        let project = Project::new();
        project.write("k.s", content);
        project.write(
            "other.s",
            kernel("other")
                .replace("gfx942", "gfx950")
                .replace("s_nop 3", "s_nop 4"),
        );
        assert_eq!(
            project
                .check(&[])
                .exits(1)
                .says(cause)
                .each("diagnostics", "file"),
            ["k.s"]
        );
        project.build(&[]).exits(1).says(cause);
        assert!(project.library("gfx950").starts_with(b"CCOB"));
    }
}

#[test]
fn a_missing_path_is_wrong_use_and_the_others_are_still_checked() {
    let project = Project::with(&["k"]);
    let ran = project
        .check(&["k.s", "nowhere"])
        .exits(2)
        .says("cannot open nowhere: No such file");
    assert_eq!(ran.json()["kernels"], 1);
    project
        .run(&["nowhere"])
        .exits(2)
        .says("cannot open nowhere");
    project.run(&["chekc"]).exits(2).says("did you mean check?");
    project.write("empty/notes.txt", "");
    project
        .check(&["empty"])
        .exits(2)
        .says("no .s file in empty");
}

#[test]
fn without_a_terminal_the_workbench_names_the_commands_to_use() {
    Project::with(&["k"])
        .run(&["."])
        .exits(2)
        .says("wavebench check .");
}

#[test]
fn without_a_toolchain_configs_are_still_checked() {
    let mut project = Project::new();
    project.write("k.s", kernel("k").replace("WavefrontSize", "WaveFrontSize"));
    project.set("WAVEBENCH_RUST_SYSROOT", project.home("bin"));
    project
        .check(&[])
        .exits(2)
        .says("cannot use the toolchain builtin")
        .says("has no libLLVM");
    project
        .check(&["--toolchain", "/no/clang"])
        .exits(2)
        .says("/no/clang was not found");
    project.unset("WAVEBENCH_TOOLCHAIN");
    if !std::path::Path::new("/opt/rocm").exists() {
        let ran = project
            .check(&[])
            .exits(1)
            .says("not checked: no toolchain was found");
        assert_eq!(
            ran.each("diagnostics", "rule"),
            ["no-toolchain", "unknown-parameter"]
        );
        project.run(&["doctor"]).exits(1).says("rustup");
    }
}

/// Each text, with a part of the line that the one error must be on.
pub fn assembler_faults() -> Vec<(String, &'static str)> {
    let with = |lines: &str| kernel("k").replace("  s_endpgm", &format!("{lines}\n  s_endpgm"));
    let plain = kernel("k").replace(
        "custom.config:",
        "/* one\ntwo\nthree */\n// four\ncustom.config:",
    );
    vec![
        (with("  v_bogus v0"), "v_bogus"),
        (with("  v_bogus v0").replace('\n', "\r\n"), "v_bogus"),
        (with("  s_branch label_Nowhere"), "label_Nowhere"),
        (
            with(".macro M r\n  s_nop 0\n  v_mov_b32 \\r, 0\n.endm\n  M v0\n  M v999"),
            "M v999",
        ),
        (with(".rept 3\n  s_nop 0\n  v_bogus\n.endr"), "v_bogus"),
        (with(".include \"parts/bad.inc\""), ".include"),
        (with(".include \"absent.inc\""), ".include"),
        (
            plain.replace(".sgpr_count: 9", ".sgpr_count: [9}"),
            ".sgpr_count",
        ),
        (
            plain
                .replace(".sgpr_count: 9", ".sgpr_count: [9}")
                .replace('\n', "\r\n"),
            ".sgpr_count",
        ),
    ]
}

pub fn assert_faults_land_on_their_lines(project: &Project, toolchain: &str) {
    project.write("sub/parts/bad.inc", "s_nop 0\n v_bogus\n");
    for (text, place) in assembler_faults() {
        project.write("sub/k.s", &text);
        let ran = project
            .check(&["--dialect", "plain", "--toolchain", toolchain])
            .exits(1);
        assert_eq!(
            ran.each("diagnostics", "line"),
            [line_of(&text, place)],
            "{ran:?}"
        );
        let inner = &ran.json()["diagnostics"][0]["related"][0];
        match place {
            "M v999" => assert_eq!(inner["line"], line_of(&text, "v_mov_b32 \\r")),
            _ if text.contains("bad.inc") => {
                assert_eq!(
                    json!([inner["file"], inner["line"]]),
                    json!(["sub/parts/bad.inc", 2])
                )
            }
            _ => {}
        }
    }
}

#[test]
fn assembler_errors_land_on_the_line_of_the_file() {
    assert_faults_land_on_their_lines(&Project::new(), "builtin");
}

#[test]
fn parameters_and_rules_are_looked_up() {
    let project = Project::with(&["k"]);
    project
        .run(&["params", "staggeru"])
        .exits(0)
        .says("0, 2, 4, 8, 16, 32 or 64")
        .says("default  32");
    project
        .run(&["params", "StagerU"])
        .exits(1)
        .says("did you mean StaggerU?");
    project
        .run(&["params", "TDMFuse", "--dialect", "tensilelite-next"])
        .exits(0);
    let merged = project
        .run(&[
            "params",
            "--kernel",
            "k.s",
            "InternalSupportParams.",
            "--format",
            "json",
        ])
        .exits(0);
    assert_eq!(
        merged.json()["config"][0],
        json!({"name": "InternalSupportParams.KernArgsVersion", "value": 2, "origin": "file"})
    );
    assert_eq!(
        merged.json()["config"][5],
        json!({
            "name": "InternalSupportParams.UseUniversalArgs",
            "value": true,
            "origin": "default",
        })
    );
    project
        .run(&["explain", "yaml-syntax"])
        .exits(0)
        .says("tabs");
    project
        .run(&["explain", "yaml-sytnax"])
        .exits(2)
        .says("did you mean yaml-syntax?");
}

#[test]
fn a_word_that_crashes_the_disassembler_is_no_instruction() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("  s_barrier", ".long 0xD3C00000, 0"),
    );
    project
        .run(&["check"])
        .exits(1)
        .says("0xD3C00000")
        .says("is no gfx942 instruction");
}
