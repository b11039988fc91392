//! A short way for the commonest vector instructions: those that take and give whole words, with no
//! modifiers. It calls the same functions as the long way, without widening the values in memory.

use super::destination::{Destination, Slot};
use super::function::{Function, MAX_SOURCES};
use super::source::{Place, Source};
use super::{Assignment, Field};
use crate::emulator::numbers::Number;
use crate::emulator::registers::{LANES, Lanes, RegisterFile, blend};
use crate::emulator::simd::vectorized;
use crate::isa::Registers;

/// A packed instruction has two assignments, and so has an addition with a carry.
const MAX_ASSIGNMENTS: usize = 2;

/// The numbers are those of registers.
#[derive(Clone, Copy)]
enum Word {
    Unused,
    Vector(u16),
    Scalar(u16),
    Constant(u32),
    LaneBit(u16),
}

#[derive(Clone, Copy)]
enum Target {
    Vector(u16),
    LaneMask(u16),
}

struct WordAssignment {
    function: Function,
    sources: [Word; MAX_SOURCES],
    /// These sources are integers with a sign.
    are_signed: [bool; MAX_SOURCES],
    target: Target,
}

pub struct WordAlu {
    assignments: [Option<WordAssignment>; MAX_ASSIGNMENTS],
    pub has_floats: bool,
}

#[repr(align(64))]
pub struct WordBuffers {
    sources: [Lanes; MAX_SOURCES],
    results: [Lanes; MAX_ASSIGNMENTS],
}

impl Default for WordBuffers {
    fn default() -> Self {
        Self {
            sources: [[0; LANES]; _],
            results: [[0; LANES]; _],
        }
    }
}

fn is_whole_word(field: Field, number: Number) -> bool {
    field.low_bit == 0 && field.bits == 32 && number.bits() == 32
}

impl Word {
    fn of(source: &Source) -> Option<Self> {
        if source.has_modifiers() || source.lane_map.is_some() || source.number.bits() != 32 {
            return None;
        }
        match source.place {
            Place::Constant(bits) => Some(Self::Constant(bits as u32)),
            Place::LaneBit(register) => Some(Self::LaneBit(register as u16)),
            Place::Field(field) if !is_whole_word(field, source.number) => None,
            Place::Field(field) if field.register < Registers::FIRST_PER_LANE => {
                Some(Self::Scalar(field.register as u16))
            }
            Place::Field(field) => Some(Self::Vector(field.register as u16)),
            Place::LaneNumber | Place::IsEmpty(_) => None,
        }
    }
}

impl WordAssignment {
    fn of(assignment: &Assignment) -> Option<Self> {
        let function = &assignment.function;
        let signature = function.signature();
        let is_plain = |slot: &Slot| {
            is_whole_word(slot.field, slot.number)
                && !slot.has_modifiers()
                && !slot.rounds_toward_zero
                && slot.number.is_float() == signature.gives_float
        };
        let target = match &assignment.destination {
            Destination::Value(slot) if is_plain(slot) => {
                Target::Vector(slot.field.register as u16)
            }
            Destination::LaneMask(register) => Target::LaneMask(*register as u16),
            _ => return None,
        };
        let mut sources = [Word::Unused; MAX_SOURCES];
        let mut are_signed = [false; MAX_SOURCES];
        for (index, source) in assignment.sources.iter().enumerate().take(MAX_SOURCES) {
            if source.number.is_float() != signature.takes_float[index] {
                return None;
            }
            sources[index] = Word::of(source)?;
            are_signed[index] = source.number.is_signed();
        }
        Some(Self {
            function: function.clone(),
            sources,
            are_signed,
            target,
        })
    }

    #[inline(always)]
    fn compute(&self, file: &RegisterFile, spread: &mut [Lanes; MAX_SOURCES], results: &mut Lanes) {
        for (source, lanes) in self.sources.iter().zip(spread.iter_mut()) {
            match *source {
                Word::Unused | Word::Vector(_) => {}
                Word::Scalar(register) => lanes.fill(file.scalars[usize::from(register)]),
                Word::Constant(word) => lanes.fill(word),
                Word::LaneBit(register) => {
                    let mask = file.mask(register.into());
                    for (half, lanes) in lanes.chunks_mut(32).enumerate() {
                        for (bit, lane) in lanes.iter_mut().enumerate() {
                            *lane = (mask >> (32 * half)) as u32 >> bit & 1;
                        }
                    }
                }
            }
        }
        let sources = std::array::from_fn(
            #[inline(always)]
            |index| match self.sources[index] {
                Word::Vector(register) => file.vector(register.into()),
                _ => &spread[index],
            },
        );
        self.function.of_words(sources, self.are_signed, results);
    }
}

impl WordAlu {
    pub(super) fn of(assignments: &[Assignment]) -> Option<Self> {
        let has_floats = assignments.iter().any(|assignment| {
            let signature = assignment.function.signature();
            signature.gives_float || signature.takes_float.contains(&true)
        });
        let assignments = match assignments {
            [only] => [Some(WordAssignment::of(only)?), None],
            [first, second] => [
                Some(WordAssignment::of(first)?),
                Some(WordAssignment::of(second)?),
            ],
            _ => return None,
        };
        Some(Self {
            assignments,
            has_floats,
        })
    }

    /// If it has floats, the mode must keep their denormals.
    pub fn run(&self, file: &mut RegisterFile, buffers: &mut WordBuffers) {
        vectorized(
            #[inline(always)]
            || {
                let exec = file.exec();
                for (assignment, results) in
                    self.assignments.iter().flatten().zip(&mut buffers.results)
                {
                    assignment.compute(file, &mut buffers.sources, results);
                }
                for (assignment, results) in self.assignments.iter().flatten().zip(&buffers.results)
                {
                    match assignment.target {
                        Target::Vector(register) => {
                            blend(file.vector_mut(register.into()), results, exec)
                        }
                        Target::LaneMask(register) => {
                            file.set_mask(register.into(), mask_of(results) & exec)
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn mask_of(words: &Lanes) -> u64 {
    let mut halves = [0_u32; 2];
    for (half, words) in halves.iter_mut().zip(words.chunks(32)) {
        for (bit, &word) in words.iter().enumerate() {
            *half |= u32::from(word != 0) << bit;
        }
    }
    u64::from(halves[0]) | u64::from(halves[1]) << 32
}
