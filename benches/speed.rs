//! `cargo bench --bench speed -- FOLDER` times `build`, `check` and `test` beside Tensile's three
//! commands with clang 22, on every core. The runs take turns, so that a change in the machine's
//! load falls on all of them.

mod support;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use support::{Sample, SampleKernel, llvm, median_time, output, percentile, size_of, time};

const ROUNDS: usize = 5;
/// A run that finds all in the cache is short, so the median of so many counts.
const CACHED_RUNS: usize = 5;
const TRIPLE: &str = "--target=amdgcn-amd-amdhsa";

/// Each list has one time for each round in which its work is done.
#[derive(Default)]
struct Times {
    baseline: Vec<Duration>,
    cold_build: Vec<Duration>,
    cached_build: Vec<Duration>,
    build_after_edit: Vec<Duration>,
    cold_check: Vec<Duration>,
    cached_check: Vec<Duration>,
    cold_test: Vec<Duration>,
    cached_test: Vec<Duration>,
}

fn object_of(kernel: &SampleKernel) -> PathBuf {
    kernel.path.with_extension("o")
}

fn assemble(sample: &Sample, kernel: &SampleKernel) {
    let mut clang = llvm("clang");
    clang.args(["-x", "assembler", TRIPLE, "-mcode-object-version=4", "-c"]);
    clang.arg(format!("-mcpu={}", sample.target));
    let processor = sample.processor();
    let is_gfx11_or_later = processor.len() == "gfx1100".len() && !processor.starts_with("gfx10");
    if is_gfx11_or_later {
        clang.args(["-Xclangas", "-target-feature", "-Xclangas", "+real-true16"]);
    }
    clang.arg(if kernel.wave_size == 64 {
        "-mwavefrontsize64"
    } else {
        "-mno-wavefrontsize64"
    });
    output(clang.arg(&kernel.path).arg("-o").arg(object_of(kernel)));
}

fn assemble_on_every_core(sample: &Sample) {
    let next = AtomicUsize::new(0);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                while let Some(kernel) = sample.kernels.get(next.fetch_add(1, Ordering::Relaxed)) {
                    assemble(sample, kernel);
                }
            });
        }
    });
}

fn link(sample: &Sample, linked: &Path) {
    let mut clang = llvm("clang");
    clang.args([TRIPLE, "-Xlinker", "--build-id=sha1"]);
    clang.args(sample.kernels.iter().map(object_of));
    output(clang.arg("-o").arg(linked));
}

fn bundle(sample: &Sample, linked: &Path) {
    let mut bundler = llvm("clang-offload-bundler");
    bundler.args([
        "--compress",
        "--type=o",
        "--bundle-align=4096",
        "--input=/dev/null",
    ]);
    bundler.arg(format!(
        "--targets=host-x86_64-unknown-linux-gnu,{}",
        sample.bundle_label()
    ));
    bundler.arg("--input").arg(linked);
    output(bundler.arg("--output").arg(sample.path("bundle.co")));
}

fn build_as_tensile_does(sample: &Sample) {
    let linked = sample.path("raw.co");
    assemble_on_every_core(sample);
    link(sample, &linked);
    bundle(sample, &linked);
}

/// Adds an instruction to the kernel of median size, so that the library must be made again too.
fn edit(sample: &Sample, round: usize) {
    let mut by_size: Vec<&Path> = sample
        .kernels
        .iter()
        .map(|kernel| kernel.path.as_path())
        .collect();
    by_size.sort_by_key(|path| size_of(path));
    let median = by_size[by_size.len() / 2];
    let mut file = std::fs::File::options()
        .append(true)
        .open(median)
        .expect("it is a copy");
    writeln!(file, "\n.text\ns_nop {round}").expect("it is a copy");
}

fn main() {
    let sample = Sample::of(&support::folder());
    let build = || sample.build();
    let check = || output(sample.wavebench().arg("check").arg(&sample.folder));
    // A kernel that fails is part of the work, so the status may be 1.
    let test = || {
        let ran = sample.wavebench().arg("test").arg(&sample.folder).output();
        assert!(matches!(ran.expect("it starts").status.code(), Some(0 | 1)));
    };
    let mut times = Times::default();
    for round in 0..ROUNDS {
        times.baseline.push(time(|| build_as_tensile_does(&sample)));
        sample.empty_the_cache();
        times.cold_check.push(time(check));
        times.cached_check.push(median_time(CACHED_RUNS, check));
        // It takes longer than all the other rounds together.
        if round == 0 {
            sample.empty_the_cache();
            times.cold_test.push(time(test));
            times.cached_test.push(median_time(CACHED_RUNS, test));
        }
        sample.empty_the_cache();
        times.cold_build.push(time(build));
        times.cached_build.push(median_time(CACHED_RUNS, build));
        edit(&sample, round);
        times.build_after_edit.push(time(build));
    }

    println!("{} kernels for {}", sample.kernels.len(), sample.target);
    let baseline = percentile(&mut times.baseline, 50);
    let rows = [
        ("the baseline", times.baseline),
        ("build, empty cache", times.cold_build),
        ("build, nothing changed", times.cached_build),
        ("build, one kernel edited", times.build_after_edit),
        ("check, empty cache", times.cold_check),
        ("check, nothing changed", times.cached_check),
        ("test, empty cache", times.cold_test),
        ("test, nothing changed", times.cached_test),
    ];
    for (name, mut rounds) in rows {
        let median = percentile(&mut rounds, 50);
        let ratio = baseline.div_duration_f64(median);
        println!("{name:26}{median:>10.1?}{ratio:8.2} times as fast");
    }
}
