//! Gives instructions the registers that make them depend on each other.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::mir::{self, Form};
use super::setup::Setup;
use crate::isa::against_llvm::instructions_of;
use crate::isa::{
    Class, Control, Element, Family, File, Instruction, Operation, Registers, Role, Trait,
};

/// The instruction's place in a pair. Each has registers of its own, but for one shared operand.
#[derive(Clone, Copy)]
pub enum Side {
    First,
    Second,
}

/// These are tried after each VALU instruction. The assembler drops what it does not have.
const VALU_MODIFIERS: [&str; 9] = [
    "op_sel:[0,1]",
    "op_sel:[0,0,1]",
    "op_sel:[0,0,0,1]",
    "op_sel:[0,0,1,0]",
    "op_sel:[1,0,0]",
    "op_sel_hi:[0,1]",
    "op_sel_hi:[1,0,0]",
    "dst_sel:WORD_1 dst_unused:UNUSED_PAD",
    "quad_perm:[1,0,3,2]",
];

static REGISTERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b[vsa](\d+\b|\[\d+:\d+\])").unwrap());

/// Returns each opcode that does not branch or wait. Of the opcodes that the
/// table does not tell apart but for their type, a few of each size are enough.
pub fn every_opcode(setup: &Setup) -> Vec<&'static Instruction> {
    let mut seen = BTreeSet::new();
    let mut samples = Vec::new();
    for sample in instructions_of(setup.target.processor()) {
        let is_plain = sample.control == Control::Next && sample.halves.is_none();
        let only_waits = matches!(sample.class, Class::Wait | Class::Nop);
        if is_plain && !only_waits && exists(sample, setup) && seen.insert(likeness(sample)) {
            samples.push(sample);
        }
    }
    samples
}

/// The assembler takes the WMMA of gfx1200 for gfx1250 too, which does not have them.
fn exists(instruction: &Instruction, setup: &Setup) -> bool {
    if instruction.class != Class::Matrix || setup.family() != Family::Gfx1250 {
        return true;
    }
    !instructions_of("gfx1200").any(|older| older.mnemonic == instruction.mnemonic)
}

/// Returns the samples with each operand shared in turn, and with several modifiers.
pub fn of_samples(setup: &Setup, side: Side, samples: &[&Instruction]) -> Vec<Form> {
    let mut all = Vec::new();
    for sample in samples {
        for form in with_each_operand_shared(sample, setup, side) {
            if sample.class == Class::Valu && form.split(' ').nth(1).is_some_and(is_shared) {
                let form = form.replace("_e32 ", " ").replace("_e64 ", " ");
                all.extend(VALU_MODIFIERS.map(|modifier| format!("{form} {modifier}")));
            }
            all.push(form);
        }
    }
    mir::assemble(setup, &all)
}

fn is_shared(operand: &str) -> bool {
    operand.starts_with("v0") || operand.starts_with("v[0:")
}

fn likeness(sample: &Instruction) -> String {
    let is_one_of_many = sample.is_atomic()
        || sample.class == Class::Salu
        || sample.has(Trait::Image)
        || matches!(sample.operation(), Operation::Compare);
    if !is_one_of_many {
        return sample.text.clone();
    }
    let operation = if sample.is_atomic() {
        None
    } else {
        Some(sample.operation())
    };
    let is_float = sample.opcode.element.is_some_and(Element::is_float);
    let operands = sample.text.split_once(' ').map(|(_, operands)| operands);
    format!(
        "{operation:?} {is_float} {operands:?} {:?} {:?}",
        sample.class, sample.writes
    )
}

/// Returns these instructions, as far as the target has them, with each operand shared in turn.
pub fn of_texts(setup: &Setup, side: Side, texts: &[&str]) -> Vec<Form> {
    let mut all = Vec::new();
    for text in texts {
        let sample = setup.instruction(text);
        if exists(&sample, setup) {
            all.extend(with_each_operand_shared(&sample, setup, side));
        }
    }
    mir::assemble(setup, &all)
}

fn with_each_operand_shared(sample: &Instruction, setup: &Setup, side: Side) -> Vec<String> {
    let mut as_written = Vec::new();
    let mut with_vgprs = Vec::new();
    for (operand, operand_type) in sample.operands.iter().zip(&sample.types) {
        let Some(mut registers) = operand.registers() else {
            continue;
        };
        if registers.file() == File::Special {
            continue;
        }
        if matches!(operand_type.role, Role::LaneMask | Role::MaskResult) {
            registers.count = setup.wave_size as u16 / 32;
        }
        as_written.push(registers);
        if sample.is_valu() && operand_type.role == Role::Source && !registers.is_per_lane() {
            registers = Registers::vector(0, registers.count);
        }
        with_vgprs.push(registers);
    }
    let mut text = sample.text.clone();
    if setup.wave_size == 64 {
        text = text.replace("vcc_lo", "vcc");
    }
    let mut forms = Vec::new();
    for operands in [&as_written, &with_vgprs] {
        for shared in 0..=operands.len() {
            forms.push(renumbered(&text, operands, shared, side));
        }
    }
    forms
}

/// Gives the operand at `shared` the first registers of its file, and each other its own.
fn renumbered(text: &str, operands: &[Registers], shared: usize, side: Side) -> String {
    let (mut next_vector, mut next_scalar) = match side {
        Side::First => (64, 16),
        Side::Second => (160, 56),
    };
    let mut operands = operands.iter().enumerate();
    let renumber = |written: &Captures<'_>| {
        let Some((position, registers)) = operands.next() else {
            return written[0].to_owned();
        };
        let (prefix, next) = match registers.file() {
            File::Scalar => ("s", &mut next_scalar),
            File::Accumulator => ("a", &mut next_vector),
            _ => ("v", &mut next_vector),
        };
        let first = if position == shared { 0 } else { *next };
        *next += registers.count.next_multiple_of(4);
        if registers.count == 1 {
            return format!("{prefix}{first}");
        }
        format!("{prefix}[{first}:{}]", first + registers.count - 1)
    };
    REGISTERS.replace_all(text, renumber).into_owned()
}

/// Returns the file of the operand that it shares, if it has one.
pub fn shared_file(form: &Form) -> Option<File> {
    let mut named = form.ours.named_registers();
    let shared = named.find(|one| one.file() != File::Special && one.index() == 0)?;
    Some(shared.file())
}
