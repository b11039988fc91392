//! `cargo bench --bench scale -- FOLDER` gives time and memory on about 200 and 2,000 copies of the
//! folder's kernels, and on a kernel of 100,000 and of 1,000,000 lines. The memory is that of
//! wavebench itself, without its workers. It runs only on Linux.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use support::{Sample, name_of, percentile, scratch_folder, size_of, workbench};

const IDLE_TIME: Duration = Duration::from_secs(5);
const STARTS: usize = 9;
const BUILD: &[&str] = &["build", "--out", "out"];
const CHECK: &[&str] = &["check"];
/// The chosen cases of 2,000 kernels would take twenty minutes.
const TEST: &[&str] = &["test", "--size", "128,128,1,256"];

/// The number after `name` in a status file of /proc.
fn figure(file: &Path, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn megabytes(process: u32, name: &str) -> u64 {
    let file = PathBuf::from(format!("/proc/{process}/status"));
    figure(&file, name).unwrap_or(0) * 1024 / 1_000_000
}

fn wakeups(process: u32) -> u64 {
    let mut total = 0;
    for thread in fs::read_dir(format!("/proc/{process}/task"))
        .expect("it runs")
        .flatten()
    {
        total += figure(&thread.path().join("status"), "voluntary_ctxt_switches:").unwrap_or(0);
    }
    total
}

struct Cost {
    time: Duration,
    peak_megabytes: u64,
}

fn cost_with_empty_cache(sample: &Sample, arguments: &[&str], path: &Path) -> Cost {
    sample.empty_the_cache();
    let mut command = sample.wavebench();
    command
        .args(arguments)
        .arg(path)
        .current_dir(sample.home.path());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let mut child = command.spawn().expect("wavebench starts");
    let mut peak_megabytes = 0;
    loop {
        peak_megabytes = peak_megabytes.max(megabytes(child.id(), "VmHWM:"));
        if let Some(status) = child.try_wait().expect("it is our child") {
            // A kernel that fails its test is part of the work.
            assert!(matches!(status.code(), Some(0 | 1)), "{arguments:?} failed");
            return Cost {
                time: started.elapsed(),
                peak_megabytes,
            };
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn compare(sample: &Sample, commands: &[&[&str]], what: &str, small: &Path, large: &Path) {
    for arguments in commands {
        let small = cost_with_empty_cache(sample, arguments, small);
        let large = cost_with_empty_cache(sample, arguments, large);
        let growth = large.time.div_duration_f64(small.time);
        println!(
            "{} of {what}: {:.1?} and {:.1?} ({growth:.1} times), {} and {} MB",
            arguments[0], small.time, large.time, small.peak_megabytes, large.peak_megabytes
        );
    }
}

fn folder_of_copies(sample: &Sample, times: usize) -> PathBuf {
    let folder = sample.path(&format!("{times} times"));
    fs::create_dir(&folder).expect("a scratch folder");
    for kernel in &sample.kernels {
        let name = name_of(&kernel.path);
        let text = fs::read_to_string(&kernel.path).expect("the kernel is text");
        for number in 0..times {
            let new_name = format!("{name}_{number}");
            let path = folder.join(format!("{new_name}.s"));
            fs::write(path, text.replace(&name, &new_name)).expect("a scratch file");
        }
    }
    folder
}

/// Writes a small kernel with its loop repeated until it has so many lines.
fn long_kernel(sample: &Sample, lines: usize) -> PathBuf {
    let original = include_str!("../tests/fixtures/kernel.s");
    let start = original.find("label_Loop:").expect("a loop");
    let end = original.find("  s_nop 3").expect("its end");
    let body = &original[start..end];
    let mut text = original[..start].to_owned();
    for round in 0..lines / body.lines().count() {
        text += &body.replace("label_Loop", &format!("label_{round}"));
    }
    text += &original[end..];

    let folder = sample.path(&format!("{lines} lines"));
    fs::create_dir(&folder).expect("a scratch folder");
    let path = folder.join("kernel.s");
    fs::write(&path, text).expect("a scratch file");
    path
}

fn median_time_until_shown(folder: &Path, text: &str) -> Duration {
    let mut times = Vec::new();
    for _ in 0..STARTS {
        let home = scratch_folder();
        let started = Instant::now();
        times.push(workbench(home.path(), folder, &[]).until_shown(text) - started);
    }
    percentile(&mut times, 50)
}

fn measure_start(folder: &Path) {
    println!(
        "{} kernels: first frame {:.1?}, first target in the list {:.1?}",
        support::kernels_in(folder).len(),
        median_time_until_shown(folder, "Kernels"),
        median_time_until_shown(folder, " gfx")
    );
}

fn measure_idling(sample: &Sample) {
    let largest = sample
        .kernels
        .iter()
        .max_by_key(|kernel| size_of(&kernel.path));
    let name = name_of(&largest.expect("there is a kernel").path);
    let home = scratch_folder();
    let mut terminal = workbench(home.path(), &sample.folder, &[]);
    terminal
        .press(&format!("/^{name}$\r\r"))
        .sees("waves?/SIMD")
        .loses(" checked ");
    // The threads that did the work linger for a while.
    std::thread::sleep(3 * IDLE_TIME);
    let process = terminal.process_id();
    let before = wakeups(process);
    std::thread::sleep(IDLE_TIME);
    let woken = wakeups(process).saturating_sub(before);
    let memory = megabytes(process, "VmRSS:");
    println!("idle with the largest kernel open: {woken} wake-ups in {IDLE_TIME:?}, {memory} MB");
}

fn main() {
    let sample = Sample::of(&support::folder());
    measure_start(&support::folder());
    measure_idling(&sample);

    let short = long_kernel(&sample, 100_000);
    let long = long_kernel(&sample, 1_000_000);
    compare(
        &sample,
        &[BUILD, CHECK],
        "100,000 and 1,000,000 lines",
        &short,
        &long,
    );

    let times = 200_usize.div_ceil(sample.kernels.len());
    let few = folder_of_copies(&sample, times);
    let many = folder_of_copies(&sample, 10 * times);
    measure_start(&many);
    let count = times * sample.kernels.len();
    compare(
        &sample,
        &[BUILD, CHECK, TEST],
        &format!("{count} and {} kernels", 10 * count),
        &few,
        &many,
    );
}
