//! Changes to a text, as spans and what replaces them.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};
use serde::{Deserialize, Serialize};

use super::Span;

/// Puts `text` in the place of `span`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self {
            span,
            text: text.into(),
        }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(Span::at(offset, 0), text)
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }

    /// Where an offset is after the edit. One inside the replaced span stays within the new text.
    pub fn moved(&self, offset: usize) -> usize {
        let new_end = self.span.start + self.text.len();
        if offset >= self.span.end {
            new_end + (offset - self.span.end)
        } else {
            offset.min(new_end)
        }
    }
}

/// Splices the edits in and leaves every other byte. An edit that overlaps an earlier one is left
/// out.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| edit.span);
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in ordered {
        if edit.span.start >= copied {
            result.push_str(&text[copied..edit.span.start]);
            result.push_str(&edit.text);
            copied = edit.span.end;
        }
    }
    result + &text[copied..]
}

/// Gives the edits of whole lines that make `new` of `old`, in the order of the text.
pub fn edits_between(old: &str, new: &str) -> Vec<Edit> {
    let input = InternedInput::new(old, new);
    let line_starts = |lines: &[Token]| {
        let mut starts = vec![0];
        for &line in lines {
            starts.push(starts[starts.len() - 1] + input.interner[line].len());
        }
        starts
    };
    let old_starts = line_starts(&input.before);
    let new_starts = line_starts(&input.after);
    let span_of = |starts: &[usize], lines: Range<u32>| {
        Span::new(starts[lines.start as usize], starts[lines.end as usize])
    };
    let mut edits = Vec::new();
    for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
        let text = &new[span_of(&new_starts, hunk.after).range()];
        edits.push(Edit::replace(span_of(&old_starts, hunk.before), text));
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::text::seeded(256))]

        #[test]
        fn the_edits_between_two_texts_make_one_of_the_other(
            old in "(a|é|\n|\r\n){0,20}",
            new in "(a|é|\n|\r\n){0,20}",
        ) {
            assert_eq!(apply_edits(&old, &edits_between(&old, &new)), new);
        }
    }

    #[test]
    fn edits_apply_in_file_order_and_overlaps_are_left_out() {
        let edits = [
            Edit::insert(5, "!"),
            Edit::replace(Span::new(0, 2), "X"),
            Edit::replace(Span::new(1, 3), "lost"),
        ];
        assert_eq!(apply_edits("ab\r\nc", &edits), "X\r\nc!");
    }
}
