//! `cargo bench --bench scale -- FOLDER`: time and memory on about 200 and 2,000 copies of the folder's kernels, and on
//! a kernel of 100,000 and of 1,000,000 lines. Memory is that of wavebench itself, without its workers. Linux only.

mod support;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use support::{Sample, Terminal, percentile};

const IDLE_TIME: Duration = Duration::from_secs(5);

/// A figure of /proc's, summed over the files.
fn figure(files: impl IntoIterator<Item = PathBuf>, name: &str) -> u64 {
    let texts: String = files
        .into_iter()
        .flat_map(std::fs::read_to_string)
        .collect();
    texts
        .lines()
        .filter_map(|line| {
            line.strip_prefix(name)?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        })
        .sum()
}

fn megabytes(process: u32, name: &str) -> u64 {
    figure([format!("/proc/{process}/status").into()], name) * 1024 / 1_000_000
}

fn wakeups(process: u32) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    figure(
        threads.map(|thread| thread.path().join("status")),
        "voluntary_ctxt_switches:",
    )
}

/// Its time and its most memory, with an empty cache.
fn measure(sample: &Sample, arguments: &[&str], path: &Path) -> (Duration, u64) {
    let _ = std::fs::remove_dir_all(sample.path("CACHE"));
    let (mut command, started, mut most) = (sample.wavebench(), Instant::now(), 0);
    command
        .args(arguments)
        .arg(path)
        .current_dir(sample.home.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn().expect("wavebench starts");
    loop {
        most = most.max(megabytes(child.id(), "VmHWM:"));
        if let Some(status) = child.try_wait().expect("it is our child") {
            assert!(status.success(), "{command:?} failed");
            return (started.elapsed(), most);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn compare(sample: &Sample, what: &str, [small, large]: &[PathBuf; 2]) {
    for arguments in [&["build", "--out", "out"][..], &["check"]] {
        let ((time, memory), (long_time, more_memory)) = (
            measure(sample, arguments, small),
            measure(sample, arguments, large),
        );
        let growth = long_time.div_duration_f64(time);
        println!(
            "{} of {what}: {time:.1?} and {long_time:.1?} ({growth:.1} times), {memory} and {more_memory} MB",
            arguments[0]
        );
    }
}

fn copies(sample: &Sample, times: usize) -> PathBuf {
    let folder = sample.path(&format!("{times} times"));
    std::fs::create_dir(&folder).expect("a scratch folder");
    for (kernel, _) in &sample.kernels {
        let (name, text) = (
            kernel.file_stem().unwrap_or_default().to_string_lossy(),
            std::fs::read_to_string(kernel).expect("text"),
        );
        for copy in (0..times).map(|number| format!("{name}_{number}")) {
            std::fs::write(
                folder.join(format!("{copy}.s")),
                text.replace(&*name, &copy),
            )
            .expect("a scratch file");
        }
    }
    folder
}

/// A small kernel's loop, again and again.
fn long_kernel(sample: &Sample, lines: usize) -> PathBuf {
    let text = include_str!("../tests/fixtures/kernel.s");
    let (start, end) = (
        text.find("label_Loop:").expect("a loop"),
        text.find("  s_nop 3").expect("its end"),
    );
    let rounds = 0..lines / text[start..end].lines().count();
    let loops: String = rounds
        .map(|round| text[start..end].replace("label_Loop", &format!("label_{round}")))
        .collect();
    let path = sample.path(&format!("{lines} lines/kernel.s"));
    std::fs::create_dir(path.parent().expect("a folder")).expect("a scratch folder");
    std::fs::write(&path, [&text[..start], &loops, &text[end..]].concat()).expect("a scratch file");
    path
}

fn first_frame(folder: &Path) {
    let until = |text: &str| {
        let started = Instant::now();
        Terminal::open(folder, &[]).wait(|screen| screen.contains(text)) - started
    };
    let median = |text: &str| percentile(&mut (0..9).map(|_| until(text)).collect::<Vec<_>>(), 50);
    println!(
        "{} kernels: first frame {:.1?}, first target in the list {:.1?}",
        support::kernels_in(folder).len(),
        median("Kernels"),
        median(" gfx")
    );
}

fn idle(sample: &Sample) {
    let largest = sample
        .kernels
        .iter()
        .map(|(kernel, _)| kernel)
        .max_by_key(|kernel| kernel.metadata().map_or(0, |metadata| metadata.len()));
    let mut terminal = Terminal::open(&sample.folder, &[]);
    terminal.press(&format!(
        "/^{}$\r\r",
        largest
            .and_then(|kernel| kernel.file_stem())
            .unwrap_or_default()
            .display()
    ));
    terminal.wait(|screen| screen.contains("waves/SIMD") || screen.contains("wave/SIMD"));
    terminal.wait(|screen| !screen.contains(" checked "));
    // Until the threads that did the work have gone.
    std::thread::sleep(3 * IDLE_TIME);
    let process = terminal.child.process_id().expect("it runs");
    let before = wakeups(process);
    std::thread::sleep(IDLE_TIME);
    let (woken, memory) = (
        wakeups(process).saturating_sub(before),
        megabytes(process, "VmRSS:"),
    );
    println!("idle with the largest kernel open: {woken} wake-ups in {IDLE_TIME:?}, {memory} MB");
}

fn main() {
    let sample = Sample::of(&support::folder());
    first_frame(&support::folder());
    idle(&sample);
    compare(
        &sample,
        "100,000 and 1,000,000 lines",
        &[100_000, 1_000_000].map(|lines| long_kernel(&sample, lines)),
    );
    let times = 200_usize.div_ceil(sample.kernels.len());
    let folders = [times, 10 * times].map(|times| copies(&sample, times));
    first_frame(&folders[1]);
    let count = times * sample.kernels.len();
    compare(
        &sample,
        &format!("{count} and {} kernels", 10 * count),
        &folders,
    );
}
