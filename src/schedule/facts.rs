//! What the branches taken so far say of scalar registers. Kernels test one counter many times, and a path that
//! takes it for 0 here and for 1 there cannot run.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::isa::{Class, Instruction, Operand, RegisterSet, Registers};
use crate::program::Flow;

/// A set that has grown this often at one place is being stepped by a loop.
const MAX_GROWTH: u8 = 20;
/// A chain of tests that cuts a set into more ranges tells nothing more. Real kernels test for a few values.
const MAX_RANGES: usize = 64;
const SPAN: i64 = 1 << 32;

/// 32-bit values, as sorted ranges that do not touch.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Set(Rc<[(i64, i64)]>);

impl Set {
    /// The ranges leave out their ends, and wrap round.
    fn new(ranges: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let wrapped = |(start, end): (i64, i64)| {
            let (start, end) = (start.rem_euclid(SPAN), start.rem_euclid(SPAN) + end - start);
            [(start, end.min(SPAN)), (0, end - SPAN)]
        };
        let mut ranges: Vec<_> = ranges
            .into_iter()
            .flat_map(wrapped)
            .filter(|(start, end)| start < end)
            .collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            (next.0 <= kept.1)
                .then(|| kept.1 = kept.1.max(next.1))
                .is_some()
        });
        Self(ranges.into())
    }

    fn ranges(&self) -> impl Iterator<Item = (i64, i64)> {
        self.0.iter().copied()
    }

    fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.ranges().map(|range| range.1));
        Self::new(starts.zip(self.ranges().map(|range| range.0).chain([SPAN])))
    }

    fn and(&self, other: &Self) -> Self {
        Self::new(
            self.ranges()
                .flat_map(|a| other.ranges().map(move |b| (a.0.max(b.0), a.1.min(b.1)))),
        )
    }

    /// The values for which `value TEST constant` holds.
    fn passing(test: &str, is_signed: bool, constant: i64) -> Option<Self> {
        let (low, at) = if is_signed {
            (-SPAN / 2, i64::from(constant as i32))
        } else {
            (0, i64::from(constant as u32))
        };
        let range = match test {
            "eq" => (at, at + 1),
            "lg" => (at + 1, at + SPAN),
            "lt" => (low, at),
            "le" => (low, at + 1),
            "gt" => (at + 1, low + SPAN),
            "ge" => (at, low + SPAN),
            _ => return None,
        };
        Some(Self::new([range]))
    }
}

/// Some bits of a register.
type Term = (Registers, u32);

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// With how often each has grown.
    values: BTreeMap<Term, (Set, u8)>,
    /// Registers that hold a copy of a term.
    copies: BTreeMap<Registers, Term>,
    /// SCC is set exactly if the register is in the set.
    condition: Option<(Registers, Set)>,
    /// Holds what an atomic returned.
    ticket: Option<Registers>,
    /// A branch has tested such a value, which may rule out more than can be seen here.
    pub depends_on_other_waves: bool,
}

impl Facts {
    /// What holds on every path to each of the `wanted` instructions. One that no path can reach is absent.
    pub fn before(flow: &Flow<'_>, wanted: impl Fn(usize) -> bool) -> BTreeMap<usize, Self> {
        let mut found = BTreeMap::new();
        flow.analyse(
            &Self::default(),
            |facts, index| facts.step(&flow.program[index]),
            |facts, routine| facts.forget(&routine.writes),
            |facts, from, to| facts.along(flow, from, to),
            Self::merge,
            |facts, index| found.extend(wanted(index).then(|| (index, facts.clone()))),
        );
        found
    }

    fn forget(&mut self, registers: &RegisterSet) {
        self.values.retain(|term, _| !registers.overlaps(term.0));
        self.copies
            .retain(|copy, term| !registers.overlaps(*copy) && !registers.overlaps(term.0));
        self.ticket.take_if(|ticket| registers.overlaps(*ticket));
        self.condition.take_if(|(tested, _)| {
            registers.overlaps(*tested) || registers.overlaps(Registers::SCC)
        });
    }

    pub fn step(&mut self, instruction: &Instruction) {
        if !instruction.writes.has_scalars() {
            return;
        }
        let name = if instruction.class == Class::Salu {
            instruction.mnemonic.as_str()
        } else {
            ""
        };
        let register = |index: usize| {
            instruction
                .register_operand(index)
                .filter(|registers| registers.count == 1)
        };
        let number = |index: usize| instruction.operands.get(index).and_then(Operand::integer);
        let known = |term: Term| self.values.get(&term).map(|(set, _)| set.clone());
        let moved = |by: i64| {
            Some(Set::new(
                known((register(1)?, u32::MAX))?
                    .ranges()
                    .map(|(start, end)| (start + by, end + by)),
            ))
        };
        let copied = match name {
            "s_mov_b32" => register(1).zip(Some(u32::MAX)),
            "s_and_b32" => register(1)
                .or(register(2))
                .zip(number(1).or(number(2)).map(|mask| mask as u32)),
            _ => None,
        };
        let value = match name {
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" => {
                number(2).and_then(moved)
            }
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" => {
                number(2).and_then(|amount| moved(-amount))
            }
            "s_mov_b32" if let Some(constant) = number(1) => Set::passing("eq", false, constant),
            _ => copied.and_then(known),
        };
        let condition = || {
            let (test, kind) = name
                .strip_prefix("s_cmp_")
                .or(name.strip_prefix("s_cmpk_"))?
                .split_once('_')?;
            let constant = number(1).map(|bits| {
                if name.starts_with("s_cmpk") && kind == "i32" {
                    i64::from(bits as i16)
                } else {
                    bits
                }
            });
            register(0).zip(Set::passing(
                test,
                kind == "i32",
                constant.filter(|_| matches!(kind, "i32" | "u32"))?,
            ))
        };
        self.forget(&instruction.writes);
        self.condition = condition().or(self.condition.take());
        if let Some(result) = register(0) {
            self.ticket = (instruction.is(&["s_atomic", "s_buffer_atomic"])
                && instruction.destinations > 0)
                .then_some(result)
                .or(self.ticket);
            self.values
                .extend(value.map(|set| ((result, u32::MAX), (set, 0))));
            self.copies.extend(
                copied
                    .filter(|term| term.0 != result)
                    .map(|term| (result, term)),
            );
        }
    }

    /// What holds after going from one instruction to the next. Absent if that cannot happen.
    pub fn along(&self, flow: &Flow<'_>, from: usize, to: usize) -> Option<Self> {
        let mut facts = self.clone();
        let taken_if = flow.program[from]
            .mnemonic
            .strip_prefix("s_cbranch_scc")
            .filter(|_| flow.targets(from) != [from + 1]);
        let Some((taken_if, (register, if_set))) = taken_if.zip(self.condition.as_ref()) else {
            return Some(facts);
        };
        facts.depends_on_other_waves |= self.ticket == Some(*register);
        let holds = if (taken_if == "1") == (to != from + 1) {
            if_set.clone()
        } else {
            if_set.complement()
        };
        for term in [(*register, u32::MAX)]
            .iter()
            .chain(self.copies.get(register))
        {
            let (set, _) = facts.values.entry(*term).or_insert((holds.clone(), 0));
            let left = set.and(&holds);
            if left.0.is_empty() {
                return None;
            }
            if left.0.len() <= MAX_RANGES {
                *set = left;
            }
        }
        Some(facts)
    }

    /// Keeps what holds on both paths, and returns whether that is a change.
    pub fn merge(&mut self, other: &Self) -> bool {
        let (mut has_grown, before) = (false, self.values.len() + self.copies.len());
        self.values.retain(|term, (set, growth)| {
            let Some((more, _)) = other.values.get(term) else {
                return false;
            };
            if more != set {
                let both = Set::new(set.ranges().chain(more.ranges()));
                if std::mem::replace(set, both) != *set {
                    (has_grown, *growth) = (true, *growth + 1);
                }
            }
            *growth < MAX_GROWTH
        });
        self.copies
            .retain(|copy, term| other.copies.get(copy) == Some(term));
        let has_lost_condition = self
            .condition
            .take_if(|own| other.condition.as_ref() != Some(own))
            .is_some();
        let has_lost_ticket = self
            .ticket
            .take_if(|own| other.ticket != Some(*own))
            .is_some();
        let is_freed = self.depends_on_other_waves && !other.depends_on_other_waves;
        self.depends_on_other_waves &= !is_freed;
        has_grown
            || has_lost_condition
            || has_lost_ticket
            || is_freed
            || before != self.values.len() + self.copies.len()
    }
}
