use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::{Source, Span};

/// Bytes of a line that are kept on either side of where a finding starts.
const EXCERPT_REACH: usize = 240;

/// A place in a file, with enough of its line to show it after the file is closed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    #[serde(serialize_with = "crate::text::serialize_path")]
    pub file: PathBuf,
    pub span: Span,
    /// Lines are counted from 1.
    pub line: usize,
    /// Columns are counted in characters, from 1.
    pub column: usize,
    pub excerpt: String,
    /// The part of `excerpt` that `span` covers.
    pub marked: Span,
}

impl Location {
    pub fn new(source: &Source, span: Span) -> Self {
        let text = source.text();
        let line = source.line_of(span.start);
        let whole = source.line_span(line);
        let start = text.floor_char_boundary(span.start.min(whole.end));
        let from = text
            .floor_char_boundary(start.saturating_sub(EXCERPT_REACH))
            .max(whole.start);
        let to = text
            .floor_char_boundary(start + EXCERPT_REACH)
            .min(whole.end);
        let end = text.floor_char_boundary(span.end).clamp(start, to);
        Self {
            file: source.path().to_owned(),
            span,
            line,
            column: text[whole.start..start].chars().count() + 1,
            excerpt: text[from..to].to_owned(),
            marked: Span::new(start - from, end - from),
        }
    }

    pub fn line(source: &Source, line: usize) -> Self {
        Self::new(source, source.trimmed_line_span(line))
    }

    /// The location of a finding about a file as a whole.
    pub fn file(path: &Path) -> Self {
        Self::new(&Source::new(path, ""), Span::default())
    }

    pub fn is_on_line_of(&self, other: &Self) -> bool {
        self.line == other.line && self.file == other.file
    }

    /// Width of the marked text, in characters.
    pub fn width(&self) -> usize {
        self.excerpt[self.marked.range()].chars().count()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_marks_stay_on_their_line() {
        let source = Source::new("k.s", "a\r\né: 5\r\nnext");
        let location = Location::new(&source, Span::new(7, 12));
        assert_eq!(location.to_string(), "k.s:2:4");
        assert_eq!(&location.excerpt[location.marked.range()], "5");
    }
}
