//! DPP, with which an instruction takes its first source from other lanes.

use super::Values;
use crate::emulator::registers::{LANES, lanes_of};
use crate::isa::{LanePattern, Modifiers};

const ROW: usize = 16;

pub struct LaneMap {
    /// A lane whose source would lie outside its row or the wave has none.
    sources: [Option<u8>; LANES],
    /// The row and bank masks let these lanes be written.
    enabled: u64,
    /// A lane without an active source reads zero. Otherwise it is not written.
    reads_zero: bool,
    fetches_inactive: bool,
}

fn source_of(pattern: LanePattern, lane: usize) -> Option<usize> {
    let row = lane - lane % ROW;
    let column = lane % ROW;
    let source = match pattern {
        LanePattern::Quad(choices) => lane - lane % 4 + (choices >> (2 * (lane % 4)) & 3) as usize,
        LanePattern::Eight(choices) => lane - lane % 8 + (choices >> (3 * (lane % 8)) & 7) as usize,
        LanePattern::RowShiftLeft(by) if column + usize::from(by) >= ROW => return None,
        LanePattern::RowShiftLeft(by) => lane + usize::from(by),
        LanePattern::RowShiftRight(by) => row + column.checked_sub(by.into())?,
        LanePattern::RowRotateRight(by) => row + column.wrapping_sub(by.into()) % ROW,
        LanePattern::RowMirror => lane ^ 15,
        LanePattern::RowHalfMirror => lane ^ 7,
        LanePattern::RowBroadcast(15) => row.checked_sub(1)?,
        LanePattern::RowBroadcast(_) => (lane - lane % 32).checked_sub(1)?,
        LanePattern::RowShare(shared) => row + usize::from(shared) % ROW,
        LanePattern::RowXor(mask) => row + (column ^ usize::from(mask)) % ROW,
        LanePattern::WaveShiftLeft => lane + 1,
        LanePattern::WaveShiftRight => lane.checked_sub(1)?,
        LanePattern::WaveRotateLeft => (lane + 1) % LANES,
        LanePattern::WaveRotateRight => (lane + LANES - 1) % LANES,
    };
    (source < LANES).then_some(source)
}

impl LaneMap {
    pub fn of(modifiers: &Modifiers) -> Option<Self> {
        let dpp = modifiers.dpp;
        let pattern = dpp.pattern?;
        let mut map = Self {
            sources: [None; LANES],
            enabled: 0,
            reads_zero: dpp.bound_ctrl || matches!(pattern, LanePattern::Eight(_)),
            fetches_inactive: dpp.fetches_inactive,
        };
        for lane in 0..LANES {
            map.sources[lane] = source_of(pattern, lane).map(|source| source as u8);
            let is_in_row = dpp.row_mask.unwrap_or(0xf) >> (lane / ROW) & 1;
            let is_in_bank = dpp.bank_mask.unwrap_or(0xf) >> (lane % ROW / 4) & 1;
            map.enabled |= u64::from(is_in_row & is_in_bank) << lane;
        }
        Some(map)
    }

    /// Moves the values, and returns the lanes that are to be written.
    pub fn apply(&self, values: &mut Values, exec: u64) -> u64 {
        let readable = if self.fetches_inactive {
            u64::MAX
        } else {
            exec
        };
        let before = *values;
        let mut written = self.enabled;
        for lane in lanes_of(self.enabled) {
            match self.sources[lane] {
                Some(source) if readable >> source & 1 == 1 => {
                    values[lane] = before[usize::from(source)]
                }
                _ if self.reads_zero => values[lane] = 0,
                _ => written &= !(1 << lane),
            }
        }
        written
    }
}
