//! Puts the linker's messages on the lines of the kernels that cause them.

use crate::asm::keyword;
use crate::asm::messages::LinkMessage;
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::kernel::Kernel;
use crate::text::Span;

pub static RULE: Rule = Rule {
    name: "linker",
    severity: Severity::Error,
    summary: "The kernel cannot be linked into its code object.",
    explanation: "The message is lld's own, shown where the kernel first uses or defines the \
        symbol. The usual causes are a symbol that no kernel defines, a global symbol that two \
        kernels of one library define, and kernels of different code-object versions.",
};

const DECLARATIONS: [&str; 6] = [
    ".globl",
    ".global",
    ".hidden",
    ".protected",
    ".type",
    ".weak",
];

/// `others` are the names of the other kernels that the message is about.
pub fn diagnostic(kernel: &Kernel, message: &LinkMessage, others: &[&str]) -> Diagnostic {
    let span = if let Some(symbol) = message.symbol() {
        span_of_symbol(kernel, symbol)
    } else if message.text.contains("ABI version") {
        let directive = kernel.directives(".amdhsa_code_object_version").next();
        directive.map(|directive| directive.operands)
    } else {
        kernel.target().map(|stated| stated.span)
    };
    let location = Location::new(&kernel.source, span.unwrap_or_default());
    let mut diagnostic = Diagnostic::new(&RULE, location, &message.text);
    if !others.is_empty() {
        diagnostic.message += &format!(" (also in {})", others.join(", "));
    }
    diagnostic.severity(message.severity);
    diagnostic
}

/// Prefers the symbol's label, then a use of it, then a declaration.
fn span_of_symbol(kernel: &Kernel, mut symbol: &str) -> Option<Span> {
    // The assembler makes up the name of a descriptor, so the text may hold only the kernel's.
    if kernel.words(symbol).next().is_none() {
        symbol = symbol.trim_end_matches(".kd");
    }
    let is_use = |span: &Span| {
        let line = kernel.source.line(kernel.source.line_of(span.start));
        !DECLARATIONS.contains(&keyword(line))
    };
    kernel
        .label(symbol)
        .or_else(|| kernel.words(symbol).find(is_use))
        .or_else(|| kernel.words(symbol).next())
}

/// lld has no codes for its messages, so only their wording tells them apart.
pub fn is_about_undefined_symbol(diagnostic: &Diagnostic) -> bool {
    diagnostic.message.starts_with("undefined ")
}
