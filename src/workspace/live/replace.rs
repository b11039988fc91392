//! Works out the edits that replace a regular expression.

use anyhow::{Result, ensure};
use regex::Regex;

use crate::text::{Buffer, Edit, Source, Span};

#[derive(Clone, Debug)]
pub struct Replacement {
    pub pattern: Regex,
    /// It may name groups, as in `$1`, and hold `\n` and `\t`.
    pub text: String,
    pub within: Vec<Span>,
}

impl Replacement {
    /// The edits go from the last place to the first.
    pub(super) fn edits(&self, buffer: &Buffer) -> Result<Vec<Edit>> {
        self.verify_groups()?;
        let template = self
            .text
            .replace("\\n", buffer.line_ending())
            .replace("\\t", "\t");
        let source = Source::new("", buffer.text());
        let mut edits = Vec::new();
        for part in self.parts_of_lines(&source) {
            for captures in self.pattern.captures_iter(source.slice(part)) {
                let mut text = String::new();
                captures.expand(&template, &mut text);
                let found = captures.get_match();
                edits.push(Edit::replace(
                    Span::at(part.start + found.start(), found.len()),
                    text,
                ));
            }
        }
        edits.reverse();
        Ok(edits)
    }

    /// Each line is searched alone, so that `\s*` takes no line ending.
    fn parts_of_lines(&self, source: &Source) -> Vec<Span> {
        let mut parts = Vec::new();
        for span in &self.within {
            let last_byte = span.end.saturating_sub(1).max(span.start);
            for line in source.line_of(span.start)..=source.line_of(last_byte) {
                let whole = source.line_span(line);
                parts.push(Span::new(
                    whole.start.max(span.start),
                    whole.end.min(span.end),
                ));
            }
        }
        parts
    }

    /// The regex crate would silently put nothing in the place of an unknown group.
    fn verify_groups(&self) -> Result<()> {
        let references = Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)")?;
        for reference in references.captures_iter(&self.text) {
            let Some(name) = reference.get(1).or(reference.get(2)) else {
                continue;
            };
            let name = name.as_str();
            let is_known = match name.parse::<usize>() {
                Ok(number) => number < self.pattern.captures_len(),
                Err(_) => self.pattern.capture_names().any(|own| own == Some(name)),
            };
            ensure!(
                is_known,
                "there is no group `{name}`; write ${{1}}x for a group before a letter, \
                 and $$ for a $"
            );
        }
        Ok(())
    }
}
