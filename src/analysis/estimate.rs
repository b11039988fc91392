//! The cycles of one trip of a loop, for a wave that has its SIMD to itself. docs/analysis.md states the model.

use std::collections::VecDeque;

use serde::Serialize;

use super::Spot;
use super::loops::Unit;
use crate::isa::occupancy::{Capacity, Demand};
use crate::isa::{Class, Counter, Family, Instruction, RegisterSet, Target};
use crate::program::Code;

const LDS_LATENCY: u32 = 64;
const MEMORY_LATENCY: u32 = 500;
const SCALAR_LATENCY: u32 = 40;
const LDS_BYTES_PER_CYCLE: u32 = 128;
const MEMORY_BYTES_PER_CYCLE: u32 = 64;
const TAKEN_BRANCH: u32 = 16;
const RDNA_VALU_LATENCY: u32 = 5;
/// Trips that fill the queues before those that are measured.
const WARM_UP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    MatrixUnit,
    Result,
    Lds,
    Memory,
}

#[derive(Debug, Serialize)]
pub struct Slot {
    #[serde(flatten)]
    pub spot: Spot,
    pub text: String,
    pub unit: Unit,
    /// When it issues, after its stall.
    pub cycle: u32,
    /// For how long its unit is then busy.
    pub busy: u32,
    pub stall: u32,
    pub cause: Option<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub cycles: u32,
    /// What the matrix instructions alone take, which no schedule can beat.
    pub matrix_cycles: u32,
    pub timeline: Vec<Slot>,
}

pub struct Machine {
    family: Family,
    lanes: u32,
    sharers: u32,
    lds_bytes_per_cycle: u32,
}

#[derive(Default)]
struct State {
    now: u32,
    matrix_free: u32,
    /// When LDS and the way to memory can take the next access.
    port_free: [u32; 2],
    /// Results that are not there yet, with when they will be and whether the matrix unit makes them.
    results: Vec<(RegisterSet, u32, bool)>,
    /// For each counter, when each outstanding access returns.
    queues: [VecDeque<u32>; 7],
}

impl State {
    /// When no more than `count` are outstanding.
    fn drained(&self, counter: Counter, count: u8) -> (u32, Cause) {
        let queue = &self.queues[counter as usize];
        let time = queue.iter().rev().nth(count.into()).copied().unwrap_or(0);
        (
            time,
            if counter == Counter::Ds {
                Cause::Lds
            } else {
                Cause::Memory
            },
        )
    }
}

impl Machine {
    pub fn of(target: &Target, demand: &Demand) -> Option<Self> {
        let (family, sharers) = (
            target.family(),
            Capacity::of(target, demand)?.sharers(demand),
        );
        let lds_bytes_per_cycle =
            LDS_BYTES_PER_CYCLE * if family == Family::Gfx950 { 2 } else { 1 };
        Some(Self {
            family,
            lanes: demand.wave_size,
            sharers,
            lds_bytes_per_cycle,
        })
    }

    fn is_rdna(&self) -> bool {
        self.family >= Family::Gfx10
    }

    fn issue_cycles(&self, instruction: &Instruction) -> u32 {
        let least = instruction.least_cycles(self.family);
        match instruction.class {
            _ if instruction.is(&["s_delay_alu"]) => 0,
            Class::Transcendental if !self.is_rdna() => 4 * least,
            Class::Valu | Class::Transcendental if self.is_rdna() => self.lanes / 32,
            _ => least,
        }
    }

    fn matrix_cycles(&self, instruction: &Instruction) -> u32 {
        let Some(matrix) = &instruction.matrix else {
            return 0;
        };
        let doublings = match matrix.input.as_str() {
            _ if !self.is_rdna() => 0,
            "f16" | "bf16" => u32::from(self.family == Family::Gfx12),
            input => u32::from(input == "iu4") + 2 * u32::from(self.family == Family::Gfx12),
        };
        (4 * u32::from(matrix.passes)) >> doublings
    }

    /// The earliest cycle at which it can issue, and why not sooner.
    fn ready(&self, state: &State, instruction: &Instruction) -> (u32, Cause) {
        let is_matrix = instruction.class == Class::Matrix;
        let factors: RegisterSet = instruction.source_operands().take(2).collect();
        // An accumulator goes from one matrix instruction straight into the next.
        let needed = |by_matrix: bool| {
            if by_matrix && is_matrix {
                &factors
            } else {
                &instruction.reads
            }
        };
        let results = state
            .results
            .iter()
            .filter(|(written, _, by_matrix)| written.intersects(needed(*by_matrix)));
        let waits = instruction
            .waits
            .iter()
            .map(|&(counter, count)| state.drained(counter, count));
        let room = instruction
            .counts
            .iter()
            .map(|&(counter, _)| state.drained(counter, counter.limit(self.family) - 1));
        let unit = is_matrix.then_some((state.matrix_free, Cause::MatrixUnit));
        results
            .map(|&(_, time, _)| (time, Cause::Result))
            .chain(waits)
            .chain(room)
            .chain(unit)
            .max()
            .unwrap_or((0, Cause::Result))
    }

    /// Issues it now, and returns for how long its unit is busy.
    fn issue(&self, state: &mut State, instruction: &Instruction) -> u32 {
        let (start, mut busy) = (state.now, self.issue_cycles(instruction));
        state.now += busy;
        state.results.retain(|&(_, time, _)| time > start);
        match instruction.class {
            Class::Matrix => {
                busy = self.matrix_cycles(instruction);
                state.matrix_free = start + busy;
                state.results.push((
                    instruction.writes,
                    start + busy + if self.is_rdna() { 0 } else { 12 },
                    true,
                ));
                // RDNA's matrix instructions run in the VALU.
                state.now = if self.is_rdna() {
                    state.matrix_free
                } else {
                    state.now
                };
            }
            Class::Valu if self.is_rdna() => {
                state
                    .results
                    .push((instruction.writes, start + RDNA_VALU_LATENCY, false))
            }
            Class::Transcendental if self.is_rdna() => {
                state
                    .results
                    .push((instruction.writes, start + 2 * RDNA_VALU_LATENCY, false))
            }
            _ => {}
        }
        let (port, rate, latency) = match instruction.class {
            Class::Lds => (0, self.lds_bytes_per_cycle, LDS_LATENCY),
            Class::VectorMemory | Class::Flat => (1, MEMORY_BYTES_PER_CYCLE, MEMORY_LATENCY),
            _ => (1, MEMORY_BYTES_PER_CYCLE, SCALAR_LATENCY),
        };
        let mut done = start + latency;
        if let bytes @ 1.. = instruction.bytes_per_lane() as u32 {
            busy = (bytes.max(4) * self.lanes * self.sharers).div_ceil(rate);
            state.port_free[port] = state.port_free[port].max(start) + busy;
            done = state.port_free[port] + latency;
        }
        for &(counter, _) in &instruction.counts {
            let queue = &mut state.queues[counter as usize];
            queue.push_back(done.max(queue.back().copied().unwrap_or(0)));
            queue.drain(..queue.len().saturating_sub(64));
        }
        busy
    }

    pub fn estimate(&self, code: &Code<'_>, trip: &[usize]) -> Estimate {
        let (mut state, mut timeline, mut start) = (State::default(), Vec::new(), 0);
        for round in 0..=WARM_UP {
            start = state.now;
            for (step, &index) in trip.iter().enumerate() {
                let instruction = &code.program[index];
                let (ready, cause) = self.ready(&state, instruction);
                let stall = ready.saturating_sub(state.now);
                state.now += stall;
                let (cycle, busy) = (state.now - start, self.issue(&mut state, instruction));
                if trip.get(step + 1) != Some(&(index + 1)) {
                    state.now += TAKEN_BRANCH;
                }
                if round == WARM_UP {
                    let (spot, text, unit) = (
                        Spot::of(code, index),
                        instruction.text.clone(),
                        Unit::of(instruction.class),
                    );
                    timeline.push(Slot {
                        spot,
                        text,
                        unit,
                        cycle,
                        busy,
                        stall,
                        cause: (stall > 0).then_some(cause),
                    });
                }
            }
        }
        let matrix_cycles = trip
            .iter()
            .map(|&index| self.matrix_cycles(&code.program[index]))
            .sum();
        Estimate {
            cycles: (state.now - start).max(matrix_cycles).max(1),
            matrix_cycles,
            timeline,
        }
    }
}
