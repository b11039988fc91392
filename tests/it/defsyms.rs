//! `-D`, the settings by file pattern, and what a kernel states under a condition.

use serde_json::json;

use crate::project::{Project, kernel, line_of};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

/// It is right if `LEFT` is 0.
fn with_symbol(name: &str) -> String {
    kernel(name).replace("vmcnt(0)", "vmcnt(LEFT)")
}

/// Kernels whose lane masks and descriptors follow `WIDE`, each stating its wave size in another
/// way.
fn of_either_wave_size() -> [String; 3] {
    let code = ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n.if WIDE\n\
        v_cmp_eq_u32 vcc, 0, v0\n.else\nv_cmp_eq_u32 vcc_lo, 0, v0\n.endif\ns_endpgm\n\
        .rodata\n.p2align 6\n";
    let descriptor = |value: &str| {
        format!(
            ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n\
             .amdhsa_wavefront_size32 {value}\n.end_amdhsa_kernel\n"
        )
    };
    let wide = descriptor("0");
    let narrow = descriptor("1");
    let in_macro = descriptor("\\narrow");
    [
        format!("{code}{}", descriptor("1 - WIDE")),
        format!("{code}.if WIDE == 0\n{narrow}.else\n{wide}.endif\n"),
        format!("{code}.macro finish narrow\n{in_macro}.endm\nfinish 1-WIDE\n"),
    ]
}

#[test]
fn each_value_has_its_own_result_at_the_files_own_lines() {
    let project = Project::new();
    let text = with_symbol("k");
    project.write("k.s", &text);
    for _ in 0..2 {
        project.check(&["-D", "LEFT=1", "-DLEFT=0x0"]).exits(0);
        let lax = project.check(&["-D", "LEFT=1"]).exits(1);
        assert_eq!(
            lax.each("diagnostics", "line"),
            [line_of(&text, "ds_write")]
        );
    }
    project.write("k.s", format!(" v_bogus\n{text}"));
    let refused = project.check(&["-D", "LEFT=0", "-D", "B=-1"]).exits(1);
    let first = &refused.json()["diagnostics"][0];
    assert_eq!(json!([first["line"], first["column"]]), json!([1, 2]));
}

#[test]
fn a_wrong_defsym_is_refused_with_the_cause() {
    let project = Project::with(&["k"]);
    for (flag, cause) in [
        ("-DA", "write NAME=VALUE"),
        ("-DA=x", "must be an integer"),
        ("-DA,B=1", "no name of a symbol"),
        ("-D=1", "NAME=VALUE"),
    ] {
        project.check(&[flag]).exits(2).says(cause);
    }
    let table = "[[files]]\nmatch = [\"*\"]";
    for (settings, cause) in [
        (format!("{table}\ndefsyms = {{ \"a,-x\" = 1 }}"), "no name"),
        (format!("{table}\ntoolchain = \"./x\""), "unknown field"),
        ("[[files]]\nseparate = true".into(), "missing field `match`"),
        ("[[files]]\nmatch = [\"[\"]".into(), "unclosed"),
    ] {
        project.write("wavebench.toml", settings);
        project.check(&[]).exits(2).says(cause);
    }
}

#[test]
fn a_later_table_wins_and_a_flag_wins_over_all() {
    let project = Project::new();
    for (file, name) in [("a.s", "a"), ("sub/b.s", "b"), ("sub/deep/c.s", "c")] {
        project.write(file, with_symbol(name));
    }
    let settings = "defsyms = { LEFT = 0 }
        [[files]]\nmatch = [\"sub/\"]\ndefsyms = { LEFT = 1 }
        [[files]]\nmatch = [\"c.*\"]\ndefsyms = { LEFT = 0 }";
    project.write("wavebench.toml", settings);
    let files = project.check(&[]).exits(1).each("diagnostics", "file");
    assert_eq!(files, ["sub/b.s"]);
    project.check(&["-DLEFT=0"]).exits(0);
}

#[test]
fn a_defsym_chooses_the_target() {
    let project = Project::new();
    let directive = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"";
    let newer = directive.replace("gfx942", "gfx950");
    let choice = format!(".ifdef NEW\n{newer}\n.else\n{directive}\n.endif");
    project.write("k.s", kernel("k").replace(directive, &choice));
    for (flag, target) in [("-DNEW=1", "gfx950"), ("-DOLD=1", "gfx942")] {
        let built = project.build(&[flag]).exits(0);
        assert_eq!(built.each("libraries", "target"), [target]);
    }
}

#[test]
fn a_defsym_chooses_the_wave_size_even_in_an_include() {
    let project = Project::new();
    project.write("outer.s", ".include \"k.s\"\n");
    for text in of_either_wave_size() {
        project.write("k.s", &text);
        for file in ["k.s", "outer.s"] {
            for (flag, mask) in [("-DWIDE=1", "vcc, 0"), ("-DWIDE=0", "vcc_lo, 0")] {
                let inspect = ["inspect", file, "--disassemble", "--arch", "gfx1100", flag];
                project.run(&inspect).exits(0).says(mask);
            }
        }
    }
}

#[test]
fn separate_kernels_may_share_a_name() {
    let project = Project::new();
    for file in ["a/k.s", "b/k.s", "other.s"] {
        project.write(file, kernel("k"));
    }
    project.write("wavebench.toml", "dialect = \"plain\"");
    project.check(&[]).exits(1).says("duplicate-symbol");

    let settings = "dialect = \"plain\"\n[[files]]\nmatch = [\"k.s\"]\nseparate = true";
    project.write("wavebench.toml", settings);
    project.check(&[]).exits(0);
    let files = project.build(&[]).exits(0).each("libraries", "file");
    let names = ["TensileLibrary_gfx942", "a/k", "b/k"];
    assert_eq!(files, names.map(|name| format!("out/gfx942/{name}.co")));
    let built = project.json(&["inspect", "out/gfx942/b/k.co"]).exits(0);
    assert_eq!(built.each("kernels", "name"), ["k"]);
}

#[test]
fn the_editor_knows_the_value() {
    let project = Project::new();
    project.write("k.s", format!("TWICE = LEFT + 42\n{}", with_symbol("k")));
    let mut terminal = Terminal::open(&project, &["k.s:1", "-DLEFT=0"], LARGE);
    terminal.sees("✓ k ").press(" ").sees("TWICE = 42");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_the_code_is_clangs_for_the_same_flags() {
    use crate::external::{assert_same_code, project, tool};

    let project = project();
    project.write("wavebench.toml", "dialect = \"plain\"\ncu-mode = true");
    let metadata = ".amdgpu_metadata\n---\namdhsa.version: [1, 1]\namdhsa.kernels: []\n...\n\
        .end_amdgpu_metadata\n";
    let cases = [
        ("gfx1100", "WIDE=1", "-mwavefrontsize64"),
        ("gfx1010:xnack-", "WIDE=0", "-mno-wavefrontsize64"),
    ];
    for text in of_either_wave_size() {
        project.write("k.s", text + metadata);
        for (target, defsym, wave_size) in cases {
            let own = [format!("-mcpu={target}"), format!("-Wa,-defsym,{defsym}")];
            let flags = [
                "--target=amdgcn-amd-amdhsa",
                "-mcode-object-version=4",
                "-mcumode",
            ];
            let rest = [&own[0], &own[1], wave_size, "-Wl,--build-id=sha1", "k.s"];
            tool(&project, "clang-22", &[&flags[..], &rest].concat());
            for toolchain in ["builtin", "clang-22"] {
                let flags = ["--toolchain", toolchain, "--arch", target, "-D", defsym];
                let built = project.build(&[&flags[..], &["--no-compress"]].concat());
                let files = built.exits(0).each("libraries", "file");
                let ours = project.read(files[0].as_str().unwrap());
                assert_same_code(&ours, &project.read("a.out"), target);
            }
        }
    }
}
