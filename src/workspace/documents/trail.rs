//! How lines have moved since an earlier version, so that its results can still be shown.

use std::ops::Range;

use super::Version;

/// `removed` lines from `first` on gave way to `added` ones.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub first: usize,
    pub removed: usize,
    pub added: usize,
}

/// Where a line has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Followed {
    /// For a line that was edited, this is the nearest one.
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

    fn follow(self, line: usize) -> Followed {
        if line < self.first {
            return Followed {
                line,
                is_edited: false,
            };
        }
        let within = line - self.first;
        if within >= self.removed {
            return Followed {
                line: line - self.removed + self.added,
                is_edited: false,
            };
        }
        Followed {
            line: self.first + within.min(self.added.saturating_sub(1)),
            is_edited: true,
        }
    }

    /// One change that covers this one and `next`.
    pub fn and(self, next: Self) -> Self {
        let first = self.first.min(next.first);
        let end = (self.first + self.added).max(next.first + next.removed);
        let covered = end - first;
        Self {
            first,
            removed: covered + self.removed - self.added,
            added: covered + next.added - next.removed,
        }
    }
}

fn follow_through(changes: impl Iterator<Item = Change>, line: usize) -> Followed {
    let mut followed = Followed {
        line,
        is_edited: false,
    };
    for change in changes {
        let next = change.follow(followed.line);
        followed.line = next.line;
        followed.is_edited |= next.is_edited;
    }
    followed
}

/// Each change, with the version that it led to.
#[derive(Debug, Default)]
pub struct Trail(Vec<(Version, Change)>);

impl Trail {
    pub fn push(&mut self, version: Version, change: Change) {
        self.0.push((version, change));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn since(&self, version: Version) -> impl DoubleEndedIterator<Item = Change> {
        let first = self.0.partition_point(|&(made, _)| made <= version);
        self.0[first..].iter().map(|&(_, change)| change)
    }

    pub fn line_now(&self, then: Version, line: usize) -> Followed {
        follow_through(self.since(then), line)
    }

    pub fn line_then(&self, then: Version, line: usize) -> Followed {
        follow_through(self.since(then).rev().map(Change::inverse), line)
    }

    /// The lines that were edited, as they are numbered now.
    pub fn edited_since(&self, then: Version) -> Vec<Range<usize>> {
        let mut edited: Vec<Range<usize>> = Vec::new();
        for change in self.since(then) {
            for lines in &mut edited {
                *lines = change.follow(lines.start).line..change.follow(lines.end - 1).line + 1;
            }
            let lines = change.first..change.first + change.added;
            if !lines.is_empty() && !edited.contains(&lines) {
                edited.push(lines);
            }
        }
        edited
    }
}
