use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Control, Counter, Instruction, Returns};
use crate::program::Program;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::{Load, Pending};

pub static RULE: Rule = Rule {
    name: "strict-wait",
    severity: Severity::Note,
    summary: "A wait holds the wave for loads that are not used until after the next wait.",
    explanation: "A higher count lets the wave go on sooner. A wait can also order memory, so there is no hint if a store, an \
        atomic, a barrier or a branch comes before the next wait that is as strict.",
};

/// How far ahead the next wait is looked for.
const REACH: usize = 512;

/// Whether it may rely on earlier accesses being done, other than through their registers.
fn orders_memory(instruction: &Instruction) -> bool {
    match instruction.class {
        Class::Lds | Class::VectorMemory | Class::Flat | Class::ScalarMemory => {
            !["_load", "_read", "permute", "swizzle"]
                .iter()
                .any(|part| instruction.mnemonic.contains(part))
                || instruction.is_lds_dma()
        }
        Class::Other => !instruction.is(&["s_setprio", "s_delay_alu", "s_clause"]),
        class => class == Class::Export,
    }
}

/// The highest count that would do at `wait`, or the counter's limit if no load is needed there.
fn needed(
    program: &Program,
    wait: usize,
    (counter, count): (Counter, u8),
    retired: Vec<Load>,
) -> Option<u8> {
    let mut open: Vec<(u8, Load)> = retired.into_iter().map(|load| (load.count, load)).collect();
    let mut needed = counter.limit(program.family);
    for index in (wait + 1..program.len()).take(REACH) {
        let instruction = &program[index];
        let is_as_strict = instruction
            .waits
            .iter()
            .any(|&(other, most)| other == counter && most <= count);
        if is_as_strict || instruction.control == Control::End {
            return Some(needed);
        }
        if orders_memory(instruction) || instruction.control != Control::Next {
            return None;
        }
        open.retain_mut(|(then, load)| {
            needed = if load.is_used_by(program, index) {
                needed.min(*then)
            } else {
                needed
            };
            !load.is_ended_by(instruction) && load.outlasts(instruction, program.family)
        });
    }
    None
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let (program, family) = (code.program, code.family);
    let loads_into_lds = code.kinds.iter().any(|&index| program[index].is_lds_dma());
    Pending::follow(&code.flow, |pending, index| {
        // A hint needs every load that may be pending.
        if pending.is_crowd || code.flow.loads_are_cut_short.get() {
            return;
        }
        for &(counter, count) in program[index]
            .waits
            .iter()
            .filter(|wait| !(loads_into_lds && wait.0 == Counter::Load))
        {
            let own = pending.loads.iter().filter(|load| load.counter == counter);
            let retired: Vec<Load> = own
                .clone()
                .filter(|load| load.count >= count)
                .copied()
                .collect();
            if retired.is_empty() || own.clone().any(|load| load.returns == Returns::OutOfOrder) {
                continue;
            }
            let name = counter.name(family);
            let message = match needed(program, index, (counter, count), retired) {
                Some(limit) if limit == counter.limit(family) => {
                    format!("nothing that {name}({count}) waits for is used before the next wait")
                }
                Some(enough) if enough > count => format!(
                    "{name}({count}) is stricter than needed: {name}({enough}) covers what is used before the next wait"
                ),
                _ => continue,
            };
            reports.add_with(
                Cause::Alike(message.clone()),
                code.finding(&RULE, index, message),
            );
        }
    });
}
