//! `cargo bench --bench typing -- FOLDER` times the workbench's answer to a key in the folder's
//! largest kernels, while it builds the whole folder, and while it tests the kernel. The clock runs from writing the key to
//! reading the answer from a pseudo-terminal.

mod support;

use std::path::Path;
use std::time::{Duration, Instant};

use support::{Terminal, kernels_in, name_of, percentile, scratch_folder, size_of, workbench};

const ROUNDS: usize = 40;
const KEY_INTERVAL: Duration = Duration::from_millis(60);
/// The line is right until the z, so that each round has a new message to wait for.
const TYPED: &str = "s_nop 0 zq";

#[derive(Default)]
struct Latencies {
    frames: Vec<Duration>,
    messages: Vec<Duration>,
}

fn read(kernel: &Path) -> String {
    std::fs::read_to_string(kernel).expect("the kernel is text")
}

fn line_of_code_near_middle(text: &str) -> usize {
    let lines: Vec<&str> = text.lines().map(str::trim_start).collect();
    let is_code =
        |&index: &usize| lines[index].starts_with("s_") || lines[index].starts_with(".long");
    (lines.len() / 2..lines.len())
        .find(is_code)
        .expect("it has code")
        + 1
}

fn keep_building(terminal: &mut Terminal) {
    if !terminal.screen().contents().contains("assembling") {
        terminal.press("\x03\\Bi").until_shown("assembling");
    }
}

/// The cursor is on `line`, which is empty.
fn type_line(terminal: &mut Terminal, line: usize, latencies: &mut Latencies) {
    let message = format!(" {line}:");
    for (index, key) in TYPED.char_indices() {
        if key == 'z' {
            terminal.loses(&message);
        }
        let started = Instant::now();
        terminal.press(&key.to_string());
        if key != ' ' {
            let shown = terminal.until_shown(&format!("{line} {}", &TYPED[..=index]));
            latencies.frames.push(shown - started);
        }
        if key == 'z' {
            latencies
                .messages
                .push(terminal.until_shown(&message) - started);
        }
        std::thread::sleep(KEY_INTERVAL);
    }
}

fn print_latency(what: &str, times: &mut [Duration]) {
    let median = percentile(times, 50);
    let worst = percentile(times, 99);
    println!(
        "  {what}: median {median:.1?}, 99th percentile {worst:.1?}, of {}",
        times.len()
    );
}

fn measure(folder: &Path, kernel: &Path) {
    let text = read(kernel);
    let name = name_of(kernel);
    let lines = text.lines().count();
    let line_above = line_of_code_near_middle(&text);
    let line = line_above + 1;

    let home = scratch_folder();
    let mut terminal = workbench(home.path(), folder, &["--no-cache"]);
    terminal.press(&format!("/^{name}$\r\r:{line_above}\r"));
    terminal.until_shown(&format!(" {line_above}/{lines} "));
    terminal.press("o");
    let mut latencies = Latencies::default();
    for round in 0..ROUNDS {
        keep_building(&mut terminal);
        type_line(&mut terminal, line, &mut latencies);
        // Now and then there is a pause, in which the full check starts.
        if round % 4 == 0 {
            std::thread::sleep(7 * KEY_INTERVAL);
        }
        terminal.press(&"\x7f".repeat(TYPED.len()));
        terminal.loses("s_nop 0 z").loses(&format!("{line} s"));
    }
    println!("{name}: {lines} lines, {} bytes", text.len());
    print_latency("key to frame", &mut latencies.frames);
    print_latency("key to assembler message", &mut latencies.messages);
}

/// Each edit starts a new test. The keys move the cursor, which does not cancel it.
fn measure_during_tests(folder: &Path, kernel: &Path) {
    let text = read(kernel);
    let lines = text.lines().count();
    let line = line_of_code_near_middle(&text);
    let home = scratch_folder();
    let mut terminal = workbench(home.path(), folder, &["--no-cache"]);
    terminal.press(&format!("/^{}$\r\r:{line}\r", name_of(kernel)));
    terminal.until_shown(&format!(" {line}/{lines} "));
    let mut frames = Vec::new();
    for _ in 0..ROUNDS / 4 {
        terminal.press("A \x03:test\r").until_shown("Testing…");
        let mut is_testing = true;
        while is_testing {
            let mut round = Vec::new();
            terminal.press(":assembly\r").loses("Testing…");
            for (key, now) in [("j", line + 1), ("k", line)].repeat(2) {
                std::thread::sleep(KEY_INTERVAL);
                let started = Instant::now();
                let place = format!(" {now}/{lines} ");
                round.push(terminal.press(key).until_shown(&place) - started);
            }
            terminal
                .press(":test\r")
                .sees("Testing…|It passes|It fails|not run");
            is_testing = terminal.screen().contents().contains("Testing…");
            if is_testing {
                frames.extend(round);
            }
        }
        terminal.press(":assembly\r");
    }
    println!("{}, while its test runs", name_of(kernel));
    print_latency("key to frame", &mut frames);
}

fn main() {
    let folder = support::folder();
    let kernels = kernels_in(&folder);
    let largest = kernels
        .iter()
        .max_by_key(|kernel| size_of(kernel))
        .expect("a kernel");
    let longest = kernels
        .iter()
        .max_by_key(|kernel| read(kernel).lines().count())
        .expect("a kernel");
    measure(&folder, largest);
    measure_during_tests(&folder, largest);
    if longest != largest {
        measure(&folder, longest);
    }
}
