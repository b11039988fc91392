//! Compiles the highlighting grammar, and records where the compiler's own LLVM lives.

use std::env;
use std::process::Command;

fn main() {
    let grammar = "grammars/amdgpu/src";
    println!("cargo::rerun-if-changed={grammar}");
    cc::Build::new().include(grammar).file(format!("{grammar}/parser.c")).warnings(false).compile("tree-sitter-amdgpu");

    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let printed = Command::new(rustc).args(["--print", "sysroot"]).output().map(|output| output.stdout);
    let sysroot = String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned();
    println!("cargo::rustc-env=WAVEBENCH_BUILD_SYSROOT={}", sysroot.trim());
}
