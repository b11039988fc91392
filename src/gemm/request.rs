//! What is asked of a test.

use serde::Serialize;

use super::case::Group;
use super::overrides::Override;
use super::shipped::ShippedSolution;
use super::verdict::{Tried, Verdict};

/// Which of the cases run. A first failure can hide another, so two versions of a failing kernel
/// are compared case by case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Extent {
    #[default]
    ToFirstFailure,
    /// Only the verdict's `cases` then say what has failed.
    PastFailures,
    /// These passed in an earlier version. A failure is not shrunk, since it could turn into the
    /// one that the earlier version had.
    Only(Vec<Tried>),
}

impl Extent {
    /// `earlier` are from tests with [`Self::PastFailures`].
    pub fn passed_in(earlier: &[Verdict]) -> Self {
        let all = earlier.iter().flat_map(|verdict| &verdict.cases);
        let (mut passed, failed): (Vec<Tried>, Vec<Tried>) =
            all.cloned().partition(|case| case.has_passed);
        // A case may have run for several targets.
        passed.retain(|case| !failed.iter().any(|other| other.is_same_case(case)));
        Self::Only(passed)
    }
}

/// What the user asks of a test.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    /// Without any, the test chooses.
    pub sizes: Vec<Group>,
    /// The cases of these solutions join the chosen ones.
    pub shipped: Vec<ShippedSolution>,
    /// These come from a logic file, and count where `overrides` are silent.
    pub shipped_overrides: Vec<Override>,
    pub overrides: Vec<Override>,
    pub is_thorough: bool,
    pub sanitizes: bool,
    pub extent: Extent,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            sizes: Vec::new(),
            shipped: Vec::new(),
            shipped_overrides: Vec::new(),
            overrides: Vec::new(),
            is_thorough: false,
            sanitizes: true,
            extent: Extent::default(),
        }
    }
}
