//! Says which lanes of an access meet in which bank.

use super::LineCosts;
use crate::emulator::{Meeting, Reach, lanes_of};
use crate::isa::Family;
use crate::text::{Page, Tone, number_runs};

/// An address is given for at most this many lanes of a bank.
const SHOWN_ADDRESSES: usize = 4;

/// `meetings` have the same lanes, as the words of a wide access do.
fn meeting_row(meetings: &[Meeting], reach: &Reach) -> String {
    let first = &meetings[0];
    let banks: Vec<usize> = meetings.iter().map(|one| one.bank as usize).collect();
    let noun = if banks.len() == 1 { "bank" } else { "banks" };
    let mut addresses = Vec::new();
    for &lane in first.lanes.iter().take(SHOWN_ADDRESSES) {
        addresses.push(reach.addresses[lane].to_string());
    }
    if first.lanes.len() > SHOWN_ADDRESSES {
        addresses.push("…".to_owned());
    }
    let banks = format!("{noun} {}", number_runs(&banks));
    format!(
        "{banks:11}  lanes {} take {} turns, at {}",
        number_runs(&first.lanes),
        first.turns,
        addresses.join(", ")
    )
}

impl LineCosts {
    /// Shows the line's worst access, if it has a conflict. `is_brief` keeps to its worst phase.
    pub(super) fn add_conflict(&self, page: &mut Page, family: Family, is_brief: bool) {
        let Some(conflict) = &self.worst_conflict else {
            return;
        };
        let line = self.spot.line;
        let [x, y, z] = conflict.site.group;
        page.add(Tone::Plain, "");
        let heading = format!("Bank conflicts at {}: {}", self.spot.place(), self.text);
        page.add_linked(Tone::Heading, heading, line);
        let summary = format!(
            "In work-group {x},{y},{z}, wave {}, one access takes {} cycles where {} would do.",
            conflict.site.wave, conflict.cycles.actual, conflict.cycles.ideal
        );
        page.add_linked(Tone::Prose, summary, line);

        let meetings = conflict.reach.meetings(family);
        let mut phases: Vec<&[Meeting]> = meetings.chunk_by(|a, b| a.phase == b.phase).collect();
        if is_brief {
            let most_turns = |phase: &&[Meeting]| phase.iter().map(|one| one.turns).max();
            phases = Vec::from_iter(phases.into_iter().rev().max_by_key(most_turns));
        }
        for phase in phases {
            let lanes: Vec<usize> = lanes_of(phase[0].phase).collect();
            let text = format!("Lanes {} are served together:", number_runs(&lanes));
            page.add_linked(Tone::Faint, text, line);
            for alike in phase.chunk_by(|a, b| a.lanes == b.lanes) {
                page.add_linked(Tone::Prose, meeting_row(alike, &conflict.reach), line);
            }
        }
    }
}
