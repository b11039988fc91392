//! `cargo bench --bench estimate -- FOLDER`: the estimated cycles of each main loop, beside llvm-mca's and beside
//! what the matrix instructions alone take.

mod support;

use std::path::Path;

use support::{Sample, json, llvm};

/// The estimate, the bound, and llvm-mca's figure. Absent without a main loop of matrix instructions, or if llvm-mca
/// crashes on it.
fn cycles(sample: &Sample, kernel: &Path) -> Option<[f64; 3]> {
    let analysis = json(
        sample
            .wavebench()
            .args(["analyze", "--timeline"])
            .arg(kernel),
    );
    let main_loop = analysis["kernels"][0]["loops"]
        .as_array()?
        .iter()
        .find(|one| one["is_main"] == true)?;
    let (estimate, file) = (&main_loop["estimate"], sample.path("loop.s"));
    let bound = estimate["matrix_cycles"]
        .as_f64()
        .filter(|&cycles| cycles > 0.0)?;
    let texts = estimate["timeline"]
        .as_array()?
        .iter()
        .filter_map(|slot| slot["text"].as_str());
    std::fs::write(&file, texts.collect::<Vec<_>>().join("\n")).expect("a scratch file");
    let total = |trips: &str| {
        let mut mca = llvm("llvm-mca");
        mca.args([
            "-mtriple=amdgcn",
            "-mcpu",
            sample.processor(),
            "-all-views=0",
            "-summary-view",
            "-iterations",
            trips,
        ]);
        let report = String::from_utf8(
            mca.arg(&file)
                .output()
                .expect("llvm-mca is installed")
                .stdout,
        )
        .ok()?;
        report.lines().find_map(|line| {
            line.strip_prefix("Total Cycles:")?
                .trim()
                .parse::<f64>()
                .ok()
        })
    };
    // On gfx9, llvm-mca counts issue slots of four cycles.
    let unit = if sample.processor().starts_with("gfx9") {
        4.0
    } else {
        1.0
    };
    Some([
        estimate["cycles"].as_f64()?,
        bound,
        unit * (total("3")? - total("2")?),
    ])
}

fn main() {
    let sample = Sample::of(&support::folder());
    let loops: Vec<[f64; 3]> = sample
        .kernels
        .iter()
        .filter_map(|(kernel, _)| cycles(&sample, kernel))
        .collect();
    println!(
        "{} main loops that llvm-mca takes, in {} kernels for {}",
        loops.len(),
        sample.kernels.len(),
        sample.target
    );
    for (what, above, below) in [
        ("estimate / bound", 0, 1),
        ("llvm-mca / bound", 2, 1),
        ("estimate / llvm-mca", 0, 2),
    ] {
        let mut ratios: Vec<f64> = loops
            .iter()
            .map(|cycles| cycles[above] / cycles[below])
            .collect();
        ratios.sort_by(f64::total_cmp);
        if let Some((least, most)) = ratios.first().zip(ratios.last()) {
            println!(
                "{what}: least {least:.2}, median {:.2}, most {most:.2}",
                ratios[ratios.len() / 2]
            );
        }
    }
}
