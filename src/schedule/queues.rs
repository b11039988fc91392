//! Where in its counter's queue each access can be, on any path.

use std::collections::BTreeMap;

use super::access::Access;
use super::load::Load;
use crate::isa::{Counter, Registers, Returns};
use crate::program::{Flow, FlowState, Routine};

/// The last position stands for all beyond it.
pub(super) const LAST_POSITION: u8 = 63;

/// A set of positions in a queue. The newest access has position 0, and a wait for a count of N
/// ends those from N on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Positions(u64);

impl Positions {
    pub fn only(position: u8) -> Self {
        Self(1 << position)
    }

    pub fn contains(self, position: u8) -> bool {
        self.0 >> position & 1 == 1
    }

    pub fn highest(self) -> Option<u8> {
        self.0.checked_ilog2().map(|position| position as u8)
    }

    fn advance(&mut self) {
        self.0 = self.0 << 1 | self.0 & Self::only(LAST_POSITION).0;
    }

    fn keep_below(&mut self, count: u8) {
        self.0 &= Self::only(count).0 - 1;
    }
}

/// Accesses of one kind matter to the same later instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    counter: Counter,
    is_in_order: bool,
    access: Access,
    /// This tells apart the accesses that write registers.
    encoding: Option<usize>,
}

/// The accesses of one kind that may be outstanding.
#[derive(Clone, Copy)]
pub(super) struct Queued {
    /// It stands for all of its kind. Its `count` means nothing here.
    pub load: Load,
    pub access: Access,
    pub positions: Positions,
    kind: Kind,
}

/// Unlike [`Pending`](super::Pending), this holds stores too, and keeps the positions of all paths
/// and not only the worst. The worst may lie on a path that cannot run, and hide the others.
#[derive(Clone, Default)]
pub(super) struct Queues {
    queued: BTreeMap<Kind, Queued>,
    /// A call may have left anything on the counters whose bits are set here.
    unknown_counters: u8,
}

impl Queues {
    pub fn on(&self, counter: Counter) -> impl Iterator<Item = Queued> {
        let all = self.queued.values().copied();
        all.filter(move |queued| queued.kind.counter == counter)
    }

    pub fn is_known(&self, counter: Counter) -> bool {
        self.unknown_counters >> counter as u8 & 1 == 0
    }

    /// Returns whether that is a change.
    pub fn add(&mut self, queued: Queued) -> bool {
        let Some(known) = self.queued.get_mut(&queued.kind) else {
            self.queued.insert(queued.kind, queued);
            return true;
        };
        let before = known.positions;
        known.positions.0 |= queued.positions.0;
        known.positions != before
    }

    fn wait(&mut self, counter: Counter, count: u8) {
        self.queued.retain(|kind, queued| {
            if kind.counter == counter {
                queued.positions.keep_below(count);
            }
            queued.positions.highest().is_some()
        });
        if count == 0 {
            self.unknown_counters &= !(1 << counter as u8);
        }
    }

    fn issue(&mut self, flow: &Flow<'_>, load: Load) {
        let is_in_order = load.returns == Returns::InOrder;
        for (kind, queued) in &mut self.queued {
            if is_in_order && kind.is_in_order && kind.counter == load.counter {
                queued.positions.advance();
            }
        }
        let access = Access::of(flow, load.index);
        let has_result = load.registers != Registers::NONE;
        self.add(Queued {
            load,
            access,
            positions: Positions::only(0),
            kind: Kind {
                counter: load.counter,
                is_in_order,
                access,
                encoding: has_result.then(|| flow.program.kind(load.index)),
            },
        });
    }
}

impl FlowState for Queues {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        for &(counter, count) in &instruction.waits {
            self.wait(counter, count);
        }
        if !instruction.is_counted() {
            return;
        }
        let registers = instruction.written_operands().next();
        for load in Load::all_of(index, instruction, registers.unwrap_or(Registers::NONE)) {
            self.issue(flow, load);
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        if routine.may_wait {
            self.unknown_counters = u8::MAX;
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = other.unknown_counters & !self.unknown_counters != 0;
        self.unknown_counters |= other.unknown_counters;
        for &queued in other.queued.values() {
            has_changed |= self.add(queued);
        }
        has_changed
    }

    fn heap_bytes(&self) -> usize {
        // A tree's nodes are about half full.
        2 * self.queued.len() * size_of::<(Kind, Queued)>()
    }
}
