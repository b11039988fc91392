use std::path::Path;

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::text::{Source, Span};

pub static RULE: Rule = Rule {
    name: "unreadable-file",
    severity: Severity::Error,
    summary: "The file cannot be read as assembly text.",
    explanation: "The file is missing, empty, too large, binary, or not UTF-8, or it has a byte-order mark or bare CRs. \
Tensile reports a file that it cannot decode as not found, and the assembler takes a byte-order mark for an \
instruction. Save the file as UTF-8 without the mark.",
};

pub fn unreadable(path: &Path, cause: impl Into<String>) -> Diagnostic {
    Diagnostic::new(&RULE, Location::file(path), cause)
}

/// The file's text. If it is not a kernel's, then also why; the text is then only fit for showing.
pub fn decode(path: &Path, bytes: Vec<u8>) -> (Source, Option<Diagnostic>) {
    let not_text = match bytes.as_slice() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("the file is UTF-16; save it as UTF-8"),
        [0x7f, b'E', b'L', b'F', ..] => Some("the file is a binary (ELF), not assembly text"),
        all if memchr::memchr(0, all).is_some() => {
            Some("the file is binary, not assembly text: it has NUL bytes")
        }
        all if memchr::memchr(b'\n', all).is_none() && all.trim_ascii().contains(&b'\r') => {
            Some("the file's lines end in a bare CR; save it with LF or CRLF")
        }
        all if all.trim_ascii().is_empty() => Some("the file is empty"),
        _ => None,
    };
    if let Some(cause) = not_text {
        return (Source::new(path, ""), Some(unreadable(path, cause)));
    }
    let (text, fault) = match String::from_utf8(bytes) {
        Ok(text) if text.starts_with('\u{feff}') => {
            let cause = "the file starts with a byte-order mark, which the assembler refuses; save it without";
            (text, Some((0, cause.to_owned())))
        }
        Ok(text) => (text, None),
        Err(error) => {
            let at = error.utf8_error().valid_up_to();
            let cause = format!(
                "the file is not UTF-8 (byte 0x{:02X}); save it as UTF-8",
                error.as_bytes()[at]
            );
            (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                Some((at, cause)),
            )
        }
    };
    let source = Source::new(path, text);
    let fault = fault
        .map(|(at, cause)| Diagnostic::new(&RULE, Location::new(&source, Span::at(at, 3)), cause));
    (source, fault)
}
