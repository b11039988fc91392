use crate::diagnostic::{Rule, Severity};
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

/// Earlier moves that are kept in mind.
const MAX_MOVES: usize = 64;

pub fn check(code: &Code<'_>, blocks: &Blocks, reports: &mut Reports) {
    let program = code.program;
    for range in &blocks.ranges {
        let mut moves: Vec<usize> = Vec::new();
        for index in range.clone() {
            let instruction = &program[index];
            if let Some(&earlier) = moves.iter().find(|&&earlier| {
                program.kind(earlier) == program.kind(index) && !program.is_unresolved(index)
            }) {
                let message = format!(
                    "`{}` repeats the move at {}",
                    instruction.text,
                    code.place(earlier)
                );
                reports.add_with(
                    Cause::Alike(instruction.text.clone()),
                    code.finding(&RULE, index, message),
                );
                continue;
            }
            moves.retain(|&earlier| {
                !instruction.writes.intersects(&program[earlier].reads)
                    && !instruction.writes.intersects(&program[earlier].writes)
            });
            let is_move = instruction.is(&[
                "s_mov_b",
                "s_movk",
                "v_mov_b",
                "v_accvgpr_write",
                "v_accvgpr_mov",
            ]) && !instruction.merges
                && !instruction.reads.intersects(&instruction.writes)
                && instruction
                    .operands
                    .iter()
                    .all(|operand| operand.name().is_none());
            if is_move {
                moves.drain(..moves.len().saturating_sub(MAX_MOVES));
                moves.push(index);
            }
        }
    }
}
