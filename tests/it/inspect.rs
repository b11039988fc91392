use std::io::Write;

use serde_json::json;

use crate::project::{Project, kernel};

pub const LIBRARY: &str = "out/gfx942/TensileLibrary_gfx942.co";
const MASTER: &str =
    "solutions:\n- {name: one, kernelName: a}\n- {name: gone}\nlibrary: {type: Single, index: 0}\n";

fn built() -> Project {
    let project = Project::with(&["a", "b"]);
    project.write("m.yaml", MASTER);
    project.build(&[]).exits(0);
    project
}

#[test]
fn the_embedded_source_has_tensiles_form() {
    let project = Project::new();
    project.write("m.dat", (0..16).collect::<Vec<u8>>());
    project.write("empty.co", "");
    project
        .run(&[
            "embed",
            "empty.co",
            "--library",
            "m.dat",
            "--key",
            "k",
            "--class",
            "A<B>",
            "--namespace",
            "N",
            "-o",
            "e.cpp",
        ])
        .exits(0);
    let wanted = r#"#include <Tensile/EmbeddedData.hpp>

#include <Tensile/Contractions.hpp>
#include <Tensile/Tensile.hpp>

namespace N {
    namespace {
        // m.dat
        EmbedData<A<B>> TENSILE_EMBED_SYMBOL_NAME("k", {
            0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f,
            0x00});
    } // anonymous namespace
    namespace {
        // empty.co
        EmbedData<SolutionAdapter> TENSILE_EMBED_SYMBOL_NAME("k", {});
    } // anonymous namespace
} // namespace N

"#;
    assert_eq!(project.text("e.cpp").split_once("\n\n").unwrap().1, wanted);
    project.run(&["embed", "empty.co", "-o", "f.cpp"]).exits(0);
    assert!(project.text("f.cpp").contains("NAME{};\n"));
    project
        .run(&["embed", "empty.co", "absent.co", "-o", "e.cpp"])
        .exits(2)
        .says("absent.co");
    project
        .run(&["embed", "empty.co", "--class", "A>; int x", "-o", "e.cpp"])
        .exits(2)
        .says("no C++ type");
    project
        .run(&["embed", "e.cpp", "-o", "e.cpp"])
        .exits(2)
        .says("is an input");
    assert!(project.text("e.cpp").ends_with(wanted));
}

#[test]
fn a_build_embeds_and_inspect_gives_every_part_back() {
    let project = built();
    project
        .build(&["--embed", "e.cpp", "--library", "m.yaml", "--key", "k"])
        .exits(0);
    let ran = project
        .json(&["inspect", "e.cpp", "--extract", "x"])
        .exits(0);
    assert_eq!(ran.each("kernels", "name"), vec![json!("a"), json!("b")]);
    assert_eq!(ran.each("kernels", "target"), vec![json!("gfx942"); 2]);
    assert_eq!(
        ran.json()["tree"]["parts"][0]["missing_kernels"],
        json!(["gone"])
    );
    assert_eq!(ran.each("diagnostics", "rule"), ["missing-kernel"]);
    let first = &ran.json()["kernels"][0];
    assert_eq!(first["descriptor"]["accum_offset"], json!(8));
    assert_eq!(first["config"]["WavefrontSize"], json!(64));
    assert_eq!(first["arguments"][2]["offset"], json!(16));
    assert_eq!(
        project.read("x/TensileLibrary_gfx942.co"),
        project.library("gfx942")
    );
    assert_eq!(project.text("x/m.yaml"), MASTER);
    project
        .run(&["inspect", "e.cpp", "--kernel", "b", "--disassemble"])
        .says("│src ")
        .says("s_cbranch_scc1 label_Loop");
    project.write("out/m.yaml", MASTER);
    project
        .run(&["inspect", "out/m.yaml"])
        .says("missing: gone")
        .says("1 missing");
    project
        .run(&["inspect", "m.yaml"])
        .says("no code object to look in");
}

/// The bundle of a build, compressed anew.
fn repacked(plain: &[u8], version: u16, is_zlib: bool) -> Vec<u8> {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    zlib.write_all(plain).unwrap();
    let packed = if is_zlib {
        zlib.finish().unwrap()
    } else {
        zstd::bulk::compress(plain, 1).unwrap()
    };
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [packed.len() as u32 + 24, plain.len() as u32]
            .map(u32::to_le_bytes)
            .concat(),
        _ => [packed.len() as u64 + 32, plain.len() as u64]
            .map(u64::to_le_bytes)
            .concat(),
    };
    [
        &b"CCOB"[..],
        &version.to_le_bytes(),
        &u16::from(!is_zlib).to_le_bytes(),
        &sizes,
        &<md5::Md5 as md5::Digest>::digest(plain)[..8],
        &packed,
    ]
    .concat()
}

#[test]
fn bundles_of_every_version_open_and_lies_in_them_are_named() {
    let project = built();
    let plain = zstd::bulk::decompress(&project.library("gfx942")[24..], 1 << 20).unwrap();
    let inspect = |bytes: Vec<u8>| {
        project.write("b.co", bytes);
        project.json(&["inspect", "b.co"])
    };
    for bytes in (1..=3)
        .flat_map(|version| [true, false].map(|is_zlib| repacked(&plain, version, is_zlib)))
        .chain([plain.clone()])
    {
        assert_eq!(inspect(bytes).exits(0).each("kernels", "name"), ["a", "b"]);
    }
    let changed = |mut bytes: Vec<u8>, at: usize, with: &[u8]| {
        bytes[at..at + with.len()].copy_from_slice(with);
        bytes
    };
    let newest = repacked(&plain, 3, false);
    let label = memchr::memmem::find(&plain, b"gfx942").unwrap();
    assert_eq!(
        inspect(changed(newest.clone(), 24, b"12345678"))
            .exits(1)
            .each("diagnostics", "rule"),
        ["bundle-hash"]
    );
    inspect(changed(plain.clone(), label, b"gfx90a"))
        .exits(1)
        .says("gfx90a stands over a code object for gfx942");
    assert_eq!(
        project
            .check(&["b.co"])
            .exits(1)
            .each("diagnostics", "rule"),
        ["bundle-label"]
    );
    inspect(changed(newest.clone(), 16, &(1_u64 << 40).to_le_bytes()))
        .exits(2)
        .says("the limit is 1.0 GiB");
    inspect(changed(newest.clone(), 16, &100_u64.to_le_bytes()))
        .exits(2)
        .says("expands to 100 bytes, and it gives more");
    inspect(changed(newest.clone(), 4, &[9]))
        .exits(2)
        .says("version 9");
    inspect(newest[..newest.len() / 2].to_vec())
        .exits(2)
        .says("cut off");
    inspect(changed(plain.clone(), 24, &[0xff; 8]))
        .exits(2)
        .says("entries");
    inspect(changed(plain, 40, &[0xff; 8]))
        .exits(2)
        .says("claims");
    inspect(b"hello".to_vec())
        .exits(2)
        .says("no code object, bundle");
}

#[test]
fn check_finds_faults_in_a_built_file_and_follows_calls_out_of_a_kernel() {
    let project = Project::with(&["a"]);
    project.write("b.s", kernel("b").replace("  s_waitcnt vmcnt(0)\n", ""));
    let helper = ".text\nhelper:\n  s_setpc_b64 s[2:3]\n.globl c";
    project.write(
        "c.s",
        kernel("c")
            .replace(".text\n.globl c", helper)
            .replace("  s_endpgm", "  s_call_b64 s[2:3], helper\n  s_endpgm"),
    );
    project.build(&[]).exits(0);
    let ran = project
        .check(&[LIBRARY])
        .exits(1)
        .says("b: v[2:3] is read while it is still loading");
    assert_eq!(ran.each("diagnostics", "file"), [LIBRARY]);
}
