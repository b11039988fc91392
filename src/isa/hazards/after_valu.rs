//! The wait states that gfx9 needs after a VALU instruction. The counts are from the ISA guides'
//! tables of manually inserted wait states. A `Doubtful` one is only in LLVM's GCNHazardRecognizer.

use super::{Kind, Pair};
use crate::isa::modifiers::{BitList, Part};
use crate::isa::{Class, Feature, Instruction, Operation, Registers, Role, Trait};

// These are indices of operands, of which the destination is the first.
const FACTORS: [usize; 2] = [1, 2];
const LANE_SELECT: usize = 2;

impl Pair<'_> {
    pub(super) fn after_valu(&mut self) {
        let second = self.second;
        if second.is_vector_memory() {
            let scalars = second
                .source_operands()
                .filter(|source| !source.is_per_lane());
            self.need(5, Kind::Reads, self.fresh_among(scalars));
            self.need(5, Kind::Doubtful, self.fresh_exec());
        }
        let is_dot = matches!(self.first.operation(), Operation::Dot(_));
        if is_dot && self.family.has(Feature::UnifiedRegisters) {
            self.after_dot();
        }
        if !second.is_valu() {
            return;
        }
        self.valu_then_valu();
        if self.family.has(Feature::Cdna3Hazards) {
            self.valu_then_valu_on_cdna3();
        }
    }

    fn after_dot(&mut self) {
        let second = self.second;
        if std::ptr::eq(self.first.opcode, second.opcode) {
            // The same opcode gets its accumulator forwarded, so only the factors have to wait.
            self.need(3, Kind::Reads, self.fresh_operand(FACTORS));
            return;
        }
        self.need(3, Kind::Reads, self.fresh_vgpr_read());
        if second.is_valu() {
            self.need(3, Kind::Overwrites, self.fresh_vgpr_written());
        }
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
            let crossing = second
                .source_operands()
                .next()
                .filter(|first| first.is_per_lane());
            self.need(2, Kind::Reads, self.fresh_among(crossing));
            self.need(
                2,
                Kind::Doubtful,
                self.fresh_vgpr_read().or(self.fresh_vgpr_written()),
            );
            self.need(5, Kind::Reads, exec);
        }
        if second.class == Class::Matrix && self.family.has(Feature::Mfma) {
            self.need(2, Kind::Reads, self.fresh_vgpr_read());
            self.need(4, Kind::Reads, exec);
        }
    }

    fn valu_then_valu_on_cdna3(&mut self) {
        let second = self.second;
        let read = self.fresh_vgpr_read();
        let exec = self.fresh_exec();

        // The guide asks for no wait before a carry or a lane mask, though LLVM pads there too.
        let mask = second.registers_for(Role::LaneMask);
        let scalars = second
            .source_operands()
            .filter(|source| !source.is_per_lane());
        self.need(
            2,
            Kind::Reads,
            self.fresh_among(scalars.filter(|&source| Some(source) != mask)),
        );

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
        }
        if writes_upper_bits(self.first) {
            self.need(1, Kind::Reads, read);
            self.need(1, Kind::Doubtful, self.fresh_vgpr_written());
        }
        if second.has(Trait::PermutesLanes) {
            self.need(2, Kind::Reads, read);
            self.need(4, Kind::Reads, exec);
        }
    }
}

fn selects_lane(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::ReadLane | Operation::WriteLane
    )
}

/// Whether the opcode, SDWA or `op_sel` puts the result in other bits than the lowest.
fn writes_upper_bits(instruction: &Instruction) -> bool {
    let modifiers = &instruction.modifiers;
    if instruction.has(Trait::HighHalf) || modifiers.sdwa.dst_sel != Part::Dword {
        return true;
    }
    modifiers.op_sel.is_some_and(BitList::last) && !instruction.has(Trait::NoOpSelHazard)
}
