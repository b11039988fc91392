use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "missed-barrier",
    severity: Severity::Warning,
    summary: "A wave ends without reaching a barrier at which others wait.",
    explanation: "The hardware lets the others go on, so a wave that has no work may leave early \
        on purpose. More often a branch has taken one wave past a barrier, and from there on each \
        of its barriers meets the wrong one of the other waves. If that lets them meet in LDS, \
        `lds-race` says so.",
};

pub fn finding(code: &Code<'_>, index: usize, ended_wave: usize) -> Diagnostic {
    code.finding(
        &RULE,
        index,
        format!("wave {ended_wave} has ended without reaching this barrier"),
    )
}
