//! What one run of an assembler or a disassembler may use. A few lines of macros can ask for
//! anything.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::exit::{NOT_STARTED, not_started};
use super::{Breakdown, Exit};
use crate::text::byte_size;

pub const LIMITED_ARGUMENT: &str = "__limited";
/// The largest real object has 0.6 MB.
const OUTPUT_BYTES: u64 = 64 << 20;
const LEAST_MEMORY: u64 = 1 << 30;
const MEMORY_PER_INPUT_BYTE: u64 = 64;
/// A tool that hangs uses no CPU, so it is stopped after this multiple of its CPU time. The factor
/// keeps a busy machine from being taken for a hang.
const PATIENCE: u32 = 6;
/// What tools print when they run out of memory. The last is what a worker says to a bad_alloc.
const OUT_OF_MEMORY: [&str; 4] = [
    "LLVM ERROR: out of memory",
    "memory allocation of",
    "'std::bad_alloc'",
    "catch foreign exceptions",
];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    cpu_seconds: u64,
    memory: u64,
}

impl Limits {
    /// The slowest real kernel takes a sixth of a second for each megabyte.
    pub const DEFAULT_SECONDS: u32 = 10;

    pub fn new(seconds: u32, input_bytes: usize) -> Self {
        let mebibytes = input_bytes as u64 >> 20;
        Self {
            cpu_seconds: u64::from(seconds) + mebibytes,
            memory: LEAST_MEMORY + MEMORY_PER_INPUT_BYTE * (mebibytes << 20),
        }
    }

    pub fn waiting_time(self) -> Duration {
        PATIENCE * Duration::from_secs(self.cpu_seconds)
    }

    /// The words to put before a tool so that it runs within these limits. Setting them between
    /// fork and exec would copy the workbench's page tables for each run, which holds up its keys.
    pub(super) fn launcher(self) -> io::Result<Vec<OsString>> {
        Ok(vec![
            super::own_program()?.into(),
            LIMITED_ARGUMENT.into(),
            serde_json::to_string(&self)?.into(),
        ])
    }

    /// Limits this process from now on.
    pub fn impose(self) -> io::Result<()> {
        let used = clock_gettime(ClockId::ProcessCPUTime).tv_sec.unsigned_abs() + 1;
        let limits = [
            (Resource::Cpu, used + self.cpu_seconds),
            (Resource::Data, self.memory),
            (Resource::Fsize, OUTPUT_BYTES),
            (Resource::Core, 0),
        ];
        for (resource, limit) in limits {
            let maximum = getrlimit(resource).maximum;
            let current = Some(limit.min(maximum.unwrap_or(limit)));
            setrlimit(resource, Rlimit { current, maximum })?;
        }
        Ok(())
    }

    /// Names the limit at which a tool ended, if it did. Some causes show only in its `output`.
    pub fn explain(self, exit: Exit, output: &str) -> Exit {
        if exit == Exit::Success {
            return exit;
        }
        if output.starts_with(NOT_STARTED) {
            return Exit::broken(output.trim_end());
        }
        let ended_by = |signal: Signal| exit == Exit::Broken(Breakdown::Signal(signal.as_raw()));
        if ended_by(Signal::XCPU) {
            return over_limit(&format!(
                "{} s of CPU time (--time-limit)",
                self.cpu_seconds
            ));
        }
        if ended_by(Signal::XFSZ) {
            return over_limit(&format!("{} of output", byte_size(OUTPUT_BYTES)));
        }
        if OUT_OF_MEMORY.iter().any(|words| output.contains(words)) {
            return over_limit(&format!("{} of memory", byte_size(self.memory)));
        }
        if output.contains("has overflowed its stack") {
            return Exit::broken(
                "it ran out of stack; an expression or a chain of symbols may be too deep",
            );
        }
        exit
    }

    pub fn allows_output(bytes: usize) -> bool {
        bytes as u64 <= OUTPUT_BYTES
    }
}

/// Replaces this process with `program`, or returns why it cannot.
pub fn serve_as_limited(limits: &OsStr, program: &OsStr, arguments: &[OsString]) -> String {
    let error = match impose_from_json(limits) {
        Ok(()) => std::process::Command::new(program).args(arguments).exec(),
        Err(error) => error,
    };
    not_started(program, &error)
}

fn impose_from_json(limits: &OsStr) -> io::Result<()> {
    let limits: Limits = serde_json::from_slice(limits.as_encoded_bytes())?;
    limits.impose()
}

fn over_limit(limit: &str) -> Exit {
    Exit::broken(format!(
        "it passed the limit of {limit}; a macro, a .rept or a .fill may expand too far"
    ))
}
