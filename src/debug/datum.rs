//! A value that the user can point at, and where it lies.

use super::format::Format;
use crate::emulator::{Field, RegisterByte, RegisterFile, Space, low_bits};
use crate::isa::Registers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Register(RegisterByte),
    At(Space, u64),
}

impl Byte {
    /// A value goes on in the next register, in the same lane.
    fn after(self, distance: usize) -> Option<Self> {
        Some(match self {
            Self::At(space, address) => Self::At(space, address.checked_add(distance as u64)?),
            Self::Register(own) => Self::Register(RegisterByte {
                register: own.register.moved_by(((own.byte + distance) / 4) as u32)?,
                lane: own.lane,
                byte: (own.byte + distance) % 4,
            }),
        })
    }
}

/// One or more elements that lie side by side, with at most 64 bits in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    pub start: Byte,
    /// Only an element of fewer than 8 bits starts inside a byte.
    skipped_bits: u32,
    pub bits: u32,
    pub format: Format,
}

impl Datum {
    pub fn element(start: Byte, format: Format) -> Self {
        Self {
            start,
            skipped_bits: 0,
            bits: format.bits().max(8),
            format,
        }
    }

    /// `count` bytes, in `format` if they are whole elements of it.
    pub fn of_bytes(start: Byte, count: usize, format: Format) -> Self {
        let bits = 8 * count as u32;
        let is_whole = bits.is_multiple_of(format.bits());
        Self {
            start,
            skipped_bits: 0,
            bits,
            format: if is_whole { format } else { Format::Hex(bits) },
        }
    }

    /// All that a lane has in one register, or in two for a format of 64 bits.
    pub fn of_register(register: Registers, lane: usize, format: Format) -> Self {
        let start = Byte::Register(RegisterByte {
            register: register.nth(0),
            lane,
            byte: 0,
        });
        Self::of_bytes(start, format.bits().max(32) as usize / 8, format)
    }

    pub fn of_field(field: Field) -> Self {
        Self {
            start: Byte::Register(RegisterByte {
                register: field.register,
                lane: field.lane,
                byte: field.bit as usize / 8,
            }),
            skipped_bits: field.bit % 8,
            bits: field.number.bits(),
            format: Format::Number(field.number),
        }
    }

    /// The lowest comes first.
    pub fn bytes(self) -> Vec<Byte> {
        let count = (self.skipped_bits + self.bits).div_ceil(8) as usize;
        (0..count)
            .filter_map(|distance| self.start.after(distance))
            .collect()
    }

    /// Returns nothing if `read` lacks one of its bytes.
    pub fn read(self, read: impl Fn(Byte) -> Option<u8>) -> Option<u64> {
        let mut bits = 0;
        for byte in self.bytes().into_iter().rev() {
            bits = bits << 8 | u64::from(read(byte)?);
        }
        Some(bits >> self.skipped_bits & low_bits(self.bits))
    }

    pub fn read_in(self, file: &RegisterFile) -> Option<u64> {
        self.read(|byte| match byte {
            Byte::Register(byte) => Some(byte.read(file)),
            Byte::At(..) => None,
        })
    }

    fn elements(self, bits: u64) -> impl Iterator<Item = u64> {
        let width = self.format.bits();
        (0..self.bits / width).map(move |element| bits >> (element * width))
    }

    /// The lowest element comes first.
    pub fn brief(self, bits: u64) -> String {
        let texts: Vec<String> = self
            .elements(bits)
            .map(|bits| self.format.brief(bits))
            .collect();
        texts.join(",")
    }

    pub fn exact(self, bits: u64) -> String {
        let texts: Vec<String> = self
            .elements(bits)
            .map(|bits| self.format.exact(bits))
            .collect();
        texts.join(",")
    }
}
