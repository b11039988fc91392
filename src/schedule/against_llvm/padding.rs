//! What each side puts into a run of instructions.

use std::collections::BTreeMap;

use super::mir::{Form, MARK};
use super::setup::Setup;
use crate::isa::against_llvm::run;
use crate::isa::hazards::Remedy;
use crate::isa::{AluCounter, Family, Feature};
use crate::program::Program;
use crate::schedule::{EarlyUses, Shortfalls};

/// The first place that gets anything. Later ones depend on what was put there.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Padding {
    /// This is the index of the instruction that it stands before.
    pub before: usize,
    /// The key is `s_nop`, `v_nop` or `v_mov` with how many there are, or a counter with its count.
    pub items: BTreeMap<String, u8>,
}

pub fn ours(setup: &Setup, case: &[&Form]) -> Padding {
    let family = setup.family();
    let mut instructions = setup.prologue();
    let start = instructions.len();
    instructions.extend(case.iter().map(|form| form.ours.clone()));
    let program = Program::straight(instructions, family, setup.wave_size);
    let flow = program.flow_from_start();

    let mut places: BTreeMap<usize, BTreeMap<String, u8>> = BTreeMap::new();
    for shortfalls in Shortfalls::all(&flow, &setup.target) {
        let items = places.entry(shortfalls.worst.consumer).or_default();
        for (remedy, amount) in shortfalls.remedies {
            match remedy {
                Remedy::Nops => items.insert("s_nop".to_owned(), amount),
                Remedy::VectorNops => items.insert("v_nop".to_owned(), amount),
                Remedy::VectorMove => items.insert("v_mov".to_owned(), amount),
                Remedy::Wait(counter) => items.insert(format!("{counter:?}"), 0),
                Remedy::WaitForAddresses => items.insert("xcnt".to_owned(), 0),
            };
        }
    }
    for conflict in EarlyUses::of(&flow).conflicts {
        let items = places.entry(conflict.user).or_default();
        let name = conflict.counter.name(family).to_owned();
        let count = items.entry(name).or_insert(conflict.count);
        *count = conflict.count.min(*count);
    }
    match places.pop_first() {
        Some((index, items)) => Padding {
            before: index - start,
            items,
        },
        None => Padding::default(),
    }
}

/// Runs the passes once, on a kernel for each case.
pub fn llvms(setup: &Setup, cases: &[Vec<&Form>]) -> Vec<Padding> {
    let mut input = "--- |\n".to_owned();
    for number in 0..cases.len() {
        input += &format!("  define amdgpu_kernel void @k{number}() {{ ret void }}\n");
    }
    for (number, case) in cases.iter().enumerate() {
        input += &format!("...\n---\nname: k{number}\n");
        input += "machineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n";
        for form in case {
            input += &format!("    {}\n", form.mir);
        }
        input += "    S_ENDPGM 0\n";
    }
    let attributes = setup.attributes();
    let expert = format!("-amdgpu-expert-scheduling-mode={}", setup.is_expert);
    let flags = [
        "-mtriple=amdgcn-amd-amdhsa",
        "-x=mir",
        "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards",
        "-simplify-mir",
        "-o=-",
        &attributes,
        &expert,
    ];
    let output = run("llc-22", setup.target.processor(), &flags, &input);
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{setup}: {complaints:.1500}");

    let listing = String::from_utf8(output.stdout).unwrap();
    let mut all = Vec::new();
    for block in listing.split("\n  bb.0").skip(1) {
        all.push(first_padding(block, setup));
    }
    assert_eq!(all.len(), cases.len());
    all
}

fn first_padding(block: &str, setup: &Setup) -> Padding {
    let mut padding = Padding::default();
    let lines = block.lines().map(str::trim);
    // The passes set the kernel's modes before its first instruction.
    let body = lines.skip_while(|line| !line.contains(MARK));
    for line in body.take_while(|line| !line.starts_with("S_ENDPGM")) {
        if !line.contains(MARK) {
            add_line(&mut padding.items, line, setup);
        } else if padding.items.is_empty() {
            padding.before += 1;
        } else {
            return padding;
        }
    }
    Padding::default()
}

fn add_line(items: &mut BTreeMap<String, u8>, line: &str, setup: &Setup) {
    let opcode = line.split(' ').next().unwrap();
    let number: u16 = line.rsplit(' ').next().unwrap().parse().unwrap_or(0);
    let mut add =
        |name: &str, amount: u16| *items.entry(name.to_owned()).or_default() += amount as u8;
    match opcode {
        "" => {}
        "S_NOP" => add("s_nop", number + 1),
        "V_NOP_e32" => add("v_nop", 1),
        "S_WAITCNT" => {
            for (name, count) in legacy_counts(number, setup.family()) {
                add(name, count);
            }
        }
        "S_WAITCNT_DEPCTR" => {
            let wait = setup.instruction(&format!("s_wait_alu {number}"));
            for counter in ALU_COUNTERS {
                // A fix waits for 0, which is never less safe.
                if counter.awaited_by(&wait).is_some() {
                    add(&format!("{counter:?}"), 0);
                }
            }
        }
        "S_WAIT_XCNT" => add("xcnt", 0),
        "S_WAIT_LOADCNT_DSCNT" => {
            add("loadcnt", number >> 8);
            add("dscnt", number & 63);
        }
        _ if line.contains("V_MOV_B32") => add("v_mov", 1),
        _ => add(&opcode.trim_start_matches("S_WAIT_").to_lowercase(), number),
    }
}

const ALU_COUNTERS: [AluCounter; 5] = [
    AluCounter::VectorResults,
    AluCounter::AccessSources,
    AluCounter::SgprsFromValu,
    AluCounter::VccFromValu,
    AluCounter::SgprsFromSalu,
];

/// Returns the counters that `s_waitcnt` with this operand waits on.
fn legacy_counts(bits: u16, family: Family) -> Vec<(&'static str, u16)> {
    let ds_limit = if family.has(Feature::WideDsCounter) {
        63
    } else {
        15
    };
    let [load, export, ds] = if family.has(Feature::AccessNamesInBits) {
        [bits >> 10, bits & 7, bits >> 4 & 63]
    } else {
        [
            bits & 15 | bits >> 14 << 4,
            bits >> 4 & 7,
            bits >> 8 & ds_limit,
        ]
    };
    let mut counts = Vec::new();
    for (name, count, limit) in [
        ("vmcnt", load, 63),
        ("expcnt", export, 7),
        ("lgkmcnt", ds, ds_limit),
    ] {
        if count < limit {
            counts.push((name, count));
        }
    }
    counts
}
