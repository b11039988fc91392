//! `cargo bench --bench feedback -- FOLDER` times the workbench's answers to an edit and to a move in
//! the main loop of the folder's longest kernel that is not raw words, beside a whole `check`.

mod support;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use support::{
    Terminal, kernels_in, median_time, name_of, percentile, scratch_folder, wavebench, workbench,
};

const ROUNDS: usize = 15;
/// The full check and the test of the last text are over after this.
const PAUSE: Duration = Duration::from_secs(4);
/// These lines lack a wait, and take more cycles than a matrix instruction hides.
const FAULT: &str = "\x1b[200~ds_read_b32 v0, v0\nv_mov_b32 v0, v0\ns_nop 7\ns_nop 7\n\x1b[201~";
/// The kernel may have such findings of its own, about other registers.
const FINDING: &str = "v0 is read while";
const ALT_DOWN: &str = "\x1b[1;3B";

fn longest_text_kernel(folder: &Path) -> (usize, PathBuf) {
    let mut longest = None;
    for kernel in kernels_in(folder) {
        let text = std::fs::read_to_string(&kernel).expect("the kernel is text");
        if text.matches(".long").count() < text.matches("s_waitcnt").count() {
            longest = longest.max(Some((text.lines().count(), kernel)));
        }
    }
    longest.expect("a kernel is written as text")
}

/// Presses a key, and adds for each text how long it took to appear.
fn time_key(terminal: &mut Terminal, key: &str, texts: &[&str], times: &mut [Vec<Duration>]) {
    std::thread::sleep(PAUSE);
    let started = Instant::now();
    terminal.press(key);
    let mut awaited: Vec<(&&str, &mut Vec<Duration>)> = texts.iter().zip(times).collect();
    while !awaited.is_empty() {
        let is_any_shown = |screen: &vt100::Screen| {
            awaited
                .iter()
                .any(|(text, _)| screen.contents().contains(*text))
        };
        let arrival = terminal.until("the next answer", is_any_shown);
        let screen = terminal.screen().contents();
        for (_, times) in awaited.extract_if(.., |(text, _)| screen.contains(**text)) {
            times.push(arrival - started);
        }
    }
}

fn main() {
    let (lines, kernel) = longest_text_kernel(&support::folder());
    let home = scratch_folder();
    let check = median_time(5, || {
        wavebench(home.path())
            .args(["check", "--no-cache"])
            .arg(&kernel)
            .output()
    });
    let mut terminal = workbench(home.path(), &kernel, &["--no-cache"]);
    terminal.sees("loop ≈");

    let mut times: [Vec<Duration>; 5] = Default::default();
    let (of_edit, of_move) = times.split_at_mut(3);
    for _ in 0..ROUNDS {
        terminal.press("M/v_mfma\r");
        time_key(
            &mut terminal,
            FAULT,
            &[FINDING, "cycles (+", "dataflow differs"],
            of_edit,
        );
        terminal.press("u").loses("unsaved").loses(FINDING);
        time_key(
            &mut terminal,
            ALT_DOWN,
            &["room for", "dataflow same"],
            of_move,
        );
        terminal.press("u").loses("unsaved").loses("dataflow");
    }

    println!(
        "{}: {lines} lines; `check` takes {check:.2?}",
        name_of(&kernel)
    );
    let names = [
        "edit to finding",
        "edit to estimate",
        "edit to dataflow",
        "move to frame",
        "move to mended waits and dataflow",
    ];
    for (name, times) in names.iter().zip(&mut times) {
        let median = percentile(times, 50);
        let ratio = median.div_duration_f64(check);
        let worst = percentile(times, 100);
        println!(
            "{name:34} median {:>5} ms, {ratio:.2} of that; worst {} ms",
            median.as_millis(),
            worst.as_millis()
        );
    }
}
