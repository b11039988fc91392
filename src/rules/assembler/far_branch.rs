//! How far a branch overshoots. The assembler does not say, so it is asked again, with each such
//! branch measured.

use crate::codeobj::CodeObject;
use crate::diagnostic::Diagnostic;
use crate::kernel::Kernel;
use crate::text::{Edit, Span, apply_edits};

pub const LLVM_SAYS: &str = "branch size exceeds simm16";
pub const LIMIT: &str = "a branch reaches from -32768 to 32767 words (128 KiB)";

fn symbol(diagnostic: &Diagnostic) -> String {
    format!("wavebench.distance.{}", diagnostic.location.span.start)
}

/// The kernel's text with a nop for each far branch, and a symbol for its distance.
pub fn probe(kernel: &Kernel, found: &[Diagnostic]) -> Option<String> {
    let branches = found
        .iter()
        .filter(|diagnostic| diagnostic.message.starts_with(LLVM_SAYS));
    let edits: Vec<Edit> = branches
        .filter_map(|branch| measure(kernel, branch))
        .collect();
    if edits.is_empty() {
        return None;
    }
    Some(apply_edits(kernel.text(), &edits))
}

fn measure(kernel: &Kernel, branch: &Diagnostic) -> Option<Edit> {
    let label = branch.location.span;
    let line = kernel.source.line_span(branch.location.line);
    let before_label = kernel.text().get(line.start..label.start)?;
    let mnemonic = line.start + before_label.rfind("s_")?;
    let text = format!(
        "s_nop 0\n.set {}, {} - .",
        symbol(branch),
        kernel.source.slice(label)
    );
    Some(Edit::replace(Span::new(mnemonic, label.end), text))
}

pub fn add_distances(found: &mut [Diagnostic], probed: &CodeObject) {
    for diagnostic in found {
        if let Some(bytes) = probed
            .symbol(&symbol(diagnostic))
            .and_then(|symbol| symbol.constant)
        {
            let label = &diagnostic.location.excerpt[diagnostic.location.marked.range()];
            diagnostic.message = format!(
                "{LLVM_SAYS}: {label} is {} words ({} bytes) away, and {LIMIT}",
                bytes / 4,
                bytes.abs()
            );
        }
    }
}
