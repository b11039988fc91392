use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::program::{Fault, names_its_target};

pub static RULE: Rule = Rule {
    name: "branch-target",
    severity: Severity::Error,
    summary: "A branch or a call lands inside an instruction, or outside the kernel.",
    explanation: "A branch in raw words, or one written with a number, holds a distance. Adding or \
        removing a word between it and its target moves where it lands, and the assembler cannot \
        know. If it now lands on the start of another instruction, nothing can tell; write labels \
        instead.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    for (index, fault) in code.flow.all_faults() {
        let mut finding = match fault {
            Fault::IntoInstruction { inside, .. } if is_out_of_step(code, index, inside) => {
                let message = "the code at this branch's target was not checked: it follows data, \
                               and its label is a local one";
                let finding = code.finding(&super::not_checked::RULE, index, message.into());
                reports.add_with(Cause::Alike(message.into()), finding);
                continue;
            }
            Fault::IntoInstruction { target, inside } => {
                into_instruction(code, index, target, inside)
            }
            Fault::OutOfSection { target } => out_of_section(code, index, target),
            Fault::IntoKernel { target } => into_kernel(code, index, target),
            Fault::RunsOff | Fault::UnknownTarget => continue,
        };
        if code.is_raw(index)
            && let Some(help) = &mut finding.help
        {
            *help += "; if a line was added or removed, undo that and run `wavebench lift` first";
        }
        reports.add_with(Cause::Alike(String::new()), finding);
    }
}

/// Data before a label that the object does not keep can put the decoder out of step.
fn is_out_of_step(code: &Code<'_>, branch: usize, inside: usize) -> bool {
    !code.flow.is_reached(inside) && names_its_target(code, branch)
}

fn into_instruction(code: &Code<'_>, branch: usize, target: u64, inside: usize) -> Diagnostic {
    let program = code.program;
    let message = format!(
        "{} lands inside an instruction: {} bytes into the {} at {}",
        program[branch].mnemonic,
        target - program.offset(inside),
        program[inside].mnemonic,
        code.place(inside)
    );
    let mut finding = code.finding(&RULE, branch, message);
    finding.related(code.written_at(inside), "it lands here");
    finding
}

fn out_of_section(code: &Code<'_>, branch: usize, target: i64) -> Diagnostic {
    let program = code.program;
    let place = if target < 0 {
        format!("{} bytes before the start", -target)
    } else {
        let end = program.offset(program.len()) as i64;
        format!("{} bytes past the end", target - end)
    };
    let name = &program[branch].mnemonic;
    let message = format!("{name} leaves the kernel: it lands {place} of the code");
    code.finding(&RULE, branch, message)
}

fn into_kernel(code: &Code<'_>, branch: usize, target: usize) -> Diagnostic {
    let name = &code.program[branch].mnemonic;
    let place = code.place(target);
    let message = format!("{name} leaves the kernel: it lands in another, at {place}");
    let mut finding = code.finding(&RULE, branch, message);
    finding.related(code.written_at(target), "it lands here");
    // Two kernels may share their code on purpose.
    if names_its_target(code, branch) {
        finding.severity(Severity::Warning);
    }
    finding
}
