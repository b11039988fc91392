use super::argument_layout::argument_location;
use super::{Code, Reports};
use crate::codeobj::{Argument, KernelMetadata};
use crate::diagnostic::{Rule, Severity};
use crate::tensile::{HostArgument, HostLayout, SUPPORT_PARAMS, is_header_name};

pub static RULE: Rule = Rule {
    name: "host-arguments",
    severity: Severity::Warning,
    summary: "`.args` is not the layout that Tensile's host writes for this ProblemType and KernArgsVersion.",
    explanation: "The host packs the arguments by the config alone, so a kernel that expects another order reads wrong values. \
Arguments are matched by the names that Tensile's generator gives them, and pointers by their offsets too. A header that \
is declared after the sizes counts as passed first. What follows the bias is not compared, since a logic file decides \
it. This is a warning because the code may be right where `.args` is stale. `tensilelite-next` launches by the \
declared arguments, and is not compared.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some(((config, table), metadata)) = code
        .config()
        .zip(code.metadata)
        .filter(|((_, table), _)| table.launch.is_none())
    else {
        return;
    };
    let declared = header_first(metadata);
    let has_workspace = declared
        .iter()
        .any(|(argument, _)| argument.name.as_deref() == Some("AddressFlags"));
    let layouts = HostLayout::candidates(config, table, has_workspace);
    let faults: Option<Vec<_>> = layouts
        .iter()
        .map(|layout| Some((layout.version, mismatch(layout, &declared, metadata)?)))
        .collect();
    let Some((version, (argument, fault))) = faults.and_then(|faults| faults.into_iter().next())
    else {
        return;
    };
    let at = argument.map_or_else(
        || code.metadata_key(metadata, ".kernarg_segment_size"),
        |argument| argument_location(code, metadata, argument),
    );
    let finding = reports.add(
        &RULE,
        at,
        format!("with KernArgsVersion {version} and this ProblemType, {fault}"),
    );
    if let Some(stated) = config
        .get(SUPPORT_PARAMS)
        .and_then(|support| support.get("KernArgsVersion"))
    {
        finding.related(code.at(stated.span), "the version");
    }
}

/// Each argument with the offset at which it is really passed.
fn header_first(metadata: &KernelMetadata) -> Vec<(&Argument, u64)> {
    let is_header = |argument: &&Argument| argument.name.as_deref().is_some_and(is_header_name);
    let header = || metadata.arguments.iter().filter(is_header);
    let is_universal = header().any(|argument| argument.name.as_deref() == Some("Gemm info"));
    let start = header()
        .map(|argument| argument.offset)
        .min()
        .filter(|_| is_universal)
        .unwrap_or(0);
    let size = header()
        .map(|argument| argument.size)
        .fold(0, u64::saturating_add);
    let passed_at = |argument: &Argument| match argument.offset.checked_sub(start) {
        Some(within) if is_header(&argument) => within,
        Some(_) => argument.offset,
        None => argument.offset.saturating_add(size),
    };
    metadata
        .arguments
        .iter()
        .map(|argument| (argument, passed_at(argument)))
        .collect()
}

fn mismatch<'a>(
    layout: &HostLayout,
    declared: &[(&'a Argument, u64)],
    metadata: &KernelMetadata,
) -> Option<(Option<&'a Argument>, String)> {
    let written_at = |offset: u64| {
        layout
            .arguments
            .iter()
            .find(|host| (host.offset..host.end()).contains(&offset))
    };
    let end = layout.arguments.last().map_or(0, HostArgument::end);
    let wrong = |&(argument, offset): &(&'a Argument, u64)| {
        let name = argument.label();
        let fault = match (
            layout.arguments.iter().find(|host| host.is_named(&name)),
            written_at(offset),
        ) {
            (Some(host), _) if host.offset != offset => {
                format!(
                    "the host writes {name} at byte {}, not at {offset}",
                    host.offset
                )
            }
            (Some(host), _) if host.size != argument.size && argument.size >= 4 => {
                format!(
                    "the host writes {} bytes of {name}, not {}",
                    host.size, argument.size
                )
            }
            (None, Some(host))
                if (argument.kind == "global_buffer"
                    && (host.offset, host.size) != (offset, 8))
                    || HostLayout::knows_name(&name) =>
            {
                format!(
                    "the host writes {} at byte {}, where {name} is expected",
                    host.name, host.offset
                )
            }
            _ => return None,
        };
        Some((Some(argument), fault))
    };
    let too_small = || {
        let host = written_at(metadata.kernarg_bytes)?;
        Some((
            None,
            format!(
                "the host writes {end} bytes or more, and the segment ends at {}, before {}",
                metadata.kernarg_bytes, host.name
            ),
        ))
    };
    declared.iter().find_map(wrong).or_else(too_small)
}
