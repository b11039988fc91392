use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "lds-size",
    severity: Severity::Error,
    summary: "The kernel asks for more LDS than the target has, or uses more than it asks for.",
    explanation: "Past the target's limit the launch fails. Past `.amdhsa_group_segment_fixed_size`, writes are dropped and \
reads give 0. Only an instruction's constant offset is known, and its address register could take some of that back, so \
this is a warning. Tensile launches with no dynamic LDS; a plain kernel that has none of its own, or has arguments for \
dynamic LDS, is not compared. The descriptor may be larger than the metadata says, but not smaller.",
};

const DIRECTIVE: &str = ".amdhsa_group_segment_fixed_size";

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let allocated = u64::from(code.descriptor.lds_bytes());
    let in_metadata = code.metadata.map(|metadata| {
        (
            metadata.lds_bytes,
            code.metadata_key(metadata, ".group_segment_fixed_size"),
        )
    });
    if let Some(limit) = code.target.lds_limit().map(u64::from) {
        let asked = [(allocated, code.directive(DIRECTIVE))]
            .into_iter()
            .chain(in_metadata.clone())
            .find(|&(bytes, _)| bytes > limit);
        if let Some((bytes, at)) = asked {
            reports.add(
                &RULE,
                at,
                format!(
                    "{bytes} bytes of LDS are asked for, and {} has {limit}",
                    code.target.processor()
                ),
            );
            return;
        }
    }
    let has_dynamic_part = code.metadata.is_some_and(|metadata| {
        metadata
            .arguments
            .iter()
            .any(|argument| argument.kind.contains("dynamic"))
    });
    let may_grow = code.table.is_none() && (allocated == 0 || has_dynamic_part);
    let accesses = code
        .kinds
        .iter()
        .filter_map(|&index| Some((index, code.program[index].lds_extent()?)));
    let furthest = accesses.reduce(|best, next| if next.1.end > best.1.end { next } else { best });
    if let Some((index, bytes)) = furthest.filter(|(_, bytes)| bytes.end > allocated && !may_grow) {
        let verb = if bytes.start < allocated {
            "reaches"
        } else {
            "lies"
        };
        let message = format!(
            "LDS offset {} {verb} past the {allocated} bytes allocated",
            bytes.start
        );
        let finding = reports.add_with(
            Cause::Same(message.clone()),
            code.finding(&RULE, index, message),
        );
        finding.severity(Severity::Warning).related(
            code.directive(DIRECTIVE),
            format!("at least {} are needed", bytes.end),
        );
    } else if let Some((bytes, at)) = in_metadata.filter(|&(bytes, _)| bytes > allocated) {
        let message = format!(
            "the descriptor allocates {allocated} bytes of LDS, but the metadata says that {bytes} are needed"
        );
        reports
            .add(&RULE, code.directive(DIRECTIVE), message)
            .severity(Severity::Warning)
            .related(at, "the metadata's size");
    }
}
