//! Whether an instruction that comes too early lacks a wait, or stands on the wrong side of the one that it follows.
//! A wait settles which value is used, so it is a safe fix only where the other value cannot have been meant.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Code;
use crate::diagnostic::Diagnostic;
use crate::isa::{Counter, RegisterSet, Registers};
use crate::program::{Blocks, EarlierValues, Liveness};
use crate::schedule::Conflict;

/// The search for a later reader gives up after so many instructions, which keeps the cost of a finding constant.
/// Both readings then stay open.
const REACH: usize = 4096;

/// Why the author may have meant the two instructions in the other order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The writer replaces a value that nothing has read.
    UnreadValue,
    /// The register held a value before, and the loaded one has a reader of its own after a later wait.
    LaterReader,
    /// The early instruction overwrites the register, and what it holds after a later wait is read.
    LostLoad,
    /// This load replaces a value that nothing has read. If it was moved, that may be all that is wrong.
    StrayLoad(usize),
}

pub struct Readings<'a> {
    code: &'a Code<'a>,
    earlier: HashMap<usize, EarlierValues>,
    /// The writers that raise each counter, in order.
    loads: BTreeMap<Counter, Vec<usize>>,
    liveness: OnceCell<Option<Liveness>>,
}

impl<'a> Readings<'a> {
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
            earlier: EarlierValues::at(&code.flow, inputs(code), writers),
            loads,
            liveness: OnceCell::new(),
        }
    }

    pub fn of_loads(code: &'a Code<'a>) -> Self {
        let is_load = |&index: &usize| {
            !code.program[index].counts.is_empty() && code.program[index].destinations > 0
        };
        Self::new(code, &code.flow.reached().filter(is_load).collect())
    }

    /// Whether `reader` takes a register in which `writer` replaces a value that nothing has read.
    pub fn replaces_unread(&self, writer: usize, reader: usize, registers: Registers) -> bool {
        let read = among(registers, &self.code.program[reader].reads);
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
        let mut recent = before
            .iter()
            .rev()
            .take(conflict.counter.limit(self.code.family).into())
            .copied();
        recent.find(|load| {
            let writes = &self.code.program[*load].writes;
            self.earlier
                .get(load)
                .is_some_and(|earlier| earlier.unread_loads.intersects(writes))
        })
    }

    fn doubt_about_order(&self, conflict: &Conflict) -> Option<Doubt> {
        let user = &self.code.program[conflict.user];
        if self.replaces_unread(conflict.load, conflict.user, conflict.registers) {
            return Some(Doubt::UnreadValue);
        }
        if !conflict.is_read {
            let overwritten = among(conflict.registers, &user.writes);
            // A load that drops an unread value, and whose own is then dropped, looks out of place.
            if self
                .earlier
                .get(&conflict.load)?
                .unread
                .intersects(&overwritten)
            {
                return Some(Doubt::StrayLoad(conflict.load));
            }
            return self
                .is_read_after_wait(conflict, overwritten)
                .then_some(Doubt::LostLoad);
        }
        let mut refilled = among(conflict.registers, &user.reads);
        refilled.intersect(&self.earlier.get(&conflict.load)?.written);
        // A change in place that came before the load would be lost.
        refilled.subtract(&user.writes);
        self.is_read_after_wait(conflict, refilled)
            .then_some(Doubt::LaterReader)
    }

    fn is_read_after_wait(&self, conflict: &Conflict, registers: RegisterSet) -> bool {
        let mut each = conflict
            .registers
            .each()
            .filter(|&register| registers.overlaps(register));
        each.any(|register| self.has_later_reader(conflict, register))
    }

    /// Whether another instruction may read the loaded `register` after a wait on the load's counter.
    fn has_later_reader(&self, conflict: &Conflict, register: Registers) -> bool {
        let flow = &self.code.flow;
        let load = &self.code.program[conflict.load];
        let mut seen = HashSet::new();
        let mut ahead: Vec<(usize, bool)> = flow
            .successors(conflict.user)
            .map(|next| (next, false))
            .collect();
        while let Some((index, has_waited)) = ahead.pop() {
            // Where a trip skips the load, the user comes upon the same value again. That is no second reader.
            if index == conflict.user || !seen.insert((index, has_waited)) {
                continue;
            }
            let instruction = &self.code.program[index];
            let is_read = has_waited
                && instruction
                    .source_operands()
                    .any(|source| source.overlaps(register));
            let accumulates =
                has_waited && !instruction.merges && instruction.reads.overlaps(register);
            if is_read || accumulates || seen.len() > REACH {
                return true;
            }
            let replaces = instruction.writes.overlaps(register)
                && (!instruction.merges || instruction.mnemonic == load.mnemonic);
            // More writes before the wait may belong with an early overwrite, and so settle nothing.
            let ends_value =
                replaces && (conflict.is_read || has_waited || !instruction.counts.is_empty());
            if ends_value || (has_waited && !self.is_live(index, register)) {
                continue;
            }
            let has_waited = has_waited || self.waits_on(index, conflict.counter);
            ahead.extend(flow.successors(index).map(|next| (next, has_waited)));
        }
        false
    }

    fn waits_on(&self, index: usize, counter: Counter) -> bool {
        self.code.program[index]
            .waits
            .iter()
            .any(|&(awaited, _)| awaited == counter)
    }

    /// Where the code cannot be followed, any register may be live.
    fn is_live(&self, index: usize, register: Registers) -> bool {
        let flow = &self.code.flow;
        let liveness = self
            .liveness
            .get_or_init(|| Liveness::of(flow, &Blocks::of(flow), &inputs(self.code)));
        liveness
            .as_ref()
            .is_none_or(|liveness| liveness.before[index].overlaps(register))
    }
}

/// Adds both readings to a finding's help, and keeps its fix from being applied unasked.
pub fn leave_to_author(finding: &mut Diagnostic, readings: String) {
    finding.help = Some(match finding.help.take() {
        Some(help) => format!("{readings}; {help}"),
        None => readings,
    });
    if let Some(fix) = &mut finding.fix {
        fix.changes_meaning = true;
    }
}

fn among(registers: Registers, set: &RegisterSet) -> RegisterSet {
    let mut common = RegisterSet::from_iter([registers]);
    common.intersect(set);
    common
}

/// The registers that hold a value when the code starts. A function's caller may have set any.
fn inputs(code: &Code<'_>) -> RegisterSet {
    let start = code
        .flow
        .entries
        .first()
        .map(|&first| code.program.offset(first));
    if start != code.entry.start.map(|start| start.offset) {
        return RegisterSet::ALL;
    }
    let id_registers = if code.family.packs_work_item_ids() {
        1
    } else {
        code.descriptor.work_item_ids()
    };
    let mut inputs = RegisterSet::from_iter([Registers::vector(0, id_registers)]);
    for (registers, _) in code.descriptor.initial_sgprs(code.family) {
        inputs.insert(registers);
    }
    inputs
}
