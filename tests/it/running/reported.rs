//! Faults of the kinds that other projects have reported, each beside its mended twin.

use super::{npy, npy_of_words, run_line};
use crate::project::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/running");

fn project_with(name: &str, src_bytes: u64) -> Project {
    let project = Project::new();
    for file in [format!("{name}.s"), format!("{name}_ok.s")] {
        project.write(&file, std::fs::read(format!("{FIXTURES}/{file}")).unwrap());
    }
    project.write("dst.npy", npy_of_words(&[0; 128]));
    let header = npy("|u1", &format!("({src_bytes},)"), &[]);
    project.write("src.npy", &header);
    let src = std::fs::File::options()
        .write(true)
        .open(project.path("src.npy"));
    src.unwrap()
        .set_len(header.len() as u64 + src_bytes)
        .unwrap();
    project
}

/// Returns the rules of the findings, each once.
fn rules_of(project: &Project, name: &str, block: u32, count: u32) -> Vec<serde_json::Value> {
    let line = format!(
        "emulate {name}.s --grid 1 --block {block} --arg src.npy --arg dst.npy --arg u32:{count} \
         --format json"
    );
    let mut rules = run_line(project, &line).each("diagnostics", "rule");
    rules.dedup();
    rules
}

#[test]
fn a_slot_of_lds_that_is_used_again_too_soon() {
    let project = project_with("lds_reuse_race", 4096);
    assert_eq!(rules_of(&project, "lds_reuse_race", 128, 4), ["lds-race"]);
    assert!(rules_of(&project, "lds_reuse_race_ok", 128, 4).is_empty());
}

/// The twin has the same code, and a config that allows only multiples of four rows.
#[test]
fn a_loop_without_a_tail() {
    let project = project_with("tail_unasserted", 5 * 256);
    assert_eq!(
        rules_of(&project, "tail_unasserted", 64, 5),
        ["out-of-bounds"]
    );
    assert!(rules_of(&project, "tail_unasserted_ok", 64, 4).is_empty());
}

/// The wrong offset stays within the buffer, so only the result shows it. This needs 3 GiB of
/// memory, which is too much to ask of every `cargo test`.
#[cfg(feature = "external-tests")]
#[test]
fn an_offset_that_overflows_against_a_buffer_of_3_gib() {
    use std::io::Write;

    let first_row: u64 = 1 << 23;
    let last_rows = [7; 64 * 384];
    let project = project_with("mul24_offset", first_row * 384 + last_rows.len() as u64);
    let mut src = std::fs::File::options()
        .append(true)
        .open(project.path("src.npy"))
        .unwrap();
    src.set_len(src.metadata().unwrap().len() - last_rows.len() as u64)
        .unwrap();
    src.write_all(&last_rows).unwrap();
    for (name, wanted) in [("mul24_offset", 0), ("mul24_offset_ok", 0x0707_0707)] {
        let line = format!(
            "emulate {name}.s --grid 1 --block 64 --arg src.npy --arg dst.npy \
             --arg u32:{first_row} --save out"
        );
        run_line(&project, &line).exits(0);
        let result = super::words_of_npy(&project.read("out/dst.npy"));
        assert_eq!(result[..64], [wanted; 64], "{name}");
    }
}
