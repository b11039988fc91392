//! Runs one kernel of a source or a built file in the emulator, on arguments that the user gives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::ThreadPool;

use super::prebuilt::{move_to_built_file, stand_in};
use super::test::CancelOnDrop;
use super::{Driver, is_built};
use crate::diagnostic::{self, Diagnostic};
use crate::emulator::{Buffer, Executable, Launch, Memory, Stop, Writes, fill_arguments};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::program::{Code, Decoded, Subject};
use crate::rules::policy::{self, Suppressions};
use crate::rules::running::Findings;
use crate::store::Array;
use crate::text::{did_you_mean, join_or, nearest_name};

#[derive(Clone)]
pub enum Input {
    /// The path names the buffer. Arguments with the same path share one.
    Buffer(PathBuf),
    Bytes(Vec<u8>),
}

impl Input {
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Buffer(path) => Some(path),
            Self::Bytes(_) => None,
        }
    }
}

pub struct Emulation {
    pub kernel: Option<String>,
    /// Its arguments are still to be filled in.
    pub launch: Launch,
    pub inputs: Vec<Input>,
}

pub struct Emulated {
    pub name: String,
    pub target: Target,
    pub instructions: u64,
    pub diagnostics: Vec<Diagnostic>,
    /// This is set if the launch ended early.
    pub stop: Option<Stop>,
    /// The buffers as the kernel left them, each with the file that it came from.
    pub arrays: Vec<(PathBuf, Array)>,
}

/// Returns the index of the kernel to run.
fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else {
        ensure!(
            !names.is_empty(),
            "it has no kernel with a descriptor and code"
        );
        let more = if names.len() > 3 {
            ", or one of the others that `wavebench inspect` lists"
        } else {
            ""
        };
        ensure!(
            names.len() == 1,
            "it has {} kernels; pass --kernel with {}{more}",
            names.len(),
            join_or(names.iter().take(3))
        );
        return Ok(0);
    };
    match names.iter().position(|&name| name == wanted) {
        Some(index) => Ok(index),
        None => bail!(
            "it has no kernel {wanted}{}",
            did_you_mean(nearest_name(wanted, names.iter().copied()))
        ),
    }
}

/// An array whose bytes have moved into the emulator's memory.
struct Placed {
    path: PathBuf,
    array: Array,
    address: u64,
}

/// Puts the inputs into memory. Returns the arguments' values, and the arrays among them.
fn load_inputs(inputs: &[Input], memory: &mut Memory) -> Result<(Vec<Vec<u8>>, Vec<Placed>)> {
    ensure!(
        inputs.len() < Memory::MAX_BUFFERS,
        "a launch takes fewer than {} arguments",
        Memory::MAX_BUFFERS
    );
    let mut arrays: Vec<Placed> = Vec::new();
    let mut values = Vec::new();
    for input in inputs {
        let path = match input {
            Input::Bytes(bytes) => {
                values.push(bytes.clone());
                continue;
            }
            Input::Buffer(path) => path,
        };
        if let Some(known) = arrays.iter().find(|known| known.path == *path) {
            values.push(known.address.to_le_bytes().to_vec());
            continue;
        }
        let mut array =
            Array::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let address = memory.add(Buffer::new(
            name,
            std::mem::take(&mut array.bytes),
            Writes::Anywhere,
        ));
        arrays.push(Placed {
            path: path.clone(),
            array,
            address,
        });
        values.push(address.to_le_bytes().to_vec());
    }
    Ok((values, arrays))
}

fn run(
    subject: &Subject<'_>,
    decoded: &Decoded,
    index: usize,
    mut emulation: Emulation,
    pool: &ThreadPool,
    suppressions: &Suppressions,
) -> Result<Emulated> {
    let entry = &decoded.object.entries[index];
    let executable = Executable::new(decoded, entry, subject.target)?;
    let code = Code::new(subject, entry).context("it has no code")?;
    let launch = &mut emulation.launch;
    let spare = executable.spare_lds();
    ensure!(
        launch.dynamic_lds <= spare,
        "its target has room for only {spare} more bytes of LDS"
    );
    let mut memory = Memory::default();
    let (values, arrays) = load_inputs(&emulation.inputs, &mut memory)?;
    let work_items: u32 = launch.block.iter().product();
    if let Some(metadata) = code.metadata {
        let most = metadata.max_threads;
        ensure!(
            most == 0 || u64::from(work_items) <= most,
            "its work-groups have at most {most} work-items, and --block asks for {work_items}"
        );
    }
    fill_arguments(launch, code.metadata, &values)?;
    let outcome = pool.install(|| launch.run(&executable, &mut memory));

    let findings = Findings::new(&code);
    let faults = outcome
        .findings
        .iter()
        .map(|finding| (finding, findings.of_fault(finding)))
        .collect();
    let mut diagnostics = findings.folded(faults, suppressions);
    diagnostics.extend(outcome.stop.as_ref().map(|stop| findings.of_stop(stop)));
    let mut results = Vec::new();
    for Placed {
        path,
        mut array,
        address,
    } in arrays
    {
        array.bytes = memory.take_bytes(address);
        results.push((path, array));
    }
    Ok(Emulated {
        name: entry.name.clone(),
        target: subject.target.clone(),
        instructions: outcome.instructions(),
        diagnostics,
        stop: outcome.stop,
        arrays: results,
    })
}

impl Driver {
    pub async fn emulate(
        self: &Arc<Self>,
        path: &Path,
        mut emulation: Emulation,
    ) -> Result<Emulated> {
        let cancel = CancelOnDrop::default();
        emulation.launch.cancel = cancel.0.clone();
        let emulated = if is_built(path) {
            self.emulate_built(path, emulation).await
        } else {
            self.emulate_source(path, emulation).await
        };
        let mut emulated = emulated.with_context(|| format!("cannot run {}", path.display()))?;
        diagnostic::sort(&mut emulated.diagnostics);
        Ok(emulated)
    }

    async fn emulate_source(
        self: &Arc<Self>,
        path: &Path,
        emulation: Emulation,
    ) -> Result<Emulated> {
        let loaded = self.load(path).await;
        ensure!(
            !loaded.is_deselected(),
            "it is for none of the targets of --arch"
        );
        let (decoded, loaded) = self.decode_kernel(&loaded).await?;
        let target = loaded.first_target()?.as_checked();
        let pool = self.emulator_pool()?;
        blocking(move || {
            let names: Vec<&str> = decoded
                .object
                .entries
                .iter()
                .map(|entry| entry.name.as_str())
                .collect();
            let index = choose(&names, emulation.kernel.as_deref())?;
            let mut emulated = run(
                &loaded.subject(&target, &decoded),
                &decoded,
                index,
                emulation,
                &pool,
                &loaded.suppressions,
            )?;
            loaded.apply_policy(&mut emulated.diagnostics);
            Ok(emulated)
        })
        .await
    }

    async fn emulate_built(
        self: &Arc<Self>,
        path: &Path,
        emulation: Emulation,
    ) -> Result<Emulated> {
        let inspection = self.inspect(path).await?;
        let settings = self.settings_for(path);
        let mut kernels = Vec::new();
        for part in inspection.root.all() {
            let Some(kernel) = part.kernel() else {
                continue;
            };
            let is_for = |wanted: &Target| {
                kernel
                    .target()
                    .is_some_and(|own| own.processor() == wanted.processor())
            };
            if settings.arch.is_empty() || settings.arch.iter().any(is_for) {
                kernels.push((kernel.clone(), inspection.location_of(part)));
            }
        }
        let names: Vec<&str> = kernels.iter().map(|(kernel, _)| kernel.name()).collect();
        let index = choose(&names, emulation.kernel.as_deref())?;
        let (kernel, location) = kernels.swap_remove(index);
        let target = kernel
            .target()
            .context("its processor is not known")?
            .as_checked();
        let decoded = self.decode_whole(&kernel).await?;
        let pool = self.emulator_pool()?;
        blocking(move || {
            let stand_in = stand_in(&kernel);
            let subject = Subject::new(&stand_in, &[], None, &target, &decoded);
            let no_suppressions = Suppressions::default();
            let mut emulated = run(&subject, &decoded, 0, emulation, &pool, &no_suppressions)?;
            move_to_built_file(&mut emulated.diagnostics, &location);
            policy::apply(&mut emulated.diagnostics, &settings.rules, &no_suppressions);
            Ok(emulated)
        })
        .await
    }
}
