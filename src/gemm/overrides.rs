//! What `--set` changes for a launch.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::knob::Knob;
use crate::text::{did_you_mean, nearest_name};

/// Beside the knobs, these keys of a config decide how a kernel is launched. All are numbers.
pub(super) const CONFIG_KEYS: [&str; 17] = [
    "AssertFree0ElementMultiple",
    "AssertFree1ElementMultiple",
    "AssertSummationElementMultiple",
    "GlobalReadVectorWidthA",
    "GlobalReadVectorWidthB",
    "MacroTile0",
    "MacroTile1",
    "DepthU",
    "StreamK",
    "StreamKAtomic",
    "TransposeA",
    "TransposeB",
    "KernArgsVersion",
    "UseUniversalArgs",
    "SupportUserGSU",
    "SupportCustomWGM",
    "SupportCustomStaggerU",
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Override {
    pub key: String,
    pub value: f64,
}

impl FromStr for Override {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text.split_once('=').context("write it like StaggerU=0")?;
        let key = key.trim();
        let value = value.trim();
        if let Some(knob) = Knob::ALL.into_iter().find(|knob| knob.name() == key) {
            return Ok(Self {
                key: key.to_owned(),
                value: knob.parse(value)?,
            });
        }
        if !CONFIG_KEYS.contains(&key) {
            let knobs = Knob::ALL.map(Knob::name);
            let names = knobs.iter().map(String::as_str).chain(CONFIG_KEYS);
            bail!(
                "no launch depends on {key}{}",
                did_you_mean(nearest_name(key, names))
            );
        }
        let number = match value.to_ascii_lowercase().as_str() {
            "true" => 1,
            "false" => 0,
            number => number
                .parse::<u16>()
                .ok()
                .with_context(|| format!("{key} is a whole number, true or false"))?,
        };
        Ok(Self {
            key: key.to_owned(),
            value: number.into(),
        })
    }
}

impl Override {
    pub(super) fn knob(&self) -> Option<Knob> {
        Knob::ALL.into_iter().find(|knob| knob.name() == self.key)
    }

    /// Writes it as `--set` takes it.
    pub fn setting(&self) -> String {
        match self.knob() {
            Some(knob) => knob.setting(self.value),
            None => format!("{}={}", self.key, self.value),
        }
    }
}

/// Of several values for one key, the last counts.
pub fn value_of(overrides: &[Override], key: &str) -> Option<f64> {
    overrides
        .iter()
        .rfind(|one| one.key == key)
        .map(|one| one.value)
}
