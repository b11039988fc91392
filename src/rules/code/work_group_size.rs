use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::tensile::Geometry;

pub static RULE: Rule = Rule {
    name: "work-group-size",
    severity: Severity::Error,
    summary: "The config's work-group is not the one that the metadata allows.",
    explanation: "The host launches the number of threads that the config gives: the waves of the \
        matrix instruction times the wave size and the local split, or else `WorkGroup`. With more \
        than `.max_flat_workgroup_size` the launch fails. With fewer, a kernel that was written \
        for that size leaves a part of its tile undone, which is a warning.",
};

const KEY: &str = ".max_flat_workgroup_size";
const HARDWARE_LIMIT: u64 = 1024;

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some(metadata) = code.metadata else {
        return;
    };
    let allowed = metadata.max_threads;
    let at = code.metadata_key(metadata, KEY);
    if allowed > HARDWARE_LIMIT {
        let message =
            format!("{KEY} is {allowed}, and a work-group has at most {HARDWARE_LIMIT} threads");
        reports.add(&RULE, at, message).severity(Severity::Warning);
        return;
    }
    let Some((config, _)) = code.config() else {
        return;
    };
    let geometry = Geometry::of(config, code.descriptor.wave_size());
    let Some((threads, span)) = geometry.threads else {
        return;
    };
    if threads == allowed {
        return;
    }
    let message =
        format!("the config makes work-groups of {threads} threads, but {KEY} is {allowed}");
    let finding = reports
        .add(&RULE, code.at(span), message)
        .related(at, "the kernel's size");
    if threads < allowed {
        finding.severity(Severity::Warning);
    }
}
