use std::collections::HashSet;

use super::reports::MAX_FINDINGS;
use super::{Reports, Subject};
use crate::diagnostic::{Rule, Severity};
use crate::text::{did_you_mean, elide, join_or, nearest_name};

pub static RULE: Rule = Rule {
    name: "kernel-name",
    severity: Severity::Error,
    summary: "The file, the label, the descriptor and the metadata do not name the same kernel.",
    explanation: "Tensile asks the runtime for a kernel named like the file. The runtime finds it by `.name` in the metadata, \
goes by `.symbol` to the descriptor `NAME.kd`, which must be global, and from there to the label. No step of the build \
compares these, so a slip shows only at launch.",
};

pub fn check(subject: &Subject<'_>, reports: &mut Reports) {
    let (object, kernel) = (subject.object, subject.kernel);
    let descriptor = |name: &str| {
        subject
            .descriptor_name(name)
            .map_or_else(|| subject.definition_of(name), |span| subject.at(span))
    };
    let described: HashSet<&str> = object
        .entries
        .iter()
        .map(|entry| entry.name.as_str())
        .collect();
    let names_no_descriptor = |symbol: &str| {
        symbol
            .strip_suffix(".kd")
            .is_none_or(|name| !described.contains(name))
    };
    let has_stray_metadata = object
        .metadata
        .kernels
        .iter()
        .any(|metadata| names_no_descriptor(&metadata.symbol));
    // A suggestion compares a name with all others, so there are only as many as can be shown.
    let mut suggestions = 0..MAX_FINDINGS;
    if object.entries.is_empty() {
        if subject.table.is_some() {
            reports.add(
                &RULE,
                subject.definition_of(&kernel.name),
                "the file defines no kernel: it has no .amdhsa_kernel descriptor",
            );
        }
        return;
    }
    for entry in &object.entries {
        let name = &entry.name;
        match entry.start {
            None => {
                let labels = object.symbols.iter().filter(|symbol| {
                    symbol
                        .place
                        .is_some_and(|place| object.code.contains_key(&place.section))
                });
                let near = suggestions
                    .next()
                    .and_then(|_| nearest_name(name, labels.map(|symbol| symbol.name.as_str())));
                let message = format!(
                    "no label has the kernel's name, {name}{}",
                    near.map(|near| format!("; the nearest is {near}"))
                        .unwrap_or_default()
                );
                reports.add(
                    &RULE,
                    near.map_or_else(|| descriptor(name), |near| subject.definition_of(near)),
                    message,
                );
            }
            Some(start) if !object.code.contains_key(&start.section) => {
                reports.add(
                    &RULE,
                    subject.definition_of(name),
                    format!("the label {name} is not in a section of code; put .text before it"),
                );
            }
            Some(_) if !entry.is_exported => {
                reports.add(
                    &RULE,
                    descriptor(name),
                    format!(
                        "{name} is not global, so the runtime cannot find it; put `.globl {name}` before the descriptor"
                    ),
                );
            }
            Some(_) => {}
        }
        if object.metadata_of(entry).is_none() && !has_stray_metadata {
            reports.add(
                &RULE,
                descriptor(name),
                format!("the metadata has no entry for {name}, so the runtime does not know of it"),
            );
        }
    }

    // The newer loader takes the name from the config, where that gives one.
    let launched = kernel
        .config()
        .and_then(|config| config.get("CustomKernel")?.get("name")?.as_str())
        .unwrap_or(&kernel.name);
    let is_unknown = subject.table.is_some()
        && object
            .metadata
            .kernels
            .iter()
            .all(|metadata| metadata.name != launched);
    let known: Vec<String> = object
        .entries
        .iter()
        .map(|entry| format!("{}.kd", entry.name))
        .collect();
    for (index, metadata) in object.metadata.kernels.iter().enumerate() {
        let (name, symbol) = (&metadata.name, &metadata.symbol);
        if names_no_descriptor(symbol) {
            let advice = if known.len() == 1 {
                format!("; the file has {}", known[0])
            } else {
                did_you_mean(
                    suggestions
                        .next()
                        .and_then(|_| nearest_name(symbol, known.iter().map(String::as_str))),
                )
            };
            reports.add(
                &RULE,
                subject.metadata_key(metadata, ".symbol"),
                format!("no descriptor is named {symbol}{advice}"),
            );
        }
        if is_unknown && index == 0 {
            let names = join_or(
                object
                    .metadata
                    .kernels
                    .iter()
                    .map(|metadata| &metadata.name),
            );
            let message = format!(
                "Tensile looks the kernel up by its file name, {launched}, but the metadata calls it {}",
                elide(&names, 400)
            );
            reports.add(&RULE, subject.metadata_key(metadata, ".name"), message);
        } else if !names_no_descriptor(symbol) && symbol.strip_suffix(".kd") != Some(name) {
            let message = format!("the kernel is {name} here, but its descriptor is {symbol}");
            reports
                .add(&RULE, subject.metadata_key(metadata, ".name"), message)
                .severity(Severity::Warning);
        }
    }
}
