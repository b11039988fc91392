//! The model of one wave's way through a SIMD: what an instruction waits for, and what it keeps
//! busy. All times are in cycles.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use crate::isa::{Class, Counter, Family, Feature, Instruction, RegisterSet};
use crate::schedule::timing;

/// No counter holds more accesses than this.
const MAX_OUTSTANDING: usize = 64;
/// A narrower access takes as long as one of this many bytes for each lane.
const MIN_BYTES_PER_LANE: u32 = 4;

/// What an instruction waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    MatrixUnit,
    Result,
    Lds,
    Memory,
    /// Another wave of the same SIMD is using the VALU.
    OtherWave,
    Barrier,
}

impl Cause {
    /// Names what a stall is for. Waiting for a unit that is at work loses nothing, and is no stall.
    pub fn stalls_for(self) -> Option<&'static str> {
        match self {
            Self::MatrixUnit | Self::OtherWave => None,
            Self::Result => Some("a result"),
            Self::Lds => Some("LDS"),
            Self::Memory => Some("memory"),
            Self::Barrier => Some("the other waves"),
        }
    }
}

/// Something that keeps an instruction from issuing before `until`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    pub until: u64,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub struct Issue {
    /// It issues in this cycle, after its stall.
    pub cycle: u64,
    /// Its unit is then busy for this many cycles.
    pub busy: u64,
    pub stall: u64,
    pub cause: Option<Cause>,
}

/// When the units of one SIMD are free.
#[derive(Clone, Default)]
pub struct Simd {
    matrix_unit_free: u64,
    valu_free: u64,
}

impl Simd {
    pub fn hold(&self, instruction: &Instruction) -> Option<Hold> {
        if !instruction.is_valu() {
            return None;
        }
        if instruction.class == Class::Matrix && self.matrix_unit_free >= self.valu_free {
            return Some(Hold {
                until: self.matrix_unit_free,
                cause: Cause::MatrixUnit,
            });
        }
        Some(Hold {
            until: self.valu_free,
            cause: Cause::OtherWave,
        })
    }
}

/// When the ways to LDS and to memory are free, which the SIMDs of a compute unit share.
#[derive(Default)]
pub struct Ports {
    lds_free: u64,
    memory_free: u64,
}

/// A result that is not there yet.
struct InFlight {
    registers: RegisterSet,
    ready: u64,
    is_from_matrix_unit: bool,
}

pub struct Wave {
    family: Family,
    wave_size: u32,
    pub now: u64,
    results: Vec<InFlight>,
    /// The outstanding accesses of each counter return at these times, oldest first.
    queues: BTreeMap<Counter, VecDeque<u64>>,
}

impl Wave {
    pub fn new(family: Family, wave_size: u32) -> Self {
        Self {
            family,
            wave_size,
            now: 0,
            results: Vec::new(),
            queues: BTreeMap::new(),
        }
    }

    /// Finds the longest wait for one of the wave's own results or accesses.
    pub fn own_hold(&self, instruction: &Instruction) -> Option<Hold> {
        let is_matrix = instruction.class == Class::Matrix;
        let factors: RegisterSet = instruction.source_operands().take(2).collect();
        let mut longest = None;
        for result in &self.results {
            // An accumulator goes from one matrix instruction straight into the next.
            let needed = if is_matrix && result.is_from_matrix_unit {
                &factors
            } else {
                &instruction.reads
            };
            if result.registers.intersects(needed) {
                longest = longest.max(Some(Hold {
                    until: result.ready,
                    cause: Cause::Result,
                }));
            }
        }
        for &(counter, count) in &instruction.waits {
            longest = longest.max(self.until_drained(counter, count));
        }
        for &(counter, _) in &instruction.counts {
            let with_room = counter.limit(self.family) - 1;
            longest = longest.max(self.until_drained(counter, with_room));
        }
        longest
    }

    /// Holds until no more than `count` accesses are outstanding.
    fn until_drained(&self, counter: Counter, count: u8) -> Option<Hold> {
        let until = *self.queues.get(&counter)?.iter().nth_back(count.into())?;
        let cause = if counter == Counter::Ds {
            Cause::Lds
        } else {
            Cause::Memory
        };
        Some(Hold { until, cause })
    }

    /// The cycles that an access has its port for, if all lanes take part and none is in another's
    /// way. `sharers` waves make the same access.
    pub fn ideal_transfer(&self, access: &Instruction, sharers: u32) -> u64 {
        let bytes_per_cycle = match access.class {
            Class::Lds => timing::lds_bytes_per_cycle(self.family),
            _ => timing::MEMORY_BYTES_PER_CYCLE,
        };
        let bytes_per_lane = (access.bytes_per_lane() as u32).max(MIN_BYTES_PER_LANE);
        let bytes = bytes_per_lane * self.wave_size * sharers;
        bytes.div_ceil(bytes_per_cycle).into()
    }

    /// Issues an instruction once `hold` is over. An access has its port for `transfer` cycles.
    pub fn issue(
        &mut self,
        instruction: &Instruction,
        hold: Option<Hold>,
        transfer: u64,
        simd: &mut Simd,
        ports: &mut Ports,
    ) -> Issue {
        let hold = hold.filter(|hold| hold.until > self.now);
        let stall = hold.map_or(0, |hold| hold.until - self.now);
        let start = self.now + stall;
        let mut busy = timing::issue_cycles(instruction, self.family, self.wave_size).into();
        self.now = start + busy;

        self.results.retain(|result| result.ready > start);
        if instruction.class == Class::Matrix {
            busy = timing::matrix_cycles(instruction, self.family).into();
            simd.matrix_unit_free = start + busy;
            // WMMA instructions run in the VALU, so nothing issues beside them.
            if self.family.has(Feature::Wmma) {
                self.now = simd.matrix_unit_free;
            }
        }
        if instruction.is_valu() {
            simd.valu_free = self.now;
            self.add_result(instruction, start);
        }

        let mut sent = start;
        if instruction.bytes_per_lane() > 0 {
            busy = transfer;
            let port_free = if instruction.class == Class::Lds {
                &mut ports.lds_free
            } else {
                &mut ports.memory_free
            };
            sent = start.max(*port_free) + busy;
            *port_free = sent;
        }
        let returns = sent + u64::from(timing::access_latency(instruction.class));
        for &(counter, _) in &instruction.counts {
            self.enqueue(counter, returns);
        }
        Issue {
            cycle: start,
            busy,
            stall,
            cause: hold.map(|hold| hold.cause),
        }
    }

    pub fn take_branch(&mut self) {
        self.now += u64::from(timing::TAKEN_BRANCH);
    }

    fn add_result(&mut self, instruction: &Instruction, start: u64) {
        let latency = timing::result_latency(instruction, self.family);
        if latency > 0 {
            self.results.push(InFlight {
                registers: instruction.writes,
                ready: start + u64::from(latency),
                is_from_matrix_unit: instruction.class == Class::Matrix,
            });
        }
    }

    /// An access is counted as done no sooner than the one before it.
    fn enqueue(&mut self, counter: Counter, returns: u64) {
        let queue = self.queues.entry(counter).or_default();
        let previous = queue.back().copied().unwrap_or(0);
        queue.push_back(returns.max(previous));
        if queue.len() > MAX_OUTSTANDING {
            queue.pop_front();
        }
    }
}
