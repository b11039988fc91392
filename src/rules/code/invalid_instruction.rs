use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Feature};

pub static RULE: Rule = Rule {
    name: "invalid-instruction",
    severity: Severity::Error,
    summary: "Execution reaches a word that is no instruction of the target.",
    explanation: "The assembler copies `.long` words without reading them. They may be mistyped, \
        be for another processor, have lost their second half, or be data that the code runs into. \
        Words that nothing reaches are not reported, and what follows a bad word is not checked \
        until it is mended. From gfx1250 on it is a warning, since shipped kernels hold \
        instructions that are newer than LLVM 22.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    for index in code.flow.reached() {
        if code.program[index].class != Class::Invalid {
            continue;
        }
        let words = code.program.words(index);
        let message = format!(
            "{} is reached and is no {} instruction",
            words.join(", "),
            code.target.processor()
        );
        let finding = reports.add_with(
            Cause::Alike(String::new()),
            code.finding(&RULE, index, message),
        );
        if code.family.has(Feature::UnsettledEncodings) {
            finding.severity(Severity::Warning);
        }
    }
}
