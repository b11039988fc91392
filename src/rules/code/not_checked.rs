use super::reports::Cause;
use super::{Code, Reports, Subject};
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::isa::{Family, Operation};
use crate::kernel::Kernel;
use crate::program::Fault;
use crate::rules::target;

pub static RULE: Rule = Rule {
    name: "not-checked",
    severity: Severity::Note,
    summary: "A part of the kernel was not checked.",
    explanation: "wavebench says so where it cannot tell: a jump or a call to an address that it cannot work out, an opcode that it \
does not know, a target whose wait states it does not know, code without a kernel descriptor, hundreds of loads pending at once, or no disassembler. Set this rule to `error` to accept \
only kernels that were checked in full.",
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
    let message = match subject.family {
        _ if subject.object.entries.is_empty() && subject.table.is_none() => {
            "the machine code was not checked: there is no .amdhsa_kernel descriptor".to_owned()
        }
        Family::Gfx908 => {
            format!(
                "the wait states after matrix and accumulator instructions were not checked for {processor}"
            )
        }
        Family::Gfx10 => format!(
            "the hardware faults that compilers work around on {processor} were not checked"
        ),
        Family::Later => {
            format!("registers, inputs, waits and wait states were not checked for {processor}")
        }
        _ => return,
    };
    let at: Location = target::location(subject.kernel);
    reports.add(&RULE, at, message);
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    for (index, _) in code
        .flow
        .all_faults()
        .filter(|&(_, fault)| fault == Fault::UnknownTarget)
    {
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

/// This must run after the rule that follows the loads.
pub fn check_loads(code: &Code<'_>, reports: &mut Reports) {
    if code.flow.loads_are_cut_short.get() {
        let message =
            "so many loads are pending at once that not all were checked for a missing wait";
        reports.add(&RULE, code.definition_of(&code.entry.name), message);
    }
}
