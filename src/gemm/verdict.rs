//! What a test says of one kernel, in the form that is cached and shown.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::compare::Mismatch;
use crate::diagnostic::Diagnostic;
use crate::isa::Target;

/// The graver of two is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    NotRun,
    Fail,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::NotRun => "not-run",
            Self::Fail => "fail",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tried {
    pub size: String,
    /// Those that differ from the default.
    pub settings: Vec<String>,
    pub has_passed: bool,
}

impl Tried {
    pub fn is_same_case(&self, other: &Self) -> bool {
        self.size == other.size && self.settings == other.settings
    }
}

/// The case in which a rule found something on a line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub rule: String,
    pub line: usize,
    pub flags: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    /// These count instructions.
    pub reachable: usize,
    pub executed: usize,
    /// Each is the first and the last line of a run of reachable instructions.
    pub never_ran: Vec<[usize; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// With these flags, `wavebench test` repeats it.
    pub flags: String,
    pub patterns: Vec<String>,
    pub mismatch: Option<Mismatch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub name: String,
    #[serde(serialize_with = "crate::text::serialize_path")]
    pub file: PathBuf,
    pub target: Option<Target>,
    pub status: Status,
    pub launches: u64,
    pub instructions: u64,
    /// This says why it was not run.
    pub reason: Option<String>,
    pub assumptions: Vec<String>,
    pub coverage: Option<Coverage>,
    pub failure: Option<Failure>,
    pub cases: Vec<Tried>,
    pub diagnostics: Vec<Diagnostic>,
    pub sightings: Vec<Sighting>,
}

impl Verdict {
    pub fn sighting_of(&self, finding: &Diagnostic) -> Option<&Sighting> {
        let is_it = |one: &&Sighting| one.rule == finding.rule && one.line == finding.location.line;
        self.sightings.iter().find(is_it)
    }

    /// Joins two tests of one kernel. The graver gives the status and the findings.
    pub fn and(self, other: Self) -> Self {
        let (mut kept, more) = if other.status > self.status {
            (other, self)
        } else {
            (self, other)
        };
        kept.launches += more.launches;
        kept.instructions += more.instructions;
        kept.cases.extend(more.cases);
        for assumption in more.assumptions {
            if !kept.assumptions.contains(&assumption) {
                kept.assumptions.push(assumption);
            }
        }
        kept
    }

    /// The command that repeats its failure.
    pub fn command(&self) -> Option<String> {
        let file = self.file.to_string_lossy();
        let quoted = shlex::try_quote(&file).ok()?;
        Some(format!(
            "wavebench test {quoted} {}",
            self.failure.as_ref()?.flags
        ))
    }
}
