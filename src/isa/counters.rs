//! The counters of outstanding memory operations, and the instructions that wait on them.

use super::effects::discards_old_value;
use super::{Class, Family, Feature, Instruction, Operand, Operation, Trait};

/// The counters are named as on gfx12. Earlier targets have fewer: see [`Counter::name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    Load,
    Store,
    Sample,
    Bvh,
    Ds,
    Km,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// It returns in the order of issue, among the others on its counter that do.
    InOrder,
    /// It returns at any time, so only a count of 0 shows that it is done.
    OutOfOrder,
}

impl Counter {
    const ALL: [Self; 7] = [
        Self::Load,
        Self::Store,
        Self::Sample,
        Self::Bvh,
        Self::Ds,
        Self::Km,
        Self::Export,
    ];

    /// The name is empty if the family lacks the counter.
    pub fn name(self, family: Family) -> &'static str {
        let (split, shared) = match self {
            Self::Load => ("loadcnt", "vmcnt"),
            Self::Store => ("storecnt", "vscnt"),
            Self::Sample => ("samplecnt", ""),
            Self::Bvh => ("bvhcnt", ""),
            Self::Ds => ("dscnt", "lgkmcnt"),
            Self::Km => ("kmcnt", ""),
            Self::Export => ("expcnt", "expcnt"),
        };
        if family.has(Feature::SplitCounters) {
            split
        } else {
            shared
        }
    }

    pub fn named(name: &str, family: Family) -> Option<Self> {
        if name.is_empty() {
            return None;
        }
        Self::ALL
            .into_iter()
            .find(|counter| counter.name(family) == name)
    }

    /// Returns the highest count. An instruction that would pass it stalls, which is as good as a
    /// wait.
    pub fn limit(self, family: Family) -> u8 {
        match self {
            Self::Export | Self::Bvh => 7,
            Self::Km => 31,
            Self::Ds if !family.has(Feature::WideDsCounter) => 15,
            _ => 63,
        }
    }

    /// Returns what a wait for it has before the count.
    pub fn text_before_count(self, family: Family) -> String {
        if family.has(Feature::SplitCounters) {
            format!("s_wait_{} ", self.name(family))
        } else {
            format!("{}(", self.name(family))
        }
    }

    /// Writes the instructions that wait for these counts: `s_waitcnt vmcnt(2) lgkmcnt(0)`, or one
    /// `s_wait_loadcnt 2` for each.
    pub fn waits_text(counts: &[(Self, u8)], family: Family) -> Vec<String> {
        let mut lines = Vec::new();
        let mut parts = Vec::new();
        for &(counter, count) in counts {
            let start = counter.text_before_count(family);
            if family.has(Feature::SplitCounters) {
                lines.push(format!("{start}{count}"));
            } else if counter == Self::Store {
                lines.push(format!("s_waitcnt_vscnt null, {count}"));
            } else {
                parts.push(format!("{start}{count})"));
            }
        }
        if !parts.is_empty() {
            lines.insert(0, format!("s_waitcnt {}", parts.join(" ")));
        }
        lines
    }
}

pub fn raised_by(instruction: &Instruction, family: Family) -> Vec<(Counter, Returns)> {
    use Returns::{InOrder, OutOfOrder};
    if instruction.has(Trait::Uncounted) {
        return Vec::new();
    }
    if instruction.has(Trait::CountsAsExport) {
        return vec![(Counter::Export, InOrder)];
    }
    if instruction.class == Class::ScalarMemory || instruction.has(Trait::CountsAsScalar) {
        let counter = if family.has(Feature::SplitCounters) {
            Counter::Km
        } else {
            Counter::Ds
        };
        return vec![(counter, OutOfOrder)];
    }
    match instruction.class {
        Class::Lds if instruction.modifiers.gds => vec![(Counter::Ds, OutOfOrder)],
        Class::Lds => vec![(Counter::Ds, InOrder)],
        Class::VectorMemory => vec![(vector_counter(instruction, family), InOrder)],
        Class::Flat => {
            // Before gfx10 the half of it that has nothing to do reports at once.
            let returns = if family.has(Feature::OrderedFlat) {
                InOrder
            } else {
                OutOfOrder
            };
            vec![
                (vector_counter(instruction, family), returns),
                (Counter::Ds, returns),
            ]
        }
        _ => Vec::new(),
    }
}

fn vector_counter(access: &Instruction, family: Family) -> Counter {
    let is_store = matches!(
        access.operation(),
        Operation::Store | Operation::WriteBackCache
    ) || discards_old_value(access);
    let is_split = family.has(Feature::SplitCounters);
    if is_store && family.has(Feature::StoreCounter) {
        Counter::Store
    } else if is_split && access.has(Trait::CountsAsBvh) {
        Counter::Bvh
    } else if is_split && access.has(Trait::CountsAsSample) {
        Counter::Sample
    } else {
        Counter::Load
    }
}

pub fn awaited_by(instruction: &Instruction, family: Family) -> Vec<(Counter, u8)> {
    let operands = &instruction.operands;
    let bits = operands.last().and_then(Operand::integer).unwrap_or(0);
    let field = |counter: Counter, bits: i64| (counter, bits as u8 & counter.limit(family));
    let everything = || Counter::ALL.map(|counter| (counter, 0)).into();
    match instruction.operation() {
        Operation::Interpolate if family.has(Feature::InterpolationWaits) => {
            vec![(Counter::Export, instruction.modifiers.wait_exp)]
        }
        Operation::WaitForAll => everything(),
        Operation::WaitForCounts if family.has(Feature::SplitCounters) => everything(),
        Operation::WaitForCounts => operands
            .iter()
            .filter_map(|operand| named_count(operand, family))
            .collect(),
        Operation::WaitForDsAnd(counter) => {
            vec![field(counter, bits >> 8), field(Counter::Ds, bits)]
        }
        // A count that adds a register is not known, and is given the benefit of the doubt.
        Operation::WaitFor(counter) if instruction.register_operand(0).is_some() => {
            vec![(counter, 0)]
        }
        Operation::WaitFor(counter) => vec![field(counter, bits)],
        _ => Vec::new(),
    }
}

/// Reads an operand such as `vmcnt(2)`.
fn named_count(operand: &Operand, family: Family) -> Option<(Counter, u8)> {
    let (name, count) = operand.name()?.strip_suffix(')')?.split_once('(')?;
    Some((Counter::named(name, family)?, count.parse().ok()?))
}
