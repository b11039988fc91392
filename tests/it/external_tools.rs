//! Embedding against a C++ compiler, and inspection and occupancy against LLVM's tools.

use serde_json::{Value, json};

use crate::code::{ALL, CDNA};
use crate::external::{project, repository, tool};
use crate::inspect::LIBRARY;
use crate::project::{DEMO, kernel};

const HEADER: &str = r#"
#include <cstdio>
#include <initializer_list>
struct Library {};
struct SolutionAdapter {};
template <typename Object> struct EmbedData {
    EmbedData(const char* key, std::initializer_list<unsigned char> bytes) {
        for (; *key; key++) printf("%02x", (unsigned char)*key);
        printf(" ");
        for (auto byte : bytes) printf("%02x", byte);
        printf("\n");
    }
};
#define JOIN(a, b) a##b
#define NUMBERED(line) JOIN(item, line)
#define TENSILE_EMBED_SYMBOL_NAME NUMBERED(__LINE__)
int main() {}
"#;

#[test]
fn the_embedded_source_compiles_and_gives_the_same_bytes() {
    let project = project();
    let key = "a\"b\\ ??/ \n7é";
    project.write("Tensile/EmbeddedData.hpp", HEADER);
    project.write("Tensile/Contractions.hpp", "");
    project.write("Tensile/Tensile.hpp", "");
    let files: [(&str, Vec<u8>); 4] = [
        ("ends in \\", b"master".into()),
        ("two\nlines ??", (0..=255).collect()),
        ("empty\r", Vec::new()),
        ("big", vec![7; 40_000]),
    ];
    for (name, bytes) in &files {
        project.write(name, bytes);
    }
    project
        .run(&[
            "embed",
            files[1].0,
            files[2].0,
            files[3].0,
            "--library",
            files[0].0,
            "--key",
            key,
            "--class",
            "Library",
            "-o",
            "e.cpp",
        ])
        .exits(0);
    tool(
        &project,
        "c++",
        &["-std=c++14", "-trigraphs", "-I.", "e.cpp", "-o", "program"],
    );
    let mut expected = String::new();
    for (index, (_, bytes)) in files.iter().enumerate() {
        // The library, which is first, gets a zero at its end.
        let end = if index == 0 { "00" } else { "" };
        expected += &format!("{} {}{end}\n", hex(key.as_bytes()), hex(bytes));
    }
    let program = project.path("program");
    assert_eq!(tool(&project, program.to_str().unwrap(), &[]), expected);
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[track_caller]
fn kernel_named<'a>(report: &'a Value, name: &str) -> &'a Value {
    let kernels = report["kernels"].as_array().unwrap();
    kernels
        .iter()
        .find(|kernel| kernel["name"] == name)
        .unwrap()
}

#[test]
fn descriptors_are_what_objdump_prints() {
    let project = project();
    project.build(&[DEMO, "--no-compress"]).exits(0);
    for target in ALL {
        let file = format!("out/{target}/TensileLibrary_{target}.co");
        let ours = project.json(&["inspect", &file]).json();
        let printed = tool(&project, "llvm-objdump-22", &["-D", "-j", ".rodata", &file]);
        let blocks: Vec<&str> = printed.split(".amdhsa_kernel ").skip(1).collect();
        assert_eq!(blocks.len(), ours["kernels"].as_array().unwrap().len());
        for block in blocks {
            let own = kernel_named(&ours, block.lines().next().unwrap());
            for line in block.lines() {
                let Some(directive) = line.trim().strip_prefix(".amdhsa_") else {
                    continue;
                };
                let (name, value) = directive.split_once(' ').unwrap();
                // The descriptor has no reserved registers and, from gfx10 on, no count of SGPRs.
                let is_uncounted = name == "next_free_sgpr" && !CDNA.contains(target);
                if !name.starts_with("reserve_") && !is_uncounted {
                    assert_eq!(
                        own["descriptor"][name].to_string(),
                        value,
                        "{name} on {target}"
                    );
                }
            }
        }
    }
}

#[test]
fn what_clang_makes_opens() {
    let project = project();
    project.write("k.s", kernel("k"));
    tool(
        &project,
        "clang-22",
        &[
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=gfx942",
            "-mcode-object-version=4",
            "-c",
            "k.s",
            "-o",
            "k.o",
        ],
    );
    for version in ["19", "22"] {
        project
            .run(&[
                "build",
                "k.s",
                "--toolchain",
                &format!("/usr/bin/clang-{version}"),
                "--out",
                version,
            ])
            .exits(0);
    }
    for file in [
        "k.o",
        "19/gfx942/TensileLibrary_gfx942.co",
        "22/gfx942/TensileLibrary_gfx942.co",
    ] {
        assert_eq!(
            project
                .json(&["inspect", file])
                .exits(0)
                .each("kernels", "name"),
            ["k"]
        );
        project.run(&["diff", file, "k.s"]).exits(0);
    }
}

#[test]
fn occupancy_is_the_compilers() {
    let project = project();
    let mut source = String::new();
    let registers = [
        "v3", "v63", "v64", "v72", "v95", "v96", "v127", "v128", "v143", "v168", "v191", "v216",
        "v255", "s90", "s93", "s95", "s101",
    ];
    let by_registers = registers.map(|register| (register, 4, 64));
    let sizes = [
        2000, 4100, 6500, 9000, 13_100, 16_384, 21_845, 21_849, 32_768, 33_000, 54_600, 65_536,
    ];
    let by_lds = sizes
        .into_iter()
        .flat_map(|bytes| [64, 128, 192, 256, 768, 1024].map(|threads| ("v3", bytes, threads)));
    for (number, (register, bytes, threads)) in by_registers.into_iter().chain(by_lds).enumerate() {
        source += &format!(
            "__attribute__((reqd_work_group_size({threads}, 1, 1))) kernel void k{number}(global \
             char* out, int at) {{\nlocal volatile char shared[{bytes}]; shared[at] = 1; __asm \
             volatile(\"\" ::: \"{register}\"); out[0] = shared[1]; }}\n"
        );
    }
    project.write("k.cl", source);
    let variants = ALL
        .iter()
        .chain(&["gfx906", "gfx908", "gfx1010", "gfx1030", "gfx1102"])
        .map(|target| (*target, "-O2"));
    for (target, flag) in
        variants.chain([("gfx1100", "-mwavefrontsize64"), ("gfx1201", "-mcumode")])
    {
        let text = tool(
            &project,
            "clang-22",
            &[
                "-x",
                "cl",
                "-nogpulib",
                "--target=amdgcn-amd-amdhsa",
                &format!("-mcpu={target}"),
                "-O2",
                flag,
                "-S",
                "k.cl",
                "-o",
                "-",
            ],
        );
        project.write("k.s", &text);
        let ours = project
            .json(&["analyze", "k.s", "--dialect", "plain"])
            .exits(0)
            .json();
        for (number, line) in text.split("; Occupancy: ").skip(1).enumerate() {
            let own = kernel_named(&ours, &format!("k{number}"));
            assert_eq!(
                own["occupancy"]["waves_per_simd"].to_string(),
                line.lines().next().unwrap(),
                "k{number} on {target} {flag}: {}",
                own["resources"]
            );
        }
    }
}

#[test]
fn a_kernel_is_compared_with_head_and_with_its_last_build() {
    let project = repository();
    project.write("k.s", kernel("k"));
    project.write("other.s", kernel("other"));
    tool(&project, "git", &["add", "."]);
    tool(&project, "git", &["commit", "-m", "Add"]);
    project.build(&[]).exits(0);
    project.run(&["diff", "k.s"]).exits(0).says("No difference");
    project.write(
        "k.s",
        kernel("k")
            .replace("  WavefrontSize", "  DepthU: 64\n  WavefrontSize")
            .replace("vgpr 12", "vgpr 32")
            .replace("s_nop 3", "s_nop 4"),
    );
    for arguments in [
        &["diff", "k.s"][..],
        &["diff", "k.s", "--built", "--out", "out"],
        &["diff", LIBRARY, "k.s"],
    ] {
        project
            .run(arguments)
            .exits(1)
            .says("DepthU: absent → 64")
            .says("next_free_vgpr: 16 → 32")
            .says("- s_nop 3\n+ s_nop 4\n");
    }
    project.write("old.co", project.library("gfx942"));
    project.write("new.s", kernel("new"));
    project.build(&[]).exits(0);
    let ran = project.json(&["diff", "old.co", LIBRARY]).exits(1);
    assert_eq!(
        ran.each("kernels", "status"),
        vec![json!("changed"), json!("added")]
    );
    assert_eq!(ran.json()["unchanged"], json!(1));
    project
        .run(&["diff", "new.s"])
        .exits(2)
        .says("HEAD does not hold");
}
