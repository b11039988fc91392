//! Finds the instructions that follow another too closely, along every path.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::timing::{Clock, WAIT_STATE};
use crate::isa::hazards::{self, Hazard, Kind};
use crate::isa::{Control, Feature, RegisterSet};
use crate::program::{Flow, Paged};

/// `consumer` comes too soon after `producer`.
#[derive(Clone, Copy)]
pub struct Shortfall {
    pub producer: usize,
    pub consumer: usize,
    pub hazard: Hazard,
    /// This is the number of wait states between the two.
    pub present: u8,
}

impl Shortfall {
    pub fn missing(&self) -> u8 {
        self.hazard.needed - self.present
    }

    /// A certain hazard is worse than a doubtful one, even one that lacks more wait states.
    fn is_worse_than(&self, other: &Self) -> bool {
        let rank = |one: &Self| (one.hazard.kind != Kind::Doubtful, one.missing());
        rank(self) > rank(other)
    }
}

/// How far the search has come on one path from a producer.
#[derive(Clone, Copy)]
struct Path {
    index: usize,
    wait_states: u8,
    /// The producer wrote these registers, and nothing has since.
    fresh: RegisterSet,
    /// This counts the cycles since the producer issued.
    clock: Clock,
}

impl Path {
    /// Whether every hazard that `other` can still meet is at least as bad on this path.
    fn is_as_bad_as(&self, other: &Self) -> bool {
        let mut fresh_only_in_other = other.fresh;
        fresh_only_in_other.subtract(&self.fresh);
        self.wait_states <= other.wait_states
            && self.clock.now() <= other.clock.now()
            && fresh_only_in_other.len() == 0
    }
}

pub struct HazardSearch<'a> {
    flow: &'a Flow<'a>,
    /// These nops are taken to give this many wait states, whatever they say.
    shortened: Paged<Option<u8>>,
    /// A run of nops that are taken to give none is passed in one step, from either end to the
    /// other. That keeps the search short however long the run is.
    other_end: Paged<Option<usize>>,
    /// The paths of the current search that have entered each block.
    visits: HashMap<usize, Vec<Path>>,
    ahead: Vec<Path>,
}

impl<'a> HazardSearch<'a> {
    pub fn new(flow: &'a Flow<'a>) -> Self {
        Self {
            flow,
            shortened: Paged::default(),
            other_end: Paged::default(),
            visits: HashMap::default(),
            ahead: Vec::new(),
        }
    }

    /// Returns the worst shortfall of each instruction that has one, in the order of the code.
    pub fn shortfalls(mut self) -> Vec<Shortfall> {
        let mut worst: BTreeMap<usize, Shortfall> = BTreeMap::new();
        for producer in self.flow.reached() {
            self.follow(producer, |shortfall| {
                let known = worst.entry(shortfall.consumer).or_insert(shortfall);
                if !known.is_worse_than(&shortfall) {
                    *known = shortfall;
                }
                // The search stops at a certain hazard, since its fix also delays all that follows.
                shortfall.hazard.kind == Kind::Doubtful
            });
        }
        worst.into_values().collect()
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
        self.visits = HashMap::default();
        let mut start = Path {
            index: producer,
            wait_states: 0,
            fresh: program[producer].writes,
            clock: Clock::default(),
        };
        start.clock.issue(&program[producer], program.family);
        self.push_successors(start);
        while let Some(mut path) = self.ahead.pop() {
            if self.enter(&path) && self.walk_block(producer, reach, &mut path, &mut found) {
                self.push_successors(path);
            }
        }
    }

    fn push_successors(&mut self, path: Path) {
        for index in self.flow.successors(path.index) {
            self.ahead.push(Path { index, ..path });
        }
    }

    /// Returns false if a path that is at least as bad has entered the block before.
    fn enter(&mut self, path: &Path) -> bool {
        if !self.flow.starts_block(path.index) {
            return true;
        }
        let earlier_paths = self.visits.entry(path.index).or_default();
        if earlier_paths
            .iter()
            .any(|earlier| earlier.is_as_bad_as(path))
        {
            return false;
        }
        earlier_paths.push(*path);
        true
    }

    /// Takes the path to the last instruction of its block, and returns whether it goes on.
    fn walk_block(
        &self,
        producer: usize,
        reach: u8,
        path: &mut Path,
        found: &mut impl FnMut(Shortfall) -> bool,
    ) -> bool {
        let program = self.flow.program;
        let family = program.family;
        loop {
            if let Some(shortfall) = self.shortfall_at(producer, path)
                && !found(shortfall)
            {
                return false;
            }
            path.index = self.other_end[path.index].unwrap_or(path.index);
            let instruction = &program[path.index];
            path.wait_states += self.wait_states_of(path.index);
            if path.wait_states >= reach
                || hazards::ends_wait(&program[producer], instruction, family)
            {
                return false;
            }
            path.fresh.subtract(&instruction.writes);
            path.clock.issue(instruction, family);
            if self.flow.ends_block(path.index) {
                return true;
            }
            path.index += 1;
        }
    }

    fn wait_states_of(&self, index: usize) -> u8 {
        let program = self.flow.program;
        self.shortened[index].unwrap_or_else(|| hazards::covers(&program[index], program.family))
    }

    fn shortfall_at(&self, producer: usize, path: &Path) -> Option<Shortfall> {
        let program = self.flow.program;
        let first = &program[producer];
        let second = &program[path.index];
        let mut hazard = hazards::between(first, second, &path.fresh, program.family)?;
        if hazard.needed <= path.wait_states {
            return None;
        }
        // Between two matrix instructions the guides' numbers already count the first one's passes.
        let cycles = if first.matrix.is_some() {
            path.clock.now()
        } else {
            path.clock.start_of(second)
        };
        // The clock has counted the producer's own turn.
        let has_time = cycles >= WAIT_STATE * (u32::from(hazard.needed) + 1);
        if has_time && !program.family.has(Feature::Interlocks) {
            hazard.kind = Kind::Doubtful;
        }
        Some(Shortfall {
            producer,
            consumer: path.index,
            hazard,
            present: path.wait_states,
        })
    }
}
