//! Moves a launch to any time, which is the number of instructions that have run. A launch always
//! goes the same way, so going back means running again from a checkpoint.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use crate::emulator::{
    Cancel, Checkpoint, Executable, Group, Launch, Memory, Reach, RegisterFile, Stepper, Wave,
};

/// Checkpoints are taken at multiples of this. Running this many instructions takes about 2 ms.
const CHUNK: u64 = 2048;
/// With each doubling of the distance from where the user is, this many more checkpoints are kept.
/// So their number grows only with the logarithm of the launch's length.
const CHECKPOINTS_PER_DOUBLING: u64 = 2;
/// The events of this many chunks are kept, in at most 2.5 MB each.
const KEPT_CHUNKS: usize = 24;
const KEPT_FILES: usize = 64;

/// A search that goes back no further than this runs nothing twice.
pub const RECENT_PAST: u64 = CHUNK * (KEPT_CHUNKS as u64 - 2);

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveId {
    pub group: [u32; 3],
    pub number: usize,
}

impl WaveId {
    pub fn of(wave: &Wave) -> Self {
        Self {
            group: wave.group,
            number: wave.number,
        }
    }
}

/// The instruction that runs next.
pub struct Next<'a> {
    pub wave: &'a Wave,
    pub index: usize,
    lds_size: usize,
    executable: &'a Executable<'a>,
}

impl Next<'_> {
    pub fn reaches(&self) -> Vec<Reach> {
        self.executable
            .reaches(self.index, &self.wave.file, self.lds_size)
    }

    pub fn event(&self, time: u64) -> Event {
        Event {
            time,
            wave: WaveId::of(self.wave),
            index: self.index,
            exec: self.wave.file.exec(),
            reaches: self.reaches(),
        }
    }
}

/// One instruction that ran.
#[derive(Clone)]
pub struct Event {
    pub time: u64,
    pub wave: WaveId,
    pub index: usize,
    pub exec: u64,
    pub reaches: Vec<Reach>,
}

/// The most recently used comes last.
struct Recent<T>(VecDeque<(u64, T)>);

impl<T: Clone> Recent<T> {
    fn get(&mut self, key: u64) -> Option<T> {
        let place = self.0.iter().position(|(own, _)| *own == key)?;
        let item = self.0.remove(place)?;
        self.0.push_back(item.clone());
        Some(item.1)
    }

    fn put(&mut self, key: u64, value: T, limit: usize) {
        if self.0.len() == limit {
            self.0.pop_front();
        }
        self.0.push_back((key, value));
    }
}

pub struct Timeline<'a> {
    pub executable: &'a Executable<'a>,
    stepper: Stepper<'a>,
    /// The waves start with their first arguments in SGPRs.
    pub preloads: bool,
    /// The user is at this time. Searches leave it, and come back to it.
    pub anchor: u64,
    /// Setting this ends a search.
    pub cancel: Cancel,
    checkpoints: BTreeMap<u64, Checkpoint>,
    /// It has the work-groups that have started so far.
    group_starts: HashMap<[u32; 3], u64>,
    last_group: Option<[u32; 3]>,
    chunks: Recent<Rc<[Event]>>,
    files: Recent<Rc<RegisterFile>>,
}

/// Whether a checkpoint at `time` is worth keeping for someone at `centre`.
fn is_kept(time: u64, centre: u64) -> bool {
    let distance = time.abs_diff(centre) / CHUNK / CHECKPOINTS_PER_DOUBLING;
    let spacing = CHUNK << distance.max(1).ilog2();
    time.is_multiple_of(spacing)
}

impl<'a> Timeline<'a> {
    pub fn new(executable: &'a Executable<'a>, launch: &'a Launch, memory: Memory) -> Self {
        let mut timeline = Self {
            executable,
            stepper: Stepper::new(executable, launch, memory),
            preloads: launch.preloads,
            anchor: 0,
            cancel: Cancel::default(),
            checkpoints: BTreeMap::new(),
            group_starts: HashMap::new(),
            last_group: None,
            chunks: Recent(VecDeque::new()),
            files: Recent(VecDeque::new()),
        };
        timeline.take_note(0);
        timeline
    }

    pub fn time(&self) -> u64 {
        self.stepper.time()
    }

    pub fn memory(&self) -> &Memory {
        self.stepper.memory()
    }

    pub fn argument_address(&self) -> u64 {
        self.stepper.addresses().arguments
    }

    pub fn group(&self, id: [u32; 3]) -> Option<&Group> {
        self.stepper.group(id)
    }

    pub fn wave(&self, id: WaveId) -> Option<&Wave> {
        self.group(id.group)?.waves.get(id.number)
    }

    /// The wave that ran last before the launch ended, or else the one that runs next.
    pub fn latest_wave(&self) -> WaveId {
        match self.stepper.next_wave() {
            Some(wave) => WaveId::of(wave),
            None => self.stepper.last_wave().map(WaveId::of).unwrap_or_default(),
        }
    }

    /// It is known once the work-group has started.
    pub fn start_of(&self, group: [u32; 3]) -> Option<u64> {
        self.group_starts.get(&group).copied()
    }

    /// Returns nothing at the end of the launch.
    pub fn next(&self) -> Option<Next<'_>> {
        let wave = self.stepper.next_wave()?;
        let index = wave
            .next_index()
            .filter(|&index| index < self.executable.program.len())?;
        Some(Next {
            wave,
            index,
            lds_size: self.group(wave.group)?.shared.lds.size(),
            executable: self.executable,
        })
    }

    /// Keeps what is worth keeping of the present time, for someone who is going to `goal`.
    fn take_note(&mut self, goal: u64) {
        let time = self.time();
        if let Some(wave) = self.stepper.next_wave()
            && self.last_group.replace(wave.group) != Some(wave.group)
        {
            self.group_starts.entry(wave.group).or_insert(time);
        }
        if time.is_multiple_of(CHUNK)
            && is_kept(time, goal)
            && !self.checkpoints.contains_key(&time)
        {
            let anchor = self.anchor;
            self.checkpoints
                .retain(|&at, _| is_kept(at, goal) || is_kept(at, anchor));
            self.checkpoints.insert(time, self.stepper.checkpoint());
        }
    }

    /// Runs one instruction, unless the launch has ended.
    pub fn step(&mut self) -> Result<(), Interrupted> {
        if self.cancel.is_set() {
            return Err(Interrupted);
        }
        self.stepper.step();
        self.take_note(self.time());
        Ok(())
    }

    /// The launch must last until `time`. This is never interrupted.
    pub fn go_to(&mut self, time: u64) {
        let now = self.time();
        if let Some((&at, checkpoint)) = self.checkpoints.range(..=time).next_back()
            && (time < now || at > now)
        {
            self.stepper.restore(checkpoint);
        }
        while self.time() < time && self.next().is_some() {
            self.stepper.step();
            self.take_note(time);
        }
    }

    /// Runs until `test` gives something for the next instruction, or to the end of the launch.
    pub fn run_until<T>(
        &mut self,
        mut test: impl FnMut(&Next<'_>) -> Option<T>,
    ) -> Result<Option<T>, Interrupted> {
        while let Some(next) = self.next() {
            if let Some(found) = test(&next) {
                return Ok(Some(found));
            }
            self.step()?;
        }
        Ok(None)
    }

    /// Goes to the last time from `earliest` on, and before now, at which `test` gives something.
    /// Without any it ends anywhere.
    pub fn run_back_until<T>(
        &mut self,
        earliest: u64,
        mut test: impl FnMut(&Next<'_>) -> Option<T>,
    ) -> Result<Option<T>, Interrupted> {
        let mut end = self.time();
        while end > earliest {
            let checkpoint = self.checkpoints.range(..end).next_back();
            let start = checkpoint.map_or(0, |(&at, _)| at).max(earliest);
            self.go_to(start);
            let mut last = None;
            while self.time() < end
                && let Some(next) = self.next()
            {
                if let Some(found) = test(&next) {
                    last = Some((self.time(), found));
                }
                self.step()?;
            }
            if let Some((time, found)) = last {
                self.go_to(time);
                return Ok(Some(found));
            }
            end = start;
        }
        Ok(None)
    }

    fn chunk(&mut self, number: u64) -> Result<Rc<[Event]>, Interrupted> {
        if let Some(events) = self.chunks.get(number) {
            return Ok(events);
        }
        self.go_to(number * CHUNK);
        let mut events = Vec::new();
        while events.len() < CHUNK as usize
            && let Some(next) = self.next()
        {
            events.push(next.event(self.time()));
            self.step()?;
        }
        let events: Rc<[Event]> = events.into();
        self.chunks.put(number, events.clone(), KEPT_CHUNKS);
        Ok(events)
    }

    /// Finds the last event within `times` that passes a test. It may end at any time.
    pub fn last_event(
        &mut self,
        times: std::ops::Range<u64>,
        test: impl Fn(&Event) -> bool,
    ) -> Result<Option<Event>, Interrupted> {
        for number in (times.start / CHUNK..times.end.div_ceil(CHUNK)).rev() {
            let events = self.chunk(number)?;
            let found = events
                .iter()
                .rfind(|event| times.contains(&event.time) && test(event));
            if found.is_some() {
                return Ok(found.cloned());
            }
        }
        Ok(None)
    }

    /// The registers of an event's wave, just before it. It may end at any time.
    pub fn file_before(&mut self, event: &Event) -> Rc<RegisterFile> {
        if let Some(file) = self.files.get(event.time) {
            return file;
        }
        self.go_to(event.time);
        let next = self.next().expect("an event is an instruction that runs");
        let file = Rc::new(next.wave.file.clone());
        self.files.put(event.time, file.clone(), KEPT_FILES);
        file
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_checkpoints_are_kept_and_the_nearest_among_them() {
        let chunks = 1 << 16;
        for centre in [0, 12_345 * CHUNK + 7, chunks * CHUNK] {
            let kept = (0..=chunks).filter(|chunk| is_kept(chunk * CHUNK, centre));
            assert!(kept.count() <= 2 * 16 * CHECKPOINTS_PER_DOUBLING as usize);
            assert!(is_kept(0, centre));
            assert!(is_kept(centre - centre % CHUNK, centre));
        }
    }
}
