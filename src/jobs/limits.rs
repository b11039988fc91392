//! What one run of an assembler or a disassembler may use. A few lines of macros can ask for anything.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::Exit;
use super::process::{NOT_STARTED, not_started};
use crate::text::byte_size;

pub const LIMITED_ARGUMENT: &str = "__limited";
/// The largest real object has 0.6 MB.
const OUTPUT_BYTES: u64 = 64 << 20;
const LEAST_MEMORY: u64 = 1 << 30;
const MEMORY_PER_INPUT_BYTE: u64 = 64;
/// A tool that hangs uses no CPU. A busy machine must not be taken for that.
const PATIENCE: u32 = 6;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    cpu_seconds: u64,
    memory: u64,
}

impl Limits {
    /// The slowest real kernel takes a sixth of a second for each megabyte.
    pub const DEFAULT_SECONDS: u32 = 10;

    pub fn new(seconds: u32, input_bytes: usize) -> Self {
        let input = input_bytes as u64;
        Self {
            cpu_seconds: u64::from(seconds) + (input >> 20),
            memory: LEAST_MEMORY + MEMORY_PER_INPUT_BYTE * (input >> 20 << 20),
        }
    }

    pub fn waiting_time(self) -> Duration {
        PATIENCE * Duration::from_secs(self.cpu_seconds)
    }

    /// The words before a tool that is to run within these. Setting them between fork and exec would copy the
    /// workbench's page tables for each run, which holds up its keys.
    pub(super) fn launcher(self) -> io::Result<Vec<OsString>> {
        Ok(vec![
            super::own_program()?.into(),
            LIMITED_ARGUMENT.into(),
            serde_json::to_string(&self)?.into(),
        ])
    }

    /// For this process, from now on.
    pub fn impose(self) -> io::Result<()> {
        let used = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime)
            .tv_sec
            .unsigned_abs()
            + 1;
        let limits = [
            (Resource::Cpu, used + self.cpu_seconds),
            (Resource::Data, self.memory),
            (Resource::Fsize, OUTPUT_BYTES),
            (Resource::Core, 0),
        ];
        for (resource, limit) in limits {
            let maximum = getrlimit(resource).maximum;
            setrlimit(
                resource,
                Rlimit {
                    current: Some(limit.min(maximum.unwrap_or(limit))),
                    maximum,
                },
            )?;
        }
        Ok(())
    }

    /// Names the limit at which a tool ended, if it did.
    pub fn explain(self, exit: Exit, output: &str) -> Exit {
        // The last is what a worker says to a bad_alloc.
        const OUT_OF_MEMORY: [&str; 4] = [
            "LLVM ERROR: out of memory",
            "memory allocation of",
            "'std::bad_alloc'",
            "catch foreign exceptions",
        ];
        let is_by = |signal: Signal| exit == Exit::by_signal(signal.as_raw());
        match exit {
            Exit::Success => exit,
            _ if output.starts_with(NOT_STARTED) => Exit::Broken(output.trim_end().to_owned()),
            _ if is_by(Signal::XCPU) => passed(&format!(
                "{} s of CPU time (--time-limit)",
                self.cpu_seconds
            )),
            _ if is_by(Signal::XFSZ) => passed(&format!("{} of output", byte_size(OUTPUT_BYTES))),
            _ if OUT_OF_MEMORY.iter().any(|words| output.contains(words)) => {
                passed(&format!("{} of memory", byte_size(self.memory)))
            }
            _ if output.contains("has overflowed its stack") => Exit::Broken(
                "it ran out of stack; an expression or a chain of symbols may be too deep".into(),
            ),
            _ => exit,
        }
    }

    pub fn allows_output(bytes: usize) -> bool {
        bytes as u64 <= OUTPUT_BYTES
    }
}

/// Becomes `program`, or returns why it cannot.
pub fn serve_as_limited(limits: &OsStr, program: &OsStr, arguments: &[OsString]) -> String {
    let imposed = serde_json::from_slice(limits.as_encoded_bytes())
        .map_err(io::Error::from)
        .and_then(Limits::impose);
    not_started(
        program,
        &imposed
            .err()
            .unwrap_or_else(|| std::process::Command::new(program).args(arguments).exec()),
    )
}

fn passed(limit: &str) -> Exit {
    Exit::Broken(format!(
        "it passed the limit of {limit}; a macro, a .rept or a .fill may expand too far"
    ))
}
