//! Values that a flag and a settings file spell in the same way.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct CodeObjectVersion(pub u8);

impl Default for CodeObjectVersion {
    fn default() -> Self {
        Self(4)
    }
}

impl FromStr for CodeObjectVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim_start_matches(['V', 'v']) {
            "4" | "default" => Ok(Self(4)),
            "5" => Ok(Self(5)),
            "6" => Ok(Self(6)),
            _ => bail!("the code-object version is 4, 5 or 6, not {text}"),
        }
    }
}

impl TryFrom<toml::Value> for CodeObjectVersion {
    type Error = Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        match value.as_str() {
            Some(text) => text.parse(),
            None => value.to_string().parse(),
        }
    }
}

/// A value of lld's `--build-id=`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct BuildId(String);

impl Default for BuildId {
    fn default() -> Self {
        Self("sha1".into())
    }
}

impl BuildId {
    pub fn is_random(&self) -> bool {
        self.0 == "uuid"
    }
}

impl FromStr for BuildId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_kind = matches!(text, "sha1" | "md5" | "fast" | "uuid" | "none");
        let is_literal = text.strip_prefix("0x").is_some_and(is_hex_bytes);
        if !is_kind && !is_literal {
            bail!(
                "the build-id kind is sha1, md5, fast, uuid, none or 0x and hex bytes, not {text}"
            );
        }
        Ok(Self(text.to_owned()))
    }
}

fn is_hex_bytes(digits: &str) -> bool {
    !digits.is_empty()
        && digits.len().is_multiple_of(2)
        && digits.chars().all(|c| c.is_ascii_hexdigit())
}

impl TryFrom<String> for BuildId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The size of a GEMM: M, N, batch and K.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub [u32; 4]);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Result<Vec<u32>, _> = text.split(',').map(|n| n.trim().parse()).collect();
        if let Ok(numbers) = numbers
            && let Ok(numbers) = <[u32; 4]>::try_from(numbers)
            && !numbers.contains(&0)
        {
            return Ok(Self(numbers));
        }
        bail!("`{text}` is no size; write M,N,BATCH,K, such as 4096,4096,1,4096")
    }
}

impl TryFrom<String> for Size {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
