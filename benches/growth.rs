//! `cargo bench --bench growth` shows how the time for one file grows when the file is ten times
//! as large.

#[path = "../tests/it/growth/shapes.rs"]
mod shapes;
mod support;

use std::process::Stdio;
use std::time::Duration;

use shapes::{WAIT, conditional, many_kernels, repeated, with_code};

const LIBRARY: &str = "out/gfx942/TensileLibrary_gfx942.co";
const ON_CODE: &[&[&str]] = &[&["check", "kernel.s"], &["analyze", "kernel.s"]];
const ON_KERNELS: &[&[&str]] = &[
    &["check", "kernel.s"],
    &["analyze", "kernel.s"],
    &["list", "kernel.s"],
    &["inspect", "kernel.s"],
    &["diff", "kernel.s", "kernel.s"],
    &["build", "kernel.s", "--out", "out"],
    &["check", LIBRARY],
    &["analyze", LIBRARY],
    &["inspect", LIBRARY],
];

/// The time of each command on this text: the least of three runs, each with an empty cache.
fn times(text: &str, commands: &[&[&str]]) -> Vec<Duration> {
    let home = support::scratch_folder();
    std::fs::write(home.path().join("kernel.s"), text).expect("a scratch file");
    let run = |arguments: &[&str]| {
        let _ = std::fs::remove_dir_all(home.path().join("CACHE"));
        let mut command = support::wavebench(home.path());
        command
            .args(arguments)
            .current_dir(home.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        support::time(|| {
            let status = command.status().expect("wavebench starts");
            assert!(matches!(status.code(), Some(0 | 1)), "{arguments:?} failed");
        })
    };
    commands
        .iter()
        .map(|arguments| run(arguments).min(run(arguments)).min(run(arguments)))
        .collect()
}

fn compare(what: &str, size: usize, commands: &[&[&str]], text: impl Fn(usize) -> String) {
    let small = times(&text(size), commands);
    let large = times(&text(10 * size), commands);
    for (index, arguments) in commands.iter().enumerate() {
        let growth = large[index].div_duration_f64(small[index]);
        println!(
            "{size} and {} {what}, {}: {:.2?} and {:.2?} ({growth:.1} times)",
            10 * size,
            arguments.join(" "),
            small[index],
            large[index]
        );
    }
}

fn main() {
    let loads = [
        ("conditional loads", "global_load_dword v7, v1, s[4:5]"),
        (
            "conditional loads into 32 registers",
            "global_load_dword {v}, v1, s[4:5]",
        ),
        (
            "conditional scalar loads that lack waits",
            "s_load_dword s9, s[0:1], 0",
        ),
    ];
    for (what, load) in loads {
        compare(what, 12_000, ON_CODE, |count| {
            with_code(&(conditional(load, count) + WAIT))
        });
    }
    let runs = [
        ("nops", "s_nop 0\n"),
        ("waits", WAIT),
        ("moves", "v_mov_b32 v7, {n}\n"),
        (
            "loops",
            "again{n}:\ns_sub_u32 s8, s8, 1\ns_cbranch_scc1 again{n}\n",
        ),
    ];
    for (what, lines) in runs {
        compare(what, 20_000, ON_CODE, |count| {
            with_code(&repeated(lines, count))
        });
    }
    compare("kernels in one file", 500, ON_KERNELS, many_kernels);
    compare("faulty kernels in one file", 375, ON_CODE, |count| {
        many_kernels(count).replace("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)")
    });
}
