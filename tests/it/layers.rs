//! Imports go down. docs/architecture.md describes the layers.

use std::path::Path;

use regex::Regex;

use crate::project::files_under;

const FRONTS: &[&str] = &["cli", "tui", "lsp", "report"];
const OUTSIDE_WORLD: &[&str] = &["settings", "toolchain", "driver", "client", "store", "jobs"];
const LAYERS: [&[&str]; 8] = [
    &["text", "diagnostic"],
    &["yaml", "asm", "isa", "codeobj", "embed"],
    &["kernel", "tensile", "program"],
    &["schedule", "emulator"],
    &[
        "rules",
        "analysis",
        "ide",
        "inspect",
        "transform",
        "highlight",
        "gemm",
        "debug",
        "dataflow",
    ],
    OUTSIDE_WORLD,
    &["workspace"],
    FRONTS,
];

fn layer_of(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn imports_go_down_and_only_the_outside_world_does_io() {
    let import = Regex::new(r"\bcrate::(\{|\w+)").unwrap();
    let io = Regex::new(r"std::(fs|process|env|net)\b|\btokio\b").unwrap();
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"));
    let mut files = files_under(root);
    files.retain(|file| file.extension() == Some("rs".as_ref()) && file.parent() != Some(root));
    assert!(files.len() > 50);
    for file in files {
        let path = file.strip_prefix(root).unwrap().to_str().unwrap();
        let (module, _) = path.split_once('/').unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        for found in import.captures_iter(&text) {
            let used = &found[1];
            assert!(
                layer_of(used) <= layer_of(module),
                "{path} imports {used}, which is above it"
            );
        }
        let is_test = path.contains("/against_") || path.ends_with("/tests.rs");
        if !is_test && layer_of(module) < layer_of("store") {
            assert!(!io.is_match(&text), "{path} does I/O");
        }
    }
}
