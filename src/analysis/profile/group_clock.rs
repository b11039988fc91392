//! Times the waves of one work-group on a compute unit that they have to themselves.

use crate::analysis::pipeline::{Cause, Hold, Issue, Ports, Simd, Wave};
use crate::emulator::{Issued, SEGMENT_SIZE};
use crate::isa::{Class, Instruction, Operation};
use crate::program::Program;
use crate::schedule::timing;

/// One instruction of one wave, with its times.
pub struct Timed {
    pub wave: usize,
    pub index: usize,
    pub issue: Issue,
    /// The wave could issue its next instruction in this cycle.
    pub end: u64,
}

struct Runner<'a> {
    wave: Wave,
    /// These are the instructions that it has still to run.
    rest: &'a [Issued],
    /// What its next instruction waits for, of its own.
    own_hold: Option<Hold>,
    /// It has signalled the barrier in these cycles.
    signals: Vec<u64>,
    barriers_passed: usize,
}

fn signals_barrier(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::Barrier | Operation::SignalBarrier
    )
}

impl Runner<'_> {
    /// Looks ahead to its next instruction. A wave signals a barrier as soon as it comes to it.
    fn arrive(&mut self, program: &Program) {
        let Some(next) = self.rest.first() else {
            return;
        };
        let instruction = &program[next.index as usize];
        self.own_hold = self.wave.own_hold(instruction);
        if signals_barrier(instruction) {
            self.signals.push(self.wave.now);
        }
    }

    fn transfer(&self, instruction: &Instruction, issued: Issued) -> u64 {
        let bytes = u64::from(issued.segments) * SEGMENT_SIZE;
        let in_memory = bytes / u64::from(timing::MEMORY_BYTES_PER_CYCLE);
        match instruction.class {
            // A permutation takes the way to LDS, and has no addresses there.
            Class::Lds if issued.lds_cycles == 0 => self.wave.ideal_transfer(instruction, 1),
            _ => in_memory.max(issued.lds_cycles.into()),
        }
    }
}

pub struct GroupClock<'a> {
    program: &'a Program,
    runners: Vec<Runner<'a>>,
    /// The waves are dealt out over these in turn.
    simds: Vec<Simd>,
    ports: Ports,
}

/// The wave that can issue first.
struct Turn {
    wave: usize,
    hold: Option<Hold>,
    start: u64,
}

impl<'a> GroupClock<'a> {
    pub fn new(program: &'a Program, traces: &'a [Vec<Issued>], simds: usize) -> Self {
        let mut runners = Vec::new();
        for trace in traces {
            let mut runner = Runner {
                wave: Wave::new(program.family, program.wave_size),
                rest: trace,
                own_hold: None,
                signals: Vec::new(),
                barriers_passed: 0,
            };
            runner.arrive(program);
            runners.push(runner);
        }
        Self {
            program,
            runners,
            simds: vec![Simd::default(); simds.max(1)],
            ports: Ports::default(),
        }
    }

    /// When the barrier with this number opens, once all waves have come to it or have ended.
    fn opening(&self, barrier: usize) -> Option<u64> {
        let mut latest = 0;
        for runner in &self.runners {
            let arrival = match runner.signals.get(barrier) {
                Some(&cycle) => cycle,
                None if runner.rest.is_empty() => runner.wave.now,
                None => return None,
            };
            latest = latest.max(arrival);
        }
        Some(latest)
    }

    fn turn_of(&self, wave: usize) -> Option<Turn> {
        let runner = &self.runners[wave];
        let instruction = &self.program[runner.rest.first()?.index as usize];
        let simd = &self.simds[wave % self.simds.len()];
        let mut hold = runner.own_hold.max(simd.hold(instruction));
        if instruction.is_barrier() {
            hold = hold.max(Some(Hold {
                until: self.opening(runner.barriers_passed)?,
                cause: Cause::Barrier,
            }));
        }
        let start = hold.map_or(0, |hold| hold.until).max(runner.wave.now);
        Some(Turn { wave, hold, start })
    }
}

impl Iterator for GroupClock<'_> {
    type Item = Timed;

    fn next(&mut self) -> Option<Timed> {
        let turns = (0..self.runners.len()).filter_map(|wave| self.turn_of(wave));
        // Of two waves that are ready, the one that has waited longer goes first.
        let turn = turns.min_by_key(|turn| (turn.start, self.runners[turn.wave].wave.now))?;
        let simd_count = self.simds.len();
        let simd = &mut self.simds[turn.wave % simd_count];
        let runner = &mut self.runners[turn.wave];
        let (&issued, rest) = runner.rest.split_first()?;
        let index = issued.index as usize;
        let instruction = &self.program[index];

        let transfer = runner.transfer(instruction, issued);
        let wave = &mut runner.wave;
        let issue = wave.issue(instruction, turn.hold, transfer, simd, &mut self.ports);
        if rest
            .first()
            .is_some_and(|next| next.index != issued.index + 1)
        {
            wave.take_branch();
        }
        if instruction.is_barrier() {
            runner.barriers_passed += 1;
        }
        runner.rest = rest;
        runner.arrive(self.program);
        Some(Timed {
            wave: turn.wave,
            index,
            issue,
            end: runner.wave.now,
        })
    }
}
