use crate::diagnostic::{Findings, Rule, Severity};
use crate::kernel::Kernel;
use crate::text::{Edit, Span};

pub static RULE: Rule = Rule {
    name: "target-features",
    severity: Severity::Warning,
    summary: "`.amdgcn_target` has features, such as `:xnack+`.",
    explanation: "wavebench builds the kernel with them. Tensile passes a bare `-mcpu`, and the assembler then refuses the \
directive. Without features the code object loads whatever the machine's xnack and sramecc settings are.",
};

pub fn check(kernel: &Kernel, findings: &mut Findings<'_>) {
    let stated = kernel.stated_targets();
    let Some(first) = stated
        .first()
        .filter(|first| first.by == ".amdgcn_target" && !first.value.features().is_empty())
    else {
        return;
    };
    let tail = |span: Span| {
        let written = kernel.source.slice(span).trim_end_matches(['"', '\'']);
        Some(Span::new(
            span.start + written.find(':')?,
            span.start + written.len(),
        ))
    };
    let message = format!(
        "{} builds here, but Tensile passes a bare -mcpu={}, with which the assembler would fail",
        first.value,
        first.value.processor()
    );
    let edits = stated
        .iter()
        .filter_map(|stated| Some(Edit::replace(tail(stated.span)?, "")))
        .collect();
    findings
        .report(&RULE, tail(first.span).unwrap_or(first.span), message)
        .fix_changing_meaning("Remove the features", edits);
}
