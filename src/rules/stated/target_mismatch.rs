use crate::diagnostic::{Location, Rule, Severity};
use crate::kernel::Kernel;
use crate::rules::reports::Reports;

pub static RULE: Rule = Rule {
    name: "target-mismatch",
    severity: Severity::Error,
    summary: "`.amdgcn_target`, `amdhsa.target` and `ISA` disagree.",
    explanation: "Tensile takes `-mcpu` from `ISA`, the assembler insists on `.amdgcn_target`, and \
        the runtime's tools read `amdhsa.target`. A difference in features alone is a warning.",
};

pub fn check(kernel: &Kernel, reports: &mut Reports) {
    let stated = kernel.stated_targets();
    let Some((first, rest)) = stated.split_first() else {
        return;
    };
    // The assembler itself refuses a second directive.
    for other in rest.iter().filter(|other| other.by != first.by) {
        let severity = if other.value.processor() != first.value.processor() {
            Severity::Error
        } else if other.by != "ISA" && other.value != first.value {
            Severity::Warning
        } else {
            continue;
        };
        let message = format!(
            "{} says {}, but {} says {}",
            other.by, other.value, first.by, first.value
        );
        reports
            .add_at(&RULE, other.span, message)
            .severity(severity)
            .related(
                Location::new(&kernel.source, first.span),
                "the kernel is checked for this",
            );
    }
}
