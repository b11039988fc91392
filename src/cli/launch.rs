//! The flags that say what to launch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::driver::{Input, LaunchChoice};
use crate::emulator::{DEFAULT_INSTRUCTION_LIMIT, Launch, NarrowFloat, Rounding};
use crate::gemm::{CaseChoice, Group, Override};

/// A launch of any kernel. `emulate` requires the grid.
#[derive(clap::Args)]
pub struct Given {
    /// A kernel's source, or a built file
    pub file: PathBuf,
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The number of work-groups
    #[arg(long, value_name = "X[,Y,Z]", value_parser = grid, requires = "block")]
    grid: Option<[u32; 3]>,
    /// The number of work-items in a work-group
    #[arg(long, value_name = "X[,Y,Z]", value_parser = block, requires = "grid")]
    block: Option<[u32; 3]>,
    /// The next argument: FILE.npy for a buffer, or a value such as i32:5, u64:7 or f32:1.5
    #[arg(long = "arg", value_name = "VALUE", value_parser = input, requires = "grid")]
    pub inputs: Vec<Input>,
    /// LDS for each work-group beyond the descriptor's
    #[arg(long, value_name = "BYTES", default_value_t = 0, requires = "grid")]
    dynamic_lds: u32,
    /// Stop a work-group after this many instructions
    #[arg(long, value_name = "N", default_value_t = DEFAULT_INSTRUCTION_LIMIT, requires = "grid")]
    max_instructions: u64,
}

impl Given {
    pub fn choice(&self, sanitizes: bool) -> Option<LaunchChoice> {
        let mut launch = Launch::new(self.grid?, self.block?, Vec::new());
        launch.sanitizes = sanitizes;
        launch.dynamic_lds = self.dynamic_lds;
        launch.instruction_limit = self.max_instructions;
        Some(LaunchChoice::Given {
            launch,
            inputs: self.inputs.clone(),
        })
    }
}

/// A launch as `emulate` or as `test` takes it.
#[derive(clap::Args)]
pub struct Either {
    #[command(flatten)]
    pub given: Given,
    /// Launch a GEMM at this size; + joins the GEMMs of a group
    #[arg(long, value_name = "M,N,BATCH,K", conflicts_with = "grid")]
    size: Option<Group>,
    /// Fix a key of the config or a choice of the caller, such as StaggerU=0 or Activation=gelu
    #[arg(long = "set", value_name = "KEY=VALUE", conflicts_with = "grid")]
    overrides: Vec<Override>,
    // This is taken so that a line of `test` or `emulate` can be pasted.
    #[arg(long, hide = true)]
    no_sanitize: bool,
}

impl Either {
    /// There is none if no flag says anything about the launch.
    pub fn choice(&self) -> Option<LaunchChoice> {
        let case = CaseChoice {
            size: self.size.clone(),
            overrides: self.overrides.clone(),
        };
        if case == CaseChoice::default() {
            return self.given.choice(true);
        }
        Some(LaunchChoice::Gemm(case))
    }
}

fn sides(text: &str) -> Result<[u32; 3]> {
    let mut sides = [1; 3];
    let given: Vec<&str> = text.split(',').collect();
    if given.len() > sides.len() {
        bail!("it has at most three sides");
    }
    for (side, text) in sides.iter_mut().zip(given) {
        *side = text
            .trim()
            .parse()
            .ok()
            .filter(|&length| length > 0)
            .context("each side is a whole number from 1 up")?;
    }
    Ok(sides)
}

fn grid(text: &str) -> Result<[u32; 3]> {
    let sides = sides(text)?;
    if sides.into_iter().fold(1, u32::saturating_mul) > Launch::MAX_WORK_GROUPS {
        bail!(
            "a launch on the CPU has at most {} work-groups",
            Launch::MAX_WORK_GROUPS
        );
    }
    Ok(sides)
}

fn block(text: &str) -> Result<[u32; 3]> {
    let sides = sides(text)?;
    if sides.into_iter().fold(1, u32::saturating_mul) > Launch::MAX_WORK_ITEMS {
        bail!(
            "a work-group has at most {} work-items",
            Launch::MAX_WORK_ITEMS
        );
    }
    Ok(sides)
}

fn input(text: &str) -> Result<Input> {
    const TYPES: &str = "i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32 or f64";
    if Path::new(text)
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
    {
        return Ok(Input::Buffer(text.into()));
    }
    let (kind, value) = text.split_once(':').context(format!(
        "write FILE.npy, or a value like i32:5 with the type {TYPES}"
    ))?;
    let float = || {
        value
            .parse::<f64>()
            .ok()
            .with_context(|| format!("{value} is no number"))
    };
    let narrow = |format: NarrowFloat| {
        let bits = format.encode(float()?, Rounding::Nearest);
        anyhow::Ok(bits.to_le_bytes()[..2].to_vec())
    };
    Ok(Input::Bytes(match kind {
        "f64" => float()?.to_le_bytes().to_vec(),
        "f32" => (float()? as f32).to_le_bytes().to_vec(),
        "f16" => narrow(NarrowFloat::HALF)?,
        "bf16" => narrow(NarrowFloat::BRAIN)?,
        "i8" | "i16" | "i32" | "i64" | "u8" | "u16" | "u32" | "u64" => {
            integer(kind, value).context(format!("{value} is no {kind}"))?
        }
        _ => bail!("the type is {TYPES}"),
    }))
}

fn integer(kind: &str, text: &str) -> Option<Vec<u8>> {
    let bits: u32 = kind[1..].parse().ok()?;
    let value = match text.strip_prefix("0x") {
        Some(hex) => i128::from_str_radix(hex, 16).ok()?,
        None => text.parse().ok()?,
    };
    let least = if kind.starts_with('i') {
        -(1 << (bits - 1))
    } else {
        0
    };
    (least..least + (1 << bits))
        .contains(&value)
        .then(|| value.to_le_bytes()[..bits as usize / 8].to_vec())
}
