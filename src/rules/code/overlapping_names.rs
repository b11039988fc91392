use std::collections::BTreeSet;

use super::reports::Cause;
use super::{Code, Reports};
use crate::asm::is_symbol_char;
use crate::diagnostic::{Rule, Severity};
use crate::isa::{RegisterSet, Registers};
use crate::program::{Flow, FlowState, NamedOperand, Paged, Routine, Solution};

pub static RULE: Rule = Rule {
    name: "overlapping-names",
    severity: Severity::Warning,
    summary: "Two symbols name one register, and both are in use at once.",
    explanation: "A register is written under one name, then under another, and is then read under \
        both. So the reader of the first name gets the value of the second. That comes about when \
        a `.set` leaves too little room for the name before it. Names that take turns with a \
        register are not reported, nor is a name that is set to another one as its alias.",
};

/// The readers that are looked into. Each costs a search of the code.
const MAX_SUSPECTS: usize = 32;
/// Each name of a register gets one of this many layers. Further names are not checked.
const LAYERS: usize = 8;

/// The operands of all instructions, and the names that each register has in them.
struct Names<'a> {
    operands: Vec<NamedOperand<'a>>,
    /// The operands of an instruction start and end at these indices.
    ranges: Paged<(u32, u32)>,
    /// These are indexed by the register's number. The position of a name is its layer.
    of_register: Vec<Vec<&'a str>>,
}

impl<'a> Names<'a> {
    fn of(code: &Code<'a>) -> Self {
        let mut names = Self {
            operands: Vec::new(),
            ranges: Paged::default(),
            of_register: vec![Vec::new(); RegisterSet::ALL.len() as usize],
        };
        for index in code.flow.reached() {
            let start = names.operands.len() as u32;
            code.add_named_operands(index, &mut names.operands);
            names.ranges[index] = (start, names.operands.len() as u32);
        }
        for operand in names.operands.iter().filter(|operand| operand.is_written) {
            for register in operand.registers.each() {
                let known = &mut names.of_register[register.number()];
                if known.len() < LAYERS && !known.contains(&operand.name) {
                    known.push(operand.name);
                }
            }
        }
        for known in names
            .of_register
            .iter_mut()
            .filter(|known| known.len() == 1)
        {
            known.clear();
        }
        names
    }

    fn operands_of(&self, index: usize) -> &[NamedOperand<'a>] {
        let (start, end) = self.ranges[index];
        &self.operands[start as usize..end as usize]
    }

    fn layer(&self, register: Registers, name: &str) -> Option<usize> {
        self.of_register[register.number()]
            .iter()
            .position(|&known| known == name)
    }

    fn written_as(&self, index: usize, register: Registers) -> Option<&'a str> {
        let mut operands = self.operands_of(index).iter();
        Some(
            operands
                .find(|one| one.is_written && one.registers.overlaps(register))?
                .name,
        )
    }

    fn is_read_as(&self, index: usize, register: Registers, name: &str) -> bool {
        let mut operands = self.operands_of(index).iter();
        operands.any(|one| !one.is_written && one.name == name && one.registers.overlaps(register))
    }
}

/// What is true on some path. Each set has the registers for one layer of names.
#[derive(Clone)]
struct Holders<'a> {
    names: &'a Names<'a>,
    /// The register was last written under this name.
    holding: [RegisterSet; LAYERS],
    /// It was written under this name, and then under another.
    displaced: [RegisterSet; LAYERS],
}

impl FlowState for Holders<'_> {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        for register in instruction.written_operands().flat_map(Registers::each) {
            let names = &self.names.of_register[register.number()];
            if names.is_empty() {
                continue;
            }
            let name = self.names.written_as(index, register);
            for (layer, &other) in names.iter().enumerate() {
                let was_holding = self.holding[layer].overlaps(register);
                self.holding[layer].remove(register);
                if name == Some(other) {
                    self.holding[layer].insert(register);
                }
                // Two names may share a register by halves, and a bare number may mean either.
                if name.is_none_or(|name| name == other) || instruction.merges {
                    self.displaced[layer].remove(register);
                } else if was_holding {
                    self.displaced[layer].insert(register);
                }
            }
        }
    }

    fn after_call(&mut self, routine: &Routine) {
        for set in self.holding.iter_mut().chain(&mut self.displaced) {
            set.subtract(&routine.writes);
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut has_grown = false;
        for layer in 0..LAYERS {
            has_grown |= self.holding[layer].add(&other.holding[layer]);
            has_grown |= self.displaced[layer].add(&other.displaced[layer]);
        }
        has_grown
    }
}

/// An instruction that reads a register under a name which has been displaced.
struct Suspect<'a> {
    reader: usize,
    register: Registers,
    name: &'a str,
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() || !code.has_symbols_in_brackets() {
        return;
    }
    let names = Names::of(code);
    if names.of_register.iter().all(Vec::is_empty) {
        return;
    }
    for suspect in suspects(code, &names) {
        report(code, &names, &suspect, reports);
    }
}

/// Returns the first suspect of each name.
fn suspects<'a>(code: &Code<'_>, names: &Names<'a>) -> Vec<Suspect<'a>> {
    let initial = Holders {
        names,
        holding: Default::default(),
        displaced: Default::default(),
    };
    let mut found: Vec<Suspect<'a>> = Vec::new();
    Solution::of(&code.flow, &initial).visit(|holders, reader| {
        for operand in names
            .operands_of(reader)
            .iter()
            .filter(|operand| !operand.is_written)
        {
            let name = operand.name;
            let is_displaced = |&register: &Registers| {
                let layer = names.layer(register, name);
                layer.is_some_and(|layer| holders.displaced[layer].overlaps(register))
            };
            if let Some(register) = operand.registers.each().find(is_displaced)
                && found.len() < MAX_SUSPECTS
                && found.iter().all(|known| known.name != name)
            {
                found.push(Suspect {
                    reader,
                    register,
                    name,
                });
            }
        }
    });
    found
}

fn report(code: &Code<'_>, names: &Names<'_>, suspect: &Suspect<'_>, reports: &mut Reports) {
    let &Suspect {
        reader,
        register,
        name,
    } = suspect;
    for writer in code.flow.reached() {
        let Some(other) = names
            .written_as(writer, register)
            .filter(|&other| other != name)
        else {
            continue;
        };
        let readers = readers_of(&code.flow, writer, register);
        let reads_other = |index: &&usize| names.is_read_as(**index, register, other);
        let Some(&other_reader) = readers.iter().find(reads_other) else {
            continue;
        };
        if !readers.contains(&reader) || are_aliases(code, [name, other], writer) {
            continue;
        }
        let message = format!(
            "{name} and {other} both name {register}: this reads it as {name}, and gets what {} \
             wrote as {other}",
            code.place(writer)
        );
        let mut finding = code.finding(&RULE, reader, message);
        finding
            .related(code.written_at(writer), format!("written as {other}"))
            .related(code.written_at(other_reader), format!("read as {other}"));
        reports.add_with(Cause::Same(format!("{name} {other}")), finding);
        return;
    }
}

/// Returns the instructions that can read what `writer` leaves in a register.
fn readers_of(flow: &Flow<'_>, writer: usize, register: Registers) -> BTreeSet<usize> {
    let mut readers = BTreeSet::new();
    let mut is_seen = Paged::<bool>::default();
    let mut ahead: Vec<usize> = flow.successors_past_calls(writer).collect();
    while let Some(index) = ahead.pop() {
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        if flow.program[index].reads.overlaps(register) {
            readers.insert(index);
        }
        if !flow.program[index].writes.overlaps(register) {
            ahead.extend(flow.successors_past_calls(index));
        }
    }
    readers
}

/// Whether a `.set` gives one of the names the very value of the other.
fn are_aliases(code: &Code<'_>, [first, second]: [&str; 2], near: usize) -> bool {
    let symbols = code.symbols();
    let offset = code.locate(near).span.start;
    let is_set_to = |name: &str, other: &str| {
        symbols.definitions(name).iter().any(|set| {
            let expression = set.source.slice(set.span);
            let mentions_other = expression
                .split(|c| !is_symbol_char(c))
                .any(|word| word == other);
            mentions_other && set.value == symbols.value(other, offset)
        })
    };
    is_set_to(first, second) || is_set_to(second, first)
}
