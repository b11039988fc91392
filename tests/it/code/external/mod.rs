//! LLVM is the authority here: what its compiler writes is right.

mod builtins;
mod mutants;

use std::collections::BTreeSet;

use serde_json::Value;

use super::{ALL, Named};
use crate::external::{project, tool};
use crate::project::{Project, files_under};
use crate::terminal::Terminal;

const SOURCE: &str = include_str!("../../../fixtures/compiled.cl");
/// This starts each kernel of the source. What comes before the first is common to all.
const KERNEL_START: &str = "\n//---";

/// Compiles each kernel of the source that the target has into a text of its own.
pub fn compiled(project: &Project, source: &str, target: &str, level: &str) -> Vec<Named> {
    let processor = target.split(':').next().unwrap();
    let cpu = format!("-mcpu={target}");
    let mut arguments = vec!["-x", "cl", "-cl-std=CL2.0", "-nogpulib"];
    arguments.extend(["--target=amdgcn-amd-amdhsa", &cpu, level]);
    arguments.extend(["-S", "piece.cl", "-o", "-"]);

    let mut pieces = source.split(KERNEL_START);
    let common = pieces.next().unwrap();
    let mut kernels = Vec::new();
    for piece in pieces {
        project.write("piece.cl", format!("{common}\n{piece}"));
        let text = tool(project, "clang-22", &arguments);
        if let Some((_, descriptor)) = text.split_once(".amdhsa_kernel ") {
            let name = descriptor.lines().next().unwrap();
            kernels.push((format!("{name}_{processor}"), text));
        }
    }
    kernels
}

fn check(project: &Project, kernels: &[Named]) -> Value {
    for (name, text) in kernels {
        project.write(&format!("{name}.s"), text);
    }
    let settings = "dialect = 'plain'\n[rules]\nduplicate-symbol = 'off'";
    project.write("wavebench.toml", settings);
    project.check(&[]).json()
}

#[test]
fn compiler_output_is_clean() {
    let project = project();
    let mut kernels = Vec::new();
    for target in ALL {
        for level in ["-O0", "-O2"] {
            for (name, text) in compiled(&project, SOURCE, target, level) {
                kernels.push((name + level, text));
            }
        }
    }
    assert!(kernels.len() > 80);
    let mut wrong = Vec::new();
    for found in check(&project, &kernels)["diagnostics"].as_array().unwrap() {
        if found["severity"] != "note" {
            wrong.push(format!(
                "{}:{}: {}",
                found["file"], found["line"], found["message"]
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn clang_and_llvm_objdump_alone_find_the_same() {
    let faults = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults");
    let arguments = ["check", "--format", "concise", faults];
    let mut without_rust = project();
    without_rust.set("WAVEBENCH_RUST_SYSROOT", "/nowhere");
    without_rust.set("WAVEBENCH_TOOLCHAIN", "clang-22");
    let ours = project().run(&arguments).stdout;
    assert!(ours.contains("wait-states"));
    assert_eq!(ours, without_rust.run(&arguments).stdout);
}

/// Completion leaves its list of mnemonics in the cache, as the first line of an entry.
fn cached_mnemonics(project: &Project) -> BTreeSet<String> {
    for file in files_under(&project.home("cache")) {
        let bytes = std::fs::read(file).unwrap_or_default();
        let first_line = bytes.split(|&byte| byte == b'\n').next().unwrap();
        if let Ok(mnemonics) = serde_json::from_slice(first_line) {
            return mnemonics;
        }
    }
    panic!("the cache has no mnemonics");
}

#[test]
fn completion_knows_every_mnemonic_that_the_compiler_uses() {
    let encodings = ["", "_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp"];
    for target in ALL {
        let project = project();
        let kernels = compiled(&project, SOURCE, target, "-O2");
        project.write("k.s", &kernels[0].1);
        let mut terminal = Terminal::open(&project, &["k.s", "--dialect", "plain"], (120, 40));
        terminal.press("os_endp").sees("▶s_endpgm");
        let known = cached_mnemonics(&project);
        assert!(known.len() > 900, "{target}: {}", known.len());
        for line in kernels.iter().flat_map(|(_, text)| text.lines()) {
            let Some(statement) = line.strip_prefix('\t') else {
                continue;
            };
            let word = statement.split(' ').next().unwrap();
            if word.starts_with(|c: char| c.is_ascii_lowercase()) {
                let mut names = encodings
                    .iter()
                    .filter_map(|suffix| word.strip_suffix(suffix));
                assert!(names.any(|name| known.contains(name)), "{target}: {word}");
            }
        }
    }
}
