use crate::diagnostic::{Findings, Rule, Severity};
use crate::kernel::Kernel;
use crate::text::Span;

pub static RULE: Rule = Rule {
    name: "yaml-syntax",
    severity: Severity::Error,
    summary: "PyYAML cannot read the block.",
    explanation: "Tensile reads the whole block with PyYAML, the kernel's metadata too. PyYAML is stricter than the \
assembler: it refuses tabs outside quotes and comments, and tags such as `!str`.",
};

/// Whether PyYAML reads the block.
pub fn check(kernel: &Kernel, findings: &mut Findings<'_>) -> bool {
    let document = &kernel.tensile.document;
    // A syntax error that goes away with the assembly comments has been reported at the comment.
    let is_explained = document.root.is_none()
        && kernel
            .metadata
            .iter()
            .any(|block| block.document.root.is_some() && findings.has_error_within(block.body));
    for problem in document.problems.iter().filter(|_| !is_explained) {
        let line = kernel
            .source
            .line_span(kernel.source.line_of(problem.span.start));
        let span = Span::new(
            problem.span.start,
            problem.span.end.min(line.end).max(problem.span.start),
        );
        findings.report(&RULE, span, &problem.message);
    }
    document.problems.is_empty()
}
