use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Operation};
use crate::program::Fault;

pub static RULE: Rule = Rule {
    name: "runs-off-end",
    severity: Severity::Error,
    summary: "Execution can pass the kernel's last instruction.",
    explanation: "The wave goes on into whatever the linker put next. Every path must end in \
        `s_endpgm`.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.flow.entries.is_empty() {
        reports.add(
            &RULE,
            code.definition_of(&code.entry.name),
            "execution runs off the end at once: no code follows the label",
        );
    }
    for end in code.flow.faulty(Fault::RunsOff) {
        let last = last_before_padding(code, end);
        let message =
            "execution runs off the end of the kernel; s_endpgm is missing after this".to_owned();
        reports.add_with(
            Cause::Same(String::new()),
            code.finding(&RULE, last, message),
        );
    }
}

fn last_before_padding(code: &Code<'_>, end: usize) -> usize {
    for index in (0..=end).rev() {
        if !code.flow.is_reached(index) {
            break;
        }
        let instruction = &code.program[index];
        if instruction.class != Class::Nop && instruction.operation() != Operation::CodeEnd {
            return index;
        }
    }
    end
}
