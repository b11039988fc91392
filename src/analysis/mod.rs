//! What a kernel costs: resources, occupancy, loops, register pressure and an estimate of cycles.

mod estimate;
mod loops;
mod occupancy;
mod pages;
mod pipeline;
mod pressure;
pub mod profile;
mod register_map;
mod resources;
mod ties;

use serde::Serialize;

pub use estimate::{Estimate, Slot};
pub use loops::Loop;
use occupancy::Occupancy;
pub use pages::{Figures, PageOptions};
pub use pressure::Pressure;
pub use register_map::RegisterMap;
use resources::Resources;

use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::program::{Blocks, Code, Liveness, Subject};
use crate::rules::code::hints;
use crate::rules::policy::Suppressions;

/// Where an instruction is. A built file has no lines.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spot {
    pub line: Option<usize>,
    pub offset: u64,
}

impl Spot {
    fn of(code: &Code<'_>, index: usize) -> Self {
        Self {
            line: code.origin(index).map(|origin| origin.outer_line),
            offset: code.program.offset(index),
        }
    }

    /// Writes `line 12`, or `offset 0x40`.
    fn place(self) -> String {
        let noun = if self.line.is_some() {
            "line"
        } else {
            "offset"
        };
        format!("{noun} {self}")
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => f.pad(&line.to_string()),
            None => f.pad(&format!("{:#x}", self.offset)),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Analysis {
    pub name: String,
    pub target: Target,
    /// The offsets of its spots count in a section in which the kernel starts here.
    #[serde(skip)]
    pub start: u64,
    pub resources: Resources,
    pub occupancy: Occupancy,
    /// Each comes before those inside it.
    pub loops: Vec<Loop>,
    /// There is none if it cannot be told which registers the code reads.
    pub pressure: Option<Pressure>,
    #[serde(skip)]
    pub hints: Vec<Diagnostic>,
}

impl Analysis {
    /// Analyses each kernel of a file. The one that has the file's name comes first.
    pub fn all(subject: &Subject<'_>, suppressions: &Suppressions) -> Vec<Self> {
        let mut all = Vec::new();
        for entry in subject.object.entries.iter() {
            if let Some(code) = Code::new(subject, entry) {
                all.push(Self::of(&code, suppressions));
            }
        }
        all.sort_by_key(|analysis| analysis.name != subject.kernel.name);
        all
    }

    fn of(code: &Code<'_>, suppressions: &Suppressions) -> Self {
        let blocks = Blocks::of(&code.flow);
        let demand = resources::demand_of(code);
        let resources = Resources::of(code, &demand);
        let liveness = if code.program.is_modelled() {
            Liveness::of(&code.flow, &blocks, &code.inputs())
        } else {
            None
        };
        Self {
            name: code.entry.name.clone(),
            target: code.target.clone(),
            start: code.entry.start.map_or(0, |start| start.offset),
            occupancy: Occupancy::of(code.target, &demand),
            loops: loops::find(code, &blocks, &demand),
            hints: hints::find(code, &blocks, liveness.as_ref(), suppressions),
            pressure: liveness.map(|liveness| Pressure::new(code, &liveness, &resources)),
            resources,
        }
    }

    pub fn main_loop(&self) -> Option<&Loop> {
        self.loops.iter().find(|one| one.is_main)
    }

    /// Finds the innermost loop around a line.
    pub fn loop_at(&self, line: usize) -> Option<&Loop> {
        let line = Some(line);
        self.loops
            .iter()
            .rfind(|one| one.first.line <= line && line <= one.last.line)
    }
}
