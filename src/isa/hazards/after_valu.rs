//! The wait states that gfx9 needs after a VALU instruction.

use super::after_matrix::FACTORS;
use super::{Basis, Kind, Pair};
use crate::isa::modifiers::{BitList, Part};
use crate::isa::{Class, Element, Feature, Instruction, Operation, Registers, Role, Trait};

/// This is the index of an operand, of which the destination is the first.
const LANE_SELECT: usize = 2;

impl Pair<'_> {
    pub(super) fn after_valu(&mut self) {
        let second = self.second;
        if second.is_vector_memory() {
            self.need(5, Kind::Reads, self.fresh_among(scalar_sources(second)));
            self.need_by(Basis::Caution, 5, Kind::Reads, self.fresh_exec());
        }
        if second.is_lane_access() && self.gap.holds.double_mfma {
            self.need_by(Basis::Fault, 2, Kind::Reads, self.fresh_vgpr_read());
        }
        if self.family.has(Feature::SeparateAccumulators) {
            self.after_valu_on_gfx908();
        }
        let is_dot = matches!(self.first.operation(), Operation::Dot(_));
        if is_dot && self.family.has(Feature::UnifiedRegisters) && second.class != Class::Matrix {
            self.after_dot();
        }
        if second.is_lds_dma() && self.family.has(Feature::Cdna3Hazards) {
            self.valu_then_lds_dma();
        }
        if !second.is_valu() {
            return;
        }
        self.valu_then_valu();
        if self.family.has(Feature::Cdna3Hazards) {
            self.valu_then_valu_on_cdna3();
            self.after_partial_write();
        }
    }

    /// LLVM takes a load into LDS for a VALU instruction too.
    fn valu_then_lds_dma(&mut self) {
        let first = self.first;
        if first.class == Class::Transcendental || basis_of_partial_write(first).is_some() {
            self.need_by(Basis::Caution, 1, Kind::Reads, self.fresh_vgpr_read());
        }
    }

    /// LLVM pads for every VGPR that a DPP instruction names, whatever wrote it.
    pub(super) fn before_dpp_by_llvm(&mut self) {
        self.need_by(Basis::Caution, 2, Kind::Reads, self.fresh_vgpr_read());
        self.need_by(
            Basis::Caution,
            2,
            Kind::Overwrites,
            self.fresh_vgpr_written(),
        );
    }

    fn after_dot(&mut self) {
        if std::ptr::eq(self.first.opcode, self.second.opcode) {
            // The same opcode gets its accumulator forwarded, so only the factors have to wait.
            self.need(3, Kind::Reads, self.fresh_operand(FACTORS));
            return;
        }
        self.need(3, Kind::Reads, self.fresh_vgpr_read());
        self.need(3, Kind::Overwrites, self.fresh_vgpr_written());
    }

    fn valu_then_valu(&mut self) {
        let second = self.second;
        let vcc = self.fresh_among([Registers::VCC]);
        let exec = self.fresh_exec();
        if selects_lane(second) {
            self.need(4, Kind::Reads, self.fresh_operand([LANE_SELECT]));
        }
        if second.operation() == Operation::DivideMultiplyAdd {
            self.need(4, Kind::Reads, vcc);
        }
        if second.has_named_operand("src_vccz") {
            self.need(5, Kind::Reads, vcc);
        }
        if second.has_named_operand("src_execz") {
            self.need(5, Kind::Reads, exec);
        }
        if second.is_dpp {
            // Only the first source goes across lanes.
            let crossing = second.source_operands().next();
            self.need(2, Kind::Reads, self.fresh_among(crossing));
            self.need(5, Kind::Reads, exec);
            self.before_dpp_by_llvm();
        }
        if second.class == Class::Matrix && self.family.has(Feature::UnifiedRegisters) {
            // The guides and LLVM both leave dot products out of this.
            if !matches!(self.first.operation(), Operation::Dot(_)) {
                self.need(2, Kind::Reads, self.fresh_vgpr_read());
            }
            self.need(4, Kind::Reads, exec);
        }
    }

    fn valu_then_valu_on_cdna3(&mut self) {
        let second = self.second;
        let read = self.fresh_vgpr_read();
        let exec = self.fresh_exec();

        // The guide asks for no wait before a carry or a lane mask.
        let mask = second.registers_for(Role::LaneMask);
        let constants = scalar_sources(second).filter(|&source| Some(source) != mask);
        self.need(2, Kind::Reads, self.fresh_among(constants));
        self.need_by(Basis::Caution, 2, Kind::Reads, self.fresh_among(mask));

        match second.operation() {
            Operation::ReadLane | Operation::ReadFirstLane => {
                self.need(4, Kind::Reads, exec);
                self.need(1, Kind::Reads, read);
            }
            Operation::WriteLane => self.need(4, Kind::Reads, exec),
            _ => {}
        }
        if self.first.class == Class::Transcendental && second.class != Class::Transcendental {
            self.need(1, Kind::Reads, read);
            self.need_by(
                Basis::Caution,
                1,
                Kind::Overwrites,
                self.fresh_vgpr_merged(),
            );
        }
        if second.has(Trait::PermutesLanes) {
            self.need(2, Kind::Reads, read);
            self.need(4, Kind::Reads, exec);
        }
    }

    fn after_partial_write(&mut self) {
        let Some(basis) = basis_of_partial_write(self.first) else {
            return;
        };
        self.need_by(basis, 1, Kind::Reads, self.fresh_vgpr_read());
        // A write that keeps a part of the register reads the rest, to work out its ECC bits.
        let merged = self.fresh_vgpr_merged();
        self.need_by(basis.min(Basis::Fault), 1, Kind::Overwrites, merged);
        self.need_by(
            Basis::Caution,
            1,
            Kind::Overwrites,
            self.fresh_vgpr_written(),
        );
    }
}

fn scalar_sources(instruction: &Instruction) -> impl Iterator<Item = Registers> {
    let sources = instruction.source_operands();
    sources.filter(|source| !source.is_per_lane())
}

fn selects_lane(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::ReadLane | Operation::WriteLane
    )
}

/// Says whether its result is forwarded before it has been moved to its bits of the register.
fn basis_of_partial_write(instruction: &Instruction) -> Option<Basis> {
    let modifiers = &instruction.modifiers;
    if modifiers.sdwa.dst_sel != Part::Dword {
        return Some(Basis::Guide);
    }
    if instruction.has(Trait::SelectsHalves) {
        // LLVM keeps the first bit of `op_sel_hi` where others have that for the destination.
        let has_halves =
            instruction.has(Trait::Packed) || instruction.operation() == Operation::Dot(2);
        let is_default_set = has_halves && !instruction.has(Trait::Accumulates);
        let is_set = modifiers
            .op_sel_hi
            .map_or(is_default_set, |list| list.get(0));
        return is_set.then_some(Basis::Caution);
    }
    if modifiers.op_sel.is_some_and(BitList::last) {
        return Some(Basis::Guide);
    }
    if !instruction.merges {
        return None;
    }
    // A conversion that writes one byte has a second bit to choose it.
    let bits = instruction.opcode.element.map(Element::bits);
    let is_random = matches!(
        instruction.operation(),
        Operation::ConvertRandomly | Operation::ConvertScaledRandomly(_)
    );
    let chooses_byte = bits == Some(4) || (bits == Some(8) && is_random);
    if chooses_byte && modifiers.op_sel.is_some_and(|list| list.get(2)) {
        return Some(Basis::Guide);
    }
    (is_random && bits == Some(4)).then_some(Basis::Fault)
}
