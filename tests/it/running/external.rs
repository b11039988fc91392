//! Compiled C in the emulator against the same C on the host, and `test --staged` with git.

use super::verdicts::{ANY_K, kernel_with};
use super::{npy_of_words, run_line, words_of_npy};
use crate::code::ALL;
use crate::external::{project, repository, tool};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/computed.c");
const WORK_ITEMS: usize = 256;
const RESULTS: usize = 64;

#[test]
fn compiled_c_gives_what_it_gives_on_the_host() {
    let project = project();
    let mut rng = fastrand::Rng::with_seed(11);
    let inputs: Vec<u32> = (0..4 * WORK_ITEMS)
        .map(|_| rng.u32(..) >> rng.u32(..3).pow(4))
        .collect();
    project.write("src.npy", npy_of_words(&inputs));
    project.write("dst.npy", npy_of_words(&[0; WORK_ITEMS * RESULTS]));
    tool(
        &project,
        "clang-22",
        &["-O1", "-ffp-contract=off", SOURCE, "-lm", "-o", "host"],
    );
    let printed = tool(&project, project.path("host").to_str().unwrap(), &[]);
    let wanted: Vec<u32> = printed.lines().map(|line| line.parse().unwrap()).collect();

    let mut faults = Vec::new();
    for target in ALL {
        let mut variants = vec!["-O0", "-O2"];
        if target.starts_with("gfx1") {
            variants.push("-O3 -mwavefrontsize64");
        }
        for flags in variants {
            let line = format!(
                "--target=amdgcn-amd-amdhsa -mcpu={target} {flags} -nogpulib -ffp-contract=off -o \
                 k.co"
            );
            let mut arguments: Vec<&str> = line.split(' ').collect();
            arguments.push(SOURCE);
            tool(&project, "clang-22", &arguments);
            let line = "emulate k.co --grid 2 --block 128 --arg src.npy --arg dst.npy --save out \
                --format concise";
            let ran = run_line(&project, line);
            if ran.status != 0 || !ran.stdout.is_empty() {
                faults.push(format!("{target} {flags}: {}{}", ran.stdout, ran.stderr));
                continue;
            }
            let got = words_of_npy(&project.read("out/dst.npy"));
            if let Some(at) = (0..got.len()).find(|&at| got[at] != wanted[at]) {
                let (item, result) = (at / RESULTS, at % RESULTS);
                faults.push(format!(
                    "{target} {flags}: result {result} of work-item {item} is {:#x}, and not {:#x}",
                    got[at], wanted[at]
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn staged_tests_the_index() {
    let project = repository();
    project.write("k.s", kernel_with(&ANY_K));
    tool(&project, "git", &["add", "k.s"]);
    project.write(
        "k.s",
        kernel_with(&ANY_K).replace("Multiple: 16", "Multiple: 32"),
    );
    run_line(&project, "test").exits(0);
    let ran = run_line(&project, "test --staged --format json").exits(1);
    assert_eq!(ran.each("kernels", "file"), ["k.s"]);
    assert_eq!(ran.each("diagnostics", "file")[0], "k.s");
}
