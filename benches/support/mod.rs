//! What the benchmarks share.
#![allow(dead_code, unused_imports, reason = "each benchmark uses a part")]

mod sample;
#[path = "../../tests/it/terminal.rs"]
#[allow(clippy::unwrap_used, reason = "it is the tests' harness")]
mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use sample::{Sample, SampleKernel};
use serde_json::Value;
use tempfile::TempDir;
pub use terminal::Terminal;

const SCREEN: (u16, u16) = (200, 60);

/// The folder on the command line, or else the demo.
pub fn folder() -> PathBuf {
    let given = std::env::args()
        .skip(1)
        .find(|word| !word.starts_with("--"));
    let folder = Path::new(given.as_deref().unwrap_or("demo"));
    folder.canonicalize().expect("the folder exists")
}

pub fn kernels_in(folder: &Path) -> Vec<PathBuf> {
    let mut kernels = Vec::new();
    for entry in folder.read_dir().expect("the folder can be read").flatten() {
        if entry.path().extension() == Some("s".as_ref()) {
            kernels.push(entry.path());
        }
    }
    kernels.sort();
    kernels
}

pub fn size_of(file: &Path) -> u64 {
    file.metadata().expect("the file exists").len()
}

pub fn name_of(kernel: &Path) -> String {
    kernel.file_stem().unwrap_or_default().display().to_string()
}

fn with_folders_in(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavebench"));
    command.envs(std::env::vars_os());
    for name in ["CACHE", "CONFIG", "STATE"] {
        command.env(format!("WAVEBENCH_{name}_DIR"), home.join(name));
    }
    command
}

/// The program with its cache and settings in `home`, and with the built-in toolchain.
pub fn wavebench(home: &Path) -> Command {
    let mut command = with_folders_in(home);
    command.env("WAVEBENCH_TOOLCHAIN", "builtin");
    command
}

pub fn scratch_folder() -> TempDir {
    tempfile::tempdir().expect("a scratch folder")
}

/// Starts the workbench with its cache and settings in `home`, and waits for its first frame.
pub fn workbench(home: &Path, folder: &Path, flags: &[&str]) -> Terminal {
    let terminal = Terminal::spawn(with_folders_in(home).arg(folder).args(flags), SCREEN);
    terminal.until_shown("Kernels");
    terminal
}

/// One of LLVM 22's programs, under Debian's name for it.
pub fn llvm(name: &str) -> Command {
    Command::new(format!("{name}-22"))
}

pub fn output(command: &mut Command) -> Vec<u8> {
    let program = command.get_program().to_owned();
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program:?} failed:\n{errors}");
    output.stdout
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&output(command.args(["--format", "json"]))).expect("it prints JSON")
}

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn median_time<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    let mut times: Vec<Duration> = (0..runs).map(|_| time(&mut work)).collect();
    percentile(&mut times, 50)
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    let rank = (times.len() * percent).div_ceil(100).max(1);
    times[rank - 1]
}
