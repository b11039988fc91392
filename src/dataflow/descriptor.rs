//! Judges what the descriptor does to the code: how a wave starts, and how much room it has.

use super::verdict::named;
use super::{Dataflow, Verdict};
use crate::isa::occupancy::vgpr_block;
use crate::isa::{File, RegisterSet, Registers};
use crate::program::Code;

pub fn judge(old: &Code<'_>, new: &Code<'_>) -> Dataflow {
    let before = old.descriptor;
    let now = new.descriptor;
    if !now.starts_waves_like(before) {
        return Dataflow::unknown("the descriptor starts a wave with other registers or modes");
    }
    if now.lds_bytes() < before.lds_bytes() {
        return Dataflow::unknown("the descriptor declares less LDS");
    }
    if now.scratch_bytes() < before.scratch_bytes() {
        return Dataflow::unknown("the descriptor declares less scratch memory");
    }

    let known: RegisterSet = without_room(old).iter().map(|one| one.registers).collect();
    for Use { index, registers } in without_room(new) {
        if !known.overlaps(registers) {
            let user = named(new, index);
            let reason =
                format!("{user} uses {registers}, for which the descriptor leaves no room");
            return Dataflow::about(Verdict::Unknown, new, &[index], reason);
        }
    }
    Dataflow::SAME
}

struct Use {
    index: usize,
    registers: Registers,
}

/// Returns the uses of registers that the wave does not get, or that may be accumulators too.
fn without_room(code: &Code<'_>) -> Vec<Use> {
    let mut uses = Vec::new();
    for &index in &code.kinds {
        for registers in code.program[index].named_registers() {
            uses.push(Use { index, registers });
        }
    }

    let descriptor = code.descriptor;
    let block = vgpr_block(code.target, descriptor.wave_size()).unwrap_or(1);
    let allocated = descriptor.vgprs(code.family).next_multiple_of(block as u16);
    let accum_offset = descriptor.accum_offset(code.family);
    let has_accumulators = uses
        .iter()
        .any(|one| one.registers.file() == File::Accumulator);
    uses.retain(|one| {
        let room = match one.registers.file() {
            File::Vector if has_accumulators => accum_offset.unwrap_or(allocated),
            File::Vector => allocated,
            File::Accumulator => allocated.saturating_sub(accum_offset.unwrap_or(0)),
            File::Scalar => descriptor.sgprs(code.family).unwrap_or(u16::MAX),
            _ => u16::MAX,
        };
        one.registers.end() > room
    });
    uses
}
