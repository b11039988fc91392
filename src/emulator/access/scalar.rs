//! The accesses that a wave makes once for all its lanes.

use super::addressing::{BufferDescriptor, size_within};
use super::atomics::Atomic;
use crate::emulator::alu::{Source, scalar_source};
use crate::emulator::dependence::{Loaded, RegisterByte};
use crate::emulator::finding::{AccessKind, Sink, StopCause};
use crate::emulator::numbers::{Number, sign_extend};
use crate::emulator::reach::{Reach, Space};
use crate::emulator::registers::{LANES, RegisterFile};
use crate::emulator::wave::Running;
use crate::isa::{Element, Family, Instruction, Operand, Operation, Registers, Role, Trait};

const MAX_SIZE: usize = 64;

enum Transfer {
    /// A load of one or two bytes may extend their sign.
    Load {
        is_signed: bool,
    },
    Store,
    Atomic(Atomic),
}

pub struct ScalarAccess {
    transfer: Transfer,
    data: Registers,
    size: u8,
    /// This is the register of a pointer, or of a descriptor.
    base: usize,
    is_buffer: bool,
    offset_register: Option<Source>,
    offset: i64,
}

impl ScalarAccess {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        if instruction.has(Trait::Scratch) {
            return None;
        }
        let transfer = match instruction.operation() {
            Operation::Load => Transfer::Load {
                is_signed: matches!(instruction.opcode.element, Some(Element::Signed(_))),
            },
            Operation::Store => Transfer::Store,
            _ => Transfer::Atomic(Atomic::of(instruction, family)?),
        };
        let is_buffer = instruction.has(Trait::Buffer);
        let base = instruction.registers_for(if is_buffer {
            Role::Descriptor
        } else {
            Role::Base
        })?;
        let mut offset = instruction.modifiers.offset;
        let mut offset_register = None;
        match instruction.operand_for(Role::Offset)? {
            register @ Operand::Registers { .. } => {
                offset_register = Some(scalar_source(register, Number::WORD)?)
            }
            constant => offset += constant.integer().unwrap_or(0),
        }
        let data = instruction.register_operand(0)?;
        let size = instruction.bytes_per_address();
        if data.is_per_lane()
            || base.is_per_lane()
            || size > 4 * u64::from(data.count)
            || usize::from(data.count) * 4 > MAX_SIZE
        {
            return None;
        }
        Some(Self {
            transfer,
            data,
            size: size as u8,
            base: base.number(),
            is_buffer,
            offset_register,
            offset,
        })
    }

    /// Returns the address, and how many bytes are within range.
    fn place(&self, file: &RegisterFile) -> (u64, usize) {
        let offset = self
            .offset_register
            .as_ref()
            .map_or(0, |register| register.read_scalar(file))
            .wrapping_add_signed(self.offset);
        // The hardware ignores the bits that would make the access unaligned.
        let alignment_mask = !(u64::from(self.size.min(4)) - 1);
        if !self.is_buffer {
            return (
                file.pair(self.base).wrapping_add(offset) & alignment_mask,
                self.size.into(),
            );
        }
        let descriptor = BufferDescriptor::read(file, self.base);
        let limit = descriptor.records * descriptor.stride.max(1);
        let offset = u64::from(offset as u32);
        (
            (descriptor.base + offset) & alignment_mask,
            size_within(offset, self.size, limit).into(),
        )
    }

    /// `target` must be in one of the registers that it fills.
    pub fn loaded_into(&self, target: RegisterByte) -> Loaded {
        let byte = 4 * (target.register.number() - self.data.number()) + target.byte;
        if byte >= self.size.into() {
            return Loaded::Extension;
        }
        Loaded::Byte {
            part: 0,
            lane: 0,
            byte,
        }
    }

    /// Returns the number of the first register of its data.
    pub fn data_start(&self) -> usize {
        self.data.number()
    }

    pub fn reach(&self, file: &RegisterFile) -> Reach {
        let (address, size) = self.place(file);
        Reach {
            space: Space::Memory,
            kind: match self.transfer {
                Transfer::Load { .. } => AccessKind::Read,
                Transfer::Store => AccessKind::Write,
                Transfer::Atomic(_) => AccessKind::Update,
            },
            part: 0,
            lanes: 1,
            addresses: [address; LANES],
            sizes: [size as u8; LANES],
            size: self.size,
        }
    }

    fn operand(&self, file: &RegisterFile) -> [u8; MAX_SIZE] {
        let mut bytes = [0; MAX_SIZE];
        for (word, register) in bytes.chunks_mut(4).zip(self.data.each()) {
            word.copy_from_slice(&file.scalars[register.number()].to_le_bytes());
        }
        bytes
    }

    pub fn run(
        &self,
        running: &mut Running<'_, '_>,
        instruction: &Instruction,
    ) -> Result<(), StopCause> {
        let (address, size) = running.decide(Sink::Address, instruction, |file| self.place(file));
        let mut loaded = [0; MAX_SIZE];
        if size > 0 && !matches!(self.transfer, Transfer::Store) {
            running.note_global_read(address);
            running.read_global(None, address, &mut loaded[..size])?;
        }
        match &self.transfer {
            Transfer::Load { is_signed: true } => {
                let value = sign_extend(
                    u16::from_le_bytes([loaded[0], loaded[1]]).into(),
                    8 * u32::from(self.size),
                );
                loaded[..4].copy_from_slice(&(value as u32).to_le_bytes());
            }
            Transfer::Load { .. } => {}
            _ if size == 0 => {}
            Transfer::Store => {
                let bytes = running.decide(Sink::Memory, instruction, |file| self.operand(file));
                running.write_global(None, address, &bytes[..size]);
            }
            Transfer::Atomic(atomic) => {
                let bytes = running.decide(Sink::Memory, instruction, |file| self.operand(file));
                let from = |bytes: &[u8]| {
                    *bytes
                        .first_chunk()
                        .expect("an atomic has at most 16 bytes of data")
                };
                let new = atomic.apply(&from(&loaded), &from(&bytes), &from(&bytes[size..]));
                running.write_global(None, address, &new[..size]);
            }
        }
        if instruction.destinations > 0 {
            let (words, _) = loaded.as_chunks();
            let count = usize::from(self.size.div_ceil(4));
            for (register, &word) in self.data.each().zip(words).take(count) {
                running.wave.file.scalars[register.number()] = u32::from_le_bytes(word);
            }
            running.define_results(instruction);
        }
        Ok(())
    }
}
