//! Reads the text that LLVM's assembler and linker print.

use crate::diagnostic::Severity;

/// The name that toolchains give the kernel's own text in their output.
pub const MAIN_FILE: &str = "<kernel>";

/// Which text a line number counts in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File(String),
    /// The expansion of a macro or a repeat block.
    Expansion,
    /// The metadata block, counted from its directive.
    Metadata,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub origin: Origin,
    pub line: usize,
    /// In bytes, counted from 1.
    pub column: usize,
    /// The line as LLVM printed it.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub severity: Severity,
    pub text: String,
    pub place: Option<Position>,
    /// The macro calls and repeat blocks that led here, innermost first.
    pub expansions: Vec<Position>,
    /// The `.include` lines that led here, outermost first.
    pub included_from: Vec<Position>,
}

fn origin(name: &str) -> Origin {
    match name {
        "<instantiation>" => Origin::Expansion,
        "YAML" => Origin::Metadata,
        file => Origin::File(file.to_owned()),
    }
}

fn place(prefix: &str) -> Option<Position> {
    let (rest, column) = prefix.rsplit_once(':')?;
    let (name, line) = rest.rsplit_once(':')?;
    Some(Position {
        origin: origin(name),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
        text: String::new(),
    })
}

/// Splits `prefix: error: text`.
fn heading(line: &str) -> Option<(&str, Severity, &str)> {
    if let Some(text) = line.strip_prefix("LLVM ERROR: ") {
        return Some(("", Severity::Error, text));
    }
    let kinds = [
        ("error: ", Severity::Error),
        ("warning: ", Severity::Warning),
        ("note: ", Severity::Note),
    ];
    let found = kinds.into_iter().filter_map(|(word, severity)| {
        let (prefix, text) = line.split_once(word)?;
        let prefix = prefix.strip_suffix("fatal ").unwrap_or(prefix);
        Some((
            if prefix.is_empty() {
                prefix
            } else {
                prefix.strip_suffix(": ")?
            },
            severity,
            text,
        ))
    });
    found.min_by_key(|(prefix, ..)| prefix.len())
}

pub fn from_assembler(output: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut included_from = Vec::new();
    let lines: Vec<&str> = output.lines().collect();
    let mut rest = lines.as_slice();
    while let [line, following @ ..] = rest {
        rest = following;
        if let Some(from) = line.strip_prefix("Included from ") {
            included_from.extend(place(&format!("{from}1")));
            continue;
        }
        let Some((prefix, severity, text)) = heading(line) else {
            continue;
        };
        let mut place = place(prefix).filter(|place| place.line > 0);
        if let (Some(place), [shown, caret, following @ ..]) = (&mut place, rest)
            && caret.contains('^')
            && caret.chars().all(|c| " ~^".contains(c))
        {
            (place.text, rest) = ((*shown).to_owned(), following);
        }
        let included_from = std::mem::take(&mut included_from);
        match messages.last_mut() {
            Some(last) if text == "while in macro instantiation" => {
                last.expansions.extend(place);
                if !included_from.is_empty() {
                    last.included_from = included_from;
                }
            }
            _ => messages.push(Message {
                severity,
                text: text.into(),
                place,
                expansions: Vec::new(),
                included_from,
            }),
        }
    }
    messages
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkMessage {
    pub severity: Severity,
    pub text: String,
    /// The `>>>` lines, which name the objects.
    pub details: Vec<String>,
}

impl LinkMessage {
    pub fn symbol(&self) -> Option<&str> {
        let quoted = || self.text.split_once("symbol '")?.1.split('\'').next();
        self.text
            .split_once("symbol: ")
            .map(|(_, name)| name.trim())
            .or_else(quoted)
    }

    pub fn mentions(&self, object: &str) -> bool {
        self.text.contains(object) || self.details.iter().any(|detail| detail.contains(object))
    }
}

pub fn from_linker(output: &str) -> Vec<LinkMessage> {
    let mut messages: Vec<LinkMessage> = Vec::new();
    for line in output.lines() {
        match (
            line.strip_prefix(">>> "),
            messages.last_mut(),
            heading(line),
        ) {
            (Some(detail), Some(last), _) => last.details.push(detail.trim().to_owned()),
            // The driver's own line adds nothing to the linker's.
            (_, Some(_), Some((_, _, text))) if text.contains("command failed with exit code") => {}
            (_, _, Some((_, severity, text))) => {
                messages.push(LinkMessage {
                    severity,
                    text: text.to_owned(),
                    details: Vec::new(),
                });
            }
            _ => {}
        }
    }
    messages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expansions_and_includes_belong_to_their_message() {
        let output = "Included from m.s:5:\na:b.inc:2:2: error: invalid instruction\n x // warning: no\n ^\n\
                      <instantiation>:2:3: warning: odd\n  bad\n  ^\nm.s:6:2: note: while in macro instantiation\n m 1\n ^\n\
                      <unknown>:0: error: no place\n";
        let messages = from_assembler(output);
        assert_eq!(
            messages.iter().map(|m| &m.text).collect::<Vec<_>>(),
            ["invalid instruction", "odd", "no place"]
        );
        assert_eq!(
            messages[0].place.as_ref().unwrap().origin,
            Origin::File("a:b.inc".into())
        );
        assert_eq!(messages[0].included_from[0].line, 5);
        assert_eq!(
            (
                messages[1].expansions[0].line,
                messages[1].expansions[0].text.as_str()
            ),
            (6, " m 1")
        );
        assert_eq!(messages[2].place, None);
    }

    #[test]
    fn linker_messages_name_their_symbol_and_object() {
        let output = "ld.lld: error: undefined hidden symbol: helper\n>>> referenced by /t/0-k.o:(.text+0x4)\n\
                      clang: error: ld.lld command failed with exit code 1 (use -v to see invocation)\n";
        let messages = from_linker(output);
        assert_eq!((messages.len(), messages[0].symbol()), (1, Some("helper")));
        assert!(messages[0].mentions("/t/0-k.o"));
    }
}
