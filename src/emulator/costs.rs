//! What a profiled launch counts for each instruction.

use std::ops::Range;

use foldhash::HashMap;

use super::banks::Against;
use super::finding::Site;
use super::reach::{Reach, Space};
use super::wave::Running;
use crate::isa::Class;

/// Memory is counted in aligned segments of this size, the smallest cache line of the targets.
pub const SEGMENT_SIZE: u64 = 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    /// These are the lanes that EXEC had on, summed over all runs.
    pub lanes: u64,
    pub lds_cycles: Against,
    pub segments: Against,
}

impl Costs {
    pub fn add(&mut self, more: Self) {
        self.lanes += more.lanes;
        self.lds_cycles.add(more.lds_cycles);
        self.segments.add(more.segments);
    }
}

/// One access to LDS that had bank conflicts.
#[derive(Clone)]
pub struct Conflict {
    pub site: Site,
    pub reach: Reach,
    pub cycles: Against,
}

/// One instruction that a wave ran. There may be millions, so it is small.
#[derive(Clone, Copy)]
pub struct Issued {
    pub index: u32,
    pub lds_cycles: u16,
    pub segments: u16,
}

#[derive(Clone, Default)]
pub struct Counts {
    /// The key of these two is the index of the instruction.
    pub costs: HashMap<usize, Costs>,
    pub worst_conflicts: HashMap<usize, Conflict>,
    /// This is all that each wave of the launch's first work-group ran.
    pub traces: Vec<Vec<Issued>>,
}

impl Counts {
    /// Adds the counts of a work-group that comes later.
    pub(super) fn add(&mut self, later: Self) {
        for (index, costs) in later.costs {
            self.costs.entry(index).or_default().add(costs);
        }
        for conflict in later.worst_conflicts.into_values() {
            self.offer(conflict.site, &conflict.reach, conflict.cycles);
        }
        if self.traces.is_empty() {
            self.traces = later.traces;
        }
    }

    fn offer(&mut self, site: Site, reach: &Reach, cycles: Against) {
        let known = self.worst_conflicts.get(&site.index);
        if cycles.excess() > known.map_or(0, |known| known.cycles.excess()) {
            let conflict = Conflict {
                site,
                reach: reach.clone(),
                cycles,
            };
            self.worst_conflicts.insert(site.index, conflict);
        }
    }
}

/// Counts the numbers that lie in any of the ranges, which are sorted by their start.
fn covered(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    let mut count = 0;
    let mut end = 0;
    for range in ranges {
        count += range.end.saturating_sub(range.start.max(end));
        end = end.max(range.end);
    }
    count
}

impl Reach {
    /// Ideally the bytes that it uses would fill their segments.
    pub fn segments(&self) -> Against {
        let mut ranges: Vec<_> = self.reaching_lanes().map(|lane| self.bytes(lane)).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let in_segments =
            |bytes: &Range<u64>| bytes.start / SEGMENT_SIZE..bytes.end.div_ceil(SEGMENT_SIZE);
        Against {
            actual: covered(ranges.iter().map(in_segments)),
            ideal: covered(ranges.into_iter()).div_ceil(SEGMENT_SIZE),
        }
    }

    /// The hardware interleaves the lanes' scratch memories, so their segments are always full.
    fn scratch_segments(&self) -> Against {
        let bytes = u64::from(self.lanes.count_ones()) * u64::from(self.size);
        let segments = bytes.div_ceil(SEGMENT_SIZE);
        Against {
            actual: segments,
            ideal: segments,
        }
    }
}

impl Running<'_, '_> {
    /// Counts the instruction that is about to run.
    #[inline(never)]
    pub(super) fn count_costs(&mut self) {
        let Some(counts) = &mut self.machine.record.counts else {
            return;
        };
        let executable = self.machine.dispatch.executable;
        let program = executable.program;
        let site = self.wave.site();
        let file = &self.wave.file;
        let mut costs = Costs {
            lanes: file.exec().count_ones().into(),
            ..Costs::default()
        };
        if program[site.index].class != Class::ScalarMemory {
            for reach in executable.reaches(site.index, file, self.shared.lds.size()) {
                match reach.space {
                    Space::Memory => costs.segments.add(reach.segments()),
                    Space::Scratch => costs.segments.add(reach.scratch_segments()),
                    Space::Lds => {
                        let cycles = reach.lds_cycles(program.family);
                        costs.lds_cycles.add(cycles);
                        counts.offer(site, &reach, cycles);
                    }
                }
            }
        }
        counts.costs.entry(site.index).or_default().add(costs);
        if site.group == [0; 3] {
            if counts.traces.len() <= site.wave {
                counts.traces.resize(site.wave + 1, Vec::new());
            }
            counts.traces[site.wave].push(Issued {
                index: site.index as u32,
                lds_cycles: costs.lds_cycles.actual as u16,
                segments: costs.segments.actual as u16,
            });
        }
    }
}
