use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::emulator::{Sink, Unwritten};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "uninitialized-value",
    severity: Severity::Error,
    summary: "An address, a branch or a stored value depends on something that nothing wrote.",
    explanation: "Registers, LDS and scratch memory hold what an earlier kernel left there. The \
        sanitizer computes everything that depends on them twice, once from all ones and once from \
        all zeros, and reports where the two differ. So a value that is masked off, or stays in a \
        lane that is not stored, is no finding. A dependence that gives the same for both, such as \
        a comparison with 5, is not found.",
};

pub fn finding(code: &Code<'_>, index: usize, sink: Sink, origin: Unwritten) -> Diagnostic {
    let what = match sink {
        Sink::Address => "the address",
        Sink::Branch => "this branch",
        Sink::Memory => "the value that this stores",
    };
    let source = match origin.register {
        Some(register) => format!("{register}, which nothing wrote"),
        None => "LDS or scratch memory that holds no defined value".to_owned(),
    };
    if origin.index == index {
        return code.finding(&RULE, index, format!("{what} depends on {source}"));
    }
    let message = format!(
        "{what} depends on {source} before {} read it",
        code.place(origin.index)
    );
    let mut finding = code.finding(&RULE, index, message);
    finding.related(code.written_at(origin.index), "the first read");
    finding
}
