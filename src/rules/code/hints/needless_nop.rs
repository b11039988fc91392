use crate::diagnostic::{Rule, Severity};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::LongNop;
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "needless-nop",
    severity: Severity::Note,
    summary: "An `s_nop` is longer than any known dependency around it needs.",
    explanation: "This is worked out on gfx90a, gfx942 and gfx950, where no label comes shortly \
        before it. All such hints can be followed together. A nop may still be there on purpose, \
        to align a loop or to part memory accesses.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    for nop in LongNop::all(&code.flow, |_| true) {
        let message = if nop.needed == 0 {
            let text = &code.program[nop.index].text;
            format!("no known dependency needs this {text}")
        } else {
            let given = count(nop.given.into(), "wait state");
            format!(
                "this gives {given}, and {} would do: s_nop {}",
                nop.needed,
                nop.needed - 1
            )
        };
        reports.add_with(
            Cause::Alike(message.clone()),
            code.finding(&RULE, nop.index, message),
        );
    }
}
