use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::program::Fault;
use crate::schedule::names_its_target;

pub static RULE: Rule = Rule {
    name: "branch-target",
    severity: Severity::Error,
    summary: "A branch or a call lands inside an instruction, or outside the kernel.",
    explanation: "A branch in raw words, or one written with a number, holds a distance. Adding or removing a word between it \
and its target moves where it lands, and the assembler cannot know. If it now lands on the start of another instruction, \
nothing can tell; write labels instead.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let program = code.program;
    for (index, fault) in code.flow.all_faults() {
        let name = &program[index].mnemonic;
        let (message, inside) = match fault {
            // Data before a label that the object does not keep can put the decoder out of step.
            Fault::IntoInstruction { inside, .. }
                if !code.flow.is_reached(inside) && names_its_target(code, index) =>
            {
                let message = "the code at this branch's target was not checked: it follows data, and its label is a local one";
                reports.add_with(
                    Cause::Alike(message.into()),
                    code.finding(&super::not_checked::RULE, index, message.into()),
                );
                continue;
            }
            Fault::IntoInstruction { target, inside } => {
                let depth = target - program.offset(inside);
                (
                    format!(
                        "{name} lands inside an instruction: {depth} bytes into the {} at {}",
                        program[inside].mnemonic,
                        code.place(inside)
                    ),
                    Some(inside),
                )
            }
            Fault::OutOfSection { target } if target < 0 => (
                format!(
                    "{name} leaves the kernel: it lands {} bytes before the start of the code",
                    -target
                ),
                None,
            ),
            Fault::OutOfSection { target } => (
                format!(
                    "{name} leaves the kernel: it lands {} bytes past the end of the code",
                    target - program.offset(program.len()) as i64
                ),
                None,
            ),
            Fault::IntoKernel { target } => (
                format!(
                    "{name} leaves the kernel: it lands in another, at {}",
                    code.place(target)
                ),
                Some(target),
            ),
            Fault::RunsOff | Fault::UnknownTarget => continue,
        };
        let finding = reports.add_with(
            Cause::Alike(String::new()),
            code.finding(&RULE, index, message),
        );
        // Two kernels may share their code on purpose.
        if matches!(fault, Fault::IntoKernel { .. }) && names_its_target(code, index) {
            finding.severity(Severity::Warning);
        }
        inside
            .into_iter()
            .for_each(|inside| _ = finding.related(code.locate(inside), "it lands here"));
    }
}
