//! Runs a launch one instruction at a time, in the order of [`Launch::run`] on one thread.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::executable::Executable;
use super::finding::Stop;
use super::group::{Group, Progress};
use super::launch::Launch;
use super::machine::{Addresses, Dispatch, Machine, Record};
use super::memory::{Memory, View};
use super::pages::Pages;
use super::start;
use super::step::Buffers;
use super::turns::Turns;
use super::wave::{Running, State, Wave};

/// All of a launch's state but its memory.
#[derive(Clone, Default)]
struct Position {
    /// This many instructions have run.
    time: u64,
    later_groups: VecDeque<Range<u64>>,
    turns: Turns,
    /// There is none once the launch has ended.
    running: Option<Group>,
    /// This wave of it runs the next instruction, and has run `turn_length` in this turn.
    wave: usize,
    turn_length: u64,
    /// It is kept so that its last state can be looked at.
    last_ended: Option<Arc<Group>>,
    stores: u64,
}

pub struct Checkpoint {
    position: Position,
    pages: Pages,
}

pub struct Stepper<'a> {
    dispatch: Dispatch<'a>,
    memory: Memory,
    position: Position,
    /// Nothing reads this. What a launch finds is known from running it whole.
    record: Record,
    buffers: Option<Box<Buffers>>,
}

impl Position {
    /// Gives the turn to the first wave from `self.wave` on that can run. Barriers open and
    /// work-groups start on the way.
    fn pass_turn(&mut self, machine: &mut Machine<'_>) -> Result<(), Stop> {
        self.turn_length = 0;
        loop {
            let Some(group) = &mut self.running else {
                self.running = self.turns.next(machine);
                if self.running.is_none() {
                    let Some(numbers) = self.later_groups.pop_front() else {
                        return Ok(());
                    };
                    self.turns = Turns::new(numbers);
                }
                continue;
            };
            if let Some(wave) = group.waves[self.wave..]
                .iter_mut()
                .find(|wave| wave.wants_turn())
            {
                wave.state = State::Running;
                self.wave = wave.number;
                return Ok(());
            }
            self.wave = 0;
            let progress = group.end_round(machine)?;
            if progress != Progress::Running
                && let Some(group) = self.running.take()
            {
                let group = self.last_ended.insert(group.into());
                self.turns.end(group, progress, machine)?;
            }
        }
    }

    fn step(&mut self, machine: &mut Machine<'_>) -> Result<(), Stop> {
        let Some(group) = &mut self.running else {
            return Ok(());
        };
        let wave = &mut group.waves[self.wave];
        let shared = &mut group.shared;
        self.time += 1;
        self.turn_length += 1;
        group.instructions += 1;
        if let Some(index) = wave.next_index() {
            *wave.runs.entry(index).or_default() += 1;
        }
        let ran = Running {
            wave,
            shared,
            machine,
        }
        .run_next();
        ran.map_err(|cause| Stop {
            site: wave.site(),
            cause,
        })?;
        if wave.keeps_turn(self.turn_length) {
            return Ok(());
        }
        self.wave += 1;
        self.pass_turn(machine)
    }
}

impl<'a> Stepper<'a> {
    pub fn new(executable: &'a Executable<'a>, launch: &'a Launch, mut memory: Memory) -> Self {
        let addresses = start::place_in_memory(executable, launch, &mut memory);
        memory.keep_pages();
        let dispatch = Dispatch {
            executable,
            launch,
            addresses,
        };
        let mut stepper = Self {
            dispatch,
            memory,
            position: Position {
                later_groups: launch.groups.iter().cloned().collect(),
                ..Position::default()
            },
            record: Record::new(dispatch),
            buffers: None,
        };
        stepper.advance(Position::pass_turn);
        stepper
    }

    fn advance(&mut self, work: fn(&mut Position, &mut Machine<'_>) -> Result<(), Stop>) {
        let position = &mut self.position;
        let mut machine = Machine {
            dispatch: self.dispatch,
            memory: View::Direct(&mut self.memory),
            record: &mut self.record,
            buffers: self.buffers.take().unwrap_or_default(),
            stores: position.stores,
        };
        if work(position, &mut machine).is_err()
            && let Some(group) = position.running.take()
        {
            position.last_ended = Some(group.into());
        }
        position.stores = machine.stores;
        self.buffers = Some(machine.buffers);
    }

    /// Does nothing once the launch has ended.
    pub fn step(&mut self) {
        self.advance(Position::step);
    }

    /// This many instructions have run.
    pub fn time(&self) -> u64 {
        self.position.time
    }

    /// The wave that runs the next instruction, unless the launch has ended.
    pub fn next_wave(&self) -> Option<&Wave> {
        Some(&self.position.running.as_ref()?.waves[self.position.wave])
    }

    /// The last wave of the work-group that ended last, or the one at which it stopped.
    pub fn last_wave(&self) -> Option<&Wave> {
        let waves = &self.position.last_ended.as_ref()?.waves;
        let stopped = waves
            .get(self.position.wave)
            .filter(|wave| wave.next_index().is_some());
        stopped.or(waves.last())
    }

    /// Finds a work-group that runs, that waits for another, or that was the last to end.
    pub fn group(&self, id: [u32; 3]) -> Option<&Group> {
        let position = &self.position;
        let resting = position.turns.waiting.iter().chain(&position.last_ended);
        let mut all = position.running.iter().chain(resting.map(Arc::as_ref));
        all.find(|group| group.waves[0].group == id)
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn addresses(&self) -> Addresses {
        self.dispatch.addresses
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint {
            position: self.position.clone(),
            pages: self.memory.save_pages(),
        }
    }

    /// The checkpoint may be from an earlier time or from a later one.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.position = checkpoint.position.clone();
        self.memory.restore_pages(&checkpoint.pages);
    }
}
