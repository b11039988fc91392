//! The scalar and the vector ALU.
//!
//! An instruction becomes a few [`Assignment`]s, each of which gives one function of its sources to
//! one destination. A packed instruction has one for each half, a dual-issue pair one for each
//! side, and an addition one for its sum and one for its carry. A function sees integers extended
//! to 64 bits and floats as f64, so that one of them serves every width and both ALUs.

mod conversions;
mod destination;
mod division;
mod dpp;
mod floats;
mod function;
mod integers;
mod operands;
mod scalar;
mod source;
mod vector;
mod words;

pub use floats::{maximum, minimum};
pub use operands::{bit_of, scalar_source};
pub use source::Source;

use super::numbers::Number;
use super::registers::{LANES, RegisterFile};
use crate::isa::{Class, Family, Instruction};
use destination::Destination;
use function::{Function, MAX_SOURCES};
use words::{WordAlu, WordBuffers};

/// One value in each lane: an extended integer, or the bits of an f64.
type Values = [u64; LANES];

/// No scalar instruction has more results than its destination, EXEC and SCC.
const MAX_SCALAR_ASSIGNMENTS: usize = 3;

struct Assignment {
    destination: Destination,
    function: Function,
    sources: Vec<Source>,
}

pub struct Alu {
    assignments: Vec<Assignment>,
    is_scalar: bool,
    short_way: Option<WordAlu>,
}

/// The room that a vector instruction works in.
pub struct AluBuffers {
    sources: [Values; MAX_SOURCES],
    results: Vec<Computed>,
    words: WordBuffers,
}

struct Computed {
    values: Values,
    /// These lanes are to be written.
    lanes: u64,
}

impl Default for AluBuffers {
    fn default() -> Self {
        Self {
            sources: [[0; LANES]; _],
            results: Vec::new(),
            words: WordBuffers::default(),
        }
    }
}

impl Alu {
    /// Returns nothing for an instruction that is not implemented.
    pub fn of(instruction: &Instruction, family: Family, wave_size: u32) -> Option<Self> {
        let assignments = match &instruction.halves {
            Some(halves) => {
                let mut both = vector::assignments(&halves[0], family)?;
                both.extend(vector::assignments(&halves[1], family)?);
                both
            }
            None if instruction.class == Class::Salu => {
                scalar::assignments(instruction, family, wave_size)?
            }
            None => vector::assignments(instruction, family)?,
        };
        // A few instructions of the vector ALU, such as `v_s_rcp_f32`, work on SGPRs alone.
        let is_scalar = instruction.class == Class::Salu
            || assignments
                .iter()
                .any(|one| one.destination.is_scalar_value());
        let short_way = if is_scalar {
            None
        } else {
            WordAlu::of(&assignments)
        };
        Some(Self {
            assignments,
            is_scalar,
            short_way,
        })
    }

    pub fn writes_whole_words(&self) -> bool {
        self.short_way.is_some()
    }

    /// All sources are read before any destination is written.
    pub fn run(&self, file: &mut RegisterFile, buffers: &mut AluBuffers) {
        let flushes =
            file.mode.flushes_sources(Number::Single) || file.mode.flushes_results(Number::Single);
        if let Some(short_way) = &self.short_way
            && !(flushes && short_way.has_floats)
        {
            short_way.run(file, &mut buffers.words);
        } else if self.is_scalar {
            self.run_scalar(file);
        } else {
            self.run_vector(file, buffers);
        }
    }

    fn run_scalar(&self, file: &mut RegisterFile) {
        let mut results = [0; MAX_SCALAR_ASSIGNMENTS];
        for (result, assignment) in results.iter_mut().zip(&self.assignments) {
            let mut values = [0; MAX_SOURCES];
            for (value, source) in values.iter_mut().zip(&assignment.sources) {
                *value = source.read_scalar(file);
            }
            *result = assignment.function.of_one(values);
        }
        for (result, assignment) in results.into_iter().zip(&self.assignments) {
            assignment.destination.write_scalar(file, result);
        }
    }

    fn run_vector(&self, file: &mut RegisterFile, buffers: &mut AluBuffers) {
        while buffers.results.len() < self.assignments.len() {
            buffers.results.push(Computed {
                values: [0; LANES],
                lanes: 0,
            });
        }
        for (result, assignment) in buffers.results.iter_mut().zip(&self.assignments) {
            result.lanes = file.exec();
            for (values, source) in buffers.sources.iter_mut().zip(&assignment.sources) {
                result.lanes &= source.read_lanes(file, values);
            }
            assignment
                .function
                .of_each(&buffers.sources, &mut result.values);
        }
        for (result, assignment) in buffers.results.iter_mut().zip(&self.assignments) {
            assignment
                .destination
                .write_lanes(file, &mut result.values, result.lanes);
        }
    }
}

/// Some consecutive bits of a register, which may go on in the next one.
#[derive(Clone, Copy, Debug)]
struct Field {
    register: usize,
    low_bit: u32,
    bits: u32,
}

impl Field {
    /// `offset` counts bits from the start of `register`, and may reach into later ones.
    fn at(register: usize, offset: u32, bits: u32) -> Self {
        Self {
            register: register + offset as usize / 32,
            low_bit: offset % 32,
            bits,
        }
    }

    #[inline(always)]
    fn spans_two_registers(self) -> bool {
        self.low_bit + self.bits > 32
    }
}

/// Changes each lane's value.
#[inline(always)]
fn update_each(values: &mut Values, change: impl Fn(u64) -> u64) {
    for value in values {
        *value = change(*value);
    }
}

/// Makes a denormal zero. `value` has the bits of an f64.
#[inline(always)]
fn flushed(value: u64, smallest_normal: f64) -> u64 {
    if f64::from_bits(value).abs() < smallest_normal {
        value & (1 << 63)
    } else {
        value
    }
}
