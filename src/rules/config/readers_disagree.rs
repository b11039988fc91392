use crate::asm::blank_comments;
use crate::diagnostic::{Findings, Location, Rule, Severity};
use crate::kernel::{Kernel, Metadata};
use crate::text::{Edit, Span, elide};

pub static RULE: Rule = Rule {
    name: "yaml-readers-disagree",
    severity: Severity::Error,
    summary: "PyYAML and the assembler read the block differently.",
    explanation: "The assembler removes `//`, `;` and `/* */` comments before it reads the YAML. PyYAML knows only \
`#`, so to Tensile `DepthU: 64 // tuned` is the text `64 // tuned`, and to the assembler an unquoted \
`https://example.org` ends at the colon. A key that stands twice is accepted by PyYAML and refused by the assembler. \
Use `#` for comments, and quote values that hold these characters. A comment that changes only a value outside \
`custom.config`, which Tensile does not use, is not reported.",
};

pub fn check(kernel: &Kernel, findings: &mut Findings<'_>) {
    let source = &kernel.source;
    for block in &kernel.metadata {
        for &(first, repeat) in &block.document.repeated_keys {
            let (key, line) = (source.slice(repeat), source.line_of(first.start));
            let message = format!(
                "{key} is already set on line {line}; PyYAML takes the last, the assembler refuses both"
            );
            findings
                .report(&RULE, repeat, message)
                .related(Location::new(source, first), "first set here");
        }
        for comment in assembly_comments(kernel, block) {
            check_comment(kernel, comment, findings);
        }
    }
}

/// What the assembler removes from the block and PyYAML does not take for a comment.
fn assembly_comments(kernel: &Kernel, block: &Metadata) -> Vec<Span> {
    let body = kernel.source.slice(block.body);
    let blanked = blank_comments(body);
    let mut start = block.body.start;
    let mut comments = Vec::new();
    for (line, code) in body
        .split_inclusive('\n')
        .zip(blanked.split_inclusive('\n'))
    {
        let difference = line.bytes().zip(code.bytes()).position(|(a, b)| a != b);
        let in_yaml_comment =
            |at: &usize| line[*at..].starts_with('#') || line[..*at].contains(" #");
        let continues_comment = kernel
            .scan
            .block_comment_at(start)
            .is_some_and(|comment| comment.start < start);
        if let Some(at) = difference.filter(|at| !in_yaml_comment(at) && !continues_comment) {
            comments.push(Span::new(start + at, start + line.trim_end().len()));
        }
        start += line.len();
    }
    comments.retain(|comment| {
        kernel
            .tensile
            .blocks
            .iter()
            .any(|block| block.body.contains(comment.start))
    });
    comments
}

fn check_comment(kernel: &Kernel, comment: Span, findings: &mut Findings<'_>) {
    let (text, document) = (kernel.text(), &kernel.tensile.document);
    let written = &text[comment.range()];
    let opener = if written.starts_with(';') {
        ";"
    } else {
        written.get(..2).unwrap_or(written)
    };
    let scalar = document
        .plain_scalars
        .iter()
        .find(|scalar| scalar.contains(comment.start));
    let follows_blank = text[..comment.start].ends_with([' ', '\t', '\n', '\r']);
    if let Some(&scalar) = scalar.filter(|_| !follows_blank && text[..comment.start].ends_with(':'))
    {
        let value = &text[scalar.range()];
        let message = format!(
            "the assembler takes `{opener}` for a comment and cuts this value short; quote it"
        );
        let diagnostic = findings.report(&RULE, scalar, message);
        // YAML folds the line breaks of a plain value, and quotes would keep them.
        if !value.contains('\n') {
            let quoted = serde_json::Value::from(value).to_string();
            diagnostic.fix("Quote the value", vec![Edit::replace(scalar, quoted)]);
        }
        return;
    }
    let in_config = kernel
        .config_entry()
        .is_some_and(|entry| entry.span().contains(comment.start));
    let is_inside_value = scalar
        .is_some_and(|scalar| scalar.start < comment.start && !text[scalar.end..].starts_with(':'));
    let message = match scalar {
        // Inside quotes, or in a value that Tensile does not use.
        None if document.root.is_some() => return,
        Some(_) if is_inside_value && !in_config => return,
        Some(scalar) if is_inside_value => {
            format!(
                "`{opener}` starts no comment in YAML: Tensile reads this value as `{}`",
                elide(&text[scalar.range()], 60).replace('\n', " ")
            )
        }
        _ => {
            format!("`{opener}` starts no comment in YAML, so Tensile misreads the block; use `#`")
        }
    };
    let diagnostic = findings.report(&RULE, comment, message);
    // A `#` would also hide whatever follows a block comment on its line.
    if opener == "/*" && !(written.ends_with("*/") && blank_comments(written).trim().is_empty()) {
        return;
    }
    let replaced = if opener == "/*" { 0 } else { opener.len() };
    let hash = if follows_blank { "#" } else { " #" };
    let title = "Make it a YAML comment";
    let edits = vec![Edit::replace(Span::at(comment.start, replaced), hash)];
    if is_inside_value && !follows_blank {
        diagnostic.help(format!(
            "if `{opener}` is part of the value, quote the value instead"
        ));
        diagnostic.fix_changing_meaning(title, edits);
    } else {
        diagnostic.fix(title, edits);
    }
}
