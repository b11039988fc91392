//! Finds the lines of a document that match a query. A raw word also matches as its instruction.

use regex::{Regex, RegexBuilder};

use crate::asm::is_raw;
use crate::text::Source;
use crate::workspace::Snapshot;

#[derive(Clone, Debug)]
pub struct Matches {
    pub query: String,
    pub pattern: Regex,
    /// The query was taken as plain text, and not as a regular expression.
    pub is_plain: bool,
    pub lines: Vec<usize>,
}

/// Letter case counts only if the text has a capital. `^` and `$` are the ends of a line.
pub fn pattern_of(text: &str) -> Result<Regex, regex::Error> {
    let has_capital = text
        .char_indices()
        .any(|(at, c)| c.is_uppercase() && !text[..at].ends_with('\\'));
    RegexBuilder::new(text)
        .case_insensitive(!has_capital)
        .multi_line(true)
        .crlf(true)
        .build()
}

struct Haystack {
    source: Source,
    /// The number of each line of raw words, and what it decodes to.
    decoded: Vec<(usize, String)>,
}

impl Haystack {
    fn of(snapshot: &Snapshot) -> Self {
        let source = Source::new("", snapshot.text.text());
        let mut decoded = Vec::new();
        if let Some(code) = &snapshot.code {
            for line in 1..=source.line_count() {
                if is_raw(source.line(line)) {
                    decoded.push((line, code.text_of_line(line)));
                }
            }
        }
        Self { source, decoded }
    }

    fn lines_matching(&self, pattern: &Regex) -> Vec<usize> {
        let mut lines = Vec::new();
        for found in pattern.find_iter(self.source.text()) {
            lines.push(self.source.line_of(found.start()));
        }
        for (line, text) in &self.decoded {
            if pattern.is_match(text) {
                lines.push(*line);
            }
        }
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}

/// The query is plain text if the kernel holds that, since `v[0]` is meant as it stands. Otherwise
/// it is tried as a regular expression.
pub(super) fn search(snapshot: &Snapshot, query: &str) -> Result<Matches, regex::Error> {
    let haystack = Haystack::of(snapshot);
    let matches_of = |pattern: Regex, is_plain: bool| Matches {
        query: query.to_owned(),
        lines: haystack.lines_matching(&pattern),
        pattern,
        is_plain,
    };
    let plain = matches_of(pattern_of(&regex::escape(query))?, true);
    if plain.lines.is_empty()
        && let Ok(pattern) = pattern_of(query)
    {
        let as_regex = matches_of(pattern, false);
        if !as_regex.lines.is_empty() {
            return Ok(as_regex);
        }
    }
    Ok(plain)
}
