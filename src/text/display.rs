use std::borrow::Cow;
use std::fmt::Display;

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

/// The same JSON, with escapes for the control characters that JSON itself lets stand.
pub fn printable_json(json: &str) -> String {
    json.chars().fold(String::new(), |mut escaped, c| {
        match picture(c) {
            Some(_) => escaped += &format!("\\u{:04x}", u32::from(c)),
            None => escaped.push(c),
        }
        escaped
    })
}

/// `text` cut to at most `limit` characters, the last of which is then `…`.
pub fn elide(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        None => text.into(),
        Some(_) if limit == 0 => "".into(),
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
    }
}

/// As [`elide`], but most of what stays is from the end.
pub fn elide_middle(text: &str, limit: usize) -> Cow<'_, str> {
    let (length, head) = (text.chars().count(), limit / 5);
    if length <= limit || limit == 0 {
        return elide(text, limit);
    }
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(length + head + 1 - limit))
        .collect()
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

/// `912 B`, `14.1 KiB`, `262 KiB`, `12.6 MiB`.
pub fn byte_size(bytes: u64) -> String {
    let mut value = bytes as f64;
    let mut unit = "B";
    for larger in ["KiB", "MiB", "GiB"] {
        if value >= 1024.0 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    let decimals = usize::from(unit != "B" && value < 99.95);
    format!("{value:.decimals$} {unit}")
}

/// `━━━━╸···`, with something to see for any part that is not 0.
pub fn bar(part: u64, whole: u64, width: usize) -> String {
    let halves =
        (u128::from(part.min(whole)) * 2 * width as u128).div_ceil(whole.max(1).into()) as usize;
    let full = std::iter::repeat_n('━', halves / 2).chain(std::iter::repeat_n('╸', halves % 2));
    full.chain(std::iter::repeat('·')).take(width).collect()
}

/// `1 kernel`, `80 kernels`, `2 libraries`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// `a, b or c`.
pub fn join_or(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} or {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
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
