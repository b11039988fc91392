//! The waits that a kernel takes over from the hardware by setting a mode.
//!
//! - In gfx12's expert mode, an access does not wait for the VALU to write its VGPRs, and nothing
//!   waits for an access to read them.
//! - In gfx1250's replay mode, an access may be issued again after a page fault. It needs its
//!   sources until its address is translated.

use super::shortfall::{Lack, Shortfall};
use crate::isa::hazards::{Basis, Kind, Remedy};
use crate::isa::{
    AluCounter, Class, Counter, Element, Feature, Instruction, Operand, Operation, Registers,
    Returns, Trait,
};
use crate::program::{Flow, FlowState, Routine, Solution};

const EXPERT_MODE: Switch = Switch {
    register: "SCHED_MODE",
    bit: 1,
};
const REPLAY_MODE: Switch = Switch {
    register: "MODE",
    bit: 25,
};

const RESULTS: Remedy = Remedy::Wait(AluCounter::VectorResults);
const SOURCES: Remedy = Remedy::Wait(AluCounter::AccessSources);
/// `s_wait_xcnt` counts up to this.
const ADDRESS_LIMIT: u8 = 63;

pub(super) fn shortfalls(flow: &Flow<'_>) -> Vec<Shortfall> {
    let program = flow.program;
    let sets_a_mode = |index: usize| {
        let is_replay_set = program.family.has(Feature::ReplayMode)
            && REPLAY_MODE.set_by(&program[index]) == Some(true);
        is_replay_set || EXPERT_MODE.set_by(&program[index]) == Some(true)
    };
    let mut found = Vec::new();
    if !program.family.has(Feature::ExpertMode) || !flow.reached().any(sets_a_mode) {
        return found;
    }
    Solution::of(flow, &InFlight::default()).visit(|state, index| {
        for item in &state.items {
            if let Some(lack) = item.lack_of(&program[index]) {
                found.push(Shortfall::of_wait(item.index, index, lack));
            }
        }
    });
    found
}

/// One bit of a hardware register.
struct Switch {
    register: &'static str,
    bit: u8,
}

impl Switch {
    /// Returns the value that an instruction gives it. One that is not known counts as off.
    fn set_by(&self, instruction: &Instruction) -> Option<bool> {
        let field = instruction.written_hardware_field()?;
        if field.name != self.register || !field.overlaps(self.bit..self.bit + 1) {
            return None;
        }
        let value = instruction.operands.last().and_then(Operand::integer);
        Some(value.unwrap_or(0) >> (self.bit - field.low) & 1 == 1)
    }
}

/// Instructions of one queue are done in the order of issue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    Valu,
    DoubleValu,
    Transcendental,
    Matrix,
    Lds,
    Flat,
    Buffer,
    /// This translates the addresses of all vector accesses.
    VectorAddresses,
    /// This one keeps no order.
    ScalarAddresses,
}

impl Queue {
    /// Returns the queue in which an instruction counts for this wait.
    fn of(instruction: &Instruction, wait: Remedy) -> Option<Self> {
        let is_double = instruction.opcode.element == Some(Element::Float(64))
            || instruction.opcode.source_element == Some(Element::Float(64));
        // LLVM does not follow the accesses that gfx1250 makes between memory and LDS.
        if instruction.is_lds_dma() {
            return None;
        }
        let is_described = instruction.has(Trait::Buffer) || instruction.has(Trait::Image);
        Some(match (wait, instruction.class) {
            (RESULTS, Class::Matrix) => Self::Matrix,
            (RESULTS, Class::Transcendental) => Self::Transcendental,
            (RESULTS, Class::Valu) if is_double => Self::DoubleValu,
            (RESULTS, Class::Valu) => Self::Valu,
            (SOURCES, Class::Lds) => Self::Lds,
            (SOURCES, Class::VectorMemory) if is_described => Self::Buffer,
            (SOURCES, Class::VectorMemory | Class::Flat) => Self::Flat,
            (Remedy::WaitForAddresses, Class::VectorMemory | Class::Flat) => Self::VectorAddresses,
            (Remedy::WaitForAddresses, Class::ScalarMemory) => Self::ScalarAddresses,
            _ => return None,
        })
    }
}

/// An operand that an instruction may not be done with.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Item {
    index: usize,
    registers: Registers,
    wait: Remedy,
    queue: Queue,
    is_of_prefetch: bool,
    /// At least this many have joined its queue since.
    later: u8,
    /// An access is also done with its sources once it has returned.
    return_counter: Option<Counter>,
    /// At least this many have raised that counter since, in order.
    later_returns: u8,
}

impl Item {
    fn key(&self) -> impl Ord + use<> {
        (self.registers, self.queue, self.return_counter)
    }

    fn lack_of(&self, user: &Instruction) -> Option<Lack> {
        let is_overwritten = user.writes.overlaps(self.registers);
        let is_of_same_queue = Queue::of(user, self.wait) == Some(self.queue);
        let (kind, basis) = match self.wait {
            // VALU instructions still wait for each other.
            RESULTS if user.is_valu() || user.is_lds_dma() => return None,
            RESULTS if user.reads.overlaps(self.registers) => (Kind::Reads, Basis::Guide),
            _ if !is_overwritten => return None,
            RESULTS => (Kind::Overwrites, Basis::Guide),
            // A later access of the same queue takes its turn after this one.
            SOURCES if is_of_same_queue => (Kind::OverwritesSource, Basis::Caution),
            SOURCES => (Kind::OverwritesSource, Basis::Guide),
            _ if user.is_vector_memory() => return None,
            _ if self.is_drained_by(user) => (Kind::OverwritesSource, Basis::Caution),
            _ => (Kind::OverwritesSource, Basis::Fault),
        };
        // A prefetch from a wrong address changes no result.
        let is_harmless = self.is_of_prefetch || user.operation() == Operation::Prefetch;
        Some(Lack {
            registers: self.registers,
            kind,
            basis: if is_harmless { Basis::Caution } else { basis },
            remedy: self.wait,
        })
    }

    fn is_in_order(&self) -> bool {
        self.queue != Queue::ScalarAddresses
    }

    /// The hardware finishes all translations before some instructions, and between accesses of
    /// different kinds.
    fn is_drained_by(&self, later: &Instruction) -> bool {
        if self.wait != Remedy::WaitForAddresses {
            return false;
        }
        let drains = matches!(
            later.operation(),
            Operation::SetVgprBanks
                | Operation::SetHardwareRegister
                | Operation::GetHardwareRegister
                | Operation::SendMessage
                | Operation::SignalBarrier
                | Operation::WaitAtBarrier
        );
        let is_other_kind = Queue::of(later, self.wait).is_some_and(|queue| queue != self.queue);
        drains || is_other_kind || later.class == Class::Branch
    }

    /// Counts a later instruction, and returns whether the item may still be in flight.
    fn outlasts(&mut self, later: &Instruction) -> bool {
        let (awaited, limit) = match self.wait {
            Remedy::Wait(counter) => (counter.awaited_by(later), counter.limit()),
            _ => (awaited_addresses(later), ADDRESS_LIMIT),
        };
        if awaited.is_some_and(|count| count <= self.later) || self.is_drained_by(later) {
            return false;
        }
        // LLVM takes a wait on any counter of accesses to cover as many sources.
        if self.wait == SOURCES && later.waits.iter().any(|&(_, count)| count <= self.later) {
            return false;
        }
        if let Some(counter) = self.return_counter {
            let awaited = later.awaited_count(counter);
            if awaited.is_some_and(|count| count <= self.later_returns) {
                return false;
            }
            if self.is_in_order() && later.counts.contains(&(counter, Returns::InOrder)) {
                self.later_returns = self.later_returns.saturating_add(1);
            }
        }
        if self.is_in_order() && Queue::of(later, self.wait) == Some(self.queue) {
            self.later += 1;
        }
        // An instruction that would take a counter past its limit stalls.
        self.later < limit
    }
}

fn awaited_addresses(wait: &Instruction) -> Option<u8> {
    match wait.operation() {
        Operation::WaitForAll => Some(0),
        Operation::WaitForAddresses => Some(wait.operands.first()?.integer()? as u8),
        _ => None,
    }
}

#[derive(Clone, Default)]
struct InFlight {
    /// These two hold on every path.
    is_expert: bool,
    replays: bool,
    /// They are sorted by their key. Of several with one key, the last to be done is kept.
    items: Vec<Item>,
}

impl InFlight {
    /// Returns whether that is a change.
    fn add(&mut self, item: Item) -> bool {
        let known = match self.items.binary_search_by_key(&item.key(), Item::key) {
            Ok(position) => &mut self.items[position],
            Err(position) => {
                self.items.insert(position, item);
                return true;
            }
        };
        let before = *known;
        if item.later < known.later {
            known.index = item.index;
            known.is_of_prefetch = item.is_of_prefetch;
            known.later = item.later;
        }
        known.later_returns = known.later_returns.min(item.later_returns);
        *known != before
    }

    fn start(
        &mut self,
        index: usize,
        instruction: &Instruction,
        wait: Remedy,
        operands: impl Iterator<Item = Registers>,
    ) {
        let Some(queue) = Queue::of(instruction, wait) else {
            return;
        };
        for registers in operands {
            self.add(Item {
                index,
                registers,
                wait,
                queue,
                is_of_prefetch: instruction.operation() == Operation::Prefetch,
                later: 0,
                return_counter: instruction.counts.first().map(|&(counter, _)| counter),
                later_returns: 0,
            });
        }
    }
}

impl FlowState for InFlight {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        // It goes on as if each missing wait were there.
        let mut assumed = Vec::new();
        for item in &self.items {
            // Addresses are translated in order, so an access that overwrites one waits by itself.
            let waits_itself = item.queue == Queue::VectorAddresses
                && instruction.is_vector_memory()
                && instruction.writes.overlaps(item.registers);
            if waits_itself || item.lack_of(instruction).is_some() {
                assumed.push(item.wait);
            }
        }
        self.items
            .retain_mut(|item| !assumed.contains(&item.wait) && item.outlasts(instruction));

        self.is_expert = EXPERT_MODE.set_by(instruction).unwrap_or(self.is_expert);
        if flow.program.family.has(Feature::ReplayMode) {
            self.replays = REPLAY_MODE.set_by(instruction).unwrap_or(self.replays);
        }
        let is_per_lane = |registers: &Registers| registers.is_per_lane();
        if self.is_expert {
            let results = instruction.written_operands().filter(is_per_lane);
            self.start(index, instruction, RESULTS, results);
            let sources = instruction.source_operands().filter(is_per_lane);
            self.start(index, instruction, SOURCES, sources);
        } else {
            self.items
                .retain(|item| item.wait == Remedy::WaitForAddresses);
        }
        if self.replays {
            let exec = instruction.is_vector_memory().then_some(Registers::EXEC);
            let sources = instruction.source_operands().chain(exec);
            self.start(index, instruction, Remedy::WaitForAddresses, sources);
        }
    }

    fn after_call(&mut self, _routine: &Routine) {
        self.items.clear();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let modes = [self.is_expert, self.replays];
        self.is_expert &= other.is_expert;
        self.replays &= other.replays;
        let mut has_changed = modes != [self.is_expert, self.replays];
        for &item in &other.items {
            has_changed |= self.add(item);
        }
        has_changed
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(self.items.as_slice())
    }
}
