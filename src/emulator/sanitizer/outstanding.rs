//! The accesses that a wave has issued and not yet waited for. The emulator completes each at once,
//! so it is only here that a missing wait shows.

use super::LdsAccess;
use crate::emulator::finding::Fault;
use crate::isa::{Counter, Instruction, RegisterSet, Registers};
use crate::program::Program;
use crate::schedule::Load;

#[derive(Clone, Default)]
pub struct Outstanding {
    loads: Vec<Load>,
    /// These include the registers of all `loads`.
    registers: RegisterSet,
    /// The loads here fill no registers. They only follow the counter of their access.
    lds: Vec<(Load, Box<LdsAccess>)>,
}

impl Outstanding {
    #[inline]
    pub fn is_loading(&self, registers: &RegisterSet) -> bool {
        self.registers.intersects(registers)
    }

    /// Takes in the next instruction, and returns its fault if it comes too early.
    pub fn issue(&mut self, program: &Program, index: usize) -> Option<Fault> {
        let instruction = &program[index];
        let mut fault = None;
        if self.is_loading(&instruction.reads) || self.is_loading(&instruction.writes) {
            fault = self.early_use(program, index);
        }
        if !instruction.waits.is_empty() {
            self.retain(|load| !load.is_ended_by(instruction));
        }
        if instruction.is_counted() {
            self.retain(|load| load.outlasts(instruction, program.family));
            if let Some(registers) = instruction.written_operands().next() {
                for load in Load::all_of(index, instruction, registers) {
                    // A loop without a wait would else add the same scalar load without end.
                    self.loads.retain(|earlier| {
                        earlier.index != index || earlier.counter != load.counter
                    });
                    self.loads.push(load);
                }
                self.registers.insert(registers);
            }
        }
        fault
    }

    fn retain(&mut self, mut keeps: impl FnMut(&mut Load) -> bool) {
        self.lds.retain_mut(|(load, _)| keeps(load));
        let before = self.loads.len();
        self.loads.retain_mut(keeps);
        if self.loads.len() < before {
            self.registers = self.loads.iter().map(|load| load.registers).collect();
        }
    }

    /// Goes on as if the missing wait were there, so that one fault gives one finding.
    fn early_use(&mut self, program: &Program, index: usize) -> Option<Fault> {
        let early = *self
            .loads
            .iter()
            .rfind(|load| load.is_used_by(program, index))?;
        self.retain(|load| load.counter != early.counter || load.count < early.count);
        Some(Fault::EarlyUse {
            load: early.index,
            registers: early.registers,
        })
    }

    /// Adds an access to LDS that the instruction has just made.
    pub fn add_lds(&mut self, instruction: &Instruction, access: LdsAccess) {
        // Of a flat access's two counters, the last is that of LDS.
        let load = Load::all_of(access.site.index, instruction, Registers::NONE).last();
        let Some(load) = load else { return };
        if self.lds.len() > 2 * usize::from(u8::MAX) {
            // Only accesses that return out of order can pile up like this.
            self.lds.remove(0);
        }
        self.lds.push((load, Box::new(access)));
    }

    /// Those that fill no register have [`Registers::NONE`].
    pub fn all(&self) -> Vec<Load> {
        let mut all = self.loads.clone();
        for (access, _) in &self.lds {
            let is_same = |load: &Load| load.index == access.index && load.count == access.count;
            if !all.iter().any(is_same) {
                all.push(*access);
            }
        }
        all
    }

    pub fn lds_accesses(&self) -> impl Iterator<Item = &LdsAccess> {
        self.lds.iter().map(|(_, access)| &**access)
    }

    /// The loads from memory into LDS, which do not keep their order with other accesses to LDS.
    pub fn loads_into_lds(&self) -> impl Iterator<Item = &LdsAccess> {
        let from_memory = self
            .lds
            .iter()
            .filter(|(load, _)| load.counter != Counter::Ds);
        from_memory.map(|(_, access)| &**access)
    }
}
