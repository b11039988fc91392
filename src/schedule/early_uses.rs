//! The uses of registers that are still loading. A quick pass over all loads names the suspects, and each suspect
//! is then followed alone, along only the paths that can run.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::Facts;
use super::pending::{Load, MAX_COPIED_BYTES, Pending, copy_within};
use crate::isa::{Counter, Instruction, Registers};
use crate::program::{Flow, Routine};
use crate::text::Budget;

/// The instructions that all suspects together may be followed through: so many for each instruction
/// of the kernel, and as many as for a kernel of `MIN_LENGTH` at least. A suspect of a real
/// kernel is used or done within a trip of its loop.
const STEPS_PER_INSTRUCTION: usize = 20;
const MIN_LENGTH: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub load: usize,
    pub user: usize,
    pub registers: Registers,
    pub is_read: bool,
    /// Where a wait for `counter` to fall to `count` would mend it.
    pub first_use: usize,
    pub counter: Counter,
    pub count: u8,
    pub margin: Margin,
}

/// What speaks for the load being done all the same, on the worst path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Margin {
    /// The fewest that it takes to issue what stands between the load and the use.
    issue_cycles: u32,
    /// What its matrix instructions take, which run beside the others.
    matrix_cycles: u32,
    /// By how much the strictest wait in between was too lax.
    pub shortfall: u8,
    /// The path takes a branch after the load, and the load follows a test of what an atomic returned.
    pub may_be_ruled_out: bool,
}

impl Margin {
    pub fn cycles(self) -> u32 {
        self.issue_cycles.max(self.matrix_cycles)
    }

    fn worse(self, other: Self) -> Self {
        Self {
            issue_cycles: self.issue_cycles.min(other.issue_cycles),
            matrix_cycles: self.matrix_cycles.min(other.matrix_cycles),
            shortfall: self.shortfall.max(other.shortfall),
            may_be_ruled_out: self.may_be_ruled_out && other.may_be_ruled_out,
        }
    }
}

/// By the load, its counter and its user: the count that is needed, and the margin.
type Proven = BTreeMap<(usize, Counter, usize), (u8, Margin)>;

/// The loads, and for each the first use since the last wait that came too early on its counter, with its count
/// there. One wait before that use mends the later ones too.
#[derive(Clone, Default)]
struct Blamed {
    pending: Pending,
    blame: BTreeMap<(usize, Counter), (usize, u8)>,
}

pub fn early_uses(flow: &Flow<'_>) -> Vec<Conflict> {
    let program = flow.program;
    let mut suspects: BTreeMap<(usize, Counter), Load> = BTreeMap::new();
    Pending::follow(flow, |pending, index| {
        for load in pending.used_by(program, index) {
            suspects.insert(load.key(), Load { count: 0, ..*load });
            // It stands for others, whose paths may run where its own cannot.
            if pending.is_crowd {
                flow.loads_are_cut_short.set(true);
            }
        }
    });
    if suspects.is_empty() {
        return Vec::new();
    }
    let loads: BTreeSet<usize> = suspects.keys().map(|key| key.0).collect();
    let facts = Facts::before(flow, |index| loads.contains(&index));
    let mut proven = Proven::new();
    let mut steps_left = STEPS_PER_INSTRUCTION * flow.reached().count().max(MIN_LENGTH);
    for load in suspects.into_values() {
        if let Some(facts) = facts.get(&load.index) {
            follow_alone(flow, load, facts, &mut proven, &mut steps_left);
        }
    }
    let mut found = Vec::new();
    if !proven.is_empty() {
        let mut budget = Budget::new(MAX_COPIED_BYTES);
        flow.analyse(
            &Blamed::default(),
            |state, index| state.step(flow, index, &proven),
            |state, routine: &Routine| state.pending.after_call(routine),
            |state, _, _| copy_within(state, state.bytes(), &mut budget, flow),
            Blamed::merge,
            |state, index| found.extend(state.conflicts(flow, index, &proven)),
        );
    }
    found
}

fn follow_alone(
    flow: &Flow<'_>,
    load: Load,
    facts: &Facts,
    proven: &mut Proven,
    steps_left: &mut usize,
) {
    let program = flow.program;
    let mut facts = facts.clone();
    facts.step(&program[load.index]);
    // Paths that have issued different numbers of loads are kept apart.
    let start = (
        facts.clone(),
        Margin {
            issue_cycles: 0,
            matrix_cycles: 0,
            shortfall: u8::MAX,
            may_be_ruled_out: false,
        },
    );
    let mut states: BTreeMap<(usize, u8), (Facts, Margin)> = flow
        .successors(load.index)
        .map(|next| ((next, 0), start.clone()))
        .collect();
    let mut ahead: BTreeSet<(usize, u8)> = states.keys().copied().collect();
    'paths: while let Some((mut index, count)) = ahead.pop_first() {
        let ((mut facts, mut margin), mut load) =
            (states[&(index, count)].clone(), Load { count, ..load });
        loop {
            if *steps_left == 0 {
                flow.loads_are_cut_short.set(true);
                return;
            }
            *steps_left -= 1;
            let instruction: &Instruction = &program[index];
            if load.is_used_by(program, index) {
                let worst = proven
                    .entry((load.index, load.counter, index))
                    .or_insert((load.count, margin));
                *worst = (worst.0.min(load.count), worst.1.worse(margin));
                continue 'paths;
            }
            if load.is_ended_by(instruction)
                || !load.outlasts(instruction, program.family)
                || index == load.index
            {
                continue 'paths;
            }
            facts.step(instruction);
            margin.issue_cycles = margin
                .issue_cycles
                .saturating_add(instruction.least_cycles(program.family));
            let passes = instruction
                .matrix
                .as_ref()
                .map_or(0, |matrix| u32::from(matrix.passes));
            margin.matrix_cycles = margin.matrix_cycles.saturating_add(4 * passes);
            let waits = instruction
                .waits
                .iter()
                .filter(|wait| wait.0 == load.counter);
            margin.shortfall = waits
                .map(|wait| wait.1 - load.count)
                .fold(margin.shortfall, u8::min);
            if flow.ends_block(index) {
                break;
            }
            index += 1;
        }
        margin.may_be_ruled_out |=
            start.0.depends_on_other_waves && flow.successors(index).count() > 1;
        for (next, facts) in flow
            .successors(index)
            .filter_map(|next| Some(((next, load.count), facts.along(flow, index, next)?)))
        {
            let is_news = match states.get_mut(&next) {
                Some((known, least)) => {
                    known.merge(&facts) | (std::mem::replace(least, margin.worse(*least)) != *least)
                }
                None => states.insert(next, (facts, margin)).is_none(),
            };
            ahead.extend(is_news.then_some(next));
        }
    }
}

impl Blamed {
    fn bytes(&self) -> usize {
        // A tree's nodes are about half full.
        self.pending.bytes() + 2 * self.blame.len() * size_of::<((usize, Counter), (usize, u8))>()
    }

    fn conflicts(&self, flow: &Flow<'_>, user: usize, proven: &Proven) -> Vec<Conflict> {
        let conflict = |load: &Load| {
            let &(count, margin) = proven.get(&(load.index, load.counter, user))?;
            let (first_use, count) = self
                .blame
                .get(&load.key())
                .copied()
                .unwrap_or((user, count));
            let is_read = flow.program[user].reads.overlaps(load.registers);
            Some(Conflict {
                load: load.index,
                user,
                registers: load.registers,
                is_read,
                first_use,
                counter: load.counter,
                count,
                margin,
            })
        };
        self.pending
            .used_by(flow.program, user)
            .filter_map(conflict)
            .collect()
    }

    fn step(&mut self, flow: &Flow<'_>, index: usize, proven: &Proven) {
        let instruction = &flow.program[index];
        // From here on, it is as if the missing wait were there.
        for conflict in self.conflicts(flow, index, proven) {
            let is_done = |load: &Load| {
                load.index == conflict.load
                    || (conflict.first_use == index && load.count >= conflict.count)
            };
            self.pending
                .loads
                .retain(|load| load.counter != conflict.counter || !is_done(load));
            for load in self
                .pending
                .loads
                .iter()
                .filter(|load| load.counter == conflict.counter)
            {
                self.blame.entry(load.key()).or_insert((index, load.count));
            }
        }
        if !self.blame.is_empty() {
            let keys = self.pending.keys();
            self.blame.retain(|key, _| {
                key.0 != index
                    && keys.binary_search(key).is_ok()
                    && instruction.waits.iter().all(|wait| wait.0 != key.1)
            });
        }
        self.pending.step(flow.program, index);
    }

    fn merge(&mut self, other: &Self) -> bool {
        if self.blame.is_empty() && other.blame.is_empty() {
            return self.pending.merge(&other.pending);
        }
        let before = self.blame.clone();
        let own_keys = self.pending.keys();
        let other_keys = other.pending.keys();
        self.blame.retain(|key, blame| {
            other_keys.binary_search(key).is_err()
                || other
                    .blame
                    .get(key)
                    .inspect(|theirs| *blame = (*blame).min(**theirs))
                    .is_some()
        });
        self.blame.extend(
            other
                .blame
                .iter()
                .filter(|(key, _)| own_keys.binary_search(key).is_err()),
        );
        let has_changed = self.pending.merge(&other.pending);
        if self.pending.is_crowd {
            let listed = self.pending.keys();
            self.blame
                .retain(|key, _| listed.binary_search(key).is_ok());
        }
        has_changed || before != self.blame
    }
}
