use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::Class;
use crate::program::Fault;

pub static RULE: Rule = Rule {
    name: "runs-off-end",
    severity: Severity::Error,
    summary: "Execution can pass the kernel's last instruction.",
    explanation: "The wave goes on into whatever the linker put next. Every path must end in `s_endpgm`.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.flow.entries.is_empty() {
        reports.add(
            &RULE,
            code.definition_of(&code.entry.name),
            "execution runs off the end at once: no code follows the label",
        );
    }
    for (end, _) in code
        .flow
        .all_faults()
        .filter(|&(_, fault)| fault == Fault::RunsOff)
    {
        let is_padding = |&index: &usize| {
            code.program[index].class == Class::Nop || code.program[index].is(&["s_code_end"])
        };
        let last = (0..=end)
            .rev()
            .take_while(|&index| code.flow.is_reached(index))
            .find(|index| !is_padding(index))
            .unwrap_or(end);
        let message =
            "execution runs off the end of the kernel; s_endpgm is missing after this".to_owned();
        reports.add_with(
            Cause::Same(String::new()),
            code.finding(&RULE, last, message),
        );
    }
}
