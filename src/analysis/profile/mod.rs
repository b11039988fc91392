//! Where one launch spends its time: what the emulator counted, and what the model makes of it.
//! docs/profiling.md states both.

mod conflicts;
mod group_clock;
mod page;
mod stages;
mod trace;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use page::ProfileOptions;
pub use stages::Stage;
pub use trace::Trace;

use super::pipeline::Cause;
use super::{Spot, resources};
use crate::emulator::{Conflict, Costs, Launch, Outcome};
use crate::isa::occupancy::{Capacity, Demand};
use crate::isa::{Family, Target};
use crate::program::Code;
use crate::schedule::timing;
use group_clock::GroupClock;
use stages::Stages;

/// What one line of the source costs. Without a source, each instruction has one of these.
pub struct LineCosts {
    pub spot: Spot,
    /// This is the instruction, or the costliest one of a line that makes several.
    pub text: String,
    pub stage: Option<Stage>,
    /// Each instruction counts once for each time that a wave runs it.
    pub executed: u64,
    /// This many of those work on lanes. Only they count in `costs.lanes`.
    pub executed_on_lanes: u64,
    pub costs: Costs,
    /// The cycles that an average wave of the first work-group stalls here.
    pub stalls: u64,
    pub stalls_for: Option<&'static str>,
    /// This adds an average wave's cycles in bank conflicts and needless segments to its stalls.
    pub lost_cycles: u64,
    worst_conflict: Option<Box<Conflict>>,
}

impl LineCosts {
    pub fn average_lanes(&self) -> Option<f64> {
        (self.executed_on_lanes > 0)
            .then(|| self.costs.lanes as f64 / self.executed_on_lanes as f64)
    }

    fn add(&mut self, more: Self) {
        if more.lost_cycles > self.lost_cycles {
            self.text = more.text;
        }
        if more.stalls > self.stalls {
            self.stalls_for = more.stalls_for;
        }
        let excess =
            |conflict: &Option<Box<Conflict>>| conflict.as_ref().map(|one| one.cycles.excess());
        if excess(&more.worst_conflict) > excess(&self.worst_conflict) {
            self.worst_conflict = more.worst_conflict;
        }
        self.executed += more.executed;
        self.executed_on_lanes += more.executed_on_lanes;
        self.costs.add(more.costs);
        self.stalls += more.stalls;
        self.lost_cycles += more.lost_cycles;
    }
}

/// The counts are of the whole launch, and the cycles those of the first work-group's last wave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub instructions: u64,
    pub costs: Costs,
    pub cycles: u64,
    pub stalls: u64,
    /// The matrix unit of that wave's SIMD works for this long, for any wave.
    pub matrix_cycles: u64,
}

pub struct Profile {
    pub name: String,
    pub target: Target,
    /// These flags repeat the launch.
    pub flags: String,
    pub work_groups: u64,
    pub waves_per_group: usize,
    /// These are the lines that ran, in their order.
    pub lines: Vec<LineCosts>,
    /// They are in the order of [`Stage::ALL`]. A kernel without a loop has none.
    pub stages: Vec<Totals>,
    pub total: Totals,
    /// The wave that was timed went round the main loop this often.
    pub trips: u64,
    /// These are indices into `lines`, with the one that loses most first.
    worst: Vec<usize>,
    family: Family,
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Profile").finish_non_exhaustive()
    }
}

/// What the model says of one wave.
#[derive(Clone, Default)]
struct WaveTimes {
    end: u64,
    by_stage: [Totals; Stage::ALL.len()],
    trips: u64,
}

/// What the model says of the first work-group.
struct Times {
    last_wave: WaveTimes,
    /// The stalls of all its waves, by instruction and cause.
    stalls: BTreeMap<(usize, Cause), u64>,
}

fn demand_of(code: &Code<'_>, launch: &Launch) -> Demand {
    let mut demand = resources::demand_of(code);
    demand.threads = launch.block.iter().product();
    demand
}

/// The number of SIMDs that a work-group's waves run on.
fn simds_of(code: &Code<'_>, demand: &Demand) -> usize {
    Capacity::of(code.target, demand).map_or(1, |capacity| capacity.sharers(demand) as usize)
}

impl Times {
    fn of(code: &Code<'_>, outcome: &Outcome, stages: Option<&Stages>, simds: usize) -> Self {
        let traces = &outcome.counts.traces;
        let mut waves = vec![WaveTimes::default(); traces.len()];
        let mut stalls = BTreeMap::new();
        for timed in GroupClock::new(code.program, traces, simds) {
            let wave = &mut waves[timed.wave];
            let stage = stages.map_or(Stage::Prologue, |stages| stages.of_instruction[timed.index]);
            let totals = &mut wave.by_stage[stage as usize];
            totals.cycles += timed.end - wave.end;
            let instruction = &code.program[timed.index];
            totals.matrix_cycles += u64::from(timing::matrix_cycles(instruction, code.family));
            if let Some(cause) = timed.issue.cause
                && cause.stalls_for().is_some()
            {
                totals.stalls += timed.issue.stall;
                *stalls.entry((timed.index, cause)).or_default() += timed.issue.stall;
            }
            if stages.is_some_and(|stages| stages.trip_starts.contains(&timed.index)) {
                wave.trips += 1;
            }
            wave.end = timed.end;
        }

        let last = (0..waves.len()).max_by_key(|&wave| waves[wave].end);
        let mut last_wave = last.map(|last| waves[last].clone()).unwrap_or_default();
        for (stage, totals) in last_wave.by_stage.iter_mut().enumerate() {
            let of_same_simd = waves.iter().skip(last.unwrap_or(0) % simds).step_by(simds);
            totals.matrix_cycles = of_same_simd
                .map(|wave| wave.by_stage[stage].matrix_cycles)
                .sum();
        }
        Self { last_wave, stalls }
    }

    fn stalls_at(&self, index: usize) -> impl Iterator<Item = (Cause, u64)> {
        let from_here = self.stalls.range((index, Cause::MatrixUnit)..);
        let here = from_here.take_while(move |((at, _), _)| *at == index);
        here.map(|(&(_, cause), &cycles)| (cause, cycles))
    }
}

impl Totals {
    fn add(&mut self, more: Self) {
        self.instructions += more.instructions;
        self.costs.add(more.costs);
        self.cycles += more.cycles;
        self.stalls += more.stalls;
        self.matrix_cycles += more.matrix_cycles;
    }
}

impl Profile {
    /// `outcome` is that of a profiled launch.
    pub fn new(code: &Code<'_>, launch: &Launch, outcome: &Outcome, flags: String) -> Self {
        let demand = demand_of(code, launch);
        let stages = Stages::of(code, &demand);
        let times = Times::of(code, outcome, stages.as_ref(), simds_of(code, &demand));
        let mut profile = Self {
            name: code.entry.name.clone(),
            target: code.target.clone(),
            flags,
            work_groups: launch.groups.iter().map(|run| run.end - run.start).sum(),
            waves_per_group: outcome.counts.traces.len(),
            lines: Vec::new(),
            stages: times.last_wave.by_stage.to_vec(),
            total: Totals::default(),
            trips: times.last_wave.trips,
            worst: Vec::new(),
            family: code.family,
        };
        let mut instructions = Vec::new();
        for (index, &executed) in outcome.executed.iter().enumerate() {
            if executed == 0 {
                continue;
            }
            let mut own = profile.costs_of(code, index, outcome, &times);
            own.stage = stages.as_ref().map(|stages| stages.of_instruction[index]);
            let totals = &mut profile.stages[own.stage.unwrap_or(Stage::Prologue) as usize];
            totals.instructions += executed;
            totals.costs.add(own.costs);
            instructions.push(own);
        }
        for &totals in &profile.stages {
            profile.total.add(totals);
        }
        if stages.is_none() {
            profile.stages.clear();
        }
        profile.set_lines(instructions);
        profile
    }

    fn costs_of(
        &self,
        code: &Code<'_>,
        index: usize,
        outcome: &Outcome,
        times: &Times,
    ) -> LineCosts {
        let instruction = &code.program[index];
        let executed = outcome.executed[index];
        let counts = &outcome.counts;
        let mut costs = counts.costs.get(&index).copied().unwrap_or_default();
        let has_lanes = instruction.is_valu() || instruction.is_lane_access();
        if !has_lanes {
            costs.lanes = 0;
        }
        let waves = self.waves_per_group.max(1) as u64;
        let stalls = times
            .stalls_at(index)
            .map(|(_, cycles)| cycles)
            .sum::<u64>()
            .div_ceil(waves);
        let longest = times.stalls_at(index).max_by_key(|&(_, cycles)| cycles);
        let excess = costs.lds_cycles.excess() + costs.segments.excess();
        LineCosts {
            spot: Spot::of(code, index),
            text: instruction.text.clone(),
            stage: None,
            executed,
            executed_on_lanes: if has_lanes { executed } else { 0 },
            costs,
            stalls,
            stalls_for: longest.and_then(|(cause, _)| cause.stalls_for()),
            lost_cycles: stalls + excess.div_ceil(waves * self.work_groups.max(1)),
            worst_conflict: counts.worst_conflicts.get(&index).cloned().map(Box::new),
        }
    }

    fn set_lines(&mut self, mut instructions: Vec<LineCosts>) {
        instructions.sort_by_key(|one| one.spot.line);
        for one in instructions {
            match self.lines.last_mut() {
                Some(last) if one.spot.line.is_some() && last.spot.line == one.spot.line => {
                    last.add(one)
                }
                _ => self.lines.push(one),
            }
        }
        self.worst = (0..self.lines.len()).collect();
        self.worst.retain(|&at| self.lines[at].lost_cycles > 0);
        self.worst
            .sort_by_key(|&at| Reverse(self.lines[at].lost_cycles));
    }

    pub fn on_line(&self, line: usize) -> Option<&LineCosts> {
        let at = self
            .lines
            .binary_search_by_key(&Some(line), |one| one.spot.line);
        Some(&self.lines[at.ok()?])
    }

    /// Only code without lines has its costs by offset.
    pub fn at_offset(&self, offset: u64) -> Option<&LineCosts> {
        let mut all = self.lines.iter();
        all.find(|one| one.spot.line.is_none() && one.spot.offset == offset)
    }

    /// The lines that lose cycles, with the one that loses most first.
    pub fn worst_lines(&self) -> impl Iterator<Item = &LineCosts> {
        self.worst.iter().map(|&at| &self.lines[at])
    }

    pub fn cycles_per_trip(&self) -> Option<u64> {
        let main_loop = self.stages.get(Stage::MainLoop as usize)?;
        main_loop.cycles.checked_div(self.trips)
    }
}
