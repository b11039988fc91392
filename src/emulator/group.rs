//! One work-group: its waves, its LDS and its barrier.

use super::finding::{Fault, Site, Stop, StopCause};
use super::local::Local;
use super::machine::{Dispatch, Machine};
use super::sanitizer::Races;
use super::start;
use super::wave::{Running, State, Wave};
use crate::isa::Registers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Running,
    /// It can go on only after another work-group has written something.
    Polling,
    Ended,
}

/// What the waves of a work-group share.
#[derive(Clone)]
pub struct Shared {
    pub lds: Local,
    /// There is none without the sanitizer.
    pub races: Option<Races>,
}

#[derive(Clone)]
pub struct Group {
    pub waves: Vec<Wave>,
    pub shared: Shared,
    pub instructions: u64,
}

impl Group {
    pub fn new(dispatch: Dispatch<'_>, number: u64) -> Self {
        let Dispatch {
            executable, launch, ..
        } = dispatch;
        let asked = executable.descriptor.lds_bytes() + launch.dynamic_lds;
        let lds_size = asked.next_multiple_of(executable.lds_block) as usize;
        let waves = start::waves(dispatch, launch.group_id(number));
        let races = launch.sanitizes.then(|| Races::new(waves.len(), lds_size));
        Self {
            waves,
            shared: Shared {
                lds: Local::new(lds_size, launch.sanitizes),
                races,
            },
            instructions: 0,
        }
    }

    /// This is a bound, which counts the sanitizer's copies.
    pub fn heap_bytes(&self) -> usize {
        let registers = Registers::UNBANKED_END * 256;
        let waves = self
            .waves
            .iter()
            .map(|wave| 2 * (registers + wave.scratch.size()));
        waves.sum::<usize>() + (2 + self.waves.len()) * self.shared.lds.size()
    }

    /// Gives each wave a turn, and opens the barrier if all have reached it.
    pub fn run_round(&mut self, machine: &mut Machine<'_>) -> Result<Progress, Stop> {
        let launch = machine.dispatch.launch;
        for wave in &mut self.waves {
            if launch.cancel.is_set() {
                return Err(Stop {
                    site: wave.site(),
                    cause: StopCause::Cancelled,
                });
            }
            if wave.wants_turn() {
                self.instructions += Running {
                    wave,
                    shared: &mut self.shared,
                    machine,
                }
                .take_turn()?;
            }
        }
        self.end_round(machine)
    }

    /// Call this when each wave has had its turn.
    pub fn end_round(&mut self, machine: &mut Machine<'_>) -> Result<Progress, Stop> {
        let launch = machine.dispatch.launch;
        let has = |state| self.waves.iter().any(|wave| wave.state == state);
        let progress = if has(State::Running) {
            Progress::Running
        } else if has(State::Polling) {
            Progress::Polling
        } else if has(State::AtBarrier) {
            self.open_barrier(machine)?;
            Progress::Running
        } else {
            self.report_races(machine);
            return Ok(Progress::Ended);
        };
        if self.instructions > launch.instruction_limit {
            return Err(self.endless(launch.instruction_limit));
        }
        Ok(progress)
    }

    fn report_races(&mut self, machine: &mut Machine<'_>) {
        if let Some(races) = &mut self.shared.races {
            races.close_interval(machine.record);
        }
    }

    /// As on the hardware, waves that have ended do not hold the others up.
    fn open_barrier(&mut self, machine: &mut Machine<'_>) -> Result<(), Stop> {
        self.report_races(machine);
        let absent = self
            .waves
            .iter()
            .position(|wave| wave.state == State::Ended && !wave.has_signalled);
        for wave in &mut self.waves {
            let has_signalled = std::mem::take(&mut wave.has_signalled);
            if wave.state == State::Ended {
                continue;
            }
            if !has_signalled {
                return Err(Stop {
                    site: wave.site(),
                    cause: StopCause::StuckAtBarrier,
                });
            }
            wave.state = State::Running;
            let Some((races, checks)) = self.shared.races.as_mut().zip(wave.checks.as_mut()) else {
                continue;
            };
            for access in checks.unordered_lds.drain(..) {
                races.carry_over(access);
            }
            if let Some(ended_wave) = absent {
                machine
                    .record
                    .report(wave.site(), Fault::MissedBarrier { ended_wave });
            }
        }
        Ok(())
    }

    /// Names the widest loop that a wave has lately gone round.
    pub fn endless(&self, limit: u64) -> Stop {
        let mut living = self.waves.iter().filter(|wave| wave.state != State::Ended);
        let wave = living
            .clone()
            .find(|wave| wave.state != State::AtBarrier)
            .or(living.next())
            .unwrap_or(&self.waves[0]);
        let mut site: Site = wave.site();
        if let Some(widest) = &wave.widest_loop {
            site.index = widest.end;
        }
        let loop_start = wave.widest_loop.as_ref().map(|widest| widest.start);
        Stop {
            site,
            cause: StopCause::Endless { limit, loop_start },
        }
    }
}
