//! Moves the user through time, and between waves and work-groups.

use anyhow::{Context, Result, bail, ensure};

use super::order::{Direction, Motion};
use super::scene::Scene;
use super::session::{Message, Seen, Session};
use super::stops::{Hit, is_at};
use super::timeline::{Event, Interrupted, Next, WaveId};
use super::views::View;
use crate::emulator::{Site, State};
use crate::isa::Control;

impl Session<'_> {
    /// The timeline must be where the user is.
    pub(super) fn scene(&self) -> Scene<'_> {
        Scene::of(self)
    }

    /// Makes the timeline's present time the user's. If the wave is not there, another gets the
    /// focus.
    pub(super) fn stay_here(&mut self, wave: WaveId, lane: Option<usize>) {
        let timeline = &mut self.timeline;
        timeline.anchor = timeline.time();
        self.focus = if timeline.wave(wave).is_some() {
            wave
        } else {
            timeline.latest_wave()
        };
        self.lane = lane.unwrap_or(self.lane);
        self.message = Message::default();
        self.go_to_line(self.scene().line());
        self.follow_instruction();
    }

    /// Keeps what the user sees now, so that changes can be marked after a move.
    pub(super) fn remember_state(&mut self) {
        let scene = self.scene();
        self.earlier = Some(Seen {
            wave: self.focus,
            file: scene.wave.file.clone(),
            lds: scene.group.shared.lds.bytes.clone(),
        });
    }

    pub(super) fn run(&mut self, motion: Motion, direction: Direction) -> Result<()> {
        self.remember_state();
        let is_step = matches!(motion, Motion::Step | Motion::Over);
        if is_step && direction == Direction::Forwards {
            ensure!(self.timeline.next().is_some(), "the launch has ended");
            ensure!(
                self.next_index().is_some(),
                "wave {} has ended; continue, or choose another wave",
                self.focus.number
            );
        }
        match (motion, direction) {
            (Motion::Step, Direction::Forwards) => self.step()?,
            (Motion::Over, Direction::Forwards) => self.step_over()?,
            (Motion::Step, Direction::Backwards) => self.step_back()?,
            (Motion::Over, Direction::Backwards) => self.step_back_over()?,
            (Motion::Continue, _) => return self.run_to_stop(None, direction),
            (Motion::ToCursor, _) => {
                let line = self.listing.line_with_code(self.viewer.line)?;
                return self.run_to_stop(Some(line), direction);
            }
        }
        self.stay_here(self.focus, None);
        let at_note = |site: Site| self.timeline.next().is_some_and(|next| is_at(&next, site));
        if let Some(note) = self
            .known
            .notes
            .iter()
            .find(|note| note.site.is_some_and(at_note))
        {
            self.inform(note.message.clone());
        }
        Ok(())
    }

    fn next_index(&self) -> Option<usize> {
        self.timeline.wave(self.focus)?.next_index()
    }

    /// Runs one instruction of the wave in focus, and the others until it is its turn again.
    fn step(&mut self) -> Result<(), Interrupted> {
        let focus = self.focus;
        let is_its_turn = |next: &Next<'_>| (WaveId::of(next.wave) == focus).then_some(());
        self.timeline.run_until(is_its_turn)?;
        self.timeline.step()?;
        if self.next_index().is_some() {
            self.timeline.run_until(is_its_turn)?;
        }
        Ok(())
    }

    fn is_call(&self, index: usize) -> bool {
        let control = self
            .code
            .program
            .get(index)
            .map(|instruction| instruction.control);
        matches!(control, Some(Control::Call { .. } | Control::CallTo(_)))
    }

    fn step_over(&mut self) -> Result<(), Interrupted> {
        let mut way_back = None;
        while let Some(index) = self.next_index()
            && self.timeline.next().is_some()
        {
            if way_back.is_none() && self.is_call(index) {
                way_back = Some(index + 1);
            }
            let line = self
                .listing
                .line_of(way_back.map_or(index, |after| after - 1));
            self.step()?;
            let Some(next) = self.next_index() else { break };
            way_back = way_back.filter(|&after| after != next);
            if way_back.is_none()
                && (self.listing.starts_line(next) || self.listing.line_of(next) != line)
            {
                break;
            }
        }
        Ok(())
    }

    /// The last event of the wave in focus before a time, if any is at an instruction that passes
    /// a test.
    fn earlier_event(
        &mut self,
        time: u64,
        test: impl Fn(usize) -> bool,
    ) -> Result<Option<Event>, Interrupted> {
        let focus = self.focus;
        let start = self.timeline.start_of(focus.group).unwrap_or(0);
        self.timeline.last_event(start..time, |event| {
            event.wave == focus && test(event.index)
        })
    }

    fn previous_event(&mut self, time: u64) -> Result<Event> {
        let number = self.focus.number;
        self.earlier_event(time, |_| true)?
            .with_context(|| format!("wave {number} is at its start"))
    }

    fn step_back(&mut self) -> Result<()> {
        let event = self.previous_event(self.timeline.anchor)?;
        self.timeline.go_to(event.time);
        Ok(())
    }

    fn step_back_over(&mut self) -> Result<()> {
        let mut later_index = self.next_index();
        let mut event = self.previous_event(self.timeline.anchor)?;
        loop {
            let has_returned = matches!(self.code.program[event.index].control, Control::JumpTo(_));
            if has_returned
                && let Some(call) = later_index.and_then(|index| index.checked_sub(1))
                && self.is_call(call)
                && let Some(calling) = self.earlier_event(event.time, |index| index == call)?
            {
                event = calling;
            }
            if self.listing.starts_line(event.index) {
                break;
            }
            let Some(earlier) = self.earlier_event(event.time, |_| true)? else {
                break;
            };
            later_index = Some(event.index);
            event = earlier;
        }
        self.timeline.go_to(event.time);
        Ok(())
    }

    /// With a `goal` it goes to that line in the wave in focus, and past all other stops.
    fn run_to_stop(&mut self, goal: Option<usize>, direction: Direction) -> Result<()> {
        let Self {
            timeline,
            stops,
            listing,
            known,
            focus,
            ..
        } = self;
        let executable = timeline.executable;
        let test = |next: &Next<'_>| match goal {
            Some(line) => (WaveId::of(next.wave) == *focus
                && listing.is_start_of(line, next.index))
            .then_some(Hit::Goal),
            None => stops.hit(next, listing, executable, &known.notes),
        };
        let has_stops = !stops.breakpoints.is_empty()
            || !stops.watchpoints.is_empty()
            || known.notes.iter().any(|note| note.is_error);
        let hit = match direction {
            Direction::Backwards if goal.is_some() => {
                timeline.run_back_until(timeline.start_of(focus.group).unwrap_or(0), test)
            }
            Direction::Backwards if has_stops => timeline.run_back_until(0, test),
            Direction::Backwards => Ok(None),
            Direction::Forwards => {
                // The stop that the user is at must not end the run at once.
                timeline.step()?;
                timeline.run_until(test)
            }
        };
        match (hit, goal) {
            (Ok(Some(hit)), _) => self.stop_at(hit)?,
            (Ok(None), Some(line)) => {
                let when = if direction == Direction::Forwards {
                    "does not come"
                } else {
                    "has not been"
                };
                bail!(
                    "wave {} {when} to {}",
                    self.focus.number,
                    self.listing.place(line)
                )
            }
            (Ok(None), None) if direction == Direction::Forwards => {
                self.stay_here(self.focus, None);
                self.inform("The launch has ended.");
            }
            (Ok(None), None) => {
                self.timeline.go_to(0);
                self.stay_here(self.timeline.latest_wave(), None);
                self.inform("This is the start of the launch.");
            }
            (Err(interrupted), _) => {
                self.stay_here(self.timeline.latest_wave(), None);
                bail!(interrupted);
            }
        }
        Ok(())
    }

    fn stop_at(&mut self, hit: Hit) -> Result<()> {
        let wave = self.timeline.latest_wave();
        match hit {
            Hit::Goal => self.stay_here(wave, None),
            Hit::Note(number) => self.arrive_at_note(number)?,
            Hit::Breakpoint { line, lane } => {
                self.stay_here(wave, lane);
                self.inform(format!(
                    "Stopped at the breakpoint at {}.",
                    self.listing.place(line)
                ));
            }
            Hit::Watchpoint { number, lane } => {
                self.stay_here(wave, lane);
                self.inform(format!(
                    "This writes {}.",
                    self.stops.watchpoints[number].name
                ));
            }
        }
        Ok(())
    }

    /// Moves the timeline to the first instruction of a work-group.
    pub(super) fn find_group(&mut self, group: [u32; 3]) -> Result<()> {
        if let Some(start) = self.timeline.start_of(group) {
            self.timeline.go_to(start);
            return Ok(());
        }
        let found = self
            .timeline
            .run_until(|next| (next.wave.group == group).then_some(()))?;
        let [x, y, z] = group;
        found.with_context(|| format!("work-group {x},{y},{z} does not run in this launch"))
    }

    pub(super) fn go_to_note(&mut self, number: usize) -> Result<()> {
        if let Some(site) = self.known.notes[number].site {
            self.find_group(site.group)?;
            let found = self
                .timeline
                .run_until(|next| is_at(next, site).then_some(()))?;
            found.context("the launch does not come to that place again")?;
            // An endless loop is reported at its branch, wherever the limit was reached.
            let focus = self.timeline.latest_wave();
            let is_site = |event: &Event| event.wave == focus && event.index == site.index;
            let now = self.timeline.time();
            let event = self.timeline.last_event(0..now + 1, is_site)?;
            self.timeline.go_to(event.map_or(now, |event| event.time));
        } else {
            self.timeline.run_until(|_| None::<()>)?;
        }
        self.arrive_at_note(number)
    }

    /// The timeline must be at the note's place.
    fn arrive_at_note(&mut self, number: usize) -> Result<()> {
        let note = &self.known.notes[number];
        let (site, element) = (note.site, note.element);
        let message = note.message.clone();
        self.stay_here(self.timeline.latest_wave(), site.and_then(|site| site.lane));
        match element.map(|address| self.element_at(address)) {
            Some(datum) if site.is_some() => {
                self.point_at(datum);
                self.note_wrong_element(datum);
                self.explain_next(datum)?;
            }
            Some(datum) => self.point_at(datum),
            None if self.scene().reaches.is_empty() => self.viewer.show(View::Pending),
            None => self.viewer.show(View::Access),
        }
        self.inform(message);
        Ok(())
    }

    pub(super) fn next_wave(&mut self, steps: isize) {
        let count = self.scene().group.waves.len() as isize;
        let number = (self.focus.number as isize + steps).rem_euclid(count) as usize;
        self.focus_on(WaveId {
            number,
            ..self.focus
        });
    }

    /// The wave's work-group must be there at the timeline's present time.
    pub(super) fn focus_on(&mut self, wave: WaveId) {
        self.stay_here(wave, None);
        match self.scene().wave.state {
            State::AtBarrier => self.inform("This wave waits at the barrier before this line."),
            State::Ended => self.inform("This wave has ended."),
            State::Running | State::Polling => {}
        }
    }

    pub(super) fn next_group(&mut self, steps: isize) -> Result<()> {
        let [width, height, _] = self.launch.grid.map(u64::from);
        let [x, y, z] = self.focus.group.map(u64::from);
        let own = (z * height + y) * width + x;
        let mut numbers = self.launch.groups.iter().cloned().flatten();
        let number = if steps > 0 {
            numbers
                .find(|&number| number > own)
                .context("this is the last work-group")?
        } else {
            numbers
                .rfind(|&number| number < own)
                .context("this is the first work-group")?
        };
        let group = self.launch.group_id(number);
        self.find_group(group)?;
        self.focus_on(WaveId { group, number: 0 });
        Ok(())
    }
}
