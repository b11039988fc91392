//! Puts the linker's messages on the lines of the kernels that cause them.

use crate::asm::messages::LinkMessage;
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::kernel::Kernel;

pub static RULE: Rule = Rule {
    name: "linker",
    severity: Severity::Error,
    summary: "The kernel cannot be linked into its code object.",
    explanation: "The message is lld's own, shown where the kernel first uses or defines the symbol. The usual causes \
are a symbol that no kernel defines, a global symbol that two kernels of one library define, and kernels of \
different code-object versions.",
};

/// `others` are the names of the other kernels that the message is about.
pub fn diagnostic(kernel: &Kernel, message: &LinkMessage, others: &[&str]) -> Diagnostic {
    let place = match message.symbol() {
        Some(symbol) => {
            let symbol = if kernel.words(symbol).next().is_some() {
                symbol
            } else {
                symbol.trim_end_matches(".kd")
            };
            let uses: Vec<_> = kernel.words(symbol).collect();
            let is_declaration = |start: usize| {
                let line = kernel.source.line(kernel.source.line_of(start));
                [
                    ".globl",
                    ".global",
                    ".hidden",
                    ".protected",
                    ".type",
                    ".weak",
                ]
                .contains(&crate::asm::keyword(line))
            };
            kernel.label(symbol).or(uses
                .iter()
                .find(|span| !is_declaration(span.start))
                .or(uses.first())
                .copied())
        }
        None if message.text.contains("ABI version") => kernel
            .directives(".amdhsa_code_object_version")
            .next()
            .map(|directive| directive.operands),
        None => kernel.target().map(|stated| stated.span),
    };
    let also = if others.is_empty() {
        String::new()
    } else {
        format!(" (also in {})", others.join(", "))
    };
    let location = Location::new(&kernel.source, place.unwrap_or_default());
    let mut diagnostic = Diagnostic::new(&RULE, location, format!("{}{also}", message.text));
    diagnostic.severity(message.severity);
    diagnostic
}
