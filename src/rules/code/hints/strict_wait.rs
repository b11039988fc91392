use crate::diagnostic::{Rule, Severity};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::{Advice, WaitPlan};

pub static RULE: Rule = Rule {
    name: "strict-wait",
    severity: Severity::Note,
    summary: "A wait holds the wave for accesses that nothing needs until after a later wait.",
    explanation: "A higher count lets the wave go on sooner. Every path is followed, round loops \
        too. An access is needed where its registers are used, and where a barrier or the order \
        of memory may rely on it. All such hints can be followed together, which is what \
        `wavebench rewait` does.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    for (wait, advice) in WaitPlan::of(&code.flow, |_| true).all_advice() {
        let Some(count) = code.program[wait.index].awaited_count(wait.counter) else {
            continue;
        };
        let name = wait.counter.name(code.family);
        let message = match advice {
            Advice::Count(enough) if enough > count => format!(
                "{name}({count}) is stricter than needed: {name}({enough}) covers what is used \
                 before the next wait"
            ),
            Advice::Remove => {
                format!("nothing that {name}({count}) waits for is used before the next wait")
            }
            Advice::Count(_) | Advice::Idle => continue,
        };
        let cause = Cause::Alike(message.clone());
        reports.add_with(cause, code.finding(&RULE, wait.index, message));
    }
}
