//! What a new kernel is asked to compute, by flags or by its name.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::gemm::name;

#[derive(Clone, Debug, Default)]
pub struct Wish {
    pub is_minimal: bool,
    /// These are Tensile's letters for the inputs, the result and the sums, such as `HHS`.
    pub types: Option<String>,
    pub transposes: Option<[bool; 2]>,
    pub tile: Option<[u64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gemm {
    pub types: String,
    pub transposes: [bool; 2],
    pub tile: [u64; 3],
}

impl fmt::Display for Gemm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = self
            .transposes
            .map(|is_transposed| if is_transposed { 'T' } else { 'N' });
        let [m, n, k] = self.tile;
        write!(
            f,
            "--types {} --transposes {a}{b} --tile {m}x{n}x{k}",
            self.types
        )
    }
}

pub fn parse_transposes(text: &str) -> Result<[bool; 2]> {
    Ok(match text.to_ascii_uppercase().as_str() {
        "NN" => [false, false],
        "NT" => [false, true],
        "TN" => [true, false],
        "TT" => [true, true],
        _ => bail!("write NN, NT, TN or TT"),
    })
}

pub fn parse_tile(text: &str) -> Result<[u64; 3]> {
    name::tile(&format!("_MT{text}")).context("write it like 128x64x32")
}

fn types_in(kernel_name: &str) -> Option<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^(?:[FB]8N?|I8|[SDHB])(?:[FB]8N?|I8|[SDHBI])[SDHI]$").expect("it is valid")
    });
    let Some(named) = name::problem(kernel_name) else {
        return kernel_name
            .split('_')
            .find(|word| WORD.is_match(word))
            .map(str::to_owned);
    };
    let types = named.types;
    let letters = format!("{}{}{}", types.multiplied, types.result, types.compute);
    if types.inputs.iter().all(|input| *input == types.multiplied) {
        return Some(letters);
    }
    Some(format!("{}_{letters}", types.inputs.concat()))
}

fn transposes_in(kernel_name: &str) -> Option<[bool; 2]> {
    let has = |word| kernel_name.split('_').any(|own| own == word);
    let side = |plain, transposed| (has(plain) || has(transposed)).then(|| has(transposed));
    Some([side("Ailk", "Alik")?, side("Bljk", "Bjlk")?])
}

fn agreed<T: PartialEq + Clone>(
    flag: &str,
    given: &Option<T>,
    named: Option<T>,
) -> Result<Option<T>> {
    let contradicts = given.is_some() && named.is_some() && *given != named;
    ensure!(!contradicts, "{flag} contradicts the name");
    Ok(given.clone().or(named))
}

impl Wish {
    pub(super) fn with_name(&self, kernel_name: &str) -> Result<Self> {
        let types = self.types.as_deref().map(str::to_ascii_uppercase);
        Ok(Self {
            is_minimal: self.is_minimal,
            types: agreed("--types", &types, types_in(kernel_name))?,
            transposes: agreed("--transposes", &self.transposes, transposes_in(kernel_name))?,
            tile: agreed("--tile", &self.tile, name::tile(&format!("_{kernel_name}")))?,
        })
    }

    pub(super) fn names_a_gemm(&self) -> bool {
        self.types.is_some() || self.transposes.is_some() || self.tile.is_some()
    }

    pub(super) fn gemm(&self) -> Option<Gemm> {
        Some(Gemm {
            types: self.types.clone()?,
            transposes: self.transposes?,
            tile: self.tile?,
        })
    }

    pub(super) fn gemm_over(&self, default: &Gemm) -> Gemm {
        Gemm {
            types: self.types.clone().unwrap_or(default.types.clone()),
            transposes: self.transposes.unwrap_or(default.transposes),
            tile: self.tile.unwrap_or(default.tile),
        }
    }
}
