//! Sets of 32-bit values.

use std::ops::Range;
use std::rc::Rc;

use crate::isa::Comparison;

/// There are this many 32-bit values.
const SPAN: i64 = 1 << 32;

/// The ranges are sorted, and do not touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ValueSet(Rc<[Range<i64>]>);

impl ValueSet {
    /// The ranges may lie anywhere, and wrap round as 32-bit arithmetic does.
    fn new(ranges: impl IntoIterator<Item = Range<i64>>) -> Self {
        let mut pieces = Vec::new();
        for range in ranges {
            let start = range.start.rem_euclid(SPAN);
            let end = start + (range.end - range.start);
            pieces.push(start..end.min(SPAN));
            pieces.push(0..end - SPAN);
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces.sort_unstable_by_key(|piece| piece.start);

        let mut joined: Vec<Range<i64>> = Vec::new();
        for piece in pieces {
            match joined.last_mut() {
                Some(last) if piece.start <= last.end => last.end = last.end.max(piece.end),
                _ => joined.push(piece),
            }
        }
        Self(joined.into())
    }

    pub fn only(value: i64) -> Self {
        Self::new(Some(value..value + 1))
    }

    /// Returns the values that pass a comparison with `constant` on its right.
    pub fn passing(comparison: Comparison, is_signed: bool, constant: i64) -> Option<Self> {
        let lowest = if is_signed { -SPAN / 2 } else { 0 };
        let end = lowest + SPAN;
        let constant = if is_signed {
            i64::from(constant as i32)
        } else {
            i64::from(constant as u32)
        };
        let range = match comparison {
            Comparison::Equal => constant..constant + 1,
            Comparison::LessOrGreater => constant + 1..constant + SPAN,
            Comparison::Less => lowest..constant,
            Comparison::LessOrEqual => lowest..constant + 1,
            Comparison::Greater => constant + 1..end,
            Comparison::GreaterOrEqual => constant..end,
            _ => return None,
        };
        Some(Self::new(Some(range)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn range_count(&self) -> usize {
        self.0.len()
    }

    pub fn plus(&self, amount: i64) -> Self {
        let amount = amount.rem_euclid(SPAN);
        Self::new(
            self.0
                .iter()
                .map(|range| range.start + amount..range.end + amount),
        )
    }

    pub fn complement(&self) -> Self {
        let mut gaps = Vec::new();
        let mut start = 0;
        for range in self.0.iter() {
            gaps.push(start..range.start);
            start = range.end;
        }
        gaps.push(start..SPAN);
        Self::new(gaps)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.0.iter().chain(other.0.iter()).cloned())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let mut common = Vec::new();
        for own in self.0.iter() {
            for theirs in other.0.iter() {
                common.push(own.start.max(theirs.start)..own.end.min(theirs.end));
            }
        }
        Self::new(common)
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;

    use super::*;

    const EDGES: [u32; 7] = [0, 1, 5, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];

    fn holds(set: &ValueSet, value: u32) -> bool {
        set.0.iter().any(|range| range.contains(&value.into()))
    }

    #[test]
    fn sets_agree_with_the_hosts_arithmetic() {
        let tests = [
            (Comparison::Equal, Ordering::is_eq as fn(Ordering) -> bool),
            (Comparison::LessOrGreater, Ordering::is_ne),
            (Comparison::Less, Ordering::is_lt),
            (Comparison::LessOrEqual, Ordering::is_le),
            (Comparison::Greater, Ordering::is_gt),
            (Comparison::GreaterOrEqual, Ordering::is_ge),
        ];
        for (comparison, test) in tests {
            for constant in EDGES {
                let signed = ValueSet::passing(comparison, true, constant.into()).unwrap();
                let unsigned = ValueSet::passing(comparison, false, constant.into()).unwrap();
                for value in EDGES {
                    let if_signed = test((value as i32).cmp(&(constant as i32)));
                    let if_unsigned = test(value.cmp(&constant));
                    assert_eq!(holds(&signed, value), if_signed);
                    assert_eq!(holds(&unsigned, value), if_unsigned);
                    assert_eq!(holds(&signed.complement(), value), !if_signed);
                    assert_eq!(
                        holds(&signed.union(&unsigned), value),
                        if_signed || if_unsigned
                    );
                    let both = signed.intersection(&unsigned);
                    assert_eq!(holds(&both, value), if_signed && if_unsigned);
                    assert_eq!(holds(&signed.plus(-3), value.wrapping_sub(3)), if_signed);
                }
            }
        }
    }
}
