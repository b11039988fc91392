//! What the operations do to integers. Sources come extended to 64 bits, and a result is cut to
//! its own width as it is written.

use super::function::{Function, binary, identity, ternary, unary};
use crate::emulator::numbers::{Number, low_bits, sign_extend};
use crate::isa::{Comparison, Logic, Operation};

/// A count of leading or trailing bits is this when there is no bit to stop at.
const NOT_FOUND: u64 = u64::MAX;

/// `number` is the type of the sources.
pub fn function(operation: Operation, number: Number) -> Option<Function> {
    arithmetic(operation, number)
        .or_else(|| ordering(operation, number))
        .or_else(|| on_bits(operation, number))
        .or_else(|| counting(operation, number))
}

fn arithmetic(operation: Operation, number: Number) -> Option<Function> {
    // Beside a number of 64 bits, a shift before an addition has only three bits.
    let shift_mask = if number.bits() == 64 { 7 } else { 31 };
    Some(match operation {
        Operation::Move | Operation::MoveShort => identity(),
        Operation::Add | Operation::AddShort => binary(u64::wrapping_add),
        Operation::Subtract => binary(u64::wrapping_sub),
        Operation::AddWithCarry | Operation::Add3 => {
            ternary(|a: u64, b, c| a.wrapping_add(b).wrapping_add(c))
        }
        Operation::SubtractWithBorrow => ternary(|a: u64, b, c| a.wrapping_sub(b).wrapping_sub(c)),
        Operation::Multiply | Operation::MultiplyShort => binary(u64::wrapping_mul),
        Operation::MultiplyHigh => binary(|a: u64, b| a.wrapping_mul(b) >> 32),
        Operation::MultiplyAdd => ternary(|a: u64, b, c| a.wrapping_mul(b).wrapping_add(c)),
        Operation::ShiftLeftByAndAdd(by) => binary(move |a: u64, b| (a << by).wrapping_add(b)),
        Operation::ShiftLeftAndAdd => {
            ternary(move |a: u64, by: u64, c| (a << (by & shift_mask)).wrapping_add(c))
        }
        Operation::AddAndShiftLeft => ternary(|a: u64, b, by: u64| a.wrapping_add(b) << (by & 31)),
        Operation::XorAndAdd => ternary(|a: u64, b: u64, c| (a ^ b).wrapping_add(c)),
        Operation::Absolute => unary(i64::wrapping_abs),
        Operation::AbsoluteDifference => {
            binary(|a: i64, b| i64::from(a.wrapping_sub(b) as i32).abs())
        }
        _ => return None,
    })
}

/// No target that can be emulated orders integers of 64 bits, so all of these fit an i64.
fn ordering(operation: Operation, number: Number) -> Option<Function> {
    if number.bits() == 64 {
        return None;
    }
    Some(match operation {
        Operation::Min => binary(i64::min),
        Operation::Max => binary(i64::max),
        Operation::Min3 => ternary(|a: i64, b, c| a.min(b).min(c)),
        Operation::Max3 => ternary(|a: i64, b, c| a.max(b).max(c)),
        Operation::Median3 => ternary(|a: i64, b, c| a.min(b).max(a.max(b).min(c))),
        Operation::MinThenMax => ternary(|a: i64, b, c| a.min(b).max(c)),
        Operation::MaxThenMin => ternary(|a: i64, b, c| a.max(b).min(c)),
        _ => return None,
    })
}

pub fn logic(logic: Logic) -> Function {
    match logic {
        Logic::And => binary(|a: u64, b: u64| a & b),
        Logic::Or => binary(|a: u64, b: u64| a | b),
        Logic::Xor => binary(|a: u64, b: u64| a ^ b),
        Logic::Nand => binary(|a: u64, b: u64| !(a & b)),
        Logic::Nor => binary(|a: u64, b: u64| !(a | b)),
        Logic::Xnor => binary(|a: u64, b: u64| !(a ^ b)),
        Logic::AndNotFirst => binary(|a: u64, b: u64| !a & b),
        Logic::AndNotSecond => binary(|a: u64, b: u64| a & !b),
        Logic::OrNotFirst => binary(|a: u64, b: u64| !a | b),
        Logic::OrNotSecond => binary(|a: u64, b: u64| a | !b),
    }
}

fn on_bits(operation: Operation, number: Number) -> Option<Function> {
    let width = number.bits();
    let shift_mask = u64::from(width - 1);
    Some(match operation {
        Operation::Bitwise(kind) => logic(kind),
        Operation::Not => unary(|a: u64| !a),
        Operation::Or3 => ternary(|a: u64, b: u64, c: u64| a | b | c),
        Operation::Xor3 => ternary(|a: u64, b: u64, c: u64| a ^ b ^ c),
        Operation::AndThenOr => ternary(|a: u64, b: u64, c: u64| a & b | c),
        Operation::InsertBits => ternary(|mask: u64, a: u64, b: u64| mask & a | !mask & b),
        Operation::ShiftLeft => binary(move |a: u64, by: u64| a << (by & shift_mask)),
        Operation::ShiftRight if number.is_signed() => {
            binary(move |a: i64, by: u64| a >> (by & shift_mask))
        }
        Operation::ShiftRight => binary(move |a: u64, by: u64| a >> (by & shift_mask)),
        Operation::ShiftLeftAndOr => ternary(|a: u64, by: u64, c: u64| a << (by & 31) | c),
        Operation::AlignBits => {
            ternary(|high: u64, low: u64, by: u64| (high << 32 | low) >> (by & 31))
        }
        Operation::AlignBytes => {
            ternary(|high: u64, low: u64, by: u64| (high << 32 | low) >> (8 * (by & 3)))
        }
        Operation::PermuteBytes => ternary(permute_bytes),
        Operation::ExtractBits => ternary(move |a, offset: u64, count: u64| {
            extract_bits(a, offset & 31, count & 31, number)
        }),
        Operation::BitMask => binary(move |count: u64, by: u64| {
            low_bits((count & shift_mask) as u32) << (by & shift_mask)
        }),
        Operation::ReverseBits => unary(move |a: u64| a.reverse_bits() >> (64 - width)),
        Operation::ReplicateBits => unary(replicate_bits),
        Operation::SetBit => binary(move |bit: u64, old: u64| old | 1 << (bit & shift_mask)),
        Operation::ClearBit => binary(move |bit: u64, old: u64| old & !(1 << (bit & shift_mask))),
        Operation::IsBitSet => binary(move |a: u64, bit: u64| a >> (bit & shift_mask) & 1 == 1),
        Operation::IsBitClear => binary(move |a: u64, bit: u64| a >> (bit & shift_mask) & 1 == 0),
        Operation::WholeQuadMode => unary(|a| replicate_bits(replicate_bits(quad_mask(a)))),
        Operation::QuadMask => unary(quad_mask),
        _ => return None,
    })
}

fn counting(operation: Operation, number: Number) -> Option<Function> {
    let width = number.bits();
    let all = low_bits(width);
    let trailing = |a: u64| {
        if a == 0 {
            NOT_FOUND
        } else {
            a.trailing_zeros().into()
        }
    };
    let leading = move |a: u64| {
        if a == 0 {
            NOT_FOUND
        } else {
            (a.leading_zeros() + width - 64).into()
        }
    };
    Some(match operation {
        Operation::CountZeros => unary(move |a: u64| u64::from((!a & all).count_ones())),
        Operation::CountOnes => binary(|a: u64, more: u64| u64::from(a.count_ones()) + more),
        Operation::CountTrailingZeros => unary(trailing),
        Operation::CountTrailingOnes => unary(move |a: u64| trailing(!a & all)),
        Operation::CountLeadingZeros => unary(move |a: u64| leading(a & all)),
        Operation::CountLeadingSigns => unary(move |a: i64| leading((a ^ a >> 63) as u64)),
        Operation::CountLowLanesBelow => {
            ternary(|mask, more: u64, lane| more + count_below(mask, lane))
        }
        Operation::CountHighLanesBelow => {
            ternary(|mask: u64, more: u64, lane| more + count_below(mask << 32, lane))
        }
        _ => return None,
    })
}

#[inline(always)]
fn count_below(mask: u64, lane: u64) -> u64 {
    (mask & low_bits(lane as u32)).count_ones().into()
}

#[inline(always)]
pub fn extract_bits(value: u64, offset: u64, count: u64, number: Number) -> u64 {
    let count = count.min(64) as u32;
    if number.is_signed() && count > 0 {
        return sign_extend(((value as i64) >> offset) as u64, count) as u64;
    }
    value >> offset & low_bits(count)
}

/// Each byte of `selectors` picks one of eight bytes, the sign of one, or a constant.
#[inline(always)]
fn permute_bytes(high: u64, low: u64, selectors: u64) -> u64 {
    let bytes = high << 32 | low;
    let mut result = 0;
    for index in 0..4 {
        let selector = selectors >> (8 * index) & 0xff;
        let byte = match selector {
            0..=7 => bytes >> (8 * selector) & 0xff,
            8..=11 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
            12 => 0,
            _ => 0xff,
        };
        result |= byte << (8 * index);
    }
    result
}

fn replicate_bits(bits: u64) -> u64 {
    let mut doubled = 0;
    for index in 0..32 {
        doubled |= ((bits >> index & 1) * 3) << (2 * index);
    }
    doubled
}

/// One bit for each four, which is set if any of them is.
fn quad_mask(bits: u64) -> u64 {
    let mut mask = 0;
    for quad in 0..16 {
        mask |= u64::from(bits >> (4 * quad) & 0xf != 0) << quad;
    }
    mask
}

/// Bit N of `table` is the result where the bits of the three sources spell N.
pub fn truth_table(table: u8) -> Function {
    ternary(move |a: u64, b: u64, c: u64| {
        let mut result = 0;
        for row in 0..8 {
            let matching = |source: u64, bit: u8| if row & bit != 0 { source } else { !source };
            if table >> row & 1 == 1 {
                result |= matching(a, 4) & matching(b, 2) & matching(c, 1);
            }
        }
        result
    })
}

/// The outcomes of ordering two values with which a comparison holds.
#[derive(Clone, Copy)]
pub struct Outcomes {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

impl Outcomes {
    pub fn of(comparison: Comparison) -> Self {
        use Comparison::*;
        Self {
            less: matches!(
                comparison,
                Always
                    | Less
                    | LessOrEqual
                    | LessOrGreater
                    | Ordered
                    | NotEqual
                    | NotGreater
                    | NotGreaterOrEqual
            ),
            equal: matches!(
                comparison,
                Always
                    | Equal
                    | LessOrEqual
                    | GreaterOrEqual
                    | Ordered
                    | NotLessOrGreater
                    | NotLess
                    | NotGreater
            ),
            greater: matches!(
                comparison,
                Always
                    | Greater
                    | GreaterOrEqual
                    | LessOrGreater
                    | Ordered
                    | NotEqual
                    | NotLess
                    | NotLessOrEqual
            ),
            unordered: matches!(
                comparison,
                Always
                    | Unordered
                    | NotEqual
                    | NotLessOrGreater
                    | NotLess
                    | NotLessOrEqual
                    | NotGreater
                    | NotGreaterOrEqual
            ),
        }
    }

    #[inline(always)]
    fn hold_for<T: PartialOrd>(self, a: T, b: T) -> bool {
        if a < b {
            self.less
        } else if a == b {
            self.equal
        } else if a > b {
            self.greater
        } else {
            self.unordered
        }
    }
}

/// This serves floats too.
pub fn comparison(comparison: Comparison, number: Number) -> Function {
    let outcomes = Outcomes::of(comparison);
    match number {
        Number::Unsigned(_) => binary(move |a: u64, b| outcomes.hold_for(a, b)),
        Number::Signed(_) => binary(move |a: i64, b| outcomes.hold_for(a, b)),
        _ => binary(move |a: f64, b| outcomes.hold_for(a, b)),
    }
}

/// Whether the result of an addition or a subtraction does not fit `number`.
pub fn overflow(operation: Operation, number: Number) -> Option<Function> {
    let (least, most) = number.range();
    let is_outside = move |value: i64| value < least || value > most;
    Some(match operation {
        Operation::Add | Operation::AddShort => {
            binary(move |a: i64, b| is_outside(a.wrapping_add(b)))
        }
        Operation::Subtract => binary(move |a: i64, b| is_outside(a.wrapping_sub(b))),
        Operation::AddWithCarry => {
            ternary(move |a: i64, b, c| is_outside(a.wrapping_add(b).wrapping_add(c)))
        }
        Operation::SubtractWithBorrow => {
            ternary(move |a: i64, b, c| is_outside(a.wrapping_sub(b).wrapping_sub(c)))
        }
        Operation::ShiftLeftByAndAdd(by) => {
            binary(move |a: i64, b| is_outside((a << by).wrapping_add(b)))
        }
        // The mask of a wide multiply-add gets bit 64 of the exact result.
        Operation::MultiplyAdd if number.is_signed() => {
            ternary(|a: i64, b: i64, c: i64| i128::from(a) * i128::from(b) + i128::from(c) < 0)
        }
        Operation::MultiplyAdd => ternary(|a: u64, b, c| a.wrapping_mul(b).overflowing_add(c).1),
        _ => return None,
    })
}
