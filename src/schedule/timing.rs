//! How many cycles things take. Every figure of the model is here, and docs/analysis.md states it.
//! None was measured on a GPU.

use crate::isa::{Class, Element, Family, Feature, Instruction, Operation, hazards};

/// On gfx9 a wave gets a turn in every fourth cycle, which is one wait state.
pub const WAIT_STATE: u32 = 4;
pub const TAKEN_BRANCH: u32 = 16;
pub const MEMORY_BYTES_PER_CYCLE: u32 = 64;

const MATRIX_PASS: u32 = 4;
/// An MFMA's result can be read this long after its last pass.
const MFMA_WRITE_BACK: u32 = 12;
const LDS_LATENCY: u32 = 64;
const MEMORY_LATENCY: u32 = 500;
const SCALAR_MEMORY_LATENCY: u32 = 40;
const LDS_BYTES_PER_CYCLE: u32 = 128;

/// Returns the fewest cycles before the wave can issue its next instruction.
pub fn least_issue_cycles(instruction: &Instruction, family: Family) -> u32 {
    if family.has(Feature::Wave32) {
        return 1;
    }
    WAIT_STATE * u32::from(hazards::wait_states(instruction))
}

/// Returns the cycles that an instruction usually takes to issue.
pub fn issue_cycles(instruction: &Instruction, family: Family, wave_size: u32) -> u32 {
    if instruction.operation() == Operation::DelayAlu {
        return 0;
    }
    let least = least_issue_cycles(instruction, family);
    match instruction.class {
        Class::Valu | Class::Transcendental if family.has(Feature::Wave32) => wave_size / 32,
        // On gfx9 these run at a quarter of the rate.
        Class::Transcendental => 4 * least,
        _ => least,
    }
}

/// Returns for how long an instruction keeps the matrix unit busy.
pub fn matrix_cycles(instruction: &Instruction, family: Family) -> u32 {
    let Some(matrix) = &instruction.matrix else {
        return 0;
    };
    let mut cycles = MATRIX_PASS * u32::from(matrix.passes);
    if !family.has(Feature::Wmma) {
        return cycles;
    }
    let input_bits = instruction.opcode.source_element.map_or(16, Element::bits);
    if input_bits == 4 {
        cycles /= 2;
    }
    if family.has(Feature::FastWmma) {
        cycles /= if input_bits == 16 { 2 } else { 4 };
    }
    cycles
}

/// Returns the cycles from the issue of an ALU instruction until another can read its result.
pub fn result_latency(instruction: &Instruction, family: Family) -> u32 {
    if !family.has(Feature::Interlocks) {
        // The other results are there by the wave's next turn.
        return match instruction.class {
            Class::Matrix => matrix_cycles(instruction, family) + MFMA_WRITE_BACK,
            _ => 0,
        };
    }
    match instruction.class {
        Class::Matrix => matrix_cycles(instruction, family),
        Class::Transcendental => 10,
        Class::Valu => 5,
        Class::Salu => 2,
        _ => 0,
    }
}

/// Returns the cycles that an access usually takes when nothing competes with it.
pub fn access_latency(class: Class) -> u32 {
    match class {
        Class::Lds => LDS_LATENCY,
        Class::VectorMemory | Class::Flat => MEMORY_LATENCY,
        _ => SCALAR_MEMORY_LATENCY,
    }
}

pub fn lds_bytes_per_cycle(family: Family) -> u32 {
    if family.has(Feature::WideLds) {
        2 * LDS_BYTES_PER_CYCLE
    } else {
        LDS_BYTES_PER_CYCLE
    }
}

/// The least time that a run of instructions takes. It counts that they issue one after another,
/// and that a matrix instruction has to wait for the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    now: u32,
    matrix_unit_free: u32,
}

impl Clock {
    /// Returns the cycles that have passed.
    pub fn now(self) -> u32 {
        self.now
    }

    /// Returns the earliest cycle at which `next` can issue.
    pub fn start_of(self, next: &Instruction) -> u32 {
        if next.matrix.is_some() {
            self.now.max(self.matrix_unit_free)
        } else {
            self.now
        }
    }

    pub fn issue(&mut self, instruction: &Instruction, family: Family) {
        let start = self.start_of(instruction);
        self.now = start.saturating_add(least_issue_cycles(instruction, family));
        if instruction.matrix.is_some() {
            self.matrix_unit_free = start.saturating_add(matrix_cycles(instruction, family));
        }
    }

    /// Returns a clock that is ahead of neither.
    pub fn earlier(self, other: Self) -> Self {
        Self {
            now: self.now.min(other.now),
            matrix_unit_free: self.matrix_unit_free.min(other.matrix_unit_free),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matrix_instructions_are_quicker_with_narrow_inputs_and_on_later_targets() {
        let cases = [
            (
                Family::Gfx90a,
                "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], 0",
                32,
            ),
            (
                Family::Gfx942,
                "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0",
                16,
            ),
            (
                Family::Gfx11,
                "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]",
                32,
            ),
            (
                Family::Gfx11,
                "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:11], v[8:11], v[0:7]",
                32,
            ),
            (
                Family::Gfx11,
                "v_wmma_i32_16x16x16_iu4 v[0:7], v[8:9], v[8:9], v[0:7]",
                16,
            ),
            (
                Family::Gfx12,
                "v_wmma_f32_16x16x16_bf16 v[0:7], v[8:11], v[8:11], v[0:7]",
                16,
            ),
            (
                Family::Gfx12,
                "v_wmma_f32_16x16x16_fp8_bf8 v[0:7], v[8:9], v[8:9], v[0:7]",
                8,
            ),
        ];
        for (family, text, cycles) in cases {
            let instruction = Instruction::new(text, &[], family, 32);
            assert_eq!(matrix_cycles(&instruction, family), cycles, "{text}");
        }
    }

    #[test]
    fn only_a_matrix_instruction_waits_for_the_matrix_unit() {
        let on_gfx942 = |text| Instruction::new(text, &[], Family::Gfx942, 64);
        let product = on_gfx942("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0");
        let nop = on_gfx942("s_nop 2");
        let mut clock = Clock::default();
        clock.issue(&product, Family::Gfx942);
        clock.issue(&nop, Family::Gfx942);
        assert_eq!(clock.start_of(&nop), 4 + 12);
        assert_eq!(clock.start_of(&product), 32);
    }
}
