//! The instructions that differ. Addresses do not count, and a branch differs only if it lands elsewhere.

use std::borrow::Cow;
use std::collections::HashMap;

use imara_diff::{Algorithm, Diff, InternedInput, Token};
use serde::Serialize;

use super::Disassembly;
use crate::isa::{Class, Control};
use crate::program::Address;

/// Unchanged instructions around each change.
const CONTEXT: usize = 2;
/// In code that repeats, an insertion can be placed in several ways. Targets this near with the same code after them are one.
const SLIDE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Same,
    Removed,
    Added,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub change: Change,
    pub text: String,
    /// In the old code if it was removed, and else in the new.
    pub offset: u64,
    pub line: Option<usize>,
}

struct Side<'a> {
    disassembly: &'a Disassembly,
    /// By the instruction that holds the distance.
    addresses: HashMap<usize, Address>,
}

impl<'a> Side<'a> {
    fn new(disassembly: &'a Disassembly) -> Self {
        let addresses = Address::all(disassembly.code.program())
            .into_iter()
            .flatten()
            .map(|one| (one.holder, one))
            .collect();
        Self {
            disassembly,
            addresses,
        }
    }

    fn tokens(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let program = self.disassembly.code.program();
        (0..program.len()).map(
            move |index| match (&program[index], self.addresses.get(&index)) {
                (_, Some(address)) => address.text_with(program, "").into(),
                (one, _) if one.class == Class::Invalid => program.words(index).join(", ").into(),
                (one, _) if program.direct_target(index).is_some() => {
                    one.text.rsplit_once(' ').unwrap_or_default().0.into()
                }
                (one, _) => one.text.as_str().into(),
            },
        )
    }

    fn target(&self, index: usize) -> Option<usize> {
        let program = self.disassembly.code.program();
        self.addresses.get(&index).map_or_else(
            || program.direct_target(index),
            |address| address.target_index(program),
        )
    }

    fn row(&self, change: Change, index: usize) -> Row {
        let program = self.disassembly.code.program();
        let mut text = match program[index].control {
            _ if program[index].class == Class::Invalid => {
                format!(".long {}", program.words(index).join(", "))
            }
            Control::JumpTo(_) | Control::CallTo(_) => program[index].text.clone(),
            _ => self.disassembly.code.labels.text(program, index),
        };
        if let Some(target) = self.target(index).filter(|_| change != Change::Same) {
            text += &format!("  // to {}", program[target].text);
        }
        Row {
            change,
            text,
            offset: program.offset(index),
            line: self.disassembly.line_of(index),
        }
    }
}

/// The runs of changes, each with its context.
pub fn hunks(old: &Disassembly, new: &Disassembly) -> Vec<Vec<Row>> {
    let (old, new, mut input) = (Side::new(old), Side::new(new), InternedInput::default());
    input.update_before(old.tokens());
    input.update_after(new.tokens());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let kept_old: Vec<usize> = (0..input.before.len())
        .filter(|&index| !diff.is_removed(index as u32))
        .collect();
    let kept_new: Vec<usize> = (0..input.after.len())
        .filter(|&index| !diff.is_added(index as u32))
        .collect();
    let after = |tokens: &[Token], index: usize| {
        tokens[index..]
            .iter()
            .take(SLIDE)
            .copied()
            .collect::<Vec<_>>()
    };
    let lands_alike = |here: usize, there: usize| match (old.target(here), new.target(there)) {
        (Some(here), Some(there)) => {
            let apart = kept_old
                .partition_point(|&kept| kept < here)
                .abs_diff(kept_new.partition_point(|&kept| kept < there));
            apart == 0
                || (apart <= SLIDE && after(&input.before, here) == after(&input.after, there))
        }
        (here, there) => here == there,
    };
    let pairs = kept_old
        .iter()
        .copied()
        .zip(kept_new.iter().copied())
        .filter(|&(here, there)| lands_alike(here, there));
    let (mut all, mut next) = (Vec::new(), (0, 0));
    for (here, there) in pairs.chain([(input.before.len(), input.after.len())]) {
        all.extend((next.0..here).map(|index| (Change::Removed, index)));
        all.extend((next.1..there).map(|index| (Change::Added, index)));
        all.extend((there < input.after.len()).then_some((Change::Same, there)));
        next = (here + 1, there + 1);
    }
    let is_near_change = |&at: &usize| {
        all[at.saturating_sub(CONTEXT)..all.len().min(at + CONTEXT + 1)]
            .iter()
            .any(|row| row.0 != Change::Same)
    };
    let shown: Vec<usize> = (0..all.len()).filter(is_near_change).collect();
    let row = |&at: &usize| {
        if all[at].0 == Change::Removed {
            &old
        } else {
            &new
        }
        .row(all[at].0, all[at].1)
    };
    shown
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| run.iter().map(row).collect())
        .collect()
}
