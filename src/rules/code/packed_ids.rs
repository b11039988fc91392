use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Element, Feature, Instruction, Operand, Operation, RegisterSet, Registers};
use crate::program::{Flow, FlowState, Routine, Solution};

pub static RULE: Rule = Rule {
    name: "packed-ids",
    severity: Severity::Warning,
    summary: "`ttmp7` is used as one number, though it holds two work-group ids.",
    explanation: "From gfx12 on, the Y work-group id is the low half of `ttmp7` and the Z id the \
        high half. Where the descriptor enables Z, code that computes with the whole register is \
        right only while the grid has one layer. Take Y with `s_and_b32 sN, ttmp7, 0xffff` and Z \
        with `s_lshr_b32 sN, ttmp7, 16`.",
};

const IDS: Registers = Registers::trap(7);
const ID_BITS: i64 = 16;

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let [.., has_z] = code.descriptor.work_group_ids();
    if !has_z || !code.family.has(Feature::ArchitectedSgprs) || !code.program.is_modelled() {
        return;
    }
    let initial = Copies(RegisterSet::from_iter([IDS]));
    Solution::of(&code.flow, &initial).visit(|Copies(copies), index| {
        let instruction = &code.program[index];
        let mut sources = instruction.source_operands();
        let Some(read) = sources.find(|&source| copies.overlaps(source)) else {
            return;
        };
        if !takes_whole_number(instruction) {
            return;
        }
        let name = if read == IDS {
            IDS.to_string()
        } else {
            format!("{read}, a copy of {IDS},")
        };
        let message = format!(
            "{name} has the Z work-group id in its high half; mask it with 0xffff to get Y"
        );
        let directive = code.directive(".amdhsa_system_sgpr_workgroup_id_z");
        reports
            .add_with(
                Cause::Same(String::new()),
                code.finding(&RULE, index, message),
            )
            .related(directive, "Z is enabled here");
    });
}

/// Whether both halves of its sources bear on its result, as one number.
fn takes_whole_number(instruction: &Instruction) -> bool {
    let mut constants = instruction.operands.iter().filter_map(Operand::integer);
    let has_narrow_sources = instruction
        .opcode
        .source_element
        .is_some_and(|element| element.is_float() || Element::bits(element) <= ID_BITS as u16);
    match instruction.operation() {
        _ if has_narrow_sources => false,
        Operation::ShiftLeft | Operation::ShiftLeftAndAdd => constants.all(|count| count < ID_BITS),
        // A comparison with 0, or with a multiple of 65,536, may ask about both ids or about Z.
        Operation::Compare => {
            constants.all(|constant| constant as u16 != 0 && constant as u16 != u16::MAX)
        }
        Operation::Add
        | Operation::Add3
        | Operation::AddAndShiftLeft
        | Operation::ShiftLeftByAndAdd(_)
        | Operation::Subtract
        | Operation::Multiply
        | Operation::MultiplyHigh
        | Operation::MultiplyAdd
        | Operation::Convert => true,
        _ => false,
    }
}

/// The registers that hold what `ttmp7` started with, on every path.
#[derive(Clone)]
struct Copies(RegisterSet);

impl FlowState for Copies {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        let source = instruction.register_operand(1);
        let copies = instruction.operation() == Operation::Move
            && source.is_some_and(|source| source.count == 1 && self.0.overlaps(source));
        if copies && !instruction.merges {
            self.0.add(&instruction.writes);
        } else {
            self.0.subtract(&instruction.writes);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        self.0.subtract(&routine.writes);
    }

    fn merge(&mut self, other: &Self) -> bool {
        self.0.intersect(&other.0)
    }
}
