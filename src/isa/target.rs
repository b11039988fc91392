//! A processor and its features, as LLVM and Tensile spell them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};
use serde::{Deserialize, Serialize};

use super::{Family, Feature};

/// A processor with the features that it is built for, such as `gfx950:sramecc+`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target {
    /// This comes first, so that targets sort by generation and not by spelling.
    major: u8,
    processor: String,
    features: Vec<String>,
}

impl Target {
    pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

    /// Reads the full form, `amdgcn-amd-amdhsa--gfx942:xnack+`.
    pub fn from_id(id: &str) -> Option<Self> {
        id[id.find("-gfx")? + 1..].parse().ok()
    }

    /// Reads Tensile's `ISA: [9, 0, 10]`.
    pub fn from_isa(isa: &[i64]) -> Option<Self> {
        match isa {
            [major @ 6..=99, minor @ 0..=9, step @ 0..=15] => {
                format!("gfx{major}{minor}{step:x}").parse().ok()
            }
            _ => None,
        }
    }

    /// Returns Tensile's `ISA`. A generic target has none.
    pub fn isa(&self) -> Option<[u32; 3]> {
        let mut digits = self.processor.chars().rev().map(|digit| digit.to_digit(16));
        let step = digits.next()??;
        let minor = digits.next()??;
        Some([self.major.into(), minor, step])
    }

    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// Returns the features that its name states, such as `xnack+`.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    pub fn without_features(&self) -> Self {
        Self {
            features: Vec::new(),
            ..self.clone()
        }
    }

    pub fn family(&self) -> Family {
        match (self.major, self.processor.as_str()) {
            (_, "gfx908") => Family::Gfx908,
            (_, "gfx90a") => Family::Gfx90a,
            (_, "gfx940" | "gfx941" | "gfx942" | "gfx9-4-generic") => Family::Gfx942,
            (_, "gfx950") => Family::Gfx950,
            (..=9, _) => Family::Gcn,
            (10, name) if name.starts_with("gfx103") || name == "gfx10-3-generic" => Family::Gfx103,
            (10, _) => Family::Gfx10,
            (11, name) if name.starts_with("gfx115") => Family::Gfx115,
            (11, _) => Family::Gfx11,
            (12, name) if name.starts_with("gfx120") || name == "gfx12-generic" => Family::Gfx12,
            (12, name) if name.starts_with("gfx125") => Family::Gfx1250,
            _ => Family::Later,
        }
    }

    /// Whether 16-bit operands are written `v1.l` and `v1.h`, as Tensile asks of the assembler.
    pub fn has_register_halves(&self) -> bool {
        self.family().has(Feature::RegisterHalves)
    }

    pub fn addressable_sgprs(&self) -> i64 {
        if self.family().has(Feature::FixedSgprs) {
            106
        } else {
            102
        }
    }

    /// Whether an operand of several VGPRs must start on an even one.
    pub fn aligns_vgpr_tuples(&self) -> bool {
        self.family().has(Feature::AlignedVgprTuples)
    }

    pub fn default_wave_size(&self) -> u32 {
        if self.family().has(Feature::Wave32) {
            32
        } else {
            64
        }
    }

    /// Returns the bytes of LDS that one work-group can have, where that is known.
    pub fn lds_limit(&self) -> Option<u32> {
        match self.family() {
            Family::Gfx950 => Some(160 << 10),
            Family::Gfx1250 => Some(320 << 10),
            Family::Later => None,
            _ if self.major == 6 => Some(32 << 10),
            _ => Some(64 << 10),
        }
    }

    /// The hardware gives a work-group LDS in blocks of this many bytes.
    pub fn lds_block(&self) -> u32 {
        match self.family() {
            Family::Gfx950 => 1280,
            Family::Gfx103 | Family::Gfx11 | Family::Gfx115 | Family::Gfx12 => 1024,
            Family::Gfx1250 | Family::Later => 2048,
            _ => 512,
        }
    }

    /// Returns the target itself, or the successor that it is checked as.
    pub fn as_checked(&self) -> Self {
        self.successor().unwrap_or_else(|| self.clone())
    }

    /// Returns the target that took the place of gfx940 and gfx941, which LLVM 20 was the last to
    /// know.
    pub fn successor(&self) -> Option<Self> {
        if !matches!(self.processor.as_str(), "gfx940" | "gfx941") {
            return None;
        }
        Some(Self {
            processor: "gfx942".into(),
            ..self.clone()
        })
    }
}

/// Reads the 9 of `gfx90a`, or the 11 of `gfx11-generic`.
fn major_version(processor: &str) -> Option<u8> {
    let name = processor.strip_prefix("gfx")?;
    if !name
        .chars()
        .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
    {
        return None;
    }
    let number = name.split('-').next()?;
    if name.ends_with("-generic") {
        return number.parse().ok();
    }
    // The last two digits are the minor version and the stepping.
    number[..number.len().checked_sub(2)?].parse().ok()
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(':');
        let processor = parts.next().unwrap_or_default();
        let Some(major) = major_version(processor) else {
            bail!("`{text}` is not a target; write it like gfx942 or gfx90a:xnack+");
        };
        let mut features: Vec<String> = parts.map(str::to_owned).collect();
        features.sort();
        for feature in &features {
            if !matches!(feature.strip_suffix(['+', '-']), Some("xnack" | "sramecc")) {
                bail!("`{feature}` is not a target feature: xnack or sramecc, with + or -");
            }
        }
        Ok(Self {
            major,
            processor: processor.to_owned(),
            features,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.clone();
        for feature in &self.features {
            text.push(':');
            text.push_str(feature);
        }
        f.pad(&text)
    }
}

impl TryFrom<String> for Target {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_target_is_read() {
        let from_id = Target::from_id("amdgcn-amd-amdhsa--gfx950:xnack-:sramecc+").unwrap();
        assert_eq!(from_id.to_string(), "gfx950:sramecc+:xnack-");
        assert_eq!(Target::from_isa(&[9, 0, 10]).unwrap().processor(), "gfx90a");
        assert_eq!(Target::from_isa(&[0, 0, 0]), None);
        assert_eq!(
            "gfx11-generic".parse::<Target>().unwrap().family(),
            Family::Gfx11
        );
        for wrong in ["942", "gfx", "gfx9/../x", "gfx942:fast+", "gfxé42"] {
            assert!(wrong.parse::<Target>().is_err(), "{wrong}");
        }
    }
}
