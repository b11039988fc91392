//! One instruction that comes too soon after another.

use std::collections::BTreeMap;

use super::hazard_search::HazardSearch;
use super::{clauses, forwarding, in_flight, scalar_writes};
use crate::diagnostic::Severity;
use crate::isa::hazards::{Basis, Hazard, Kind, Remedy};
use crate::isa::{Registers, Target};
use crate::program::{Flow, Program};

/// Before gfx90a, LLVM never writes a nop of more wait states.
pub const LONGEST_NOP: u8 = 8;

/// `consumer` comes too soon after `producer`.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub producer: usize,
    pub consumer: usize,
    pub hazard: Hazard,
    /// This much of what the hazard needs lies between the two.
    pub present: u8,
    pub cover: Option<Cover>,
}

/// Why enough time is likely to pass, although too few instructions lie between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    /// Those between take long, as when matrix instructions wait for each other.
    Cycles,
    /// These three hold the wave for a time that no guide states.
    Barrier,
    TakenBranch,
    /// The consumer, or an instruction before it, cannot issue beside the producing MFMA.
    BlockedValu,
    /// The consumer is a load, which writes its registers long after it issues.
    LateWrite,
}

impl Shortfall {
    /// Makes one that only a wait instruction can mend.
    pub(super) fn of_wait(producer: usize, consumer: usize, lack: Lack) -> Self {
        Self {
            producer,
            consumer,
            hazard: Hazard {
                needed: 1,
                registers: Some(lack.registers),
                kind: lack.kind,
                basis: lack.basis,
                remedy: lack.remedy,
            },
            present: 0,
            cover: None,
        }
    }

    pub fn missing(&self) -> u8 {
        self.hazard.needed - self.present
    }

    pub fn severity(&self) -> Severity {
        match self.hazard.basis {
            Basis::Caution => Severity::Note,
            Basis::Guide if self.cover.is_none() => Severity::Error,
            _ => Severity::Warning,
        }
    }
}

/// A dependency, and the wait that it lacks.
pub(super) struct Lack {
    pub registers: Registers,
    pub kind: Kind,
    pub basis: Basis,
    pub remedy: Remedy,
}

/// All that is wrong before one instruction.
#[derive(Debug)]
pub struct Shortfalls {
    pub worst: Shortfall,
    /// Together these mend all of it. Each has beside it how many wait states or instructions.
    pub remedies: BTreeMap<Remedy, u8>,
}

impl Shortfalls {
    /// Returns them in the order of the code.
    pub fn all(flow: &Flow<'_>, target: &Target) -> Vec<Self> {
        Self::after(flow, target, |_| true)
    }

    /// As [`Self::all`], but it may leave out those whose producer is not `wanted`.
    pub fn after(flow: &Flow<'_>, target: &Target, wanted: impl Fn(usize) -> bool) -> Vec<Self> {
        let mut found = HazardSearch::new(flow).shortfalls(wanted);
        found.extend(clauses::shortfalls(flow, target));
        found.extend(forwarding::shortfalls(flow));
        found.extend(scalar_writes::shortfalls(flow));
        found.extend(in_flight::shortfalls(flow));

        let mut by_consumer: BTreeMap<usize, Self> = BTreeMap::new();
        for shortfall in found {
            let known = by_consumer.entry(shortfall.consumer).or_insert(Self {
                worst: shortfall,
                remedies: BTreeMap::new(),
            });
            let rank = |one: &Shortfall| (one.severity(), one.missing());
            // Of two producers that are as bad, the later one is nearer.
            let is_nearer = shortfall.producer > known.worst.producer;
            let order = rank(&shortfall).cmp(&rank(&known.worst));
            if order.is_gt() || (order.is_eq() && is_nearer) {
                known.worst = shortfall;
            }
            let amount = known.remedies.entry(shortfall.hazard.remedy).or_default();
            *amount = shortfall.missing().max(*amount);
        }
        by_consumer.into_values().collect()
    }

    /// Writes the instructions that mend them.
    pub fn padding(&self, program: &Program) -> Vec<String> {
        let mut lines = Vec::new();
        for (&remedy, &amount) in &self.remedies {
            match remedy {
                Remedy::Nops => lines.extend(nops(amount)),
                Remedy::VectorNops => lines.extend(vec!["v_nop".to_owned(); amount.into()]),
                Remedy::VectorMove => lines.push(idle_move(program, self.worst.consumer)),
                _ => lines.extend(remedy.wait_text(program.family)),
            }
        }
        lines
    }
}

fn nops(mut missing: u8) -> Vec<String> {
    let mut nops = Vec::new();
    while missing > 0 {
        let wait_states = missing.min(LONGEST_NOP);
        nops.push(format!("s_nop {}", wait_states - 1));
        missing -= wait_states;
    }
    nops
}

/// Writes a move that changes nothing. Its register is a source of the consumer, so no load into it
/// is pending.
fn idle_move(program: &Program, consumer: usize) -> String {
    let mut sources = program[consumer].source_operands();
    let source = sources.find(|source| source.is_per_lane());
    let index = source.map_or(0, |source| source.index() as u8);
    format!("v_mov_b32 v{index}, v{index}")
}
