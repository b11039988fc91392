//! A file's text, its lines, and spans of its bytes.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A range of bytes in a file.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn at(start: usize, length: usize) -> Self {
        Self::new(start, start + length)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn contains(self, offset: usize) -> bool {
        self.range().contains(&offset)
    }
}

/// A snapshot of one file. Lines are counted from 1 and end at `\n`, as LLVM and editors count
/// them.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
    /// These are found on first use, because a clean kernel is checked and built without one line
    /// number.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            std::iter::once(0)
                .chain(after_newlines.filter(|&at| at < self.text.len()))
                .collect()
        })
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The line without its ending. A number outside the file gives the nearest line.
    pub fn line_span(&self, line: usize) -> Span {
        let starts = self.line_starts();
        let index = line.clamp(1, starts.len()) - 1;
        let end = starts.get(index + 1).copied().unwrap_or(self.text.len());
        let start = starts[index];
        let content = self.text[start..end].trim_end_matches(['\r', '\n']);
        Span::at(start, content.len())
    }

    pub fn line(&self, line: usize) -> &str {
        self.slice(self.line_span(line))
    }

    /// The line without the blanks around it.
    pub fn trimmed_line_span(&self, line: usize) -> Span {
        let span = self.line_span(line);
        let rest = self.slice(span).trim_start();
        Span::at(span.end - rest.len(), rest.trim_end().len())
    }

    /// The ending that inserted lines should get.
    pub fn line_ending(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((first, _)) if first.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_their_endings_and_keep_their_numbers() {
        let source = Source::new("k.s", "a\r\n\n  bc \r\nd");
        let lines: Vec<_> = (1..=source.line_count())
            .map(|line| source.line(line))
            .collect();
        assert_eq!(lines, ["a", "", "  bc ", "d"]);
        assert_eq!(
            [0, 2, 3, 4, 99].map(|offset| source.line_of(offset)),
            [1, 1, 2, 3, 4]
        );
        assert_eq!(source.slice(source.trimmed_line_span(3)), "bc");
        assert_eq!(source.line_ending(), "\r\n");
    }

    #[test]
    fn an_empty_file_has_one_empty_line() {
        let source = Source::new("k.s", "");
        assert_eq!(source.line_count(), 1);
        assert_eq!(source.line(7), "");
    }
}
