//! Which inputs of an instruction a byte of its result comes from.

use super::executable::Executable;
use super::matrix::MatrixProduct;
use super::registers::RegisterFile;
use super::step::{Buffers, Compute, Step};
use crate::isa::{RegisterSet, Registers};

/// An input's byte is changed in each of these ways, to see what the result does.
const FLIPS: [u8; 3] = [0xff, 0x2a, 0x01];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterByte {
    pub register: Registers,
    /// It does not matter for a scalar register.
    pub lane: usize,
    pub byte: usize,
}

/// What a load puts into one byte of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loaded {
    Nothing,
    /// It is a zero or a sign, beside a narrow value.
    Extension,
    /// It is this byte of what this lane reads at one of the instruction's addresses.
    Byte {
        part: usize,
        lane: usize,
        byte: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Influence {
    pub input: RegisterByte,
    pub is_copy: bool,
}

impl RegisterByte {
    pub fn read(self, file: &RegisterFile) -> u8 {
        file.word(self.register, self.lane).to_le_bytes()[self.byte]
    }
}

/// Runs one instruction again and again, on inputs that differ in one place.
struct Trials<'a> {
    compute: &'a Compute,
    touches: RegisterSet,
    before: &'a RegisterFile,
    scratch: RegisterFile,
    buffers: Box<Buffers>,
    target: RegisterByte,
}

impl Trials<'_> {
    fn result_with(&mut self, register: Registers, lane: usize, flipped_bits: u32) -> u8 {
        for touched in self.touches.each() {
            self.scratch.copy_register(self.before, touched.number());
        }
        *self.scratch.word_mut(register, lane) ^= flipped_bits;
        self.compute.run(&mut self.scratch, &mut self.buffers);
        self.target.read(&self.scratch)
    }

    fn influence(&mut self, input: RegisterByte, usual: u8) -> Option<Influence> {
        let own = input.read(self.before);
        let mut has_effect = false;
        let mut is_copy = usual == own;
        for flip in FLIPS {
            let bits = u32::from(flip) << (8 * input.byte);
            let result = self.result_with(input.register, input.lane, bits);
            has_effect |= result != usual;
            is_copy &= result == own ^ flip;
        }
        has_effect.then_some(Influence { input, is_copy })
    }
}

impl Executable<'_> {
    fn compute_at(&self, index: usize) -> Option<&Compute> {
        match &self.prepared(index)?.step {
            Step::Compute(compute) => Some(compute),
            _ => None,
        }
    }

    /// Finds the bytes whose change changes `target`, by trying. So it needs no table of which
    /// instructions copy, select or reach across lanes. It is empty for all but the ALUs.
    pub fn influences(
        &self,
        index: usize,
        before: &RegisterFile,
        target: RegisterByte,
    ) -> Vec<Influence> {
        let Some(compute @ (Compute::Alu(_) | Compute::Lanes(_))) = self.compute_at(index) else {
            return Vec::new();
        };
        let instruction = &self.program[index];
        let mut touches = instruction.reads;
        touches.add(&instruction.writes);
        let mut trials = Trials {
            compute,
            touches,
            before,
            scratch: before.clone(),
            buffers: Box::default(),
            target,
        };
        let usual = trials.result_with(target.register, target.lane, 0);
        let crosses_lanes = instruction.is_dpp || matches!(compute, Compute::Lanes(_));
        touches.remove(Registers::EXEC);
        let mut influences = Vec::new();
        for register in touches.each() {
            let mut lanes = vec![target.lane];
            if crosses_lanes && register.is_per_lane() {
                lanes = (0..before.wave_size as usize).collect();
            }
            for lane in lanes {
                for byte in 0..4 {
                    let input = RegisterByte {
                        register,
                        lane,
                        byte,
                    };
                    influences.extend(trials.influence(input, usual));
                }
            }
        }
        influences
    }

    /// Whether it loads or stores. A permutation takes the way through LDS, and does neither.
    pub fn is_access(&self, index: usize) -> bool {
        let step = self.prepared(index).map(|prepared| &prepared.step);
        matches!(step, Some(Step::Access(_) | Step::ScalarAccess(_)))
    }

    /// Returns nothing for an instruction that is no access.
    pub fn loaded_into(&self, index: usize, target: RegisterByte) -> Option<Loaded> {
        match &self.prepared(index)?.step {
            Step::Access(access) => Some(access.loaded_into(target)),
            Step::ScalarAccess(access) => Some(access.loaded_into(target)),
            _ => None,
        }
    }

    /// Returns where a store or an atomic takes a byte of a lane's data from.
    pub fn stored_from(
        &self,
        index: usize,
        part: usize,
        lane: usize,
        byte: usize,
    ) -> Option<RegisterByte> {
        let (first, skipped_bytes) = match &self.prepared(index)?.step {
            Step::Access(access) => access.data_start(part)?,
            Step::ScalarAccess(access) => (access.data_start(), 0),
            _ => return None,
        };
        let byte = skipped_bytes + byte;
        Some(RegisterByte {
            register: Registers::with_number(first + byte / 4),
            lane,
            byte: byte % 4,
        })
    }

    /// Returns nothing for all but matrix instructions.
    pub fn matrix_product(&self, index: usize) -> Option<&MatrixProduct> {
        match self.compute_at(index)? {
            Compute::Matrix(product) => Some(product),
            _ => None,
        }
    }

    /// Returns the registers as an instruction of the ALUs or the matrix unit leaves them.
    pub fn registers_after(&self, index: usize, before: &RegisterFile) -> Option<RegisterFile> {
        let mut after = before.clone();
        self.compute_at(index)?
            .run(&mut after, &mut Box::<Buffers>::default());
        Some(after)
    }
}
