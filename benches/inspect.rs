//! `cargo bench --bench inspect -- FOLDER` times opening the folder's library, beside LLVM's
//! tools, and embedding it.

mod support;

use std::path::Path;

use support::{Sample, llvm, median_time, output, size_of};

const RUNS: usize = 11;

fn open_with_llvm(sample: &Sample, library: &Path, unbundled: &Path) {
    let mut bundler = llvm("clang-offload-bundler");
    bundler.args([
        "--unbundle",
        "--type=o",
        "--targets",
        &sample.bundle_label(),
    ]);
    bundler.arg("--input").arg(library);
    bundler.arg("--output").arg(unbundled);
    output(&mut bundler);
    output(
        llvm("llvm-readelf")
            .args(["--sections", "--symbols", "--notes"])
            .arg(unbundled),
    );
}

fn main() {
    let sample = Sample::of(&support::folder());
    let library = sample.build();
    let unbundled = sample.path("unbundled.co");

    let theirs = median_time(RUNS, || open_with_llvm(&sample, &library, &unbundled));
    let ours = median_time(RUNS, || {
        output(sample.wavebench().arg("inspect").arg(&library))
    });
    let megabytes = size_of(&unbundled) as f64 / 1e6;
    println!(
        "{} kernels for {}, {megabytes:.1} MB",
        sample.kernels.len(),
        sample.target
    );
    println!(
        "inspect: {ours:.1?}, {:.1} times as fast as unbundling and llvm-readelf",
        theirs.div_duration_f64(ours)
    );

    let mut embed = sample.wavebench();
    embed.arg("embed").arg(&unbundled);
    embed.arg("-o").arg(sample.path("embedded.cpp"));
    let embedding = median_time(RUNS, || output(&mut embed));
    println!(
        "embed: {embedding:.1?}, {:.0} MB/s of input",
        megabytes / embedding.as_secs_f64()
    );
}
