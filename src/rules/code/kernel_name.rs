use std::collections::HashSet;

use super::reports::MAX_FINDINGS;
use super::{Reports, Subject};
use crate::codeobj::{Entry, KernelMetadata};
use crate::diagnostic::{Location, Rule, Severity};
use crate::text::{did_you_mean, elide, join_or, nearest_name};

pub static RULE: Rule = Rule {
    name: "kernel-name",
    severity: Severity::Error,
    summary: "The file, the label, the descriptor and the metadata do not name the same kernel.",
    explanation: "Tensile asks the runtime for a kernel named like the file. The runtime finds it \
        by `.name` in the metadata, goes by `.symbol` to the descriptor `NAME.kd`, which must be \
        global, and from there to the label. No step of the build compares these, so a slip shows \
        only at launch.",
};

pub fn check(subject: &Subject<'_>, reports: &mut Reports) {
    let object = subject.object;
    if object.entries.is_empty() {
        if subject.table.is_some() {
            let message = "the file defines no kernel: it has no .amdhsa_kernel descriptor";
            reports.add(&RULE, subject.definition_of(&subject.kernel.name), message);
        }
        return;
    }
    let mut names = Names {
        subject,
        described: object
            .entries
            .iter()
            .map(|entry| entry.name.as_str())
            .collect(),
        suggestions_left: MAX_FINDINGS,
    };
    // An item that names no descriptor was probably meant for the kernel that lacks one.
    let has_stray_metadata = object
        .metadata
        .kernels
        .iter()
        .any(|metadata| !names.is_descriptor(&metadata.symbol));
    for entry in &object.entries {
        names.check_label(entry, reports);
        if object.metadata_of(entry).is_none() && !has_stray_metadata {
            let name = &entry.name;
            let message =
                format!("the metadata has no entry for {name}, so the runtime does not know of it");
            reports.add(&RULE, descriptor_location(subject, name), message);
        }
    }
    names.check_metadata(reports);
}

struct Names<'a> {
    subject: &'a Subject<'a>,
    /// These kernels have a descriptor.
    described: HashSet<&'a str>,
    /// A suggestion compares a name with all others, so only as many are made as can be shown.
    suggestions_left: usize,
}

impl Names<'_> {
    fn is_descriptor(&self, symbol: &str) -> bool {
        symbol
            .strip_suffix(".kd")
            .is_some_and(|name| self.described.contains(name))
    }

    fn suggest<'n>(&mut self, name: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
        self.suggestions_left = self.suggestions_left.checked_sub(1)?;
        nearest_name(name, known)
    }

    fn check_label(&mut self, entry: &Entry, reports: &mut Reports) {
        let subject = self.subject;
        let name = &entry.name;
        let Some(start) = entry.start else {
            self.report_missing_label(name, reports);
            return;
        };
        if !subject.object.code.contains_key(&start.section) {
            let message =
                format!("the label {name} is not in a section of code; put .text before it");
            reports.add(&RULE, subject.definition_of(name), message);
        } else if !entry.is_exported {
            let message = format!(
                "{name} is not global, so the runtime cannot find it; put `.globl {name}` before \
                 the descriptor"
            );
            reports.add(&RULE, descriptor_location(subject, name), message);
        }
    }

    fn report_missing_label(&mut self, name: &str, reports: &mut Reports) {
        let subject = self.subject;
        let object = subject.object;
        let labels = object.symbols.iter().filter(|symbol| {
            symbol
                .place
                .is_some_and(|place| object.code.contains_key(&place.section))
        });
        let message = format!("no label has the kernel's name, {name}");
        if let Some(nearest) = self.suggest(name, labels.map(|label| label.name.as_str())) {
            let message = format!("{message}; the nearest is {nearest}");
            reports.add(&RULE, subject.definition_of(nearest), message);
        } else {
            reports.add(&RULE, descriptor_location(subject, name), message);
        }
    }

    fn check_metadata(&mut self, reports: &mut Reports) {
        let subject = self.subject;
        let object = subject.object;
        let descriptors: Vec<String> = object
            .entries
            .iter()
            .map(|entry| format!("{}.kd", entry.name))
            .collect();
        for (index, metadata) in object.metadata.kernels.iter().enumerate() {
            let KernelMetadata { name, symbol, .. } = metadata;
            if !self.is_descriptor(symbol) {
                let advice = match descriptors.as_slice() {
                    [only] => format!("; the file has {only}"),
                    all => did_you_mean(self.suggest(symbol, all.iter().map(String::as_str))),
                };
                let message = format!("no descriptor is named {symbol}{advice}");
                reports.add(&RULE, subject.metadata_key(metadata, ".symbol"), message);
            }
            if index == 0
                && let Some(message) = why_not_launched(subject)
            {
                reports.add(&RULE, subject.metadata_key(metadata, ".name"), message);
            } else if self.is_descriptor(symbol) && symbol.strip_suffix(".kd") != Some(name) {
                let message = format!("the kernel is {name} here, but its descriptor is {symbol}");
                reports
                    .add(&RULE, subject.metadata_key(metadata, ".name"), message)
                    .severity(Severity::Warning);
            }
        }
    }
}

/// Returns a message if the metadata lacks the name that Tensile asks the runtime for.
fn why_not_launched(subject: &Subject<'_>) -> Option<String> {
    let kernel = subject.kernel;
    // The newer loader takes the name from the config, where that gives one.
    let in_config = kernel
        .config()
        .and_then(|config| config.get("CustomKernel")?.get("name")?.as_str());
    let launched = in_config.unwrap_or(&kernel.name);
    let declared = &subject.object.metadata.kernels;
    if subject.table.is_none() || declared.iter().any(|metadata| metadata.name == launched) {
        return None;
    }
    let names = join_or(declared.iter().map(|metadata| &metadata.name));
    Some(format!(
        "Tensile looks the kernel up by its file name, {launched}, but the metadata calls it {}",
        elide(&names, 400)
    ))
}

fn descriptor_location(subject: &Subject<'_>, name: &str) -> Location {
    match subject.descriptor_name(name) {
        Some(span) => subject.at(span),
        None => subject.definition_of(name),
    }
}
