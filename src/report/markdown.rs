//! Markdown in which text from a file stays text.

use super::one_line;
use crate::text::{Page, Tone};

/// The longest run of backticks in the text, and one more.
fn ticks_around(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub fn code_span(text: &str) -> String {
    let text = one_line(text);
    let ticks = ticks_around(&text, 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

pub fn fenced(language: &str, lines: &[String]) -> String {
    let lines: Vec<String> = lines.iter().map(|line| one_line(line)).collect();
    let body = lines.join("\n");
    let fence = ticks_around(&body, 3);
    format!("{fence}{language}\n{body}\n{fence}\n")
}

/// An underscore inside a word means nothing to Markdown, and stays as it is.
fn escaped(text: &str) -> String {
    let mut result = String::new();
    let mut is_in_word = false;
    for c in one_line(text).chars() {
        if "\\`*[]<>&~#|".contains(c) || (c == '_' && !is_in_word) {
            result.push('\\');
        }
        result.push(c);
        is_in_word = c.is_alphanumeric();
    }
    result
}

/// Rows in columns and code are set in blocks, which keep their blanks.
pub fn page(page: &Page) -> String {
    let language_of = |(tone, text): &(Tone, String)| match tone {
        Tone::Heading => None,
        Tone::Prose if !text.contains("  ") => None,
        Tone::Assembly => Some("asm"),
        _ => Some("text"),
    };
    let mut parts = Vec::new();
    for run in page.lines.chunk_by(|a, b| language_of(a) == language_of(b)) {
        if let Some(language) = language_of(&run[0]) {
            let lines: Vec<String> = run.iter().map(|(_, text)| text.clone()).collect();
            parts.push(fenced(language, &lines));
            continue;
        }
        for (tone, text) in run {
            let emphasis = if *tone == Tone::Heading { "**" } else { "" };
            parts.push(format!("{emphasis}{}{emphasis}\n", escaped(text)));
        }
    }
    parts.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_neither_end_its_block_nor_become_markup() {
        let lines = ["```".to_owned(), "a\n````".to_owned()];
        assert_eq!(fenced("", &lines), "`````\n```\na ````\n`````\n");
        assert_eq!(code_span("a`b"), "`` a`b ``");
        assert_eq!(escaped("<b> _a_b [c]"), r"\<b\> \_a_b \[c\]");
    }
}
