//! Imports go down. docs/architecture.md describes the layers.

use regex::Regex;

const FRONTS: &[&str] = &["cli", "tui", "report"];
const OUTSIDE_WORLD: &[&str] = &["settings", "toolchain", "driver", "client", "store", "jobs"];
const LAYERS: [&[&str]; 8] = [
    &["text", "diagnostic"],
    &["yaml", "asm", "isa", "codeobj", "embed"],
    &["kernel", "tensile", "program"],
    &["schedule"],
    &[
        "rules",
        "analysis",
        "ide",
        "inspect",
        "transform",
        "highlight",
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
    let (import, io) = (
        Regex::new(r"\bcrate::(\{|\w+)").unwrap(),
        Regex::new(r"std::(fs|process|env|net)\b|\btokio\b").unwrap(),
    );
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    let mut files = 0;
    for entry in walkdir::WalkDir::new(root)
        .min_depth(2)
        .into_iter()
        .flatten()
        .filter(|e| e.path().extension() == Some("rs".as_ref()))
    {
        let (path, text) = (
            entry.path().strip_prefix(root).unwrap(),
            std::fs::read_to_string(entry.path()).unwrap(),
        );
        let module = path.iter().next().unwrap().to_str().unwrap();
        for used in import.captures_iter(&text).map(|found| found[1].to_owned()) {
            assert!(
                layer_of(&used) <= layer_of(module),
                "{path:?} imports {used}, which is above it"
            );
        }
        let is_test = entry.file_name().to_str().unwrap().starts_with("against_")
            || entry.file_name() == "tests.rs";
        assert!(
            is_test || layer_of(module) >= layer_of("store") || !io.is_match(&text),
            "{path:?} does I/O"
        );
        files += 1;
    }
    assert!(files > 50);
}
