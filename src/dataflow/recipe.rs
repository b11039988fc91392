//! An instruction as a function from values to values, whichever registers hold them.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::isa::{
    Class, Control, Family, Feature, File, Instruction, Operation, Registers, Role, Trait,
};

/// The modes that `s_setreg` and its like set are followed as one more register. No real one has
/// this number.
pub const MODE: Registers = Registers::with_number(Registers::FIRST_PER_LANE - 1);

/// Equal ids stand for equal values. They are hashes of 64 bits, so among the million ids of a
/// large kernel two collide once in 30 million comparisons.
pub type Id = u64;

pub fn id_of(parts: impl Hash) -> Id {
    FixedState::default().hash_one(parts)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Each lane that is on takes its own value.
    OwnLane,
    /// Lanes that are off may be read too.
    AnyLane,
    /// The instruction writes a part of the register and keeps the rest.
    Kept,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub register: Registers,
    pub how: Use,
    pub is_address: bool,
}

pub struct Recipe {
    /// This is the instruction without the names of its registers.
    pub shape: Id,
    /// Two accesses that agree in this and in their address inputs differ only by their offsets.
    pub addressing: Id,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Registers>,
}

impl Recipe {
    pub fn of(instruction: &Instruction, family: Family) -> Self {
        let mut recipe = Self {
            shape: shape_of(instruction),
            addressing: addressing_of(instruction),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        match instruction.halves.as_deref() {
            Some([first, second]) => {
                recipe.add(first, family);
                recipe.add(second, family);
            }
            None => recipe.add(instruction, family),
        }
        recipe
    }

    fn add(&mut self, instruction: &Instruction, family: Family) {
        let how = if crosses_lanes(instruction) {
            Use::AnyLane
        } else {
            Use::OwnLane
        };
        let mut implicit = instruction.reads;
        let operands = instruction.operands.iter().zip(&instruction.types);
        for (operand, operand_type) in operands.skip(instruction.destinations) {
            let Some(registers) = operand.registers() else {
                continue;
            };
            let is_address = matches!(
                operand_type.role,
                Role::Address | Role::Base | Role::Descriptor | Role::Offset
            );
            self.add_inputs(registers, how, is_address);
            implicit.remove(registers);
        }
        let updates_in_place = instruction.is_atomic() && instruction.has(Trait::ReturnsInPlace);
        let clears_other_half = instruction.is_counted() && family.has(Feature::HalfLoadsClear);
        for registers in instruction.written_operands() {
            if instruction.has(Trait::Accumulates) || updates_in_place {
                self.add_inputs(registers, how, false);
                implicit.remove(registers);
            } else if keeps_a_part(instruction, family) && !clears_other_half {
                self.add_inputs(registers, Use::Kept, false);
            }
            self.outputs.extend(registers.each());
        }
        for register in implicit.each() {
            self.add_inputs(register, how, false);
        }
        if instruction.is_valu() || instruction.is_lane_access() || instruction.sets_mode() {
            self.add_inputs(MODE, Use::Kept, false);
        }
        let mut unnamed = instruction.writes;
        for registers in instruction.written_operands() {
            unnamed.remove(registers);
        }
        self.outputs.extend(unnamed.each());
        if instruction.sets_mode() {
            self.outputs.push(MODE);
        }
    }

    fn add_inputs(&mut self, registers: Registers, how: Use, is_address: bool) {
        for register in registers.each() {
            self.inputs.push(Input {
                register,
                how,
                is_address,
            });
        }
    }
}

/// Whether it changes when instructions issue, and no value.
pub fn only_schedules(instruction: &Instruction) -> bool {
    match instruction.operation() {
        Operation::WaitForOther => false,
        // The program has already applied the banks to the operands.
        Operation::Nop | Operation::SetVgprBanks => true,
        _ => instruction.class == Class::Wait || instruction.has(Trait::OnlySchedules),
    }
}

fn keeps_a_part(instruction: &Instruction, family: Family) -> bool {
    let has_narrow_result = instruction.is_valu()
        && !instruction.has(Trait::Packed)
        && instruction.operation() != Operation::Compare
        && instruction
            .opcode
            .element
            .is_some_and(|element| element.bits() == 16);
    let has_three_sources = instruction.operands.len() > instruction.destinations + 2;
    let keeps_other_half = family.has(Feature::KeepsOtherHalf)
        || instruction.has(Trait::KeepsOtherHalf)
        || (has_three_sources && !instruction.has(Trait::ClearsHighHalf));
    instruction.merges || (has_narrow_result && keeps_other_half)
}

fn crosses_lanes(instruction: &Instruction) -> bool {
    let moves_between_lanes = matches!(
        instruction.operation(),
        Operation::ReadLane | Operation::PullFromLanes | Operation::Swizzle
    );
    moves_between_lanes
        || instruction.is_dpp
        || instruction.class == Class::Matrix
        || instruction.has(Trait::PermutesLanes)
}

fn shape_of(instruction: &Instruction) -> Id {
    // The pairing of the code compares where branches go.
    if matches!(
        instruction.control,
        Control::Branch { .. } | Control::Call { .. }
    ) {
        return id_of(&instruction.mnemonic);
    }
    let is_separator = |c: char| " ,()|-".contains(c);
    let mut shape = 0;
    for piece in instruction.text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let name = word.trim_end_matches(".l").trim_end_matches(".h");
        let rest = &piece[name.len()..];
        shape = match Registers::parse(name) {
            Some(registers) if can_be_renamed(registers) => {
                id_of((shape, registers.is_per_lane(), registers.count, rest))
            }
            _ => id_of((
                shape,
                name.trim_end_matches("_e32").trim_end_matches("_e64"),
                rest,
            )),
        };
    }
    shape
}

/// The other special registers act on instructions that do not name them.
fn can_be_renamed(registers: Registers) -> bool {
    let followed = [Registers::VCC, Registers::EXEC, Registers::M0];
    registers.file() != File::Special || followed.iter().any(|one| one.overlaps(registers))
}

fn addressing_of(access: &Instruction) -> Id {
    let constant_offset = access
        .operand_for(Role::Offset)
        .and_then(|offset| offset.integer());
    id_of((
        access.class.name(),
        access.has(Trait::Scratch),
        access.has(Trait::AddsLaneId),
        access.modifiers.offen,
        access.modifiers.idxen,
        constant_offset,
    ))
}
