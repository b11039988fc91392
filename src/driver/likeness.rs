//! Finds which added file is a removed one under a new name.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::{Driver, Loaded};
use crate::store::Key;

/// Two files count as one if they share this part of their lines. It is git's default.
const MIN_SHARE: f64 = 0.5;

/// What is kept of a file to compare it with others.
pub struct Likeness {
    /// The hash of the machine code, which a lift does not change.
    code: Option<Key>,
    /// These are the hashes of the distinct lines, sorted.
    lines: Vec<u32>,
}

impl Driver {
    pub async fn likeness(&self, loaded: &Arc<Loaded>) -> Likeness {
        let mut code = None;
        if let Ok(kernels) = self.kernels_of(loaded).await
            && let Some(first) = kernels.first()
        {
            code = Some(Key::of_bytes(first.code()));
        }
        let hasher = FixedState::default();
        let mut lines = Vec::new();
        for line in loaded.kernel.text().lines() {
            lines.push(hasher.hash_one(line.trim()) as u32);
        }
        lines.sort_unstable();
        lines.dedup();
        Likeness { code, lines }
    }
}

impl Likeness {
    /// The same code counts for more than any share of lines.
    fn score(&self, other: &Self) -> f64 {
        let shared = self
            .lines
            .iter()
            .filter(|line| other.lines.binary_search(line).is_ok());
        let share = shared.count() as f64 / self.lines.len().max(other.lines.len()).max(1) as f64;
        share + f64::from(self.has_code_of(other))
    }

    fn has_code_of(&self, other: &Self) -> bool {
        self.code.is_some() && self.code == other.code
    }
}

/// Gives for each added file the index of the removed one that it continues, if any.
pub fn renames(removed: &[Likeness], added: &[Likeness]) -> Vec<Option<usize>> {
    let mut candidates = Vec::new();
    for (new_index, new) in added.iter().enumerate() {
        let has_twin = removed.iter().any(|old| old.has_code_of(new));
        for (old_index, old) in removed.iter().enumerate() {
            if !has_twin || old.has_code_of(new) {
                candidates.push((old.score(new), old_index, new_index));
            }
        }
    }
    candidates.retain(|&(score, ..)| score >= MIN_SHARE);
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut origins = vec![None; added.len()];
    for (_, old_index, new_index) in candidates {
        if origins[new_index].is_none() && !origins.contains(&Some(old_index)) {
            origins[new_index] = Some(old_index);
        }
    }
    origins
}
