use super::{Reports, Subject};
use crate::asm::keyword;
use crate::diagnostic::{Rule, Severity};
use crate::text::{Span, did_you_mean, nearest_name};

pub static RULE: Rule = Rule {
    name: "undefined-symbol",
    severity: Severity::Error,
    summary: "An instruction or a datum uses a symbol that has no value.",
    explanation: "The assembler leaves an unknown name for the linker to fill in, and the link then fails. A symbol that the \
file declares as global may come from another kernel of the library, and gets a note. Setting a name to `UNDEF` is no \
fault; using it afterwards is.",
};

pub fn check(subject: &Subject<'_>, reports: &mut Reports) {
    let (object, kernel) = (subject.object, subject.kernel);
    for name in object
        .undefined
        .iter()
        .filter(|name| object.entries.iter().all(|entry| entry.name != **name))
    {
        let starts_with = |span: &Span, words: &[&str]| {
            let line = kernel.source.line(kernel.source.line_of(span.start));
            words.contains(&keyword(line))
        };
        let declarations = [
            ".globl",
            ".global",
            ".extern",
            ".hidden",
            ".protected",
            ".type",
        ];
        // Not the `v` of `v[0:1]`, the `offset` of `offset:4`, or a word of the YAML.
        let is_symbol = |span: &Span| {
            !kernel.text()[span.end..].starts_with(['[', ':', '('])
                && !kernel
                    .metadata
                    .iter()
                    .any(|block| block.body.contains(span.start))
        };
        let (declared, uses): (Vec<Span>, Vec<Span>) = kernel
            .words(name)
            .filter(is_symbol)
            .partition(|span| starts_with(span, &declarations));
        let used = uses
            .iter()
            .find(|span| !starts_with(span, &[".set", ".equ", ".equiv"]));
        let at = subject.at(used
            .or(uses.first())
            .or(declared.first())
            .copied()
            .unwrap_or_default());
        if !declared.is_empty() {
            reports
                .add(
                    &RULE,
                    at,
                    format!(
                        "{name} is not defined here; whether another kernel of the library defines it was not checked"
                    ),
                )
                .severity(Severity::Note);
        } else if let Some((retired, span)) = retired_use(subject, name).filter(|_| used.is_none())
        {
            reports.add(
                &RULE,
                subject.at(span),
                format!("{retired} is used after it was set to {name}, which has no value"),
            );
        } else {
            let known = object
                .symbols
                .iter()
                .filter(|symbol| symbol.place.is_some() || symbol.constant.is_some());
            let nearest =
                did_you_mean(nearest_name(name, known.map(|symbol| symbol.name.as_str())));
            reports.add(
                &RULE,
                at,
                format!("{name} is never defined, so the link will fail{nearest}"),
            );
        }
    }
}

/// The first use of a name while it is set to `undefined`.
fn retired_use<'a>(subject: &'a Subject<'_>, undefined: &str) -> Option<(&'a str, Span)> {
    let (kernel, symbols) = (subject.kernel, subject.symbols());
    let first_use = |name: &'a str| {
        let is_retired = |span: &Span| {
            symbols
                .definition(name, span.start)
                .is_some_and(|found| found.source.slice(found.span) == undefined)
        };
        let is_assignment =
            |span: &Span| keyword(kernel.source.line(kernel.source.line_of(span.start))) == ".set";
        Some((
            name,
            kernel
                .words(name)
                .find(|span| is_retired(span) && !is_assignment(span))?,
        ))
    };
    symbols
        .names()
        .filter_map(first_use)
        .min_by_key(|&(_, span)| span)
}
