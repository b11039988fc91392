//! The stretches of a kernel that an editor can fold.

use std::ops::RangeInclusive;

use crate::asm::{REPEATS, Statement, blank_comments, statements};
use crate::text::Source;

const OPENERS: [&str; 3] = [".macro", ".amdhsa_kernel", ".amdgpu_metadata"];
const CLOSERS: [&str; 6] = [
    ".endm",
    ".endmacro",
    ".endr",
    ".endif",
    ".end_amdhsa_kernel",
    ".end_amdgpu_metadata",
];

#[derive(Default)]
struct Folder {
    folds: Vec<RangeInclusive<usize>>,
    /// These are the first lines of the blocks that are still open.
    open_blocks: Vec<usize>,
    label_line: Option<usize>,
    last_code_line: usize,
}

/// Gives the lines of each block, and those from each label outside a block up to the next.
pub fn folds(source: &Source) -> Vec<RangeInclusive<usize>> {
    let mut folder = Folder::default();
    for statement in statements(&blank_comments(source.text())) {
        folder.read(&statement);
    }
    folder.end_label();
    folder.folds.retain(|lines| lines.start() < lines.end());
    folder.folds.sort_by_key(|lines| *lines.start());
    folder.folds
}

impl Folder {
    fn read(&mut self, statement: &Statement<'_>) {
        let word = statement.word;
        let is_outermost = self.open_blocks.is_empty();
        if is_outermost && statement.labels().next().is_some() {
            self.end_label();
            self.label_line = Some(statement.line);
        }
        if is_outermost && word == ".section" {
            self.end_label();
        }
        if OPENERS.contains(&word) || REPEATS.contains(&word) || word.starts_with(".if") {
            self.open_blocks.push(statement.line);
        } else if CLOSERS.contains(&word)
            && let Some(first) = self.open_blocks.pop()
        {
            self.folds.push(first..=statement.line);
        }
        if !statement.code.is_empty() {
            self.last_code_line = statement.line;
        }
    }

    fn end_label(&mut self) {
        if let Some(first) = self.label_line.take() {
            self.folds.push(first..=self.last_code_line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_nest_and_a_label_reaches_to_the_last_code_before_the_next() {
        let text =
            "a:\n.rept 2\n.if 1\ninner:\n.endif\n.endr\n\n// about b\nb:\nc: s_nop 0\ns_nop 0\n";
        assert_eq!(
            folds(&Source::new("k.s", text)),
            [1..=6, 2..=6, 3..=5, 10..=11]
        );
    }
}
