//! Two faults with one shape: the VALU reads an SGPR, an ALU writes it, and an ALU reads it before
//! that write has landed. On gfx12 any read by the VALU starts it. On gfx11 a read as a lane mask
//! does, in waves of 64 lanes.

use super::shortfall::{Lack, Shortfall};
use crate::isa::hazards::{Basis, Kind, Remedy};
use crate::isa::{AluCounter, Class, Feature, Instruction, RegisterSet, Registers, Role, Trait};
use crate::program::{Flow, FlowState, Program, Routine, Solution};

pub(super) fn shortfalls(flow: &Flow<'_>) -> Vec<Shortfall> {
    let program = flow.program;
    let has_mask_hazard = program.family.has(Feature::MaskWriteHazard) && program.wave_size == 64;
    let mut found = Vec::new();
    if has_mask_hazard || program.family.has(Feature::SgprReadHazard) {
        Solution::of(flow, &ScalarWrites::default()).visit(|state, index| {
            for write in state.read_by(&program[index]) {
                let lack = Lack {
                    registers: write.register,
                    kind: Kind::Reads,
                    basis: Basis::Fault,
                    remedy: Remedy::Wait(write.counter),
                };
                found.push(Shortfall::of_wait(write.index, index, lack));
            }
        });
    }
    found
}

#[derive(Clone, Copy)]
struct Write {
    index: usize,
    register: Registers,
    /// A wait on this shows that it has landed.
    counter: AluCounter,
}

#[derive(Clone, Default)]
struct ScalarWrites {
    /// The VALU has read these in the way that starts the fault.
    exposed: RegisterSet,
    /// These writes to exposed registers may not have landed. One for each register and counter is
    /// enough.
    writes: Vec<Write>,
}

impl ScalarWrites {
    fn read_by(&self, reader: &Instruction) -> Vec<Write> {
        let mut early = self.writes.clone();
        early.retain(|write| {
            // The scalar ALU does wait for what the VALU writes.
            let can_be_early = reader.is_valu()
                || (is_scalar(reader) && write.counter == AluCounter::SgprsFromSalu);
            can_be_early && reader.reads.overlaps(write.register)
        });
        early
    }

    fn land(&mut self, counter: AluCounter) {
        self.writes.retain(|write| write.counter != counter);
    }

    /// Returns whether it is new.
    fn add(&mut self, new: Write) -> bool {
        let is_same =
            |known: &Write| known.register == new.register && known.counter == new.counter;
        let is_new = !self.writes.iter().any(is_same);
        if is_new {
            self.writes.push(new);
        }
        is_new
    }

    fn take_in_reads(&mut self, reader: &Instruction, program: &Program) {
        let is_any_read = program.family.has(Feature::SgprReadHazard);
        if reader.is_valu() && !is_any_read {
            if let Some(mask) = reader.registers_for(Role::LaneMask) {
                self.exposed.insert(mask);
            } else if reader.has(Trait::ReadsVcc) {
                self.exposed.insert(Registers::VCC);
            }
            return;
        }
        for register in sgprs_among(&reader.reads) {
            if reader.is_valu() {
                self.exposed.insert(register.pair());
            } else if is_scalar(reader) && is_any_read && self.exposed.overlaps(register) {
                self.land(counter_of_valu_write(register));
            }
        }
    }

    fn take_in_writes(&mut self, index: usize, program: &Program) {
        let writer = &program[index];
        for register in sgprs_among(&writer.writes) {
            if !self.exposed.overlaps(register) {
                continue;
            }
            if program.family.has(Feature::MaskWriteHazard) {
                self.exposed.remove(register);
            }
            if register.overlaps(Registers::VCC) {
                self.writes.retain(|write| write.register != register);
            }
            let counter = match writer.class {
                Class::ScalarMemory | Class::Branch => continue,
                _ if writer.is_valu() => counter_of_valu_write(register),
                _ => AluCounter::SgprsFromSalu,
            };
            self.add(Write {
                index,
                register,
                counter,
            });
        }
    }
}

impl FlowState for ScalarWrites {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let program = flow.program;
        let instruction = &program[index];
        // It goes on as if each missing wait were there.
        for write in self.read_by(instruction) {
            self.land(write.counter);
        }
        self.writes
            .retain(|write| write.counter.awaited_by(instruction) != Some(0));
        // These wait for all SGPRs, and accesses by a flat or global address do not.
        let is_access = instruction.class == Class::ScalarMemory
            || instruction.has(Trait::Buffer)
            || instruction.has(Trait::Image);
        if is_access && program.family.has(Feature::SgprReadHazard) {
            self.writes.clear();
        }
        self.take_in_reads(instruction, program);
        self.take_in_writes(index, program);
    }

    fn after_call(&mut self, _routine: &Routine) {
        self.writes.clear();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = self.exposed.add(&other.exposed);
        for &write in &other.writes {
            has_changed |= self.add(write);
        }
        has_changed
    }
}

fn is_scalar(instruction: &Instruction) -> bool {
    matches!(instruction.class, Class::Salu | Class::Branch)
}

/// EXEC, M0 and SCC do not have these faults.
fn sgprs_among(registers: &RegisterSet) -> impl Iterator<Item = Registers> + use<> {
    let mut sgprs = registers.scalars();
    for other in [Registers::EXEC, Registers::M0, Registers::SCC] {
        sgprs.remove(other);
    }
    sgprs.each()
}

fn counter_of_valu_write(register: Registers) -> AluCounter {
    if register.overlaps(Registers::VCC) {
        AluCounter::VccFromValu
    } else {
        AluCounter::SgprsFromValu
    }
}
