//! Follows values that nothing wrote.
//!
//! A wave's registers start with all bits set, and its twin's with none. An instruction that reads
//! a register in which the two differ runs on both. So a result differs only if it truly depends
//! on something unwritten: one that is masked off, or lies in an unused lane, does not.

use crate::emulator::dependence::RegisterByte;
use crate::emulator::finding::Unwritten;
use crate::emulator::registers::{RegisterFile, lanes_of};
use crate::isa::{RegisterSet, Registers};

#[derive(Clone)]
pub struct Twin {
    /// Only the registers in `differing` are kept up to date.
    pub file: RegisterFile,
    differing: RegisterSet,
    /// A register that differs and has no origin has itself not been written.
    origins: Vec<Option<Unwritten>>,
}

impl Twin {
    pub fn new(wave_size: u32, written: &RegisterSet) -> Self {
        let mut differing = RegisterSet::UNBANKED;
        differing.subtract(written);
        Self {
            file: RegisterFile::new(0, wave_size),
            differing,
            origins: vec![None; Registers::UNBANKED_END],
        }
    }

    #[inline]
    pub fn differs_in(&self, registers: &RegisterSet) -> bool {
        self.differing.intersects(registers)
    }

    pub fn differs_at(&self, own: &RegisterFile, byte: RegisterByte) -> bool {
        self.differing.overlaps(byte.register) && byte.read(&self.file) != byte.read(own)
    }

    /// Says why some of the registers that the instruction `index` reads differ, if any do.
    #[inline]
    pub fn origin(
        &self,
        own: &RegisterFile,
        reads: &RegisterSet,
        index: usize,
    ) -> Option<Unwritten> {
        if !self.differs_in(reads) {
            return None;
        }
        let mut differing = *reads;
        differing.intersect(&self.differing);
        // Lanes that are off matter only to the few instructions that reach across lanes.
        let register = differing
            .each()
            .find(|&register| self.differs_in_active_lane(own, register))
            .or(differing.each().next())?;
        Some(self.origins[register.number()].unwrap_or(Unwritten {
            index,
            register: Some(register),
        }))
    }

    fn differs_in_active_lane(&self, own: &RegisterFile, register: Registers) -> bool {
        let differs = |lane| self.file.word(register, lane) != own.word(register, lane);
        lanes_of(own.exec()).any(differs)
    }

    /// Brings these registers up to date, with EXEC and the modes.
    pub fn catch_up(&mut self, file: &RegisterFile, registers: &RegisterSet) {
        let mut stale = *registers;
        stale.insert(Registers::EXEC);
        stale.subtract(&self.differing);
        for register in stale.each() {
            self.file.copy_register(file, register.number());
        }
        self.file.mode = file.mode;
    }

    /// Takes in what an instruction wrote to both files. Without an origin, a register that still
    /// differs was written only in part, and keeps the origin that it had.
    pub fn compare(
        &mut self,
        file: &RegisterFile,
        written: &RegisterSet,
        origin: Option<Unwritten>,
    ) {
        for register in written.each() {
            let number = register.number();
            if self.file.has_same_register(file, number) {
                self.differing.remove(register);
                self.origins[number] = None;
            } else {
                self.differing.insert(register);
                self.origins[number] = origin.or(self.origins[number]);
            }
        }
    }

    /// Takes in that these registers were written whole, with values that depend on nothing
    /// unwritten.
    pub fn define(&mut self, written: &RegisterSet) {
        if self.differs_in(written) {
            self.differing.subtract(written);
            for register in written.each() {
                self.origins[register.number()] = None;
            }
        }
    }
}
