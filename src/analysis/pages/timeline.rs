//! An estimate, drawn.

use std::cmp::Reverse;

use crate::analysis::estimate::{Estimate, Slot};
use crate::analysis::loops::Unit;
use crate::text::{Page, Tone};

/// A strip has this many columns at least, after its name.
const MIN_COLUMNS: usize = 60;
const NAME_WIDTH: usize = 7;
/// The units have the colours before this one.
const STALL_COLOUR: u8 = 6;
const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WORST_STALLS: usize = 6;
const DRAWN_UNITS: [(&str, Unit); 5] = [
    ("matrix", Unit::Matrix),
    ("VALU", Unit::Valu),
    ("SALU", Unit::Salu),
    ("LDS", Unit::Lds),
    ("global", Unit::Global),
];

/// One character for each stretch of the trip, as high as the share of it that is covered.
struct Strip {
    cycles: u64,
    /// A cycle is cut into as many ticks as there are columns, so that a column has `cycles`.
    covered_ticks: Vec<u64>,
}

impl Strip {
    fn new(estimate: &Estimate, columns: usize) -> Self {
        Self {
            cycles: estimate.cycles.into(),
            covered_ticks: vec![0; columns],
        }
    }

    /// What passes the end of the trip covers the start of the next.
    fn cover(&mut self, first_cycle: u32, cycles: u32) {
        let columns = self.covered_ticks.len();
        let column_ticks = self.cycles;
        let start = u64::from(first_cycle) * columns as u64;
        let end = start + u64::from(cycles).min(self.cycles) * columns as u64;
        for column in start / column_ticks..end.div_ceil(column_ticks) {
            let from = start.max(column * column_ticks);
            let to = end.min((column + 1) * column_ticks);
            self.covered_ticks[column as usize % columns] += to - from;
        }
    }

    fn text(&self) -> String {
        let top = LEVELS.len() as u64 - 1;
        let mut text = String::new();
        for ticks in &self.covered_ticks {
            let level = (top * ticks).div_ceil(self.cycles).min(top);
            text.push(LEVELS[level as usize]);
        }
        text
    }
}

fn stalls(estimate: &Estimate) -> Vec<&Slot> {
    estimate
        .timeline
        .iter()
        .filter(|slot| slot.stalls_for().is_some())
        .collect()
}

pub fn add_strips(page: &mut Page, estimate: &Estimate, width: usize) {
    let columns = width.saturating_sub(NAME_WIDTH).max(MIN_COLUMNS);
    for (colour, (name, unit)) in (1..).zip(DRAWN_UNITS) {
        let slots: Vec<&Slot> = estimate
            .timeline
            .iter()
            .filter(|slot| slot.unit == unit)
            .collect();
        if slots.is_empty() {
            continue;
        }
        let mut strip = Strip::new(estimate, columns);
        for slot in slots {
            strip.cover(slot.cycle, slot.busy);
        }
        page.add(
            Tone::Strip(colour),
            format!("{name:NAME_WIDTH$}{}", strip.text()),
        );
    }
    let mut strip = Strip::new(estimate, columns);
    for slot in stalls(estimate) {
        strip.cover(slot.cycle - slot.stall, slot.stall);
    }
    page.add(
        Tone::Strip(STALL_COLOUR),
        format!("stall  {}", strip.text()),
    );
    let end = format!("{} cycles", estimate.cycles);
    page.add(
        Tone::Faint,
        format!("       0{end:>width$}", width = columns - 1),
    );
}

pub fn add_worst_stalls(page: &mut Page, estimate: &Estimate) {
    let mut stalls = stalls(estimate);
    stalls.sort_by_key(|slot| Reverse(slot.stall));
    for slot in stalls.into_iter().take(WORST_STALLS) {
        let cause = slot.stalls_for().unwrap_or_default();
        let text = format!(
            "{:>6}  waits {} cycles for {cause}: {}",
            slot.spot, slot.stall, slot.text
        );
        page.add_linked(Tone::Plain, text, slot.spot.line);
    }
}

pub fn add_slots(page: &mut Page, estimate: &Estimate) {
    page.add_heading("     at  cycle  stall  instruction");
    for slot in &estimate.timeline {
        let stall = if slot.stall > 0 {
            slot.stall.to_string()
        } else {
            String::new()
        };
        let mut text = format!(
            "{:>7} {:>6} {stall:>6}  {}",
            slot.spot, slot.cycle, slot.text
        );
        if let Some(cause) = slot.stalls_for() {
            text += &format!("  // waits for {cause}");
        }
        page.add_linked(Tone::Numbered, text, slot.spot.line);
    }
}
