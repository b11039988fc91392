use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "not-run",
    severity: Severity::Warning,
    summary: "The emulator could not run the kernel to its end.",
    explanation: "Nothing is known of the kernel's result, and it has not passed. The message says \
        what is lacking: an instruction, a target, a kind of problem, or a fact that the file does \
        not state. `wavebench test --strict` fails on it.",
};

pub fn of_kernel(location: Location, reason: &str) -> Diagnostic {
    Diagnostic::new(&RULE, location, format!("it was not run: {reason}"))
}

/// `what` is the use of the instruction that is lacking, if it is not the instruction itself.
pub fn at_instruction(code: &Code<'_>, index: usize, what: Option<&str>) -> Diagnostic {
    let instruction = &code.program[index];
    let message = match what {
        Some(what) => format!(
            "the run stopped at {}: the emulator lacks {what}",
            instruction.mnemonic
        ),
        None => format!("the run stopped: the emulator lacks `{}`", instruction.text),
    };
    code.finding(&RULE, index, message)
}
