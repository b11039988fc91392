//! Text that is shown as it is: an explanation, a table, a difference.

use std::collections::BTreeMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

/// This many unchanged lines are shown around each change.
const CONTEXT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Heading,
    /// Prose is wrapped to the width.
    Prose,
    Plain,
    /// A path loses its middle if it is too long, since kernels' names differ at their end.
    Path,
    Faint,
    Assembly,
    /// This is assembly after three columns of figures.
    Numbered,
    Yaml,
    /// A row of a chart, whose bars have the colour with this number. 0 is grey.
    Strip(u8),
    Added,
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub title: String,
    pub lines: Vec<(Tone, String)>,
    /// This maps the indices of some of `lines` to the line of the kernel that they are about.
    pub links: BTreeMap<usize, usize>,
}

impl Page {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, tone: Tone, text: impl Into<String>) {
        self.lines.push((tone, text.into()));
    }

    /// In prose, a label before two blanks keeps its column.
    fn label_and_body(text: &str) -> (&str, &str) {
        let body = match text.split_once("  ") {
            Some((_, body)) => body.trim_start(),
            None => text,
        };
        text.split_at(text.len() - body.len())
    }

    /// Wraps a line of prose into rows.
    pub fn prose_rows(text: &str, width: usize) -> Vec<String> {
        let (label, body) = Self::label_and_body(text);
        let indent = label.len();
        let mut rows = Vec::new();
        for line in super::wrap(body, width.saturating_sub(indent).max(8)) {
            let start = if rows.is_empty() { label } else { "" };
            rows.push(format!("{start:indent$}{line}"));
        }
        rows
    }

    /// Returns the page with its prose wrapped, and for each of its lines the index that it had.
    pub fn wrapped(self, width: usize) -> (Self, Vec<usize>) {
        let mut page = Self::new(self.title);
        let mut old_indices = Vec::new();
        for (index, (tone, text)) in self.lines.into_iter().enumerate() {
            let link = self.links.get(&index).copied();
            if tone == Tone::Prose {
                for row in Self::prose_rows(&text, width) {
                    page.add_linked(tone, row, link);
                }
            } else {
                page.add_linked(tone, text, link);
            }
            old_indices.resize(page.lines.len(), index);
        }
        (page, old_indices)
    }

    pub fn add_linked(&mut self, tone: Tone, text: impl Into<String>, line: Option<usize>) {
        if let Some(line) = line {
            self.links.insert(self.lines.len(), line);
        }
        self.add(tone, text);
    }

    pub fn add_all(&mut self, tone: Tone, text: &str) {
        for line in text.lines() {
            self.add(tone, line);
        }
    }

    /// A blank line comes before the heading, unless the page is still empty.
    pub fn add_heading(&mut self, text: impl Into<String>) {
        if !self.lines.is_empty() {
            self.add(Tone::Plain, "");
        }
        self.add(Tone::Heading, text);
    }

    /// Adds the lines that differ, as `diff -u` shows them. Returns how many they are.
    pub fn add_difference(&mut self, old: &str, new: &str) -> usize {
        let input = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let hunks: Vec<Hunk> = diff.hunks().collect();
        let is_near = |a: &Hunk, b: &Hunk| b.before.start - a.before.end <= 2 * CONTEXT;
        for group in hunks.chunk_by(is_near) {
            self.add_hunks(&input, group);
        }
        (diff.count_additions() + diff.count_removals()) as usize
    }

    /// Adds hunks that are so near that their context joins them.
    fn add_hunks(&mut self, input: &InternedInput<&str>, hunks: &[Hunk]) {
        self.add(Tone::Heading, format!("line {}", hunks[0].after.start + 1));
        let mut add_lines = |tone: Tone, mark: char, side: &[Token], range: Range<u32>| {
            let end = side.len().min(range.end as usize);
            for &token in &side[range.start as usize..end] {
                self.add(tone, format!("{mark}{}", input.interner[token].trim_end()));
            }
        };
        let mut from = hunks[0].before.start.saturating_sub(CONTEXT);
        for hunk in hunks {
            add_lines(Tone::Faint, ' ', &input.before, from..hunk.before.start);
            add_lines(Tone::Removed, '-', &input.before, hunk.before.clone());
            add_lines(Tone::Added, '+', &input.after, hunk.after.clone());
            from = hunk.before.end;
        }
        add_lines(Tone::Faint, ' ', &input.before, from..from + CONTEXT);
    }
}
