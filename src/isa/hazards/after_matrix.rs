//! The wait states that CDNA 2 to 4 need after an MFMA.

use super::{Basis, Kind, Pair, is_sparse};
use crate::isa::matrix::{Matrix, Unit};
use crate::isa::{Element, Feature, Instruction, Operation, Registers, Trait};

/// The operand that holds matrix C, unless the product is sparse.
pub(super) const ADDEND: usize = 3;
/// These operands hold the two factors, of a dot product too.
pub(super) const FACTORS: [usize; 2] = [1, 2];

impl Pair<'_> {
    pub(super) fn after_matrix(&mut self, matrix: &Matrix) {
        if self.family.has(Feature::SeparateAccumulators) {
            return self.after_matrix_on_gfx908(matrix);
        }
        if matrix.unit == Unit::Double && is_double_fma(self.second) {
            self.note(Basis::Fault, 2, Kind::Follows, None);
        }
        if !self.is_dependent() && !self.first.reads.intersects(&self.second.writes) {
            return;
        }
        match &self.second.matrix {
            Some(next) => self.before_matrix(matrix, next),
            None => self.before_other(matrix),
        }
    }

    /// Returns the wait states until the result can be read.
    fn result_ready(&self, matrix: &Matrix) -> u8 {
        let is_cdna4 = self.family.has(Feature::Cdna4Hazards);
        match matrix.unit {
            Unit::Double if matrix.is_small_double() => 6,
            Unit::Double if is_cdna4 => 19,
            Unit::Double => 11,
            Unit::Single if self.family.has(Feature::Cdna3Hazards) => matrix.passes + 2,
            _ if is_cdna4 && matrix.passes > 2 => matrix.passes + 4,
            _ => matrix.passes + 3,
        }
    }

    fn before_other(&mut self, matrix: &Matrix) {
        let is_access = self.second.is_lane_access();
        let ready = self.result_ready(matrix);
        let before_read = match matrix.unit {
            Unit::Double if is_access && matrix.is_small_double() => 9,
            Unit::Double if is_access => 18,
            _ => ready,
        };
        self.need(before_read, Kind::Reads, self.fresh_vgpr_read());
        self.need_by(
            Basis::Caution,
            before_read,
            Kind::Overwrites,
            self.fresh_vgpr_merged(),
        );

        let before_write = if matrix.unit == Unit::Double {
            ready.min(11)
        } else {
            ready
        };
        self.need(before_write, Kind::Overwrites, self.fresh_vgpr_written());

        let reads_addend_late = match matrix.unit {
            Unit::Xdl => true,
            Unit::Single => !self.family.has(Feature::Cdna3Hazards),
            Unit::Double | Unit::Wmma => false,
        };
        if reads_addend_late {
            let overwritten = self.overwritten(addend(self.first));
            self.need(matrix.passes - 1, Kind::OverwritesSource, overwritten);
        }
    }

    fn before_matrix(&mut self, matrix: &Matrix, next: &Matrix) {
        let second = self.second;
        let sources = 1..second.operands.len();
        let factors = sources.filter(|&index| index != ADDEND || is_sparse(second));
        self.need(
            self.result_ready(matrix),
            Kind::Reads,
            self.fresh_operand(factors),
        );

        let addend = self.fresh_among(addend(second));
        let needed = if addend == self.first.register_operand(0) {
            self.before_same_addend(matrix, next)
        } else {
            self.before_overlapping_addend(matrix, next)
        };
        self.need(needed, Kind::Reads, addend);
    }

    /// A result is forwarded to an addend in exactly the same registers.
    fn before_same_addend(&self, matrix: &Matrix, next: &Matrix) -> u8 {
        if matrix.is_small_double() && next.is_small_double() {
            4
        } else if self.family.has(Feature::Cdna3Hazards) && matrix.passes == 2 {
            2
        } else {
            0
        }
    }

    fn before_overlapping_addend(&self, matrix: &Matrix, next: &Matrix) -> u8 {
        let is_cdna3 = self.family.has(Feature::Cdna3Hazards);
        let is_cdna4 = self.family.has(Feature::Cdna4Hazards);
        let passes = matrix.passes;
        match matrix.unit {
            Unit::Double if next.unit == Unit::Xdl => 0,
            Unit::Double if !is_cdna3 && next.unit != Unit::Double => 0,
            Unit::Double if matrix.is_small_double() => 4,
            Unit::Double if is_cdna4 => 17,
            Unit::Double => 9,
            _ if !is_cdna3 && next.unit == Unit::Double => passes + 1,
            _ if !is_cdna3 => passes,
            Unit::Single if next.unit == Unit::Xdl => 0,
            Unit::Single => passes,
            _ if is_cdna4 && (next.unit == Unit::Xdl || passes > 2) => passes + 2,
            _ => passes + 1,
        }
    }
}

/// Returns matrix C. A sparse product adds to its destination.
fn addend(instruction: &Instruction) -> Option<Registers> {
    instruction.register_operand(if is_sparse(instruction) { 0 } else { ADDEND })
}

fn is_double_fma(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::FusedMultiplyAdd
        && instruction.opcode.element == Some(Element::Float(64))
        && !instruction.has(Trait::Packed)
}
