use super::reports::Cause;
use super::{Code, Reports, Subject};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::{Feature, Operation};
use crate::kernel::Kernel;
use crate::program::Fault;
use crate::rules::target;

pub static RULE: Rule = Rule {
    name: "not-checked",
    severity: Severity::Note,
    summary: "A part of the kernel was not checked.",
    explanation: "wavebench says so where it cannot tell: a jump or a call to an address that it \
        cannot work out, an opcode that it does not know, a target whose wait states it does not \
        know, code without a kernel descriptor, hundreds of loads pending at once, or no \
        disassembler. Set this rule to `error` to accept only kernels that were checked in full.",
};

pub fn not_decoded(kernel: &Kernel, cause: &str) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(
        &RULE,
        target::location(kernel),
        format!("the machine code was not checked: {cause}"),
    );
    diagnostic.severity(Severity::Warning);
    diagnostic
}

pub fn is_not_decoded(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule == RULE.name && diagnostic.severity == Severity::Warning
}

pub fn check_file(subject: &Subject<'_>, reports: &mut Reports) {
    let processor = subject.target.processor();
    let family = subject.family;
    let message = if subject.object.entries.is_empty() && subject.table.is_none() {
        "the machine code was not checked: there is no .amdhsa_kernel descriptor".to_owned()
    } else if !family.has(Feature::Modelled) {
        format!("registers, inputs, waits and wait states were not checked for {processor}")
    } else if family.has(Feature::UnmodelledFaults) {
        format!("the hardware faults that compilers work around on {processor} were not checked")
    } else {
        return;
    };
    reports.add(&RULE, target::location(subject.kernel), message);
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if let Some(index) = code.program.first_unknown_bank {
        let message = "paths to this instruction choose different banks of VGPRs, so registers, \
            inputs, waits and wait states were not checked";
        let finding = code.finding(&RULE, index, message.to_owned());
        reports.add_with(Cause::Same(message.to_owned()), finding);
    }
    for index in code.flow.faulty(Fault::UnknownTarget) {
        let instruction = &code.program[index];
        let name = &instruction.mnemonic;
        let cause = match instruction.operation() {
            Operation::Unknown => format!("what {name} does"),
            _ => format!("where this {name} goes"),
        };
        let message =
            format!("{cause} is not known, so the code that only it reaches was not checked");
        reports.add_with(
            Cause::Same(String::new()),
            code.finding(&RULE, index, message),
        );
    }
}

pub fn report_loads(code: &Code<'_>, reports: &mut Reports) {
    let message = "so many loads are pending at once that not all were checked for a missing wait";
    reports.add(&RULE, code.definition_of(&code.entry.name), message);
}
