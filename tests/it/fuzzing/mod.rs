//! Random input, which must get an answer or a refusal. `WAVEBENCH_FUZZ_CASES` makes the runs
//! longer, and `WAVEBENCH_FUZZ_SEED` makes them others.

mod emulator;
mod readers;
mod server;

use fastrand::Rng;

use crate::project::Project;
use crate::running::run_line;

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok()
}

pub fn cases(usual: u64) -> u64 {
    number("WAVEBENCH_FUZZ_CASES").unwrap_or(usual)
}

pub fn seeded() -> Rng {
    Rng::with_seed(number("WAVEBENCH_FUZZ_SEED").unwrap_or(1))
}

/// Faults lie at the ends of a range, which evenly drawn numbers would miss.
fn odd_word(rng: &mut Rng) -> u32 {
    match rng.u8(..4) {
        0 => rng.u32(..),
        1 => rng.u32(..70),
        2 => u32::MAX - rng.u32(..70),
        _ => (1_u32 << rng.u32(..32)).wrapping_sub(rng.u32(..2)),
    }
}

/// Runs a command that must end with a report, or with a cause. Returns the report, if any.
#[track_caller]
fn answer(project: &Project, line: &str, input: &str) -> Option<serde_json::Value> {
    let ran = run_line(project, &format!("{line} --format json"));
    let context = format!("{line}\n{}\n{input}", ran.stderr);
    assert!(!ran.stderr.contains("panicked"), "{context}");
    assert!((0..=2).contains(&ran.status), "{context}");
    if ran.stdout.is_empty() {
        assert!(ran.stderr.contains("error: "), "{context}");
        return None;
    }
    Some(ran.json())
}
