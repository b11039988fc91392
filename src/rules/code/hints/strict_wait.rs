use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Control, Counter, Instruction, Operation, Returns, Trait};
use crate::program::{Program, Solution};
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::{Load, Pending};

pub static RULE: Rule = Rule {
    name: "strict-wait",
    severity: Severity::Note,
    summary: "A wait holds the wave for loads that are not used until after the next wait.",
    explanation: "A higher count lets the wave go on sooner. A wait can also order memory, so \
        there is no hint if a store, an atomic, a barrier or a branch comes before the next wait \
        that is as strict.",
};

/// The next wait is looked for in this many instructions.
const REACH: usize = 512;

/// One counter's part of a wait instruction.
#[derive(Clone, Copy)]
struct Wait {
    index: usize,
    counter: Counter,
    count: u8,
}

/// A load that a wait ends, as it would go on without that wait.
struct Awaited {
    load: Load,
    count_at_wait: u8,
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let program = code.program;
    let solution = Solution::of(&code.flow, &Pending::default());
    // A hint needs every load that may be pending.
    if solution.is_cut_short {
        return;
    }
    // A load into LDS has no register, so what waits for it cannot be seen.
    let loads_into_lds = code.kinds.iter().any(|&index| program[index].is_lds_dma());
    solution.visit(|pending, index| {
        for &(counter, count) in &program[index].waits {
            if pending.is_crowd || (loads_into_lds && counter == Counter::Load) {
                continue;
            }
            if let Some(message) = hint(
                program,
                pending,
                Wait {
                    index,
                    counter,
                    count,
                },
            ) {
                let cause = Cause::Alike(message.clone());
                reports.add_with(cause, code.finding(&RULE, index, message));
            }
        }
    });
}

fn hint(program: &Program, pending: &Pending, wait: Wait) -> Option<String> {
    let Wait { counter, count, .. } = wait;
    let mut awaited = Vec::new();
    for &load in &pending.loads {
        if load.counter != counter {
            continue;
        }
        if load.returns == Returns::OutOfOrder {
            return None;
        }
        if load.count >= count {
            awaited.push(Awaited {
                load,
                count_at_wait: load.count,
            });
        }
    }
    if awaited.is_empty() {
        return None;
    }
    let enough = loosest_count(program, wait, awaited)?;
    let name = counter.name(program.family);
    if enough == counter.limit(program.family) {
        return Some(format!(
            "nothing that {name}({count}) waits for is used before the next wait"
        ));
    }
    if enough <= count {
        return None;
    }
    Some(format!(
        "{name}({count}) is stricter than needed: {name}({enough}) covers what is used before the \
         next wait"
    ))
}

/// Returns the highest count that would do, which is the counter's limit if no load is needed.
fn loosest_count(program: &Program, wait: Wait, mut awaited: Vec<Awaited>) -> Option<u8> {
    let mut loosest = wait.counter.limit(program.family);
    for index in (wait.index + 1..program.len()).take(REACH) {
        let instruction = &program[index];
        let is_as_strict = instruction
            .awaited_count(wait.counter)
            .is_some_and(|count| count <= wait.count);
        if is_as_strict || instruction.control == Control::End {
            return Some(loosest);
        }
        if may_rely_on_order(instruction) || instruction.control != Control::Next {
            return None;
        }
        for one in &awaited {
            if one.load.is_used_by(program, index) {
                loosest = loosest.min(one.count_at_wait);
            }
        }
        awaited.retain_mut(|one| {
            !one.load.is_ended_by(instruction) && one.load.outlasts(instruction, program.family)
        });
    }
    None
}

/// Whether it may rely on earlier accesses being done, other than through their registers.
fn may_rely_on_order(instruction: &Instruction) -> bool {
    match instruction.class {
        Class::Lds | Class::VectorMemory | Class::Flat | Class::ScalarMemory => {
            let only_fills_registers = matches!(
                instruction.operation(),
                Operation::Load
                    | Operation::LoadParameter
                    | Operation::PushToLanes
                    | Operation::PullFromLanes
                    | Operation::Swizzle
            );
            !only_fills_registers || instruction.is_lds_dma()
        }
        Class::Other => !instruction.has(Trait::OnlySchedules),
        Class::Export => true,
        _ => false,
    }
}
