//! The counters of outstanding memory operations, and the instructions that wait on them.

use super::effects::returns_old_value;
use super::{Class, Family, Instruction, Operand};

/// Named as on gfx12. Earlier targets have fewer: see [`Counter::name`].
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
    /// In the order of issue, among the others on its counter that do.
    InOrder,
    /// At any time, so only a count of 0 shows that it is done.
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

    pub fn name(self, family: Family) -> &'static str {
        let names = match family >= Family::Gfx12 {
            true => [
                "loadcnt",
                "storecnt",
                "samplecnt",
                "bvhcnt",
                "dscnt",
                "kmcnt",
                "expcnt",
            ],
            false => ["vmcnt", "vscnt", "", "", "lgkmcnt", "", "expcnt"],
        };
        names[self as usize]
    }

    pub fn named(name: &str, family: Family) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|counter| !name.is_empty() && counter.name(family) == name)
    }

    /// The highest count. An instruction that would pass it stalls, which is as good as a wait.
    pub fn limit(self, family: Family) -> u8 {
        match self {
            Self::Export | Self::Bvh => 7,
            Self::Km => 31,
            Self::Ds if family < Family::Gfx10 => 15,
            _ => 63,
        }
    }

    /// What a wait for it has before the count.
    pub fn text_before_count(self, family: Family) -> String {
        if family >= Family::Gfx12 {
            format!("s_wait_{} ", self.name(family))
        } else {
            format!("{}(", self.name(family))
        }
    }

    /// The instructions that wait for these counts: `s_waitcnt vmcnt(2) lgkmcnt(0)`, or one `s_wait_loadcnt 2` for each.
    pub fn waits_text(counts: &[(Self, u8)], family: Family) -> Vec<String> {
        let each = counts
            .iter()
            .map(|(counter, count)| format!("{}{count}", counter.text_before_count(family)));
        if family >= Family::Gfx12 {
            each.collect()
        } else {
            vec![format!(
                "s_waitcnt {})",
                each.collect::<Vec<_>>().join(") ")
            )]
        }
    }
}

pub fn raised_by(instruction: &Instruction, family: Family) -> Vec<(Counter, Returns)> {
    use Returns::{InOrder, OutOfOrder};
    let is_split = family >= Family::Gfx12;
    let name = instruction.mnemonic.as_str();
    let scalar = if is_split { Counter::Km } else { Counter::Ds };
    let is_store = name.contains("_store")
        || name.contains("_wb")
        || (name.contains("_atomic_") && !returns_old_value(instruction));
    let vector = match name {
        _ if is_store && family >= Family::Gfx10 => Counter::Store,
        _ if is_split && name.starts_with("image_bvh") => Counter::Bvh,
        _ if is_split
            && instruction.is(&[
                "image_sample",
                "image_gather",
                "image_msaa",
                "image_get_lod",
            ]) =>
        {
            Counter::Sample
        }
        _ => Counter::Load,
    };
    match instruction.class {
        Class::ScalarMemory if !name.contains("prefetch") => vec![(scalar, OutOfOrder)],
        Class::Other if name.starts_with("s_sendmsg") => vec![(scalar, OutOfOrder)],
        Class::Salu if name.starts_with("s_get_barrier_state") => vec![(scalar, OutOfOrder)],
        Class::Lds if instruction.is(&["lds_", "ds_param_load", "ds_direct_load"]) => {
            vec![(Counter::Export, InOrder)]
        }
        Class::Lds if instruction.modifier("gds").is_some() => vec![(Counter::Ds, OutOfOrder)],
        Class::Lds => vec![(Counter::Ds, InOrder)],
        Class::VectorMemory if instruction.is(&["buffer_gl0_inv", "buffer_gl1_inv"]) => Vec::new(),
        Class::VectorMemory => vec![(vector, InOrder)],
        // Before gfx10 the half of it that has nothing to do reports at once.
        Class::Flat => [vector, Counter::Ds]
            .map(|counter| {
                (
                    counter,
                    if family >= Family::Gfx10 {
                        InOrder
                    } else {
                        OutOfOrder
                    },
                )
            })
            .into(),
        _ => Vec::new(),
    }
}

pub fn awaited_by(instruction: &Instruction, family: Family) -> Vec<(Counter, u8)> {
    let name = instruction.mnemonic.as_str();
    let number = instruction
        .operands
        .last()
        .and_then(Operand::integer)
        .unwrap_or(0);
    let masked = |counter: Counter, bits: i64| (counter, bits as u8 & counter.limit(family));
    match name {
        _ if instruction.is(&["v_interp"]) && family >= Family::Gfx11 => {
            vec![(Counter::Export, instruction.number("wait_exp") as u8)]
        }
        _ if instruction.class != Class::Wait => Vec::new(),
        "s_wait_idle" => Counter::ALL.map(|counter| (counter, 0)).into(),
        "s_waitcnt" if family >= Family::Gfx12 => Counter::ALL.map(|counter| (counter, 0)).into(),
        "s_waitcnt" => {
            let field = |text: &str| {
                let (counter, count) = text.strip_suffix(')')?.split_once('(')?;
                Some((Counter::named(counter, family)?, count.parse().ok()?))
            };
            instruction
                .operands
                .iter()
                .filter_map(|operand| field(operand.name()?))
                .collect()
        }
        "s_wait_loadcnt_dscnt" => vec![
            masked(Counter::Load, number >> 8),
            masked(Counter::Ds, number),
        ],
        "s_wait_storecnt_dscnt" => vec![
            masked(Counter::Store, number >> 8),
            masked(Counter::Ds, number),
        ],
        _ => {
            let counter = name
                .rsplit('_')
                .next()
                .and_then(|counter| Counter::named(counter, family));
            // A count that adds a register is not known, and is given the benefit of the doubt.
            counter
                .map(|counter| {
                    masked(
                        counter,
                        if instruction.register_operand(0).is_some() {
                            0
                        } else {
                            number
                        },
                    )
                })
                .into_iter()
                .collect()
        }
    }
}
