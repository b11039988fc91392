//! Text with the way back to each of its earlier states.

use std::sync::atomic::{AtomicU64, Ordering};

use super::trail::{Change, Trail};
use crate::text::{Buffer, Edit};

/// Every drawn line is followed through the trail, so more edits than this leave one change in it.
const MAX_CHANGES: usize = 32;

/// Numbers the states of all documents, in the order in which they came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u64);

impl Version {
    pub(super) fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The edits that take one action back. They are applied from the last to the first.
type Step = Vec<Edit>;

#[derive(Debug)]
pub struct History {
    pub text: Buffer,
    pub version: Version,
    pub trail: Trail,
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// The next edits become part of the last step.
    is_step_open: bool,
}

impl History {
    pub fn new(text: Buffer) -> Self {
        Self {
            text,
            version: Version::next(),
            trail: Trail::default(),
            undo: Vec::new(),
            redo: Vec::new(),
            is_step_open: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.undo.is_empty() && self.redo.is_empty()
    }

    /// How many steps can be undone.
    pub fn depth(&self) -> usize {
        self.undo.len()
    }

    pub fn apply(&mut self, edits: &[Edit]) {
        let step = self.run(edits);
        self.redo.clear();
        match self.undo.last_mut() {
            Some(last) if self.is_step_open => last.extend(step),
            _ => self.undo.push(step),
        }
        self.is_step_open = true;
    }

    pub fn reopen_step(&mut self) {
        self.is_step_open = true;
    }

    pub fn forget_step(&mut self) -> Vec<Edit> {
        let edits = self.undo().unwrap_or_default();
        self.redo.clear();
        edits
    }

    pub fn forget_all_steps(&mut self) {
        self.undo.clear();
        self.redo.clear();
    }

    pub fn end_step(&mut self) {
        self.is_step_open = false;
    }

    /// Returns the edits that did it.
    pub fn undo(&mut self) -> Option<Vec<Edit>> {
        let mut edits = self.undo.pop()?;
        edits.reverse();
        let step = self.run(&edits);
        self.redo.push(step);
        self.end_step();
        Some(edits)
    }

    /// Returns the edits that did it.
    pub fn redo(&mut self) -> Option<Vec<Edit>> {
        let mut edits = self.redo.pop()?;
        edits.reverse();
        let step = self.run(&edits);
        self.undo.push(step);
        self.end_step();
        Some(edits)
    }

    fn run(&mut self, edits: &[Edit]) -> Step {
        self.version = Version::next();
        let mut step = Step::new();
        let mut changes = Vec::new();
        for edit in edits {
            let first = self.text.line_of(edit.span.start);
            let inverse = self.text.apply(edit);
            let starts_line = self.text.line_start(first) == edit.span.start;
            changes.push(line_change(first, starts_line, &inverse.text, &edit.text));
            step.push(inverse);
        }
        if changes.len() > MAX_CHANGES {
            changes = Vec::from_iter(changes.into_iter().reduce(Change::and));
        }
        for change in changes {
            self.trail.push(self.version, change);
        }
        step
    }
}

/// What it does to the lines to replace `removed` with `added` in the line `first`.
fn line_change(first: usize, starts_line: bool, removed: &str, added: &str) -> Change {
    let is_whole_lines = |text: &str| text.is_empty() || text.ends_with('\n');
    let spares_next_line = starts_line && is_whole_lines(removed) && is_whole_lines(added);
    let partial_lines = usize::from(!spares_next_line);
    let line_breaks = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
    Change {
        first,
        removed: line_breaks(removed) + partial_lines,
        added: line_breaks(added) + partial_lines,
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::text::Span;

    const TEXT: &str = "(a|b|é|日|\t| |\n|\r\n|\r){0,24}";

    proptest! {
        #![proptest_config(crate::text::seeded(256))]

        #[test]
        fn any_edits_undone_give_the_original_bytes(
            original in TEXT,
            steps in vec((vec((0..60_usize, 0..6_usize, TEXT), 1..40), any::<bool>()), 1..6),
        ) {
            let mut history = History::new(Buffer::new(&original));
            let mut model = original.clone();
            let first = history.version;
            for (step, ends_step) in steps {
                let mut edits = Vec::new();
                for (start, length, text) in step {
                    let end = model.floor_char_boundary(start + length);
                    let span = Span::new(model.floor_char_boundary(start), end);
                    model.replace_range(span.range(), &text);
                    edits.push(Edit::replace(span, text));
                }
                history.apply(&edits);
                if ends_step {
                    history.end_step();
                }
                prop_assert_eq!(&history.text.text(), &model);
            }
            for (index, line) in original.split('\n').enumerate() {
                let now = history.trail.line_now(first, index + 1);
                prop_assert!(now.is_edited || model.split('\n').nth(now.line - 1) == Some(line));
            }
            while history.undo().is_some() {}
            prop_assert_eq!(history.text.text(), original);
            while history.redo().is_some() {}
            prop_assert_eq!(history.text.text(), model);
        }
    }
}
