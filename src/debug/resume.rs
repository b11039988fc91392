//! Takes a session over to an edited text: the same wave, the same line, and the same time round.

use std::sync::Arc;

use anyhow::{Result, bail};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use super::datum::Byte;
use super::listing::Listing;
use super::session::Session;
use super::stops::{Breakpoint, Watchpoint, runs_of};
use super::timeline::{Next, WaveId};
use super::views::{View, Viewer};
use crate::emulator::Space;

#[derive(Clone, Debug)]
pub struct Resume {
    listing: Arc<Listing>,
    focus: WaveId,
    lane: usize,
    line: usize,
    /// The wave had come to the line this often, and this time counts.
    count: u64,
    /// It had run this many instructions of the line.
    inside: usize,
    has_ended: bool,
    /// Each is a line, with its condition.
    breakpoints: Vec<(usize, Option<String>)>,
    watchpoints: Vec<Watchpoint>,
    viewer: Viewer,
}

/// Finds the lines of an earlier text in a later one.
struct LineMap(Vec<Hunk>);

impl LineMap {
    fn new(old: &Listing, new: &Listing) -> Self {
        let input = InternedInput::new(old.source.text(), new.source.text());
        Self(
            Diff::compute(Algorithm::Histogram, &input)
                .hunks()
                .collect(),
        )
    }

    /// A line that was changed goes to the one in its place.
    fn follow(&self, line: usize) -> usize {
        let index = line as u32 - 1;
        let followed = match self.0.iter().rfind(|hunk| hunk.before.start <= index) {
            None => index,
            Some(hunk) if index >= hunk.before.end => hunk.after.end + (index - hunk.before.end),
            Some(hunk) => {
                let last = hunk.after.len().saturating_sub(1) as u32;
                hunk.after.start + (index - hunk.before.start).min(last)
            }
        };
        followed as usize + 1
    }
}

impl Session<'_> {
    pub(super) fn place_to_resume(&self) -> Resume {
        let scene = self.scene();
        let line = scene.line();
        let starts = self.listing.starts_of(line);
        let index = scene.index.unwrap_or(0);
        let start = starts.iter().rfind(|&&start| start <= index);
        let inside = start.map_or(0, |start| index - start);
        let to_keep = |one: &Breakpoint| {
            (
                one.line,
                one.condition.as_ref().map(|(text, _)| text.clone()),
            )
        };
        Resume {
            listing: self.listing.clone(),
            focus: self.focus,
            lane: self.lane,
            line,
            count: runs_of(scene.wave, &self.listing, line) + u64::from(inside == 0),
            inside,
            has_ended: scene.index.is_none(),
            breakpoints: self.stops.breakpoints.iter().map(to_keep).collect(),
            watchpoints: self.stops.watchpoints.clone(),
            viewer: self.viewer.clone(),
        }
    }

    /// Returns a sentence for each breakpoint that cannot be kept.
    fn take_over_stops(&mut self, resume: &Resume, lines: &LineMap) -> Vec<String> {
        let mut lost = Vec::new();
        for (line, condition) in resume.breakpoints.iter().cloned() {
            match Breakpoint::new(lines.follow(line), condition, &self.listing, &self.names) {
                Ok(breakpoint) => self.stops.breakpoints.push(breakpoint),
                Err(cause) => {
                    lost.push(format!(" The breakpoint of line {line} is gone: {cause}."))
                }
            }
        }
        self.stops.watchpoints.clone_from(&resume.watchpoints);
        lost
    }

    /// In another case an element of a tensor lies elsewhere, so watchpoints on memory end.
    pub(super) fn keep_stops_of_other_case(&mut self, resume: &Resume) {
        let lines = LineMap::new(&resume.listing, &self.listing);
        self.take_over_stops(resume, &lines);
        let is_in_memory = |one: &Watchpoint| matches!(one.bytes[0], Byte::At(Space::Memory, _));
        self.stops.watchpoints.retain(|one| !is_in_memory(one));
    }

    pub(super) fn resume(&mut self, resume: Resume) -> Result<()> {
        let lines = LineMap::new(&resume.listing, &self.listing);
        let lost = self.take_over_stops(&resume, &lines);
        self.viewer = resume.viewer.clone();
        if self.viewer.view == View::Origin {
            self.viewer.view = View::Lanes;
        }
        self.go_to_line(lines.follow(resume.viewer.line));

        let line = self.listing.line_with_code(lines.follow(resume.line))?;
        let place = self.find_place(&resume, line)?;
        self.stay_here(
            resume.focus,
            Some(resume.lane.min(self.code.program.wave_size as usize - 1)),
        );
        let verdict = match self.known.notes.first() {
            Some(note) if note.is_error => format!("The launch fails: {}", note.message),
            _ if self.known.is_gemm => "This case passes.".to_owned(),
            _ => "The launch has no error.".to_owned(),
        };
        self.inform(format!("Restarted {place}.{} {verdict}", lost.concat()));
        Ok(())
    }

    /// Moves the timeline as near to the old place as it gets, and says how near that is.
    fn find_place(&mut self, resume: &Resume, line: usize) -> Result<&'static str> {
        let focus = resume.focus;
        self.find_group(focus.group)?;
        let listing = self.listing.clone();
        let mut last_visit = None;
        let mut count = 0;
        while self
            .timeline
            .wave(focus)
            .is_some_and(|wave| wave.next_index().is_some())
            && let Some(next) = self.timeline.next()
        {
            if WaveId::of(next.wave) == focus
                && listing.is_start_of(line, next.index)
                && !resume.has_ended
            {
                count += 1;
                last_visit = Some(self.timeline.time());
                if count == resume.count {
                    let goal = next.index + resume.inside;
                    let is_there = |next: &Next<'_>| {
                        let has_arrived = next.index >= goal || !listing.is_on(line, next.index);
                        (WaveId::of(next.wave) == focus && has_arrived).then_some(())
                    };
                    self.timeline.run_until(is_there)?;
                    return Ok("at the same place");
                }
            }
            self.timeline.step()?;
        }
        match last_visit {
            _ if resume.has_ended => Ok("at the end of the wave"),
            Some(time) => {
                self.timeline.go_to(time);
                Ok("at the wave's last time on this line")
            }
            None => bail!(
                "restarted from the beginning, since wave {} no longer comes to line {line}",
                focus.number
            ),
        }
    }
}
