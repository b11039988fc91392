use super::reports::Cause;
use super::{Code, Reports};
use crate::codeobj::{Argument, KernelMetadata};
use crate::diagnostic::{Location, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "argument-layout",
    severity: Severity::Error,
    summary: "Arguments overlap, pass the end of their segment, or are loaded from beyond it.",
    explanation: "The runtime copies each argument to its `.offset` in a buffer of \
        `.kernarg_segment_size` bytes. A wide load may pass the end as long as nothing reads those \
        registers. Gaps and unaligned pointers are no fault: Tensile packs its arguments.",
};

const SEGMENT: &str = ".kernarg_segment_size";

pub fn argument_location(
    code: &Code<'_>,
    metadata: &KernelMetadata,
    argument: &Argument,
) -> Location {
    let arguments = code
        .node_of(metadata)
        .and_then(|node| node.get(".args")?.as_list());
    match arguments.and_then(|list| list.get(argument.index)?.get(".offset")) {
        Some(offset) => code.at(offset.span),
        None => code.metadata_key(metadata, ".args"),
    }
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some(metadata) = code.metadata else {
        return;
    };
    let size = metadata.kernarg_bytes;
    if let Some(last) = check_overlaps(code, metadata, reports) {
        let end = last.end();
        if end > size {
            let message = format!("the arguments end at byte {end}, and the segment at {size}");
            reports
                .add(&RULE, code.metadata_key(metadata, SEGMENT), message)
                .related(argument_location(code, metadata, last), "the last argument");
            return;
        }
        let in_descriptor = u64::from(code.descriptor.kernarg_bytes());
        if in_descriptor > 0 && in_descriptor < end {
            let message = format!(
                "the arguments end at byte {end}, but the descriptor gives them {in_descriptor}"
            );
            reports
                .add(&RULE, code.directive(".amdhsa_kernarg_size"), message)
                .severity(Severity::Warning);
        }
    }
    let preload = code.descriptor.preload();
    let preload_end = 4 * u64::from(preload.first_word + preload.words);
    if preload.words > 0 && preload_end > size {
        let message = format!(
            "arguments are preloaded up to byte {preload_end}, and the segment ends at {size}"
        );
        let at = code.directive(".amdhsa_user_sgpr_kernarg_preload_length");
        reports.add(&RULE, at, message);
    }
    check_loads(code, metadata, reports);
}

/// Returns the argument that ends last.
fn check_overlaps<'a>(
    code: &Code<'_>,
    metadata: &'a KernelMetadata,
    reports: &mut Reports,
) -> Option<&'a Argument> {
    let mut arguments: Vec<&Argument> = metadata.arguments.iter().collect();
    arguments.retain(|argument| argument.size > 0);
    arguments.sort_by_key(|argument| argument.offset);
    let mut furthest = *arguments.first()?;
    for &argument in &arguments[1..] {
        if furthest.end() > argument.offset {
            let message = format!("{} overlaps {}", with_bytes(argument), with_bytes(furthest));
            reports
                .add(&RULE, argument_location(code, metadata, argument), message)
                .related(
                    argument_location(code, metadata, furthest),
                    "the other argument",
                );
        }
        if argument.end() > furthest.end() {
            furthest = argument;
        }
    }
    Some(furthest)
}

fn with_bytes(argument: &Argument) -> String {
    let last = argument.end() - 1;
    format!("{} (bytes {} to {last})", argument.label(), argument.offset)
}

fn check_loads(code: &Code<'_>, metadata: &KernelMetadata, reports: &mut Reports) {
    let size = metadata.kernarg_bytes.min(1 << 40) as i64;
    for (&index, &offset) in &code.flow.argument_loads {
        let Some(loaded) = code.program[index].written_operands().next() else {
            continue;
        };
        for word in 0..loaded.count {
            let byte = offset + 4 * i64::from(word);
            if (0..size).contains(&byte) {
                continue;
            }
            let register = loaded.nth(word);
            let Some(reader) = code.flow.next_read(index, register) else {
                continue;
            };
            let message = format!(
                "{register} is loaded from byte {byte} of the arguments, and the segment ends at \
                 {size}"
            );
            reports
                .add_with(
                    Cause::Same(SEGMENT.into()),
                    code.finding(&RULE, index, message),
                )
                .related(code.written_at(reader), "it is read here")
                .related(code.metadata_key(metadata, SEGMENT), "the segment's size");
            break;
        }
    }
}
