//! Random words, descriptors and launches.

use fastrand::Rng;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use super::{answer, cases, odd_word, seeded};
use crate::code::{ALL, wrapped};
use crate::project::{Project, kernel};
use crate::running::{Launch, kernel_with_arguments, run_line};

const WORDS_IN_POOL: usize = 6000;
const INSTRUCTIONS_IN_CASE: usize = 16;
/// Most random accesses end a run, so a case that stops goes on without the line, this often.
const TRIES: usize = 8;

/// Returns `.long` lines for the instructions that LLVM finds among random words.
fn random_instructions(target: &str, rng: &mut Rng) -> Vec<String> {
    let mut body = String::new();
    for _ in 0..WORDS_IN_POOL {
        // The long encodings all start with two set bits, and most want some others clear.
        let first = rng.u32(..) & (rng.u32(..) | 0xffff_0000) | rng.u32(..) & 0xc000_0000;
        let second = rng.u32(..) & rng.u32(..);
        body += &format!(".long {first:#x}, {second:#x}\n");
    }
    let project = Project::new();
    project.write("k.s", wrapped("k", target, &body));
    project.build(&["--dialect", "plain"]).exits(0);
    let library = format!("out/{target}/TensileLibrary_{target}.co");
    let report = project.json(&["inspect", "--disassemble", &library]).json();

    // Drawing a mnemonic first keeps the many short encodings from crowding the others out.
    let mut by_mnemonic = std::collections::BTreeMap::<String, Vec<String>>::new();
    for instruction in report["kernels"][0]["instructions"].as_array().unwrap() {
        let text = instruction["text"].as_str().unwrap();
        let words: Vec<String> = serde_json::from_value(instruction["words"].clone()).unwrap();
        if text.starts_with(|c: char| c.is_ascii_alphabetic()) && !text.contains('\n') {
            let mnemonic = text.split(' ').next().unwrap().to_owned();
            let line = format!(".long {} // {text}", words.join(", "));
            by_mnemonic.entry(mnemonic).or_default().push(line);
        }
    }
    let chosen = by_mnemonic.into_values().map(|lines| rng.choice(lines));
    chosen.flatten().collect()
}

/// Gives the registers odd values, and some of them addresses that are good.
fn prologue(rng: &mut Rng) -> String {
    let mut text = String::new();
    for register in (10..64).step_by(2) {
        if rng.bool() {
            text += &format!("s_mov_b64 s[{register}:{}], s[6:7]\n", register + 1);
        } else {
            text += &format!("s_mov_b32 s{register}, {:#x}\n", odd_word(rng));
        }
    }
    for register in 2..64 {
        let factor = if rng.bool() { 1 } else { odd_word(rng) };
        text += &format!("v_mul_u32_u24 v{register}, {factor:#x}, v1\n");
    }
    text
}

#[test]
fn random_words_run_or_stop_with_a_finding() {
    let mut rng = seeded();
    let mut ended = 0;
    for target in ALL {
        let pool = random_instructions(target, &mut rng);
        assert!(pool.len() > 200, "{target} has {}", pool.len());
        for _ in 0..cases(20) / ALL.len() as u64 {
            let mut body = prologue(&mut rng);
            for _ in 0..INSTRUCTIONS_IN_CASE {
                body += &format!("{}\n", pool[rng.usize(..pool.len())]);
            }
            let flags = if rng.bool() { "--no-sanitize" } else { "" };
            ended += run_past_stops(kernel_with_arguments(target, &body), flags);
        }
    }
    assert!(ended > 0, "no run came to its end");
}

/// Returns 1 if a run came to its end.
fn run_past_stops(mut text: String, flags: &str) -> u32 {
    let project = Project::new();
    for _ in 0..TRIES {
        let line = Launch::default().prepare(&project, &text);
        let line = format!("{line} --save out {flags}");
        let report = answer(&project, &line, &text).expect(&text);
        if project.path("out").exists() {
            assert_eq!(
                project.read("out/dst.npy").len(),
                project.read("dst.npy").len()
            );
            return 1;
        }
        let findings = report["diagnostics"].as_array().unwrap();
        assert!(!findings.is_empty(), "it stopped without a word:\n{text}");
        let mut lines: Vec<&str> = text.lines().collect();
        for found in findings {
            let line = &mut lines[found["line"].as_u64().unwrap() as usize - 1];
            if line.starts_with(".long") {
                *line = "";
            }
        }
        text = lines.join("\n");
    }
    0
}

fn sides(rng: &mut Rng, most: u32) -> String {
    let mut sides = Vec::new();
    for _ in 0..rng.u32(1..=3) {
        sides.push(rng.u32(1..=most).to_string());
    }
    sides.join(",")
}

#[test]
fn random_descriptors_and_launches_run_or_are_refused() {
    let project = Project::new();
    Launch::default().prepare(&project, &kernel("k"));
    project.build(&["--no-compress"]).exits(0);
    let built = project.library("gfx942");
    let elf = ElfFile64::<Endianness>::parse(&*built).unwrap();
    let (descriptor, _) = elf
        .section_by_name(".rodata")
        .unwrap()
        .file_range()
        .unwrap();

    let mut rng = seeded();
    let mut launched = 0;
    for _ in 0..cases(60) {
        let mut damaged = built.clone();
        let words = &mut damaged[descriptor as usize..][..64];
        for _ in 0..rng.u32(1..=3) {
            words[4 * rng.usize(..16)..][..4].copy_from_slice(&odd_word(&mut rng).to_le_bytes());
        }
        let input = format!("{words:02x?}");
        project.write("k.co", damaged);
        let lds = if rng.u8(..4) == 0 {
            odd_word(&mut rng)
        } else {
            0
        };
        let line = format!(
            "{} k.co --grid {} --block {} --dynamic-lds {lds} --arg src.npy --arg dst.npy \
             --arg u32:{} --max-instructions 500",
            rng.choice(["emulate", "profile"]).unwrap(),
            sides(&mut rng, 3),
            sides(&mut rng, 11),
            odd_word(&mut rng),
        );
        launched += u32::from(answer(&project, &line, &input).is_some());
    }
    assert!(launched > 0, "all were refused");
}

#[test]
fn launches_past_the_limits_are_refused() {
    let project = Project::new();
    let line = Launch::default().prepare(&project, &kernel("k"));
    for (from, to, cause) in [
        (
            "--grid 1",
            "--grid 4096,4096,2",
            "at most 16777216 work-groups",
        ),
        (
            "--block 128",
            "--block 65536,65536",
            "at most 1024 work-items",
        ),
        ("--grid 1", "--grid 1 --dynamic-lds 4294967295", "LDS"),
    ] {
        let ran = run_line(&project, &line.replace(from, to));
        ran.exits(2).says(cause);
    }
}
