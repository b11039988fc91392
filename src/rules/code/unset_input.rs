use std::cell::LazyCell;

use super::reports::Cause;
use super::{Code, Reports};
use crate::codeobj::Input;
use crate::diagnostic::{Rule, Severity};
use crate::isa::{
    Class, Element, Family, Feature, File, Instruction, Logic, Operand, Operation, RegisterSet,
    Registers, Role,
};
use crate::program::{Flow, FlowState, Routine, Solution, needed_instructions};

pub static RULE: Rule = Rule {
    name: "unset-input",
    severity: Severity::Warning,
    summary: "The code reads an input that the descriptor does not enable.",
    explanation: "The hardware fills in only what the descriptor asks for, packed from s0 on: the \
        user SGPRs such as the argument pointer, then the work-group ids. Work-item ids come in \
        v0, v1 and v2 or, from gfx90a and gfx11 on, in 10-bit fields of v0. This read can see only \
        what the register held at the start, and that is not the input it looks like. A work-item \
        id that is unpacked and never used is let be.",
};

/// No input lies beyond these: 32 user SGPRs at most, and 5 of the system's.
const INPUT_SGPRS: u16 = 37;
const FRAME_POINTERS: Registers = Registers::scalar(33, 2);
const POINTER: &str = ".amdhsa_user_sgpr_kernarg_segment_ptr";
const WORK_ITEM_IDS: &str = ".amdhsa_system_vgpr_workitem_id";
/// Each packed work-item id has this many bits.
const ID_BITS: u16 = 10;
const AXES: [&str; 3] = ["X", "Y", "Z"];

const DESCRIPTOR: &str = ".amdhsa_kernel";

/// An operand that can hold only what it held when the kernel started.
#[derive(Clone, Copy)]
struct Read {
    index: usize,
    registers: Registers,
}

struct Fault {
    message: String,
    /// This directive chooses the input.
    directive: &'static str,
}

impl Fault {
    fn new(directive: &'static str, message: String) -> Self {
        Self { message, directive }
    }
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let reads = reads_of_initial_values(code);
    let misses_arguments = misses_arguments(code, &reads);
    let is_needed = LazyCell::new(|| needed_instructions(&code.flow));
    for Read { index, registers } in reads {
        let instruction = &code.program[index];
        let fault = match registers.file() {
            File::Scalar => scalar_fault(code, instruction, registers, misses_arguments),
            File::Vector => vector_fault(code, instruction, registers),
            File::Special => trap_register_fault(code, registers),
            _ => None,
        };
        let Some(Fault { message, directive }) = fault else {
            continue;
        };
        // Many kernels unpack all three work-item ids, and then use one.
        if directive == WORK_ITEM_IDS && !is_needed[index] {
            continue;
        }
        let cause = Cause::Same(message.clone());
        reports
            .add_with(cause, code.finding(&RULE, index, message))
            .related(code.directive(directive), "the inputs are chosen here");
    }
}

/// Returns the registers in which a kernel may look for an input.
pub fn possible_inputs() -> RegisterSet {
    RegisterSet::from_iter([
        Registers::scalar(0, INPUT_SGPRS),
        Registers::vector(0, 3),
        Registers::trap(7),
        Registers::trap(9),
    ])
}

fn reads_of_initial_values(code: &Code<'_>) -> Vec<Read> {
    let program = code.program;
    let watched = possible_inputs();
    let mut reads = Vec::new();
    Solution::of(&code.flow, &Untouched(watched)).visit(|Untouched(untouched), index| {
        if !untouched.intersects(&program[index].reads) || ignores_its_sources(&program[index]) {
            return;
        }
        for registers in program[index].source_operands() {
            if untouched.contains(registers) {
                reads.push(Read { index, registers });
            }
        }
    });
    reads
}

/// Whether its result is the same whatever its registers hold, as that of `v_xor_b32 v1, v1, v1`.
pub fn ignores_its_sources(instruction: &Instruction) -> bool {
    let sources = &instruction.operands[instruction.destinations..];
    match instruction.operation() {
        Operation::Bitwise(Logic::Xor) | Operation::Subtract | Operation::Compare => {
            sources.first() == sources.get(1)
        }
        Operation::Multiply => sources.contains(&Operand::Integer(0)),
        _ => false,
    }
}

/// The registers that no path has written yet.
#[derive(Clone)]
struct Untouched(RegisterSet);

impl FlowState for Untouched {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        self.0.subtract(&flow.program[index].writes);
    }

    fn after_call(&mut self, routine: &Routine) {
        self.0.subtract(&routine.writes);
    }

    fn merge(&mut self, other: &Self) -> bool {
        self.0.intersect(&other.0)
    }
}

/// Whether the kernel has buffers as arguments, yet neither reads their pointer nor preloads them.
fn misses_arguments(code: &Code<'_>, reads: &[Read]) -> bool {
    let Some(pointer) = code.descriptor.kernarg_pointer() else {
        return false;
    };
    let mut arguments = code
        .metadata
        .iter()
        .flat_map(|metadata| &metadata.arguments);
    code.descriptor.preload().words == 0
        && !reads.iter().any(|read| read.registers.overlaps(pointer))
        && arguments.any(|argument| argument.kind == "global_buffer")
}

/// Lists the inputs that the hardware puts into some SGPRs.
fn inputs_in(code: &Code<'_>, registers: Registers) -> String {
    let mut inputs = Vec::new();
    for initial in code.descriptor.initial_sgprs(code.family) {
        if initial.registers.overlaps(registers) {
            inputs.push(format!("{} in {}", initial.input.name(), initial.registers));
        }
    }
    inputs.join(", ")
}

fn all_inputs(code: &Code<'_>) -> String {
    inputs_in(code, Registers::scalar(0, INPUT_SGPRS))
}

fn scalar_fault(
    code: &Code<'_>,
    instruction: &Instruction,
    read: Registers,
    misses_arguments: bool,
) -> Option<Fault> {
    let is_base =
        instruction.is_scalar_pointer_load() && instruction.registers_for(Role::Base) == Some(read);
    let pointer = code.descriptor.kernarg_pointer();
    if is_base && pointer.is_none() && !may_hold_pointer(code, read) {
        let message = format!("{read} is not the argument pointer: {POINTER} is not enabled");
        return Some(Fault::new(POINTER, message));
    }
    let held = inputs_in(code, read);
    if is_base
        && misses_arguments
        && let Some(pointer) = pointer
    {
        let held = if held.is_empty() {
            "nothing there"
        } else {
            &held
        };
        let message = format!(
            "{read} is not the argument pointer, which is in {pointer}; the hardware puts {held}"
        );
        return Some(Fault::new(POINTER, message));
    }
    if !held.is_empty() || is_compiler_idiom(code, instruction, read) {
        return None;
    }
    let enabled = match all_inputs(code).as_str() {
        "" => "no input".to_owned(),
        inputs => format!("only {inputs}"),
    };
    let message =
        format!("{read} is read before anything writes it; the descriptor enables {enabled}");
    Some(Fault::new(DESCRIPTOR, message))
}

fn may_hold_pointer(code: &Code<'_>, read: Registers) -> bool {
    let inputs = code.descriptor.initial_sgprs(code.family);
    inputs.iter().any(|initial| match initial.input {
        Input::PreloadedArguments => initial.registers.overlaps(read),
        Input::DispatchPointer | Input::QueuePointer | Input::KernargPointer => {
            initial.registers == read
        }
        _ => false,
    })
}

/// Compilers save registers that hold nothing, and set up scratch that they do not have.
fn is_compiler_idiom(code: &Code<'_>, instruction: &Instruction, read: Registers) -> bool {
    match (instruction.class, instruction.operation()) {
        (_, Operation::WriteLane) => true,
        (Class::Salu, Operation::Move) => read.count == 1 && read.overlaps(FRAME_POINTERS),
        (Class::Salu, Operation::Add) => writes_scratch_buffer(code, instruction),
        _ => false,
    }
}

fn writes_scratch_buffer(code: &Code<'_>, instruction: &Instruction) -> bool {
    let inputs = code.descriptor.initial_sgprs(code.family);
    let buffer = inputs
        .iter()
        .find(|initial| initial.input == Input::PrivateSegmentBuffer);
    buffer.is_some_and(|buffer| instruction.writes.overlaps(buffer.registers))
}

fn vector_fault(code: &Code<'_>, instruction: &Instruction, read: Registers) -> Option<Fault> {
    let message = match work_item_axis(instruction, read, code.family) {
        Some(axis) if axis >= code.descriptor.work_item_ids() => format!(
            "this reads the {} work-item id, which is not enabled; it needs {WORK_ITEM_IDS} {axis}",
            AXES[usize::from(axis)]
        ),
        None if read.count == 1 && read.index() > 0 => format!(
            "{read} is read before anything writes it; on {} all work-item ids come in v0",
            code.target.processor()
        ),
        _ => return None,
    };
    Some(Fault::new(WORK_ITEM_IDS, message))
}

/// From gfx12 on, the work-group ids come in ttmp9 and ttmp7.
fn trap_register_fault(code: &Code<'_>, read: Registers) -> Option<Fault> {
    if code.family.has(Feature::EmptyTrapRegisters) {
        let message = format!(
            "{read} holds work-group ids only from gfx12 on; here the hardware fills {}",
            all_inputs(code)
        );
        return Some(Fault::new(DESCRIPTOR, message));
    }
    if !code.family.has(Feature::ArchitectedSgprs) {
        return None;
    }
    let [x, y, z] = code.descriptor.work_group_ids();
    let holds_x = read == Registers::trap(9);
    if holds_x && !x {
        let message = format!("{read} holds the X work-group id, which is not enabled");
        return Some(Fault::new(".amdhsa_system_sgpr_workgroup_id_x", message));
    }
    if !holds_x && !y && !z {
        let message = format!("{read} holds the Y and Z work-group ids, which are not enabled");
        return Some(Fault::new(".amdhsa_system_sgpr_workgroup_id_y", message));
    }
    None
}

/// Which work-item id an instruction takes from an untouched VGPR.
fn work_item_axis(instruction: &Instruction, read: Registers, family: Family) -> Option<u16> {
    if !family.packs_work_item_ids() {
        return (read.count == 1).then_some(read.index());
    }
    let is_on_words = instruction.opcode.element.map(Element::bits) == Some(32);
    if read != Registers::vector(0, 1) || instruction.class != Class::Valu || !is_on_words {
        return None;
    }
    let number = |index: usize| instruction.operands.get(index)?.integer();
    let lowest_bit = match instruction.operation() {
        Operation::ExtractBits => number(2)?,
        Operation::ShiftRight => number(1)?,
        Operation::Bitwise(Logic::And) => number(1).or(number(2))?.trailing_zeros().into(),
        _ => return None,
    };
    let axis = u16::try_from(lowest_bit).ok()? / ID_BITS;
    (usize::from(axis) < AXES.len()).then_some(axis)
}
