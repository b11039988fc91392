//! `cargo bench --bench emulator -- FOLDER` times one launch of 2048³ beside an optimised f32 GEMM,
//! both on one core. The runs take turns, so that a change in the machine's load falls on all.

mod support;

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use ndarray::Array2;
use support::{Sample, json, name_of, percentile, time};

const ROUNDS: usize = 7;
const SIDE: usize = 2048;
/// A launch of this size is about 1/500 of the work, so its time is that of assembling.
const SMALL_SIDE: usize = 256;

/// Takes a bf16 kernel of the largest tile, which is what a problem of this size would get.
fn kernel_of(sample: &Sample) -> &Path {
    let listed = json(sample.wavebench().arg("list").arg(&sample.folder));
    let mut best = (false, 0);
    let mut chosen = &sample.kernels[0].path;
    for (kernel, listed) in sample
        .kernels
        .iter()
        .zip(listed["kernels"].as_array().expect("a list"))
    {
        let sides = [0, 1].map(|side| listed["macro_tile"][side].as_u64().unwrap_or(0));
        let rank = (name_of(&kernel.path).contains("_BBS_"), sides[0] * sides[1]);
        if rank > best {
            best = rank;
            chosen = &kernel.path;
        }
    }
    chosen
}

fn time_test(sample: &Sample, kernel: &Path, side: usize, flags: &[&str]) -> Duration {
    let mut command = sample.wavebench();
    command.args(["test", "--no-cache", "--jobs", "1", "--size"]);
    command
        .arg(format!("{side},{side},1,{side}"))
        .arg(kernel)
        .args(flags);
    time(|| assert_eq!(json(&mut command)["kernels"][0]["status"], "pass"))
}

fn main() {
    let sample = Sample::of(&support::folder());
    let kernel = kernel_of(&sample);
    let matrix = Array2::from_shape_fn((SIDE, SIDE), |(row, column)| (row ^ column) as f32);
    let mut gemm = Vec::new();
    let mut small = Vec::new();
    let mut sanitized = Vec::new();
    let mut plain = Vec::new();
    for _ in 0..ROUNDS {
        gemm.push(time(|| black_box(matrix.dot(&matrix))));
        small.push(time_test(&sample, kernel, SMALL_SIDE, &[]));
        sanitized.push(time_test(&sample, kernel, SIDE, &[]));
        plain.push(time_test(&sample, kernel, SIDE, &["--no-sanitize"]));
    }
    let [gemm, small, sanitized, plain] =
        [gemm, small, sanitized, plain].map(|mut rounds| percentile(&mut rounds, 50));

    // The test's reference is the same f32 GEMM.
    let emulating = |whole: Duration| whole.saturating_sub(small + gemm);
    println!("{}", name_of(kernel));
    for (name, time) in [
        ("an f32 GEMM", gemm),
        ("test at a small size", small),
        ("test", sanitized),
        ("  less the first two", emulating(sanitized)),
        ("test --no-sanitize", plain),
        ("  less the first two", emulating(plain)),
    ] {
        let ratio = time.div_duration_f64(gemm);
        println!("{name:24}{time:>10.1?}{ratio:8.2} times as long");
    }
}
