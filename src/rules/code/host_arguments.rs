use std::collections::BTreeMap;

use super::argument_layout::argument_location;
use super::{Code, Reports};
use crate::codeobj::{Argument, KernelMetadata};
use crate::diagnostic::{Rule, Severity};
use crate::tensile::{HostArgument, HostLayout, SUPPORT_PARAMS, is_header_name};

pub static RULE: Rule = Rule {
    name: "host-arguments",
    severity: Severity::Warning,
    summary: "`.args` is not the layout that Tensile's host writes for this ProblemType and \
        KernArgsVersion.",
    explanation: "The host packs the arguments by the config alone, so a kernel that expects \
        another order reads wrong values. Arguments are matched by the names that Tensile's \
        generator gives them, and pointers by their offsets too. A header that is declared after \
        the sizes counts as passed first. The bias and what follows it are not compared, since a \
        logic file decides them. This is a warning because the code may be right where `.args` is \
        stale. `tensilelite-next` launches by the declared arguments, and is not compared.",
};

/// An argument, and the offset at which it is really passed.
struct Passed<'a> {
    argument: &'a Argument,
    offset: u64,
}

/// What starts at one byte of the arguments.
#[derive(Default)]
struct Row {
    host: String,
    declared: String,
    differs: bool,
}

const HOST_HEADING: &str = "the host writes";
/// This holds every argument of a plain GEMM.
const MAX_ROWS: usize = 24;

struct Mismatch<'a> {
    /// Without an argument, it is the segment that is too small.
    argument: Option<&'a Argument>,
    message: String,
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, table)) = code.config() else {
        return;
    };
    let Some(metadata) = code.metadata else {
        return;
    };
    if table.launch.is_some() {
        return;
    }
    let passed = header_first(metadata);
    let has_workspace = metadata
        .arguments
        .iter()
        .any(|argument| is_named(argument, "AddressFlags"));
    let layouts = HostLayout::candidates(config, table, has_workspace);
    let Some((first, others)) = layouts.split_first() else {
        return;
    };
    let Some(found) = mismatch(first, &passed, metadata) else {
        return;
    };
    if others
        .iter()
        .any(|other| mismatch(other, &passed, metadata).is_none())
    {
        return;
    }

    let at = match found.argument {
        Some(argument) => argument_location(code, metadata, argument),
        None => code.metadata_key(metadata, ".kernarg_segment_size"),
    };
    let message = format!(
        "with KernArgsVersion {} and this ProblemType, {}",
        first.version, found.message
    );
    let finding = reports.add(&RULE, at, message);
    finding.help(side_by_side(first, &passed));
    if let Some(support) = config.get(SUPPORT_PARAMS)
        && let Some(stated) = support.get("KernArgsVersion")
    {
        finding.related(code.at(stated.span), "the version");
    }
}

/// Lays both layouts out in columns, from just before the first byte at which they part.
fn side_by_side(layout: &HostLayout, passed: &[Passed<'_>]) -> String {
    let mut rows: BTreeMap<u64, Row> = BTreeMap::new();
    for host in &layout.arguments {
        rows.entry(host.offset).or_default().host = format!("{} ({})", host.name, host.size);
    }
    for one in passed.iter().filter(|one| !one.argument.is_hidden()) {
        let row = rows.entry(one.offset).or_default();
        row.declared = format!("{} ({})", one.argument.label(), one.argument.size);
        row.differs = argument_fault(layout, one).is_some();
    }
    let parting = rows
        .values()
        .position(|row| row.differs || row.declared.is_empty());
    let first = parting.unwrap_or(0).saturating_sub(1);
    let width = rows
        .values()
        .map(|row| row.host.len())
        .max()
        .unwrap_or(0)
        .max(HOST_HEADING.len());

    let mut lines = vec![format!("byte  {HOST_HEADING:width$}  .args declares")];
    for (offset, row) in rows.iter().skip(first).take(MAX_ROWS) {
        lines.push(
            format!("{offset:4}  {:width$}  {}", row.host, row.declared)
                .trim_end()
                .to_owned(),
        );
    }
    if rows.len() > first + MAX_ROWS {
        lines.push(format!("   …  {} more", rows.len() - first - MAX_ROWS));
    }
    lines.join("\n")
}

fn is_named(argument: &Argument, name: &str) -> bool {
    argument.name.as_deref() == Some(name)
}

fn is_header(argument: &Argument) -> bool {
    argument.name.as_deref().is_some_and(is_header_name)
}

/// The host passes the header first, even where it is declared after the sizes.
fn header_first(metadata: &KernelMetadata) -> Vec<Passed<'_>> {
    let header = || {
        metadata
            .arguments
            .iter()
            .filter(|argument| is_header(argument))
    };
    let mut start = 0;
    if header().any(|argument| is_named(argument, "Gemm info")) {
        start = header().map(|argument| argument.offset).min().unwrap_or(0);
    }
    let size = header()
        .map(|argument| argument.size)
        .fold(0, u64::saturating_add);

    let mut passed = Vec::new();
    for argument in &metadata.arguments {
        let offset = if argument.offset < start {
            argument.offset.saturating_add(size)
        } else if is_header(argument) {
            argument.offset - start
        } else {
            argument.offset
        };
        passed.push(Passed { argument, offset });
    }
    passed
}

fn mismatch<'a>(
    layout: &HostLayout,
    all_passed: &[Passed<'a>],
    metadata: &KernelMetadata,
) -> Option<Mismatch<'a>> {
    for passed in all_passed {
        if let Some(message) = argument_fault(layout, passed) {
            let argument = Some(passed.argument);
            return Some(Mismatch { argument, message });
        }
    }
    let cut_off = written_at(layout, metadata.kernarg_bytes)?;
    let end = layout.arguments.last().map_or(0, HostArgument::end);
    let message = format!(
        "the host writes {end} bytes or more, and the segment ends at {}, before {}",
        metadata.kernarg_bytes, cut_off.name
    );
    Some(Mismatch {
        argument: None,
        message,
    })
}

fn argument_fault(layout: &HostLayout, passed: &Passed<'_>) -> Option<String> {
    let Passed { argument, offset } = *passed;
    let name = argument.label();
    if let Some(host) = layout.arguments.iter().find(|host| host.is_named(&name)) {
        if host.offset != offset {
            return Some(format!(
                "the host writes {name} at byte {}, not at {offset}",
                host.offset
            ));
        }
        if host.size != argument.size && argument.size >= 4 {
            return Some(format!(
                "the host writes {} bytes of {name}, not {}",
                host.size, argument.size
            ));
        }
        return None;
    }
    let host = written_at(layout, offset)?;
    let is_misplaced_pointer =
        argument.kind == "global_buffer" && (host.offset != offset || host.size != 8);
    if !is_misplaced_pointer && !HostLayout::knows_name(&name) {
        return None;
    }
    Some(format!(
        "the host writes {} at byte {}, where {name} is expected",
        host.name, host.offset
    ))
}

fn written_at(layout: &HostLayout, offset: u64) -> Option<&HostArgument> {
    layout
        .arguments
        .iter()
        .find(|host| (host.offset..host.end()).contains(&offset))
}
