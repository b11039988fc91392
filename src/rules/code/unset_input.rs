use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Family, File, Instruction, RegisterSet, Registers};

pub static RULE: Rule = Rule {
    name: "unset-input",
    severity: Severity::Warning,
    summary: "The code reads an input that the descriptor does not enable.",
    explanation: "The hardware fills in only what the descriptor asks for, packed from s0 on: the user SGPRs such as the \
argument pointer, then the work-group ids. Work-item ids come in v0, v1 and v2 or, from gfx90a and gfx11 on, in 10-bit \
fields of v0. This read can see only what the register held at the start, and that is not the input it looks like.",
};

/// No input lies beyond these: 32 user SGPRs at most, and 5 of the system's.
const INPUT_SGPRS: u16 = 37;
const FRAME_POINTERS: Registers = Registers::scalar(33, 2);
const POINTER: &str = ".amdhsa_user_sgpr_kernarg_segment_ptr";
const WORK_ITEM_IDS: &str = ".amdhsa_system_vgpr_workitem_id";
const AXES: [&str; 3] = ["X", "Y", "Z"];

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.family == Family::Later {
        return;
    }
    let (program, descriptor) = (code.program, code.descriptor);
    let watched: RegisterSet = [
        Registers::scalar(0, INPUT_SGPRS),
        Registers::vector(0, 3),
        Registers::trap(7),
        Registers::trap(9),
    ]
    .into_iter()
    .collect();
    let mut reads: Vec<(usize, Registers)> = Vec::new();
    // The state is what no path has written yet.
    code.flow.analyse(
        &watched,
        |untouched, index| untouched.subtract(&program[index].writes),
        |untouched, routine| untouched.subtract(&routine.writes),
        |untouched, _, _| Some(*untouched),
        RegisterSet::intersect,
        |untouched, index| {
            if untouched.intersects(&program[index].reads) {
                let is_untouched =
                    |registers: &Registers| registers.each().all(|one| untouched.overlaps(one));
                reads.extend(
                    program[index]
                        .source_operands()
                        .filter(is_untouched)
                        .map(|registers| (index, registers)),
                );
            }
        },
    );

    let inputs = descriptor.initial_sgprs(code.family);
    let filled: RegisterSet = inputs.iter().map(|&(registers, _)| registers).collect();
    let list = |which: &dyn Fn(Registers) -> bool| {
        inputs
            .iter()
            .filter(|(at, _)| which(*at))
            .map(|(at, name)| format!("{name} in {at}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let pointer = descriptor.kernarg_pointer();
    let is_pointer_unread = pointer
        .is_some_and(|pointer| reads.iter().all(|(_, read)| !read.overlaps(pointer)))
        && descriptor.preload().1 == 0
        && code.metadata.is_some_and(|metadata| {
            metadata
                .arguments
                .iter()
                .any(|argument| argument.kind == "global_buffer")
        });
    for (index, read) in reads {
        let instruction = &program[index];
        let is_base = instruction.is(&["s_load_"]) && instruction.register_operand(1) == Some(read);
        let is_pointer = inputs.iter().any(|&(at, name)| {
            name == "preloaded arguments" && at.overlaps(read)
                || (at == read && name.ends_with("_ptr"))
        });
        let sets_up_scratch = inputs.iter().any(|&(at, name)| {
            name == "private_segment_buffer"
                && instruction.is(&["s_add_u32"])
                && instruction.writes.overlaps(at)
        });
        let saves_frame = instruction.is(&["s_mov_b32"]) && read.overlaps(FRAME_POINTERS);
        let (message, directive) = match (read.file(), pointer) {
            (File::Scalar, None) if is_base && !is_pointer => (
                format!("{read} is not the argument pointer: {POINTER} is not enabled"),
                POINTER,
            ),
            (File::Scalar, Some(pointer)) if is_base && is_pointer_unread => {
                let held = list(&|at| at.overlaps(read));
                (
                    format!(
                        "{read} is not the argument pointer, which is in {pointer}; the hardware puts {}",
                        if held.is_empty() {
                            "nothing there"
                        } else {
                            &held
                        }
                    ),
                    POINTER,
                )
            }
            // Compilers save registers that hold nothing, and set up scratch that they do not have.
            (File::Scalar, _)
                if instruction.is(&["v_writelane"]) || saves_frame || sets_up_scratch =>
            {
                continue;
            }
            (File::Scalar, _) if !filled.overlaps(read) => {
                let enabled = if inputs.is_empty() {
                    "no input".to_owned()
                } else {
                    format!("only {}", list(&|_| true))
                };
                (
                    format!(
                        "{read} is read before anything writes it; the descriptor enables {enabled}"
                    ),
                    ".amdhsa_kernel",
                )
            }
            (File::Vector, _) => match work_item_axis(instruction, read, code.family) {
                Some(axis) if axis >= descriptor.work_item_ids() => (
                    format!(
                        "this reads the {} work-item id, which is not enabled; it needs {WORK_ITEM_IDS} {axis}",
                        AXES[usize::from(axis)]
                    ),
                    WORK_ITEM_IDS,
                ),
                None if read.count == 1 && read.index() > 0 => (
                    format!(
                        "{read} is read before anything writes it; on {} all work-item ids come in v0",
                        code.target.processor()
                    ),
                    WORK_ITEM_IDS,
                ),
                _ => continue,
            },
            (File::Special, _) if code.family == Family::Gfx12 => {
                let [x, y, z] = descriptor.work_group_ids();
                match read == Registers::trap(9) {
                    true if !x => (
                        format!("{read} holds the X work-group id, which is not enabled"),
                        ".amdhsa_system_sgpr_workgroup_id_x",
                    ),
                    false if !y && !z => (
                        format!("{read} holds the Y and Z work-group ids, which are not enabled"),
                        ".amdhsa_system_sgpr_workgroup_id_y",
                    ),
                    _ => continue,
                }
            }
            (File::Special, _) if matches!(code.family, Family::Gfx10 | Family::Gfx11) => (
                format!(
                    "{read} holds work-group ids only from gfx12 on; here the hardware fills {}",
                    list(&|_| true)
                ),
                ".amdhsa_kernel",
            ),
            _ => continue,
        };
        reports
            .add_with(
                Cause::Same(message.clone()),
                code.finding(&RULE, index, message),
            )
            .related(code.directive(directive), "the inputs are chosen here");
    }
}

/// Which work-item id an instruction takes from an untouched VGPR.
fn work_item_axis(instruction: &Instruction, read: Registers, family: Family) -> Option<u16> {
    if !family.packs_work_item_ids() {
        return (read.count == 1).then_some(read.index());
    }
    let number = |index: usize| instruction.operands.get(index)?.integer();
    let lowest_bit = match instruction.mnemonic.as_str() {
        _ if read != Registers::vector(0, 1) || instruction.class != Class::Valu => return None,
        "v_bfe_u32" | "v_bfe_i32" => number(2)?,
        "v_lshrrev_b32" => number(1)?,
        "v_and_b32" => number(1)
            .or(number(2))
            .filter(|&mask| mask != 0)?
            .trailing_zeros()
            .into(),
        _ => return None,
    };
    (0..30)
        .contains(&lowest_bit)
        .then_some(lowest_bit as u16 / 10)
}
