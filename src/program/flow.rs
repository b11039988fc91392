//! Which instructions a kernel can reach, and how. Long branches and calls are followed through their registers.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use super::values::{Value, Values};
use super::{Paged, Program};
use crate::codeobj::SectionOffset;
use crate::isa::{Class, Control, RegisterSet, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The target lies within this instruction.
    IntoInstruction {
        target: u64,
        inside: usize,
    },
    OutOfSection {
        target: i64,
    },
    /// A branch passes the start of another kernel.
    IntoKernel {
        target: usize,
    },
    /// Past the last instruction, or into another kernel.
    RunsOff,
    UnknownTarget,
}

/// What a call can do before it returns.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub writes: RegisterSet,
    pub may_wait: bool,
    returns: Vec<usize>,
}

impl Routine {
    fn unknown() -> Self {
        Self {
            writes: RegisterSet::ALL,
            may_wait: true,
            returns: Vec::new(),
        }
    }

    fn add(&mut self, other: &Self) {
        self.writes.add(&other.writes);
        self.may_wait |= other.may_wait;
        self.returns.extend(&other.returns);
    }
}

#[derive(Clone, Copy, Default)]
struct Marks {
    is_reached: bool,
    starts_block: bool,
    falls_through: bool,
    jumps: bool,
}

pub struct Flow<'a> {
    pub program: &'a Program,
    pub entries: Vec<usize>,
    marks: Paged<Marks>,
    /// The runs of instructions that are reached, in order.
    runs: Vec<Range<usize>>,
    /// The targets of branches and calls.
    targets: HashMap<usize, Vec<usize>>,
    /// By the index of the call; for several targets, what any of them can do.
    calls: HashMap<usize, Routine>,
    /// Where each return can go back to.
    return_sites: HashMap<usize, Vec<usize>>,
    faults: BTreeMap<usize, Vec<Fault>>,
    /// Scalar loads from the kernel's arguments, with the offset that each starts at.
    pub argument_loads: BTreeMap<usize, i64>,
    /// Following the loads met a limit, so some of them were not followed.
    pub loads_are_cut_short: Cell<bool>,
}

/// The kernels of a section, but for the one that is being followed.
pub(super) struct OtherKernels<'a> {
    /// In order. The kernel's own start may be among them.
    pub starts: &'a [SectionOffset],
    pub own: u64,
}

impl OtherKernels<'_> {
    /// The offset of the last one that starts at or before `offset`.
    fn last_up_to(&self, offset: u64) -> Option<u64> {
        let earlier = &self.starts[..self.starts.partition_point(|start| start.offset <= offset)];
        earlier
            .iter()
            .rev()
            .map(|start| start.offset)
            .find(|&start| start != self.own)
    }

    fn one_starts_at(&self, offset: u64) -> bool {
        self.last_up_to(offset) == Some(offset)
    }
}

struct Explorer<'a, 'b> {
    flow: Flow<'a>,
    other_kernels: OtherKernels<'b>,
    states: BTreeMap<usize, Values>,
    pending: BTreeSet<usize>,
    /// Branch targets inside a block that had been walked, whose first part has to bring its values there too.
    splits: Vec<usize>,
    routines: HashMap<usize, Rc<Routine>>,
}

impl<'a> Flow<'a> {
    /// `entries` are instructions.
    pub(super) fn new(
        program: &'a Program,
        entries: Vec<usize>,
        arguments: Option<Registers>,
        other_kernels: OtherKernels<'_>,
    ) -> Self {
        let flow = Self {
            program,
            entries: entries.clone(),
            marks: Paged::default(),
            runs: Vec::new(),
            targets: HashMap::new(),
            calls: HashMap::new(),
            return_sites: HashMap::new(),
            faults: BTreeMap::new(),
            argument_loads: BTreeMap::new(),
            loads_are_cut_short: Cell::new(false),
        };
        let mut explorer = Explorer {
            flow,
            other_kernels,
            states: BTreeMap::new(),
            pending: BTreeSet::new(),
            splits: Vec::new(),
            routines: HashMap::new(),
        };
        let mut initial = Values::default();
        arguments
            .into_iter()
            .for_each(|pointer| initial.set(pointer, Some(Value::Arguments(0))));
        entries
            .into_iter()
            .for_each(|entry| explorer.reach(entry, &initial));
        explorer.walk_all();
        let mut flow = explorer.flow;
        for &start in explorer.states.keys() {
            let end = flow.last_of_block(start) + 1;
            match flow.runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => flow.runs.push(start..end),
            }
        }
        for (&call, routine) in flow
            .calls
            .iter()
            .filter(|(call, _)| flow.marks[**call].falls_through)
        {
            for &exit in &routine.returns {
                flow.return_sites.entry(exit).or_default().push(call + 1);
            }
        }
        flow.faults.retain(|at, faults| {
            !(flow.return_sites.contains_key(at) && *faults == [Fault::UnknownTarget])
        });
        flow
    }

    pub fn is_reached(&self, index: usize) -> bool {
        self.marks[index].is_reached
    }

    pub fn starts_block(&self, index: usize) -> bool {
        self.marks[index].starts_block
    }

    pub fn ends_block(&self, index: usize) -> bool {
        !self.marks[index].falls_through || self.marks[index + 1].starts_block
    }

    fn last_of_block(&self, start: usize) -> usize {
        let mut last = start;
        while !self.ends_block(last) {
            last += 1;
        }
        last
    }

    pub fn all_faults(&self) -> impl Iterator<Item = (usize, Fault)> {
        self.faults
            .iter()
            .flat_map(|(&index, faults)| faults.iter().map(move |&fault| (index, fault)))
    }

    /// Whether all code that can run was reached.
    pub fn is_complete(&self) -> bool {
        self.all_faults().all(|(_, fault)| fault == Fault::RunsOff)
            && !self
                .reached()
                .any(|index| self.program[index].class == Class::Invalid)
    }

    /// An instruction that can read what the one at `index` leaves in `register`.
    pub fn next_read(&self, index: usize, register: Registers) -> Option<usize> {
        let mut seen = Paged::default();
        let mut ahead: Vec<usize> = self.successors(index).collect();
        while let Some(next) = ahead.pop() {
            if self.program[next].reads.overlaps(register) {
                return Some(next);
            }
            if !std::mem::replace(&mut seen[next], true)
                && !self.program[next].writes.overlaps(register)
            {
                ahead.extend(self.successors(next));
            }
        }
        None
    }

    pub fn reached(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().cloned().flatten()
    }

    /// The first reachable instance of each distinct encoding.
    pub fn first_of_each_kind(&self) -> Vec<usize> {
        let mut is_seen = Paged::default();
        self.reached()
            .filter(|&index| !std::mem::replace(&mut is_seen[self.program.kind(index)], true))
            .collect()
    }

    pub fn targets(&self, index: usize) -> &[usize] {
        if self.marks[index].jumps {
            &self.targets[&index]
        } else {
            &[]
        }
    }

    /// What can run straight after an instruction. A call goes into its routine, and a return to every caller.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let control = self.program[index].control;
        let next = self.marks[index].falls_through
            && !matches!(control, Control::Call { .. } | Control::CallTo(_));
        let callers = matches!(control, Control::JumpTo(_))
            .then(|| self.return_sites.get(&index))
            .flatten();
        next.then_some(index + 1)
            .into_iter()
            .chain(self.targets(index).iter().copied())
            .chain(callers.into_iter().flatten().copied())
    }

    /// Runs a forward analysis to its fixed point, then shows `visit` the state before each instruction.
    /// A call passes its state into the routine, and `after_call` says what is left of it afterwards: so one
    /// caller's state never comes back to another. `along` gives the state on an edge, unless that cannot be taken.
    pub fn analyse<State: Clone>(
        &self,
        initial: &State,
        step: impl Fn(&mut State, usize),
        after_call: impl Fn(&mut State, &Routine),
        mut along: impl FnMut(&State, usize, usize) -> Option<State>,
        merge: impl Fn(&mut State, &State) -> bool,
        mut visit: impl FnMut(&State, usize),
    ) {
        let mut states: BTreeMap<usize, State> = self
            .entries
            .iter()
            .map(|&entry| (entry, initial.clone()))
            .collect();
        let mut pending: BTreeSet<usize> = self.entries.iter().copied().collect();
        while let Some(start) = pending.pop_first() {
            let mut state = states[&start].clone();
            let last = self.last_of_block(start);
            (start..=last).for_each(|index| step(&mut state, index));
            let mut pass_on = |next: usize, state: &State| {
                let is_news =
                    along(state, last, next).is_some_and(|state| match states.get_mut(&next) {
                        Some(known) => merge(known, &state),
                        None => states.insert(next, state).is_none(),
                    });
                pending.extend(is_news.then_some(next));
            };
            self.targets(last)
                .iter()
                .for_each(|&target| pass_on(target, &state));
            self.calls
                .get(&last)
                .into_iter()
                .for_each(|routine| after_call(&mut state, routine));
            if self.marks[last].falls_through {
                pass_on(last + 1, &state);
            }
        }
        for (start, mut state) in states {
            for index in start..=self.last_of_block(start) {
                visit(&state, index);
                step(&mut state, index);
            }
        }
    }
}

impl Explorer<'_, '_> {
    fn walk_all(&mut self) {
        while !self.pending.is_empty() {
            while let Some(start) = self.pending.pop_first() {
                self.walk(start);
            }
            // These wait until now, so that a block with many splits is not walked again for each.
            for split in self.splits.drain(..) {
                if let Some((&start, _)) = self.states.range(..split).next_back() {
                    self.pending.insert(start);
                }
            }
        }
    }

    fn reach(&mut self, index: usize, values: &Values) {
        if let Some(known) = self.states.get_mut(&index) {
            if known.merge(values) {
                self.pending.insert(index);
            }
            return;
        }
        if self.flow.marks[index].is_reached {
            self.splits.push(index);
        }
        self.flow.marks[index].starts_block = true;
        self.states.insert(index, values.clone());
        self.pending.insert(index);
    }

    fn fault(&mut self, index: usize, fault: Fault) {
        self.flow.faults.entry(index).or_default().push(fault);
    }

    /// The start of the other kernel, if any, that `offset` lies in.
    fn kernel_at(&self, offset: u64) -> Option<u64> {
        let own = self
            .flow
            .entries
            .first()
            .map(|&entry| self.flow.program.offset(entry));
        self.other_kernels
            .last_up_to(offset)
            .filter(|&other| own.is_none_or(|own| own > offset || own < other))
    }

    fn walk(&mut self, start: usize) {
        let (program, mut values) = (self.flow.program, self.states[&start].clone());
        for index in start.. {
            let instruction = &program[index];
            self.flow.marks[index].is_reached = true;
            self.flow.faults.remove(&index);
            if instruction.class == Class::ScalarMemory {
                self.note_load(index, &values);
            }
            if instruction.class == Class::Other && instruction.is(&["s_code_end"]) {
                return self.fault(index, Fault::RunsOff);
            }
            let goes_on = match instruction.control {
                Control::Next => {
                    values.step(
                        instruction,
                        program.offset(index + 1) as u32,
                        program.is_unresolved(index),
                    );
                    true
                }
                _ => self.transfer(index, &mut values),
            };
            if !goes_on {
                return;
            }
            if index + 1 == program.len()
                || self.other_kernels.one_starts_at(program.offset(index + 1))
            {
                // A call may be to something that never returns.
                if !self.flow.calls.contains_key(&index) {
                    self.fault(index, Fault::RunsOff);
                }
                return;
            }
            self.flow.marks[index].falls_through = true;
            if instruction.control != Control::Next || self.flow.marks[index + 1].starts_block {
                return self.reach(index + 1, &values);
            }
        }
    }

    fn note_load(&mut self, index: usize, values: &Values) {
        let load = &self.flow.program[index];
        let offset = || match (
            values.of(load.operands.get(1)?)?,
            values.of(load.operands.get(2)?)?,
        ) {
            (Value::Arguments(base), Value::Constant(more)) => {
                Some(i64::from(base as i32) + i64::from(more as i32) + load.number("offset"))
            }
            _ => None,
        };
        match offset().filter(|_| load.is(&["s_load_"])) {
            Some(offset) => self.flow.argument_loads.insert(index, offset),
            None => self.flow.argument_loads.remove(&index),
        };
    }

    /// Follows a branch or a call, and returns whether the next instruction can run after it.
    fn transfer(&mut self, index: usize, values: &mut Values) -> bool {
        let program = self.flow.program;
        let (instruction, end) = (&program[index], program.offset(index + 1) as i64);
        let is_taken = match instruction.mnemonic.as_str() {
            "s_cbranch_scc0" => values.scc().map(|scc| !scc),
            "s_cbranch_scc1" => values.scc(),
            _ => None,
        };
        let offsets: Option<Vec<i64>> = match instruction.control {
            Control::End | Control::Next => return false,
            _ if is_taken == Some(false) => return true,
            _ if program.is_unresolved(index) => None,
            Control::Branch { distance, .. } | Control::Call { distance } => {
                Some(vec![end + distance])
            }
            Control::JumpTo(pair) | Control::CallTo(pair) => match values.get(pair) {
                Some(Value::Code(offsets)) => Some(
                    offsets
                        .iter()
                        .map(|&offset| (offset as i32).into())
                        .collect(),
                ),
                _ => None,
            },
            Control::Unknown => None,
        };
        values.forget(&instruction.writes);
        if offsets.is_none() {
            self.fault(index, Fault::UnknownTarget);
        }
        for &target in offsets.iter().flatten() {
            match u64::try_from(target)
                .ok()
                .and_then(|offset| program.at(offset))
            {
                Some(Ok(next)) => {
                    let (here, there) = (program.offset(index), target as u64);
                    let is_direct = matches!(instruction.control, Control::Branch { .. });
                    if is_direct && self.kernel_at(here) != self.kernel_at(there) {
                        self.fault(index, Fault::IntoKernel { target: next });
                    }
                    let known = self.flow.targets.entry(index).or_default();
                    if !known.contains(&next) {
                        known.push(next);
                    }
                    self.flow.marks[index].jumps = true;
                    self.reach(next, values);
                }
                Some(Err(inside)) => self.fault(
                    index,
                    Fault::IntoInstruction {
                        target: target as u64,
                        inside,
                    },
                ),
                None => self.fault(index, Fault::OutOfSection { target }),
            }
        }
        match instruction.control {
            Control::Call { .. } | Control::CallTo(_) => {
                let mut effect = if offsets.is_some() {
                    Routine::default()
                } else {
                    Routine::unknown()
                };
                for target in self.flow.targets(index).to_vec() {
                    effect.add(
                        self.routines
                            .entry(target)
                            .or_insert_with(|| routine_at(program, target).into()),
                    );
                }
                values.forget(&effect.writes);
                self.flow.calls.insert(index, effect);
                true
            }
            Control::Branch { is_conditional, .. } => is_conditional && is_taken.is_none(),
            _ => false,
        }
    }
}

/// Walks a routine by its direct branches. Each jump through a register counts as a return.
fn routine_at(program: &Program, start: usize) -> Routine {
    let (mut routine, mut seen, mut pending) = (Routine::default(), BTreeSet::new(), vec![start]);
    while let Some(index) = pending.pop() {
        if index == program.len() || !seen.insert(index) {
            continue;
        }
        let instruction = &program[index];
        routine.writes.add(&instruction.writes);
        routine.may_wait |= !instruction.waits.is_empty() || !instruction.counts.is_empty();
        match instruction.control {
            Control::Next => pending.push(index + 1),
            Control::Branch { is_conditional, .. } => {
                pending.extend(is_conditional.then_some(index + 1));
                pending.extend(program.direct_target(index));
            }
            Control::JumpTo(_) => routine.returns.push(index),
            Control::End => {}
            Control::Call { .. } | Control::CallTo(_) | Control::Unknown => {
                routine.add(&Routine::unknown());
                pending.push(index + 1);
            }
        }
    }
    routine
}
