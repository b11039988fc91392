//! The `profile` command. The phases and the counts of conflicts are those that
//! nod-ai/amd-shark-ai measured on GPUs, in docs/empirical-lds.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::verdicts::{ANY_K, NO_FAULT, kernel_with, project_with};
use super::{Launch, default_lanes, kernel_with_arguments, run_line};
use crate::project::{Project, line_of};

const ROOMY_LDS: &str = ".amdhsa_group_segment_fixed_size 65536";

/// The text of a kernel, and the JSON of its profile.
struct Profiled {
    text: String,
    json: Value,
}

impl Profiled {
    fn new(target: &str, body: &str, launch: &Launch) -> Self {
        let project = Project::new();
        let text = kernel_with_arguments(target, &format!("{ROOMY_LDS}\n{body}"));
        let line = launch
            .prepare(&project, &text)
            .replace("emulate", "profile");
        let json = run_line(&project, &format!("{line} --format json"))
            .exits(0)
            .json();
        Self { text, json }
    }

    fn of_one_wave(target: &str, body: &str) -> Self {
        let launch = Launch {
            block: default_lanes(target),
            ..Launch::default()
        };
        Self::new(target, body, &launch)
    }

    fn line(&self, part: &str) -> &Value {
        let number = line_of(&self.text, part);
        let lines = self.json["lines"].as_array().unwrap();
        lines.iter().find(|line| line["line"] == number).unwrap()
    }
}

fn access(operation: &str, bits: usize) -> String {
    let data = format!("v[8:{}]", 7 + bits / 32);
    match operation {
        "read" => format!("ds_read_b{bits} {data}, v2"),
        _ => format!("ds_write_b{bits} v2, {data}"),
    }
}

#[test]
fn strided_reads_have_the_conflicts_that_an_mi300x_counts() {
    // These are for 64 reads, at the access's own size as the stride and at each double of it.
    let measured: [(usize, &[u64]); 3] = [
        (32, &[0, 128, 384, 896, 1920, 3968, 3968, 3968]),
        (64, &[0, 256, 768, 1792, 3840, 3840, 3840]),
        (128, &[0, 512, 1536, 3584, 3584, 3584]),
    ];
    for (bits, counts) in measured {
        let mut body = String::new();
        for doublings in 0..counts.len() {
            let stride = (bits / 8) << doublings;
            let read = access("read", bits);
            body += &format!(
                "v_mul_u32_u24 v2, {stride}, v0\n.rept 64\n{read} // case {doublings}\n.endr\n"
            );
        }
        let profiled = Profiled::of_one_wave("gfx942", &body);
        for (doublings, &count) in counts.iter().enumerate() {
            let line = profiled.line(&format!("case {doublings}"));
            assert_eq!(line["executed"], 64);
            assert_eq!(line["bank_conflicts"], count, "{line}");
        }
    }
}

type Phases = &'static [&'static [RangeInclusive<usize>]];

const BY_64: Phases = &[&[0..=63]];
const BY_32: Phases = &[&[0..=31]];
const BY_16: Phases = &[&[0..=15], &[16..=31]];
const BY_8: Phases = &[&[0..=7], &[8..=15], &[16..=23], &[24..=31]];
const CROSSED_BY_8: Phases = &[
    &[0..=3, 20..=23],
    &[4..=7, 16..=19],
    &[8..=11, 28..=31],
    &[12..=15, 24..=27],
];
const CROSSED_BY_16: Phases = &[&[0..=3, 12..=15, 20..=27], &[4..=11, 16..=19, 28..=31]];

/// The lanes from 32 on repeat the phases of the others, unless they are listed.
fn phase_of(phases: Phases, lane: usize) -> usize {
    let listed = phases
        .iter()
        .position(|runs| runs.iter().any(|run| run.contains(&lane)));
    listed.unwrap_or_else(|| phases.len() + phase_of(phases, lane - 32))
}

#[test]
fn two_lanes_conflict_only_in_one_bank_and_one_phase() {
    let rules = [
        ("gfx942", "read", 32, 32, BY_32),
        ("gfx942", "read", 64, 32, BY_16),
        ("gfx942", "read", 128, 32, CROSSED_BY_8),
        ("gfx942", "write", 128, 32, BY_8),
        ("gfx950", "read", 32, 64, BY_64),
        ("gfx950", "read", 64, 64, BY_32),
        ("gfx950", "read", 96, 32, CROSSED_BY_8),
        ("gfx950", "read", 128, 64, CROSSED_BY_16),
        ("gfx950", "write", 64, 32, BY_16),
        ("gfx1100", "read", 32, 32, BY_32),
        ("gfx1100", "read", 64, 32, BY_16),
        ("gfx1100", "read", 128, 32, CROSSED_BY_8),
        ("gfx1201", "read", 32, 32, BY_32),
        ("gfx1201", "read", 64, 32, BY_16),
        ("gfx1201", "read", 128, 32, BY_8),
    ];
    for (target, operation, bits, banks, phases) in rules {
        let lanes = default_lanes(target);
        let access = access(operation, bits);
        let mut body = format!(
            "v_mul_u32_u24 v2, {}, v0\n{access} // half way round\nv_lshlrev_b32 v2, 1, v2\n",
            2 * banks
        );
        let mut cases = Vec::new();
        for first in (1..lanes).step_by(4) {
            for second in (0..lanes).step_by(2) {
                let mask: u64 = 1 << first | 1 << second;
                let name = format!("// lanes {first} and {second}.");
                body += &format!("s_mov_b32 exec_lo, {}\n", mask as u32);
                body += &format!("s_mov_b32 exec_hi, {}\n{access} {name}\n", mask >> 32);
                cases.push((name, phase_of(phases, first) == phase_of(phases, second)));
            }
        }
        let profiled = Profiled::of_one_wave(target, &body);
        for (name, share_phase) in cases {
            let conflicts = &profiled.line(&name)["bank_conflicts"];
            assert_eq!(
                conflicts,
                u64::from(share_phase),
                "{target} {access} {name}"
            );
        }
        // At half the banks' span, each phase has its lanes in two banks.
        let cycles = &profiled.line("half way round")["lds_cycles"];
        assert_eq!(cycles, lanes / 2, "{target} {access}");
    }
}

#[test]
fn lanes_share_a_word_unless_they_update_it() {
    let body = "v_mov_b32 v2, 0
        ds_read_b32 v3, v2 // one word
        ds_read_u8 v3, v0 // four lanes in each word
        ds_add_u32 v2, v0
        v_lshlrev_b32 v2, 3, v0
        ds_read2_b32 v[4:5], v2 offset1:1";
    let profiled = Profiled::of_one_wave("gfx942", body);
    for (line, conflicts) in [
        ("one word", 0),
        ("four lanes", 0),
        ("ds_add", 62),
        ("ds_read2", 4),
    ] {
        assert_eq!(profiled.line(line)["bank_conflicts"], conflicts, "{line}");
    }
}

#[test]
fn lines_have_their_runs_lanes_and_segments_with_any_number_of_threads() {
    let body = "global_load_dword v3, v1, s[4:5] // side by side
        v_lshlrev_b32 v2, 4, v0
        v_cmpx_gt_u32 vcc, 16, v0
        again:
        global_load_dword v4, v2, s[4:5] // every fourth word
        s_sub_u32 s8, s8, 1
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 again
        wait";
    let launch = Launch {
        grid: 40,
        block: 64,
        count: 3,
        ..Launch::default()
    };
    let profiled = Profiled::new("gfx942", body, &launch);
    let figures = |part| {
        let line = profiled.line(part);
        ["executed", "active_lanes", "segments", "ideal_segments"]
            .map(|key| line[key].as_f64().unwrap())
    };
    assert_eq!(figures("side by side"), [40.0, 64.0, 160.0, 160.0]);
    assert_eq!(figures("every fourth"), [120.0, 16.0, 480.0, 120.0]);
    assert_eq!(profiled.json["trips"], 3);

    let project = Project::new();
    let emulate = launch.prepare(&project, &profiled.text) + " --format json -j 1";
    let instructions = &run_line(&project, &emulate).json()["instructions"];
    assert_eq!(&profiled.json["instructions"], instructions);
    let alone = run_line(&project, &emulate.replace("emulate", "profile")).json();
    assert_eq!(alone, profiled.json);
}

#[test]
fn conflicts_and_the_slowest_wave_cost_modelled_cycles() {
    let cycles_with = |stride: u32| {
        let body =
            format!("v_mul_u32_u24 v2, {stride}, v0\n.rept 8\nds_read_b32 v3, v2\n.endr\nwait");
        let total = &Profiled::of_one_wave("gfx942", &body).json["total"];
        total["modelled_cycles"].as_u64().unwrap()
    };
    // Without conflicts the reads take 4 cycles each to issue, and the last is 2 in the banks.
    assert_eq!(cycles_with(128) - cycles_with(4), 8 * 64 - (7 * 4 + 2));

    let body = "v_readfirstlane_b32 s9, v0
        s_cmp_eq_u32 s9, 0
        s_cbranch_scc1 done
        .rept 10
        s_nop 15
        .endr
        done:
        s_barrier // both";
    let profiled = Profiled::new("gfx942", body, &Launch::default());
    let barrier = profiled.line("both");
    assert_eq!(barrier["stalls_for"], "the other waves");
    // One of the two waves waits for 160 wait states, less its taken branch.
    assert_eq!(barrier["modelled_stall_cycles"], (160 * 4 - 16) / 2);
}

#[test]
fn a_kernel_is_divided_at_its_main_loop_and_its_last_product() {
    let product = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0";
    let body = format!(
        "s_mov_b32 s10, 2
        tile:
        s_mov_b32 s9, s8 // first
        again:
        {product}
        s_sub_u32 s9, s9, 1 // second
        s_cmp_eq_u32 s9, 0
        s_cbranch_scc0 again
        s_nop 0 // third
        {product}
        global_store_dword v1, v0, s[6:7]
        s_sub_u32 s10, s10, 1 // fourth
        s_cmp_eq_u32 s10, 0
        s_cbranch_scc0 tile"
    );
    let profiled = Profiled::of_one_wave("gfx942", &body);
    let stages = ["first", "second", "third", "fourth"].map(|part| &profiled.line(part)["stage"]);
    assert_eq!(stages, ["prologue", "main_loop", "tail", "epilogue"]);
    let main_loop = &profiled.json["stages"][1];
    assert_eq!(main_loop["instructions"], 2 * 2 * 4);
    assert_eq!(main_loop["modelled_matrix_cycles"], 2 * 2 * 16);

    // Without the store, the outer loop goes on with the same tile.
    let body = body.replace("global_store_dword v1, v0, s[6:7]", "");
    let profiled = Profiled::of_one_wave("gfx942", &body);
    assert_eq!(profiled.line("first")["stage"], "main_loop");
    assert_eq!(profiled.json["trips"], 2);
}

#[test]
fn a_conflict_names_its_lanes_and_banks() {
    let project = project_with(&NO_FAULT);
    let line = line_of(&kernel_with(&NO_FAULT), "ds_read_b64");
    // Rows lie 80 bytes apart, so every eighth starts in the same bank.
    let shown = run_line(&project, &format!("profile k.s --line {line}"))
        .exits(0)
        .stdout;
    for text in [
        "with --size 64,64,1,512",
        "The main loop makes 16 trips",
        "one access takes 8 cycles where 4 would do",
        "Lanes 0-15 are served together:\nbanks 0-1    lanes 0, 8 take 2 turns, at 0, 640\n",
    ] {
        assert!(shown.contains(text), "{text}\n{shown}");
    }
}

#[test]
fn the_lines_with_conflicts_are_listed_and_a_line_without_costs_is_refused() {
    let project = project_with(&NO_FAULT);
    let shown = run_line(&project, "profile k.s").exits(0).stdout;
    let (_, conflicts) = shown.split_once("The most bank conflicts").unwrap();
    assert_eq!(conflicts.matches("Bank conflicts at").count(), 2);
    assert!(conflicts.contains(": ds_write_b128") && conflicts.contains(": ds_read_b64"));
    run_line(&project, "profile k.s --line 1")
        .exits(2)
        .says("line 1 did not run");
}

#[test]
fn a_built_file_has_offsets_and_the_totals_of_its_source() {
    let project = project_with(&NO_FAULT);
    project.build(&[]).exits(0);
    project.write("k.co", project.library("gfx90a"));
    let [source, built] = ["k.s", "k.co"].map(|file| {
        run_line(
            &project,
            &format!("profile {file} --size 100,64,1,64 --format json"),
        )
        .exits(0)
        .json()
    });
    assert_eq!(built["total"], source["total"]);
    assert_eq!(built["lines"][1]["line"], Value::Null);
    assert_eq!(built["lines"][1]["offset"], 8);
}

#[test]
fn the_profile_of_a_wrong_kernel_says_so() {
    let project = project_with(&ANY_K);
    let ran = run_line(&project, "profile k.s --size 64,64,1,48").exits(1);
    assert!(ran.stdout.contains("wrong-result") && ran.stdout.contains("main loop"));
    run_line(&project, "profile k.s --size 64,64,1,7")
        .exits(2)
        .says("excludes K = 7");
    run_line(
        &project,
        "profile k.s --size 64,64,1,32 --grid 1 --block 64",
    )
    .exits(2);
}

#[test]
fn a_trace_has_a_slice_for_each_instruction_and_its_slices_nest() {
    let project = project_with(&NO_FAULT);
    let line = "profile k.s --size 64,64,1,64 --format json --trace";
    run_line(&project, &format!("{line} k.s"))
        .exits(2)
        .says(".json");
    let profile = run_line(&project, &format!("{line} trace.json"))
        .exits(0)
        .json();
    let trace: Value = serde_json::from_slice(&project.read("trace.json")).unwrap();
    let mut events: Vec<&Value> = trace["traceEvents"].as_array().unwrap().iter().collect();
    events.retain(|event| event["ph"] == "X");
    let is_instruction = |event: &&&Value| {
        event["args"].is_object() && !event["name"].as_str().unwrap().starts_with("waits")
    };
    assert_eq!(
        profile["instructions"],
        events.iter().filter(is_instruction).count()
    );

    let cycles = |event: &Value, key: &str| (1000.0 * event[key].as_f64().unwrap()).round() as u64;
    events.sort_by_key(|event| (event["tid"].as_u64(), cycles(event, "ts")));
    let mut last_end = 0;
    for track in events.chunk_by(|a, b| a["tid"] == b["tid"]) {
        let mut open_ends: Vec<u64> = Vec::new();
        for event in track {
            let end = cycles(event, "ts") + cycles(event, "dur");
            open_ends.retain(|&open| open > cycles(event, "ts"));
            assert!(open_ends.iter().all(|&open| end <= open), "{event}");
            open_ends.push(end);
            last_end = last_end.max(end);
        }
    }
    assert_eq!(profile["total"]["modelled_cycles"], last_end);
}
