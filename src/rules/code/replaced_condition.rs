use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Element, Instruction, Operation, Registers, Role, Trait};

pub static RULE: Rule = Rule {
    name: "replaced-condition",
    severity: Severity::Warning,
    summary: "The result of a comparison, or a carry, is replaced before its reader.",
    explanation: "Most scalar instructions write SCC, and many vector ones VCC. One that is moved \
        between a comparison and its select or branch, or between an add and its add-with-carry, \
        gives the reader its own flag. This is reported where nothing has read the first flag, \
        within code that has no label or branch. A carry's reader is the instruction that writes \
        the register after the add's.",
};

/// One condition register, and what has written it since it was last read.
struct Unread {
    register: Registers,
    writers: Vec<usize>,
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let mut unread: Vec<Unread> = Vec::new();
    for index in code.flow.reached() {
        if code.flow.starts_block(index) {
            unread.clear();
        }
        let instruction = &code.program[index];
        if !instruction.reads.has_scalars() && !instruction.writes.has_scalars() {
            continue;
        }
        for one in unread.extract_if(.., |one| instruction.reads.overlaps(one.register)) {
            if condition_read_by(instruction) == Some(one.register) {
                check_reader(code, index, &one, reports);
            }
        }
        for one in &mut unread {
            if instruction.writes.overlaps(one.register) {
                one.writers.push(index);
            }
        }
        if let Some(register) = condition_written_by(instruction)
            && !unread.iter().any(|one| one.register == register)
        {
            unread.push(Unread {
                register,
                writers: vec![index],
            });
        }
    }
}

/// A mask is known by its first register, so that it is the same in both wave sizes.
fn condition_read_by(instruction: &Instruction) -> Option<Registers> {
    if instruction.has(Trait::ReadsScc) {
        return Some(Registers::SCC);
    }
    if instruction.has(Trait::ReadsVcc) {
        return Some(Registers::VCC.nth(0));
    }
    Some(instruction.registers_for(Role::LaneMask)?.nth(0))
}

fn condition_written_by(instruction: &Instruction) -> Option<Registers> {
    if instruction.has(Trait::WritesScc) {
        return Some(Registers::SCC);
    }
    Some(instruction.registers_for(Role::MaskResult)?.nth(0))
}

fn check_reader(code: &Code<'_>, index: usize, unread: &Unread, reports: &mut Reports) {
    let program = code.program;
    let Some((&last, earlier)) = unread.writers.split_last() else {
        return;
    };
    let reader = &program[index];
    let is_meant = |writer: usize| {
        if takes_carry(reader) {
            is_low_half_of(&program[writer], reader)
        } else {
            only_compares(&program[writer])
        }
    };
    if is_meant(last) {
        return;
    }
    let Some(&meant) = earlier.iter().rfind(|&&writer| is_meant(writer)) else {
        return;
    };
    let name = match unread.register {
        Registers::SCC => "SCC".to_owned(),
        mask if mask.overlaps(Registers::VCC) => "VCC".to_owned(),
        mask => mask.to_string(),
    };
    let flag = if takes_carry(reader) {
        "carry"
    } else {
        "result"
    };
    let message = format!(
        "{} reads {name} from the {} at {}, which replaces the {flag} of the {} at {}",
        reader.mnemonic,
        program[last].mnemonic,
        code.place(last),
        program[meant].mnemonic,
        code.place(meant)
    );
    let cause = Cause::Alike(format!("{} {}", reader.mnemonic, program[last].mnemonic));
    reports
        .add_with(cause, code.finding(&RULE, index, message))
        .related(code.written_at(meant), format!("nothing reads this {flag}"))
        .related(code.written_at(last), "it is replaced here");
}

fn takes_carry(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::AddWithCarry | Operation::SubtractWithBorrow
    )
}

/// Whether it has no effect but its flag.
fn only_compares(instruction: &Instruction) -> bool {
    let compares = matches!(
        instruction.operation(),
        Operation::Compare
            | Operation::CompareShort
            | Operation::Classify
            | Operation::IsBitClear
            | Operation::IsBitSet
    );
    compares && !instruction.has(Trait::WritesExec)
}

/// Whether `low` is an add with a carry out, on the registers before those of `high`.
fn is_low_half_of(low: &Instruction, high: &Instruction) -> bool {
    let adds = matches!(low.operation(), Operation::Add | Operation::Subtract);
    // The signed adds give an overflow, and no carry.
    if !adds || low.opcode.element != Some(Element::Unsigned(32)) {
        return false;
    }
    let Some(result) = high.register_operand(0) else {
        return false;
    };
    let mut sources = low.source_operands();
    let continues =
        high.reads.overlaps(result) || sources.any(|source| high.reads.overlaps(source.nth(1)));
    continues && low.register_operand(0).map(|own| own.nth(1)) == Some(result)
}
