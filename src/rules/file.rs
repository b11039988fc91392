use std::path::Path;

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::text::{Source, Span};

pub static RULE: Rule = Rule {
    name: "unreadable-file",
    severity: Severity::Error,
    summary: "The file cannot be read as assembly text.",
    explanation: "The file is missing, empty, too large, binary, or not UTF-8, or it has a \
        byte-order mark or bare CRs. Tensile reports a file that it cannot decode as not found, \
        and the assembler takes a byte-order mark for an instruction. Save the file as UTF-8 \
        without the mark.",
};

pub fn unreadable(path: &Path, cause: impl Into<String>) -> Diagnostic {
    Diagnostic::new(&RULE, Location::file(path), cause)
}

/// Returns the file's text, and a finding if it cannot be a kernel's. The text is then only fit
/// for showing.
pub fn decode(path: &Path, bytes: Vec<u8>) -> (Source, Option<Diagnostic>) {
    if let Some(cause) = why_not_text(&bytes) {
        return (Source::new(path, ""), Some(unreadable(path, cause)));
    }
    match String::from_utf8(bytes) {
        Ok(text) if text.starts_with('\u{feff}') => {
            let cause = "the file starts with a byte-order mark, which the assembler refuses; \
                         save it without";
            with_bad_character(Source::new(path, text), 0, cause)
        }
        Ok(text) => (Source::new(path, text), None),
        Err(error) => {
            let at = error.utf8_error().valid_up_to();
            let byte = error.as_bytes()[at];
            let cause = format!("the file is not UTF-8 (byte 0x{byte:02X}); save it as UTF-8");
            let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
            with_bad_character(Source::new(path, text), at, &cause)
        }
    }
}

fn why_not_text(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        Some("the file is UTF-16; save it as UTF-8")
    } else if bytes.starts_with(b"\x7fELF") {
        Some("the file is a binary (ELF), not assembly text")
    } else if memchr::memchr(0, bytes).is_some() {
        Some("the file is binary, not assembly text: it has NUL bytes")
    } else if memchr::memchr(b'\n', bytes).is_none() && bytes.trim_ascii().contains(&b'\r') {
        Some("the file's lines end in a bare CR; save it with LF or CRLF")
    } else if bytes.trim_ascii().is_empty() {
        Some("the file is empty")
    } else {
        None
    }
}

fn with_bad_character(source: Source, at: usize, cause: &str) -> (Source, Option<Diagnostic>) {
    // Both the byte-order mark and the replacement character take three bytes.
    let location = Location::new(&source, Span::at(at, 3));
    (source, Some(Diagnostic::new(&RULE, location, cause)))
}
