//! Finds the instructions that follow another too closely, along every path.

use super::shortfall::{Cover, Shortfall};
use super::timing::{Clock, WAIT_STATE};
use crate::diagnostic::Severity;
use crate::isa::hazards::{self, Gap, Hazard, Kind};
use crate::isa::{Class, Control, Feature};
use crate::program::{Flow, Paged};

/// What lies between the producer and the place that the search has come to.
#[derive(Clone, Copy)]
struct Progress {
    gap: Gap,
    /// This counts the cycles since the producer issued.
    clock: Clock,
}

/// A path from the producer to an instruction.
#[derive(Clone, Copy)]
struct Path {
    index: usize,
    /// This is an index into the search's `departures`. A routine returns to hundreds of callers,
    /// whose paths share one.
    departure: usize,
    /// The first thing on the path that holds the wave for an unknown time.
    stall: Option<Cover>,
}

/// A path as it entered a block.
struct Visit {
    path: Path,
    /// The visit to the same block before it.
    earlier: Option<usize>,
}

pub struct HazardSearch<'a> {
    flow: &'a Flow<'a>,
    /// These nops are taken to give this many wait states, whatever they say.
    shortened: Paged<Option<u8>>,
    /// A run of nops that are taken to give none is passed in one step, from either end to the
    /// other. That keeps the search short however long the run is.
    other_end: Paged<Option<usize>>,
    /// These are of the current search. One list serves all searches, which spares the allocator.
    visits: Vec<Visit>,
    /// For the start of a block, this is an index into `visits`.
    last_visit: Paged<Option<usize>>,
    ahead: Vec<Path>,
    /// These are of the paths of the current search, as each left its last block.
    departures: Vec<Progress>,
}

impl<'a> HazardSearch<'a> {
    pub fn new(flow: &'a Flow<'a>) -> Self {
        Self {
            flow,
            shortened: Paged::default(),
            other_end: Paged::default(),
            visits: Vec::new(),
            last_visit: Paged::default(),
            ahead: Vec::new(),
            departures: Vec::new(),
        }
    }

    pub(super) fn shortfalls(mut self, wanted: impl Fn(usize) -> bool) -> Vec<Shortfall> {
        let mut found = Vec::new();
        for producer in self.flow.reached().filter(|&producer| wanted(producer)) {
            if self.is_harmless_within_block(producer) {
                continue;
            }
            self.follow(producer, |shortfall| {
                found.push(shortfall);
                // The search stops at an error, since its fix also delays all that follows.
                shortfall.severity() != Severity::Error
            });
        }
        found
    }

    /// This settles most producers, without the cost of a [`Path`].
    fn is_harmless_within_block(&self, producer: usize) -> bool {
        let program = self.flow.program;
        let family = program.family;
        let first = &program[producer];
        let reach = hazards::reach(first, family);
        let mut gap = Gap::after(first);
        let mut open = Vec::new();
        let mut index = producer;
        while gap.count < reach {
            if self.flow.ends_block(index) {
                return false;
            }
            index += 1;
            let second = &program[index];
            hazards::between(first, second, &gap, family, &mut open);
            if !open.is_empty() {
                return false;
            }
            if !gap.add(first, second, hazards::wait_states(second), family) {
                break;
            }
        }
        true
    }

    /// Makes a nop as short as the hazards across it allow, and returns the wait states that it
    /// still gives. Later searches take it to be that short, so nops must be given in order. A nop
    /// stays as it is if a label is near, since the producers before that are not known.
    pub fn shorten(&mut self, nop: usize) -> u8 {
        let given = self.wait_states_of(nop);
        let Some(producers) = self.producers_before(nop) else {
            return given;
        };
        self.shortened[nop] = Some(0);
        let mut needed = 0;
        for producer in producers {
            self.follow(producer, |shortfall| {
                let is_before_nop = (producer + 1..nop).contains(&shortfall.consumer);
                if !is_before_nop {
                    needed = needed.max(shortfall.missing());
                }
                true
            });
        }
        // Code that cannot be followed may need all that the nop gives.
        if !self.has_known_successors(nop) {
            needed = given;
        }
        let needed = needed.min(given);
        self.shortened[nop] = Some(needed);
        if needed == 0 {
            self.add_to_removed_run(nop);
        }
        needed
    }

    /// Returns the instructions whose hazards can reach past `nop`, unless a label is among them.
    fn producers_before(&self, nop: usize) -> Option<Vec<usize>> {
        let mut producers = Vec::new();
        let mut index = nop;
        let mut wait_states = 0;
        while wait_states < hazards::MAX_REACH {
            if self.flow.starts_block(index) {
                // Nothing comes before an entry, so there the list is complete.
                return self.flow.entries.contains(&index).then_some(producers);
            }
            index = self.other_end[index - 1].unwrap_or(index - 1);
            producers.push(index);
            wait_states += self.wait_states_of(index);
        }
        Some(producers)
    }

    /// Whether it is known where the block of `nop` leads, as far as a hazard can reach.
    fn has_known_successors(&self, nop: usize) -> bool {
        for index in (nop..).take(hazards::MAX_REACH.into()) {
            if self.flow.ends_block(index) {
                let is_end = self.flow.program[index].control == Control::End;
                return is_end || self.flow.successors(index).next().is_some();
            }
        }
        true
    }

    fn add_to_removed_run(&mut self, nop: usize) {
        let mut first = nop;
        if !self.flow.starts_block(nop)
            && let Some(start) = self.other_end[nop - 1]
        {
            first = start;
            self.other_end[nop - 1] = None;
        }
        self.other_end[first] = Some(nop);
        self.other_end[nop] = Some(first);
    }

    /// Shows `found` each instruction that follows `producer` too closely. The search goes on along
    /// that path if `found` returns true.
    fn follow(&mut self, producer: usize, mut found: impl FnMut(Shortfall) -> bool) {
        let program = self.flow.program;
        let reach = hazards::reach(&program[producer], program.family);
        if reach == 0 {
            return;
        }
        for visit in &self.visits {
            self.last_visit[visit.path.index] = None;
        }
        self.visits.clear();
        self.departures.clear();
        let mut progress = Progress {
            gap: Gap::after(&program[producer]),
            clock: Clock::default(),
        };
        progress.clock.issue(&program[producer], program.family);
        self.depart(producer, &progress, None);
        while let Some(mut path) = self.ahead.pop() {
            if !self.enter(&path) {
                continue;
            }
            progress = self.departures[path.departure];
            if self.walk_block(producer, reach, &mut path, &mut progress, &mut found) {
                self.depart(path.index, &progress, path.stall);
            }
        }
    }

    /// Notes the paths that go on after the instruction `from`.
    fn depart(&mut self, from: usize, progress: &Progress, stall: Option<Cover>) {
        let departure = self.departures.len();
        self.departures.push(*progress);
        for index in self.flow.successors(from) {
            let mut next = Path {
                index,
                departure,
                stall,
            };
            if index != from + 1 {
                next.stall.get_or_insert(Cover::TakenBranch);
            }
            self.ahead.push(next);
        }
    }

    /// Whether every hazard that `other` can still meet is at least as bad on `path`.
    fn is_as_bad(&self, path: &Path, other: &Path) -> bool {
        let own = &self.departures[path.departure];
        let theirs = &self.departures[other.departure];
        own.gap.is_as_bad_as(&theirs.gap)
            && own.clock.now() <= theirs.clock.now()
            && (other.stall.is_some() || path.stall.is_none())
    }

    /// Returns false if a path that is at least as bad has entered the block before.
    fn enter(&mut self, path: &Path) -> bool {
        if !self.flow.starts_block(path.index) {
            return true;
        }
        let earlier = self.last_visit[path.index];
        let mut next = earlier;
        while let Some(index) = next {
            let visit = &self.visits[index];
            if self.is_as_bad(&visit.path, path) {
                return false;
            }
            next = visit.earlier;
        }
        self.last_visit[path.index] = Some(self.visits.len());
        self.visits.push(Visit {
            path: *path,
            earlier,
        });
        true
    }

    /// Takes the path to the last instruction of its block, and returns whether it goes on.
    fn walk_block(
        &self,
        producer: usize,
        reach: u8,
        path: &mut Path,
        progress: &mut Progress,
        found: &mut impl FnMut(Shortfall) -> bool,
    ) -> bool {
        let program = self.flow.program;
        let family = program.family;
        let first = &program[producer];
        let mut open = Vec::new();
        loop {
            hazards::between(
                first,
                &program[path.index],
                &progress.gap,
                family,
                &mut open,
            );
            let mut goes_on = true;
            for hazard in open.drain(..) {
                goes_on &= found(Shortfall {
                    producer,
                    consumer: path.index,
                    hazard,
                    present: progress.gap.count,
                    cover: self.cover(producer, hazard, path, progress.clock),
                });
            }
            path.index = self.other_end[path.index].unwrap_or(path.index);
            let instruction = &program[path.index];
            let wait_states = self.wait_states_of(path.index);
            goes_on &= progress.gap.add(first, instruction, wait_states, family);
            if !goes_on || progress.gap.count >= reach {
                return false;
            }
            progress.clock.issue(instruction, family);
            if instruction.is_barrier() {
                path.stall.get_or_insert(Cover::Barrier);
            } else if first.matrix.is_some() && instruction.waits_for_mfma(family) {
                path.stall.get_or_insert(Cover::BlockedValu);
            }
            if self.flow.ends_block(path.index) {
                return true;
            }
            path.index += 1;
        }
    }

    fn wait_states_of(&self, index: usize) -> u8 {
        self.shortened[index].unwrap_or_else(|| hazards::wait_states(&self.flow.program[index]))
    }

    fn cover(&self, producer: usize, hazard: Hazard, path: &Path, clock: Clock) -> Option<Cover> {
        let program = self.flow.program;
        let second = &program[path.index];
        let overwrites = matches!(hazard.kind, Kind::Overwrites | Kind::OverwritesSource);
        if overwrites && second.is_lane_access() {
            return Some(Cover::LateWrite);
        }
        if path.stall.is_some() {
            return path.stall;
        }
        if program[producer].matrix.is_some() && second.waits_for_mfma(program.family) {
            return Some(Cover::BlockedValu);
        }
        // With interlocks a hazard counts instructions. The guides give a time only for a
        // transcendental, which is done after two cycles.
        if program.family.has(Feature::Interlocks) {
            let is_done = program[producer].class == Class::Transcendental && clock.now() >= 2;
            return is_done.then_some(Cover::Cycles);
        }
        // Between two matrix instructions the guides' numbers already count the first one's passes.
        let cycles = if program[producer].matrix.is_some() {
            clock.now()
        } else {
            clock.start_of(second)
        };
        // The clock has counted the producer's own turn.
        (cycles >= WAIT_STATE * (u32::from(hazard.needed) + 1)).then_some(Cover::Cycles)
    }
}
