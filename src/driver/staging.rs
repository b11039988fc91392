//! Sets one launch up: a GEMM as Tensile's host would, or any kernel on the user's arguments.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Runnable;
use crate::diagnostic::Diagnostic;
use crate::emulator::{Buffer, Executable, Launch, Memory, Outcome, Writes, fill_arguments};
use crate::gemm::{CaseChoice, SingleCase};
use crate::program::Code;
use crate::rules::running::Findings;
use crate::store::Array;

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
pub enum LaunchChoice {
    Gemm(CaseChoice),
    /// The launch's arguments are still to be filled in.
    Given {
        launch: Launch,
        inputs: Vec<Input>,
    },
}

impl Default for LaunchChoice {
    fn default() -> Self {
        Self::Gemm(CaseChoice::default())
    }
}

pub(super) struct Staged {
    pub launch: Launch,
    pub memory: Memory,
    pub gemm: Option<SingleCase>,
    arrays: Vec<Placed>,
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
        let mut buffer = Buffer::new(name, std::mem::take(&mut array.bytes), Writes::Anywhere);
        buffer.layout = array.layout;
        let address = memory.add(buffer);
        arrays.push(Placed {
            path: path.clone(),
            array,
            address,
        });
        values.push(address.to_le_bytes().to_vec());
    }
    Ok((values, arrays))
}

fn sides([x, y, z]: [u32; 3]) -> String {
    match (y, z) {
        (1, 1) => x.to_string(),
        _ => format!("{x},{y},{z}"),
    }
}

impl Staged {
    pub fn new(
        code: &Code<'_>,
        executable: &Executable<'_>,
        choice: &LaunchChoice,
    ) -> Result<Self> {
        let mut memory = Memory::default();
        let (launch, inputs) = match choice {
            LaunchChoice::Given { launch, inputs } => (launch, inputs),
            LaunchChoice::Gemm(case) => {
                let (launch, gemm) = SingleCase::stage(code, executable, case, &mut memory)?;
                return Ok(Self {
                    launch,
                    memory,
                    gemm: Some(gemm),
                    arrays: Vec::new(),
                });
            }
        };
        let spare = executable.spare_lds();
        ensure!(
            launch.dynamic_lds <= spare,
            "its target has room for only {spare} more bytes of LDS"
        );
        let (values, arrays) = load_inputs(inputs, &mut memory)?;
        let work_items: u32 = launch.block.iter().product();
        if let Some(metadata) = code.metadata {
            let most = metadata.max_threads;
            ensure!(
                most == 0 || u64::from(work_items) <= most,
                "its work-groups have at most {most} work-items, and --block asks for {work_items}"
            );
        }
        let mut launch = launch.clone();
        fill_arguments(&mut launch, code.metadata, &values)?;
        Ok(Self {
            launch,
            memory,
            gemm: None,
            arrays,
        })
    }

    /// The flags that say what is launched.
    pub fn flags(&self) -> String {
        match &self.gemm {
            Some(gemm) => gemm.flags(),
            None => format!(
                "--grid {} --block {}",
                sides(self.launch.grid),
                sides(self.launch.block)
            ),
        }
    }

    pub fn run(&mut self, runnable: &Runnable, executable: &Executable<'_>) -> Outcome {
        runnable
            .pool
            .install(|| self.launch.run(executable, &mut self.memory))
    }

    /// Returns the user's buffers, each with the file that it came from.
    pub fn into_arrays(mut self) -> Vec<(PathBuf, Array)> {
        let mut arrays = Vec::new();
        for mut placed in self.arrays {
            placed.array.bytes = self.memory.take_bytes(placed.address);
            arrays.push((placed.path, placed.array));
        }
        arrays
    }
}

impl Runnable {
    /// What the emulator has found. They are still to be finished.
    pub(super) fn diagnostics_of(&self, code: &Code<'_>, outcome: &Outcome) -> Vec<Diagnostic> {
        let findings = Findings::new(code);
        let faults = outcome
            .findings
            .iter()
            .map(|finding| (finding, findings.of_fault(finding)))
            .collect();
        let mut diagnostics = findings.folded(faults, &self.suppressions());
        diagnostics.extend(outcome.stop.as_ref().map(|stop| findings.of_stop(stop)));
        diagnostics
    }
}
