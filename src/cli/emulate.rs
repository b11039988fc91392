use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::arguments::Tools;
use super::findings::{Format, print_findings};
use super::{Status, tell};
use crate::diagnostic::Tally;
use crate::driver::{Emulation, Input};
use crate::emulator::{DEFAULT_INSTRUCTION_LIMIT, Launch, NarrowFloat, Rounding, Stop};
use crate::report;
use crate::settings::Layer;
use crate::store::Array;
use crate::text::count;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel's source, or a built file
    file: PathBuf,
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-groups
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sides)]
    grid: [u32; 3],
    /// The number of work-items in a work-group
    #[arg(long, value_name = "X[,Y,Z]", value_parser = block)]
    block: [u32; 3],
    /// The next argument: FILE.npy for a buffer, or a value such as i32:5, u64:7 or f32:1.5
    #[arg(long = "arg", value_name = "VALUE", value_parser = input)]
    inputs: Vec<Input>,
    /// Write each buffer to DIR under its file's name, as the kernel leaves it
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// LDS for each work-group beyond the descriptor's
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Stop a work-group after this many instructions
    #[arg(long, value_name = "N", default_value_t = DEFAULT_INSTRUCTION_LIMIT)]
    max_instructions: u64,
    /// Look only for accesses outside the buffers, which is faster
    #[arg(long)]
    no_sanitize: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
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

/// Makes sure before the run that each buffer has a file of its own to go to.
fn check_saving(folder: &Path, inputs: &[Input]) -> Result<()> {
    let paths: Vec<&PathBuf> = inputs.iter().filter_map(Input::path).collect();
    for path in &paths {
        let has_namesake = paths
            .iter()
            .any(|other| other != path && other.file_name() == path.file_name());
        ensure!(
            !has_namesake,
            "two buffers have the name of {}, so --save cannot keep both",
            path.display()
        );
        let saved = folder
            .join(path.file_name().unwrap_or_default())
            .canonicalize()
            .ok();
        let is_input =
            saved.is_some() && paths.iter().any(|input| input.canonicalize().ok() == saved);
        ensure!(
            !is_input,
            "--save would replace the input {}; name another folder",
            path.display()
        );
    }
    Ok(())
}

fn save(folder: &Path, arrays: &[(PathBuf, Array)]) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (input, array) in arrays {
        let path = folder.join(input.file_name().unwrap_or_default());
        array
            .write(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    if let Some(folder) = &arguments.save {
        check_saving(folder, &arguments.inputs)?;
    }
    let workspace = arguments
        .tools
        .open(vec![arguments.file.clone()], Layer::default())
        .await?;
    let mut launch = Launch::new(arguments.grid, arguments.block, Vec::new());
    launch.sanitizes = !arguments.no_sanitize;
    launch.dynamic_lds = arguments.dynamic_lds;
    launch.instruction_limit = arguments.max_instructions;
    let emulation = Emulation {
        kernel: arguments.kernel,
        launch,
        inputs: arguments.inputs,
    };
    let emulated = workspace.driver.emulate(&arguments.file, emulation).await?;

    let tally = Tally::of(&emulated.diagnostics);
    let is_not_run = emulated.stop.as_ref().is_some_and(Stop::is_not_run);
    let (word, status) = match emulated.stop {
        _ if tally.errors > 0 => ("fail", Status::Findings),
        _ if is_not_run => ("not-run", Status::Failure),
        Some(_) => ("fail", Status::Findings),
        None => ("pass", Status::Clean),
    };
    if let Some(folder) = arguments.save
        && emulated.stop.is_none()
    {
        save(&folder, &emulated.arrays)?;
    }
    let fields = || {
        json!({
            "name": emulated.name,
            "target": emulated.target,
            "status": word,
            "instructions": emulated.instructions,
            "diagnostics": report::json(&emulated.diagnostics),
            "summary": tally,
        })
    };
    print_findings(arguments.format, &emulated.diagnostics, fields)?;
    if arguments.format.has_summary() {
        let ending = if emulated.stop.is_some() {
            "stopped after"
        } else {
            "ran"
        };
        tell(&format!(
            "{} {ending} {} on the CPU: {tally}",
            emulated.name,
            count(emulated.instructions as usize, "instruction")
        ));
    }
    Ok(status)
}
