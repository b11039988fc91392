use foldhash::HashMap;

use crate::diagnostic::{Rule, Severity};
use crate::isa::{Instruction, Operation, Registers};
use crate::program::Blocks;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};

pub static RULE: Rule = Rule {
    name: "repeated-move",
    severity: Severity::Note,
    summary: "A move gives a register the value that it already has.",
    explanation: "The same move stands earlier with no label or branch in between, and neither its \
        source, its destination nor `exec` has been written since.",
};

pub fn check(code: &Code<'_>, blocks: &Blocks, reports: &mut Reports) {
    let program = code.program;
    for block in &blocks.ranges {
        let mut last_move_of_kind: HashMap<usize, usize> = HashMap::default();
        let mut last_writer: HashMap<Registers, usize> = HashMap::default();
        for index in block.clone() {
            let instruction = &program[index];
            if is_repeatable_move(instruction) && !program.is_unresolved(index) {
                if let Some(&earlier) = last_move_of_kind.get(&program.kind(index))
                    && still_holds(instruction, earlier, &last_writer)
                {
                    let text = &instruction.text;
                    let message = format!("`{text}` repeats the move at {}", code.place(earlier));
                    reports.add_with(
                        Cause::Alike(text.clone()),
                        code.finding(&RULE, index, message),
                    );
                    continue;
                }
                last_move_of_kind.insert(program.kind(index), index);
            }
            for register in instruction.writes.each() {
                last_writer.insert(register, index);
            }
        }
    }
}

/// Whether nothing that a move reads or writes has been written since it ran at `earlier`.
fn still_holds(
    moved: &Instruction,
    earlier: usize,
    last_writer: &HashMap<Registers, usize>,
) -> bool {
    let mut used = moved.reads;
    used.add(&moved.writes);
    let mut registers = used.each();
    registers.all(|register| {
        last_writer
            .get(&register)
            .is_none_or(|&writer| writer <= earlier)
    })
}

/// Whether it is a move that gives the same value each time. A named source, such as a clock, may
/// not.
fn is_repeatable_move(instruction: &Instruction) -> bool {
    let has_named_source = instruction
        .operands
        .iter()
        .any(|operand| operand.name().is_some());
    matches!(
        instruction.operation(),
        Operation::Move | Operation::MoveShort
    ) && !instruction.merges
        && !instruction.reads.intersects(&instruction.writes)
        && !has_named_source
}
