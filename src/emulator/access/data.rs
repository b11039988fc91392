//! Moves the data of an access between registers and bytes.

use crate::emulator::dependence::{Loaded, RegisterByte};
use crate::emulator::numbers::{low_bits, sign_extend};
use crate::emulator::registers::{LANES, RegisterFile, blend};
use crate::emulator::simd::vectorized;
use crate::isa::{Class, Element, Family, Feature, Instruction, RegisterSet, Registers, Trait};

/// The bytes of each lane.
pub type Data = [[u8; 16]; LANES];

/// Copies a few bytes. For the usual sizes this is one move, where a copy of any length is a call.
#[inline(always)]
pub fn copy_few(target: &mut [u8], source: &[u8]) {
    match source.len() {
        16 => target[..16].copy_from_slice(&source[..16]),
        8 => target[..8].copy_from_slice(&source[..8]),
        4 => target[..4].copy_from_slice(&source[..4]),
        2 => target[..2].copy_from_slice(&source[..2]),
        1 => target[0] = source[0],
        0 => {}
        size => target[..size].copy_from_slice(source),
    }
}

/// The registers that a store or an atomic takes its data from.
#[derive(Clone, Copy)]
pub struct Origin {
    first: usize,
    words: usize,
    shift: u32,
}

impl Origin {
    pub fn of(operand: Registers, skipped: u8, words: u8, is_high_half: bool) -> Option<Self> {
        if !operand.is_per_lane() || operand.count < u16::from(skipped + words) {
            return None;
        }
        Some(Self {
            first: operand.number() + usize::from(skipped),
            words: words.into(),
            shift: if is_high_half { 16 } else { 0 },
        })
    }

    /// Returns the number of its first register, and the bytes that it skips there.
    pub fn start(&self) -> (usize, usize) {
        (self.first, self.shift as usize / 8)
    }

    pub fn read(&self, file: &RegisterFile) -> Data {
        let mut data = [[0; 16]; LANES];
        vectorized(
            #[inline(always)]
            || {
                // Words beyond its own repeat the last, so that one loop serves every size.
                let registers: [_; 4] =
                    std::array::from_fn(|word| file.vector(self.first + word.min(self.words - 1)));
                for lane in 0..LANES {
                    for word in 0..4 {
                        let bits = registers[word][lane] >> self.shift;
                        data[lane][4 * word..][..4].copy_from_slice(&bits.to_le_bytes());
                    }
                }
            },
        );
        data
    }
}

/// How a load of fewer than four bytes fills its register.
#[derive(Clone, Copy)]
struct Extension {
    /// The sign of this many bits is extended.
    signed_bits: Option<u32>,
    /// The value goes into these bits.
    field: u32,
    kept: u32,
}

/// The registers that a load fills.
pub struct Destination {
    pub registers: RegisterSet,
    first: usize,
    words: usize,
    extension: Option<Extension>,
    /// Each row of 16 lanes loads a matrix of elements with this many bits, and gets its columns.
    transposed_bits: Option<usize>,
}

impl Destination {
    pub fn of(instruction: &Instruction, family: Family, size: u8, part: usize) -> Option<Self> {
        let operand = instruction
            .register_operand(0)
            .filter(|one| one.is_per_lane())?;
        let words = u16::from(size.div_ceil(4));
        let skipped = part as u16 * words;
        if operand.count < skipped + words {
            return None;
        }
        let mut transposed_bits = None;
        if instruction.has(Trait::Transposes) {
            let bits = instruction.opcode.source_element?.bits();
            // The other forms spread their elements in other ways.
            if instruction.class != Class::Lds || size != 8 || bits < 8 {
                return None;
            }
            transposed_bits = Some(bits.into());
        }
        let field = match (
            instruction.has(Trait::HalfRegister),
            instruction.has(Trait::HighHalf),
        ) {
            (false, _) => u32::MAX,
            (true, false) => 0xffff,
            (true, true) => 0xffff << 16,
        };
        let is_signed = matches!(instruction.opcode.element, Some(Element::Signed(_)));
        let extension = Extension {
            signed_bits: is_signed.then_some(8 * u32::from(size)),
            field,
            kept: if family.has(Feature::HalfLoadsClear) {
                0
            } else {
                !field
            },
        };
        Some(Self {
            registers: (skipped..skipped + words)
                .map(|word| operand.nth(word))
                .collect(),
            first: operand.nth(skipped).number(),
            words: words.into(),
            extension: (size < 4).then_some(extension),
            transposed_bits,
        })
    }

    /// `target` must be in one of its registers. Each lane loads `size` bytes.
    pub fn loaded_into(&self, target: RegisterByte, part: usize, size: usize) -> Loaded {
        let mut lane = target.lane;
        let mut byte = 4 * (target.register.number() - self.first) + target.byte;
        if let Some(extension) = self.extension {
            if extension.kept >> (8 * byte) & 1 == 1 {
                return Loaded::Nothing;
            }
            byte = byte.wrapping_sub(extension.field.trailing_zeros() as usize / 8);
        }
        if byte >= size {
            return Loaded::Extension;
        }
        if let Some(bits) = self.transposed_bits {
            (lane, byte) = before_transposing(lane, byte, bits / 8);
        }
        Loaded::Byte { part, lane, byte }
    }

    pub fn write(&self, file: &mut RegisterFile, data: &Data, lanes: u64) {
        match self.transposed_bits {
            Some(bits) => self.write_plain(file, &transposed(data, bits / 8), lanes),
            None => self.write_plain(file, data, lanes),
        }
    }

    fn write_plain(&self, file: &mut RegisterFile, data: &Data, lanes: u64) {
        vectorized(
            #[inline(always)]
            || {
                let mut words = [[0; LANES]; 4];
                for lane in 0..LANES {
                    for word in 0..4 {
                        let (bytes, _) = data[lane].as_chunks();
                        words[word][lane] = u32::from_le_bytes(bytes[word]);
                    }
                }
                if let Some(extension) = self.extension {
                    for (word, old) in words[0].iter_mut().zip(file.vector(self.first)) {
                        *word = extension.apply(*word, *old);
                    }
                }
                for (word, values) in words.iter().take(self.words).enumerate() {
                    blend(file.vector_mut(self.first + word), values, lanes);
                }
            },
        );
    }
}

impl Extension {
    #[inline(always)]
    fn apply(self, loaded: u32, old: u32) -> u32 {
        let value = match self.signed_bits {
            Some(bits) => (sign_extend(loaded.into(), bits) as u64 & low_bits(32)) as u32,
            None => loaded,
        };
        value << self.field.trailing_zeros() & self.field | old & self.kept
    }
}

/// Returns the lane that reads a byte, and the byte's place there. The 16 lanes of a row read a
/// matrix with 16 columns, row by row, and each gets one column.
fn before_transposing(lane: usize, byte: usize, element_size: usize) -> (usize, usize) {
    let position = 16 * (byte / element_size) + lane % 16;
    let offset = position * element_size + byte % element_size;
    (lane - lane % 16 + offset / 8, offset % 8)
}

fn transposed(data: &Data, element_size: usize) -> Data {
    let mut result = [[0; 16]; LANES];
    for (lane, bytes) in result.iter_mut().enumerate() {
        for (byte, value) in bytes[..8].iter_mut().enumerate() {
            let (from_lane, from_byte) = before_transposing(lane, byte, element_size);
            *value = data[from_lane][from_byte];
        }
    }
    result
}
