//! Gives a kernel another name.

use anyhow::{Result, bail};

use crate::asm::is_symbol_char;
use crate::isa::Registers;
use crate::kernel::Kernel;
use crate::text::{Edit, Span, apply_edits};

/// The text with `name` for the kernel's, also in the symbols that are made from it, such as
/// `NAME.kd`. The files in `included` keep their names.
pub fn renamed(kernel: &Kernel, name: &str, included: &[String]) -> Result<String> {
    verify_name(name)?;
    let text = kernel.text();
    let old_names = old_names(kernel);
    let foreign = foreign_spans(kernel, included);
    let is_foreign = |at: usize| foreign.iter().any(|span| span.contains(at));
    if !old_names.contains(&name)
        && let Some(taken) = kernel.words(name).find(|span| !is_foreign(span.start))
    {
        let line = kernel.source.line_of(taken.start);
        bail!("{name} already stands on line {line}");
    }

    let mut edits = Vec::new();
    for old in old_names {
        for at in memchr::memmem::find_iter(text.as_bytes(), old) {
            let span = Span::at(at, old.len());
            // A short name may be a plain word in a comment.
            let is_meant = old.contains('_') || kernel.scan.is_in_code(text, at);
            if is_meant && is_whole_name(text, span) && !is_foreign(at) {
                edits.push(Edit::replace(span, name));
            }
        }
    }
    Ok(apply_edits(text, &edits))
}

fn verify_name(name: &str) -> Result<()> {
    let is_symbol = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_symbol {
        bail!("`{name}` cannot be a kernel's name: use letters, digits and _, and no digit first");
    }
    let as_yaml = crate::yaml::parse(name, &|offset| offset).root;
    let is_yaml_text = as_yaml.is_some_and(|node| node.as_str().is_some());
    if !is_yaml_text || Registers::parse(name).is_some() {
        bail!("`{name}` cannot be a kernel's name: the assembler or YAML gives it another meaning");
    }
    Ok(())
}

/// The names that the file gives its kernel. They differ after a careless copy.
fn old_names(kernel: &Kernel) -> Vec<&str> {
    let mut names = kernel.descriptor_names();
    // Of several kernels, only the one that is named like the file is renamed.
    if names.len() > 1 {
        return vec![&kernel.name];
    }
    for declared in kernel.declared_kernels() {
        for key in [".name", ".symbol"] {
            if let Some(name) = declared.get(key).and_then(|node| node.as_str()) {
                names.push(name.trim_end_matches(".kd"));
            }
        }
    }
    if kernel.label(&kernel.name).is_some() {
        names.push(&kernel.name);
    }
    names.retain(|name| !name.is_empty());
    names.sort_unstable();
    names.dedup();
    names
}

/// Where a word may be spelled like the kernel and mean something else: in an argument, in the
/// problem type, or in the name of a file.
fn foreign_spans(kernel: &Kernel, included: &[String]) -> Vec<Span> {
    let mut spans = Vec::new();
    for declared in kernel.declared_kernels() {
        if let Some(arguments) = declared.get(".args") {
            spans.push(arguments.span);
        }
    }
    if let Some(problem) = kernel.config().and_then(|config| config.get("ProblemType")) {
        spans.push(problem.span);
    }
    for directive in kernel
        .directives(".include")
        .chain(kernel.directives(".incbin"))
    {
        spans.push(directive.operands);
    }
    for path in included {
        // A macro may add the folder. A name without a dot cannot be told from the kernel's own.
        let file_name = path.rsplit('/').next().unwrap_or(path);
        if !file_name.contains('.') {
            continue;
        }
        for (at, _) in kernel.text().match_indices(file_name) {
            spans.push(Span::at(at, file_name.len()));
        }
    }
    spans
}

/// Whether the span is no part of a longer name. `.L` before it and a dot after it do not count.
fn is_whole_name(text: &str, span: Span) -> bool {
    let before = &text[..span.start];
    let before = before.strip_suffix(".L").unwrap_or(before);
    let goes_on = text[span.end..].starts_with(|c: char| is_symbol_char(c) && c != '.');
    !before.ends_with(is_symbol_char) && !goes_on
}
