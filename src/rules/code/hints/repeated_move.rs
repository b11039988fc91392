use crate::diagnostic::{Rule, Severity};
use crate::isa::{Instruction, Operation};
use crate::program::Blocks;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};

pub static RULE: Rule = Rule {
    name: "repeated-move",
    severity: Severity::Note,
    summary: "A move gives a register the value that it already has.",
    explanation: "The same move stands earlier with no label or branch in between, and neither its source, its destination nor \
        `exec` has been written since.",
};

/// Only the last so many moves are remembered, which keeps the cost of an instruction constant.
const MAX_MOVES: usize = 64;

pub fn check(code: &Code<'_>, blocks: &Blocks, reports: &mut Reports) {
    let program = code.program;
    for block in &blocks.ranges {
        let mut moves: Vec<usize> = Vec::new();
        for index in block.clone() {
            let instruction = &program[index];
            let same = moves
                .iter()
                .find(|&&earlier| program.kind(earlier) == program.kind(index));
            if let Some(&earlier) = same
                && !program.is_unresolved(index)
            {
                let text = &instruction.text;
                let message = format!("`{text}` repeats the move at {}", code.place(earlier));
                reports.add_with(
                    Cause::Alike(text.clone()),
                    code.finding(&RULE, index, message),
                );
                continue;
            }
            moves.retain(|&earlier| !undoes(instruction, &program[earlier]));
            if is_repeatable_move(instruction) {
                if moves.len() > MAX_MOVES {
                    moves.remove(0);
                }
                moves.push(index);
            }
        }
    }
}

/// Whether `later` changes what `earlier` read or wrote.
fn undoes(later: &Instruction, earlier: &Instruction) -> bool {
    later.writes.intersects(&earlier.reads) || later.writes.intersects(&earlier.writes)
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
