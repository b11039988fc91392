//! The cycles of one trip of a loop, for a wave that has its SIMD to itself. docs/analysis.md
//! states the model.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::Spot;
use super::loops::Unit;
use super::pipeline::{Cause, Issue, Ports, Simd, Wave};
use super::ties::Ties;
use crate::isa::occupancy::{Capacity, Demand};
use crate::isa::{Class, Family, Target};
use crate::program::Code;
use crate::schedule::timing;

/// This many trips fill the queues before the one that is measured.
const WARM_UP_TRIPS: usize = 2;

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
    /// After it, this many accesses on each of the estimate's counters have not been waited for.
    pub depths: Vec<u8>,
    /// If it is an access, the wait with this index in the timeline is the first to end it.
    pub awaited_by: Option<usize>,
    /// If it is a wait, it ends the accesses with these indices.
    #[serde(skip)]
    pub awaits: Vec<usize>,
    /// Its text in the source says more, since it names a label.
    #[serde(skip)]
    pub is_branch: bool,
}

impl Slot {
    /// Names what it stalls for, if it does.
    pub fn stalls_for(&self) -> Option<&'static str> {
        self.cause?.stalls_for()
    }
}

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub cycles: u32,
    /// The matrix instructions alone take this long, which no schedule can beat.
    pub matrix_cycles: u32,
    /// These are the names of the counters that the loop raises.
    pub counters: Vec<&'static str>,
    pub timeline: Vec<Slot>,
    /// Each line has the indices of its slots here.
    #[serde(skip)]
    slots_by_line: BTreeMap<usize, Range<usize>>,
}

impl Estimate {
    /// The last slot comes before the first, in the trip before.
    pub fn slot_before(&self, slot: &Slot) -> &Slot {
        let position = self.timeline.element_offset(slot).unwrap_or(0);
        &self.timeline[(position + self.timeline.len() - 1) % self.timeline.len()]
    }

    pub fn slots_on(&self, line: usize) -> &[Slot] {
        let slots = self.slots_by_line.get(&line);
        slots.map_or(&[], |slots| &self.timeline[slots.clone()])
    }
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
        let mut lone = LoneWave {
            wave: Wave::new(self.family, self.wave_size),
            simd: Simd::default(),
            ports: Ports::default(),
            sharers: self.sharers,
        };
        for _ in 0..WARM_UP_TRIPS {
            lone.run(code, trip);
        }
        let start = lone.wave.now;
        let issues = lone.run(code, trip);

        let mut ties = Ties::of(code.program, trip);
        let mut timeline: Vec<Slot> = Vec::new();
        let mut matrix_cycles = 0;
        for (&index, issue) in trip.iter().zip(issues) {
            let instruction = &code.program[index];
            matrix_cycles += timing::matrix_cycles(instruction, self.family);
            timeline.push(Slot {
                spot: Spot::of(code, index),
                text: instruction.text.clone(),
                unit: Unit::of(instruction.class),
                cycle: (issue.cycle - start) as u32,
                busy: issue.busy as u32,
                stall: issue.stall as u32,
                cause: issue.cause,
                depths: std::mem::take(&mut ties.depths[timeline.len()]),
                awaited_by: ties.waits[timeline.len()],
                awaits: Vec::new(),
                is_branch: instruction.class == Class::Branch,
            });
        }
        let mut slots_by_line = BTreeMap::new();
        for position in 0..timeline.len() {
            if let Some(wait) = timeline[position].awaited_by {
                timeline[wait].awaits.push(position);
            }
            if let Some(line) = timeline[position].spot.line {
                slots_by_line.entry(line).or_insert(position..position).end = position + 1;
            }
        }
        let cycles = ((lone.wave.now - start) as u32).max(matrix_cycles).max(1);
        Estimate {
            cycles,
            matrix_cycles,
            counters: ties
                .counters
                .iter()
                .map(|counter| counter.name(self.family))
                .collect(),
            timeline,
            slots_by_line,
        }
    }
}

/// It stands for the waves of the other SIMDs too, which make the same accesses.
struct LoneWave {
    wave: Wave,
    simd: Simd,
    ports: Ports,
    sharers: u32,
}

impl LoneWave {
    fn run(&mut self, code: &Code<'_>, trip: &[usize]) -> Vec<Issue> {
        let wave = &mut self.wave;
        let mut issues = Vec::with_capacity(trip.len());
        for (step, &index) in trip.iter().enumerate() {
            let instruction = &code.program[index];
            let hold = wave.own_hold(instruction).max(self.simd.hold(instruction));
            let transfer = wave.ideal_transfer(instruction, self.sharers);
            issues.push(wave.issue(instruction, hold, transfer, &mut self.simd, &mut self.ports));
            if trip.get(step + 1) != Some(&(index + 1)) {
                wave.take_branch();
            }
        }
        issues
    }
}
