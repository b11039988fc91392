//! What the waves of a launch share while they run, and what is recorded of them.

use std::collections::BTreeMap;

use super::costs::Counts;
use super::executable::Executable;
use super::finding::{Fault, Finding, Site};
use super::launch::Launch;
use super::memory::View;
use super::step::Buffers;

/// The addresses of what a launch puts into memory for its waves.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub code: u64,
    pub arguments: u64,
    pub dispatch_packet: u64,
}

/// All that stays the same throughout a launch.
#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    pub executable: &'a Executable<'a>,
    pub launch: &'a Launch,
    pub addresses: Addresses,
}

pub struct Record {
    /// How often a wave ran each instruction.
    pub executed: Vec<u64>,
    /// The key is the index of the instruction.
    pub findings: BTreeMap<usize, Vec<Finding>>,
    /// The last store to the address that the launch watches.
    pub watched_store: Option<Site>,
    /// Only a profiled launch has these.
    pub counts: Option<Box<Counts>>,
}

impl Record {
    pub fn new(dispatch: Dispatch<'_>) -> Self {
        Self {
            executed: vec![0; dispatch.executable.program.len()],
            counts: dispatch.launch.is_profiled.then(Box::default),
            findings: BTreeMap::new(),
            watched_store: None,
        }
    }

    pub fn report(&mut self, site: Site, fault: Fault) {
        self.add_finding(Finding {
            site,
            fault,
            times: 1,
        });
    }

    fn add_finding(&mut self, finding: Finding) {
        let known = self.findings.entry(finding.site.index).or_default();
        match known.iter_mut().find(|known| known.repeats(&finding)) {
            Some(known) => known.times += finding.times,
            None => known.push(finding),
        }
    }

    /// Adds the record of a work-group that comes later.
    pub fn add(&mut self, later: Self) {
        for (count, more) in self.executed.iter_mut().zip(later.executed) {
            *count += more;
        }
        for finding in later.findings.into_values().flatten() {
            self.add_finding(finding);
        }
        if let Some((counts, more)) = self.counts.as_mut().zip(later.counts) {
            counts.add(*more);
        }
        self.watched_store = later.watched_store.or(self.watched_store);
    }
}

/// One thread's means to run work-groups.
pub struct Machine<'a> {
    pub dispatch: Dispatch<'a>,
    pub memory: View<'a>,
    pub record: &'a mut Record,
    pub buffers: Box<Buffers>,
    /// This counts the instructions that wrote to memory, by which waiting waves see progress.
    pub stores: u64,
}

impl<'a> Machine<'a> {
    pub fn new(dispatch: Dispatch<'a>, memory: View<'a>, record: &'a mut Record) -> Self {
        Self {
            dispatch,
            memory,
            record,
            buffers: Box::default(),
            stores: 0,
        }
    }
}
