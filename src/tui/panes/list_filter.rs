//! Which kernels pass the list's filter.

use crate::gemm;
use crate::tui::fuzzy::Fuzzy;
use crate::tui::kernels::Entry;

/// A shorter word is in the facts of nearly every kernel, and is more likely the start of a name.
const SHORTEST_FACT: usize = 3;

/// Returns the usual words for the type that Tensile writes as `letters`.
fn words_for(letters: &str) -> &'static str {
    match letters {
        "D" => "fp64 double",
        "S" => "fp32 single",
        "H" => "fp16 half",
        "B" => "bf16 bfloat16",
        "F8" | "F8N" => "fp8",
        "B8" | "B8N" => "bf8",
        "I8" => "int8",
        _ => "",
    }
}

/// The config says what A and B are, or else the kernel's name does.
fn input_types(entry: &Entry) -> Vec<String> {
    let summary = entry.summary.as_ref();
    if let Some(types) = summary.and_then(|summary| summary.data_types.as_ref()) {
        return types.split(' ').take(2).map(str::to_owned).collect();
    }
    match gemm::name::problem(&entry.name) {
        Some(named) => named.types.inputs.into(),
        None => Vec::new(),
    }
}

/// What a kernel can be found by, in lower case: its name, target, tile, matrix instruction and
/// types, and the rules of its findings.
fn facts_of(entry: &Entry) -> String {
    let mut facts = entry.name.clone();
    for letters in input_types(entry) {
        facts += &format!(" {}", words_for(&letters));
    }
    let Some(summary) = &entry.summary else {
        return facts.to_lowercase();
    };
    if let Some(target) = &summary.target {
        facts += &format!(" {target}");
    }
    if let Some([rows, columns]) = summary.macro_tile {
        facts += &format!(" MT{rows}x{columns}");
    }
    if let Some(shape) = &summary.matrix_instruction {
        facts += &format!(" MI{}", shape.map(|side| side.to_string()).join("x"));
    }
    if let Some(types) = &summary.data_types {
        facts += &format!(" {types}");
    }
    for finding in entry.findings() {
        facts += &format!(" {}", finding.rule);
    }
    facts.to_lowercase()
}

/// Returns the index and the score of each entry that passes. A word that stands in the facts of
/// some kernel must stand there as it is. The other words match the name loosely.
pub fn matching(entries: &[Entry], filter: &str) -> Vec<(usize, u32)> {
    if filter.is_empty() {
        return (0..entries.len()).map(|index| (index, 0)).collect();
    }
    let all_facts: Vec<String> = entries.iter().map(facts_of).collect();
    let filter = filter.to_lowercase();
    let is_fact = |word: &&str| {
        word.len() >= SHORTEST_FACT && all_facts.iter().any(|facts| facts.contains(word))
    };
    let (exact, loose): (Vec<&str>, Vec<&str>) = filter.split_whitespace().partition(is_fact);
    let mut loose = Fuzzy::new(&loose.join(" "));
    let mut whole = Fuzzy::new(&filter);
    let mut scored = Vec::new();
    for (index, (entry, facts)) in entries.iter().zip(&all_facts).enumerate() {
        if exact.iter().all(|word| facts.contains(word)) && loose.score(&entry.name).is_some() {
            scored.push((index, whole.score(&entry.name).unwrap_or(0)));
        }
    }
    scored
}
