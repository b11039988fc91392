//! The answer of a comparison.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

use crate::program::Code;

/// The gravest is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Unknown,
    Differs,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Same => "same",
            Self::Unknown => "unknown",
            Self::Differs => "differs",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dataflow {
    #[serde(rename = "dataflow")]
    pub verdict: Verdict,
    /// This says what is broken, or why that is not known.
    #[serde(rename = "dataflow_reason")]
    pub reason: Option<String>,
    /// The reason names these lines of the new text, the main one first.
    #[serde(rename = "dataflow_lines")]
    pub lines: Vec<usize>,
    /// This is where the main instruction stands in the new code.
    #[serde(skip)]
    index: usize,
}

impl Dataflow {
    pub const SAME: Self = Self {
        verdict: Verdict::Same,
        reason: None,
        lines: Vec::new(),
        index: usize::MAX,
    };

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Unknown,
            reason: Some(reason.into()),
            ..Self::SAME
        }
    }

    /// `indices` are the instructions of the `new` code that the reason names.
    pub(super) fn about(
        verdict: Verdict,
        new: &Code<'_>,
        indices: &[usize],
        reason: String,
    ) -> Self {
        let origins = indices.iter().filter_map(|&index| new.origin(index));
        Self {
            verdict,
            reason: Some(reason),
            lines: origins.map(|origin| origin.outer_line).collect(),
            index: indices.first().copied().unwrap_or(usize::MAX),
        }
    }

    /// Of two that are as grave, the one that comes first in the code counts.
    pub fn graver(self, other: Self) -> Self {
        let rank = |one: &Self| (one.verdict, Reverse(one.index));
        if rank(&other) > rank(&self) {
            other
        } else {
            self
        }
    }
}

impl fmt::Display for Dataflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(f, "{}: {reason}", self.verdict),
            None => write!(f, "{}", self.verdict),
        }
    }
}

/// Names an instruction of the new code.
pub(super) fn named(code: &Code<'_>, index: usize) -> String {
    format!("{} at {}", code.program[index].mnemonic, code.place(index))
}

pub(super) fn named_as_old(code: &Code<'_>, index: usize) -> String {
    format!(
        "{} at old {}",
        code.program[index].mnemonic,
        code.place(index)
    )
}
