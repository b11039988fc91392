//! Counts the changes to waits and nops.

use std::fmt;

use crate::text::count;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub tightened: usize,
    pub loosened: usize,
    pub added: usize,
    pub removed: usize,
    /// These two count nops that were added or removed too.
    pub longer_nops: usize,
    pub shorter_nops: usize,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.tightened += other.tightened;
        self.loosened += other.loosened;
        self.added += other.added;
        self.removed += other.removed;
        self.longer_nops += other.longer_nops;
        self.shorter_nops += other.shorter_nops;
    }

    /// Leaves out waits that were added and then removed.
    pub fn withdraw(&mut self, waits: usize) {
        self.added = self.added.saturating_sub(waits);
        self.removed = self.removed.saturating_sub(waits);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for (number, noun, change) in [
            (self.tightened, "wait", "tightened"),
            (self.added, "wait", "added"),
            (self.loosened, "wait", "loosened"),
            (self.removed, "wait", "removed"),
            (self.longer_nops, "nop", "added or lengthened"),
            (self.shorter_nops, "nop", "removed or shortened"),
        ] {
            if number > 0 {
                parts.push(format!("{} {change}", count(number, noun)));
            }
        }
        if parts.is_empty() {
            return f.write_str("no wait or nop was changed");
        }
        f.write_str(&parts.join(", "))
    }
}
