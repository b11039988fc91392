//! `cargo bench --bench estimate -- FOLDER` gives the estimated cycles of each main loop, beside
//! llvm-mca's and beside what the matrix instructions alone take.

mod support;

use std::path::Path;

use support::{Sample, json, llvm};

/// The cycles of one trip round a loop.
struct Cycles {
    estimate: f64,
    /// The matrix instructions alone take this long.
    bound: f64,
    llvm_mca: f64,
}

/// Returns nothing if llvm-mca crashes.
fn total_by_llvm_mca(sample: &Sample, code: &Path, trips: &str) -> Option<f64> {
    let mut command = llvm("llvm-mca");
    command.args(["-mtriple=amdgcn", "-mcpu", sample.processor()]);
    command.args(["-all-views=0", "-summary-view", "-iterations", trips]);
    let output = command.arg(code).output().expect("llvm-mca is installed");
    let report = String::from_utf8(output.stdout).ok()?;
    let total = report
        .lines()
        .find_map(|line| line.strip_prefix("Total Cycles:"))?;
    total.trim().parse().ok()
}

/// Returns nothing for a kernel without a main loop of matrix instructions.
fn cycles_of_main_loop(sample: &Sample, kernel: &Path) -> Option<Cycles> {
    let analysis = json(
        sample
            .wavebench()
            .args(["analyze", "--timeline"])
            .arg(kernel),
    );
    let loops = analysis["kernels"][0]["loops"].as_array()?;
    let estimate = &loops.iter().find(|one| one["is_main"] == true)?["estimate"];
    let bound = estimate["matrix_cycles"].as_f64()?;
    if bound == 0.0 {
        return None;
    }
    let slots = estimate["timeline"].as_array()?;
    let lines: Vec<&str> = slots
        .iter()
        .filter_map(|slot| slot["text"].as_str())
        .collect();
    let code = sample.path("loop.s");
    std::fs::write(&code, lines.join("\n")).expect("a scratch file");
    let third_trip =
        total_by_llvm_mca(sample, &code, "3")? - total_by_llvm_mca(sample, &code, "2")?;
    // On gfx9, llvm-mca counts issue slots of four cycles.
    let unit = if sample.processor().starts_with("gfx9") {
        4.0
    } else {
        1.0
    };
    Some(Cycles {
        estimate: estimate["cycles"].as_f64()?,
        bound,
        llvm_mca: unit * third_trip,
    })
}

fn print_ratios(what: &str, loops: &[Cycles], ratio: impl Fn(&Cycles) -> f64) {
    let mut ratios: Vec<f64> = loops.iter().map(ratio).collect();
    ratios.sort_by(f64::total_cmp);
    let (Some(least), Some(most)) = (ratios.first(), ratios.last()) else {
        return;
    };
    let median = ratios[ratios.len() / 2];
    println!("{what}: least {least:.2}, median {median:.2}, most {most:.2}");
}

fn main() {
    let sample = Sample::of(&support::folder());
    let mut loops = Vec::new();
    for kernel in &sample.kernels {
        loops.extend(cycles_of_main_loop(&sample, &kernel.path));
    }
    println!(
        "{} main loops that llvm-mca takes, in {} kernels for {}",
        loops.len(),
        sample.kernels.len(),
        sample.target
    );
    print_ratios("estimate / bound", &loops, |one| one.estimate / one.bound);
    print_ratios("llvm-mca / bound", &loops, |one| one.llvm_mca / one.bound);
    print_ratios("estimate / llvm-mca", &loops, |one| {
        one.estimate / one.llvm_mca
    });
}
