//! Runs every ALU instruction that LLVM knows for the emulated targets on random registers, and
//! compares the result with the host's own arithmetic. The references go by the mnemonic alone, so
//! they share neither code nor the opcode table with the emulator.

mod conversions;
mod floats;
mod integers;

use std::collections::BTreeSet;

use fastrand::Rng;

use super::registers::{LANES, Mode, RegisterFile};
use super::step::{Buffers, Compute, Prepared, Step};
use crate::isa::against_llvm::instructions_of;
use crate::isa::{Class, Family, Instruction, Operand, Registers, Role, Target};

const TARGETS: [&str; 5] = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200"];

/// These are right only as a sequence, which the comparison with compiled C divides with.
const STEPS_OF_A_DIVISION: [&str; 3] = ["v_div_scale", "v_div_fmas", "v_div_fixup"];

/// What one lane gives an instruction.
struct Inputs {
    /// Each source's words.
    words: Vec<Vec<u32>>,
    /// The destination's first two words before the instruction.
    old: u64,
    /// SCC, or the lane's bit of the mask that is the last source.
    flag: bool,
    exec: u64,
    lane: u32,
    is_scalar: bool,
    is_fnuz: bool,
}

impl Inputs {
    fn source(&self, index: usize) -> u64 {
        let words = self.words.get(index).map_or(&[][..], Vec::as_slice);
        words
            .iter()
            .take(2)
            .rev()
            .fold(0, |bits, &word| bits << 32 | u64::from(word))
    }
}

#[derive(Default)]
struct Expected {
    /// The destination's elements, from its lowest bits up.
    elements: Vec<u64>,
    bits: u32,
    /// The elements are floats of this type, so that all NaNs are alike.
    float: Option<String>,
    is_approximate: bool,
    /// SCC, or the lane's bit of the mask that it writes.
    flag: Option<bool>,
    exec: Option<u64>,
}

impl Expected {
    fn bits(value: u64, bits: u32) -> Self {
        Self {
            elements: vec![value],
            bits,
            ..Self::default()
        }
    }

    fn flag(flag: bool) -> Self {
        Self {
            flag: Some(flag),
            ..Self::default()
        }
    }
}

fn is_type(word: &str) -> bool {
    let digits = word.trim_start_matches(char::is_alphabetic);
    ["i", "u", "b", "f", "bf", "fp", "iu"].contains(&&word[..word.len() - digits.len()])
        && !digits.is_empty()
}

fn width(kind: &str) -> u32 {
    kind.trim_start_matches(char::is_alphabetic)
        .parse()
        .unwrap()
}

fn is_float(kind: &str) -> bool {
    kind.contains('f')
}

fn reference(mnemonic: &str, inputs: &Inputs) -> Option<Expected> {
    let (types, words): (Vec<&str>, Vec<&str>) =
        mnemonic[2..].split('_').partition(|word| is_type(word));
    let stem = words.join("_");
    if let Some(stem) = stem.strip_prefix("pk_") {
        return packed(stem, types[0], inputs);
    }
    conversions::reference(&stem, &types, inputs).or_else(|| plain(&stem, &types, inputs))
}

fn plain(stem: &str, types: &[&str], inputs: &Inputs) -> Option<Expected> {
    if types.last().is_some_and(|kind| is_float(kind)) {
        floats::reference(stem, types, inputs)
    } else {
        integers::reference(stem, types, inputs)
    }
}

fn packed(stem: &str, kind: &str, inputs: &Inputs) -> Option<Expected> {
    let bits = width(kind);
    let mut halves = Vec::new();
    for shift in [0, bits] {
        let part = |value: u64| (value >> shift & u64::MAX >> (64 - bits)) as u32;
        let mut words: Vec<Vec<u32>> = (0..inputs.words.len())
            .map(|index| vec![part(inputs.source(index))])
            .collect();
        if stem == "mov" {
            words = vec![vec![inputs.source(halves.len()) as u32]];
        }
        halves.push(plain(
            stem,
            &[kind],
            &Inputs {
                words,
                old: part(inputs.old).into(),
                ..*inputs
            },
        )?);
    }
    let high = halves.pop()?;
    let mut both = halves.pop()?;
    both.elements.extend(high.elements);
    Some(both)
}

/// Gives each operand registers of its own, since those of a sample overlap.
fn spread_out(sample: &Instruction, family: Family, wave_size: u32) -> Instruction {
    let mut operands = Vec::new();
    let written = sample.text.split_once(' ').unwrap().1.split(", ");
    for (index, ((operand, kind), text)) in sample
        .operands
        .iter()
        .zip(&sample.types)
        .zip(written)
        .enumerate()
    {
        let index = index as u16;
        let is_scalar = sample.class == Class::Salu || sample.mnemonic.starts_with("v_s_");
        let count = operand.registers().map_or(1, |registers| registers.count);
        operands.push(match (kind.role, operand) {
            (Role::MaskResult | Role::LaneMask, _) => {
                Registers::scalar(16 * index, wave_size as u16 / 32).to_string()
            }
            (Role::Result | Role::Source, Operand::Registers { .. }) if is_scalar => {
                Registers::scalar(16 * index, count).to_string()
            }
            (Role::Result | Role::Source, Operand::Registers { .. }) => {
                Registers::vector(40 * index, count).to_string()
            }
            (Role::Immediate, _) => "0xfedc".to_owned(),
            (_, Operand::Literal(_)) => "0x40493c01".to_owned(),
            _ => text.split(' ').next().unwrap().to_owned(),
        });
    }
    let table = if sample.mnemonic.contains("bitop3") {
        " bitop3:0x6c"
    } else {
        ""
    };
    Instruction::new(
        &format!("{} {}{table}", sample.mnemonic, operands.join(", ")),
        &[0; 4],
        family,
        wave_size,
    )
}

/// Plain random bits would make few ordinary floats, small counts or equal pairs.
fn random_word(rng: &mut Rng) -> u32 {
    const SPECIAL: [u32; 10] = [
        0,
        1,
        u32::MAX,
        1 << 31,
        0x7f80_0000,
        0xff80_0000,
        0x7fc0_0000,
        0x7c00_fc00,
        0x3f80_0000,
        0x7fff_ffff,
    ];
    let half = |rng: &mut Rng| u32::from(half::f16::from_f32(rng.f32() * 16.0 - 8.0).to_bits());
    match rng.u8(..6) {
        0 => SPECIAL[rng.usize(..SPECIAL.len())],
        1 => rng.u32(..70),
        2 => (rng.f32() * 16.0 - 8.0).to_bits(),
        3 => half(rng) << 16 | half(rng),
        _ => rng.u32(..),
    }
}

fn words_of(file: &RegisterFile, operand: &Operand, lane: usize) -> Vec<u32> {
    match operand.registers() {
        Some(registers) => registers
            .each()
            .map(|one| file.lanes(one.number())[lane])
            .collect(),
        None => vec![operand.integer().unwrap_or(0) as u32],
    }
}

fn inputs_of(
    instruction: &Instruction,
    file: &RegisterFile,
    lane: usize,
    family: Family,
) -> Inputs {
    let mut flag = file.scalars[Registers::SCC.number()] == 1;
    let mut words = Vec::new();
    for (operand, kind) in instruction
        .operands
        .iter()
        .zip(&instruction.types)
        .skip(instruction.destinations)
    {
        match kind.role {
            Role::LaneMask => {
                flag = file.mask(operand.registers().unwrap().number()) >> lane & 1 == 1
            }
            _ => words.push(words_of(file, operand, lane)),
        }
    }
    let old = words_of(file, &instruction.operands[0], lane);
    Inputs {
        words,
        old: u64::from(old[0]) | u64::from(*old.get(1).unwrap_or(&0)) << 32,
        flag,
        exec: file.pair(Registers::EXEC.number()),
        lane: lane as u32,
        is_scalar: instruction.class == Class::Salu,
        is_fnuz: family == Family::Gfx942,
    }
}

fn field(words: &[u32], index: usize, bits: u32) -> u64 {
    let bit = |number: usize| u64::from(words[number / 32] >> (number % 32) & 1);
    (0..bits as usize)
        .map(|place| bit(index * bits as usize + place) << place)
        .sum()
}

/// Describes how the registers after an instruction differ from what is expected of one lane.
fn difference(
    instruction: &Instruction,
    file: &RegisterFile,
    inputs: &Inputs,
    expected: &Expected,
) -> Option<String> {
    let lane = inputs.lane as usize;
    let result = words_of(file, &instruction.operands[0], lane);
    for (index, &wanted) in expected.elements.iter().enumerate() {
        let got = field(&result, index, expected.bits);
        let wanted = wanted & u64::MAX >> (64 - expected.bits);
        let is_alike = expected.float.as_ref().is_some_and(|kind| {
            floats::are_alike(got, wanted, kind, inputs.is_fnuz, expected.is_approximate)
        });
        if got != wanted && !is_alike {
            return Some(format!("element {index} is {got:#x}, and not {wanted:#x}"));
        }
    }
    let exec = Registers::EXEC.number();
    let mask = instruction
        .registers_for(Role::MaskResult)
        .map_or(exec, Registers::number);
    let flag = if inputs.is_scalar {
        file.scalars[Registers::SCC.number()] == 1
    } else {
        file.mask(mask) >> lane & 1 == 1
    };
    let keeps_scc = inputs.is_scalar.then_some(inputs.flag);
    if expected
        .flag
        .or(keeps_scc)
        .is_some_and(|wanted| wanted != flag)
    {
        return Some(format!("the flag is {flag}"));
    }
    expected
        .exec
        .filter(|&wanted| wanted != file.pair(exec))
        .map(|wanted| format!("EXEC is not {wanted:#x}"))
}

fn check(
    instruction: &Instruction,
    compute: &Compute,
    family: Family,
    wave_size: u32,
    buffers: &mut Buffers,
) -> Result<(), String> {
    let mut rng = Rng::with_seed(7);
    let is_shared = instruction.class == Class::Salu || instruction.mnemonic.starts_with("v_s_");
    let (rounds, lanes) = if is_shared {
        (128, 1)
    } else {
        (2, wave_size as usize)
    };
    let mut file = RegisterFile::new(0, wave_size);
    file.mode = Mode(0xf0);
    for _ in 0..rounds {
        for register in instruction.named_registers().flat_map(Registers::each) {
            match file.scalars.get_mut(register.number()) {
                Some(scalar) => *scalar = random_word(&mut rng),
                None => {
                    *file.vector_mut(register.number()) =
                        [(); LANES].map(|()| random_word(&mut rng))
                }
            }
        }
        file.scalars[Registers::SCC.number()] = rng.u32(..2);
        file.set_pair(
            Registers::EXEC.number(),
            if is_shared { rng.u64(..) } else { u64::MAX },
        );
        let all_inputs: Vec<Inputs> = (0..lanes)
            .map(|lane| inputs_of(instruction, &file, lane, family))
            .collect();
        compute.run(&mut file, buffers);
        for inputs in all_inputs {
            let expected =
                reference(&instruction.mnemonic, &inputs).ok_or("it has no reference")?;
            if let Some(difference) = difference(instruction, &file, &inputs, &expected) {
                return Err(format!("{difference}, from {:x?}", inputs.words));
            }
        }
    }
    Ok(())
}

#[test]
fn every_implemented_alu_instruction_computes_what_the_host_does() {
    let mut buffers = Box::<Buffers>::default();
    let mut checked = BTreeSet::new();
    let mut faults = Vec::new();
    for processor in TARGETS {
        let target: Target = processor.parse().unwrap();
        let (family, wave_size) = (target.family(), target.default_wave_size());
        let mut seen = BTreeSet::new();
        let singles = instructions_of(processor)
            .filter(|sample| sample.halves.is_none() && !sample.operands.is_empty());
        for sample in singles.filter(|sample| {
            matches!(
                sample.class,
                Class::Salu | Class::Valu | Class::Transcendental
            )
        }) {
            if STEPS_OF_A_DIVISION
                .iter()
                .any(|step| sample.mnemonic.starts_with(step))
                || !seen.insert(&sample.mnemonic)
            {
                continue;
            }
            let instruction = spread_out(sample, family, wave_size);
            let Step::Compute(compute @ Compute::Alu(_)) =
                Prepared::of(&instruction, &[0; 4], family, wave_size).step
            else {
                continue;
            };
            let is_new = checked.insert(sample.mnemonic.as_str());
            if let Err(fault) = check(&instruction, &compute, family, wave_size, &mut buffers)
                && (is_new || faults.is_empty())
            {
                faults.push(format!("{processor}: {}: {fault}", instruction.text));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    println!("{} mnemonics", checked.len());
    assert!(checked.len() > 800, "{}", checked.len());
}
