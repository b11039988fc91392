//! One launch of a GEMM kernel: its sizes, and the value of each knob.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};
use serde::Serialize;

use super::activation::Activation;
use super::knob::{Knob, PerKnob};
use crate::tensile::SIZE_MULTIPLES;

/// The host holds sizes in 32 bits, and kernels take them to have a sign.
const MAX_LENGTH: u64 = i32::MAX as u64;
/// Each GEMM of a group needs a dozen buffers.
const MAX_GEMMS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    M,
    N,
    K,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::M, Self::N, Self::K];

    /// The key of a config that says what sizes along it must be multiples of.
    pub fn multiple_key(self) -> &'static str {
        SIZE_MULTIPLES[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Size {
    pub m: u64,
    pub n: u64,
    pub batch: u64,
    pub k: u64,
}

impl Size {
    pub fn along(self, axis: Axis) -> u64 {
        match axis {
            Axis::M => self.m,
            Axis::N => self.n,
            Axis::K => self.k,
        }
    }

    pub fn with(self, axis: Axis, length: u64) -> Self {
        match axis {
            Axis::M => Self { m: length, ..self },
            Axis::N => Self { n: length, ..self },
            Axis::K => Self { k: length, ..self },
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.m, self.n, self.batch, self.k)
    }
}

/// The sizes of the GEMMs that one launch computes. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group(pub Vec<Size>);

impl FromStr for Group {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut sizes = Vec::new();
        for size in text.split('+') {
            let lengths: Option<Vec<u64>> = size
                .split(',')
                .map(|length| length.trim().parse().ok())
                .collect();
            let Some(&[m, n, batch, k]) = lengths.as_deref() else {
                bail!("write it as M,N,BATCH,K, like 256,256,1,64");
            };
            if [m, n, batch, k]
                .iter()
                .any(|length| !(1..=MAX_LENGTH).contains(length))
            {
                bail!("M, N, BATCH and K go from 1 to {MAX_LENGTH}");
            }
            sizes.push(Size { m, n, batch, k });
        }
        if sizes.len() > MAX_GEMMS {
            bail!("a group has at most {MAX_GEMMS} GEMMs");
        }
        Ok(Self(sizes))
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<String> = self.0.iter().map(Size::to_string).collect();
        f.write_str(&sizes.join("+"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub sizes: Vec<Size>,
    pub knobs: PerKnob<f64>,
}

impl Case {
    pub fn count(&self, knob: Knob) -> u64 {
        self.knobs[knob] as u64
    }

    pub fn is_on(&self, knob: Knob) -> bool {
        self.knobs[knob] != 0.0
    }

    /// K is split among this many work-groups.
    pub fn splits(&self) -> u64 {
        self.count(Knob::GlobalSplitU)
    }

    pub fn activation(&self) -> Activation {
        Activation::numbered(self.knobs[Knob::Activation])
    }

    pub fn with_knob(&self, knob: Knob, value: f64) -> Self {
        let mut changed = self.clone();
        changed.knobs[knob] = value;
        changed
    }

    pub fn with_size(&self, gemm: usize, size: Size) -> Self {
        let mut changed = self.clone();
        changed.sizes[gemm] = size;
        changed
    }
}
