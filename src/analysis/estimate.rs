//! The cycles of one trip of a loop, for a wave that has its SIMD to itself. docs/analysis.md
//! states the model.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::Spot;
use super::loops::Unit;
use crate::isa::occupancy::{Capacity, Demand};
use crate::isa::{Class, Counter, Family, Feature, Instruction, RegisterSet, Target};
use crate::program::Code;
use crate::schedule::timing;

/// This many trips fill the queues before the one that is measured.
const WARM_UP_TRIPS: usize = 2;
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
}

/// One instruction's place in the trip.
#[derive(Debug, Serialize)]
pub struct Slot {
    #[serde(flatten)]
    pub spot: Spot,
    pub text: String,
    pub unit: Unit,
    /// It issues in this cycle, after its stall.
    pub cycle: u32,
    /// Its unit is then busy for this many cycles.
    pub busy: u32,
    pub stall: u32,
    pub cause: Option<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub cycles: u32,
    /// The matrix instructions alone take this long, which no schedule can beat.
    pub matrix_cycles: u32,
    pub timeline: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub struct Machine {
    family: Family,
    wave_size: u32,
    /// This many SIMDs share LDS and the way to memory.
    sharers: u32,
}

impl Machine {
    pub fn of(target: &Target, demand: &Demand) -> Option<Self> {
        let sharers = Capacity::of(target, demand)?.sharers(demand);
        Some(Self {
            family: target.family(),
            wave_size: demand.wave_size,
            sharers,
        })
    }

    /// `trip` holds the indices of the instructions, in the order in which they run.
    pub fn estimate(self, code: &Code<'_>, trip: &[usize]) -> Estimate {
        let mut wave = Wave::new(self);
        for _ in 0..WARM_UP_TRIPS {
            wave.run(code, trip);
        }
        let start = wave.now;
        let issues = wave.run(code, trip);

        let mut timeline = Vec::new();
        let mut matrix_cycles = 0;
        for (&index, issue) in trip.iter().zip(issues) {
            let instruction = &code.program[index];
            matrix_cycles += timing::matrix_cycles(instruction, self.family);
            timeline.push(Slot {
                spot: Spot::of(code, index),
                text: instruction.text.clone(),
                unit: Unit::of(instruction.class),
                cycle: issue.cycle - start,
                busy: issue.busy,
                stall: issue.stall,
                cause: issue.cause,
            });
        }
        let cycles = (wave.now - start).max(matrix_cycles).max(1);
        Estimate {
            cycles,
            matrix_cycles,
            timeline,
        }
    }
}

/// The fields mean what those of [`Slot`] do.
struct Issue {
    cycle: u32,
    busy: u32,
    stall: u32,
    cause: Option<Cause>,
}

/// Something that keeps an instruction from issuing before `until`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hold {
    until: u32,
    cause: Cause,
}

/// A result that is not there yet.
struct InFlight {
    registers: RegisterSet,
    ready: u32,
    is_from_matrix_unit: bool,
}

/// All times are in cycles since the first trip began.
struct Wave {
    machine: Machine,
    now: u32,
    matrix_unit_free: u32,
    lds_free: u32,
    memory_free: u32,
    results: Vec<InFlight>,
    /// The outstanding accesses of each counter return at these times, oldest first.
    queues: BTreeMap<Counter, VecDeque<u32>>,
}

impl Wave {
    fn new(machine: Machine) -> Self {
        Self {
            machine,
            now: 0,
            matrix_unit_free: 0,
            lds_free: 0,
            memory_free: 0,
            results: Vec::new(),
            queues: BTreeMap::new(),
        }
    }

    fn run(&mut self, code: &Code<'_>, trip: &[usize]) -> Vec<Issue> {
        let mut issues = Vec::with_capacity(trip.len());
        for (step, &index) in trip.iter().enumerate() {
            let instruction = &code.program[index];
            let hold = self
                .longest_hold(instruction)
                .filter(|hold| hold.until > self.now);
            let stall = hold.map_or(0, |hold| hold.until - self.now);
            self.now += stall;
            let cycle = self.now;
            let busy = self.issue(instruction);
            issues.push(Issue {
                cycle,
                busy,
                stall,
                cause: hold.map(|hold| hold.cause),
            });
            if trip.get(step + 1) != Some(&(index + 1)) {
                self.now += timing::TAKEN_BRANCH;
            }
        }
        issues
    }

    fn longest_hold(&self, instruction: &Instruction) -> Option<Hold> {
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
            let with_room = counter.limit(self.machine.family) - 1;
            longest = longest.max(self.until_drained(counter, with_room));
        }
        if is_matrix {
            let unit = Hold {
                until: self.matrix_unit_free,
                cause: Cause::MatrixUnit,
            };
            longest = longest.max(Some(unit));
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

    /// Issues an instruction now, and returns for how long its unit is busy.
    fn issue(&mut self, instruction: &Instruction) -> u32 {
        let family = self.machine.family;
        let start = self.now;
        let mut busy = timing::issue_cycles(instruction, family, self.machine.wave_size);
        self.now += busy;

        self.results.retain(|result| result.ready > start);
        let latency = timing::result_latency(instruction, family);
        if latency > 0 && instruction.is_valu() {
            self.results.push(InFlight {
                registers: instruction.writes,
                ready: start + latency,
                is_from_matrix_unit: instruction.class == Class::Matrix,
            });
        }
        if instruction.class == Class::Matrix {
            busy = timing::matrix_cycles(instruction, family);
            self.matrix_unit_free = start + busy;
            // WMMA instructions run in the VALU, so nothing issues beside them.
            if family.has(Feature::Wmma) {
                self.now = self.matrix_unit_free;
            }
        }

        let mut sent = start;
        if instruction.bytes_per_lane() > 0 {
            busy = self.transfer_cycles(instruction);
            let port_free = if instruction.class == Class::Lds {
                &mut self.lds_free
            } else {
                &mut self.memory_free
            };
            sent = start.max(*port_free) + busy;
            *port_free = sent;
        }
        for &(counter, _) in &instruction.counts {
            self.enqueue(counter, sent + timing::access_latency(instruction.class));
        }
        busy
    }

    fn transfer_cycles(&self, access: &Instruction) -> u32 {
        let Machine {
            family,
            wave_size,
            sharers,
        } = self.machine;
        let bytes_per_cycle = match access.class {
            Class::Lds => timing::lds_bytes_per_cycle(family),
            _ => timing::MEMORY_BYTES_PER_CYCLE,
        };
        let bytes_per_lane = (access.bytes_per_lane() as u32).max(MIN_BYTES_PER_LANE);
        (bytes_per_lane * wave_size * sharers).div_ceil(bytes_per_cycle)
    }

    /// An access is counted as done no sooner than the one before it.
    fn enqueue(&mut self, counter: Counter, returns: u32) {
        let queue = self.queues.entry(counter).or_default();
        let previous = queue.back().copied().unwrap_or(0);
        queue.push_back(returns.max(previous));
        if queue.len() > MAX_OUTSTANDING {
            queue.pop_front();
        }
    }
}
