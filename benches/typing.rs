//! `cargo bench --bench typing -- FOLDER`: how soon the workbench answers a key in the folder's largest kernels,
//! while it builds the whole folder. The clock runs from writing the key to reading the answer from a pseudo-terminal.

mod support;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use support::{Terminal, kernels_in, percentile};

const ROUNDS: usize = 40;
const KEY_INTERVAL: Duration = Duration::from_millis(60);

fn measure(folder: &Path, kernel: &Path) {
    let text = std::fs::read_to_string(kernel).expect("the kernel is text");
    let (name, lines) = (
        kernel.file_stem().unwrap_or_default().to_string_lossy(),
        text.lines().count(),
    );
    let is_code =
        |line: &str| line.trim_start().starts_with("s_") || line.trim_start().starts_with(".long");
    let line = text
        .lines()
        .enumerate()
        .skip(lines / 2)
        .find(|(_, line)| is_code(line))
        .expect("it has code")
        .0
        + 1;
    let mut terminal = Terminal::open(folder, &["--no-cache"]);
    terminal.press(&format!("/^{name}$\r\r:{line}\r"));
    terminal.wait(|screen| screen.contains(&format!(" {line}/{lines} ")));
    terminal.press("o");
    let (mut frames, mut verdicts) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        if !terminal.shows("assembling") {
            terminal.press("\x03Bi");
            terminal.wait(|screen| screen.contains("assembling"));
        }
        let mut typed = String::new();
        for key in "s_nop 0 zq".chars() {
            // The text is right until the z, so that each round has a new message to wait for.
            if key == 'z' {
                terminal.wait(|screen| !screen.contains(&format!(" {}:", line + 1)));
            }
            typed.push(key);
            let started = Instant::now();
            terminal.press(&key.to_string());
            if key != ' ' {
                frames.push(
                    terminal.wait(|screen| screen.contains(&format!("{} {typed}", line + 1)))
                        - started,
                );
            }
            if key == 'z' {
                verdicts.push(
                    terminal.wait(|screen| screen.contains(&format!(" {}:", line + 1))) - started,
                );
            }
            // Now and then a pause, in which the whole run starts.
            std::thread::sleep(if key == 'q' && round % 4 == 0 {
                8 * KEY_INTERVAL
            } else {
                KEY_INTERVAL
            });
        }
        terminal.press(&"\x7f".repeat(typed.len()));
        terminal.wait(|screen| {
            !screen.contains("s_nop 0 z") && !screen.contains(&format!("{} s", line + 1))
        });
    }
    println!("{name}: {lines} lines, {} bytes", text.len());
    for (what, times) in [
        ("key to frame", &mut frames),
        ("key to assembler message", &mut verdicts),
    ] {
        println!(
            "  {what}: median {:.1?}, 99th percentile {:.1?}, of {}",
            percentile(times, 50),
            percentile(times, 99),
            times.len()
        );
    }
}

fn main() {
    let folder = support::folder();
    let kernels = kernels_in(&folder);
    let largest = |size: fn(&[u8]) -> usize| {
        kernels
            .iter()
            .max_by_key(|path| size(&std::fs::read(path).unwrap_or_default()))
    };
    let mut chosen: Vec<&PathBuf> = [
        largest(<[u8]>::len),
        largest(|bytes| memchr::memchr_iter(b'\n', bytes).count()),
    ]
    .into_iter()
    .flatten()
    .collect();
    chosen.dedup();
    chosen
        .into_iter()
        .for_each(|kernel| measure(&folder, kernel));
}
