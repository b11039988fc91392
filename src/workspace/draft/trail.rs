//! How lines have moved since an earlier version, so that what was worked out for it can still be shown.

use std::ops::Range;

use super::Version;

/// `removed` lines from `first` on gave way to `added` ones.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub first: usize,
    pub removed: usize,
    pub added: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Followed {
    /// If it was edited, the nearest line.
    pub line: usize,
    pub is_edited: bool,
}

impl Change {
    fn inverse(self) -> Self {
        Self {
            removed: self.added,
            added: self.removed,
            ..self
        }
    }

    fn moved(self, Followed { line, is_edited }: Followed) -> Followed {
        match line.checked_sub(self.first) {
            None => Followed { line, is_edited },
            Some(within) if within >= self.removed => Followed {
                line: line - self.removed + self.added,
                is_edited,
            },
            Some(within) => Followed {
                line: self.first + within.min(self.added.saturating_sub(1)),
                is_edited: true,
            },
        }
    }

    /// One change that covers this one and `next`.
    pub fn and(self, next: Self) -> Self {
        let (first, end) = (
            self.first.min(next.first),
            (self.first + self.added).max(next.first + next.removed),
        );
        Self {
            first,
            removed: end - first + self.removed - self.added,
            added: end - first + next.added - next.removed,
        }
    }
}

/// Each change with the version that it led to.
#[derive(Debug, Default)]
pub struct Trail(pub Vec<(Version, Change)>);

impl Trail {
    fn since(&self, version: Version) -> impl DoubleEndedIterator<Item = Change> {
        self.0[self.0.partition_point(|&(made, _)| made <= version)..]
            .iter()
            .map(|&(_, change)| change)
    }

    pub fn line_now(&self, then: Version, line: usize) -> Followed {
        self.since(then).fold(
            Followed {
                line,
                is_edited: false,
            },
            |line, change| change.moved(line),
        )
    }

    pub fn line_then(&self, then: Version, line: usize) -> Followed {
        self.since(then).rev().fold(
            Followed {
                line,
                is_edited: false,
            },
            |line, change| change.inverse().moved(line),
        )
    }

    /// As they are numbered now.
    pub fn edited_since(&self, then: Version) -> Vec<Range<usize>> {
        let mut edited: Vec<Range<usize>> = Vec::new();
        for change in self.since(then) {
            let moved = |line: usize| {
                change
                    .moved(Followed {
                        line,
                        is_edited: true,
                    })
                    .line
            };
            edited
                .iter_mut()
                .for_each(|lines| *lines = moved(lines.start)..moved(lines.end - 1) + 1);
            let lines = change.first..change.first + change.added;
            if !lines.is_empty() && !edited.contains(&lines) {
                edited.push(lines);
            }
        }
        edited
    }
}
