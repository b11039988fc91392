//! Who lives in which registers over some lines, and which are free all the way.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Spot;
use super::pressure::{Free, declared_registers};
use super::resources::{self, Resources};
use crate::isa::{File, RegisterSet, Registers};
use crate::program::{Blocks, Code, Liveness, NamedOperand};

/// Neighbouring registers that go by the same names.
#[derive(Debug)]
pub struct Tenant {
    pub registers: Registers,
    /// The lines use them under these names. Without any, they are used by number or only held.
    pub names: Vec<String>,
    /// The first line that uses one of them, if one does.
    pub first_line: Option<usize>,
    /// For each instruction, this many of them are live or are written.
    pub occupied: Vec<u16>,
    pub is_written: bool,
}

#[derive(Debug)]
pub struct RegisterMap {
    pub lines: RangeInclusive<usize>,
    /// VGPRs come first, then AGPRs and SGPRs.
    pub tenants: Vec<Tenant>,
    /// A value can stay in these from the first line to the last.
    pub free: Free,
}

/// How the lines use one register.
#[derive(Default, PartialEq, Eq)]
struct Usage<'a> {
    names: BTreeSet<&'a str>,
    is_used: bool,
}

impl RegisterMap {
    /// Returns `None` if the lines have no code, or if it cannot be told what that reads.
    pub fn of(code: &Code<'_>, lines: RangeInclusive<usize>) -> Option<Self> {
        let is_within = |&index: &usize| {
            Spot::of(code, index)
                .line
                .is_some_and(|line| lines.contains(&line))
        };
        let indices: Vec<usize> = code.flow.reached().filter(is_within).collect();
        if indices.is_empty() || !code.program.is_modelled() {
            return None;
        }
        let liveness = Liveness::of(&code.flow, &Blocks::of(&code.flow), &code.inputs())?;
        let mut occupied = Vec::new();
        let mut ever_occupied = RegisterSet::default();
        for &index in &indices {
            let mut registers = liveness.before[index];
            registers.add(&code.program[index].writes);
            ever_occupied.add(&registers);
            occupied.push(registers);
        }

        let mut tenants = Vec::new();
        for (registers, usage) in runs(&ever_occupied, usages(code, &indices)) {
            let mut tenant = Tenant {
                registers,
                names: usage.names.into_iter().map(str::to_owned).collect(),
                first_line: None,
                occupied: Vec::new(),
                is_written: false,
            };
            tenant.follow(code, &indices, &occupied);
            tenants.push(tenant);
        }
        tenants.sort_by_key(|tenant| {
            (
                tenant.registers.file() == File::Scalar,
                tenant.registers.file() == File::Accumulator,
            )
        });
        let declared = declared_registers(&Resources::of(code, &resources::demand_of(code)));
        Some(Self {
            lines,
            tenants,
            free: Free::beside(&ever_occupied, declared),
        })
    }
}

impl Tenant {
    fn follow(&mut self, code: &Code<'_>, indices: &[usize], occupied: &[RegisterSet]) {
        for (&index, occupied) in indices.iter().zip(occupied) {
            let instruction = &code.program[index];
            let own = self.registers.each().filter(|&one| occupied.overlaps(one));
            self.occupied.push(own.count() as u16);
            let is_written = instruction.writes.overlaps(self.registers);
            self.is_written |= is_written;
            if self.first_line.is_none()
                && (is_written || instruction.reads.overlaps(self.registers))
            {
                self.first_line = Spot::of(code, index).line;
            }
        }
    }
}

fn usages<'a>(code: &Code<'a>, indices: &[usize]) -> BTreeMap<Registers, Usage<'a>> {
    let mut usages: BTreeMap<Registers, Usage<'a>> = BTreeMap::new();
    let mut operands: Vec<NamedOperand<'a>> = Vec::new();
    for &index in indices {
        code.add_named_operands(index, &mut operands);
        for register in code.program[index]
            .named_registers()
            .flat_map(Registers::each)
        {
            usages.entry(register).or_default().is_used = true;
        }
    }
    for operand in operands {
        for register in operand.registers.each() {
            usages
                .entry(register)
                .or_default()
                .names
                .insert(operand.name);
        }
    }
    usages
}

/// Joins the neighbours that are used alike.
fn runs<'a>(
    occupied: &RegisterSet,
    mut usages: BTreeMap<Registers, Usage<'a>>,
) -> Vec<(Registers, Usage<'a>)> {
    let mut runs: Vec<(Registers, Usage<'a>)> = Vec::new();
    for register in occupied
        .each()
        .filter(|register| register.file() != File::Special)
    {
        let usage = usages.remove(&register).unwrap_or_default();
        match runs.last_mut() {
            Some((run, known))
                if *known == usage
                    && run.file() == register.file()
                    && run.end() == register.index() =>
            {
                run.count += 1
            }
            _ => runs.push((register, usage)),
        }
    }
    runs
}
