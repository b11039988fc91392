//! Compiles the highlighting grammar and the library that traces an assembler's reads, and records
//! where the compiler's own LLVM lives.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    compile_grammar();
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        compile_trace_library();
    }
    record_sysroot();
}

fn compile_grammar() {
    let grammar = "grammars/amdgpu/src";
    println!("cargo::rerun-if-changed={grammar}");
    cc::Build::new()
        .include(grammar)
        .file(format!("{grammar}/parser.c"))
        .warnings(false)
        .compile("tree-sitter-amdgpu");
}

fn compile_trace_library() {
    let source = "src/toolchain/trace.c";
    println!("cargo::rerun-if-changed={source}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut compiler = cc::Build::new().debug(false).get_compiler().to_command();
    compiler.args([
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-fno-stack-protector",
        source,
    ]);
    compiler.arg("-o").arg(out.join("trace.so"));
    let status = compiler.status().expect("the C compiler runs");
    assert!(status.success(), "{source} does not compile");
}

fn record_sysroot() {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let printed = Command::new(rustc)
        .args(["--print", "sysroot"])
        .output()
        .map(|output| output.stdout);
    let sysroot = String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned();
    println!(
        "cargo::rustc-env=WAVEBENCH_BUILD_SYSROOT={}",
        sysroot.trim()
    );
}
