use object::{Object, ObjectSection, ObjectSymbol};
use rustix::process::{Pid, Signal, kill_process};

use crate::project::{DEMO, Project, eventually, files_under, is_running, kernel, line_of};

/// The kernels of an uncompressed code object, by address.
fn kernels_in(code_object: &[u8]) -> Vec<String> {
    let file = object::File::parse(code_object).unwrap();
    let mut functions: Vec<_> = file
        .dynamic_symbols()
        .filter(|symbol| symbol.kind() == object::SymbolKind::Text)
        .collect();
    functions.sort_by_key(ObjectSymbol::address);
    functions
        .iter()
        .map(|symbol| symbol.name().unwrap().to_owned())
        .collect()
}

#[test]
fn the_demo_builds_for_five_targets_and_ends_with_its_sizes() {
    let project = Project::new();
    let built = project.build(&[DEMO]).exits(0);
    let targets = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];
    assert_eq!(built.each("libraries", "target"), targets);
    assert_eq!(
        built.each("libraries", "compressed_bytes"),
        targets.map(|target| project.library(target).len())
    );
    project
        .run(&["build", DEMO, "--out", "out"])
        .exits(0)
        .says("COMPRESSED")
        .says("TensileLibrary_gfx1201.co (cached)");
    assert_eq!(std::fs::read_dir(project.home("tmp")).unwrap().count(), 0);
}

#[test]
fn kernels_are_linked_in_name_order_and_sources_stay_as_they_are() {
    let project = Project::with(&["b", "c"]);
    project.write("z/a.s", kernel("a").replace('\n', "\r\n"));
    let built = project.build(&["--no-compress"]).exits(0);
    assert_eq!(kernels_in(&project.library("gfx942")), ["a", "b", "c"]);
    assert_eq!(
        built.each("libraries", "raw_bytes"),
        [project.library("gfx942").len()]
    );
    assert_eq!(
        project.read("z/a.s"),
        kernel("a").replace('\n', "\r\n").as_bytes()
    );
}

#[test]
fn a_faulty_kernel_leaves_its_library_and_no_other_as_it_was() {
    for (from, to) in [
        ("s_barrier", "s_bogus"),
        ("WavefrontSize", "WaveSize"),
        ("s_barrier", ".long nowhere"),
    ] {
        let project = Project::with(&["a", "b"]);
        project.build(&[]).exits(0);
        let before = project.library("gfx942");
        project.write("a.s", kernel("a").replace("s_nop 3", "s_nop 4"));
        project.write("b.s", kernel("b").replace(from, to));
        project.write("c.s", kernel("c").replace("gfx942", "gfx950"));
        let built = project.build(&[]).exits(1);
        assert_eq!(built.each("libraries", "status"), ["failed", "built"]);
        assert_eq!(
            built.each("diagnostics", "line"),
            [line_of(&kernel("b"), from)]
        );
        assert_eq!(project.library("gfx942"), before);
    }
}

#[test]
fn a_symbol_in_two_kernels_is_shown_in_both() {
    let project = Project::new();
    let text = |name| kernel(name).replace("label_Loop:", ".globl helper\nhelper:\nlabel_Loop:");
    project.write("a.s", text("a"));
    project.write("b.s", text("b"));
    let built = project
        .build(&[])
        .exits(1)
        .says("duplicate symbol: helper (also in b)");
    assert_eq!(
        built.each("diagnostics", "line"),
        [line_of(&text("a"), "helper:"); 2]
    );
    project.write("sub/a.s", kernel("a"));
    project
        .build(&["a.s", "sub"])
        .exits(1)
        .says("a.s has the same name");
}

#[test]
fn many_kernels_of_a_retired_target_give_one_message_with_advice() {
    let project = Project::with(&["new"]);
    for number in 0..5 {
        let name = format!("old{number}");
        project.write(
            &format!("{name}.s"),
            kernel(&name).replace("gfx942", "gfx941"),
        );
    }
    let built = project
        .build(&[])
        .exits(1)
        .says("5 gfx941 kernels cannot be built")
        .says("clang-19");
    assert_eq!(built.each("diagnostics", "rule"), ["no-toolchain"]);
    assert_eq!(built.each("libraries", "status"), ["failed", "built"]);
    assert_eq!(
        project
            .run(&["check"])
            .exits(0)
            .stdout
            .matches("is retired")
            .count(),
        1
    );
}

#[test]
fn arch_supplies_a_missing_target_and_selects_among_the_rest() {
    let project = Project::with(&["a"]);
    project.write("b.s", kernel("b").replace("gfx942", "gfx90a"));
    project.write("open.s", kernel("open").replace(".amdgcn_target", "// "));
    project.build(&[]).exits(1).says("--arch");
    let built = project
        .build(&["--arch", "gfx942", "--arch", "gfx950"])
        .exits(0);
    assert_eq!(
        serde_json::json!(built.each("libraries", "kernels")).to_string(),
        r#"[["a","open"],["open"]]"#
    );
    project
        .build(&["a.s", "--arch", "gfx950"])
        .exits(2)
        .says("no kernel is for gfx950");
    project
        .build(&["open.s", "--arch", "gfx943"])
        .exits(1)
        .says("no toolchain that was found knows gfx943");
}

#[test]
fn the_cache_follows_content_includes_and_flags() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("  s_nop 3", ".include \"outer.inc\""),
    );
    project.write("outer.inc", ".include \"inner.inc\"\n");
    project.write("inner.inc", "s_nop 3\n");
    let assembles = |more: &[&str]| {
        project
            .build(&[&["-v"], more].concat())
            .exits(0)
            .stderr
            .contains(") assemble ")
    };
    assert!(assembles(&[]));
    let first = project.library("gfx942");
    assert!(!assembles(&[]) && !assembles(&["--no-compress"]));
    assert!(assembles(&["--no-cache"]) && assembles(&["--code-object-version", "5"]));
    project.write("inner.inc", "s_nop 4\n");
    assert!(assembles(&[]) && project.library("gfx942") != first);

    project.write("inner.inc", "s_nop 3\n");
    for file in files_under(&project.home("cache")) {
        let mut bytes = std::fs::read(&file).unwrap();
        bytes[..4].copy_from_slice(b"junk");
        std::fs::write(file, bytes).unwrap();
    }
    assert!(assembles(&[]) && project.library("gfx942") == first);
}

#[test]
fn options_reach_the_code_object() {
    let project = Project::with(&["k"]);
    let with = |more: &[&str]| {
        project.build(&[&["--no-compress"], more].concat()).exits(0);
        project.library("gfx942")
    };
    let section = |bytes: &[u8], name: &str| {
        object::File::parse(bytes)
            .unwrap()
            .section_by_name(name)
            .map(|s| s.data().unwrap().to_vec())
    };
    let plain = with(&[]);
    let debug = with(&["-g"]);
    // Byte 8 is the ABI version, which is the code-object version less 2.
    assert_eq!(plain[8], 2);
    assert_eq!(with(&["--code-object-version", "V5"])[8], 3);
    assert_eq!(
        object::File::parse(&*plain)
            .unwrap()
            .build_id()
            .unwrap()
            .unwrap()
            .len(),
        20
    );
    assert_eq!(
        object::File::parse(&*with(&["--build-id", "0xabcd"]))
            .unwrap()
            .build_id()
            .unwrap()
            .unwrap(),
        [0xab, 0xcd]
    );
    assert!(section(&plain, ".debug_line").is_none() && section(&debug, ".debug_line").is_some());
    assert_eq!(section(&plain, ".text"), section(&debug, ".text"));
}

#[test]
fn named_code_objects_take_their_kernels_out_of_the_library() {
    let project = Project::with(&["gemm", "gsu_1", "gsu_2"]);
    project.write(
        "wavebench.toml",
        "compress = false\n[code-objects]\nSplitK = [\"gsu_*\"]\n",
    );
    project.build(&[]).exits(0);
    assert_eq!(
        kernels_in(&project.read("out/gfx942/SplitK.co")),
        ["gsu_1", "gsu_2"]
    );
    assert_eq!(kernels_in(&project.library("gfx942")), ["gemm"]);
}

#[test]
fn toolchains_are_tried_in_order_for_each_target() {
    let mut project = Project::new();
    let named = project.fake_clang("mine", "gfx900", "exit 1");
    project.fake_clang("clang-7", "gfx900 gfx906 gfx942 gfx941", "exit 1");
    std::fs::create_dir_all(project.home("rocm/lib/llvm/bin")).unwrap();
    std::fs::rename(
        project.fake_clang("x", "gfx900 gfx906", "exit 1"),
        project.home("rocm/lib/llvm/bin/amdclang++"),
    )
    .unwrap();
    project.set(
        "ROCM_PATH",
        format!("/nowhere:{}", project.home("rocm").display()),
    );
    project.set("WAVEBENCH_TOOLCHAIN", named);
    assert_eq!(
        project
            .run(&["doctor", "--format", "json"])
            .exits(0)
            .each("toolchains", "origin"),
        ["named", "rocm", "builtin", "path"]
    );
    project.write("k.s", "s_endpgm\n");
    for (target, used) in [
        ("gfx900", "bin/mine"),
        ("gfx906", "amdclang++"),
        ("gfx942", "(builtin LLVM"),
        ("gfx941", "clang-7"),
    ] {
        project
            .build(&["-v", "--dialect", "plain", "--arch", target])
            .says(used);
    }
}

#[test]
fn clang_gets_tensiles_command_line_behind_the_launcher() {
    let mut project = Project::new();
    project.write(
        "k.s",
        kernel("k")
            .replace("gfx942", "gfx1100")
            .replace("Size: 64", "Size: 32"),
    );
    let clang = project.fake_clang("clang", "gfx1100", "exit 1");
    project.script("launcher", "printf '%s\\n' \"$@\" > arguments; exit 1");
    project.set("Tensile_ASM_COMPILER_LAUNCHER", "launcher 'two words'");
    project
        .build(&["--toolchain", "clang", "-g"])
        .exits(1)
        .says("the assembler failed");
    let expected = format!(
        "two words|{}|-x|assembler|--target=amdgcn-amd-amdhsa|-g|-mcode-object-version=4|-c|\
         -Xclangas|-target-feature|-Xclangas|+real-true16|-mcpu=gfx1100|-mno-wavefrontsize64|\
         {}|-o|",
        clang.display(),
        project.path("k.s").display()
    );
    let given = project.text("arguments").replace('\n', "|");
    assert!(given.starts_with(&expected), "{given}");
}

#[test]
fn an_interrupt_ends_what_the_tool_started_and_writes_nothing() {
    let project = Project::with(&["k"]);
    project.fake_clang(
        "clang",
        "gfx942",
        "sleep 600 & echo $! > pid.new; mv pid.new pid; wait",
    );
    let mut build = project
        .command(&["build", "--out", "out", "--toolchain", "clang"])
        .spawn()
        .unwrap();
    eventually("the tool runs", || project.path("pid").exists());
    kill_process(Pid::from_child(&build), Signal::INT).unwrap();
    assert_eq!(build.wait().unwrap().code(), Some(130));
    eventually("its child is gone", || !is_running(&project.path("pid")));
    assert!(!project.path("out").exists());
    assert_eq!(std::fs::read_dir(project.home("tmp")).unwrap().count(), 0);
}
