//! Which lanes of an access to LDS meet in a bank, and how many cycles that takes.

use std::collections::BTreeMap;

use super::finding::AccessKind;
use super::reach::Reach;
use super::registers::lanes_of;
use crate::isa::{BANK_WIDTH, BankRule, Family};

/// An amount, beside the least that would do for the same data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Against {
    pub actual: u64,
    pub ideal: u64,
}

impl Against {
    pub fn excess(self) -> u64 {
        self.actual - self.ideal
    }

    pub fn add(&mut self, more: Self) {
        self.actual += more.actual;
        self.ideal += more.ideal;
    }
}

/// Lanes of one phase that need different words of one bank, and so take turns.
pub struct Meeting {
    /// It has one bit for each lane of the phase.
    pub phase: u64,
    pub bank: u64,
    pub lanes: Vec<usize>,
    pub turns: u64,
}

impl Reach {
    pub fn bank_rule(&self, family: Family) -> BankRule {
        BankRule::of(family, self.size, self.kind == AccessKind::Read)
    }

    fn words(&self, lane: usize) -> std::ops::Range<u64> {
        let bytes = self.bytes(lane);
        if bytes.is_empty() {
            return 0..0;
        }
        bytes.start / BANK_WIDTH..bytes.end.div_ceil(BANK_WIDTH)
    }

    /// Counts the turns that each bank takes in a phase. Lanes share a word, unless they update it.
    fn turns(&self, phase: u64, banks: u64) -> Vec<u64> {
        let mut words = Vec::new();
        for lane in lanes_of(self.lanes & phase) {
            words.extend(self.words(lane));
        }
        if self.kind != AccessKind::Update {
            words.sort_unstable();
            words.dedup();
        }
        let mut turns = vec![0; banks as usize];
        for word in words {
            turns[(word % banks) as usize] += 1;
        }
        turns
    }

    /// The access must be to LDS.
    pub fn lds_cycles(&self, family: Family) -> Against {
        let rule = self.bank_rule(family);
        let mut cycles = Against::default();
        for phase in rule.phases() {
            let turns = self.turns(phase, rule.banks);
            cycles.actual += turns.iter().max().unwrap_or(&0);
            cycles.ideal += turns.iter().sum::<u64>().div_ceil(rule.banks);
        }
        cycles
    }

    /// The access must be to LDS. The meetings come by phase, and then by bank.
    pub fn meetings(&self, family: Family) -> Vec<Meeting> {
        let rule = self.bank_rule(family);
        let mut meetings = Vec::new();
        for phase in rule.phases() {
            let turns = self.turns(phase, rule.banks);
            let mut lanes_in_bank: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
            for lane in lanes_of(self.lanes & phase) {
                for word in self.words(lane) {
                    lanes_in_bank
                        .entry(word % rule.banks)
                        .or_default()
                        .push(lane);
                }
            }
            for (bank, lanes) in lanes_in_bank {
                let turns = turns[bank as usize];
                if turns > 1 {
                    meetings.push(Meeting {
                        phase,
                        bank,
                        lanes,
                        turns,
                    });
                }
            }
        }
        meetings
    }
}
