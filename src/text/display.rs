//! Makes text fit to be shown: safe for a terminal, short enough, and with its numbers in words.

use std::borrow::Cow;
use std::fmt::Display;

/// What is shown for a character that could drive a terminal or reverse the text's direction.
fn picture(c: char) -> Option<char> {
    match c {
        '\t' | '\n' => None,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)),
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('\u{fffd}'),
        _ => None,
    }
}

/// Shows control characters as pictures, so that text from a file cannot drive the terminal.
/// Tabs and newlines stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().any(|c| picture(c).is_some()) {
        text.chars().map(|c| picture(c).unwrap_or(c)).collect()
    } else {
        text.into()
    }
}

/// Escapes the control characters that JSON itself lets stand. The JSON means the same afterwards.
pub fn printable_json(json: &str) -> String {
    let mut escaped = String::new();
    for c in json.chars() {
        if picture(c).is_some() {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Cuts `text` to at most `limit` characters, the last of which is then `…`.
pub fn elide(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    if limit == 0 {
        return "".into();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

/// Cuts as [`elide`] does, but keeps mostly the end.
pub fn elide_middle(text: &str, limit: usize) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= limit || limit == 0 {
        return elide(text, limit);
    }
    let head_length = limit / 5;
    let tail_length = limit - head_length - 1;
    let head = text.chars().take(head_length);
    let tail = text.chars().skip(length - tail_length);
    head.chain(['…']).chain(tail).collect()
}

/// Breaks `text` at spaces into lines of `width` characters. A longer word gets a line to itself.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                line.extend([" ", word])
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Writes a size such as `912 B`, `14.1 KiB`, `262 KiB` or `12.6 MiB`.
pub fn byte_size(bytes: u64) -> String {
    let mut value = bytes as f64;
    let mut unit = "B";
    for larger in ["KiB", "MiB", "GiB"] {
        if value >= 1024.0 {
            value /= 1024.0;
            unit = larger;
        }
    }
    let decimals = usize::from(unit != "B" && value < 99.95);
    format!("{value:.decimals$} {unit}")
}

/// Draws a bar such as `━━━━╸···`. Any part that is not 0 gets something to see.
pub fn bar(part: u64, whole: u64, width: usize) -> String {
    let scaled = u128::from(part.min(whole)) * 2 * width as u128;
    let halves = scaled.div_ceil(whole.max(1).into()) as usize;
    let empty = width - halves.div_ceil(2);
    "━".repeat(halves / 2) + &"╸".repeat(halves % 2) + &"·".repeat(empty)
}

/// Writes a number with its noun, such as `1 kernel`, `80 kernels` or `2 libraries`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix("ry") {
        Some(stem) => format!("{number} {stem}ries"),
        None => format!("{number} {noun}s"),
    }
}

/// Joins the items as in `a, b or c`.
pub fn join_or(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// Writes rising numbers as `0-3, 8`.
pub fn number_runs(numbers: &[usize]) -> String {
    let mut runs = Vec::new();
    for run in numbers.chunk_by(|number, next| number + 1 == *next) {
        runs.push(match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    }
    runs.join(", ")
}

/// Serde refuses a path that is not UTF-8, and a report should not fail over a name.
pub fn serialize_path<S: serde::Serializer>(
    path: &std::path::Path,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.serialize_str(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_visible() {
        assert_eq!(printable("a\x1b[2J\u{9b}é\t\r"), "a␛[2J\u{fffd}é\t␍");
    }

    #[test]
    fn a_long_path_keeps_its_end() {
        let shown = [0, 1, 10, 16].map(|limit| elide_middle("old  a/länger_16", limit));
        assert_eq!(shown, ["", "…", "ol…nger_16", "old  a/länger_16"]);
    }

    #[test]
    fn sizes_have_three_digits() {
        let shown = [912, 14_438, 268_288, 13_212_057].map(byte_size);
        assert_eq!(shown, ["912 B", "14.1 KiB", "262 KiB", "12.6 MiB"]);
    }
}
