//! Works out a kernel's control flow. Long branches and calls are followed through their registers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::values::{Value, Values};
use super::{Fault, Flow, Program, Routine};
use crate::codeobj::SectionOffset;
use crate::isa::{Class, Control, Instruction, Operation, Registers, Role};

/// `entries` are the indices of instructions, and `arguments` holds the address of the kernel's
/// arguments there.
pub(super) fn explore<'a>(
    program: &'a Program,
    entries: Vec<usize>,
    arguments: Option<Registers>,
    other_kernels: OtherKernels<'_>,
) -> Flow<'a> {
    let mut initial = Values::default();
    if let Some(pointer) = arguments {
        initial.set(pointer, Value::Arguments(0));
    }
    let mut explorer = Explorer {
        flow: Flow::unexplored(program, entries.clone()),
        other_kernels,
        states: BTreeMap::new(),
        changed: BTreeSet::new(),
        splits: Vec::new(),
        routines: HashMap::new(),
    };
    for entry in entries {
        explorer.reach(entry, &initial);
    }
    explorer.walk_all();
    explorer.revisit_calls();
    explorer.collect_runs();
    explorer.connect_returns();
    explorer.flow
}

/// The kernels of a section, except the one that is being followed.
pub(super) struct OtherKernels<'a> {
    /// The starts are in order, and the kernel's own may be among them.
    pub starts: &'a [SectionOffset],
    pub own: u64,
}

impl OtherKernels<'_> {
    /// Returns the offset of the last one that starts at or before `offset`.
    fn last_up_to(&self, offset: u64) -> Option<u64> {
        let started = self.starts.partition_point(|start| start.offset <= offset);
        let last = self.starts[..started]
            .iter()
            .rfind(|start| start.offset != self.own)?;
        Some(last.offset)
    }

    fn one_starts_at(&self, offset: u64) -> bool {
        self.last_up_to(offset) == Some(offset)
    }

    /// Returns the start of the one that `offset` lies in.
    fn holding(&self, offset: u64) -> Option<u64> {
        let other = self.last_up_to(offset)?;
        let is_in_own = (other..=offset).contains(&self.own);
        if is_in_own { None } else { Some(other) }
    }
}

struct Explorer<'a, 'b> {
    flow: Flow<'a>,
    other_kernels: OtherKernels<'b>,
    /// The key is the first instruction of a block.
    states: BTreeMap<usize, Values>,
    /// These blocks have yet to be walked with their latest values.
    changed: BTreeSet<usize>,
    /// These branch targets cut a block that had been walked. Its first part has yet to bring its
    /// values to them.
    splits: Vec<usize>,
    /// The key is the first instruction of a routine.
    routines: HashMap<usize, Routine>,
}

impl Explorer<'_, '_> {
    fn walk_all(&mut self) {
        while !self.changed.is_empty() {
            while let Some(start) = self.changed.pop_first() {
                self.walk(start);
            }
            // These wait until now, so that a block with many splits is not walked again for each.
            for split in self.splits.drain(..) {
                if let Some((&start, _)) = self.states.range(..split).next_back() {
                    self.changed.insert(start);
                }
            }
        }
    }

    /// A routine is first walked before its jumps through registers are known. So each call is made
    /// again, until that finds no new target.
    fn revisit_calls(&mut self) {
        let mut known_before = 0;
        loop {
            let known: usize = self.flow.targets.values().map(Vec::len).sum();
            if known == known_before {
                return;
            }
            known_before = known;
            self.routines.clear();
            for &call in self.flow.calls.keys() {
                if let Some((&start, _)) = self.states.range(..=call).next_back() {
                    self.changed.insert(start);
                }
            }
            self.walk_all();
        }
    }

    fn collect_runs(&mut self) {
        for &start in self.states.keys() {
            let end = self.flow.last_of_block(start) + 1;
            match self.flow.graph.runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => self.flow.graph.runs.push(start..end),
            }
        }
    }

    fn connect_returns(&mut self) {
        let flow = &mut self.flow.graph;
        for (&call, routine) in &flow.calls {
            if !flow.marks[call].falls_through {
                continue;
            }
            for &exit in &routine.returns {
                flow.return_sites.entry(exit).or_default().push(call + 1);
            }
        }
        // A jump to an unknown address is no fault if it is a return.
        for (exit, sites) in &mut flow.return_sites {
            sites.sort_unstable();
            if flow
                .faults
                .get(exit)
                .is_some_and(|faults| *faults == [Fault::UnknownTarget])
            {
                flow.faults.remove(exit);
            }
        }
    }

    /// Notes that a block starts at `index`, and that it can be entered with these values.
    fn reach(&mut self, index: usize, values: &Values) {
        if let Some(known) = self.states.get_mut(&index) {
            if known.merge(values) {
                self.changed.insert(index);
            }
            return;
        }
        if self.flow.marks[index].is_reached {
            self.splits.push(index);
        }
        self.flow.graph.marks[index].starts_block = true;
        self.states.insert(index, values.clone());
        self.changed.insert(index);
    }

    fn add_fault(&mut self, index: usize, fault: Fault) {
        self.flow.graph.faults.entry(index).or_default().push(fault);
    }

    fn walk(&mut self, start: usize) {
        let program = self.flow.program;
        let mut values = self.states[&start].clone();
        for index in start.. {
            let instruction = &program[index];
            self.flow.graph.marks[index].is_reached = true;
            self.flow.graph.faults.remove(&index);
            if instruction.class == Class::ScalarMemory {
                self.note_load(index, &values);
            }
            if instruction.operation() == Operation::CodeEnd {
                return self.add_fault(index, Fault::RunsOff);
            }
            if instruction.control == Control::Next {
                values.step(program, index);
            } else if !self.transfer(index, &mut values) {
                return;
            }

            let next = index + 1;
            if next == program.len() || self.other_kernels.one_starts_at(program.offset(next)) {
                // A call may be to something that never returns.
                if !self.flow.calls.contains_key(&index) {
                    self.add_fault(index, Fault::RunsOff);
                }
                return;
            }
            self.flow.graph.marks[index].falls_through = true;
            if instruction.control != Control::Next || self.flow.marks[next].starts_block {
                return self.reach(next, &values);
            }
        }
    }

    fn note_load(&mut self, index: usize, values: &Values) {
        match argument_offset(&self.flow.program[index], values) {
            Some(offset) => self.flow.graph.argument_loads.insert(index, offset),
            // An earlier walk knew of fewer paths, and may have taken it for one.
            None => self.flow.graph.argument_loads.remove(&index),
        };
    }

    /// Follows a branch or a call, and returns whether the next instruction can run after it.
    fn transfer(&mut self, index: usize, values: &mut Values) -> bool {
        let instruction = &self.flow.program[index];
        if instruction.control == Control::End {
            return false;
        }
        let is_taken = values.takes_branch(instruction);
        if is_taken == Some(false) {
            return true;
        }
        let offsets = target_offsets(self.flow.program, index, values);
        values.forget(&instruction.writes);
        match &offsets {
            Some(offsets) => {
                for &offset in offsets {
                    self.go_to(index, offset, values);
                }
            }
            None => self.add_fault(index, Fault::UnknownTarget),
        }
        match instruction.control {
            Control::Call { .. } | Control::CallTo(_) => {
                let mut effect = self.effect_of_targets(index);
                if offsets.is_none() {
                    effect.add(&Routine::unknown());
                }
                values.forget(&effect.writes);
                self.flow.graph.calls.insert(index, effect);
                true
            }
            Control::Branch { is_conditional, .. } => is_conditional && is_taken.is_none(),
            _ => false,
        }
    }

    fn go_to(&mut self, from: usize, offset: i64, values: &Values) {
        let program = self.flow.program;
        let holder = u64::try_from(offset)
            .ok()
            .and_then(|offset| program.index_holding(offset));
        let Some(target) = holder else {
            return self.add_fault(from, Fault::OutOfSection { target: offset });
        };
        let offset = offset as u64;
        if program.offset(target) != offset {
            return self.add_fault(
                from,
                Fault::IntoInstruction {
                    target: offset,
                    inside: target,
                },
            );
        }

        let kernels = &self.other_kernels;
        let is_branch = matches!(program[from].control, Control::Branch { .. });
        if is_branch && kernels.holding(program.offset(from)) != kernels.holding(offset) {
            self.add_fault(from, Fault::IntoKernel { target });
        }
        let known = self.flow.graph.targets.entry(from).or_default();
        if !known.contains(&target) {
            known.push(target);
        }
        self.flow.graph.marks[from].has_targets = true;
        self.reach(target, values);
    }

    fn effect_of_targets(&mut self, call: usize) -> Routine {
        let mut effect = Routine::default();
        for &target in self.flow.targets(call) {
            let routine = self.routines.entry(target);
            effect.add(routine.or_insert_with(|| Routine::at(&self.flow, target)));
        }
        effect
    }
}

/// Returns the offsets that a branch or a call can go to, or `None` if they are not known.
fn target_offsets(program: &Program, index: usize, values: &Values) -> Option<Vec<i64>> {
    if program.is_unresolved(index) {
        return None;
    }
    match program[index].control {
        Control::Branch { distance, .. } | Control::Call { distance } => {
            Some(vec![program.offset(index + 1) as i64 + distance])
        }
        Control::JumpTo(pair) | Control::CallTo(pair) => {
            let Value::Code(offsets) = values.get(pair)? else {
                return None;
            };
            Some(
                offsets
                    .iter()
                    .map(|&offset| i64::from(offset as i32))
                    .collect(),
            )
        }
        Control::Next | Control::End | Control::Unknown => None,
    }
}

/// Returns where in the kernel's arguments a scalar load starts, if it reads them.
fn argument_offset(load: &Instruction, values: &Values) -> Option<i64> {
    if !load.is_scalar_pointer_load() {
        return None;
    }
    let Value::Arguments(base) = values.of(load.operand_for(Role::Base)?)? else {
        return None;
    };
    let Value::Constant(offset) = values.of(load.operand_for(Role::Offset)?)? else {
        return None;
    };
    Some(i64::from(base as i32) + i64::from(offset as i32) + load.modifiers.offset)
}
