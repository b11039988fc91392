//! Decides whether an instruction that comes too early lacks a wait, or was meant to come before
//! the one that it follows. A wait settles which value is used, so it is a safe fix only where the
//! other value cannot have been meant.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::Conflict;
use crate::isa::{Counter, Instruction, RegisterSet, Registers};
use crate::program::{Blocks, Code, EarlierValues, Liveness};

/// The search for a later reader gives up after this many instructions, which keeps the cost of a
/// finding constant. It then assumes that there is a reader.
const REACH: usize = 4096;

/// Why the author may have meant the two instructions in the other order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The writer replaces a value that nothing has read.
    UnreadValue,
    /// The register held a value before, and the loaded one has its own reader after a later wait.
    LaterReader,
    /// The early instruction overwrites the register, which is read after a later wait.
    LostLoad,
    /// This load replaces a value that nothing has read. If it was moved, that may be all that is
    /// wrong.
    StrayLoad(usize),
}

/// Finds the [`Doubt`]s about the order of instructions in one kernel.
pub struct OrderDoubts<'a> {
    code: &'a Code<'a>,
    earlier: HashMap<usize, EarlierValues>,
    /// These writers raise each counter. They are in the order of the code.
    loads: BTreeMap<Counter, Vec<usize>>,
    liveness: OnceCell<Option<Liveness>>,
}

impl<'a> OrderDoubts<'a> {
    /// `writers` are the instructions that will be asked about.
    pub fn new(code: &'a Code<'a>, writers: &BTreeSet<usize>) -> Self {
        let mut loads: BTreeMap<Counter, Vec<usize>> = BTreeMap::new();
        for &writer in writers {
            for &(counter, _) in &code.program[writer].counts {
                loads.entry(counter).or_default().push(writer);
            }
        }
        Self {
            code,
            earlier: EarlierValues::at(&code.flow, code.inputs(), writers),
            loads,
            liveness: OnceCell::new(),
        }
    }

    pub fn of_loads(code: &'a Code<'a>) -> Self {
        let mut loads = BTreeSet::new();
        for index in code.flow.reached() {
            let instruction = &code.program[index];
            if instruction.is_counted() && instruction.destinations > 0 {
                loads.insert(index);
            }
        }
        Self::new(code, &loads)
    }

    /// Whether `reader` takes a register in which `writer` replaces a value that nothing has read.
    pub fn replaces_unread(&self, writer: usize, reader: usize, registers: Registers) -> bool {
        let read = intersection(registers, &self.code.program[reader].reads);
        self.earlier
            .get(&writer)
            .is_some_and(|earlier| earlier.unread.intersects(&read))
    }

    pub fn doubt_about(&self, conflict: &Conflict) -> Option<Doubt> {
        self.doubt_about_order(conflict)
            .or_else(|| self.stray_load(conflict).map(Doubt::StrayLoad))
    }

    /// Looks among as many loads before the awaited one as its counter can hold.
    fn stray_load(&self, conflict: &Conflict) -> Option<usize> {
        let loads = self.loads.get(&conflict.counter)?;
        let before = &loads[..loads.partition_point(|&load| load < conflict.load)];
        let limit = conflict.counter.limit(self.code.family);
        for &load in before.iter().rev().take(limit.into()) {
            if let Some(earlier) = self.earlier.get(&load)
                && earlier
                    .unread_loads
                    .intersects(&self.code.program[load].writes)
            {
                return Some(load);
            }
        }
        None
    }

    fn doubt_about_order(&self, conflict: &Conflict) -> Option<Doubt> {
        let user = &self.code.program[conflict.user];
        if self.replaces_unread(conflict.load, conflict.user, conflict.registers) {
            return Some(Doubt::UnreadValue);
        }
        let earlier = self.earlier.get(&conflict.load)?;
        if !conflict.is_read {
            let overwritten = intersection(conflict.registers, &user.writes);
            // The load overwrites an unread value and is overwritten itself, so it looks misplaced.
            if earlier.unread.intersects(&overwritten) {
                return Some(Doubt::StrayLoad(conflict.load));
            }
            return self
                .is_read_after_wait(conflict, overwritten)
                .then_some(Doubt::LostLoad);
        }
        let mut refilled = intersection(conflict.registers, &user.reads);
        refilled.intersect(&earlier.written);
        // A user that also writes the register cannot belong before the load, which would erase
        // that.
        refilled.subtract(&user.writes);
        self.is_read_after_wait(conflict, refilled)
            .then_some(Doubt::LaterReader)
    }

    fn is_read_after_wait(&self, conflict: &Conflict, registers: RegisterSet) -> bool {
        for register in conflict.registers.each() {
            if registers.overlaps(register) && self.has_later_reader(conflict, register) {
                return true;
            }
        }
        false
    }

    /// Whether another instruction may read the loaded `register` after a wait on its counter.
    fn has_later_reader(&self, conflict: &Conflict, register: Registers) -> bool {
        let flow = &self.code.flow;
        let mut seen = HashSet::default();
        let mut ahead = Vec::new();
        for index in flow.successors(conflict.user) {
            ahead.push(Step {
                index,
                has_waited: false,
            });
        }
        while let Some(step) = ahead.pop() {
            // An iteration of a loop that skips the load gives the user the same value again. That
            // is no second reader.
            if step.index == conflict.user || !seen.insert(step) {
                continue;
            }
            let instruction = &self.code.program[step.index];
            if (step.has_waited && uses_value(instruction, register)) || seen.len() > REACH {
                return true;
            }
            if self.ends_value(conflict, step, register) {
                continue;
            }
            let is_wait = instruction.awaited_count(conflict.counter).is_some();
            for index in flow.successors(step.index) {
                ahead.push(Step {
                    index,
                    has_waited: step.has_waited || is_wait,
                });
            }
        }
        false
    }

    /// Whether nothing after this step can read what was loaded into `register`.
    fn ends_value(&self, conflict: &Conflict, step: Step, register: Registers) -> bool {
        let instruction = &self.code.program[step.index];
        let fills_same_part = instruction.opcode == self.code.program[conflict.load].opcode;
        let replaces =
            instruction.writes.overlaps(register) && (!instruction.merges || fills_same_part);
        if step.has_waited {
            return replaces || !self.is_live(step.index, register);
        }
        // In `load v0; mov v0; add v0; wait; use v0`, the add may have been moved together with the
        // mov. So after an early overwrite, only another load ends the value.
        replaces && (conflict.is_read || instruction.is_counted())
    }

    /// Where the code cannot be followed, any register may be live.
    fn is_live(&self, index: usize, register: Registers) -> bool {
        let flow = &self.code.flow;
        let liveness = self
            .liveness
            .get_or_init(|| Liveness::of(flow, &Blocks::of(flow), &self.code.inputs()));
        liveness
            .as_ref()
            .is_none_or(|liveness| liveness.before[index].overlaps(register))
    }
}

/// A place that the search for a later reader has come to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    index: usize,
    has_waited: bool,
}

/// An instruction that only keeps a part of its destination does not use that part.
fn uses_value(instruction: &Instruction, register: Registers) -> bool {
    let is_source = instruction
        .source_operands()
        .any(|source| source.overlaps(register));
    let accumulates = !instruction.merges && instruction.reads.overlaps(register);
    is_source || accumulates
}

fn intersection(registers: Registers, set: &RegisterSet) -> RegisterSet {
    let mut common = RegisterSet::from_iter([registers]);
    common.intersect(set);
    common
}
