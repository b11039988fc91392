//! What ends a run: breakpoints, watchpoints and the errors that the launch is known to have.

use anyhow::Result;

use super::condition::Condition;
use super::datum::Byte;
use super::listing::Listing;
use super::names::Names;
use super::session::Note;
use super::timeline::{Next, WaveId};
use crate::emulator::{Executable, Site, Wave};

#[derive(Clone)]
pub struct Breakpoint {
    pub line: usize,
    /// The text is as the user wrote it.
    pub condition: Option<(String, Condition)>,
}

#[derive(Clone, Debug)]
pub struct Watchpoint {
    pub name: String,
    /// The bytes are those that this wave sees.
    pub owner: WaveId,
    pub bytes: Vec<Byte>,
}

#[derive(Default)]
pub struct Stops {
    pub breakpoints: Vec<Breakpoint>,
    pub watchpoints: Vec<Watchpoint>,
}

/// Why a run ends before an instruction.
pub enum Hit {
    Breakpoint {
        line: usize,
        lane: Option<usize>,
    },
    Watchpoint {
        number: usize,
        lane: Option<usize>,
    },
    Note(usize),
    /// It has got to where it was sent.
    Goal,
}

/// How often a wave has begun a line.
pub fn runs_of(wave: &Wave, listing: &Listing, line: usize) -> u64 {
    let starts = listing.starts_of(line).iter();
    starts.filter_map(|index| wave.runs.get(index)).sum()
}

/// Whether the next instruction is the one of a site.
pub fn is_at(next: &Next<'_>, site: Site) -> bool {
    let own = next.wave.site();
    own.step + 1 == site.step && own.wave == site.wave && own.group == site.group
}

impl Breakpoint {
    /// It goes to the first line from `line` on that makes an instruction.
    pub fn new(
        line: usize,
        condition: Option<String>,
        listing: &Listing,
        names: &Names,
    ) -> Result<Self> {
        let line = listing.line_with_code(line)?;
        let condition = match condition {
            Some(text) => Some((text.clone(), Condition::parse(&text, names, line)?)),
            None => None,
        };
        Ok(Self { line, condition })
    }

    fn hit(&self, next: &Next<'_>, listing: &Listing) -> Option<Hit> {
        let line = self.line;
        if !listing.is_on(line, next.index) || !listing.is_start_of(line, next.index) {
            return None;
        }
        let Some((_, condition)) = &self.condition else {
            return Some(Hit::Breakpoint { line, lane: None });
        };
        let lanes = condition.lanes(next.wave, runs_of(next.wave, listing, line) + 1);
        let lane = condition
            .is_per_lane()
            .then_some(lanes.trailing_zeros() as usize);
        (lanes != 0).then_some(Hit::Breakpoint { line, lane })
    }
}

impl Stops {
    pub fn hit(
        &self,
        next: &Next<'_>,
        listing: &Listing,
        executable: &Executable<'_>,
        notes: &[Note],
    ) -> Option<Hit> {
        let is_here =
            |note: &Note| note.is_error && note.site.is_some_and(|site| is_at(next, site));
        if let Some(number) = notes.iter().position(is_here) {
            return Some(Hit::Note(number));
        }
        if let Some(hit) = self
            .breakpoints
            .iter()
            .find_map(|one| one.hit(next, listing))
        {
            return Some(hit);
        }
        if self.watchpoints.is_empty() {
            return None;
        }
        let event = next.event(0);
        for (number, watchpoint) in self.watchpoints.iter().enumerate() {
            let is_written = |&&byte: &&Byte| event.writes(executable, watchpoint.owner, byte);
            if let Some(&byte) = watchpoint.bytes.iter().find(is_written) {
                let lane = event.lane_of(byte);
                return Some(Hit::Watchpoint { number, lane });
            }
        }
        None
    }
}
