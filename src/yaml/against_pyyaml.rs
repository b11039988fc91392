//! Seeded edits of a config, read by us and by PyYAML.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};

use super::*;

const ORACLE: &str = r#"
import json, math, sys, yaml

def shown(value):
    if isinstance(value, dict):
        return [[shown(key), shown(item)] for key, item in value.items()]
    if isinstance(value, list):
        return {"list": [shown(item) for item in value]}
    if isinstance(value, float):
        return {"float": value if math.isfinite(value) else repr(value)}
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    return {"other": None}

def read(text):
    try:
        return shown(yaml.safe_load(text))
    except Exception:
        return {"refused": None}

json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
"#;

const CONFIG: &str = "custom.config:\n  ProblemType:\n    DataType: h  # half\n    UseScaleAB: \
    \"Scalar\"\n    Batched: True\n  MatrixInstruction: [16, 16, 16, 1,\n    1, 2,2, 4,1]\n  \
    DepthU: 64\n  LocalWritePerMfma: 0.25\n  InternalSupportParams: {KernArgsVersion: 0, UseSFC: \
    no}\namdhsa.kernels:\n  - .name: k\n    .symbol: 'k.kd'\n    .args:\n      - .size: 4\n";

const INSERTIONS: &[&str] = &[
    " ", "  ", "\t", "\n", ":", ": ", ",", "-", "- ", "[", "]", "{", "}", "#", " # c", "'", "\"",
    "0", "0x", "_", ".", "e+1", ":30", "+", "~", "on", "é", "&a ", "*a", "!!str ", "<<", "=", "//",
    ";", "|", ">", "%", "@", "`", "?", "? ", "\\", "2024-01-",
];

fn shown(node: &Node) -> Json {
    match &node.value {
        Value::Map(entries) => entries
            .iter()
            .map(|entry| json!([shown(&entry.key), shown(&entry.value)]))
            .collect(),
        Value::List(items) => json!({"list": items.iter().map(shown).collect::<Vec<_>>()}),
        Value::Float(number) if number.is_finite() => json!({"float": number}),
        Value::Float(number) => json!({"float": number.to_string().to_lowercase()}),
        Value::Other { .. } => json!({"other": null}),
        _ => node.to_json(),
    }
}

#[test]
fn edited_configs_are_read_as_pyyaml_reads_them() {
    let mut state = 0x2545_F491_4F6C_DD1D_u64;
    let mut below = |limit: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let mut edit = || {
        let mut text = CONFIG.to_owned();
        for _ in 0..=below(2) {
            let at = text.floor_char_boundary(below(text.len()));
            let end = text.floor_char_boundary(at + [0, 0, 1, 4][below(4)]);
            text.replace_range(
                at..end,
                INSERTIONS.get(below(INSERTIONS.len() + 8)).unwrap_or(&""),
            );
        }
        text + "\n"
    };
    // We refuse two things that PyYAML reads, and that no parameter takes: `[?1]` and `[-]`.
    let known = regex::Regex::new(r"[\[{,]\s*\?|[\[{, ]-[,\]}]").unwrap();
    let texts: Vec<String> = (0..6000)
        .map(|_| edit())
        .filter(|text| !known.is_match(text))
        .collect();

    let mut python = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
        .args(["-c", ORACLE])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    python
        .stdin
        .take()
        .unwrap()
        .write_all(json!(texts).to_string().as_bytes())
        .unwrap();
    let expected: Vec<Json> = serde_json::from_slice(&python.wait_with_output().unwrap().stdout)
        .expect("PyYAML is installed");

    let mut differences = Vec::new();
    for (text, expected) in texts.iter().zip(expected) {
        let document = parse(text, &|offset| offset);
        let ours = match &document.root {
            Some(root) if document.problems.is_empty() => shown(root),
            _ => json!({"refused": null}),
        };
        if ours != expected {
            let changed: Vec<_> = text
                .lines()
                .filter(|line| !CONFIG.lines().any(|old| old == *line))
                .collect();
            let problem = document.problems.first().map(|problem| &problem.message);
            differences.push(format!(
                "{changed:?}: PyYAML refuses: {}; we say {problem:?}",
                expected.get("refused").is_some()
            ));
        }
    }
    assert!(
        differences.is_empty(),
        "{} differences:\n{}",
        differences.len(),
        differences.join("\n")
    );
}
