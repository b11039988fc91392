//! An estimate, drawn.

use super::estimate::{Cause, Estimate, Slot};
use super::loops::Unit;
use crate::text::{Page, Tone};

const COLUMNS: u64 = 60;
const WORST_STALLS: usize = 6;

impl Cause {
    fn name(self) -> &'static str {
        ["the matrix unit", "a result", "LDS", "memory"][self as usize]
    }
}

impl Estimate {
    pub fn matrix_percent(&self) -> u64 {
        100 * u64::from(self.matrix_cycles) / u64::from(self.cycles)
    }

    /// One character for each stretch of the trip, as high as the share of it that `spans` cover.
    fn strip(&self, spans: impl Iterator<Item = (u32, u32)>) -> String {
        let (cycles, mut covered) = (u64::from(self.cycles), [0; COLUMNS as usize]);
        // In sixtieths of a cycle, so that a column has `cycles` of them. What passes the end is the next trip's start.
        for (start, length) in spans {
            let (start, end) = (
                u64::from(start) * COLUMNS,
                (u64::from(start) + u64::from(length).min(cycles)) * COLUMNS,
            );
            for column in start / cycles..end.div_ceil(cycles) {
                covered[(column % COLUMNS) as usize] +=
                    end.min((column + 1) * cycles) - start.max(column * cycles);
            }
        }
        covered
            .iter()
            .filter_map(|&part| {
                "·▁▂▃▄▅▆▇█"
                    .chars()
                    .nth((8 * part).div_ceil(cycles).min(8) as usize)
            })
            .collect()
    }

    /// Waiting for a busy matrix unit loses nothing.
    fn stalls(&self) -> impl Iterator<Item = &Slot> {
        self.timeline
            .iter()
            .filter(|slot| slot.cause.is_some_and(|cause| cause != Cause::MatrixUnit))
    }

    pub(super) fn add_summary(&self, page: &mut Page) {
        let lanes = [
            ("matrix", Unit::Matrix),
            ("VALU", Unit::Valu),
            ("SALU", Unit::Salu),
            ("LDS", Unit::Lds),
            ("global", Unit::Global),
        ];
        for (name, unit) in lanes
            .into_iter()
            .filter(|(_, unit)| self.timeline.iter().any(|slot| slot.unit == *unit))
        {
            let spans = self
                .timeline
                .iter()
                .filter(|slot| slot.unit == unit)
                .map(|slot| (slot.cycle, slot.busy));
            page.add(Tone::Plain, format!("{name:7}{}", self.strip(spans)));
        }
        page.add(
            Tone::Plain,
            format!(
                "stall  {}",
                self.strip(
                    self.stalls()
                        .map(|slot| (slot.cycle - slot.stall, slot.stall))
                )
            ),
        );
        page.add(
            Tone::Faint,
            format!(
                "       0{:>1$}",
                format!("{} cycles", self.cycles),
                COLUMNS as usize - 1
            ),
        );
        let mut worst: Vec<&Slot> = self.stalls().collect();
        worst.sort_by_key(|slot| std::cmp::Reverse(slot.stall));
        for slot in worst.into_iter().take(WORST_STALLS) {
            let cause = slot.cause.map_or("", Cause::name);
            page.add_linked(
                Tone::Plain,
                format!(
                    "{:>6}  waits {} cycles for {cause}: {}",
                    slot.spot, slot.stall, slot.text
                ),
                slot.spot.line,
            );
        }
    }

    pub(super) fn add_slots(&self, page: &mut Page) {
        page.add_heading("     at  cycle  stall  instruction");
        for slot in &self.timeline {
            let stall = if slot.stall > 0 {
                slot.stall.to_string()
            } else {
                String::new()
            };
            let cause = slot
                .cause
                .filter(|&cause| cause != Cause::MatrixUnit)
                .map(|cause| format!("  // waits for {}", cause.name()));
            let text = format!(
                "{:>7} {:>6} {stall:>6}  {}{}",
                slot.spot,
                slot.cycle,
                slot.text,
                cause.unwrap_or_default()
            );
            page.add_linked(Tone::Numbered, text, slot.spot.line);
        }
    }
}
