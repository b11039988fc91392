//! `cargo bench --bench debugging -- FOLDER` times the debugger's steps in launches of one, four
//! and sixteen million instructions. The clock runs from writing the key to reading the new frame
//! from a pseudo-terminal.

mod support;

use std::path::Path;
use std::time::{Duration, Instant};

use regex::Regex;
use support::{Sample, Terminal, json, name_of, percentile, size_of};

const STEPS: usize = 300;
const SIDE: u64 = 512;
/// K is a multiple of this, which any `DepthU` divides.
const DEPTH: u64 = 1024;

fn size_with(k: u64) -> String {
    format!("{SIDE},{SIDE},1,{k}")
}

/// Reads the step's number from the status row.
fn step_on(screen: &vt100::Screen) -> Option<u64> {
    static STEP: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r"step (\d+) of \d+ ").expect("the pattern is valid")
    });
    let status = screen.rows(0, screen.size().1.get()).nth(2)?;
    STEP.captures(&status)?[1].parse().ok()
}

/// Times keys that move the debugger.
fn time_move(terminal: &mut Terminal, keys: &str) -> Duration {
    let before = step_on(&terminal.screen());
    let started = Instant::now();
    terminal.press(keys);
    terminal.until("it has moved", |screen| step_on(screen) != before) - started
}

fn peak_megabytes(terminal: &Terminal) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", terminal.process_id()));
    let status = status.expect("this is Linux");
    let line = status.lines().find(|line| line.starts_with("VmHWM"));
    let kilobytes = line.and_then(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok());
    kilobytes.expect("the status has the peak") / 1024
}

/// The tensors grow with the launch, and are no part of what going back costs.
fn reset_peak(terminal: &Terminal) {
    let path = format!("/proc/{}/clear_refs", terminal.process_id());
    std::fs::write(path, "5").expect("this is Linux");
}

fn measure(sample: &Sample, kernel: &Path, k: u64) {
    let mut command = sample.wavebench();
    command
        .arg("debug")
        .arg(kernel)
        .args(["--size", &size_with(k)]);
    let mut terminal = Terminal::spawn(&command, (200, 60));
    terminal.sees("step 0 of");
    reset_peak(&terminal);
    let at_start = peak_megabytes(&terminal);
    let whole_run = time_move(&mut terminal, "c");
    let length = step_on(&terminal.screen()).expect("it shows the step");

    let mut back: Vec<Duration> = (0..STEPS).map(|_| time_move(&mut terminal, "S")).collect();
    let mut forth: Vec<Duration> = (0..STEPS).map(|_| time_move(&mut terminal, "s")).collect();
    let [median, worst] = [50, 100].map(|percent| percentile(&mut back, percent));
    println!(
        "{length:>9} instructions run in {whole_run:.1?}; a step back takes {median:.1?}, at worst \
         {worst:.1?}, and {:.2} times as long as one forwards; memory goes from \
         {at_start} to {} MB",
        median.div_duration_f64(percentile(&mut forth, 50)),
        peak_megabytes(&terminal)
    );
}

fn main() {
    let sample = Sample::of(&support::folder());
    let kernels = sample.kernels.iter().map(|kernel| &kernel.path);
    let kernel = kernels
        .max_by_key(|path| size_of(path))
        .expect("there is a kernel");
    let mut profile = sample.wavebench();
    profile
        .arg("profile")
        .arg(kernel)
        .args(["--size", &size_with(8 * DEPTH)]);
    let instructions = json(&mut profile)["instructions"]
        .as_u64()
        .expect("a count");
    println!("{}", name_of(kernel));
    for millions in [1, 4, 16] {
        let k = (millions * 1_100_000 * 8 * DEPTH).div_ceil(instructions);
        measure(&sample, kernel, k.next_multiple_of(DEPTH));
    }
}
