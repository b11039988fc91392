//! Compares the opcode table with LLVM, for every mnemonic that the probes make it print.
//!
//! LLVM has no command that prints an opcode's effects. But its MIR parser refuses an instruction
//! that lacks an implicit operand, and its verifier names each destination that is given as a use.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use regex::Regex;

use super::{
    Banks, Class, Instruction, Operand, Operation, PROBE_SIZE, Registers, Role, Target, Trait,
    opcode_probes,
};

pub const TARGETS: [&str; 9] = [
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1200", "gfx1250",
];

/// These mnemonics have no row, so a kernel that reaches one is reported as not checked.
const UNKNOWN: [&str; 2] = ["tensor_save", "tensor_stop"];

/// One instruction, as we read it and as LLVM does.
struct Sample {
    ours: Instruction,
    /// This is LLVM's opcode with its explicit operands, all given as uses.
    mir: String,
}

static SAMPLES: LazyLock<BTreeMap<&str, Vec<Sample>>> = LazyLock::new(|| {
    TARGETS
        .into_iter()
        .map(|target| (target, samples(target)))
        .collect()
});

pub fn run(tool: &str, processor: &str, flags: &[&str], input: &str) -> Output {
    let mut child = Command::new(tool)
        .args(flags)
        .arg(format!("-mcpu={processor}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // Both tools read all their input before they write.
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    child.wait_with_output().unwrap()
}

/// Returns one sample of each name and encoding that has legal operands in some probe, and one of
/// each other name.
fn samples(processor: &str) -> Vec<Sample> {
    let target: Target = processor.parse().unwrap();
    let mut input = String::new();
    for probe in opcode_probes().chunks(PROBE_SIZE) {
        input += &format!("{probe:?}\n");
    }
    let flags = ["-triple=amdgcn-amd-amdhsa", "--disassemble", "--show-inst"];
    let listing = String::from_utf8(run("llvm-mc-22", processor, &flags, &input).stdout).unwrap();

    let mut by_name: BTreeMap<&str, Sample> = BTreeMap::new();
    for entry in listing.split("\n\t") {
        let Some((text, description)) = entry.split_once("; <MCInst #") else {
            continue;
        };
        let name = text.split_whitespace().next().unwrap();
        if by_name
            .get(name)
            .is_some_and(|known| known.ours.class != Class::Invalid)
        {
            continue;
        }
        let ours = Instruction::new(text, &[], target.family(), target.default_wave_size());
        by_name.insert(
            name,
            Sample {
                ours,
                mir: as_mir(description),
            },
        );
    }
    assert!(by_name.len() > 1000, "{processor}: {}", by_name.len());
    by_name.into_values().collect()
}

/// Rewrites `12 S_NOT_B32_vi <MCOperand Reg:SGPR0> <MCOperand Imm:1>>` as MIR.
fn as_mir(description: &str) -> String {
    let opcode = description.split([' ', '\n', '>']).nth(1).unwrap();
    let mut operands = Vec::new();
    for operand in description.split("<MCOperand ").skip(1) {
        let operand = operand.split('>').next().unwrap();
        operands.push(match operand.split_once(':') {
            Some(("Reg", "" | "0" | "NoRegister")) => "$noreg".to_owned(),
            Some(("Reg", name)) => format!("undef ${}", name.to_lowercase()),
            Some(("Imm", number)) => number.to_owned(),
            _ => "0".to_owned(),
        });
    }
    // One operand too many cuts short the verifier's checks for AMDGPU, which crash on some
    // samples.
    operands.push("0".to_owned());
    format!("{opcode} {}", operands.join(", "))
}

fn legal_samples(processor: &str) -> impl Iterator<Item = &'static Sample> {
    SAMPLES[processor].iter().filter(|sample| {
        sample.ours.class != Class::Invalid && sample.ours.operation() != Operation::Unknown
    })
}

/// One legal instruction for each name and encoding that the processor has.
pub fn instructions_of(processor: &str) -> impl Iterator<Item = &'static Instruction> {
    legal_samples(processor).map(|sample| &sample.ours)
}

/// Writes a line of MIR with the implicit operands that we claim, and those that we do not model.
fn with_implicit_operands(sample: &Sample) -> String {
    let ours = &sample.ours;
    let mut reads = vec!["mode", "flat_scr", "asynccnt", "tensorcnt"];
    let mut writes = vec!["mode", "asynccnt", "tensorcnt"];
    let modelled = [
        ("scc", Registers::SCC),
        ("vcc", Registers::VCC),
        ("exec", Registers::EXEC),
        ("m0", Registers::M0),
    ];
    for (name, registers) in modelled {
        if ours.reads.overlaps(registers) {
            reads.push(name);
        }
        if ours.writes.overlaps(registers) {
            writes.push(name);
        }
    }
    // LLVM keeps M0 on LDS instructions, although only gfx8 and earlier take a limit from it.
    if ours.class == Class::Lds {
        reads.push("m0");
    }
    // These set fields of M0. Compilers do not set the rest first, so we leave M0 out.
    if ours.operation() == Operation::SetIndexing {
        reads.push("m0");
        writes.push("m0");
    }
    // LLVM gives SCC to the whole format of comparisons, to which these belong.
    if matches!(
        ours.operation(),
        Operation::SetIndexing | Operation::SetVectorSkip
    ) {
        writes.push("scc");
    }

    // LLVM sets SCC first, since `isfirst` leaves it alone when there is no barrier to signal.
    if ours.operation() == Operation::SignalBarrier {
        reads.push("scc");
    }

    let mut line = sample.mir.clone();
    for name in writes {
        line += &format!(", implicit-def ${name}");
    }
    for name in reads {
        line += &format!(", implicit undef ${name}");
    }
    line
}

/// Returns what llc says against these lines of MIR.
fn complaints(processor: &str, lines: &[String]) -> String {
    let body = lines.join("\n    ");
    let function = format!("---\nname: f\nbody: |\n  bb.0:\n    {body}\n...\n");
    let flags = [
        "-mtriple=amdgcn-amd-amdhsa",
        "-x=mir",
        "-run-pass=none",
        "-o",
        "-",
    ];
    String::from_utf8(run("llc-22", processor, &flags, &function).stderr).unwrap()
}

/// Returns the parser's first error. A last line that is wrong keeps the verifier from running.
fn parse_error(processor: &str, mut lines: Vec<String>) -> Option<String> {
    lines.push("THE_END".to_owned());
    let error = complaints(processor, &lines);
    if error.contains("unknown machine instruction name 'THE_END'") {
        return None;
    }
    Some(error)
}

#[test]
fn every_mnemonic_has_a_row_or_is_listed_as_unknown() {
    let mut unknown = BTreeSet::new();
    for sample in SAMPLES.values().flatten() {
        if sample.ours.operation() == Operation::Unknown {
            unknown.insert(sample.ours.mnemonic.as_str());
        }
    }
    assert_eq!(unknown, BTreeSet::from(UNKNOWN));
}

#[test]
fn no_row_lacks_an_implicit_register() {
    for processor in TARGETS {
        let lines = legal_samples(processor)
            .map(with_implicit_operands)
            .collect();
        if let Some(error) = parse_error(processor, lines) {
            panic!("{processor}: {error}");
        }
    }
}

#[test]
fn a_row_writes_scc_only_if_llvm_says_so() {
    let mut tried = BTreeSet::new();
    for processor in TARGETS {
        for sample in legal_samples(processor) {
            if !sample.ours.has(Trait::WritesScc) || !tried.insert(&sample.ours.mnemonic) {
                continue;
            }
            let line = with_implicit_operands(sample).replace("implicit-def $scc, ", "");
            let complaint = parse_error(processor, vec![line]).unwrap_or_default();
            assert!(
                complaint.contains("'implicit-def $scc'"),
                "{}",
                sample.ours.text
            );
        }
    }
}

#[test]
fn each_row_has_as_many_destinations_as_in_llvm() {
    // The verifier of LLVM 22 crashes on several samples of gfx1250.
    for processor in TARGETS
        .into_iter()
        .filter(|&processor| processor != "gfx1250")
    {
        let lines: Vec<String> = legal_samples(processor)
            .map(with_implicit_operands)
            .collect();
        let report = complaints(processor, &lines);
        assert!(
            report.contains("machine code errors"),
            "{processor}: the verifier did not finish"
        );

        let mut destinations: BTreeMap<&str, usize> = BTreeMap::new();
        for complaint in report.split("Explicit definition marked as use").skip(1) {
            let (_, instruction) = complaint.split_once("- instruction: ").unwrap();
            *destinations.entry(opcode_of(instruction)).or_default() += 1;
        }
        for sample in legal_samples(processor) {
            if is_described_differently(&sample.ours) {
                continue;
            }
            // The short encodings print vcc, which LLVM counts as implicit.
            let written = &sample.ours.operands[..sample.ours.destinations];
            let is_vcc = |registers: Registers| registers.overlaps(Registers::VCC);
            let explicit = written
                .iter()
                .filter(|one| !one.registers().is_some_and(is_vcc));
            let theirs = destinations
                .get(opcode_of(&sample.mir))
                .copied()
                .unwrap_or(0);
            assert_eq!(
                explicit.count(),
                theirs,
                "{processor}: {}",
                sample.ours.text
            );
        }
    }
}

fn opcode_of(mir: &str) -> &str {
    mir.split(' ').next().unwrap()
}

fn is_described_differently(ours: &Instruction) -> bool {
    match ours.operation() {
        // LLVM gives an image atomic a destination whether or not it returns a value.
        Operation::Atomic(_) => ours.has(Trait::Image),
        // LLVM takes the base of an indexed destination for a source.
        Operation::MoveToIndexed | Operation::MoveIndexed | Operation::MoveSplitIndexed => true,
        // The guides say that these keep half of EXEC in their operand.
        Operation::SubvectorLoop => true,
        _ => false,
    }
}

#[test]
fn the_table_knows_which_opcodes_use_8_bit_floats() {
    for sample in SAMPLES.values().flatten() {
        let name = &sample.ours.mnemonic;
        if sample.ours.operation() != Operation::Unknown {
            let is_named_so = name.contains("_fp8") || name.contains("_bf8");
            assert_eq!(
                sample.ours.opcode.uses_8_bit_floats(),
                is_named_so,
                "{name}"
            );
        }
    }
}

/// Whether LLVM's registers for an operand are what its role and its type need.
fn fits_type(ours: &Instruction, index: usize, registers: Registers) -> bool {
    let operand_type = ours.types[index];
    let is_per_lane = registers.is_per_lane();
    match operand_type.role {
        Role::Address => is_per_lane,
        Role::Data => is_per_lane == (ours.class != Class::ScalarMemory),
        Role::Base | Role::LaneMask | Role::MaskResult => !is_per_lane && registers.count <= 2,
        Role::Descriptor => !is_per_lane && registers.count >= 4,
        Role::Offset => !is_per_lane && registers.count == 1,
        Role::Immediate => false,
        Role::Result | Role::Source => {
            let Some(element) = operand_type.element else {
                return true;
            };
            let values = if ours.has(Trait::Packed) { 2 } else { 1 };
            let words = (values * element.bits()).div_ceil(32);
            registers.count == words || (registers.count > words && holds_many_values(ours))
        }
    }
}

fn holds_many_values(ours: &Instruction) -> bool {
    let converts_many = matches!(
        ours.operation(),
        Operation::ConvertPair
            | Operation::ConvertScaled(_)
            | Operation::ConvertScaledRandomly(_)
            | Operation::LookUpPacked
            | Operation::SumOfDifferences
    );
    converts_many || ours.class == Class::Matrix || ours.is_counted() || ours.is_lane_access()
}

#[test]
fn each_operand_has_the_registers_that_its_type_needs() {
    let mut wrong = BTreeSet::new();
    for sample in TARGETS.into_iter().flat_map(legal_samples) {
        let ours = &sample.ours;
        for (index, operand) in ours.operands.iter().enumerate() {
            if let Some(registers) = operand.registers()
                && !fits_type(ours, index, registers)
            {
                wrong.insert(format!("{}: {:?} {index}", ours.text, ours.types[index]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_constant_is_a_literal_if_it_takes_a_word_of_its_own() {
    let constants = [
        "0",
        "64",
        "65",
        "-16",
        "-17",
        "0x40",
        "1.0",
        "1.5",
        "0.15915494",
    ];
    let starts = [
        "s_mov_b32 s0,",
        "s_mov_b64 s[0:1],",
        "v_mov_b32 v0,",
        "v_rcp_f16 v0,",
        "s_movk_i32 s0,",
    ];
    let mut input = String::new();
    for start in starts {
        for constant in constants {
            input += &format!("{start} {constant}\n");
        }
    }
    let flags = ["-triple=amdgcn-amd-amdhsa", "--show-encoding"];
    let listing = String::from_utf8(run("llvm-mc-22", "gfx942", &flags, &input).stdout).unwrap();
    let mut literals = 0;
    for line in listing.lines() {
        let Some((text, bytes)) = line.split_once("; encoding:") else {
            continue;
        };
        let ours = Instruction::new(text, &[], super::Family::Gfx942, 64);
        let is_literal = matches!(ours.operands[1], Operand::Literal(_));
        assert_eq!(is_literal, bytes.split(',').count() == 8, "{text}");
        literals += usize::from(is_literal);
    }
    assert!(literals >= 8, "{listing}");
}

#[test]
fn each_operand_is_in_the_bank_that_llvm_names() {
    let instruction = |text: &str| Instruction::new(text, &[], super::Family::Gfx1250, 32);
    let in_remark = Regex::new(r"v[^ ]* /\*([^*]*)\*/").unwrap();
    let mut wrong = BTreeSet::new();
    let mut moved = 0;
    let texts: Vec<&str> = instructions_of("gfx1250")
        .map(|sample| &*sample.text)
        .collect();
    let listing = run(
        "llvm-mc-22",
        "gfx1250",
        &["-triple=amdgcn-amd-amdhsa"],
        &texts.join("\n"),
    );
    let listing = String::from_utf8(listing.stdout).unwrap();

    // Each kind of operand has a bank of its own, and one other than the first in either choice.
    for choice in ["s_set_vgpr_msb 0xe4", "s_set_vgpr_msb 0x39"] {
        let mut input = String::new();
        for line in listing.lines() {
            input += &format!("{choice}\n{line}\n");
        }
        let object = tempfile::NamedTempFile::new().unwrap();
        let path = object.path().to_str().unwrap();
        let flags = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-o", path];
        let refusals = run("llvm-mc-22", "gfx1250", &flags, &input).stderr;
        assert_eq!(String::from_utf8_lossy(&refusals), "");
        let output = Command::new("llvm-objdump-22")
            .args(["-d", path])
            .output()
            .unwrap();
        let banks = Banks::default().after(&instruction(choice));
        for line in String::from_utf8(output.stdout).unwrap().lines() {
            let line = line.split("// ").next().unwrap();
            let Some(ours) = instruction(line).in_banks(banks, 32) else {
                continue;
            };
            let named = in_remark.replace_all(line, "$1");
            moved += usize::from(named != line);
            let mut rest = &named[..];
            let halves = ours
                .halves
                .as_deref()
                .map_or(std::slice::from_ref(&ours), |both| both);
            let registers = halves.iter().flat_map(Instruction::named_registers);
            for vgprs in registers.filter(|one| one.is_per_lane()) {
                match rest.split_once(&vgprs.to_string()) {
                    Some((_, after)) => rest = after,
                    None => wrong.extend([line.trim().to_owned()]),
                }
            }
        }
    }
    assert!(moved > 1000, "{moved}");
    assert!(wrong.is_empty(), "{wrong:#?}");
}
