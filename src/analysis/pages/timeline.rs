//! An estimate, drawn.

use std::cmp::Reverse;

use crate::analysis::estimate::{Estimate, Slot};
use crate::analysis::loops::Unit;
use crate::text::{Page, Tone};

const COLUMNS: usize = 60;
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
    /// A cycle is cut into `COLUMNS` ticks, so that a column has `cycles` of them.
    covered_ticks: [u64; COLUMNS],
}

impl Strip {
    fn new(estimate: &Estimate) -> Self {
        Self {
            cycles: estimate.cycles.into(),
            covered_ticks: [0; COLUMNS],
        }
    }

    /// What passes the end of the trip covers the start of the next.
    fn cover(&mut self, first_cycle: u32, cycles: u32) {
        let column_ticks = self.cycles;
        let start = u64::from(first_cycle) * COLUMNS as u64;
        let end = start + u64::from(cycles).min(self.cycles) * COLUMNS as u64;
        for column in start / column_ticks..end.div_ceil(column_ticks) {
            let from = start.max(column * column_ticks);
            let to = end.min((column + 1) * column_ticks);
            self.covered_ticks[column as usize % COLUMNS] += to - from;
        }
    }

    fn text(&self) -> String {
        let top = LEVELS.len() as u64 - 1;
        let mut text = String::new();
        for ticks in self.covered_ticks {
            let level = (top * ticks).div_ceil(self.cycles).min(top);
            text.push(LEVELS[level as usize]);
        }
        text
    }
}

fn stalls_for(slot: &Slot) -> Option<&'static str> {
    slot.cause?.stalls_for()
}

fn stalls(estimate: &Estimate) -> Vec<&Slot> {
    estimate
        .timeline
        .iter()
        .filter(|slot| stalls_for(slot).is_some())
        .collect()
}

pub fn add_strips(page: &mut Page, estimate: &Estimate) {
    for (name, unit) in DRAWN_UNITS {
        let slots: Vec<&Slot> = estimate
            .timeline
            .iter()
            .filter(|slot| slot.unit == unit)
            .collect();
        if slots.is_empty() {
            continue;
        }
        let mut strip = Strip::new(estimate);
        for slot in slots {
            strip.cover(slot.cycle, slot.busy);
        }
        page.add(Tone::Plain, format!("{name:7}{}", strip.text()));
    }
    let mut strip = Strip::new(estimate);
    for slot in stalls(estimate) {
        strip.cover(slot.cycle - slot.stall, slot.stall);
    }
    page.add(Tone::Plain, format!("stall  {}", strip.text()));
    let end = format!("{} cycles", estimate.cycles);
    page.add(
        Tone::Faint,
        format!("       0{end:>width$}", width = COLUMNS - 1),
    );
}

pub fn add_worst_stalls(page: &mut Page, estimate: &Estimate) {
    let mut stalls = stalls(estimate);
    stalls.sort_by_key(|slot| Reverse(slot.stall));
    for slot in stalls.into_iter().take(WORST_STALLS) {
        let cause = stalls_for(slot).unwrap_or_default();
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
        if let Some(cause) = stalls_for(slot) {
            text += &format!("  // waits for {cause}");
        }
        page.add_linked(Tone::Numbered, text, slot.spot.line);
    }
}
