//! `cargo bench --bench speed -- FOLDER`: `build` and `check` beside Tensile's three commands with clang 22, on
//! every core. The runs take turns, so that a change in the machine's load falls on all of them.

mod support;

use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use support::{Sample, llvm, median_time, output, percentile, time};

const ROUNDS: usize = 5;
const TRIPLE: &str = "--target=amdgcn-amd-amdhsa";

fn baseline(sample: &Sample) {
    let waiting = Mutex::new(sample.kernels.iter());
    let assemble = || {
        while let Some((kernel, lanes)) = waiting.lock().ok().and_then(|mut waiting| waiting.next())
        {
            let mut clang = llvm("clang");
            clang.args([
                "-x",
                "assembler",
                TRIPLE,
                "-mcode-object-version=4",
                "-c",
                &format!("-mcpu={}", sample.target),
            ]);
            if sample.processor().len() == "gfx1100".len()
                && !sample.processor().starts_with("gfx10")
            {
                clang.args(["-Xclangas", "-target-feature", "-Xclangas", "+real-true16"]);
            }
            clang.arg(if *lanes == 64 {
                "-mwavefrontsize64"
            } else {
                "-mno-wavefrontsize64"
            });
            output(clang.arg(kernel).arg("-o").arg(kernel.with_extension("o")));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(assemble)));
    let (objects, raw) = (
        sample
            .kernels
            .iter()
            .map(|(kernel, _)| kernel.with_extension("o")),
        sample.path("raw.co"),
    );
    output(
        llvm("clang")
            .args([TRIPLE, "-Xlinker", "--build-id=sha1"])
            .args(objects)
            .arg("-o")
            .arg(&raw),
    );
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
    output(
        bundler
            .arg("--input")
            .arg(raw)
            .arg("--output")
            .arg(sample.path("bundle.co")),
    );
}

/// Adds an instruction to the kernel of median size, so that it has to be linked and bundled again too.
fn edit(sample: &Sample, round: usize) {
    let mut by_size: Vec<_> = sample.kernels.iter().map(|(kernel, _)| kernel).collect();
    by_size.sort_by_key(|kernel| kernel.metadata().map_or(0, |metadata| metadata.len()));
    let mut file = std::fs::File::options()
        .append(true)
        .open(by_size[by_size.len() / 2])
        .expect("it is a copy");
    writeln!(file, "\n.text\ns_nop {round}").expect("it is a copy");
}

fn main() {
    let sample = Sample::of(&support::folder());
    let build = || _ = sample.build();
    let check = || _ = output(sample.wavebench().arg("check").arg(&sample.folder));
    let empty_the_cache = || _ = std::fs::remove_dir_all(sample.path("CACHE"));
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let theirs = time(|| baseline(&sample));
        empty_the_cache();
        let (first_check, second_check) = (time(check), median_time(5, check));
        empty_the_cache();
        let (first_build, second_build) = (time(build), median_time(5, build));
        edit(&sample, round);
        rounds.push([
            theirs,
            first_build,
            second_build,
            time(build),
            first_check,
            second_check,
        ]);
    }
    let median = |column: usize| {
        percentile(
            &mut rounds
                .iter()
                .map(|round| round[column])
                .collect::<Vec<Duration>>(),
            50,
        )
    };
    println!("{} kernels for {}", sample.kernels.len(), sample.target);
    let names = [
        "the baseline",
        "build, empty cache",
        "build, nothing changed",
        "build, one kernel edited",
        "check, empty cache",
        "check, nothing changed",
    ];
    for (column, name) in names.iter().enumerate() {
        println!(
            "{name:26}{:>10.1?}{:8.2} times as fast",
            median(column),
            median(0).div_duration_f64(median(column))
        );
    }
}
