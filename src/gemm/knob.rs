//! What can differ between two launches of one size.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};

use super::activation::Activation;
use crate::emulator::Number;
use crate::text::join_or;

/// The first few are keys of a config. The others are what a caller of the library chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    GlobalSplitU,
    GlobalSplitUCoalesced,
    GlobalSplitUWorkGroupMappingRoundRobin,
    WorkGroupMapping,
    WorkGroupMappingXCC,
    WorkGroupMappingXCCGroup,
    StaggerU,
    StaggerUStride,
    StaggerUMapping,
    /// A Stream-K kernel is launched with this many work-groups.
    StreamKGrid,
    Alpha,
    Beta,
    /// Each tensor's columns and batches lie a multiple of this many elements further apart.
    Padding,
    /// This is the type of the bias.
    Bias,
    /// Without this, all batches share one bias.
    BiasPerBatch,
    /// Without this, the pointers to all scales are null.
    Scales,
    Activation,
    /// The bias and the vector of alphas go along N, and not along M.
    FactorDim,
    /// A group's arguments come as the user's own, and not as the host's records.
    UserArgs,
    Preload,
    /// The 4 GiB line lies just after each tensor's start, and not in its middle.
    EarlyLine,
}

/// The host's numbers for the types that a bias can have, with Tensile's letters.
pub const BIAS_TYPES: [(&str, f64, Number); 5] = [
    ("s", 0.0, Number::Single),
    ("d", 1.0, Number::Double),
    ("h", 4.0, Number::HALF),
    ("i", 6.0, Number::Signed(32)),
    ("b", 7.0, Number::BRAIN),
];
pub const NO_BIAS: f64 = -1.0;

impl Knob {
    pub const ALL: [Self; 21] = [
        Self::GlobalSplitU,
        Self::GlobalSplitUCoalesced,
        Self::GlobalSplitUWorkGroupMappingRoundRobin,
        Self::WorkGroupMapping,
        Self::WorkGroupMappingXCC,
        Self::WorkGroupMappingXCCGroup,
        Self::StaggerU,
        Self::StaggerUStride,
        Self::StaggerUMapping,
        Self::StreamKGrid,
        Self::Alpha,
        Self::Beta,
        Self::Padding,
        Self::Bias,
        Self::BiasPerBatch,
        Self::Scales,
        Self::Activation,
        Self::FactorDim,
        Self::UserArgs,
        Self::Preload,
        Self::EarlyLine,
    ];

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// Its values, if they are words.
    fn words(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Activation => Activation::NAMED
                .map(|(name, activation)| (name, activation.number()))
                .into(),
            Self::Bias => {
                let mut words = vec![("none", NO_BIAS)];
                words.extend(BIAS_TYPES.map(|(letter, number, _)| (letter, number)));
                words
            }
            _ => Vec::new(),
        }
    }

    /// Most ranges are those of the fields that the host packs them into.
    fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::GlobalSplitU => 1.0..=16383.0,
            Self::WorkGroupMapping => -32768.0..=32767.0,
            Self::WorkGroupMappingXCC => 1.0..=63.0,
            Self::WorkGroupMappingXCCGroup => -1.0..=1023.0,
            Self::StaggerU => 0.0..=255.0,
            Self::StaggerUStride => -1.0..=1048576.0,
            Self::StaggerUMapping => 0.0..=7.0,
            Self::StreamKGrid => 1.0..=1024.0,
            Self::Alpha | Self::Beta => -1024.0..=1024.0,
            Self::Padding => 0.0..=1048576.0,
            _ => 0.0..=1.0,
        }
    }

    pub fn allows(self, value: f64) -> bool {
        let may_be_fraction = matches!(self, Self::Alpha | Self::Beta);
        self.range().contains(&value) && (may_be_fraction || value.fract() == 0.0)
    }

    pub fn parse(self, text: &str) -> Result<f64> {
        let text = text.to_ascii_lowercase();
        let words = self.words();
        if !words.is_empty() {
            let found = words.iter().find(|(word, _)| *word == text);
            return found.map(|&(_, value)| value).with_context(|| {
                format!(
                    "{} is {}",
                    self.name(),
                    join_or(words.iter().map(|(word, _)| word))
                )
            });
        }
        let value = match text.as_str() {
            "true" => Some(1.0),
            "false" => Some(0.0),
            number => number.parse().ok(),
        };
        let range = self.range();
        value.filter(|&value| self.allows(value)).with_context(|| {
            format!(
                "{} is a number from {} to {}",
                self.name(),
                range.start(),
                range.end()
            )
        })
    }

    /// Writes it as `--set` takes it.
    pub fn setting(self, value: f64) -> String {
        match self.words().into_iter().find(|&(_, own)| own == value) {
            Some((word, _)) => format!("{}={word}", self.name()),
            None => format!("{}={value}", self.name()),
        }
    }
}

/// One `T` for each knob.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PerKnob<T>([T; Knob::ALL.len()]);

impl<T> std::ops::Index<Knob> for PerKnob<T> {
    type Output = T;

    fn index(&self, knob: Knob) -> &T {
        &self.0[knob as usize]
    }
}

impl<T> std::ops::IndexMut<Knob> for PerKnob<T> {
    fn index_mut(&mut self, knob: Knob) -> &mut T {
        &mut self.0[knob as usize]
    }
}
