//! The dependencies that the hardware does not wait for, from the ISA guides' tables. The numbers
//! are tested against LLVM's hazard recognizer.

mod after_matrix;
mod after_valu;

use super::matrix::Unit;
use super::{
    Class, Family, Feature, Instruction, Operand, Operation, RegisterSet, Registers, Role, Trait,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// This counts wait states or, from gfx10 on, VALU instructions.
    pub needed: u8,
    /// The second instruction depends on the first through these.
    pub registers: Option<Registers>,
    pub kind: Kind,
}

impl Hazard {
    /// A certain hazard outranks a doubtful one, however long that is.
    fn outranks(self, other: Self) -> bool {
        let rank = |hazard: Self| (hazard.kind != Kind::Doubtful, hazard.needed);
        rank(self) > rank(other)
    }
}

/// What the second instruction of a hazard does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Reads,
    Overwrites,
    /// It overwrites what the first has yet to read.
    OverwritesSource,
    /// It uses the same hardware register.
    Mode,
    /// LLVM pads for it, but the ISA guide does not ask for that, or the second is too slow to do
    /// harm.
    Doubtful,
}

/// No hazard needs more wait states than this.
pub const MAX_REACH: u8 = 20;

/// Returns the most that any instruction after this one has to wait.
pub fn reach(first: &Instruction, family: Family) -> u8 {
    if family.has(Feature::Interlocks) {
        return match first.class {
            Class::Transcendental if family.has(Feature::TranscendentalUseHazard) => 6,
            Class::Matrix => 1,
            Class::Valu if first.has(Trait::WritesExec) => 1,
            _ => 0,
        };
    }
    match first.class {
        Class::Matrix => match &first.matrix {
            Some(matrix) if matrix.unit == Unit::Double => 19,
            Some(matrix) => matrix.passes + 4,
            None => 0,
        },
        Class::Valu | Class::Transcendental if first.writes.has_scalars() => 5,
        Class::Valu | Class::Transcendental => 3,
        Class::VectorMemory | Class::Flat if wide_store_data(first).is_some() => 2,
        Class::Salu if sets_hardware_register(first) => 2,
        Class::Salu if first.writes.overlaps(Registers::M0) => 1,
        _ => 0,
    }
}

/// Returns how far an instruction in between brings the wait.
pub fn covers(between: &Instruction, family: Family) -> u8 {
    if family.has(Feature::Interlocks) {
        return between.is_valu().into();
    }
    if between.class != Class::Nop {
        return 1;
    }
    let count = between.operands.first().and_then(Operand::integer);
    (count.unwrap_or(0) & 15) as u8 + 1
}

/// Whether an instruction in between ends a hazard whatever the count.
pub fn ends_wait(first: &Instruction, between: &Instruction, family: Family) -> bool {
    if !family.has(Feature::Interlocks) || first.class != Class::Transcendental {
        return false;
    }
    if between.operation() == Operation::WaitForAlu {
        return between.operands.iter().any(waits_for_all_valu);
    }
    is_lane_access(between)
}

/// Whether an operand of `s_wait_alu` has 0 in its `va_vdst` field.
fn waits_for_all_valu(operand: &Operand) -> bool {
    match operand.integer() {
        Some(bits) => (bits >> 12) & 15 == 0,
        None => operand.name() == Some("depctr_va_vdst(0)"),
    }
}

/// Returns the longest wait that `second` needs after `first`. `fresh` is what the first wrote and
/// nothing has written since.
pub fn between(
    first: &Instruction,
    second: &Instruction,
    fresh: &RegisterSet,
    family: Family,
) -> Option<Hazard> {
    let mut pair = Pair {
        first,
        second,
        fresh,
        family,
        worst: None,
    };
    let is_dependent = fresh.intersects(&second.reads) || fresh.intersects(&second.writes);
    if family.has(Feature::Interlocks) {
        pair.with_interlocks();
    } else if first.is_vector_memory() {
        pair.after_store();
    } else if first.class == Class::Salu {
        pair.after_salu();
    } else if let Some(matrix) = &first.matrix {
        // The waits of gfx908, whose accumulators are separate, are not modelled.
        if family.has(Feature::UnifiedRegisters)
            && (is_dependent || first.reads.intersects(&second.writes))
        {
            pair.after_matrix(matrix);
        }
    } else if is_dependent || fresh.overlaps(Registers::EXEC) {
        pair.after_valu();
    }
    pair.worst
}

/// Two instructions, and the worst hazard found between them so far.
struct Pair<'a> {
    first: &'a Instruction,
    second: &'a Instruction,
    fresh: &'a RegisterSet,
    family: Family,
    worst: Option<Hazard>,
}

impl Pair<'_> {
    /// Notes a hazard, if there are registers that it goes through.
    fn need(&mut self, needed: u8, kind: Kind, registers: Option<Registers>) {
        if needed > 0 && registers.is_some() {
            self.note(Hazard {
                needed,
                registers,
                kind,
            });
        }
    }

    fn note(&mut self, hazard: Hazard) {
        if self.worst.is_none_or(|worst| hazard.outranks(worst)) {
            self.worst = Some(hazard);
        }
    }

    fn fresh_among(&self, candidates: impl IntoIterator<Item = Registers>) -> Option<Registers> {
        candidates
            .into_iter()
            .find(|&registers| self.fresh.overlaps(registers))
    }

    /// Finds a fresh one among the second's operands with these indices.
    fn fresh_operand(&self, indices: impl IntoIterator<Item = usize>) -> Option<Registers> {
        let indices = indices.into_iter();
        self.fresh_among(indices.filter_map(|index| self.second.register_operand(index)))
    }

    fn fresh_exec(&self) -> Option<Registers> {
        self.fresh_among([Registers::EXEC])
    }

    /// Finds a fresh VGPR or accumulator that the second reads.
    fn fresh_vgpr_read(&self) -> Option<Registers> {
        let per_lane = self
            .second
            .named_registers()
            .filter(|named| named.is_per_lane());
        self.fresh_among(per_lane.filter(|&named| self.second.reads.overlaps(named)))
    }

    /// Finds a fresh VGPR or accumulator that the second writes.
    fn fresh_vgpr_written(&self) -> Option<Registers> {
        self.fresh_among(
            self.second
                .written_operands()
                .filter(|written| written.is_per_lane()),
        )
    }

    fn after_store(&mut self) {
        let Some(data) = wide_store_data(self.first) else {
            return;
        };
        if self.second.is_valu() && self.second.writes.overlaps(data) {
            let needed = if self.family.has(Feature::Cdna3Hazards) {
                2
            } else {
                1
            };
            self.need(needed, Kind::OverwritesSource, Some(data));
        }
    }

    fn after_salu(&mut self) {
        let second = self.second;
        let uses_hardware_register = matches!(
            second.operation(),
            Operation::SetHardwareRegister | Operation::GetHardwareRegister
        );
        if sets_hardware_register(self.first)
            && uses_hardware_register
            && hardware_register(self.first) == hardware_register(second)
        {
            self.note(Hazard {
                needed: 2,
                registers: None,
                kind: Kind::Mode,
            });
        }

        let names_m0 = second.named_registers().any(|named| named == Registers::M0);
        let indexes_vgprs = second.is_valu() && second.has(Trait::IndexesRegisters);
        if second.reads.overlaps(Registers::M0) && !names_m0 && !indexes_vgprs {
            // The guides do not list a buffer load, and shipped kernels leave no room before one.
            let is_buffer_load = second.has(Trait::Buffer) && second.operation() == Operation::Load;
            let kind = if is_buffer_load {
                Kind::Doubtful
            } else {
                Kind::Reads
            };
            self.need(1, kind, self.fresh_among([Registers::M0]));
        }
    }

    fn with_interlocks(&mut self) {
        let second = self.second;
        match self.first.class {
            Class::Matrix if second.class == Class::Matrix => {
                // A sparse product also has an index after its two factors.
                let last = if is_sparse(second) { 3 } else { 2 };
                self.need(1, Kind::Reads, self.fresh_operand(1..=last));
            }
            Class::Transcendental if second.is_valu() => {
                self.need(6, Kind::Doubtful, self.fresh_vgpr_read());
            }
            Class::Valu
                if second.has(Trait::PermutesLanes)
                    && self.family.has(Feature::PermlaneExecHazard) =>
            {
                self.need(1, Kind::Doubtful, self.fresh_exec());
            }
            _ => {}
        }
    }
}

/// Whether it moves VGPRs to or from memory, LDS or an export.
fn is_lane_access(instruction: &Instruction) -> bool {
    instruction.is_vector_memory() || matches!(instruction.class, Class::Lds | Class::Export)
}

fn is_sparse(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::SparseMatrixMultiply
}

fn sets_hardware_register(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::SetHardwareRegister | Operation::SetVectorSkip
    )
}

fn hardware_register(instruction: &Instruction) -> Option<&str> {
    if instruction.operation() == Operation::SetVectorSkip {
        return Some("MODE");
    }
    Some(instruction.hardware_field()?.name)
}

/// Returns the data of a store of more than 64 bits, which is read late.
fn wide_store_data(store: &Instruction) -> Option<Registers> {
    let has_data = store.operation() == Operation::Store || store.is_atomic();
    if !has_data || store.has(Trait::Image) {
        return None;
    }
    if store.registers_for(Role::Offset).is_some() {
        return None;
    }
    let data = store
        .registers_for(Role::Data)
        .or(store.registers_for(Role::Result))?;
    (data.count > 2 && data.is_per_lane()).then_some(data)
}
