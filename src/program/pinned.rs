//! Where no instruction may be added. That would move the code after it, which a distance that is
//! written as a number does not follow.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::{Address, Code};
use crate::asm::{is_symbol_char, statements};
use crate::isa::{Control, Instruction, Operand, Operation};

const EVERYWHERE: RangeInclusive<usize> = 0..=usize::MAX;
/// The label of an address is looked for in this many instructions after its `s_getpc_b64`.
const LABEL_REACH: usize = 3;
/// This is the field of `s_clause` that holds its length, less one.
const CLAUSE_LENGTH_MASK: i64 = 63;

/// The instructions of a section before which nothing may be added.
pub(super) struct Pinned {
    /// The ranges are sorted, and do not overlap.
    ranges: Vec<RangeInclusive<usize>>,
}

impl Pinned {
    pub fn of(code: &Code<'_>) -> Self {
        let program = code.program;
        let mut address_targets = HashMap::new();
        for address in Address::all(program).into_iter().flatten() {
            if let Some(target) = address.target_index(program) {
                address_targets.insert(address.origin, program.offset(target));
            }
        }
        let mut ranges = Vec::new();
        for index in 0..program.len() {
            let instruction = &program[index];
            let has_distance = matches!(
                instruction.control,
                Control::Branch { .. } | Control::Call { .. }
            );
            if has_distance && !names_its_target(code, index) {
                ranges.push(spanned_by_branch(code, index));
            } else if instruction.operation() == Operation::GetPc {
                let target = address_targets.get(&index).copied();
                ranges.push(spanned_by_address(code, index, target));
            } else if instruction.operation() == Operation::Clause {
                ranges.push(index + 1..=index + clause_length(instruction));
            }
        }
        Self {
            ranges: merged(ranges),
        }
    }

    pub fn contains(&self, index: usize) -> bool {
        let earlier = self.ranges.partition_point(|range| *range.end() < index);
        self.ranges
            .get(earlier)
            .is_some_and(|range| range.contains(&index))
    }
}

fn merged(mut ranges: Vec<RangeInclusive<usize>>) -> Vec<RangeInclusive<usize>> {
    ranges.sort_by_key(|range| *range.start());
    let mut merged: Vec<RangeInclusive<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start() <= last.end() => {
                *last = *last.start()..=*last.end().max(range.end());
            }
            _ => merged.push(range),
        }
    }
    merged
}

fn spanned_by_branch(code: &Code<'_>, branch: usize) -> RangeInclusive<usize> {
    match code.program.direct_target(branch) {
        Some(target) => branch.min(target)..=branch.max(target),
        None => EVERYWHERE,
    }
}

/// A label's distance counts from the instruction that names it, and the address from the
/// `s_getpc_b64` before that, so the two must stay together.
fn spanned_by_address(
    code: &Code<'_>,
    origin: usize,
    target: Option<u64>,
) -> RangeInclusive<usize> {
    for index in (origin + 1..code.program.len()).take(LABEL_REACH) {
        if names_label(code, index, target) {
            return origin + 1..=index + 1;
        }
    }
    EVERYWHERE
}

/// The instructions of a clause must all be of one kind.
fn clause_length(clause: &Instruction) -> usize {
    let field = clause.operands.first().and_then(Operand::integer);
    (field.unwrap_or(CLAUSE_LENGTH_MASK) & CLAUSE_LENGTH_MASK) as usize + 1
}

/// Whether a branch is written with a bare label. Any other spelling may hide a number.
pub fn names_its_target(code: &Code<'_>, index: usize) -> bool {
    let Some(operands) = written_operands(code, index) else {
        return false;
    };
    let target = operands.rsplit([',', ' ', '\t']).next().unwrap_or_default();
    let is_numbered_label = target
        .strip_suffix(['b', 'f'])
        .is_some_and(|number| number.parse::<u32>().is_ok());
    // A macro makes its labels unique with `\@`.
    let is_one_name = target
        .chars()
        .all(|c| is_symbol_char(c) || matches!(c, '\\' | '@'));
    is_numbered_label || (is_one_name && is_plain_label(code, target))
}

/// Whether an instruction's operands name a label. If `target` is known, the label must be there.
fn names_label(code: &Code<'_>, index: usize, target: Option<u64>) -> bool {
    let Some(operands) = written_operands(code, index) else {
        return false;
    };
    for word in operands.split(|c| !is_symbol_char(c)) {
        if !is_plain_label(code, word) {
            continue;
        }
        // The object does not keep the labels that start with `.L`.
        let place = code.object.symbol(word).and_then(|symbol| symbol.place);
        match (place, target) {
            (Some(place), Some(target)) if place.offset != target => {}
            _ => return true,
        }
    }
    false
}

/// Returns an instruction's operands as they are written, unless it is written as data.
fn written_operands(code: &Code<'_>, index: usize) -> Option<String> {
    let text = code.text_of(index)?;
    let statement = statements(&text).next()?;
    if statement.word.starts_with('.') {
        return None;
    }
    Some(statement.operands().to_owned())
}

/// Whether a word is a label, and not a symbol that was set to a number or to a sum.
fn is_plain_label(code: &Code<'_>, word: &str) -> bool {
    let symbols = code.symbols();
    code.is_label(word) && symbols.definitions(word).is_empty() && !symbols.is_unsteady(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_ranges_hold_what_any_of_them_held() {
        let ranges = vec![20..=22, 3..=9, 4..=5, 9..=11, 13..=13];
        let pinned = Pinned {
            ranges: merged(ranges.clone()),
        };
        for index in 0..25 {
            let expected = ranges.iter().any(|range| range.contains(&index));
            assert_eq!(pinned.contains(index), expected, "{index}");
        }
    }
}
