//! The uses of registers that are still loading. They are found in three passes:
//!
//! 1. A quick pass over all loads names the suspects.
//! 2. Each suspect is followed alone, along only the paths that can run.
//! 3. The proven uses are grouped by the one wait that would mend them.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::Facts;
use super::load::{Load, LoadKey};
use super::load_paths::{LoadPaths, Margin, Proof, Use};
use super::pending::Pending;
use crate::isa::{Counter, Registers};
use crate::program::{Flow, FlowState, Routine, Solution};

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub load: usize,
    pub user: usize,
    pub registers: Registers,
    pub is_read: bool,
    /// A wait before this instruction, for `counter` to fall to `count`, would mend it.
    pub first_use: usize,
    pub counter: Counter,
    pub count: u8,
    pub margin: Margin,
}

/// An instruction that is the first, on some path, to use a load that is still pending.
#[derive(Clone, Copy, Debug)]
pub struct EarlyUse {
    pub load: usize,
    pub user: usize,
    pub counter: Counter,
    /// A wait for this count, straight before the user, would mend it.
    pub count: u8,
    pub margin: Margin,
}

#[derive(Default)]
pub struct EarlyUses {
    pub each: Vec<EarlyUse>,
    /// These are the same faults, grouped by the waits that mend them.
    pub conflicts: Vec<Conflict>,
    /// Following the loads met a limit, so there may be more conflicts.
    pub is_cut_short: bool,
}

impl EarlyUses {
    pub fn of(flow: &Flow<'_>) -> Self {
        let mut found = Self::default();
        let suspects = found.suspects(flow);
        if suspects.is_empty() {
            return found;
        }
        let proven = found.prove(flow, suspects);
        if proven.is_empty() {
            return found;
        }
        for (early, proof) in &proven {
            found.each.push(EarlyUse {
                load: early.load.index,
                user: early.user,
                counter: early.load.counter,
                count: proof.count,
                margin: proof.margin,
            });
        }
        let initial = Blamed {
            proven: &proven,
            pending: Pending::default(),
            waits: BTreeMap::new(),
        };
        let solution = Solution::of(flow, &initial);
        found.is_cut_short |= solution.is_cut_short;
        solution.visit(|state, index| found.conflicts.extend(state.conflicts(flow, index)));
        found
    }

    fn suspects(&mut self, flow: &Flow<'_>) -> Vec<Load> {
        let mut suspects: BTreeMap<LoadKey, Load> = BTreeMap::new();
        let solution = Solution::of(flow, &Pending::default());
        self.is_cut_short |= solution.is_cut_short;
        solution.visit(|pending, index| {
            for load in pending.used_by(flow.program, index) {
                suspects.insert(load.key(), load);
                // In a crowd it stands for others, whose paths may run where its own cannot.
                self.is_cut_short |= pending.is_crowd;
            }
        });
        suspects.into_values().collect()
    }

    fn prove(&mut self, flow: &Flow<'_>, suspects: Vec<Load>) -> BTreeMap<Use, Proof> {
        let indices: BTreeSet<usize> = suspects.iter().map(|load| load.index).collect();
        let facts = Facts::before_each(flow, &indices);
        let mut paths = LoadPaths::new(flow);
        for load in suspects {
            // A load without facts lies on no path that can run.
            if let Some(facts) = facts.get(&load.index) {
                paths.follow(load, facts);
            }
        }
        self.is_cut_short |= paths.is_cut_short;
        paths.proven
    }
}

/// A wait that the code lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MissingWait {
    before: usize,
    count: u8,
}

/// The pending loads, and which missing wait each is blamed on.
#[derive(Clone)]
struct Blamed<'a> {
    proven: &'a BTreeMap<Use, Proof>,
    pending: Pending,
    /// These loads were pending at an early use on their counter, and no wait has come since. A
    /// stricter wait before that use would mend their own early uses too.
    waits: BTreeMap<LoadKey, MissingWait>,
}

impl Blamed<'_> {
    fn conflicts(&self, flow: &Flow<'_>, user: usize) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for load in self.pending.used_by(flow.program, user) {
            let Some(proof) = self.proven.get(&Use {
                load: load.key(),
                user,
            }) else {
                continue;
            };
            let own_wait = MissingWait {
                before: user,
                count: proof.count,
            };
            let wait = self.waits.get(&load.key()).unwrap_or(&own_wait);
            conflicts.push(Conflict {
                load: load.index,
                user,
                registers: load.registers,
                is_read: flow.program[user].reads.overlaps(load.registers),
                first_use: wait.before,
                counter: load.counter,
                count: wait.count,
                margin: proof.margin,
            });
        }
        conflicts
    }

    /// Goes on as if the wait that a conflict lacks were there.
    fn assume_wait(&mut self, conflict: &Conflict) {
        let is_first_use = conflict.first_use == conflict.user;
        self.pending.loads.retain(|load| {
            let is_awaited = is_first_use && load.count >= conflict.count;
            let is_done = load.index == conflict.load || is_awaited;
            load.counter != conflict.counter || !is_done
        });
        for load in &self.pending.loads {
            if load.counter == conflict.counter {
                let wait = MissingWait {
                    before: conflict.user,
                    count: load.count,
                };
                self.waits.entry(load.key()).or_insert(wait);
            }
        }
    }
}

impl FlowState for Blamed<'_> {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        for conflict in self.conflicts(flow, index) {
            self.assume_wait(&conflict);
        }
        if !self.waits.is_empty() {
            let pending = self.pending.keys();
            self.waits.retain(|key, _| {
                let is_issued_again = key.index == index;
                let has_own_wait = flow.program[index].awaited_count(key.counter).is_some();
                pending.binary_search(key).is_ok() && !is_issued_again && !has_own_wait
            });
        }
        self.pending.step(flow, index);
    }

    fn after_call(&mut self, routine: &Routine) {
        self.pending.after_call(routine);
    }

    /// A load stays blamed only if every path on which it is pending blames it.
    fn merge(&mut self, other: &Self) -> bool {
        if self.waits.is_empty() && other.waits.is_empty() {
            return self.pending.merge(&other.pending);
        }
        let own_keys = self.pending.keys();
        let other_keys = other.pending.keys();
        let mut waits = BTreeMap::new();
        for (&key, &own) in &self.waits {
            if other_keys.binary_search(&key).is_err() {
                waits.insert(key, own);
            } else if let Some(&theirs) = other.waits.get(&key) {
                waits.insert(key, own.min(theirs));
            }
        }
        for (&key, &theirs) in &other.waits {
            if own_keys.binary_search(&key).is_err() {
                waits.insert(key, theirs);
            }
        }

        let has_more_loads = self.pending.merge(&other.pending);
        if self.pending.is_crowd {
            let listed = self.pending.keys();
            waits.retain(|key, _| listed.binary_search(key).is_ok());
        }
        let has_other_waits = waits != self.waits;
        self.waits = waits;
        has_more_loads || has_other_waits
    }

    fn heap_bytes(&self) -> usize {
        // A tree's nodes are about half full.
        let wait_bytes = 2 * size_of::<(LoadKey, MissingWait)>();
        self.pending.heap_bytes() + self.waits.len() * wait_bytes
    }
}
