use crate::asm::blank_comments;
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::kernel::{Kernel, Metadata};
use crate::rules::reports::Reports;
use crate::text::{Edit, Span, elide};

pub static RULE: Rule = Rule {
    name: "yaml-readers-disagree",
    severity: Severity::Error,
    summary: "PyYAML and the assembler read the block differently.",
    explanation: "The assembler removes `//`, `;` and `/* */` comments before it reads the YAML. \
        PyYAML knows only `#`, so to Tensile `DepthU: 64 // tuned` is the text `64 // tuned`, and \
        to the assembler an unquoted `https://example.org` ends at the colon. A key that stands \
        twice is accepted by PyYAML and refused by the assembler. Use `#` for comments, and quote \
        values that hold these characters. A comment that changes only a value outside \
        `custom.config`, which Tensile does not use, is not reported.",
};

pub fn check(kernel: &Kernel, reports: &mut Reports) {
    let source = &kernel.source;
    for block in &kernel.metadata {
        for &(first, repeat) in &block.document.repeated_keys {
            let key = source.slice(repeat);
            let line = source.line_of(first.start);
            let message = format!(
                "{key} is already set on line {line}; PyYAML takes the last, the assembler refuses \
                 both"
            );
            reports
                .add_at(&RULE, repeat, message)
                .related(Location::new(source, first), "first set here");
        }
        for comment in assembly_comments(kernel, block) {
            check_comment(kernel, comment, reports);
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

fn check_comment(kernel: &Kernel, comment: Span, reports: &mut Reports) {
    let text = kernel.text();
    let document = &kernel.tensile.document;
    let opener = opener_of(&text[comment.range()]);
    let scalar = document
        .plain_scalars
        .iter()
        .copied()
        .find(|scalar| scalar.contains(comment.start));
    if scalar.is_none() && document.root.is_some() {
        // The comment stands inside quotes.
        return;
    }
    if let Some(scalar) = scalar
        && text[..comment.start].ends_with(':')
    {
        report_cut_value(text, scalar, opener, reports);
        return;
    }

    let is_key = |scalar: &Span| text[scalar.end..].starts_with(':');
    let value = scalar.filter(|scalar| scalar.start < comment.start && !is_key(scalar));
    let in_config = kernel
        .config_entry()
        .is_some_and(|entry| entry.span().contains(comment.start));
    let message = match value {
        // Tensile does not use this value.
        Some(_) if !in_config => return,
        Some(value) => {
            let read = elide(&text[value.range()], 60).replace('\n', " ");
            format!("`{opener}` starts no comment in YAML: Tensile reads this value as `{read}`")
        }
        None => {
            format!("`{opener}` starts no comment in YAML, so Tensile misreads the block; use `#`")
        }
    };
    let diagnostic = reports.add_at(&RULE, comment, message);
    offer_yaml_comment(diagnostic, text, comment, value.is_some());
}

fn opener_of(comment: &str) -> &str {
    if comment.starts_with(';') {
        ";"
    } else {
        comment.get(..2).unwrap_or(comment)
    }
}

/// Reports a value such as `https://example.org`.
fn report_cut_value(text: &str, scalar: Span, opener: &str, reports: &mut Reports) {
    let value = &text[scalar.range()];
    let message =
        format!("the assembler takes `{opener}` for a comment and cuts this value short; quote it");
    let diagnostic = reports.add_at(&RULE, scalar, message);
    // YAML folds the line breaks of a plain value, and quotes would keep them.
    if !value.contains('\n') {
        let quoted = serde_json::Value::from(value).to_string();
        diagnostic.fix("Quote the value", vec![Edit::replace(scalar, quoted)]);
    }
}

fn offer_yaml_comment(
    diagnostic: &mut Diagnostic,
    text: &str,
    comment: Span,
    is_inside_value: bool,
) {
    let written = &text[comment.range()];
    let opener = opener_of(written);
    // A `#` would also hide whatever follows a block comment on its line.
    if opener == "/*" && !(written.ends_with("*/") && blank_comments(written).trim().is_empty()) {
        return;
    }
    let follows_blank = text[..comment.start].ends_with([' ', '\t', '\n', '\r']);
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
