use crate::diagnostic::{Rule, Severity};
use crate::isa::Class;
use crate::program::Liveness;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};

pub static RULE: Rule = Rule {
    name: "dead-write",
    severity: Severity::Note,
    summary: "Nothing reads what an instruction computes.",
    explanation: "On every path its result is overwritten or the kernel ends first. The \
        instruction may still serve as a wait state, so check again after removing it.",
};

pub fn check(code: &Code<'_>, liveness: &Liveness, reports: &mut Reports) {
    for index in code.flow.reached() {
        let instruction = &code.program[index];
        let is_alu = instruction.class == Class::Salu || instruction.is_valu();
        if is_alu
            && liveness.is_dead[index]
            && let Some(result) = instruction.written_operands().next()
        {
            let name = &instruction.mnemonic;
            let message = format!("nothing reads what this {name} writes to {result}");
            reports.add_with(
                Cause::Alike(name.clone()),
                code.finding(&RULE, index, message),
            );
        }
    }
}
