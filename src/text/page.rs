//! Text that is shown as it is: an explanation, a table, a difference.

use std::collections::BTreeMap;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

/// Unchanged lines around each change.
const CONTEXT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Heading,
    /// Wrapped to the width.
    Prose,
    Plain,
    /// Loses its middle if it is too long, since kernels' names differ at their end.
    Path,
    Faint,
    Assembly,
    /// Assembly after three columns of figures.
    Numbered,
    Yaml,
    Added,
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub title: String,
    pub lines: Vec<(Tone, String)>,
    /// For some of `lines`, the line of the kernel that they are about.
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
        text.split_at(
            text.len()
                - text
                    .split_once("  ")
                    .map_or(text, |(_, body)| body.trim_start())
                    .len(),
        )
    }

    /// The rows of a line of prose.
    pub fn prose_rows(text: &str, width: usize) -> Vec<String> {
        let (label, body) = Self::label_and_body(text);
        let rows = super::wrap(body, width.saturating_sub(label.len()).max(8))
            .into_iter()
            .enumerate();
        rows.map(|(row, line)| {
            format!(
                "{:1$}{line}",
                if row == 0 { label } else { "" },
                label.len()
            )
        })
        .collect()
    }

    pub fn wrapped(self, width: usize) -> Self {
        let mut page = Self::new(self.title);
        for (index, (tone, text)) in self.lines.into_iter().enumerate() {
            let rows = if tone == Tone::Prose {
                Self::prose_rows(&text, width)
            } else {
                vec![text]
            };
            rows.into_iter()
                .for_each(|row| page.add_linked(tone, row, self.links.get(&index).copied()));
        }
        page
    }

    pub fn add_linked(&mut self, tone: Tone, text: impl Into<String>, line: Option<usize>) {
        self.links.extend(line.map(|line| (self.lines.len(), line)));
        self.add(tone, text);
    }

    pub fn add_all(&mut self, tone: Tone, text: &str) {
        self.lines
            .extend(text.lines().map(|line| (tone, line.to_owned())));
    }

    /// After a blank line, unless it is the first.
    pub fn add_heading(&mut self, text: impl Into<String>) {
        self.lines
            .extend((!self.lines.is_empty()).then(|| (Tone::Plain, String::new())));
        self.add(Tone::Heading, text);
    }

    /// Adds the lines that differ, as `diff -u` shows them. Returns how many they are.
    pub fn add_difference(&mut self, old: &str, new: &str) -> usize {
        let input = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let hunks: Vec<Hunk> = diff.hunks().collect();
        let lines = |tone: Tone, mark: char, is_new: bool, range: std::ops::Range<u32>| {
            let tokens = if is_new { &input.after } else { &input.before };
            let shown = tokens
                .iter()
                .take(range.end as usize)
                .skip(range.start as usize);
            shown
                .map(|&token| (tone, format!("{mark}{}", input.interner[token].trim_end())))
                .collect::<Vec<_>>()
        };
        for near in hunks.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
            self.add(Tone::Heading, format!("line {}", near[0].after.start + 1));
            let mut from = near[0].before.start.saturating_sub(CONTEXT);
            for hunk in near {
                self.lines
                    .extend(lines(Tone::Faint, ' ', false, from..hunk.before.start));
                self.lines
                    .extend(lines(Tone::Removed, '-', false, hunk.before.clone()));
                self.lines
                    .extend(lines(Tone::Added, '+', true, hunk.after.clone()));
                from = hunk.before.end;
            }
            self.lines
                .extend(lines(Tone::Faint, ' ', false, from..from + CONTEXT));
        }
        (diff.count_additions() + diff.count_removals()) as usize
    }
}
