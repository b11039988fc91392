//! Runs one case, and compares what it gives.

use std::mem::{Discriminant, discriminant};
use std::ops::Range;

use super::case::{Axis, Case};
use super::compare::{Mismatch, Reference};
use super::host::Host;
use super::operands::Operands;
use super::spec::Spec;
use crate::emulator::{
    Cancel, Executable, Fault, Finding, Launch, Memory, Outcome, Stop, StopCause,
};

/// The tensors of a case are held in memory up to this size, which admits a cube of 8192 in f32.
/// Larger ones are made on demand.
const MAX_HELD_BYTES: u64 = 1 << 30;
/// Where the tensors are made on demand, this many work-groups run at each end of the grid.
const SAMPLED_GROUPS: u64 = 2;

/// A kernel without matrix instructions needs one instruction for each 32 products of a tile, and
/// some to bring it the factors. This allows eight times that.
const PRODUCTS_PER_INSTRUCTION: u64 = 4;
/// The longest prologue and epilogue of hipBLASLt's kernels take a twentieth of this.
const FIXED_INSTRUCTIONS: u64 = 1 << 21;

/// One way in which a case can fail. A smaller case must fail in the same way to replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    WrongResult,
    Fault(Discriminant<Fault>),
    Stop(Discriminant<StopCause>),
}

pub struct Trial {
    pub case: Case,
    pub outcome: Outcome,
    pub mismatch: Option<Mismatch>,
    /// Only some work-groups ran.
    pub is_sampled: bool,
}

impl Trial {
    /// Whether the emulator could not run it to its end, through no fault of the kernel's.
    pub fn is_not_run(&self) -> bool {
        self.outcome.stop.as_ref().is_some_and(Stop::is_not_run)
    }

    /// The most telling symptom comes first.
    pub fn symptoms(&self, mut is_error: impl FnMut(&Finding) -> bool) -> Vec<Symptom> {
        let mut symptoms = Vec::new();
        if let Some(stop) = &self.outcome.stop
            && !self.is_not_run()
        {
            symptoms.push(Symptom::Stop(discriminant(&stop.cause)));
        }
        if self.mismatch.is_some() {
            symptoms.push(Symptom::WrongResult);
        }
        for finding in &self.outcome.findings {
            if is_error(finding) {
                symptoms.push(Symptom::Fault(discriminant(&finding.fault)));
            }
        }
        symptoms
    }
}

/// All that the launches of one kernel share.
pub struct Launcher<'a> {
    pub executable: &'a Executable<'a>,
    pub spec: &'a Spec,
    pub sanitizes: bool,
    pub cancel: Cancel,
}

fn operands_of(spec: &Spec, case: &Case) -> Vec<Operands> {
    (0..case.sizes.len())
        .map(|gemm| Operands::new(spec, case, gemm))
        .collect()
}

fn needs_sampling(spec: &Spec, case: &Case, gemms: &[Operands]) -> bool {
    let mut total: u64 = 0;
    for gemm in gemms {
        total = total.saturating_add(gemm.workspace_size(spec, case));
        total = gemm
            .all()
            .fold(total, |total, tensor| total.saturating_add(tensor.size()));
    }
    total > MAX_HELD_BYTES
}

impl Launcher<'_> {
    fn host<'a>(&'a self, case: &'a Case) -> Host<'a> {
        Host {
            spec: self.spec,
            case,
            family: self.executable.program.family,
        }
    }

    /// Says why a case cannot be run, if it cannot.
    pub fn refusal(&self, case: &Case) -> Option<&'static str> {
        let gemms = operands_of(self.spec, case);
        for gemm in &gemms {
            if gemm
                .all()
                .any(|tensor| tensor.size() > Memory::MAX_BUFFER_SIZE)
            {
                return Some("a tensor would have more than 128 GiB");
            }
            if gemm.size.batch > 1
                && gemm
                    .all()
                    .any(|tensor| tensor.batch_stride > u32::MAX.into())
            {
                return Some("a stride would not fit the 32 bits that the host has for it");
            }
            // Beyond this the sums of the test's values are no longer sure to be exact in f32.
            if gemm.size.k > 1 << 20 {
                return Some("K is larger than 1,048,576");
            }
        }
        if self.host(case).work_groups() > u32::MAX.into() {
            return Some("it would need more work-groups than a launch can have");
        }
        let is_shared = case.splits() > 1 || self.spec.stream_k > 0 || gemms.len() > 1;
        if is_shared && needs_sampling(self.spec, case, &gemms) {
            return Some(
                "with tensors of more than 1 GiB only some work-groups run, which needs one GEMM \
                 and a K that is not split",
            );
        }
        None
    }

    fn instruction_limit(&self, case: &Case) -> u64 {
        let [rows, columns, depth] = Axis::ALL.map(|axis| self.spec.along(axis).tile);
        let mut limit: u64 = 0;
        for size in &case.sizes {
            let per_tile =
                FIXED_INSTRUCTIONS + rows * columns * (size.k + depth) / PRODUCTS_PER_INSTRUCTION;
            // One work-group of a Stream-K kernel may compute every tile.
            let tiles = if self.spec.stream_k > 0 {
                size.m.div_ceil(rows) * size.n.div_ceil(columns) * size.batch
            } else {
                1
            };
            limit = limit.max(per_tile.saturating_mul(tiles));
        }
        limit
    }

    /// Sets a launch up as the host would. The case must have no [`Self::refusal`].
    pub fn stage(&self, case: &Case, memory: &mut Memory) -> (Launch, Placed) {
        let spec = self.spec;
        let mut gemms = operands_of(spec, case);
        let is_sampled = needs_sampling(spec, case, &gemms);
        for (index, gemm) in gemms.iter_mut().enumerate() {
            let suffix = if case.sizes.len() > 1 {
                format!(" of GEMM {}", index + 1)
            } else {
                String::new()
            };
            gemm.place(spec, case, memory, &suffix, is_sampled);
        }
        let host = self.host(case);
        let mut launch = host.launch(&gemms, memory);
        launch.sanitizes = self.sanitizes;
        launch.cancel = self.cancel.clone();
        launch.instruction_limit = self.instruction_limit(case);
        if is_sampled {
            launch.groups = sampled_groups(host.work_groups());
        }
        (launch, Placed { gemms, is_sampled })
    }

    /// The case must have no [`Self::refusal`].
    pub fn run(&self, case: &Case, watched_address: Option<u64>) -> Trial {
        let mut memory = Memory::default();
        let (mut launch, placed) = self.stage(case, &mut memory);
        launch.watched_address = watched_address;
        let outcome = launch.run(self.executable, &mut memory);
        let mut mismatch = None;
        if outcome.stop.is_none() {
            mismatch = placed.mismatch(self.spec, case, &memory);
        }
        Trial {
            case: case.clone(),
            outcome,
            mismatch,
            is_sampled: placed.is_sampled,
        }
    }
}

/// The tensors of a case, once they are in memory.
pub struct Placed {
    pub gemms: Vec<Operands>,
    pub is_sampled: bool,
}

impl Placed {
    /// Compares what a launch has left in memory with the reference.
    pub fn mismatch(&self, spec: &Spec, case: &Case, memory: &Memory) -> Option<Mismatch> {
        self.gemms.iter().enumerate().find_map(|(index, gemm)| {
            let reference = Reference::new(spec, case, gemm, memory);
            if self.is_sampled {
                reference.compare_stored(index)
            } else {
                reference.compare(index)
            }
        })
    }
}

fn sampled_groups(count: u64) -> Vec<Range<u64>> {
    let first_end = count.min(SAMPLED_GROUPS);
    vec![
        0..first_end,
        count.saturating_sub(SAMPLED_GROUPS).max(first_end)..count,
    ]
}
