//! Work on a draft's whole text that a key has asked for.

use regex::{Regex, RegexBuilder};

use crate::driver::Driver;
use crate::ide::{Answer, Cursor, Index, Question};
use crate::text::{Edit, Page, Source, Span, count};
use crate::workspace::draft::is_raw;
use crate::workspace::{Document, Snapshot};

#[derive(Clone, Debug)]
pub enum Query {
    /// About this offset.
    Ask(Question, usize),
    Replace {
        pattern: Regex,
        replacement: String,
        within: Vec<Span>,
    },
    EffectiveConfig,
    /// From this text of the file to the draft.
    Difference(std::sync::Arc<Document>),
}

#[derive(Debug)]
pub enum Reply {
    Answer(Answer),
    /// From the last place to the first, with what to tell the user.
    Edits(Vec<Edit>, String),
    Difference(Page),
    EffectiveConfig(Vec<crate::tensile::Setting>),
}

#[derive(Clone, Debug)]
pub struct Matches {
    pub query: String,
    pub pattern: Regex,
    pub is_plain: bool,
    pub lines: Vec<usize>,
}

/// Letter case counts only if it has a capital. `^` and `$` are a line's ends.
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

/// As plain text if the kernel holds that, and else as a regular expression: `v[0]` is meant as it stands.
pub fn search(snapshot: &Snapshot, query: String) -> Option<Matches> {
    let source = Source::new("", snapshot.text.text());
    let decoded: Vec<(usize, String)> = snapshot
        .code
        .iter()
        .flat_map(|code| {
            (1..=source.line_count())
                .filter(|&line| is_raw(source.line(line)))
                .map(|line| (line, code.text_of_line(line)))
        })
        .collect();
    let matches = |pattern: Regex, is_plain: bool| {
        let mut lines: Vec<usize> = pattern
            .find_iter(source.text())
            .map(|found| source.line_of(found.start()))
            .collect();
        lines.extend(
            decoded
                .iter()
                .filter(|(_, text)| pattern.is_match(text))
                .map(|(line, _)| line),
        );
        lines.sort_unstable();
        lines.dedup();
        Matches {
            query: query.clone(),
            pattern,
            is_plain,
            lines,
        }
    };
    let plain = matches(pattern_of(&regex::escape(&query)).ok()?, true);
    let other = pattern_of(&query)
        .ok()
        .filter(|_| plain.lines.is_empty())
        .map(|pattern| matches(pattern, false));
    Some(
        other
            .filter(|other| !other.lines.is_empty())
            .unwrap_or(plain),
    )
}

/// The regex crate would put nothing in its place.
fn unknown_group<'a>(pattern: &Regex, replacement: &'a str) -> Option<&'a str> {
    let references = Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)").ok()?;
    let is_known = |name: &str| {
        name.parse()
            .is_ok_and(|number: usize| number < pattern.captures_len())
            || pattern.capture_names().any(|own| own == Some(name))
    };
    let mut names = references
        .captures_iter(replacement)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    names.find(|name| !is_known(name))
}

pub fn reply(driver: &Driver, snapshot: Snapshot, query: Query) -> Reply {
    let read = || {
        snapshot.document.clone().unwrap_or_else(|| {
            Document::new(
                driver.load_text(&snapshot.path, snapshot.text.text()),
                Some(snapshot.text.clone()),
            )
            .into()
        })
    };
    match query {
        Query::EffectiveConfig => match read().effective_config() {
            Some(settings) => Reply::EffectiveConfig(settings),
            None => Reply::Answer(Answer::Nothing("this kernel has no config".into())),
        },
        Query::Ask(question, offset) => {
            let loaded = read().loaded.clone();
            let index = snapshot.index.unwrap_or_else(|| {
                Index::new(&loaded.kernel.source, &loaded.includes.sources).into()
            });
            let (table, code) = (
                loaded.settings.dialect.table.as_deref(),
                snapshot.code.as_deref(),
            );
            Reply::Answer(
                Cursor {
                    kernel: &loaded.kernel,
                    table,
                    index: &index,
                    code,
                    offset,
                }
                .answer(&question),
            )
        }
        Query::Replace {
            pattern,
            replacement,
            within,
        } => {
            if let Some(name) = unknown_group(&pattern, &replacement) {
                let advice = format!(
                    "there is no group `{name}`; write ${{1}}x for a group before a letter, and $$ for a $"
                );
                return Reply::Edits(Vec::new(), advice);
            }
            let replacement = replacement
                .replace("\\n", snapshot.text.line_ending())
                .replace("\\t", "\t");
            let (source, mut edits) = (Source::new("", snapshot.text.text()), Vec::new());
            // Line by line, so that `\s*` takes no line ending.
            for span in within {
                for line in source.line_of(span.start)
                    ..=source.line_of(span.end.saturating_sub(1).max(span.start))
                {
                    let whole = source.line_span(line);
                    let part = Span::new(whole.start.max(span.start), whole.end.min(span.end));
                    for found in pattern.captures_iter(source.slice(part)) {
                        let (mut text, matched) = (String::new(), found.get_match());
                        found.expand(&replacement, &mut text);
                        edits.push(Edit::replace(
                            Span::at(part.start + matched.start(), matched.len()),
                            text,
                        ));
                    }
                }
            }
            edits.reverse();
            let summary = if edits.is_empty() {
                "nothing matches within a line".into()
            } else {
                format!("replaced in {}", count(edits.len(), "place"))
            };
            Reply::Edits(edits, summary)
        }
        Query::Difference(from) => {
            let mut page = Page::default();
            page.add_difference(from.source().text(), &snapshot.text.text());
            Reply::Difference(page)
        }
    }
}
