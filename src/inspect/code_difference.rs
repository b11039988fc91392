//! The instructions that differ. Addresses do not count, and a branch differs only if it lands
//! elsewhere.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};
use serde::Serialize;

use super::Disassembly;
use crate::isa::{Class, Control};
use crate::program::Address;

/// This many unchanged instructions are shown around each change.
const CONTEXT: usize = 2;
/// In code that repeats, an insertion can be placed in several ways. Two targets count as one if
/// they are this near and have the same code after them.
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
    /// The offset is in the old code for a removed instruction, and else in the new.
    pub offset: u64,
    pub line: Option<usize>,
}

struct Side<'a> {
    disassembly: &'a Disassembly,
    /// The computed addresses, by the index of the instruction that holds the distance.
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
        (0..self.disassembly.code.program().len()).map(|index| self.token(index))
    }

    /// The text by which an instruction is compared. It leaves out any distance.
    fn token(&self, index: usize) -> Cow<'a, str> {
        let program = self.disassembly.code.program();
        if let Some(address) = self.addresses.get(&index) {
            return address.text_with(program, "").into();
        }
        let instruction = &program[index];
        if instruction.class == Class::Invalid {
            return program.words(index).join(", ").into();
        }
        if program.direct_target(index).is_some() {
            let (without_distance, _) = instruction.text.rsplit_once(' ').unwrap_or_default();
            return without_distance.into();
        }
        instruction.text.as_str().into()
    }

    fn target(&self, index: usize) -> Option<usize> {
        let program = self.disassembly.code.program();
        match self.addresses.get(&index) {
            Some(address) => address.target_index(program),
            None => program.direct_target(index),
        }
    }

    fn row(&self, change: Change, index: usize) -> Row {
        let program = self.disassembly.code.program();
        let instruction = &program[index];
        let mut text = if instruction.class == Class::Invalid {
            format!(".long {}", program.words(index).join(", "))
        } else if matches!(instruction.control, Control::JumpTo(_) | Control::CallTo(_)) {
            instruction.text.clone()
        } else {
            self.disassembly.code.labels.text(program, index)
        };
        if change != Change::Same
            && let Some(target) = self.target(index)
        {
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

/// One instruction of the merged listing. Its index is in the old code if it was removed, and
/// else in the new.
#[derive(Clone, Copy)]
struct Step {
    change: Change,
    index: usize,
}

/// The old and the new code, lined up by the text of their instructions.
struct Alignment<'a> {
    old: Side<'a>,
    new: Side<'a>,
    old_tokens: Vec<Token>,
    new_tokens: Vec<Token>,
    /// The instructions that both sides have. The nth of one list is the nth of the other.
    kept_old: Vec<usize>,
    kept_new: Vec<usize>,
}

impl<'a> Alignment<'a> {
    fn new(old: Side<'a>, new: Side<'a>) -> Self {
        let mut input = InternedInput::default();
        input.update_before(old.tokens());
        input.update_after(new.tokens());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let kept_old = (0..input.before.len()).filter(|&index| !diff.is_removed(index as u32));
        let kept_new = (0..input.after.len()).filter(|&index| !diff.is_added(index as u32));
        Self {
            old,
            new,
            kept_old: kept_old.collect(),
            kept_new: kept_new.collect(),
            old_tokens: input.before,
            new_tokens: input.after,
        }
    }

    /// Whether two instructions of the same text have the same target, or have none.
    fn land_alike(&self, old: usize, new: usize) -> bool {
        match (self.old.target(old), self.new.target(new)) {
            (Some(old_target), Some(new_target)) => self.is_same_target(old_target, new_target),
            (None, None) => true,
            _ => false,
        }
    }

    fn is_same_target(&self, old: usize, new: usize) -> bool {
        let kept_before_old = self.kept_old.partition_point(|&kept| kept < old);
        let kept_before_new = self.kept_new.partition_point(|&kept| kept < new);
        let apart = kept_before_old.abs_diff(kept_before_new);
        if apart == 0 {
            return true;
        }
        let after_old = self.old_tokens[old..].iter().take(SLIDE);
        let after_new = self.new_tokens[new..].iter().take(SLIDE);
        apart <= SLIDE && after_old.eq(after_new)
    }

    fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |change: Change, indices: Range<usize>| {
            steps.extend(indices.map(|index| Step { change, index }));
        };
        let mut next_old = 0;
        let mut next_new = 0;
        for (&old, &new) in self.kept_old.iter().zip(&self.kept_new) {
            if self.land_alike(old, new) {
                add(Change::Removed, next_old..old);
                add(Change::Added, next_new..new);
                add(Change::Same, new..new + 1);
                next_old = old + 1;
                next_new = new + 1;
            }
        }
        add(Change::Removed, next_old..self.old_tokens.len());
        add(Change::Added, next_new..self.new_tokens.len());
        steps
    }

    fn row(&self, step: Step) -> Row {
        match step.change {
            Change::Removed => self.old.row(step.change, step.index),
            Change::Same | Change::Added => self.new.row(step.change, step.index),
        }
    }
}

fn is_near_change(steps: &[Step], at: usize) -> bool {
    let first = at.saturating_sub(CONTEXT);
    let end = steps.len().min(at + CONTEXT + 1);
    steps[first..end]
        .iter()
        .any(|step| step.change != Change::Same)
}

/// Gives the runs of changes, each with its context.
pub fn hunks(old: &Disassembly, new: &Disassembly) -> Vec<Vec<Row>> {
    let alignment = Alignment::new(Side::new(old), Side::new(new));
    let steps = alignment.steps();
    let shown: Vec<usize> = (0..steps.len())
        .filter(|&at| is_near_change(&steps, at))
        .collect();
    let mut hunks = Vec::new();
    for run in shown.chunk_by(|a, b| a + 1 == *b) {
        hunks.push(run.iter().map(|&at| alignment.row(steps[at])).collect());
    }
    hunks
}
