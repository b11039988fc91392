use super::{Reports, Subject};
use crate::asm::keyword;
use crate::diagnostic::{Rule, Severity};
use crate::kernel::Kernel;
use crate::text::{Span, did_you_mean, nearest_name};

pub static RULE: Rule = Rule {
    name: "undefined-symbol",
    severity: Severity::Error,
    summary: "An instruction or a datum uses a symbol that has no value.",
    explanation: "The assembler leaves an unknown name for the linker to fill in, and the link \
        then fails. A symbol that the file declares as global may come from another kernel of the \
        library, and gets a note. Setting a name to `UNDEF` is no fault; using it afterwards is.",
};

const DECLARATIONS: [&str; 6] = [
    ".globl",
    ".global",
    ".extern",
    ".hidden",
    ".protected",
    ".type",
];
const ASSIGNMENTS: [&str; 3] = [".set", ".equ", ".equiv"];

pub fn check(subject: &Subject<'_>, reports: &mut Reports) {
    let object = subject.object;
    for name in &object.undefined {
        // A kernel without a label is reported by the rule about its name.
        if object.entries.iter().all(|entry| entry.name != *name) {
            report(subject, name, reports);
        }
    }
}

fn report(subject: &Subject<'_>, name: &str, reports: &mut Reports) {
    let kernel = subject.kernel;
    let mut first_declaration = None;
    let mut first_assignment = None;
    let mut first_use = None;
    for span in kernel.words(name).filter(|&span| is_symbol(kernel, span)) {
        let keyword = keyword_at(kernel, span);
        if DECLARATIONS.contains(&keyword) {
            first_declaration.get_or_insert(span);
        } else if ASSIGNMENTS.contains(&keyword) {
            first_assignment.get_or_insert(span);
        } else {
            first_use.get_or_insert(span);
        }
    }
    let span = first_use.or(first_assignment).or(first_declaration);
    let at = subject.at(span.unwrap_or_default());

    if first_declaration.is_some() {
        let message = format!(
            "{name} is not defined here; whether another kernel of the library defines it was not \
             checked"
        );
        reports.add(&RULE, at, message).severity(Severity::Note);
    } else if first_use.is_none()
        && let Some((retired, span)) = retired_use(subject, name)
    {
        let message = format!("{retired} is used after it was set to {name}, which has no value");
        reports.add(&RULE, subject.at(span), message);
    } else {
        let symbols = subject.object.symbols.iter();
        let defined = symbols.filter(|symbol| symbol.place.is_some() || symbol.constant.is_some());
        let advice = did_you_mean(nearest_name(
            name,
            defined.map(|symbol| symbol.name.as_str()),
        ));
        let message = format!("{name} is never defined, so the link will fail{advice}");
        reports.add(&RULE, at, message);
    }
}

/// The `v` of `v[0:1]`, the `offset` of `offset:4` and a word of the YAML are no symbols.
fn is_symbol(kernel: &Kernel, word: Span) -> bool {
    let in_metadata = kernel
        .metadata
        .iter()
        .any(|block| block.body.contains(word.start));
    !in_metadata && !kernel.text()[word.end..].starts_with(['[', ':', '('])
}

/// The directive or mnemonic of the line that `span` stands on.
fn keyword_at(kernel: &Kernel, span: Span) -> &str {
    keyword(kernel.source.line(kernel.source.line_of(span.start)))
}

/// The first use of a name while it is set to `undefined`.
fn retired_use<'a>(subject: &'a Subject<'_>, undefined: &str) -> Option<(&'a str, Span)> {
    let kernel = subject.kernel;
    let symbols = subject.symbols();
    let mut uses = Vec::new();
    for name in symbols.names() {
        for span in kernel.words(name) {
            let Some(definition) = symbols.definition(name, span.start) else {
                continue;
            };
            let is_retired = definition.source.slice(definition.span) == undefined;
            if is_retired && keyword_at(kernel, span) != ".set" {
                uses.push((name, span));
                break;
            }
        }
    }
    uses.into_iter().min_by_key(|&(_, span)| span)
}
