//! What a kernel computes, how it is launched, and which launches it claims to handle.

use anyhow::{Result, bail};

use super::case::{Axis, Case, Group, Size};
use super::fields::{Field, Role};
use super::knob::{Knob, PerKnob};
use super::overrides::Override;
use crate::emulator::Number;

/// The host splits K only where each part gets this much of it.
const MIN_K_PER_SPLIT: u64 = 32;

/// How the parts of a split K come together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Each part leaves its raw sums in the workspace, and another kernel adds them.
    Slices,
    /// The last work-group of a tile adds them, and finishes.
    Synchronizer,
    /// Another kernel puts beta times C into D, and each part adds to that.
    Atomics,
}

/// The sizes along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Lengths {
    /// A work-group takes this many, or along K one trip of its loop does.
    pub tile: u64,
    pub multiple: u64,
    pub least: u64,
}

pub struct Spec {
    pub inputs: [Number; 2],
    /// An input that is wider than this is scaled before it is converted to it.
    pub multiplied_bits: u32,
    pub result: Number,
    pub compute: Number,
    pub transposes: [bool; 2],
    pub has_vector_scales: bool,

    pub threads: u32,
    pub version: u32,
    pub is_universal: bool,
    pub is_grouped: bool,
    pub takes_mapping: bool,
    pub takes_stagger: bool,
    pub reduction: Reduction,
    /// This is the value of `StreamK`, which is 0 without it.
    pub stream_k: u32,
    pub fields: Vec<Field>,

    pub(super) lengths: [Lengths; 3],
    /// The file states no multiples, so only whole tiles are chosen.
    pub claims_no_sizes: bool,
    /// The first of a knob's values is its default.
    pub choices: PerKnob<Vec<f64>>,
    pub overrides: Vec<Override>,
    /// These are sentences about what the file leaves open.
    pub assumptions: Vec<String>,
}

impl Spec {
    pub fn along(&self, axis: Axis) -> Lengths {
        self.lengths[axis as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&field)
    }

    pub fn takes(&self, role: Role) -> bool {
        self.has(Field::Address(role))
    }

    pub fn default_case(&self, sizes: Vec<Size>) -> Case {
        let mut knobs = PerKnob::default();
        for knob in Knob::ALL {
            knobs[knob] = self.choices[knob][0];
        }
        Case { sizes, knobs }
    }

    /// The step between the lengths that are chosen.
    pub fn step(&self, axis: Axis, case: &Case) -> u64 {
        let lengths = self.along(axis);
        match axis {
            Axis::K if self.claims_no_sizes => lengths.tile * case.splits(),
            _ if self.claims_no_sizes => lengths.tile,
            _ => lengths.multiple,
        }
    }

    fn least(&self, axis: Axis, case: &Case) -> u64 {
        match axis {
            Axis::K if case.splits() > 1 => MIN_K_PER_SPLIT * case.splits(),
            _ => self.along(axis).least,
        }
    }

    /// Raises the sizes to the next ones that the kernel claims.
    pub fn fitted(&self, mut case: Case) -> Case {
        for gemm in 0..case.sizes.len() {
            for axis in Axis::ALL {
                let length = case.sizes[gemm].along(axis).max(self.least(axis, &case));
                let length = length.next_multiple_of(self.step(axis, &case));
                case.sizes[gemm] = case.sizes[gemm].with(axis, length);
            }
            if !self.has(Field::Batch) {
                case.sizes[gemm].batch = 1;
            }
        }
        case
    }

    /// Makes the case for sizes that the user gives, or says why the host would not launch it.
    pub fn case_for(&self, group: &Group) -> Result<Case> {
        let mut case = self.default_case(group.0.clone());
        if group.0.len() > 1 && !self.is_grouped && !self.is_universal {
            bail!("it takes one GEMM at a time");
        }
        let least_k = group.0.iter().map(|size| size.k).min().unwrap_or(0);
        if least_k < self.least(Axis::K, &case) && self.choices[Knob::GlobalSplitU].contains(&1.0) {
            case.knobs[Knob::GlobalSplitU] = 1.0;
        }
        for size in &group.0 {
            if size.batch > 1 && !self.has(Field::Batch) {
                bail!("it takes no batches");
            }
            for axis in Axis::ALL {
                let length = size.along(axis);
                let multiple = self.along(axis).multiple;
                if length % multiple != 0 {
                    let key = axis.multiple_key();
                    bail!(
                        "its config excludes {axis:?} = {length} by `{key}: {multiple}`; --set \
                         {key}=1 runs it anyway"
                    );
                }
                let least = self.least(axis, &case);
                if length < least {
                    bail!("the host launches it only where {axis:?} is at least {least}");
                }
            }
        }
        Ok(case)
    }

    /// The settings in which a case differs from the default.
    pub fn settings_of(&self, case: &Case) -> Vec<String> {
        let changed = Knob::ALL
            .into_iter()
            .filter(|&knob| case.knobs[knob] != self.choices[knob][0]);
        changed.map(|knob| knob.setting(case.knobs[knob])).collect()
    }

    /// The flags of `wavebench test` that run just this case.
    pub fn flags_of(&self, case: &Case) -> String {
        let mut flags = format!("--size {}", Group(case.sizes.clone()));
        for setting in self
            .overrides
            .iter()
            .map(Override::setting)
            .chain(self.settings_of(case))
        {
            flags += &format!(" --set {setting}");
        }
        flags
    }
}
