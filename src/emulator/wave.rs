//! One wave, and the loop that runs its instructions.

use std::ops::Range;

use foldhash::HashMap;

use super::dependence::RegisterByte;
use super::finding::{Fault, Sink, Site, Stop, StopCause};
use super::group::Shared;
use super::lanes::LaneMove;
use super::local::Local;
use super::machine::{Dispatch, Machine};
use super::registers::RegisterFile;
use super::sanitizer::Checks;
use super::step::{Compute, Step};
use crate::isa::{Condition, Instruction, RegisterSet, Registers, Trait};
use crate::schedule::Load;

/// After this many instructions the next wave has its turn, which may be what this one waits for.
const TURN_LENGTH: u64 = 1 << 14;
/// A wave that has read the same word again this often is taken to wait for it to change. It then
/// gives way to other work-groups, which does no harm if it was not waiting.
const REPEATS_OF_A_POLL: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Polling,
    AtBarrier,
    Ended,
}

/// The last few reads of memory that can change, each an instruction's index and an address.
#[derive(Clone, Default)]
struct RecentReads {
    reads: [(usize, u64); 4],
    repeats: u32,
}

#[derive(Clone)]
pub struct Wave {
    pub group: [u32; 3],
    pub number: usize,
    pub file: RegisterFile,
    /// The lanes' scratch memories lie one after another.
    pub scratch: Local,
    pub state: State,
    pub has_signalled: bool,
    /// There are none without the sanitizer.
    pub checks: Option<Box<Checks>>,
    /// This is the instruction that runs, or that ran last.
    current: usize,
    next: usize,
    steps: u64,
    /// How often it has run each instruction. Only a stepper counts this.
    pub runs: HashMap<usize, u64>,
    /// This goes from the target to the branch of the longest jump back that the wave has lately
    /// made.
    pub widest_loop: Option<Range<usize>>,
    since_loop_noted: u64,
    recent_reads: RecentReads,
}

impl Wave {
    /// `written` are the registers that start with a value.
    pub fn new(
        dispatch: Dispatch<'_>,
        group: [u32; 3],
        number: usize,
        entry: usize,
        file: RegisterFile,
        written: &RegisterSet,
    ) -> Self {
        let sanitizes = dispatch.launch.sanitizes;
        let scratch_size = dispatch.executable.scratch_size * file.wave_size as usize;
        Self {
            group,
            number,
            scratch: Local::new(scratch_size, sanitizes),
            state: State::Running,
            has_signalled: false,
            checks: sanitizes.then(|| Box::new(Checks::new(file.wave_size, written))),
            file,
            current: entry,
            next: entry,
            steps: 0,
            runs: HashMap::default(),
            widest_loop: None,
            since_loop_noted: 0,
            recent_reads: RecentReads::default(),
        }
    }

    pub fn site(&self) -> Site {
        Site {
            index: self.current,
            group: self.group,
            wave: self.number,
            lane: None,
            step: self.steps,
        }
    }

    /// The instruction that it runs next, unless it has ended.
    pub fn next_index(&self) -> Option<usize> {
        (self.state != State::Ended).then_some(self.next)
    }

    pub fn wants_turn(&self) -> bool {
        matches!(self.state, State::Running | State::Polling)
    }

    /// Whether a turn goes on that has had `count` instructions.
    pub fn keeps_turn(&self, count: u64) -> bool {
        count < TURN_LENGTH && self.state == State::Running
    }

    /// Whether a byte depends on something that nothing wrote. Only the sanitizer knows.
    pub fn is_unwritten(&self, byte: RegisterByte) -> bool {
        let checks = self.checks.as_ref();
        checks.is_some_and(|checks| checks.twin.differs_at(&self.file, byte))
    }

    /// The loads and the accesses to LDS that it has not waited for. Only the sanitizer knows.
    pub fn pending(&self) -> Vec<Load> {
        self.checks
            .as_ref()
            .map_or(Vec::new(), |checks| checks.outstanding.all())
    }

    fn jump(&mut self, target: usize) {
        let is_wider = self
            .widest_loop
            .as_ref()
            .is_none_or(|widest| self.current.saturating_sub(target) >= widest.len());
        if target <= self.current && (is_wider || self.since_loop_noted > TURN_LENGTH) {
            self.widest_loop = Some(target..self.current);
            self.since_loop_noted = 0;
        }
        self.next = target;
    }

    /// Takes note of a read of memory that another work-group may write.
    pub fn note_read(&mut self, address: u64) {
        let recent = &mut self.recent_reads;
        let read = (self.current, address);
        if !recent.reads.contains(&read) {
            recent.reads.rotate_right(1);
            recent.reads[0] = read;
            recent.repeats = 0;
            return;
        }
        recent.repeats += 1;
        if recent.repeats.is_multiple_of(REPEATS_OF_A_POLL) {
            self.state = State::Polling;
        }
    }
}

/// A wave during its turn, with all that it can reach.
pub struct Running<'a, 'm> {
    pub wave: &'a mut Wave,
    pub shared: &'a mut Shared,
    pub machine: &'a mut Machine<'m>,
}

impl Running<'_, '_> {
    /// Returns how many instructions it ran.
    pub fn take_turn(&mut self) -> Result<u64, Stop> {
        self.wave.state = State::Running;
        let mut count = 0;
        while self.wave.keeps_turn(count) {
            if let Err(cause) = self.run_next() {
                return Err(Stop {
                    site: self.wave.site(),
                    cause,
                });
            }
            count += 1;
        }
        self.wave.since_loop_noted += count;
        Ok(count)
    }

    pub fn report(&mut self, lane: Option<usize>, fault: Fault) {
        let site = Site {
            lane,
            ..self.wave.site()
        };
        self.machine.record.report(site, fault);
    }

    #[inline]
    pub fn run_next(&mut self) -> Result<(), StopCause> {
        let executable = self.machine.dispatch.executable;
        let program = executable.program;
        let index = self.wave.next;
        let instruction = program.get(index).ok_or(StopCause::LeavesCode)?;
        self.wave.current = index;
        self.wave.next = index + 1;
        self.wave.steps += 1;
        self.machine.record.executed[index] += 1;
        if self.machine.record.counts.is_some() {
            self.count_costs();
        }
        let Some(prepared) = executable.prepared(index) else {
            return Err(StopCause::Unsupported(Some(
                "the address of anything but its own code and constants",
            )));
        };
        if let Some(checks) = &mut self.wave.checks
            && (prepared.uses_counters || checks.outstanding.is_loading(&prepared.touches))
            && let Some(fault) = checks.outstanding.issue(program, index)
        {
            self.report(None, fault);
        }
        match &prepared.step {
            Step::Nothing => {}
            Step::Compute(compute) => self.compute(compute, &prepared.touches, instruction)?,
            Step::Access(access) => access.run(self, instruction)?,
            Step::ScalarAccess(access) => access.run(self, instruction)?,
            Step::Branch(condition) => {
                if condition.is_none_or(|condition| self.test(condition, instruction)) {
                    let target = program.direct_target(index).ok_or(StopCause::LeavesCode)?;
                    self.wave.jump(target);
                }
            }
            &Step::GetPc { result } => self.save_next_address(result, instruction),
            &Step::Jump { address, link } => self.call(address, link, instruction)?,
            &Step::Barrier { signals, waits } => self.barrier(signals, waits),

            Step::End => self.wave.state = State::Ended,
            Step::Trap => return Err(StopCause::Trap),
            Step::Invalid => return Err(StopCause::InvalidInstruction),
            Step::Unsupported => return Err(StopCause::Unsupported(None)),
        }
        Ok(())
    }

    #[inline]
    fn compute(
        &mut self,
        compute: &Compute,
        touches: &RegisterSet,
        instruction: &Instruction,
    ) -> Result<(), StopCause> {
        let mode = self.wave.file.mode;
        let involves_twin = self
            .wave
            .checks
            .as_ref()
            .is_some_and(|checks| checks.twin.differs_in(touches));
        if mode.rounds_to_nearest() && !mode.is_indexing() && !involves_twin {
            compute.run(&mut self.wave.file, &mut self.machine.buffers);
            return Ok(());
        }
        if mode.is_indexing() && instruction.is_valu() {
            let lane_move = LaneMove::while_indexing(instruction, &self.wave.file);
            let lane_move =
                lane_move.ok_or(StopCause::Unsupported(Some("the indexing of registers")))?;
            self.compute_with_twin(&Compute::Lanes(lane_move), instruction, true);
            return Ok(());
        }
        if !mode.rounds_to_nearest()
            && instruction
                .opcode
                .element
                .is_some_and(|element| element.is_float())
        {
            return Err(StopCause::Unsupported(Some(
                "a rounding mode other than to nearest",
            )));
        }
        let is_indexed =
            matches!(compute, Compute::Lanes(_)) && instruction.has(Trait::IndexesRegisters);
        self.compute_with_twin(compute, instruction, is_indexed);
        Ok(())
    }

    /// An instruction that `is_indexed` may touch any register.
    fn compute_with_twin(
        &mut self,
        compute: &Compute,
        instruction: &Instruction,
        is_indexed: bool,
    ) {
        let wave = &mut *self.wave;
        let buffers = &mut self.machine.buffers;
        let (reads, writes) = if is_indexed {
            (&RegisterSet::UNBANKED, &RegisterSet::UNBANKED)
        } else {
            (&instruction.reads, &instruction.writes)
        };
        let Some(checks) = wave
            .checks
            .as_mut()
            .filter(|checks| checks.twin.differs_in(reads) || checks.twin.differs_in(writes))
        else {
            return compute.run(&mut wave.file, buffers);
        };
        let twin = &mut checks.twin;
        let origin = twin.origin(&wave.file, reads, wave.current);
        // Most often it is just the first write to a register, and one run tells enough.
        if origin.is_none() && compute.replaces_results(&wave.file) {
            twin.define(writes);
            return compute.run(&mut wave.file, buffers);
        }
        twin.catch_up(&wave.file, reads);
        twin.catch_up(&wave.file, writes);
        compute.run(&mut wave.file, buffers);
        compute.run(&mut twin.file, buffers);
        let origin = if is_indexed { None } else { origin };
        twin.compare(&wave.file, writes, origin);
    }

    /// Reports it if `decide` gives another answer with other values in what nothing wrote.
    pub fn decide<T: PartialEq>(
        &mut self,
        sink: Sink,
        instruction: &Instruction,
        decide: impl Fn(&RegisterFile) -> T,
    ) -> T {
        let wave = &mut *self.wave;
        let answer = decide(&wave.file);
        if let Some(checks) = &mut wave.checks
            && let Some(origin) = checks
                .twin
                .origin(&wave.file, &instruction.reads, wave.current)
        {
            checks.twin.catch_up(&wave.file, &instruction.reads);
            if decide(&checks.twin.file) != answer {
                self.report(None, Fault::Uninitialized { sink, origin });
            }
        }
        answer
    }

    fn test(&mut self, condition: Condition, instruction: &Instruction) -> bool {
        self.decide(Sink::Branch, instruction, |file| {
            let scc = file.scalars[Registers::SCC.number()];
            let vcc = file.mask(Registers::VCC.number());
            match condition {
                Condition::SccClear => scc == 0,
                Condition::SccSet => scc != 0,
                Condition::VccZero => vcc == 0,
                Condition::VccNotZero => vcc != 0,
                Condition::ExecZero => file.exec() == 0,
                Condition::ExecNotZero => file.exec() != 0,
                Condition::Debugging => false,
            }
        })
    }

    /// Tells the sanitizer that the instruction's results depend on nothing unwritten.
    pub fn define_results(&mut self, instruction: &Instruction) {
        if let Some(checks) = &mut self.wave.checks {
            checks.twin.define(&instruction.writes);
        }
    }

    fn save_next_address(&mut self, result: usize, instruction: &Instruction) {
        let dispatch = self.machine.dispatch;
        let offset = dispatch.executable.program.offset(self.wave.current + 1);
        self.wave
            .file
            .set_pair(result, dispatch.addresses.code + offset);
        self.define_results(instruction);
    }

    fn call(
        &mut self,
        address: Option<usize>,
        link: Option<usize>,
        instruction: &Instruction,
    ) -> Result<(), StopCause> {
        let dispatch = self.machine.dispatch;
        let program = dispatch.executable.program;
        let target = match address {
            Some(register) => {
                let address = self.decide(Sink::Branch, instruction, |file| file.pair(register));
                program.index_at(address.wrapping_sub(dispatch.addresses.code))
            }
            None => program.direct_target(self.wave.current),
        };
        if let Some(link) = link {
            self.save_next_address(link, instruction);
        }
        self.wave.next = target.ok_or(StopCause::LeavesCode)?;
        Ok(())
    }

    fn barrier(&mut self, signals: bool, waits: bool) {
        let wave = &mut *self.wave;
        if signals && !wave.has_signalled {
            wave.has_signalled = true;
            if let Some(checks) = &mut wave.checks {
                checks
                    .unordered_lds
                    .extend(checks.outstanding.lds_accesses().cloned());
            }
        }
        if waits {
            wave.state = State::AtBarrier;
        }
    }
}
