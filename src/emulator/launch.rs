//! Runs the work-groups of a launch.
//!
//! The result is that of running them one after another, where one that waits for another gives
//! way to it. Batches of them run in parallel for as long as that gives the same result.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::costs::Counts;
use super::executable::Executable;
use super::finding::{Finding, Site, Stop};
use super::group::{Group, Progress};
use super::machine::{Dispatch, Machine, Record};
use super::memory::{Journal, Memory, View};
use super::start;
use super::turns::Turns;

/// A work-group of a real GEMM takes about 40 instructions for each element of K, so this is
/// enough for K of half a million. An endless loop reaches it within seconds.
pub const DEFAULT_INSTRUCTION_LIMIT: u64 = 1 << 25;

/// This is fixed, so that the number of threads changes nothing but the speed.
const BATCH_SIZE: u64 = 32;
/// Fewer work-groups than this are not worth the risk of running them twice.
const MIN_BATCH_SIZE: u64 = 8;

/// Once it is set, the launches that share it end soon.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// This counts work-groups.
    pub grid: [u32; 3],
    /// This counts work-items.
    pub block: [u32; 3],
    pub arguments: Vec<u8>,
    /// The work-group gets this many bytes of LDS beyond the descriptor's.
    pub dynamic_lds: u32,
    pub sanitizes: bool,
    pub is_profiled: bool,
    /// Older firmware preloads no arguments, and enters a kernel at its label.
    pub preloads: bool,
    /// A work-group may run this many instructions.
    pub instruction_limit: u64,
    /// Only the work-groups with these numbers run. X counts fastest.
    pub groups: Vec<Range<u64>>,
    /// The last store to this address is recorded.
    pub watched_address: Option<u64>,
    pub cancel: Cancel,
}

pub struct Outcome {
    /// How often a wave ran each instruction of the program.
    pub executed: Vec<u64>,
    pub findings: Vec<Finding>,
    pub stop: Option<Stop>,
    pub watched_store: Option<Site>,
    /// These are empty unless the launch is profiled.
    pub counts: Counts,
}

impl Outcome {
    pub fn instructions(&self) -> u64 {
        self.executed.iter().sum()
    }
}

impl Launch {
    pub const MAX_WORK_ITEMS: u32 = 1024;
    /// This covers a buffer of the largest size, with 256 work-items of one word in each.
    pub const MAX_WORK_GROUPS: u32 = 1 << 24;

    /// The block must have at least one work-item, and at most [`Self::MAX_WORK_ITEMS`].
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<u8>) -> Self {
        let count = grid
            .iter()
            .fold(1, |count: u64, &side| count.saturating_mul(side.into()));
        Self {
            grid,
            block,
            arguments,
            dynamic_lds: 0,
            sanitizes: true,
            is_profiled: false,
            preloads: true,
            instruction_limit: DEFAULT_INSTRUCTION_LIMIT,
            groups: Vec::from_iter(Some(0..count)),
            watched_address: None,
            cancel: Cancel::default(),
        }
    }

    pub fn group_id(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.grid.map(u64::from);
        [
            number % width,
            number / width % height,
            number / width / height,
        ]
        .map(|id| id as u32)
    }

    pub fn run(&self, executable: &Executable<'_>, memory: &mut Memory) -> Outcome {
        let addresses = start::place_in_memory(executable, self, memory);
        let dispatch = Dispatch {
            executable,
            launch: self,
            addresses,
        };
        let mut record = Record::new(dispatch);
        let mut stop = None;
        for numbers in &self.groups {
            let mut rest = numbers.clone();
            while let Some(count) = run_batch(dispatch, &rest, memory, &mut record) {
                rest.start += count;
            }
            let mut machine = Machine::new(dispatch, View::Direct(memory), &mut record);
            stop = run_in_turns(&mut machine, rest).err();
            if stop.is_some() {
                break;
            }
        }
        Outcome {
            executed: record.executed,
            findings: record.findings.into_values().flatten().collect(),
            stop,
            watched_store: record.watched_store,
            counts: *record.counts.unwrap_or_default(),
        }
    }
}

/// Runs the first few work-groups in parallel, and returns how many. If they affect each other, or
/// one does not simply run to its end, it changes nothing and returns nothing.
fn run_batch(
    dispatch: Dispatch<'_>,
    numbers: &Range<u64>,
    memory: &mut Memory,
    record: &mut Record,
) -> Option<u64> {
    let count = (numbers.end - numbers.start).min(BATCH_SIZE);
    if count < MIN_BATCH_SIZE {
        return None;
    }
    let given_up = Cancel::default();
    let run = |number| {
        let result = run_journaled(dispatch, number, memory, &given_up);
        if result.is_none() {
            given_up.set();
        }
        result
    };
    let batch: Vec<u64> = (numbers.start..numbers.start + count).collect();
    let results: Vec<(Journal, Record)> = batch
        .into_par_iter()
        .with_max_len(1)
        .map(run)
        .collect::<Option<_>>()?;
    for (journal, _) in &results {
        if results.iter().any(|(other, _)| journal.depends_on(other)) {
            return None;
        }
    }
    for (journal, own_record) in results {
        memory.apply(&journal);
        record.add(own_record);
    }
    Some(count)
}

fn run_journaled(
    dispatch: Dispatch<'_>,
    number: u64,
    memory: &Memory,
    given_up: &Cancel,
) -> Option<(Journal, Record)> {
    let mut journal = Journal::new(memory);
    let mut record = Record::new(dispatch);
    let mut machine = Machine::new(dispatch, View::Journaled(memory, &mut journal), &mut record);
    let mut group = Group::new(dispatch, number);
    loop {
        let progress = group.run_round(&mut machine).ok()?;
        let is_unusable =
            matches!(&machine.memory, View::Journaled(_, journal) if journal.is_unusable());
        if is_unusable || given_up.is_set() || progress == Progress::Polling {
            return None;
        }
        if progress == Progress::Ended {
            return Some((journal, record));
        }
    }
}

fn run_in_turns(machine: &mut Machine<'_>, numbers: Range<u64>) -> Result<(), Stop> {
    let mut turns = Turns::new(numbers);
    while let Some(mut group) = turns.next(machine) {
        let mut progress = Progress::Running;
        while progress == Progress::Running {
            progress = group.run_round(machine)?;
        }
        turns.end(&Arc::new(group), progress, machine)?;
    }
    Ok(())
}
