//! The protocol counts lines from 0 and columns in UTF-16, and names files by URIs.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, TextEdit, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::diagnostic::Location;
use crate::text::{Buffer, Edit, Span};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme()?.eq_lowercase("file") {
        return None;
    }
    let bytes = percent_decode_str(uri.path().as_str()).collect();
    Some(OsString::from_vec(bytes).into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let whole = std::path::absolute(path).ok()?;
    let escaped = percent_encode(whole.as_os_str().as_bytes(), ESCAPED_IN_PATHS);
    format!("file://{escaped}").parse().ok()
}

pub fn units_in(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

/// A position past the end of its line or of the text stands for that end.
pub fn offset_of(text: &Buffer, position: Position) -> usize {
    let span = text.line_span(position.line as usize + 1);
    let mut units = 0;
    for (offset, c) in text.slice(span).char_indices() {
        units += c.len_utf16();
        if units > position.character as usize {
            return span.start + offset;
        }
    }
    span.end
}

pub fn position_of(text: &Buffer, offset: usize) -> Position {
    let line = text.line_of(offset);
    let before = text.slice(Span::new(text.line_start(line), offset));
    Position::new(line as u32 - 1, units_in(&before))
}

pub fn span_of(text: &Buffer, range: Range) -> Span {
    let start = offset_of(text, range.start);
    Span::new(start, offset_of(text, range.end).max(start))
}

pub fn range_of(text: &Buffer, span: Span) -> Range {
    Range::new(position_of(text, span.start), position_of(text, span.end))
}

/// A selection of whole lines ends at the start of the next, which is no part of it.
pub fn lines_of(range: Range) -> RangeInclusive<usize> {
    let first = range.start.line as usize + 1;
    let last = range.end.line as usize + usize::from(range.end.character > 0);
    first..=last.max(first)
}

/// This needs no text, so it serves for included files too.
pub fn range_of_location(location: &Location) -> Range {
    let before = &location.excerpt[..location.marked.start];
    let surrogates = units_in(before) - before.chars().count() as u32;
    let line = location.line.saturating_sub(1) as u32;
    let start = location.column.saturating_sub(1) as u32 + surrogates;
    let width = units_in(&location.excerpt[location.marked.range()]);
    Range::new(
        Position::new(line, start),
        Position::new(line, start + width),
    )
}

pub fn text_edits(text: &Buffer, edits: &[Edit]) -> Vec<TextEdit> {
    let mut converted = Vec::new();
    for edit in edits {
        converted.push(TextEdit::new(range_of(text, edit.span), edit.text.clone()));
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_units_and_stop_at_the_end_of_the_line() {
        let text = Buffer::new("é😀x\r\ny");
        let offsets = [0, 1, 2, 3, 4, 99].map(|column| offset_of(&text, Position::new(0, column)));
        assert_eq!(offsets, [0, 2, 2, 6, 7, 7]);
        assert_eq!(position_of(&text, 6), Position::new(0, 3));
        assert_eq!(offset_of(&text, Position::new(u32::MAX, 0)), text.len());
    }

    #[test]
    fn a_path_survives_as_a_uri() {
        let path = Path::new("/my kernels/é#[1]%.s");
        assert_eq!(path_of(&uri_of(path).unwrap()).unwrap(), path);
        assert_eq!(path_of(&"untitled:Untitled-1".parse().unwrap()), None);
    }
}
