//! Text with the way back to each of its earlier states.

use super::Version;
use super::trail::{Change, Trail};
use crate::text::{Buffer, Edit};

/// A step of more edits than this leaves one change in the trail, which every drawn line is followed through.
const MAX_CHANGES: usize = 32;

/// Edits that take one action back, to be applied from the last to the first.
type Step = Vec<Edit>;

#[derive(Debug)]
pub struct History {
    pub text: Buffer,
    pub version: Version,
    pub trail: Trail,
    undo: Vec<Step>,
    redo: Vec<Step>,
}

impl History {
    pub fn new(text: Buffer) -> Self {
        Self {
            text,
            version: Version::next(),
            trail: Trail::default(),
            undo: Vec::new(),
            redo: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.undo.is_empty() && self.redo.is_empty()
    }

    pub fn depth(&self) -> usize {
        self.undo.len()
    }

    fn run(&mut self, edits: &[Edit]) -> Step {
        self.version = Version::next();
        let mut changes = Vec::new();
        let mut apply = |edit: &Edit| {
            let (first, inverse) = (self.text.line_of(edit.span.start), self.text.apply(edit));
            let is_whole = |text: &str| text.is_empty() || text.ends_with('\n');
            let keeps_last = self.text.line_start(first) == edit.span.start
                && is_whole(&edit.text)
                && is_whole(&inverse.text);
            let lines = |text: &str| {
                memchr::memchr_iter(b'\n', text.as_bytes()).count() + usize::from(!keeps_last)
            };
            changes.push(Change {
                first,
                removed: lines(&inverse.text),
                added: lines(&edit.text),
            });
            inverse
        };
        let step = edits.iter().map(&mut apply).collect();
        if changes.len() > MAX_CHANGES {
            changes = changes
                .into_iter()
                .reduce(Change::and)
                .into_iter()
                .collect();
        }
        self.trail
            .0
            .extend(changes.into_iter().map(|change| (self.version, change)));
        step
    }

    /// Applies the edits one after another. With `joins` they are undone together with those before.
    pub fn apply(&mut self, edits: &[Edit], joins: bool) {
        let step = self.run(edits);
        self.redo.clear();
        match self.undo.last_mut().filter(|_| joins) {
            Some(last) => last.extend(step),
            None => self.undo.push(step),
        }
    }

    /// Undoes or redoes one step, and returns the edits that did it.
    pub fn travel(&mut self, backwards: bool) -> Option<Vec<Edit>> {
        let mut edits = if backwards {
            self.undo.pop()?
        } else {
            self.redo.pop()?
        };
        edits.reverse();
        let step = self.run(&edits);
        if backwards {
            &mut self.redo
        } else {
            &mut self.undo
        }
        .push(step);
        Some(edits)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::text::Span;

    const TEXT: &str = "(a|b|é|日|\t| |\n|\r\n|\r){0,24}";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_edits_undone_give_the_original_bytes(
            original in TEXT,
            steps in prop::collection::vec((prop::collection::vec((0..60_usize, 0..6_usize, TEXT), 1..40), any::<bool>()), 1..6),
        ) {
            let (mut history, mut model) = (History::new(Buffer::new(&original)), original.clone());
            let first = history.version;
            for (step, joins) in steps {
                let edit = |(start, length, text): (usize, usize, String)| {
                    let span = Span::new(model.floor_char_boundary(start), model.floor_char_boundary(start + length));
                    model.replace_range(span.range(), &text);
                    Edit::replace(span, text)
                };
                history.apply(&step.into_iter().map(edit).collect::<Vec<_>>(), joins);
                prop_assert_eq!(&history.text.text(), &model);
            }
            for (index, line) in original.split('\n').enumerate() {
                let now = history.trail.line_now(first, index + 1);
                prop_assert!(now.is_edited || model.split('\n').nth(now.line - 1) == Some(line));
            }
            while history.travel(true).is_some() {}
            prop_assert_eq!(history.text.text(), original);
            while history.travel(false).is_some() {}
            prop_assert_eq!(history.text.text(), model);
        }
    }
}
