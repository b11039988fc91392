use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Feature, Instruction, hazards};
use crate::program::Program;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::HazardSearch;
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
    // All the hazards are known only for the targets that have these.
    if !code.family.has(Feature::UnifiedRegisters) {
        return;
    }
    let program = code.program;
    let mut search = HazardSearch::new(&code.flow);
    for index in code.flow.reached() {
        let nop = &program[index];
        if nop.class != Class::Nop || parts_accesses(program, index) {
            continue;
        }
        let given = hazards::wait_states(nop);
        let needed = search.shorten(index);
        if needed == given {
            continue;
        }
        let message = if needed == 0 {
            format!("no known dependency needs this {}", nop.text)
        } else {
            let given = count(given.into(), "wait state");
            format!(
                "this gives {given}, and {needed} would do: s_nop {}",
                needed - 1
            )
        };
        reports.add_with(
            Cause::Alike(message.clone()),
            code.finding(&RULE, index, message),
        );
    }
}

/// With XNACK, LLVM puts a nop between memory accesses that overwrite each other's addresses.
fn parts_accesses(program: &Program, nop: usize) -> bool {
    let is_access = |index: usize| program.get(index).is_some_and(Instruction::is_counted);
    nop > 0 && is_access(nop - 1) && is_access(nop + 1)
}
