//! How many registers are live at each line, and which are free.

use serde::Serialize;

use super::Spot;
use super::resources::Resources;
use crate::isa::{Family, RegisterSet, Registers};
use crate::program::Code;
use crate::program::{Blocks, Liveness};
use crate::text::{Page, Tone};

const PLOT_COLUMNS: usize = 60;
const PLOT_ROWS: usize = 4;

pub fn liveness_of(code: &Code<'_>, blocks: &Blocks) -> Option<Liveness> {
    let work_item_ids = Registers::vector(
        0,
        if code.family.packs_work_item_ids() {
            1
        } else {
            code.descriptor.work_item_ids()
        },
    );
    let inputs = code
        .descriptor
        .initial_sgprs(code.family)
        .into_iter()
        .map(|(registers, _)| registers)
        .chain([work_item_ids]);
    Liveness::of(&code.flow, blocks, &inputs.collect()).filter(|_| code.family != Family::Later)
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Peak {
    pub live: u16,
    #[serde(flatten)]
    pub spot: Spot,
}

#[derive(Serialize)]
pub struct Pressure {
    pub sgprs: Peak,
    pub vgprs: Peak,
    pub agprs: Peak,
    /// For each stretch of the code, the most live SGPRs, VGPRs and accumulators.
    plot: Vec<[u16; 3]>,
    #[serde(skip)]
    pub declared: [Registers; 3],
    /// For each line with code that can run, the registers that are live before any of its instructions.
    #[serde(skip)]
    taken: Vec<(usize, RegisterSet)>,
    #[serde(skip)]
    ends: [Spot; 2],
}

impl std::fmt::Debug for Pressure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pressure").finish_non_exhaustive()
    }
}

impl Pressure {
    pub(super) fn new(code: &Code<'_>, liveness: Liveness, resources: &Resources) -> Self {
        let reached: Vec<usize> = code.flow.reached().collect();
        let counts: Vec<[u16; 3]> = reached
            .iter()
            .map(|&index| liveness.before[index].counts())
            .collect();
        let spot = |at: Option<usize>| {
            Spot::of(
                code,
                at.and_then(|at| reached.get(at).copied()).unwrap_or(0),
            )
        };
        let [sgprs, vgprs, agprs] = [0, 1, 2].map(|file| {
            let highest = (0..counts.len()).rev().max_by_key(|&at| counts[at][file]);
            Peak {
                live: highest.map_or(0, |at| counts[at][file]),
                spot: spot(highest),
            }
        });
        let highest = |stretch: &[[u16; 3]]| {
            [0, 1, 2].map(|file| stretch.iter().map(|count| count[file]).max().unwrap_or(0))
        };
        let plot = counts
            .chunks(counts.len().div_ceil(PLOT_COLUMNS).max(1))
            .map(highest)
            .collect();
        let mut taken: Vec<(usize, RegisterSet)> = reached
            .iter()
            .filter_map(|&index| Some((Spot::of(code, index).line?, liveness.before[index])))
            .collect();
        taken.sort_by_key(|(line, _)| *line);
        taken.dedup_by(|(line, more), (kept, all)| (line == kept).then(|| all.add(more)).is_some());
        let declared = [
            Registers::scalar(0, resources.sgprs.declared.min(106) as u16),
            Registers::vector(0, resources.vgprs.declared.min(256) as u16),
            Registers::accumulator(
                0,
                resources
                    .agprs
                    .map_or(0, |amount| amount.declared.min(256) as u16),
            ),
        ];
        Self {
            sgprs,
            vgprs,
            agprs,
            plot,
            declared,
            taken,
            ends: [spot(Some(0)), spot(reached.len().checked_sub(1))],
        }
    }

    /// The live SGPRs, VGPRs and accumulators, if the line has code that can run.
    pub fn on_line(&self, line: usize) -> Option<[u16; 3]> {
        self.taken
            .binary_search_by_key(&line, |(line, _)| *line)
            .ok()
            .map(|at| self.taken[at].1.counts())
    }

    /// The runs of declared registers that a new instruction before the next one from `line` on could write.
    pub fn free_at(&self, line: usize) -> Option<[Vec<Registers>; 3]> {
        let (_, taken) = self
            .taken
            .get(self.taken.partition_point(|(known, _)| *known < line))?;
        Some(self.declared.map(|declared| {
            let mut free: RegisterSet = [declared].into_iter().collect();
            free.subtract(taken);
            free.runs()
        }))
    }

    pub fn add_free(&self, page: &mut Page, line: usize) {
        let Some(free) = self.free_at(line) else {
            return page.add(Tone::Faint, "No code follows this line.");
        };
        let listed = |runs: &[Registers]| {
            if runs.is_empty() {
                "none".into()
            } else {
                runs.iter()
                    .map(Registers::to_string)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        };
        for (name, file) in [("VGPRs", 1), ("AGPRs", 2), ("SGPRs", 0)]
            .into_iter()
            .filter(|&(_, file)| self.declared[file].count > 0)
        {
            page.add(Tone::Prose, format!("{name}      {}", listed(&free[file])));
            for size in [2, 4, 8, 16] {
                let aligned: Vec<Registers> = free[file]
                    .iter()
                    .filter_map(|run| run.aligned_part(size))
                    .collect();
                page.lines.extend((!aligned.is_empty()).then(|| {
                    (
                        Tone::Prose,
                        format!("{:11}{}", format!("in {size}s"), listed(&aligned)),
                    )
                }));
            }
        }
    }

    pub(super) fn add_plots(&self, page: &mut Page) {
        for (name, file, peak, rows) in [
            ("VGPRs", 1, self.vgprs, PLOT_ROWS),
            ("AGPRs", 2, self.agprs, 1),
            ("SGPRs", 0, self.sgprs, 2),
        ] {
            let top = usize::from(self.declared[file].count.max(peak.live));
            if top == 0 {
                continue;
            }
            let text = format!(
                "{name}: at most {} of {} are live, at {}",
                peak.live, self.declared[file].count, peak.spot
            );
            page.add_linked(Tone::Plain, text, peak.spot.line);
            for row in (0..rows).rev() {
                let cell = |counts: &[u16; 3]| {
                    " ▁▂▃▄▅▆▇█".chars().nth(
                        (usize::from(counts[file]) * 8 * rows)
                            .div_ceil(top)
                            .saturating_sub(8 * row)
                            .min(8),
                    )
                };
                page.add(
                    Tone::Plain,
                    format!(
                        "{:>5} │{}",
                        top * (row + 1) / rows,
                        self.plot.iter().filter_map(cell).collect::<String>()
                    ),
                );
            }
        }
        page.add(
            Tone::Faint,
            format!(
                "       {:<8}{:>2$}",
                self.ends[0],
                self.ends[1],
                self.plot.len().saturating_sub(8)
            ),
        );
    }
}
