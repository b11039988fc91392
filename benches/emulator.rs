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

/// The time is the whole command's, with assembling, the reference and the comparison.
fn time_test(sample: &Sample, kernel: &Path, flags: &[&str]) -> Duration {
    let mut command = sample.wavebench();
    command.args(["test", "--no-cache", "--jobs", "1", "--size"]);
    command
        .arg(format!("{SIDE},{SIDE},1,{SIDE}"))
        .arg(kernel)
        .args(flags);
    time(|| assert_eq!(json(&mut command)["kernels"][0]["status"], "pass"))
}

fn main() {
    let sample = Sample::of(&support::folder());
    let kernel = kernel_of(&sample);
    let matrix = Array2::from_shape_fn((SIDE, SIDE), |(row, column)| (row ^ column) as f32);
    let mut gemm = Vec::new();
    let mut sanitized = Vec::new();
    let mut plain = Vec::new();
    for _ in 0..ROUNDS {
        gemm.push(time(|| black_box(matrix.dot(&matrix))));
        sanitized.push(time_test(&sample, kernel, &[]));
        plain.push(time_test(&sample, kernel, &["--no-sanitize"]));
    }

    println!("{}", name_of(kernel));
    let baseline = percentile(&mut gemm, 50);
    for (name, mut rounds) in [
        ("an f32 GEMM", gemm),
        ("test", sanitized),
        ("test --no-sanitize", plain),
    ] {
        let median = percentile(&mut rounds, 50);
        let ratio = median.div_duration_f64(baseline);
        println!("{name:20}{median:>10.1?}{ratio:8.2} times as long");
    }
}
