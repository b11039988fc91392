use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A processor with the features that it is built for, such as `gfx950:sramecc+`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target {
    /// First, so that targets sort by generation and not by spelling.
    major: u8,
    processor: String,
    features: Vec<String>,
}

/// Processors that share an instruction set and its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// gfx6 to gfx906, and gfx90c.
    Gcn,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx10,
    Gfx11,
    Gfx12,
    /// gfx1250 and whatever comes later.
    Later,
}

impl Family {
    /// Whether accumulators share one file with the VGPRs, starting at `accum_offset`.
    pub fn has_unified_registers(self) -> bool {
        matches!(self, Self::Gfx90a | Self::Gfx942 | Self::Gfx950)
    }

    /// Whether the three work-item ids come in fields of v0, and not in v0, v1 and v2.
    pub fn packs_work_item_ids(self) -> bool {
        self.has_unified_registers() || self >= Self::Gfx11
    }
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

    /// Tensile's `ISA`. A generic target has none.
    pub fn isa(&self) -> Option<[u32; 3]> {
        let mut digits = self.processor.chars().rev().map(|digit| digit.to_digit(16));
        let (step, minor) = (digits.next()??, digits.next()??);
        Some([self.major.into(), minor, step])
    }

    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// Such as `xnack+`.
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
            (10, _) => Family::Gfx10,
            (11, _) => Family::Gfx11,
            (12, name) if name.starts_with("gfx120") || name == "gfx12-generic" => Family::Gfx12,
            _ => Family::Later,
        }
    }

    /// Whether 16-bit operands are written `v1.l` and `v1.h`, as Tensile asks of the assembler.
    pub fn has_register_halves(&self) -> bool {
        self.family() >= Family::Gfx11
    }

    pub fn addressable_sgprs(&self) -> i64 {
        if self.major >= 10 { 106 } else { 102 }
    }

    /// Whether an operand of several VGPRs must start on an even one.
    pub fn aligns_vgpr_tuples(&self) -> bool {
        self.family().has_unified_registers() || self.family() == Family::Later
    }

    pub fn default_wave_size(&self) -> u32 {
        if self.major >= 10 { 32 } else { 64 }
    }

    /// Bytes of LDS that one work-group can have, where that is known.
    pub fn lds_limit(&self) -> Option<u32> {
        match self.family() {
            Family::Gfx950 => Some(160 << 10),
            Family::Later => (self.processor == "gfx1250").then_some(320 << 10),
            _ => Some(if self.major == 6 { 32 << 10 } else { 64 << 10 }),
        }
    }

    /// The hardware gives a work-group LDS in blocks of so many bytes.
    pub fn lds_block(&self) -> u32 {
        if self.family() == Family::Gfx950 {
            1280
        } else {
            512
        }
    }

    /// Itself, or the successor that it is checked as.
    pub fn as_checked(&self) -> Self {
        self.successor().unwrap_or_else(|| self.clone())
    }

    /// For gfx940 and gfx941, which LLVM 20 was the last to know, the target that took their place.
    pub fn successor(&self) -> Option<Self> {
        matches!(self.processor.as_str(), "gfx940" | "gfx941").then(|| Self {
            processor: "gfx942".into(),
            ..self.clone()
        })
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split(':');
        let processor = parts.next().unwrap_or_default();
        let is_name = |rest: &&str| {
            rest.chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        let major = processor
            .strip_prefix("gfx")
            .filter(is_name)
            .and_then(|rest| {
                let number = rest.split('-').next()?;
                let is_generic = rest.ends_with("-generic");
                number
                    .get(
                        ..if is_generic {
                            number.len()
                        } else {
                            number.len().checked_sub(2)?
                        },
                    )?
                    .parse()
                    .ok()
            });
        let Some(major) = major else {
            return Err(format!(
                "`{text}` is not a target; write it like gfx942 or gfx90a:xnack+"
            ));
        };
        let mut features: Vec<String> = parts.map(str::to_owned).collect();
        features.sort();
        match features
            .iter()
            .find(|f| !matches!(f.strip_suffix(['+', '-']), Some("xnack" | "sramecc")))
        {
            Some(feature) => Err(format!(
                "`{feature}` is not a target feature: xnack or sramecc, with + or -"
            )),
            None => Ok(Self {
                major,
                processor: processor.to_owned(),
                features,
            }),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features: String = self
            .features
            .iter()
            .flat_map(|feature| [":", feature])
            .collect();
        f.pad(&format!("{}{features}", self.processor))
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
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
