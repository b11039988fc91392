//! One launch of a GEMM kernel, for those who look at it closely.

use anyhow::{Result, bail};

use super::case::{Axis, Case, Group, Size};
use super::compare::{Mismatch, Reference};
use super::overrides::Override;
use super::right_value::RightValue;
use super::spec::Spec;
use super::trial::{Launcher, Placed};
use crate::emulator::{Cancel, Executable, Launch, Memory};
use crate::program::Code;

/// Where no size is given, K is this many times `DepthU` for each work-group. The main loop then
/// takes most of the time, as it does in real problems.
const DEFAULT_TRIPS: u64 = 16;

/// The case that the user asks for. Without a size it is one whole tile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaseChoice {
    pub size: Option<Group>,
    pub overrides: Vec<Override>,
}

impl CaseChoice {
    /// Reads a size and settings, as in `64,64,1,96 StaggerU=0`. They may have their flags.
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut choice = Self::default();
        for word in words {
            if word.contains('=') {
                choice.overrides.push(word.parse()?);
            } else if word != "--size" && word != "--set" {
                choice.size = Some(word.parse()?);
            }
        }
        Ok(choice)
    }
}

pub struct SingleCase {
    spec: Spec,
    case: Case,
    placed: Placed,
}

fn one_tile(spec: &Spec) -> Case {
    let [m, n, depth] = Axis::ALL.map(|axis| spec.along(axis).tile);
    let k = DEFAULT_TRIPS * depth;
    let mut case = spec.default_case(vec![Size { m, n, batch: 1, k }]);
    case.sizes[0].k *= case.splits();
    spec.fitted(case)
}

impl SingleCase {
    /// Puts the case's tensors into memory, and returns its launch.
    pub fn stage(
        code: &Code<'_>,
        executable: &Executable<'_>,
        choice: &CaseChoice,
        memory: &mut Memory,
    ) -> Result<(Launch, Self)> {
        let spec = match Spec::of(code, &choice.overrides) {
            Ok(spec) => spec,
            Err(cause) => bail!("{cause}; --grid, --block and --arg launch any kernel"),
        };
        let case = match &choice.size {
            Some(group) => spec.case_for(group)?,
            None => one_tile(&spec),
        };
        let launcher = Launcher {
            executable,
            spec: &spec,
            sanitizes: true,
            cancel: Cancel::default(),
        };
        if let Some(cause) = launcher.refusal(&case) {
            bail!(cause);
        }
        let (launch, placed) = launcher.stage(&case, memory);
        Ok((launch, Self { spec, case, placed }))
    }

    pub fn flags(&self) -> String {
        self.spec.flags_of(&self.case)
    }

    pub fn is_group(&self) -> bool {
        self.case.sizes.len() > 1
    }

    /// Returns the right value of the element at an address, if the launch has left another in
    /// `memory`. Where only some work-groups ran, no element counts as wrong.
    pub fn right_value_at(&self, memory: &Memory, address: u64) -> Option<RightValue> {
        if self.placed.is_sampled {
            return None;
        }
        self.placed.gemms.iter().find_map(|gemm| {
            Reference::new(&self.spec, &self.case, gemm, memory).right_value_at(address)
        })
    }

    /// `memory` is as the launch has left it.
    pub fn mismatch(&self, memory: &Memory) -> Option<Mismatch> {
        self.placed.mismatch(&self.spec, &self.case, memory)
    }
}
