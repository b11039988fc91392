//! The hazards from gfx10 on, where the hardware waits for most dependencies.

use super::after_matrix::FACTORS;
use super::{Basis, Gap, Kind, Pair, Remedy, is_sparse};
use crate::isa::matrix::Matrix;
use crate::isa::{
    AluCounter, Class, Element, Family, Feature, Instruction, Operation, Registers, Trait,
};

/// A sparse product has its indices in this operand.
const INDICES: usize = 3;

/// A transcendental result of gfx11 is safe after this many VALU instructions, or after two more
/// transcendental ones.
const AFTER_TRANSCENDENTAL: u8 = 6;

pub(super) fn reach(first: &Instruction, family: Family) -> u8 {
    let co_executes = family.has(Feature::CoExecution);
    match first.class {
        Class::Transcendental if family.has(Feature::TranscendentalUseHazard) => {
            AFTER_TRANSCENDENTAL
        }
        Class::Transcendental => co_executes.into(),
        Class::Matrix => shadow(first, family) + 1,
        Class::Valu if family.has(Feature::PermlaneExecHazard) => first.is_cmpx().into(),
        _ if is_float_atomic(first) && family.has(Feature::AtomicDenormHazard) => 3,
        _ => 0,
    }
}

/// Returns how far an instruction in between brings the wait.
pub(super) fn progress(first: &Instruction, between: &Instruction, wait_states: u8) -> u8 {
    if first.is_atomic() {
        return wait_states;
    }
    let is_dropped = first.is_cmpx() && between.operation() == Operation::Nop;
    u8::from(between.is_valu() && !is_dropped)
}

pub(super) fn ends_wait(
    first: &Instruction,
    between: &Instruction,
    gap: &Gap,
    family: Family,
) -> bool {
    if first.is_atomic() {
        return between.is_valu() || !between.waits.is_empty();
    }
    if first.class != Class::Transcendental || !family.has(Feature::TranscendentalUseHazard) {
        return false;
    }
    gap.holds.transcendentals > 1 || between.waits_for_valu_results()
}

pub(super) fn remedy(first: &Instruction, family: Family) -> Remedy {
    match first.class {
        Class::Transcendental if family.has(Feature::TranscendentalUseHazard) => {
            Remedy::Wait(AluCounter::VectorResults)
        }
        Class::Transcendental | Class::Matrix => Remedy::VectorNops,
        Class::Valu => Remedy::VectorMove,
        _ => Remedy::Nops,
    }
}

impl Pair<'_> {
    pub(super) fn with_interlocks(&mut self) {
        let second = self.second;
        match self.first.class {
            Class::Matrix => self.after_wmma(),
            Class::Transcendental if second.is_valu() => self.after_transcendental(),
            Class::Valu if second.has(Trait::PermutesLanes) => {
                self.note(Basis::Fault, 1, Kind::Reads, Some(Registers::EXEC));
            }
            _ if self.first.is_atomic() && second.operation() == Operation::SetDenormMode => {
                self.note(Basis::Fault, 3, Kind::Follows, None);
            }
            _ => {}
        }
    }

    fn after_wmma(&mut self) {
        let second = self.second;
        let shadow = shadow(self.first, self.family);
        if second.class == Class::Matrix {
            let needed = if runs_beside_valu(second) {
                shadow + 1
            } else {
                1
            };
            self.need(needed, Kind::Reads, self.fresh_among(inputs(second)));
        } else if second.class == Class::Valu {
            self.need(shadow, Kind::Reads, self.fresh_vgpr_read());
            self.need(shadow, Kind::Overwrites, self.fresh_vgpr_written());
            self.need(
                shadow,
                Kind::OverwritesSource,
                self.overwritten(inputs(self.first)),
            );
        }
    }

    fn after_transcendental(&mut self) {
        let mut read = self.fresh_vgpr_read();
        if keeps_lanes(self.second) {
            read = read.or(self.fresh_vgpr_written());
        }
        if self.family.has(Feature::TranscendentalUseHazard) {
            return self.need_by(Basis::Fault, AFTER_TRANSCENDENTAL, Kind::Reads, read);
        }
        if self.second.class != Class::Transcendental {
            self.need(
                1,
                Kind::Reads,
                self.fresh_among(self.second.source_operands()),
            );
            self.need(1, Kind::Reads, read);
            self.need(
                1,
                Kind::OverwritesSource,
                self.overwritten(self.first.source_operands()),
            );
        }
    }
}

/// Returns the operands of a WMMA other than its addend, for which the hardware waits.
fn inputs(product: &Instruction) -> impl Iterator<Item = Registers> {
    let indices = is_sparse(product).then_some(INDICES);
    let operands = FACTORS.into_iter().chain(indices);
    operands.filter_map(|index| product.register_operand(index))
}

/// Only the WMMA of f32 runs in the VALU itself.
fn runs_beside_valu(product: &Instruction) -> bool {
    product
        .matrix
        .as_ref()
        .is_some_and(|matrix| matrix.input != "f32")
}

/// Returns how many VALU instructions can run while a WMMA still does.
fn shadow(product: &Instruction, family: Family) -> u8 {
    if !family.has(Feature::CoExecution) || !runs_beside_valu(product) {
        return 0;
    }
    let passes = product
        .matrix
        .as_ref()
        .map_or(0, |Matrix { passes, .. }| *passes);
    if is_sparse(product) {
        passes
    } else {
        2 * passes
    }
}

/// Whether it reads its destination, for the lanes that it leaves as they are.
fn keeps_lanes(instruction: &Instruction) -> bool {
    let takes_from_lanes = matches!(
        instruction.operation(),
        Operation::PermuteInRows | Operation::PermuteAcrossRows
    );
    takes_from_lanes || instruction.is_dpp || instruction.has(Trait::Merges)
}

fn is_float_atomic(instruction: &Instruction) -> bool {
    let is_on_floats = instruction.opcode.element.is_some_and(Element::is_float);
    instruction.is_vector_memory() && instruction.is_atomic() && is_on_floats
}
