//! Gives a symbol, a label or a macro another name.

use anyhow::{Result, bail, ensure};

use crate::asm::{Include, blank_comments, first_word, is_symbol_char, statements};
use crate::isa::Registers;
use crate::kernel::Kernel;
use crate::text::{Edit, Span};

/// Returns the edits from the last in the text to the first. Comments follow, and YAML does not.
pub fn with_symbol_renamed(
    kernel: &Kernel,
    includes: &[Include],
    from: &str,
    to: &str,
) -> Result<Vec<Edit>> {
    let is_name = to.chars().all(is_symbol_char) && to.starts_with(|c: char| !c.is_ascii_digit());
    ensure!(is_name, "`{to}` is no name for a symbol");
    ensure!(Registers::parse(to).is_none(), "{to} is a register");
    ensure!(
        from != kernel.name,
        "that is the kernel's name, which `wavebench rename` and :rename change"
    );
    ensure!(
        is_defined(kernel.text(), from),
        "this file has no .set, plain label or macro named {from}"
    );
    ensure!(!is_mentioned(kernel.text(), to), "{to} is in use");
    for (file, source) in includes {
        for name in [from, to] {
            if is_mentioned(source.text(), name) {
                bail!("{name} is also used in {file}");
            }
        }
    }
    let is_in_yaml = |span: &Span| {
        kernel
            .config_regions()
            .into_iter()
            .any(|region| region.contains(span.start))
    };
    let mut edits = Vec::new();
    for span in occurrences(kernel.text(), from).filter(|span| !is_in_yaml(span)) {
        edits.push(Edit::replace(span, to));
    }
    edits.reverse();
    Ok(edits)
}

fn occurrences(text: &str, name: &str) -> impl Iterator<Item = Span> {
    let spans = text
        .match_indices(name)
        .map(|(at, _)| Span::at(at, name.len()));
    // After a backslash it is a macro's parameter.
    spans.filter(|span| {
        !text[..span.start].ends_with(|c| is_symbol_char(c) || c == '\\')
            && !text[span.end..].starts_with(is_symbol_char)
    })
}

fn is_mentioned(text: &str, name: &str) -> bool {
    occurrences(&blank_comments(text), name).next().is_some()
}

fn is_defined(text: &str, name: &str) -> bool {
    statements(&blank_comments(text)).any(|statement| {
        let is_macro = statement.word == ".macro" && first_word(statement.operands()) == name;
        let is_set = statement.assignment().is_some_and(|(set, _)| set == name);
        !statement.in_block && (is_macro || is_set || statement.labels().any(|label| label == name))
    })
}
