use super::reports::Cause;
use super::{Code, Reports};
use crate::codeobj::{Argument, KernelMetadata};
use crate::diagnostic::{Location, Rule, Severity};
use crate::isa::Registers;

pub static RULE: Rule = Rule {
    name: "argument-layout",
    severity: Severity::Error,
    summary: "Arguments overlap, pass the end of their segment, or are loaded from beyond it.",
    explanation: "The runtime copies each argument to its `.offset` in a buffer of `.kernarg_segment_size` bytes. A wide load \
may pass the end as long as nothing reads those registers. Gaps and unaligned pointers are no fault: Tensile packs its \
arguments.",
};

const SEGMENT: &str = ".kernarg_segment_size";

pub fn argument_location(
    code: &Code<'_>,
    metadata: &KernelMetadata,
    argument: &Argument,
) -> Location {
    let node = code.node_of(metadata).and_then(|node| {
        node.get(".args")?
            .as_list()?
            .get(argument.index)?
            .get(".offset")
    });
    node.map_or_else(
        || code.metadata_key(metadata, ".args"),
        |node| code.at(node.span),
    )
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some(metadata) = code.metadata else {
        return;
    };
    let (size, at) = (metadata.kernarg_bytes, |argument| {
        argument_location(code, metadata, argument)
    });
    let mut arguments: Vec<&Argument> = metadata
        .arguments
        .iter()
        .filter(|argument| argument.size > 0)
        .collect();
    arguments.sort_by_key(|argument| argument.offset);
    let mut furthest: Option<&Argument> = None;
    for argument in arguments {
        if let Some(earlier) = furthest.filter(|earlier| earlier.end() > argument.offset) {
            let bytes = |argument: &Argument| {
                format!(
                    "{} (bytes {} to {})",
                    argument.label(),
                    argument.offset,
                    argument.end() - 1
                )
            };
            reports
                .add(
                    &RULE,
                    at(argument),
                    format!("{} overlaps {}", bytes(argument), bytes(earlier)),
                )
                .related(at(earlier), "the other argument");
        }
        furthest = furthest
            .filter(|earlier| earlier.end() >= argument.end())
            .or(Some(argument));
    }
    if let Some(last) = furthest.filter(|last| last.end() > size) {
        let message = format!(
            "the arguments end at byte {}, and the segment at {size}",
            last.end()
        );
        reports
            .add(&RULE, code.metadata_key(metadata, SEGMENT), message)
            .related(at(last), "the last argument");
        return;
    }
    let (end, in_descriptor) = (
        furthest.map_or(0, Argument::end),
        u64::from(code.descriptor.kernarg_bytes()),
    );
    if (1..end).contains(&in_descriptor) {
        let message = format!(
            "the arguments end at byte {end}, but the descriptor gives them {in_descriptor}"
        );
        reports
            .add(&RULE, code.directive(".amdhsa_kernarg_size"), message)
            .severity(Severity::Warning);
    }
    let (first, words) = code.descriptor.preload();
    let preload_end = 4 * u64::from(first + words);
    if words > 0 && preload_end > size {
        let message = format!(
            "arguments are preloaded up to byte {preload_end}, and the segment ends at {size}"
        );
        reports.add(
            &RULE,
            code.directive(".amdhsa_user_sgpr_kernarg_preload_length"),
            message,
        );
    }
    check_loads(code, metadata, reports);
}

fn check_loads(code: &Code<'_>, metadata: &KernelMetadata, reports: &mut Reports) {
    let size = metadata.kernarg_bytes.min(1 << 40) as i64;
    for (&index, &offset) in &code.flow.argument_loads {
        let Some(loaded) = code.program[index].written_operands().next() else {
            continue;
        };
        let is_outside = |word: &u16| !(0..size).contains(&(offset + 4 * i64::from(*word)));
        let outside = (0..loaded.count)
            .filter(is_outside)
            .map(|word| (word, loaded.nth(word)));
        let used = |(word, register): (u16, Registers)| {
            Some((word, register, code.flow.next_read(index, register)?))
        };
        if let Some((word, register, reader)) = outside.filter_map(used).next() {
            let message = format!(
                "{register} is loaded from byte {} of the arguments, and the segment ends at {size}",
                offset + 4 * i64::from(word)
            );
            let finding = reports.add_with(
                Cause::Same(SEGMENT.into()),
                code.finding(&RULE, index, message),
            );
            finding
                .related(code.locate(reader), "it is read here")
                .related(code.metadata_key(metadata, SEGMENT), "the segment's size");
        }
    }
}
