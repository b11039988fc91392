//! How many registers are live at each line, and which are free.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Spot;
use super::resources::{NAMEABLE_VGPRS, Resources};
use crate::isa::{RegisterSet, Registers};
use crate::program::{Code, Liveness};

const PLOT_COLUMNS: usize = 60;
const NAMEABLE_SGPRS: u32 = 106;

/// The register files, in the order of [`RegisterSet::counts`].
#[derive(Clone, Copy)]
pub(super) enum Bank {
    Sgprs,
    Vgprs,
    Agprs,
}

/// The numbers of live registers. A [`Bank`] is the index.
type Counts = [u16; 3];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Peak {
    pub live: u16,
    #[serde(flatten)]
    pub spot: Spot,
}

/// The numbers of registers that are live at one line.
#[derive(Clone, Copy)]
pub struct Live {
    pub sgprs: u16,
    pub vgprs: u16,
}

/// Runs of declared registers that a new instruction could write.
#[derive(Debug)]
pub struct Free {
    pub sgprs: Vec<Registers>,
    pub vgprs: Vec<Registers>,
    pub agprs: Vec<Registers>,
    pub has_agprs: bool,
}

#[derive(Debug, Serialize)]
pub struct Pressure {
    pub sgprs: Peak,
    pub vgprs: Peak,
    pub agprs: Peak,
    /// Each item has the most registers that are live in one stretch of the code.
    pub(super) plot: Vec<Counts>,
    #[serde(skip)]
    pub(super) first: Spot,
    #[serde(skip)]
    pub(super) last: Spot,
    #[serde(skip)]
    declared: [Registers; 3],
    /// For each line with code that can run, these are live before any of its instructions.
    #[serde(skip)]
    live_by_line: BTreeMap<usize, RegisterSet>,
}

impl Pressure {
    pub(super) fn new(code: &Code<'_>, liveness: &Liveness, resources: &Resources) -> Self {
        let reached: Vec<usize> = code.flow.reached().collect();
        let mut counts = Vec::with_capacity(reached.len());
        let mut live_by_line: BTreeMap<usize, RegisterSet> = BTreeMap::new();
        for &index in &reached {
            let live = &liveness.before[index];
            counts.push(live.counts());
            if let Some(line) = Spot::of(code, index).line {
                live_by_line.entry(line).or_default().add(live);
            }
        }
        let first = reached.first().copied().unwrap_or(0);
        let last = reached.last().copied().unwrap_or(0);
        let peak = |bank: Bank| {
            let mut highest = 0;
            let mut highest_at = first;
            for (&index, counts) in reached.iter().zip(&counts) {
                if counts[bank as usize] > highest {
                    highest = counts[bank as usize];
                    highest_at = index;
                }
            }
            Peak {
                live: highest,
                spot: Spot::of(code, highest_at),
            }
        };
        Self {
            sgprs: peak(Bank::Sgprs),
            vgprs: peak(Bank::Vgprs),
            agprs: peak(Bank::Agprs),
            plot: plot(&counts),
            first: Spot::of(code, first),
            last: Spot::of(code, last),
            declared: declared_registers(resources),
            live_by_line,
        }
    }

    pub(super) fn declared(&self, bank: Bank) -> u16 {
        self.declared[bank as usize].count
    }

    pub fn declared_vgprs(&self) -> u16 {
        self.declared(Bank::Vgprs)
    }

    /// Returns `None` unless the line has code that can run.
    pub fn live_on(&self, line: usize) -> Option<Live> {
        let [sgprs, vgprs, _] = self.live_by_line.get(&line)?.counts();
        Some(Live { sgprs, vgprs })
    }

    /// Returns what is free before the first instruction from `line` on.
    pub fn free_at(&self, line: usize) -> Option<Free> {
        let (_, live) = self.live_by_line.range(line..).next()?;
        Some(Free::beside(live, self.declared))
    }
}

impl Free {
    pub(super) fn beside(live: &RegisterSet, declared: [Registers; 3]) -> Self {
        let [sgprs, vgprs, agprs] = declared.map(|declared| {
            let mut free = RegisterSet::from_iter([declared]);
            free.subtract(live);
            free.runs()
        });
        Self {
            sgprs,
            vgprs,
            agprs,
            has_agprs: declared[Bank::Agprs as usize].count > 0,
        }
    }
}

/// A [`Bank`] is the index.
pub(super) fn declared_registers(resources: &Resources) -> [Registers; 3] {
    let agprs = resources.agprs.map_or(0, |amount| amount.declared);
    [
        Registers::scalar(0, resources.sgprs.declared.min(NAMEABLE_SGPRS) as u16),
        Registers::vector(0, resources.vgprs.declared.min(NAMEABLE_VGPRS) as u16),
        Registers::accumulator(0, agprs.min(NAMEABLE_VGPRS) as u16),
    ]
}

fn plot(counts: &[Counts]) -> Vec<Counts> {
    let stretch_length = counts.len().div_ceil(PLOT_COLUMNS).max(1);
    let mut plot = Vec::new();
    for stretch in counts.chunks(stretch_length) {
        let mut highest = Counts::default();
        for counts in stretch {
            for (highest, &count) in highest.iter_mut().zip(counts) {
                *highest = count.max(*highest);
            }
        }
        plot.push(highest);
    }
    plot
}
