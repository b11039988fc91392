//! Damaged arrays and logic files. Host libraries are among the samples in `src/inspect/tests.rs`.

use fastrand::Rng;

use super::{answer, cases, seeded};
use crate::logic::LOGIC;
use crate::project::Project;
use crate::running::verdicts::{NO_FAULT, project_with};
use crate::running::{Launch, kernel_with_arguments, npy};

const NUMBERS: [&str; 8] = [
    "0",
    "1",
    "-1",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "99999999999999999999999",
    "1e30",
];

/// Replaces a number or a word, and now and then a byte, in the first `length` bytes.
fn damage(bytes: &mut Vec<u8>, length: usize, others: &[&str], rng: &mut Rng) {
    let tokens = regex::bytes::Regex::new(r"[0-9A-Za-z]+").unwrap();
    let start = &bytes[..length.min(bytes.len())];
    let spans: Vec<_> = tokens.find_iter(start).map(|token| token.range()).collect();
    let span = rng.choice(spans).unwrap();
    match rng.u8(..8) {
        0 => bytes[span.start] = rng.u8(..),
        1 => bytes.truncate(span.end),
        2..=4 => drop(bytes.splice(span, rng.choice(others).unwrap().bytes())),
        _ => drop(bytes.splice(span, rng.choice(NUMBERS).unwrap().bytes())),
    }
}

#[test]
fn a_damaged_array_is_read_or_refused() {
    let project = Project::new();
    let body = "global_load_dword v2, v1, s[4:5]";
    let line = Launch::default().prepare(&project, &kernel_with_arguments("gfx942", body));
    let huge = "18446744073709551615";
    let kinds = [
        "<u4",
        "<f2",
        "|V0",
        "|O",
        "<U4611686018427387904",
        "<M8[s]",
        &format!("|V{huge}"),
    ];
    let shapes = [
        "(512,)",
        "(2, 256)",
        "()",
        "(0, 4294967296, 4294967296)",
        &format!("({huge}, {huge})"),
        &format!("({huge}, {huge}, 0)"),
    ];
    let mut rng = seeded();
    let mut launched = 0;
    for case in 0..cases(60) as usize {
        let kind = kinds[case % kinds.len()];
        let shape = shapes[case / kinds.len() % shapes.len()];
        let length = if shape.contains(", 0") || shape.contains("(0") {
            0
        } else {
            2048
        };
        let mut bytes = npy(kind, shape, &vec![0; length]);
        if case >= kinds.len() * shapes.len() {
            damage(&mut bytes, 128, &["True", "[", "((", "None"], &mut rng);
        }
        project.write("src.npy", &bytes);
        let input = String::from_utf8_lossy(&bytes[..bytes.len().min(128)]);
        launched += u32::from(answer(&project, &line, &input).is_some());
    }
    assert!(launched > 0, "all were refused");
}

#[test]
fn a_header_that_is_nested_or_long_is_refused() {
    let project = Project::new();
    let line = Launch::default().prepare(&project, &kernel_with_arguments("gfx942", ""));
    for (nested, stated_length) in [(40, 40), (60_000, 60_000), (1, u32::MAX)] {
        let header = "(".repeat(nested);
        let length = stated_length.to_le_bytes();
        project.write(
            "src.npy",
            [b"\x93NUMPY\x02\x00", &length[..], header.as_bytes()].concat(),
        );
        assert_eq!(answer(&project, &line, "a nested header"), None);
    }
}

#[test]
fn a_damaged_logic_file_is_checked_or_refused() {
    let project = project_with(&NO_FAULT);
    let others = [
        "null", "[]", "{}", "[[1]]", "true", "k", "*a", "''", "../k", ".nan",
    ];
    let mut rng = seeded();
    let mut reported = 0;
    for case in 0..cases(60) {
        let mut bytes = LOGIC.as_bytes().to_vec();
        for _ in 0..rng.u32(1..=3) {
            damage(&mut bytes, usize::MAX, &others, &mut rng);
        }
        project.write("logic.yaml", &bytes);
        let command = if case % 10 == 0 { "test" } else { "check" };
        let input = String::from_utf8_lossy(&bytes);
        let report = answer(&project, &format!("{command} logic.yaml"), &input);
        reported += u32::from(report.is_some());
    }
    assert!(reported > 0, "all were refused");
}
