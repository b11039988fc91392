use std::cmp::Reverse;
use std::ops::Range;

use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "lds-size",
    severity: Severity::Error,
    summary: "The kernel asks for more LDS than the target has, or uses more than it asks for.",
    explanation: "Past the target's limit the launch fails. Past \
        `.amdhsa_group_segment_fixed_size`, writes are dropped and reads give 0. Only an \
        instruction's constant offset is known, and its address register could take some of that \
        back, so this is a warning. Tensile launches with no dynamic LDS; a plain kernel that has \
        none of its own, or has arguments for dynamic LDS, is not compared. The descriptor may be \
        larger than the metadata says, but not smaller.",
};

const DIRECTIVE: &str = ".amdhsa_group_segment_fixed_size";

const KEY: &str = ".group_segment_fixed_size";

/// A kernel gets only the first of these findings, since the later ones would follow from it.
pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let allocated = u64::from(code.descriptor.lds_bytes());
    if let Some(limit) = code.target.lds_limit().map(u64::from) {
        let processor = code.target.processor();
        let too_much =
            |bytes| format!("{bytes} bytes of LDS are asked for, and {processor} has {limit}");
        if allocated > limit {
            reports.add(&RULE, code.directive(DIRECTIVE), too_much(allocated));
            return;
        }
        if let Some(metadata) = code.metadata
            && metadata.lds_bytes > limit
        {
            let at = code.metadata_key(metadata, KEY);
            reports.add(&RULE, at, too_much(metadata.lds_bytes));
            return;
        }
    }

    if let Some((index, bytes)) = furthest_access(code)
        && bytes.end > allocated
        && !may_grow_at_launch(code)
    {
        let verb = if bytes.start < allocated {
            "reaches"
        } else {
            "lies"
        };
        let message = format!(
            "LDS offset {} {verb} past the {allocated} bytes allocated",
            bytes.start
        );
        reports
            .add_with(
                Cause::Same(message.clone()),
                code.finding(&RULE, index, message),
            )
            .severity(Severity::Warning)
            .related(
                code.directive(DIRECTIVE),
                format!("at least {} are needed", bytes.end),
            );
        return;
    }

    if let Some(metadata) = code.metadata
        && metadata.lds_bytes > allocated
    {
        let message = format!(
            "the descriptor allocates {allocated} bytes of LDS, but the metadata says that {} are \
             needed",
            metadata.lds_bytes
        );
        reports
            .add(&RULE, code.directive(DIRECTIVE), message)
            .severity(Severity::Warning)
            .related(code.metadata_key(metadata, KEY), "the metadata's size");
    }
}

/// The first of the instructions whose constant offset reaches furthest, and the bytes it covers.
fn furthest_access(code: &Code<'_>) -> Option<(usize, Range<u64>)> {
    let access = |&index: &usize| Some((index, code.program[index].lds_extent()?));
    let accesses = code.kinds.iter().filter_map(access);
    accesses.min_by_key(|(_, bytes)| Reverse(bytes.end))
}

fn may_grow_at_launch(code: &Code<'_>) -> bool {
    // Tensile launches with no dynamic LDS.
    if code.table.is_some() {
        return false;
    }
    let mut arguments = code
        .metadata
        .iter()
        .flat_map(|metadata| &metadata.arguments);
    code.descriptor.lds_bytes() == 0 || arguments.any(|argument| argument.kind.contains("dynamic"))
}
