use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "trap",
    severity: Severity::Error,
    summary: "The kernel aborts the launch.",
    explanation: "A wave reached `s_trap 2`, which compilers emit for a failed assertion and for \
        `abort`. The runtime ends the whole queue there.",
};

pub fn finding(code: &Code<'_>, index: usize) -> Diagnostic {
    code.finding(&RULE, index, "the kernel aborts here".to_owned())
}
