//! `cargo bench --bench inspect -- FOLDER`: opening the folder's library beside LLVM's tools, and embedding it.

mod support;

use support::{Sample, llvm, median_time, output};

const RUNS: usize = 11;

fn main() {
    let sample = Sample::of(&support::folder());
    let (library, unbundled) = (sample.build(), sample.path("unbundled.co"));
    let theirs = median_time(RUNS, || {
        let mut bundler = llvm("clang-offload-bundler");
        bundler.args([
            "--unbundle",
            "--type=o",
            "--targets",
            &sample.bundle_label(),
        ]);
        output(
            bundler
                .arg("--input")
                .arg(&library)
                .arg("--output")
                .arg(&unbundled),
        );
        output(
            llvm("llvm-readelf")
                .args(["--sections", "--symbols", "--notes"])
                .arg(&unbundled),
        );
    });
    let ours = median_time(RUNS, || {
        _ = output(sample.wavebench().arg("inspect").arg(&library))
    });
    let megabytes = unbundled.metadata().expect("it was unbundled").len() as f64 / 1e6;
    println!(
        "{} kernels for {}, {megabytes:.1} MB",
        sample.kernels.len(),
        sample.target
    );
    println!(
        "inspect: {ours:.1?}, {:.1} times as fast as unbundling and llvm-readelf",
        theirs.div_duration_f64(ours)
    );
    let embedding = median_time(RUNS, || {
        _ = output(
            sample
                .wavebench()
                .arg("embed")
                .arg(&unbundled)
                .arg("-o")
                .arg(sample.path("e.cpp")),
        )
    });
    println!(
        "embed: {embedding:.1?}, {:.0} MB/s of input",
        megabytes / embedding.as_secs_f64()
    );
}
