use crate::diagnostic::{Rule, Severity};
use crate::kernel::Kernel;
use crate::rules::reports::Reports;
use crate::text::Span;

pub static RULE: Rule = Rule {
    name: "yaml-syntax",
    severity: Severity::Error,
    summary: "PyYAML cannot read the block.",
    explanation: "Tensile reads the whole block with PyYAML, the kernel's metadata too. PyYAML is \
        stricter than the assembler: it refuses tabs outside quotes and comments, and tags such as \
        `!str`.",
};

/// Returns whether PyYAML reads the block.
pub fn check(kernel: &Kernel, reports: &mut Reports) -> bool {
    let document = &kernel.tensile.document;
    // A syntax error that goes away with the assembly comments has been reported at the comment.
    let is_explained = document.root.is_none()
        && kernel
            .metadata
            .iter()
            .any(|block| block.document.root.is_some() && reports.has_error_within(block.body));
    if !is_explained {
        for problem in &document.problems {
            let start = problem.span.start;
            let line = kernel.source.line_span(kernel.source.line_of(start));
            let end = problem.span.end.min(line.end).max(start);
            reports.add_at(&RULE, Span::new(start, end), &problem.message);
        }
    }
    document.problems.is_empty()
}
