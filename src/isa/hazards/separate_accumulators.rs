//! The wait states of gfx908, whose accumulators are reached only by MFMA and by two moves.

use super::after_matrix::{ADDEND, FACTORS};
use super::{Basis, Kind, Pair};
use crate::isa::matrix::Matrix;
use crate::isa::{Class, File, Instruction, Operation};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    /// This is `v_accvgpr_read`.
    Out,
    /// This is `v_accvgpr_write`.
    In,
}

pub(super) fn move_of(instruction: &Instruction) -> Option<Move> {
    if instruction.operation() != Operation::Move {
        return None;
    }
    let is_accumulator = |index| {
        let registers = instruction.register_operand(index);
        registers.is_some_and(|registers| registers.file() == File::Accumulator)
    };
    if is_accumulator(0) {
        return Some(Move::In);
    }
    is_accumulator(1).then_some(Move::Out)
}

impl Pair<'_> {
    pub(super) fn after_matrix_on_gfx908(&mut self, matrix: &Matrix) {
        let passes = matrix.passes;
        match move_of(self.second) {
            Some(Move::Out) => self.need(passes + 2, Kind::Reads, self.fresh_vgpr_read()),
            Some(Move::In) => {
                self.need(passes - 1, Kind::Overwrites, self.fresh_vgpr_written());
                let addend = self.overwritten(self.first.register_operand(ADDEND));
                self.need(passes.saturating_sub(3), Kind::OverwritesSource, addend);
            }
            None if self.second.class == Class::Matrix => {
                self.need(4, Kind::Reads, self.fresh_operand(FACTORS));
                // A result is forwarded to an addend in exactly the same registers.
                let addend = self.fresh_operand([ADDEND]);
                if addend != self.first.register_operand(0) {
                    self.need(2, Kind::Reads, addend);
                }
            }
            None => {}
        }
    }

    pub(super) fn after_valu_on_gfx908(&mut self) {
        let second = self.second;
        let read = self.fresh_vgpr_read();
        let first_move = move_of(self.first);
        if first_move == Some(Move::In) {
            return self.after_move_in();
        }
        if second.class == Class::Matrix || move_of(second) == Some(Move::In) {
            self.need(2, Kind::Reads, read);
            self.need(4, Kind::Reads, self.fresh_exec());
        }
        let follows_move = first_move == Some(Move::Out) || self.gap.holds.accumulator_move;
        if follows_move && second.is_lane_access() && !second.is_lds_dma() {
            self.need_by(
                Basis::Fault,
                2,
                Kind::Reads,
                read.or(self.fresh_vgpr_merged()),
            );
        }
    }

    fn after_move_in(&mut self) {
        if self.second.class == Class::Matrix {
            self.need(3, Kind::Reads, self.fresh_operand(FACTORS));
            self.need(1, Kind::Reads, self.fresh_operand([ADDEND]));
            self.need(4, Kind::Reads, self.fresh_exec());
        } else {
            self.need(3, Kind::Reads, self.fresh_vgpr_read());
            self.need_by(
                Basis::Caution,
                3,
                Kind::Overwrites,
                self.fresh_vgpr_written(),
            );
        }
    }
}
