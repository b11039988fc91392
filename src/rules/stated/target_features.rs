use crate::diagnostic::{Rule, Severity};
use crate::kernel::Kernel;
use crate::rules::reports::Reports;
use crate::text::{Edit, Span};

pub static RULE: Rule = Rule {
    name: "target-features",
    severity: Severity::Warning,
    summary: "`.amdgcn_target` has features, such as `:xnack+`.",
    explanation: "wavebench builds the kernel with them. Tensile passes a bare `-mcpu`, and the \
        assembler then refuses the directive. Without features the code object loads whatever the \
        machine's xnack and sramecc settings are.",
};

pub fn check(kernel: &Kernel, reports: &mut Reports) {
    let stated = kernel.stated_targets();
    let Some(first) = stated.first() else { return };
    if first.by != ".amdgcn_target" || first.value.features().is_empty() {
        return;
    }
    let message = format!(
        "{} builds here, but Tensile passes a bare -mcpu={}, with which the assembler would fail",
        first.value,
        first.value.processor()
    );
    if first.is_included {
        reports.add_at(&RULE, first.span, message);
        return;
    }
    let all_features = stated
        .iter()
        .filter_map(|stated| features_in(kernel, stated.span));
    let edits = all_features.map(Edit::delete).collect();
    let span = features_in(kernel, first.span).unwrap_or(first.span);
    reports
        .add_at(&RULE, span, message)
        .fix_changing_meaning("Remove the features", edits);
}

/// The part of a written target from its first colon on.
fn features_in(kernel: &Kernel, target: Span) -> Option<Span> {
    let written = kernel.source.slice(target).trim_end_matches(['"', '\'']);
    let colon = written.find(':')?;
    Some(Span::new(
        target.start + colon,
        target.start + written.len(),
    ))
}
