//! The wait states that gfx9 needs after a write to M0 or to a hardware register.

use super::{Basis, Kind, Pair};
use crate::isa::{Class, Instruction, Operation, Registers, Trait};

/// While this bit of MODE is set, vector instructions are skipped.
const VECTOR_SKIP: std::ops::Range<u8> = 28..29;

impl Pair<'_> {
    pub(super) fn after_salu(&mut self) {
        if let Some(register) = set_register(self.first) {
            self.after_setting(register);
        }
        if let Some(basis) = basis_of_m0_wait(self.second) {
            self.need_by(basis, 1, Kind::Reads, self.fresh_among([Registers::M0]));
        }
    }

    fn after_setting(&mut self, register: &str) {
        let second = self.second;
        let is_same = second
            .hardware_field()
            .is_some_and(|field| field.name == register);
        if is_same {
            self.note(Basis::Guide, 2, Kind::Mode, None);
        }
        if register == "TRAPSTS" && second.operation() == Operation::ReturnFromTrap {
            self.note(Basis::Guide, 1, Kind::Mode, None);
        }
        // A write to the whole of MODE is seldom meant to change that bit.
        let field = self.first.hardware_field();
        let sets_skip = field.is_some_and(|field| field.width == 1 && field.overlaps(VECTOR_SKIP));
        if register == "MODE" && sets_skip && (second.is_valu() || second.is_lane_access()) {
            self.note(Basis::Guide, 2, Kind::Mode, None);
        }
    }
}

/// Returns the name of the hardware register that it sets.
pub(super) fn set_register(instruction: &Instruction) -> Option<&str> {
    if instruction.operation() == Operation::SetVectorSkip {
        return Some("MODE");
    }
    Some(instruction.written_hardware_field()?.name)
}

/// Says whether it reads M0 too early for the write just before it.
fn basis_of_m0_wait(reader: &Instruction) -> Option<Basis> {
    if reader.is_lds_dma() {
        return Some(match reader.operation() {
            Operation::Load if reader.has(Trait::Buffer) => Basis::Caution,
            Operation::Load => Basis::Disputed,
            _ => Basis::Guide,
        });
    }
    let is_listed = match reader.operation() {
        Operation::SendMessage | Operation::SynchronizeWaves | Operation::OrderedCount => true,
        Operation::Interpolate | Operation::Trace => reader.has(Trait::ReadsM0),
        Operation::MoveFromIndexed | Operation::MoveToIndexed => reader.class == Class::Salu,
        _ => reader.class == Class::Lds && (reader.modifiers.gds || reader.has(Trait::AddsLaneId)),
    };
    is_listed.then_some(Basis::Guide)
}
