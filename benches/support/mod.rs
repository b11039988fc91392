//! What the benchmarks share.
#![allow(dead_code, unused_imports, reason = "each benchmark uses a part")]

mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
pub use terminal::Terminal;

pub const WAVEBENCH: &str = env!("CARGO_BIN_EXE_wavebench");

/// The one on the command line, or the demo.
pub fn folder() -> PathBuf {
    let given = std::env::args()
        .skip(1)
        .find(|word| !word.starts_with("--"));
    Path::new(&given.unwrap_or_else(|| "demo".into()))
        .canonicalize()
        .expect("the folder exists")
}

pub fn kernels_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .expect("the folder can be read")
        .flatten()
        .map(|entry| entry.path());
    let mut kernels: Vec<PathBuf> = entries
        .filter(|path| path.extension() == Some("s".as_ref()))
        .collect();
    kernels.sort();
    kernels
}

/// wavebench with its cache and settings in `home`.
pub fn wavebench(home: &Path) -> Command {
    let mut command = Command::new(WAVEBENCH);
    command
        .envs(folders_in(home))
        .env("WAVEBENCH_TOOLCHAIN", "builtin");
    command
}

fn folders_in(home: &Path) -> [(String, PathBuf); 3] {
    ["CACHE", "CONFIG", "STATE"].map(|name| (format!("WAVEBENCH_{name}_DIR"), home.join(name)))
}

/// One of LLVM 22's programs, under Debian's name for it.
pub fn llvm(name: &str) -> Command {
    Command::new(format!("{name}-22"))
}

pub fn output(command: &mut Command) -> Vec<u8> {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&output(command.args(["--format", "json"]))).expect("it prints JSON")
}

pub fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn median_time(runs: usize, mut work: impl FnMut()) -> Duration {
    percentile(
        &mut (0..runs).map(|_| time(&mut work)).collect::<Vec<_>>(),
        50,
    )
}

/// Copies of the kernels of the target that has the most, among those that the built-in toolchain builds.
pub struct Sample {
    pub home: tempfile::TempDir,
    pub folder: PathBuf,
    pub target: String,
    /// Each with its wave size, in name order.
    pub kernels: Vec<(PathBuf, u64)>,
}

impl Sample {
    pub fn of(source: &Path) -> Self {
        let home = tempfile::tempdir().expect("a scratch folder");
        let (listed, folder) = (
            json(wavebench(home.path()).arg("list").arg(source)),
            home.path().join("kernels"),
        );
        let listed = listed["kernels"].as_array().expect("a list");
        let of_target = |target: &'_ str| {
            listed
                .iter()
                .filter(|kernel| kernel["target"] == target)
                .collect::<Vec<_>>()
        };
        let targets = listed.iter().filter_map(|kernel| kernel["target"].as_str());
        let current = targets.filter(|target| !["gfx940", "gfx941"].contains(target));
        let target = current
            .max_by_key(|target| of_target(target).len())
            .expect("a kernel names its target");
        std::fs::create_dir(&folder).expect("a scratch folder");
        let copy = |kernel: &Value| {
            let file = Path::new(kernel["file"].as_str()?);
            let copy = folder.join(file.file_name()?);
            std::fs::write(&copy, std::fs::read(file).ok()?)
                .ok()
                .zip(kernel["wave_size"].as_u64())
                .map(|((), lanes)| (copy, lanes))
        };
        let kernels = of_target(target)
            .into_iter()
            .map(|kernel| copy(kernel).expect("it can be copied"))
            .collect();
        Self {
            home,
            folder,
            target: target.to_owned(),
            kernels,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn wavebench(&self) -> Command {
        wavebench(self.home.path())
    }

    /// Returns the library.
    pub fn build(&self) -> PathBuf {
        output(
            self.wavebench()
                .arg("build")
                .arg(&self.folder)
                .arg("--out")
                .arg(self.path("out")),
        );
        self.path(&format!("out/{0}/TensileLibrary_{0}.co", self.processor()))
    }

    pub fn processor(&self) -> &str {
        self.target.split(':').next().unwrap_or_default()
    }

    pub fn bundle_label(&self) -> String {
        format!("hipv4-amdgcn-amd-amdhsa-unknown-{}", self.processor())
    }
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100).max(1) - 1]
}
