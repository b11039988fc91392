use crate::asm::is_symbol_char;
use crate::kernel::Kernel;
use crate::text::{Edit, Span, apply_edits};

/// The names that the file gives its kernel. They differ after a careless copy.
fn old_names(kernel: &Kernel) -> Vec<String> {
    let mut names: Vec<&str> = kernel
        .directives(".amdhsa_kernel")
        .map(|found| kernel.source.slice(found.operands).trim_matches('"'))
        .collect();
    if names.len() > 1 {
        return vec![kernel.name.clone()];
    }
    let declared = kernel
        .declared_kernels()
        .iter()
        .flat_map(|entry| [".name", ".symbol"].map(|key| entry.get(key)?.as_str()));
    names.extend(declared.flatten().map(|name| name.trim_end_matches(".kd")));
    names.extend(kernel.label(&kernel.name).map(|_| kernel.name.as_str()));
    names.sort_unstable();
    names.dedup();
    names
        .into_iter()
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn verify_name(name: &str) -> Result<(), String> {
    let is_symbol = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_reserved = crate::isa::Registers::parse(name).is_some()
        || crate::yaml::parse(name, &|offset| offset)
            .root
            .is_none_or(|node| node.as_str().is_none());
    match (is_symbol, is_reserved) {
        (false, _) => Err(format!(
            "`{name}` cannot be a kernel's name: use letters, digits and _, and no digit first"
        )),
        (_, true) => Err(format!(
            "`{name}` cannot be a kernel's name: the assembler or YAML gives it another meaning"
        )),
        _ => Ok(()),
    }
}

/// Where the text names files: after `.include` and `.incbin`, and wherever one of `included` is spelled out.
fn file_names(kernel: &Kernel, included: &[String]) -> Vec<Span> {
    let mut spans = Vec::new();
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

/// The text with `name` for the kernel's, also in the symbols that are made from it, such as `NAME.kd`.
/// The files in `included` keep their names.
pub fn renamed(kernel: &Kernel, name: &str, included: &[String]) -> Result<String, String> {
    verify_name(name)?;
    let (text, old_names) = (kernel.text(), old_names(kernel));
    // An argument or a parameter's value may be spelled like the kernel.
    let arguments = kernel
        .declared_kernels()
        .iter()
        .filter_map(|entry| entry.get(".args"));
    let mut foreign: Vec<Span> = arguments
        .chain(kernel.config().and_then(|config| config.get("ProblemType")))
        .map(|node| node.span)
        .collect();
    foreign.extend(file_names(kernel, included));
    let is_own = |span: &Span| !foreign.iter().any(|foreign| foreign.contains(span.start));
    if let Some(taken) = kernel
        .words(name)
        .find(is_own)
        .filter(|_| !old_names.iter().any(|old| old == name))
    {
        return Err(format!(
            "{name} already stands on line {}",
            kernel.source.line_of(taken.start)
        ));
    }
    let mut edits = Vec::new();
    for old in &old_names {
        for at in memchr::memmem::find_iter(text.as_bytes(), old.as_str()) {
            let (before, after) = (
                text[..at].strip_suffix(".L").unwrap_or(&text[..at]),
                &text[at + old.len()..],
            );
            let is_whole = !before.ends_with(is_symbol_char)
                && !after.starts_with(|c: char| is_symbol_char(c) && c != '.');
            // A short name may be a plain word in a comment.
            let counts = old.contains('_') || kernel.scan.is_in_code(text, at);
            edits.extend(
                Some(Span::at(at, old.len()))
                    .filter(|span| is_whole && counts && is_own(span))
                    .map(|span| Edit::replace(span, name)),
            );
        }
    }
    Ok(apply_edits(text, &edits))
}
