//! What a kernel costs: resources, occupancy, loops, register pressure and an estimate of cycles.

mod estimate;
mod loops;
mod page;
mod pressure;
mod resources;
mod timeline;

use serde::Serialize;

pub use loops::Loop;
pub use page::Figures;
pub use pressure::Pressure;
use resources::{Occupancy, Resources};

use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::program::{Blocks, Code, Subject};
use crate::rules::code::hints;
use crate::rules::policy::Suppressions;

/// Where an instruction is. A built file has no lines.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spot {
    pub line: Option<usize>,
    offset: u64,
}

impl Spot {
    fn of(code: &Code<'_>, index: usize) -> Self {
        Self {
            line: code.origin(index).map(|origin| origin.outer_line),
            offset: code.program.offset(index),
        }
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(
            &self
                .line
                .map_or_else(|| format!("{:#x}", self.offset), |line| line.to_string()),
        )
    }
}

#[derive(Debug, Serialize)]
pub struct Analysis {
    pub name: String,
    pub target: Target,
    pub resources: Resources,
    pub occupancy: Occupancy,
    /// Each comes before those inside it.
    pub loops: Vec<Loop>,
    /// Absent if it cannot be told which registers the code reads.
    pub pressure: Option<Pressure>,
    #[serde(skip)]
    pub hints: Vec<Diagnostic>,
}

impl Analysis {
    /// One for each kernel, with that of the file's name first.
    pub fn all(subject: &Subject<'_>, suppressions: &Suppressions) -> Vec<Self> {
        let mut all: Vec<Self> = subject
            .object
            .entries
            .iter()
            .filter_map(|entry| Some(Self::of(&Code::new(subject, entry)?, suppressions)))
            .collect();
        all.sort_by_key(|analysis| analysis.name != subject.kernel.name);
        all
    }

    fn of(code: &Code<'_>, suppressions: &Suppressions) -> Self {
        let (blocks, resources, demand) = (
            Blocks::of(&code.flow),
            Resources::of(code),
            resources::demand_of(code),
        );
        let liveness = pressure::liveness_of(code, &blocks);
        Self {
            name: code.entry.name.clone(),
            target: code.target.clone(),
            occupancy: Occupancy::of(code.target, &demand),
            loops: loops::find(code, &blocks, &demand),
            hints: hints::find(code, &blocks, liveness.as_ref(), suppressions),
            pressure: liveness.map(|liveness| Pressure::new(code, liveness, &resources)),
            resources,
        }
    }

    pub fn main_loop(&self) -> Option<&Loop> {
        self.loops.iter().find(|one| one.is_main)
    }

    /// The innermost one around a line.
    pub fn loop_at(&self, line: usize) -> Option<&Loop> {
        self.loops
            .iter()
            .rfind(|one| one.first.line <= Some(line) && Some(line) <= one.last.line)
    }
}
