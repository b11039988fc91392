use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Instruction, Operation};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "unreachable-code",
    severity: Severity::Note,
    summary: "No path leads to these instructions.",
    explanation: "They take room in the code object and in the instruction cache. Padding and a \
        spare `s_endpgm` are not reported, and nothing is in a file with several kernels or a jump \
        that cannot be followed.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.flow.is_complete() || code.object.entries.len() > 1 {
        return;
    }
    let program = code.program;
    let unreached: Vec<usize> = (0..program.len())
        .filter(|&index| !code.flow.is_reached(index))
        .collect();
    for run in unreached.chunk_by(|index, next| index + 1 == *next) {
        let Some(fillers) = run.iter().position(|&index| !is_filler(&program[index])) else {
            continue;
        };
        let length = count(run.len() - fillers, "instruction");
        let message = format!("no path reaches {length} from here on");
        reports.add_with(
            Cause::Alike(String::new()),
            code.finding(&RULE, run[fillers], message),
        );
    }
}

fn is_filler(instruction: &Instruction) -> bool {
    matches!(instruction.class, Class::Nop | Class::Invalid)
        || matches!(
            instruction.operation(),
            Operation::EndProgram | Operation::CodeEnd
        )
}
