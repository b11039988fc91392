use crate::diagnostic::{Rule, Severity};
use crate::isa::Class;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "unreachable-code",
    severity: Severity::Note,
    summary: "No path leads to these instructions.",
    explanation: "They take room in the code object and in the instruction cache. Padding and a spare `s_endpgm` are not \
        reported, and nothing is in a file with several kernels or a jump that cannot be followed.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.flow.is_complete() || code.object.entries.len() > 1 {
        return;
    }
    let is_filler = |index: &&usize| {
        matches!(code.program[**index].class, Class::Nop | Class::Invalid)
            || code.program[**index].is(&["s_endpgm", "s_code_end"])
    };
    let unreached: Vec<usize> = (0..code.program.len())
        .filter(|&index| !code.flow.is_reached(index))
        .collect();
    for run in unreached.chunk_by(|a, b| a + 1 == *b) {
        if let Some(&first) = run.iter().find(|index| !is_filler(index)) {
            let message = format!(
                "no path reaches {} from here on",
                count(run[run.len() - 1] + 1 - first, "instruction")
            );
            reports.add_with(
                Cause::Alike(String::new()),
                code.finding(&RULE, first, message),
            );
        }
    }
}
