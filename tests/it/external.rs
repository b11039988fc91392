//! Against clang 19 and 22, LLVM's tools and Python. `.ci/run` installs them; one that is missing
//! fails here.

use std::process::Command;

use object::{Object, ObjectSection};

use crate::project::{DEMO, Project, kernel};

pub fn project() -> Project {
    let mut project = Project::new();
    project.set("PATH", std::env::var_os("PATH").unwrap());
    project.set("HOME", std::env::var_os("HOME").unwrap());
    project
}

#[track_caller]
pub fn tool(project: &Project, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(project.path(""))
        .output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn repository() -> Project {
    let project = project();
    for command in [
        &["init", "-q"][..],
        &["config", "user.name", "test"],
        &["config", "user.email", "test@example.com"],
    ] {
        tool(&project, "git", command);
    }
    project
}

fn unbundled(project: &Project, version: u32, target: &str) -> Vec<u8> {
    let label = format!("--targets=hipv4-amdgcn-amd-amdhsa--{target}");
    let input = format!("--input=out/{target}/TensileLibrary_{target}.co");
    tool(
        project,
        &format!("clang-offload-bundler-{version}"),
        &[
            "--unbundle",
            "--type=o",
            &label,
            &input,
            "--output=unbundled",
        ],
    );
    project.read("unbundled")
}

#[track_caller]
pub fn assert_same_code(ours: &[u8], theirs: &[u8], what: &str) {
    let [ours, theirs] = [ours, theirs].map(|bytes| object::File::parse(bytes).unwrap());
    assert_eq!(ours.flags(), theirs.flags(), "{what}");
    for name in [
        ".text", ".rodata", ".note", ".dynsym", ".dynamic", ".symtab",
    ] {
        let [ours, theirs] = [&ours, &theirs].map(|file| {
            file.section_by_name(name)
                .map(|section| section.data().unwrap())
        });
        assert!(
            ours == theirs && ours.is_some(),
            "{name} differs for {what}"
        );
    }
}

#[test]
fn every_demo_library_equals_clang_22s_and_both_bundlers_open_it() {
    let ours = project();
    let theirs = project();
    let targets = ours
        .build(&[DEMO])
        .exits(0)
        .says("builtin")
        .each("libraries", "target");
    theirs
        .build(&[DEMO, "--toolchain", "clang-22"])
        .exits(0)
        .says("clang 22");
    assert_eq!(targets.len(), 5);
    for target in targets.iter().map(|target| target.as_str().unwrap()) {
        if target == "gfx950" {
            // LLVM 19 extracts no entry for a processor that it does not know, even from LLVM 22's
            // own bundles.
            let listed = tool(
                &ours,
                "clang-offload-bundler-19",
                &[
                    "--list",
                    "--type=o",
                    "--input=out/gfx950/TensileLibrary_gfx950.co",
                ],
            );
            assert!(listed.contains("hipv4-amdgcn-amd-amdhsa--gfx950"));
        } else {
            assert_eq!(unbundled(&ours, 19, target), unbundled(&ours, 22, target));
        }
        assert_same_code(
            &unbundled(&ours, 22, target),
            &unbundled(&theirs, 22, target),
            target,
        );
    }
}

#[test]
fn unusual_kernels_equal_clang_22s_too() {
    let project = project();
    let cases = [
        ("gfx942", "gfx942:sramecc+:xnack-"),
        ("gfx942", "gfx90a:xnack+"),
        (".p2align 8\n", ""),
        (".p2align 8\n", ".p2align 4\n"),
        (
            "  s_endpgm\n",
            "  s_endpgm\n.p2align 6\n.fill 256, 4, 0xBF800000\n",
        ),
        (
            ".text\n",
            ".amdhsa_code_object_version 5\n.section .text,\"ax\",@progbits\n.print \"hello\"\n",
        ),
        (
            ".end_amdgpu_metadata\n",
            ".end_amdgpu_metadata\n.section .note.GNU-stack,\"\",@progbits // no newline",
        ),
        (
            ".end_amdgpu_metadata\n",
            ".end_amdgpu_metadata\n.end\njunk\n",
        ),
    ];
    for (from, to) in cases {
        project.write(
            "k.s",
            kernel("k")
                .replace(from, to)
                .replace("_16x16x16_f16", "_16x16x16f16"),
        );
        let [ours, theirs] = ["builtin", "clang-22"].map(|toolchain| {
            let built = project
                .build(&["--no-compress", "--toolchain", toolchain])
                .exits(0);
            project.read(built.each("libraries", "file")[0].as_str().unwrap())
        });
        assert_same_code(&ours, &theirs, to);
    }
}

#[test]
fn the_built_in_line_table_gives_clangs_lines() {
    let project = project();
    let [ours, theirs] = ["builtin", "clang-22"].map(|toolchain| {
        project
            .build(&[
                DEMO,
                "--arch",
                "gfx90a",
                "-g",
                "--no-compress",
                "--toolchain",
                toolchain,
            ])
            .exits(0);
        let listing = tool(
            &project,
            "llvm-objdump-22",
            &["-dl", "out/gfx90a/TensileLibrary_gfx90a.co"],
        );
        listing
            .lines()
            .filter_map(|line| Some(line.split_once(".s:")?.1.to_owned()))
            .collect::<Vec<_>>()
    });
    assert!(ours.len() > 50);
    assert_eq!(ours, theirs);
}

#[test]
fn clangs_errors_land_on_the_line_of_the_file() {
    crate::check::assert_faults_land_on_their_lines(&project(), "clang-22");
    crate::check::assert_faults_land_on_their_lines(&project(), "clang-19");
}

#[test]
fn clang_19_is_found_for_gfx941() {
    let project = project();
    project.write("old.s", kernel("old").replace("gfx942", "gfx941"));
    project.write("new.s", kernel("new"));
    let used = project.build(&[]).exits(0).each("libraries", "toolchain");
    assert!(
        used[0].as_str().unwrap().starts_with("clang 19")
            && used[1].as_str().unwrap().starts_with("builtin"),
        "{used:?}"
    );
    assert!(unbundled(&project, 19, "gfx941").starts_with(b"\x7fELF"));
}

#[test]
fn a_long_link_goes_through_a_response_file() {
    let mut project = project();
    let scratch = project
        .home("tmp")
        .join(format!("a \"b\"/{}", vec!["x".repeat(200); 15].join("/")));
    std::fs::create_dir_all(&scratch).unwrap();
    project.set("TMPDIR", scratch);
    for number in 0..35 {
        project.write(&format!("k{number}.s"), kernel(&format!("k{number}")));
    }
    for toolchain in ["builtin", "clang-22"] {
        project
            .build(&["-v", "--toolchain", toolchain])
            .exits(0)
            .says(".linker_args");
    }
}

#[test]
fn a_table_is_imported_from_a_checkout_of_either_layout() {
    let common = "import rocisa.enum\nvalidParameters = {'Unroll': [-1] + list(range(2, 33, 2)), \
        'Rate': [i / 100 for i in range(1, 200)], 'Any': -1,\n'MatrixInstruction': [[]] + [[m, m, \
        k, 1] for m in (16, 32) for k in (8, 16)], 'Flag': [False, True]}\ndefaultSolution = \
        {'Unroll': 4}\ndefaultInternalSupportParams = {'KernArgsVersion': 2}\n";
    for (module, has_exact_types) in [
        ("tensilelite/Tensile/Common.py", false),
        ("Tensile/Common/ValidParameters.py", true),
    ] {
        let project = project();
        project.write(&format!("fork/{module}"), common);
        if has_exact_types {
            project.write("fork/Tensile/Common/TypeValidationErrors.py", "");
        }
        project
            .run(&["params", "import", "fork", "--name", "mine"])
            .exits(0)
            .says("5 parameters")
            .says("gemm_types could not be read");
        assert!(
            walkdir::WalkDir::new(project.path("fork"))
                .into_iter()
                .flatten()
                .all(|entry| entry.file_name() != "__pycache__")
        );
        let rules = |lines: &str| {
            project.write("k.s", kernel("k").replace("  WavefrontSize: 64", lines));
            project
                .check(&["--dialect", "mine"])
                .each("diagnostics", "rule")
        };
        assert_eq!(rules("  Unroll: 32\n  Rate: 0.29\n  Any: [x]").len(), 0);
        assert_eq!(
            rules("  Unroll: 3\n  Rate: 2.0\n  DepthU: 8"),
            ["invalid-value", "invalid-value", "unknown-parameter"]
        );
        assert_eq!(rules("  Flag: 1").len(), usize::from(has_exact_types));
    }
    project()
        .run(&["params", "import", "."])
        .exits(2)
        .says("holds no Tensile package");
}

#[test]
fn clang_has_the_same_limits() {
    for (code, cause) in crate::limits::EXPANSIONS {
        let project = Project::new();
        project.write("k.s", kernel("k").replace("s_barrier", code));
        crate::limits::is_refused(&project, cause, &["--toolchain", "/usr/bin/clang-22"]);
    }
}

#[test]
fn bash_completes_with_the_script_and_man_reads_the_page() {
    let project = Project::new();
    project.write(
        "script",
        project.run(&["completions", "bash"]).exits(0).stdout,
    );
    project.write("wavebench.1", project.run(&["man"]).exits(0).stdout);
    let printed = |script: &str| {
        let output = Command::new("bash")
            .args(["-c", script])
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        String::from_utf8(output.stdout).unwrap()
    };
    let completing =
        "COMP_WORDS=(wavebench check --sta); COMP_CWORD=2; _wavebench wavebench --sta check";
    assert_eq!(
        printed(&format!(". ./script; {completing}; echo $COMPREPLY")),
        "--staged\n"
    );
    let page = printed("groff -man -Tascii -P-cbou -ww wavebench.1");
    assert!(
        page.contains("WAVEBENCH CLIENT RUN") && page.contains("--no-compress"),
        "{page}"
    );
}
